//! Looking at a host without changing it: for planning, for previews and for the reading tools.
//!
//! Every script in this folder only reads. Those that change a host are private to `run`.

mod access;
pub mod changes;
mod classify;
mod doomed;
pub mod files;
pub mod jobs;
mod known_scripts;
pub mod local;
mod log_files;
mod login_guard;
mod other_users;
mod path_rules;
pub mod preview;
mod reader;
mod resolve;
mod safeguards;
mod scratch;
mod trial_login;

pub use self::access::HostAccess;
pub use self::classify::check_limits;
pub use self::log_files::seem_to_be_logs;
pub use self::reader::{ReadScript, Reader};
pub use self::scratch::NO_SUM;
pub use self::trial_login::TrialLogin;
pub use crate::ssh::{Elevator, HostError, Output, Section, capture};
