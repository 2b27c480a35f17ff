//! `ssh_wait`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Wait on the host until one thing holds: a port listens, a url answers 2xx, a unit is active, a path
/// exists (and matches `query`), a read-only command exits 0, the host is back from a reboot, or a
/// parked request is decided.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Wait {
    pub port: Option<u16>,
    pub url: Option<String>,
    pub unit: Option<String>,
    pub path: Option<String>,
    /// A grep -E pattern.
    pub query: Option<String>,
    pub command: Option<String>,
    #[serde(default)]
    pub reboot: bool,
    pub request: Option<String>,
    /// Milliseconds, default 45000, at most 600000.
    pub timeout: Option<u64>,
    /// Milliseconds for which it must then go on holding.
    pub stable: Option<u64>,
    #[serde(default)]
    pub sudo: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct WaitResult {
    pub met: bool,
    /// What the last look found.
    pub detail: String,
}
