//! `ssh_undo`, and the arguments and fields that every tool which changes a host has for it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Put back the files, databases, volumes and services of a `change_id`, from any session. With no id, list the host's changes.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Undo {
    pub id: Option<String>,
    /// Put back only these.
    #[serde(default)]
    pub paths: Vec<String>,
    /// For changes made as root.
    #[serde(default)]
    pub sudo: bool,
    /// Drop the saved data instead, to free its space.
    #[serde(default)]
    pub purge: bool,
    #[serde(default)]
    pub ask: bool,
}

// The instructions explain these once, which costs less than a description in each tool.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SafeguardArguments {
    pub undo: Option<bool>,
    #[serde(default)]
    pub save: Vec<String>,
    pub guard: Option<bool>,
    pub guard_profile: Option<String>,
    // More tools have it than have the others, so the catalogue adds it by itself.
    #[serde(rename = "dry_run")]
    #[schemars(skip)]
    pub dry_run: Option<bool>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct SafeguardFields {
    pub change_id: String,
    pub effects: Vec<String>,
    pub guard: GuardResult,
    pub guard_detail: String,
    pub dry_run: DryRun,
}

/// What the gate would make of the call.
#[derive(Clone, Debug, Hash, Serialize, JsonSchema)]
pub struct DryRun {
    pub class: String,
    pub privileged: bool,
    pub decision: DryRunDecision,
    pub reasons: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Hash, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum DryRunDecision {
    Run,
    Ask,
    Refuse,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum GuardResult {
    Kept,
    Reverted,
    #[serde(rename = "revert failed")]
    #[strum(to_string = "revert failed")]
    RevertFailed,
    Unknown,
    Unguarded,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct UndoResult {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<ListedChange>>,
    /// At most 1,000, those that were left first.
    pub paths: Vec<UndonePath>,
    pub undone: usize,
    pub left: usize,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ListedChange {
    pub id: String,
    /// Seconds since the epoch.
    pub made_at: i64,
    pub summary: String,
    pub bytes: u64,
    pub sudo: bool,
    pub undone: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct UndonePath {
    pub path: String,
    pub undone: bool,
    pub reason: Option<String>,
}
