//! What the shim and the daemon agree on: the tools, the messages and where the sockets are.
//!
//! This crate knows nothing of SSH, policy or the terminal.

pub mod arguments;
pub mod ask;
pub mod catalogue;
pub mod codec;
pub mod connect;
mod handshake;
pub mod launchd;
pub mod names;
pub mod notes;
pub mod paths;
mod programs;
pub mod schema;
pub mod service;
mod socket;
pub mod status;
pub mod text;
pub mod tools;
pub mod wire;
pub mod wording;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
