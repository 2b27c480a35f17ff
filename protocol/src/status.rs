//! The daemon's state, as `ssh-mcp status` prints it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::printable;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub running: bool,
    pub version: String,
    pub pid: u32,
    /// Whether an approval window is attached.
    pub window: bool,
    pub sessions: Vec<SessionStatus>,
    pub hosts: Vec<HostStatus>,
    pub tunnels: Vec<TunnelStatus>,
    pub waiting: Vec<WaitingStatus>,
    pub files: Vec<FileInUse>,
    /// What the person should put right.
    #[serde(default)]
    pub warnings: Vec<String>,
    /// The ids of the calls that are under way, and of the requests that may still run.
    #[serde(default)]
    pub open: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionStatus {
    pub id: u64,
    pub client: String,
    pub directory: String,
    pub calls: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HostStatus {
    pub profiles: Vec<String>,
    pub address: String,
    pub state: HostState,
    pub busy_shells: usize,
    pub idle_shells: usize,
    pub session_limit: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum HostState {
    Connecting,
    Ready,
    /// It offers no POSIX shell.
    Limited,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TunnelStatus {
    pub session: u64,
    pub profile: String,
    pub local_port: u16,
    pub remote: String,
}

impl fmt::Display for TunnelStatus {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "127.0.0.1:{} → {} through {}", self.local_port, self.remote, self.profile)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WaitingStatus {
    pub host: String,
    pub summary: String,
    pub seconds: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileInUse {
    pub role: String,
    pub path: String,
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "sshmcpd {} is running (pid {})", self.version, self.pid)?;
        for warning in &self.warnings {
            writeln!(out, "Warning: {}", printable(warning))?;
        }
        let window = if self.window { "attached" } else { "none; run `sshmcpd` to open it" };
        writeln!(out, "Window: {window}")?;
        section(out, "Sessions", &self.sessions, |session| {
            format!("{} in {}, {} calls", session.client, session.directory, session.calls)
        })?;
        section(out, "Hosts", &self.hosts, |host| {
            let HostStatus { address, state, busy_shells, idle_shells, .. } = host;
            let profiles = host.profiles.join(", ");
            format!("{profiles} ({address}): {state}, {busy_shells} busy, {idle_shells} idle")
        })?;
        section(out, "Tunnels", &self.tunnels, TunnelStatus::to_string)?;
        section(out, "Waiting", &self.waiting, |request| {
            format!("{}: {} ({} s)", request.host, request.summary, request.seconds)
        })?;
        section(out, "Files", &self.files, |file| format!("{}: {}", file.role, file.path))
    }
}

fn section<T>(
    out: &mut fmt::Formatter<'_>,
    title: &str,
    rows: &[T],
    line: impl Fn(&T) -> String,
) -> fmt::Result {
    if rows.is_empty() {
        return writeln!(out, "{title}: none");
    }
    writeln!(out, "{title}:")?;
    for row in rows {
        writeln!(out, "  {}", printable(&line(row)))?;
    }
    Ok(())
}
