//! Logging in with the system's ssh, and answering its prompts.

pub(super) mod address;
pub(super) mod agent;
pub mod askpass;
pub(super) mod attempt;
pub(super) mod command_line;
mod conversation;
mod destination;
mod diagnosis;
mod environment;
mod following;
mod key_check;
mod known_hosts;
pub(super) mod launch;
pub(super) mod messages;
pub(super) mod new_keys;
pub(super) mod password_attempts;
mod prompt_kind;
pub(super) mod proxy;
pub(super) mod secret_request;
