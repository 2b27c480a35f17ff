//! The five classes, from mildest to strictest.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

/// How much harm a command can do. The greater value is the stricter.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", parse_err_ty = String, parse_err_fn = not_a_class)]
pub enum Class {
    /// The command is fully understood, changes nothing and leaves nothing running.
    Read,
    /// The command runs programs that have literal names and do no known harm.
    Change,
    /// The text does not show what would run.
    Opaque,
    /// The command loses data, stops a service or may cut off access.
    Destructive,
    /// The loss is so great or so uncertain that approval is not offered unless it is asked for.
    Final,
}

fn not_a_class(name: &str) -> String {
    format!("`{name}` is not read, change, opaque, destructive or final")
}
