//! `ssh_service_status`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Findings;
use crate::tools::Legend;

/// One systemd unit, system or user: its state, the end of its journal and, if it failed, why.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct ServiceStatus {
    pub unit: String,
    /// Default 50.
    pub log_lines: Option<usize>,
    /// As for journalctl: "1h ago", "today", a date.
    pub since: Option<String>,
    /// Most logins need it to read the journal.
    #[serde(default)]
    pub sudo: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum UnitOutcome {
    Checked,
    NoSystemd,
    NoUnit,
    #[default]
    NoAnswer,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct ServiceResult {
    pub unit: String,
    pub outcome: UnitOutcome,
    // The account whose own manager has the unit. Absent for a unit of the system.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    // Other managers' units of this name, each with its state.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub same_name: Vec<String>,
    pub enabled: Option<String>,
    pub active_state: Option<String>,
    pub sub_state: Option<String>,
    pub restart: Option<String>,
    pub restart_after: Option<String>,
    pub restarts: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure_lines: Option<Option<Vec<String>>>,
    pub status_head: Option<String>,
    pub recent_log: Option<String>,
    #[serde(flatten)]
    pub findings: Findings,
    pub legend: Legend,
}
