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
    paths::runtime_directory().join("systemd/private").exists()
}

/// The units know nothing of `SSH_MCP_HOME`.
pub fn serves(paths: &Paths) -> bool {
    paths.sockets == paths::standard_sockets()
}

/// Runs `systemctl --user`. The error is its complaint.
pub async fn systemctl(arguments: &[&str]) -> Result<(), String> {
    let mut command = Command::new("systemctl");
    // Without this variable systemctl finds no manager.
    command.arg("--user").args(arguments).env("XDG_RUNTIME_DIR", paths::runtime_directory());
    let output = command.stdin(Stdio::null()).kill_on_drop(true).output().await;
    let output = output.map_err(|error| format!("cannot run systemctl: {error}"))?;
    match output.status.success() {
        true => Ok(()),
        false => Err(String::from_utf8_lossy(&output.stderr).trim().to_owned()),
    }
}

/// Returns once the daemon is ready. False if there is no service, or it failed.
pub(crate) async fn start(paths: &Paths) -> bool {
    serves(paths)
        && has_manager()
        && installed_file().is_some()
        && systemctl(&["start", SERVICE]).await.is_ok()
}
