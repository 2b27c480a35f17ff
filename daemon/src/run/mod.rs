//! Carrying out a permitted plan. This is the only code that changes a host.

mod changes;
mod download;
mod dry;
mod effects;
mod exec;
mod exec_memory;
mod guard;
mod jobs;
mod login_notes;
mod named_files;
mod other_user;
pub mod outcome;
mod script;
mod secret_files;
mod step;
mod steps;
mod stream;
mod terminal;
mod tunnel;
mod write;

pub use self::outcome::StepError;
use self::script::ChangeScript;
pub use self::steps::execute;
