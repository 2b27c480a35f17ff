//! Small tools that know nothing of hosts, calls or policy.

pub mod digest;
pub mod jsonc;
pub mod programs;
pub mod quote;
pub mod secret;
pub mod store;
pub mod threads;
pub mod user_file;

pub use ssh_mcp_protocol::wording;
