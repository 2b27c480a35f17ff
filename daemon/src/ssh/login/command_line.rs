//! The command line of the system's ssh.

use std::path::Path;
use std::process::Stdio;

use tokio::process::Command;

use crate::config::profiles::Login;
use crate::ssh::error::HostError;
use crate::support::programs;

const FIXED_OPTIONS: [&str; 13] = [
    "ControlMaster=yes",
    "BatchMode=no",
    "NumberOfPasswordPrompts=1",
    "ConnectionAttempts=1",
    // A silent link is given up after 12 s.
    "ServerAliveInterval=3",
    "ServerAliveCountMax=3",
    // Turn off what ~/.ssh/config may set up for the person's interactive logins.
    "ClearAllForwardings=yes",
    "RemoteCommand=none",
    "RequestTTY=no",
    "PermitLocalCommand=no",
    "ForwardX11=no",
    "Tunnel=no",
    // Banners, and the reason why no algorithm was agreed, are printed only from this level on.
    "LogLevel=INFO",
];

/// The daemon stays connected to the master, so `ControlPersist` ends it once the daemon has died.
pub const DIRECT_OPTIONS: [&str; 2] = ["-oControlPersist=2", "-oConnectTimeout=10"];
/// With `ControlPersist`, ssh would discard what the proxy prints. `ConnectTimeout` would keep
/// running while the person signs in at the proxy, so the daemon keeps the time instead.
pub const PROXY_OPTIONS: [&str; 2] = ["-oControlPersist=no", "-oConnectTimeout=600"];

/// For a profile with no `strictHostKeyChecking`. ssh then refuses a changed key, and asks the
/// daemon about a new one.
pub const NEW_KEY_OPTIONS: [&str; 2] = ["-oStrictHostKeyChecking=ask", "-oFingerprintHash=sha256"];

/// Builds an ssh command for `login`. `action` holds the arguments that say what ssh is to do.
pub fn command(program: &Path, login: &Login, action: &[&str]) -> Result<Command, HostError> {
    check_name(&login.host)?;
    let mut ssh = Command::new(program);
    ssh.envs(login.proxy_env.iter().cloned());
    ssh.args(action).stdin(Stdio::null()).kill_on_drop(true);
    if let Some(key) = &login.key {
        ssh.arg("-i").arg(key);
    }
    if login.ignore_user_config {
        ssh.args(["-F", "none"]);
    }
    if let Some(user) = &login.user {
        check_name(user)?;
        ssh.args(["-l", user]);
    }
    for option in options(login) {
        ssh.arg("-o").arg(option);
    }
    ssh.arg("--").arg(login.host.trim_matches(['[', ']']));
    Ok(ssh)
}

/// ssh hands the host and user names to a shell when a ProxyCommand mentions them.
fn check_name(name: &str) -> Result<(), HostError> {
    let is_allowed = |letter: char| letter.is_alphanumeric() || "._-:@%\\[]+".contains(letter);
    if name.starts_with('-') || !name.chars().all(is_allowed) {
        return Err(HostError::Other(format!("{name:?} is not a valid host or user name")));
    }
    Ok(())
}

fn options(login: &Login) -> Vec<String> {
    let mut options: Vec<String> = FIXED_OPTIONS.map(String::from).into();
    if let Some(host_keys) = login.host_keys {
        options.push(format!("StrictHostKeyChecking={host_keys}"));
    }
    // Offer only the credential that the profile names, since hosts count every other as a failure.
    if login.key.is_some() {
        options.push("IdentitiesOnly=yes".into());
    } else if login.password.is_some() {
        options.push("PubkeyAuthentication=no".into());
        options.push("PreferredAuthentications=password,keyboard-interactive".into());
    }
    options.push(format!("ForwardAgent={}", if login.forward_agent { "yes" } else { "no" }));
    if let Some(port) = login.port {
        options.push(format!("Port={port}"));
    }
    options
}

/// What `ssh -V` prints, or why ssh cannot be run.
pub async fn ssh_version() -> Result<String, String> {
    let mut ssh = Command::new(programs::trusted("ssh").await?);
    let output = ssh.arg("-V").stdin(Stdio::null()).output().await;
    let output = output.map_err(|_| "ssh is not on PATH")?;
    Ok(String::from_utf8_lossy(&output.stderr).trim().to_owned())
}
