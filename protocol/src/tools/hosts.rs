//! The five tools that name a `host` rather than a profile, as sudo-proxy's do.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::yes;

/// Run one program or pipeline with no shell expansion, as root unless privileged is false. Always
/// waits for a person. With no host it runs on this machine, and only as root.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Execute {
    pub argv: Option<Vec<String>>,
    /// Several argv, each piped into the next; replaces argv.
    pub pipeline: Option<Vec<Vec<String>>>,
    /// A profile or an ssh destination.
    pub host: Option<String>,
    /// Milliseconds, at most 600000; default 120000 as root.
    pub timeout: Option<u64>,
    /// Why; shown to the person who approves.
    pub description: Option<String>,
    #[serde(default = "yes")]
    pub privileged: bool,
    /// Only LANG, LC_*, TZ, HOME, DEBIAN_FRONTEND and TERM.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Lend the command your SSH agent; not as root.
    #[serde(default)]
    pub forward_agent: bool,
}

/// Make sure that the approval window is open and, given host, connect to it. Other tools do both
/// when needed.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct StartServer {
    pub host: Option<String>,
    /// No effect here; pass it to execute.
    #[serde(default)]
    pub forward_agent: bool,
}

/// Close the connection to host. With no host, stop the daemon unless other sessions use it.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct StopServer {
    pub host: Option<String>,
}

/// The daemon, its window, sessions, connections and known hosts, or one host's part. Runs nothing.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Status {
    pub host: Option<String>,
}

/// Keep a note about a host for later sessions. Only the given fields change; it grants no access.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct UpdateHost {
    pub host: String,
    pub description: Option<String>,
    pub os: Option<String>,
}
