//! `ssh_history`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What every session has changed on a host, newest first, and what failed, still waits or never ran.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct History {
    pub profile: String,
    /// Such as 12h or 2026-01-31.
    pub since: Option<String>,
    /// Words that each entry must have.
    pub query: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct HistoryResult {
    pub entries: Vec<HistoryEntry>,
    /// There are older ones.
    pub truncated: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct HistoryEntry {
    pub time: String,
    pub tool: String,
    pub summary: String,
    pub description: Option<String>,
    pub standing: Standing,
    /// The same in more detail, such as the step at which a plan failed.
    pub outcome: String,
    pub steps: Vec<String>,
    pub effects: Vec<String>,
    pub change_id: Option<String>,
    pub request: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Standing {
    Done,
    Failed,
    #[strum(to_string = "rolled back")]
    RolledBack,
    Running,
    #[strum(to_string = "left as a job")]
    LeftAsJob,
    #[strum(to_string = "cut off")]
    CutOff,
    Waiting,
    #[strum(to_string = "never ran")]
    NeverRan,
}
