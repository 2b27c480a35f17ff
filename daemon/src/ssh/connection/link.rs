//! What carries a connection's channels: a ControlMaster, or this machine's own `sh`.

use std::ffi::{OsStr, OsString};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use process_wrap::tokio::{CommandWrap, ProcessSession};
use tokio::process::Command;
use tokio_util::sync::CancellationToken;

use super::channel::{Channel, ChannelMode, OpenError, Program};
use super::master::Master;
use super::pool::Slot;
use crate::ssh::error::HostError;
use crate::support::programs;

/// The only variables of the daemon that a local shell inherits as they are.
const INHERITED_VARIABLES: [&str; 2] = ["USER", "LANG"];

pub enum Link {
    Ssh(Master),
    Local { home: PathBuf, path: OsString, gone: CancellationToken },
}

impl Link {
    pub async fn local(home: &Path) -> Result<Self, HostError> {
        // The password passes through each of these.
        for name in ["sudo", "doas", "bash", "sh"] {
            programs::trusted(name).await.map_err(HostError::Other)?;
        }
        let path = programs::trusted_path().await;
        Ok(Self::Local { home: home.to_owned(), path, gone: CancellationToken::new() })
    }

    fn gone_token(&self) -> &CancellationToken {
        match self {
            Self::Ssh(master) => &master.gone,
            Self::Local { gone, .. } => gone,
        }
    }

    /// Whether the link is known to have ended.
    pub fn is_gone(&self) -> bool {
        self.gone_token().is_cancelled()
    }

    pub async fn wait_until_gone(&self) {
        self.gone_token().cancelled().await;
    }

    /// Unlike [`Self::is_gone`], this also finds an end that has not been noticed yet.
    pub async fn check_alive(&self) -> bool {
        match self {
            Self::Ssh(master) => master.check_alive().await,
            Self::Local { .. } => !self.is_gone(),
        }
    }

    /// See [`Master::has_lost_socket`].
    pub fn has_lost_socket(&self) -> bool {
        match self {
            Self::Ssh(master) => master.has_lost_socket(),
            Self::Local { .. } => false,
        }
    }

    pub fn close(&self) {
        match self {
            Self::Ssh(master) => master.close(),
            Self::Local { gone, .. } => gone.cancel(),
        }
    }

    pub async fn open(&self, program: Program<'_>, slot: Slot) -> Result<Channel, OpenError> {
        match (self, program.mode()) {
            (Self::Ssh(master), _) => master.open(program, slot).await,
            (Self::Local { home, path, .. }, ChannelMode::Pipes) => {
                open_local(program.command_line(), home, path, slot).await
            }
            (Self::Local { .. }, ChannelMode::Terminal) => {
                Err(OpenError::Failed(HostError::Other("a terminal needs an SSH host".into())))
            }
        }
    }
}

async fn open_local(
    command_line: &str,
    home: &Path,
    path: &OsStr,
    slot: Slot,
) -> Result<Channel, OpenError> {
    Channel::open(ChannelMode::Pipes, slot, |streams| async move {
        let [stdin, stdout, stderr] = streams.map(OwnedFd::from);
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", command_line]).current_dir(home).env_clear().env("HOME", home);
        shell.env("PATH", path);
        for name in INHERITED_VARIABLES {
            if let Some(value) = std::env::var_os(name) {
                shell.env(name, value);
            }
        }
        shell.stdin(stdin).stdout(stdout).stderr(stderr);
        // A timeout kills the shell's session, and macOS has no `setsid` program to make one.
        let mut child = CommandWrap::from(shell).wrap(ProcessSession).spawn()?;
        Ok(async move { child.wait().await.ok()?.code() })
    })
    .await
}
