//! The tools that follow a detached command.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Legend;

/// A job's state and last lines: running, finished (with exit code), lost (ended with no exit code)
/// or missing.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct JobStatus {
    pub id: String,
    /// Wait up to this many ms for the job to end.
    #[serde(default)]
    pub wait: u64,
}

/// Read a job's output. Each call continues where this session's last one stopped.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct JobOutput {
    pub id: String,
    /// Start at this byte instead.
    #[schemars(with = "Option<u64>")]
    pub offset: Option<serde_json::Value>,
    /// Wait up to this many ms for new output or the end.
    #[serde(default)]
    pub wait: u64,
}

/// List a host's jobs, from every session. Ended ones are removed after 7 days.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct JobList {}

/// Signal a job and its child processes. Waits for a person.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct JobKill {
    pub id: String,
    /// TERM (default) or KILL.
    pub signal: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct JobsResult {
    pub jobs: Vec<Job>,
    pub legend: Legend,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Job {
    pub id: String,
    pub state: JobState,
    pub exit_code: Option<i32>,
    pub pid: Option<u32>,
    pub started_at: Option<i64>,
    pub command: Option<String>,
    // The signal that ssh_job_kill sent it.
    pub killed_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_tail: Option<Vec<String>>,
    // What else went wrong, such as a full disk.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum JobState {
    Running,
    Finished,
    Lost,
    #[default]
    Missing,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct KillResult {
    pub id: String,
    pub outcome: KillOutcome,
    pub signal: &'static str,
    pub reason: Option<String>,
    pub legend: Legend,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum KillOutcome {
    Signalled,
    Gone,
    Nopid,
    Missing,
    NoAnswer,
}
