//! Reaching hosts: logins, warm shells and sudo.
//!
//! Only the gate holds a [`Host`], so tools reach one through a permit or not at all.

pub mod askpass;
pub mod capture;
mod commands;
mod connection;
mod error;
mod facts;
mod frame;
mod framing;
mod keyring;
mod kill;
mod launch;
mod master;
mod pool;
mod process;
mod quote;
mod registry;
mod script;
mod shell;
mod sudo;

pub use self::commands::{Command, Ran, Setting};
pub use self::connection::Site;
pub use self::error::{Halt, HostError};
pub use self::facts::{Elevator, Facts};
pub use self::launch::ssh_version;
pub use self::registry::{Host, Hosts};
pub use self::script::{Output, Script, Section};
