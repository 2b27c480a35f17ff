//! `ssh_plan`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Run up to 50 ssh_ calls on one host in order, with one approval. Stops at the first error or
/// non-zero exit. Use it for any job of several sudo or risky steps. It waits for slow steps, and
/// goes on as a job if it outlasts the call.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Steps {
    pub steps: Vec<PlanStep>,
    /// Why, for the person.
    pub description: Option<String>,
    /// After a failure, undo the earlier steps' file changes.
    #[serde(default)]
    pub rollback: bool,
    /// Answer with a job_id as soon as it starts.
    #[serde(default)]
    pub detach: bool,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct PlanStep {
    pub tool: String,
    /// Without profile.
    #[serde(default)]
    pub arguments: Map<String, Value>,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct PlanResult {
    pub steps: Vec<StepResult>,
    /// What was put back after a failure, and what was not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rollback: Option<String>,
    /// Set if it still runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job_id: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct StepResult {
    pub tool: String,
    pub state: StepState,
    pub text: Option<String>,
    pub fields: Option<Map<String, Value>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum StepState {
    Done,
    Failed,
    #[serde(rename = "not run")]
    #[strum(to_string = "not run")]
    NotRun,
}
