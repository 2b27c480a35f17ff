//! Checks what this machine offers the daemon: systemd, an SSH agent and a terminal.

use std::process::Stdio;
use std::time::Duration;

use ssh_mcp_protocol::paths::Paths;
use ssh_mcp_protocol::service::{self, SERVICE};
use tokio::process::Command;
use tokio::time::timeout;

use super::{Finding, broken, warning};
use crate::cli::desktop;
use crate::cli::units;
use crate::config::profiles::{ProfileSet, Terminal};
use crate::ssh;

const AGENT_TIMEOUT: Duration = Duration::from_secs(5);
/// The exit status of `ssh-add -l` when the agent answers but holds no keys.
const NO_KEYS: i32 = 1;

pub async fn units(paths: &Paths) -> Finding {
    if let Some(reason) = units::why_unusable(paths) {
        return Finding::Fine(format!("not used, as {reason}"));
    }
    let Some(file) = service::installed_file() else {
        return warning("not installed, so nothing restarts a daemon that fails", "sshmcpd setup");
    };
    if service::systemctl(&["is-failed", SERVICE]).await.is_ok() {
        let fix = format!(
            "read journalctl --user -u {SERVICE}, then run systemctl --user reset-failed 'sshmcpd.*'"
        );
        return broken(format!("{SERVICE} has failed"), fix);
    }
    match units::steps_to_install(paths).await.as_deref() {
        Ok([]) => Finding::Fine(format!("{} is installed, and its socket enabled", file.display())),
        Ok([step, ..]) => warning(format!("still to do: {}", step.describe()), "sshmcpd setup"),
        Err(error) => warning(format!("{error:#}"), "put that right, then run sshmcpd setup"),
    }
}

pub async fn agent() -> Finding {
    let Some(socket) = ssh::live_agent(None).await else {
        let fix = "start ssh-agent and run ssh-add, unless your keys have no passphrase";
        return warning("none answers, so passphrases are asked for in the window", fix);
    };
    let mut list = match crate::support::programs::trusted("ssh-add").await {
        Ok(program) => Command::new(program),
        Err(reason) => return warning(reason, "use the ssh-add of your system"),
    };
    list.arg("-l").env("SSH_AUTH_SOCK", &socket).stdin(Stdio::null()).kill_on_drop(true);
    let socket = socket.display();
    match timeout(AGENT_TIMEOUT, list.output()).await {
        Ok(Ok(keys)) if keys.status.success() => {
            let count = String::from_utf8_lossy(&keys.stdout).lines().count();
            Finding::Fine(format!("{socket}, keys: {count}"))
        }
        Ok(Ok(keys)) if keys.status.code() == Some(NO_KEYS) => {
            warning(format!("{socket} holds no keys"), "ssh-add")
        }
        _ => warning(format!("{socket} does not list its keys"), "restart the agent"),
    }
}

pub fn terminal(profiles: &ProfileSet) -> Finding {
    match desktop::opener(profiles.terminal.as_ref().unwrap_or(&Terminal::Any)) {
        Some(program) => Finding::Fine(format!("the window opens by itself, through {program}")),
        None => warning(
            "the window cannot open by itself here",
            "keep `sshmcpd` open in a terminal of its own, or run the client in tmux",
        ),
    }
}
