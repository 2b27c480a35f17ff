//! `ssh_monitor`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Legend;

/// Profiles and connections. list: the names you may use, and broken ones. test: log in and report
/// ready, limited (no POSIX shell), no-route or rejected. stats: the connection's counters. close:
/// drop it. reload: reread the profiles file.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Monitor {
    pub action: Action,
    /// Needed by test, stats and close.
    pub profile: Option<String>,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Action {
    #[default]
    List,
    Test,
    Stats,
    Close,
    Reload,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum State {
    Ready,
    Limited,
    NoRoute,
    Rejected,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct MonitorResult {
    pub action: Action,
    pub profile: Option<String>,
    pub state: Option<State>,
    pub latency_ms: Option<f64>,
    pub exit_code: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profiles: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub broken: Option<Vec<Broken>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stats: Option<Stats>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    pub legend: Legend,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Broken {
    pub name: String,
    pub reason: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Stats {
    pub backend: &'static str,
    pub ssh_version: Option<String>,
    pub multiplexing: bool,
    pub master_alive: bool,
    pub busy_shells: usize,
    pub idle_shells: usize,
    pub session_limit: Option<usize>,
    pub commands: u64,
    pub transfers: u64,
}
