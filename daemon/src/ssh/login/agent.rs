//! Finding the person's SSH agent.

use std::path::{Path, PathBuf};

use ssh_mcp_protocol::paths;
use tokio::net::UnixStream;
use tokio::process::Command;

/// Where common agents listen, under the user's runtime directory.
const USUAL_SOCKETS: [&str; 5] =
    ["ssh-agent.socket", "openssh_agent", "gcr/ssh", "keyring/ssh", "gnupg/S.gpg-agent.ssh"];

/// The first agent that accepts a connection: the session's, the daemon's, or one at a usual place.
/// The usual places are tried because MCP clients strip `SSH_AUTH_SOCK` from the environment.
pub async fn live_agent(session_socket: Option<&Path>) -> Option<PathBuf> {
    let mut candidates = Vec::new();
    candidates.extend(session_socket.map(Path::to_owned));
    candidates.extend(paths::from_environment("SSH_AUTH_SOCK"));
    candidates.extend(USUAL_SOCKETS.map(|name| paths::runtime_directory().join(name)));
    for socket in candidates {
        if is_listening(&socket).await {
            return Some(socket);
        }
    }
    let socket = launchd_agent().await?;
    is_listening(&socket).await.then_some(socket)
}

/// macOS has its agent at a random path, which launchd knows.
async fn launchd_agent() -> Option<PathBuf> {
    if !cfg!(target_os = "macos") {
        return None;
    }
    let mut launchctl = Command::new("/bin/launchctl");
    let output = launchctl.args(["getenv", "SSH_AUTH_SOCK"]).output().await.ok()?;
    Some(String::from_utf8(output.stdout).ok()?.trim().into())
}

async fn is_listening(socket: &Path) -> bool {
    // Connecting looks up the path on this thread. Looking it up elsewhere first keeps a slow file
    // system from stalling the daemon.
    tokio::fs::metadata(socket).await.is_ok() && UnixStream::connect(socket).await.is_ok()
}
