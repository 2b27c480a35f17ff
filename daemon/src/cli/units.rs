//! The systemd user units that `setup` installs.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use ssh_mcp_protocol::connect;
use ssh_mcp_protocol::paths::{self, Paths};
use ssh_mcp_protocol::service::{self, SERVICE, SOCKET};

use crate::support::user_file::UserFile;

const SERVICE_TEXT: &str = include_str!("../../../packaging/systemd/sshmcpd.service");
const SOCKET_TEXT: &str = include_str!("../../../packaging/systemd/sshmcpd.socket");
const PACKAGED_PROGRAM: &str = "/usr/bin/sshmcpd";

/// One change that `setup` makes. Steps are listed first, so that `--dry-run` and `doctor` can show
/// them without making them.
pub enum Step {
    Write(PathBuf, String),
    Remove(PathBuf),
    Systemctl(&'static [&'static str]),
}

impl Step {
    pub fn describe(&self) -> String {
        match self {
            Self::Write(path, _) => format!("write {}", path.display()),
            Self::Remove(path) => format!("remove {}", path.display()),
            Self::Systemctl(arguments) => format!("run systemctl --user {}", arguments.join(" ")),
        }
    }

    pub async fn run(&self) -> anyhow::Result<()> {
        match self {
            Self::Write(path, text) => UserFile::read(path)?.write(text),
            Self::Remove(path) => Ok(fs::remove_file(path)?),
            Self::Systemctl(arguments) => {
                service::systemctl(arguments).await.map_err(|message| anyhow!(message))
            }
        }
    }
}

/// Why the units cannot be used here, or `None` if they can.
pub fn why_unusable(paths: &Paths) -> Option<&'static str> {
    if !service::serves(paths) {
        return Some("SSH_MCP_HOME is set, which the units do not follow");
    }
    if !service::has_manager() {
        return Some("this user has no systemd service manager");
    }
    None
}

/// The steps still needed for the socket unit to start the program that is now running.
pub async fn steps_to_install(paths: &Paths) -> anyhow::Result<Vec<Step>> {
    let program = std::env::current_exe()?;
    let is_packaged = program == Path::new(PACKAGED_PROGRAM) && service::packaged_file().is_some();
    let mut steps = if is_packaged {
        // Units from an earlier installation would hide the package's.
        steps_to_remove_files()?
    } else {
        steps_to_write_files(&program)?
    };
    if !steps.is_empty() {
        steps.push(Step::Systemctl(&["daemon-reload"]));
    }
    if !is_socket_enabled().await {
        steps.push(Step::Systemctl(&["enable", SOCKET]));
    }
    // A daemon that is already running is left alone, so that it keeps its sessions. systemd
    // starts the next one.
    let no_daemon_runs = matches!(connect::running_daemon(paths).await, Ok(None));
    if no_daemon_runs && !is_socket_active().await {
        steps.push(Step::Systemctl(&["start", SOCKET]));
    }
    Ok(steps)
}

pub async fn steps_to_uninstall() -> anyhow::Result<Vec<Step>> {
    let mut steps = Vec::new();
    if is_socket_active().await {
        steps.push(Step::Systemctl(&["stop", SERVICE, SOCKET]));
    }
    if is_socket_enabled().await {
        steps.push(Step::Systemctl(&["disable", SOCKET]));
    }
    steps.extend(steps_to_remove_files()?);
    if !steps.is_empty() && service::has_manager() {
        steps.push(Step::Systemctl(&["daemon-reload"]));
    }
    Ok(steps)
}

fn steps_to_write_files(program: &Path) -> anyhow::Result<Vec<Step>> {
    let directory = unit_directory()?;
    let mut steps = Vec::new();
    for (name, text) in [(SERVICE, service_text(program)?), (SOCKET, SOCKET_TEXT.to_owned())] {
        let path = directory.join(name);
        ensure!(!path.is_symlink(), "{} is masked or linked, and is left so", path.display());
        if UserFile::read(&path)?.text != text {
            steps.push(Step::Write(path, text));
        }
    }
    Ok(steps)
}

fn steps_to_remove_files() -> anyhow::Result<Vec<Step>> {
    let directory = unit_directory()?;
    let mut steps = Vec::new();
    for name in [SERVICE, SOCKET] {
        let path = directory.join(name);
        if path.is_file() {
            steps.push(Step::Remove(path));
        }
    }
    Ok(steps)
}

/// The packaged service unit, changed to start `program` and to use the files that we use.
fn service_text(program: &Path) -> anyhow::Result<String> {
    let mut start = quoted(program)? + " serve";
    for (variable, path) in paths::relocations() {
        let assignment = format!("{variable}={}", path.display());
        start += &format!("\nEnvironment={}", quoted(assignment.as_ref())?);
    }
    Ok(SERVICE_TEXT.replace(&format!("{PACKAGED_PROGRAM} serve"), &start))
}

async fn is_socket_active() -> bool {
    service::has_manager() && service::systemctl(&["is-active", SOCKET]).await.is_ok()
}

async fn is_socket_enabled() -> bool {
    service::has_manager() && service::systemctl(&["is-enabled", SOCKET]).await.is_ok()
}

fn unit_directory() -> anyhow::Result<PathBuf> {
    service::own_units().context("this user has no home directory")
}

/// Quotes a value as one word of a unit file. systemd accepts no quote, backslash or control
/// character in the program of `ExecStart`, and may expand a `$`, so those are refused.
fn quoted(value: &Path) -> anyhow::Result<String> {
    let is_refused = |character: char| character.is_control() || "\"'\\$".contains(character);
    match value.to_str() {
        Some(text) if !text.contains(is_refused) => Ok(format!("\"{}\"", text.replace('%', "%%"))),
        _ => bail!("systemd cannot use {value:?}; move it"),
    }
}
