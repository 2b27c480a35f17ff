//! Reaching hosts: logins, connections, warm shells and sudo. Nothing here knows of tools or policy.
//!
//! The system's `ssh` logs in once for each host, as a ControlMaster, so the user's config, agents and jump
//! hosts just work. Sessions share a master only if every setting and credential is the same. On each channel
//! the login shell sees one fixed line, which starts bash or sh. That shell waits in a pool, and a call is a
//! script on its input, so a warm call costs one round trip and starts no local process.
//!
//! The crate `openssh` attaches to our master. It cannot log in, since it always sets `BatchMode=yes`. It also
//! asks for no terminal or agent, cuts an exit status to 8 bits and takes 127 for an error. Channels that
//! need any of that use `openssh-mux-client`, on which it is built.

mod connection;
mod error;
mod login;
mod shell;
mod sudo;

pub use self::connection::CallConnection;
pub use self::connection::facts::{Elevator, Facts};
pub use self::connection::host::Host;
pub use self::connection::kept_root::{KeptRootShell, RootShellOwner};
pub use self::connection::registry::Hosts;
pub use self::error::{Halt, HostError};
pub use self::login::address::{Address, Addresses};
pub use self::login::agent::live_agent;
pub use self::login::askpass;
pub use self::login::command_line::ssh_version;
pub use self::login::new_keys::{LogKey, NewKeys};
pub use self::shell::around::Around;
pub use self::shell::capture;
pub use self::shell::commands::{Command, Ran};
pub use self::shell::kill::survivors_in;
pub use self::shell::output::{Output, Section, Transcript};
pub use self::shell::process::{Event, Process};
pub use self::shell::script::{Script, ScriptKind, Variable};
pub use self::sudo::NO_WAY_TO_ROOT;
