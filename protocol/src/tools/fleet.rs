//! `ssh_fleet`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::arguments::OneOrMore;

/// Run one ssh_ tool on many hosts, with one approval and equal answers folded. For a rolling
/// change use stopOnFailure. Downloads go to local_path/PROFILE/.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Fleet {
    /// Profile names, or @tag.
    pub profiles: OneOrMore<String>,
    pub tool: String,
    /// The tool's arguments, without profile.
    #[serde(default)]
    pub arguments: Map<String, Value>,
    /// Hosts at a time, default 32; 1 for changes with stopOnFailure.
    pub concurrency: Option<usize>,
    /// Start no further host after an error or a non-zero exit.
    #[serde(default)]
    pub stop_on_failure: bool,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct FleetResult {
    pub succeeded: usize,
    pub failed: usize,
    pub not_reached: Vec<String>,
    pub results: Vec<Group>,
    /// Set if it still runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job_id: Option<String>,
}

// The hosts that gave one answer: its fields where the tool has them, else its text.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Group {
    pub profiles: Vec<String>,
    pub ok: bool,
    pub text: Option<String>,
    pub fields: Option<Map<String, Value>>,
}
