//! Each tool's arguments and result fields.
//!
//! Doc comments on these types are sent to the model as descriptions, so every word costs tokens.

pub mod exec;
pub mod monitor;

/// Explains the values that occur in a result, keyed `field=value`.
pub type Legend = std::collections::BTreeMap<String, String>;
