//! Reaching hosts: logins, warm shells and sudo.
//!
//! Only the gate holds a [`Host`], so tools reach one through a permit or not at all.

mod address;
pub mod askpass;
pub mod capture;
mod channel;
mod commands;
mod connection;
mod conversation;
mod destination;
mod error;
mod facts;
mod forward;
mod frame;
mod framing;
mod keyring;
mod kill;
mod launch;
mod link;
mod master;
mod output;
mod pool;
mod process;
mod quote;
mod registry;
mod script;
mod setting;
mod shell;
mod ssh;
mod sudo;
mod sudoers;

pub use self::address::{Address, Addresses};
pub use self::commands::{Command, Ran};
pub use self::connection::Site;
pub use self::error::{Halt, HostError};
pub use self::facts::{Elevator, Facts};
pub use self::forward::Forward;
pub use self::kill::GROUPS;
pub use self::launch::live_agent;
pub use self::output::{Output, Section, Transcript};
pub use self::process::{Event, Process};
pub use self::quote::{quote, quote_all};
pub use self::registry::{Host, Hosts};
pub use self::script::Script;
pub use self::setting::{Setting, is_variable_name};
pub use self::ssh::ssh_version;
