//! The daemon as a systemd user service.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use directories::BaseDirs;
use tokio::process::Command;

use crate::paths::{self, Paths};

pub const SERVICE: &str = "sshmcpd.service";
pub const SOCKET: &str = "sshmcpd.socket";
const PACKAGED_UNITS: [&str; 3] =
    ["/etc/systemd/user", "/usr/local/lib/systemd/user", "/usr/lib/systemd/user"];

/// Where this user's own units go.
pub fn own_units() -> Option<PathBuf> {
    Some(BaseDirs::new()?.config_dir().join("systemd/user"))
}

/// The service's file, if a package has installed one for every user.
pub fn packaged_file() -> Option<PathBuf> {
    PACKAGED_UNITS.iter().map(|units| Path::new(units).join(SERVICE)).find(|file| file.is_file())
}

pub fn installed_file() -> Option<PathBuf> {
    own_units()
        .map(|units| units.join(SERVICE))
        .filter(|file| file.is_file())
        .or_else(packaged_file)
}

/// Whether systemd runs a service manager for this user.
pub fn has_manager() -> bool {
    runtime_directory().join("systemd/private").exists()
}

/// The units know nothing of `SSH_MCP_HOME`.
pub fn serves(paths: &Paths) -> bool {
    paths.sockets == paths::standard_sockets()
}

/// Clients strip `XDG_RUNTIME_DIR`, without which systemctl finds no manager.
fn runtime_directory() -> PathBuf {
    PathBuf::from(format!("/run/user/{}", paths::our_uid()))
}

/// Runs `systemctl --user`, and gives what it printed.
pub async fn systemctl(arguments: &[&str]) -> Result<String, String> {
    let mut command = Command::new("systemctl");
    command.arg("--user").args(arguments).env("XDG_RUNTIME_DIR", runtime_directory());
    let output = command.stdin(Stdio::null()).kill_on_drop(true).output().await;
    let output = output.map_err(|error| format!("cannot run systemctl: {error}"))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}

/// Returns once the daemon is ready. False if there is no service, or it failed.
pub(crate) async fn start(paths: &Paths) -> bool {
    serves(paths)
        && has_manager()
        && installed_file().is_some()
        && systemctl(&["start", SERVICE]).await.is_ok()
}
