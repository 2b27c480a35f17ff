//! Each tool's arguments and result fields.
//!
//! Doc comments on these types are sent to the model as descriptions, so every word costs tokens.

pub mod exec;
pub mod files;
pub mod fleet;
pub mod health;
pub mod history;
pub mod hosts;
pub mod jobs;
pub mod logs;
pub mod monitor;
pub mod output;
pub mod plan;
pub mod terminal;
pub mod tunnel;
pub mod undo;
pub mod wait;

/// Explains the values that occur in a result, keyed `field=value`.
pub type Legend = std::collections::BTreeMap<String, String>;

fn yes() -> bool {
    true
}
