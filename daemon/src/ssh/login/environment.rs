//! What a login needs from this machine: ssh itself, the programs of its proxies, and an agent.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use itertools::Itertools;
use tokio::process::Command;

use super::agent::live_agent;
use super::command_line;
use crate::call::Call;
use crate::config::profiles::{Login, SshConfig};
use crate::ssh::error::HostError;
use crate::support::programs;
use crate::support::threads::off_thread;

pub struct Environment {
    /// It is looked up on the daemon's own `PATH`, because it is given passwords.
    ssh: PathBuf,
    /// The client's `PATH`, and then the daemon's. A daemon that a service manager started lacks
    /// the directories where the person's shell finds a proxy command such as `aws`.
    path: Option<OsString>,
    pub agent: Option<PathBuf>,
    pub config: SshConfig,
}

impl Environment {
    pub async fn of(call: &Call) -> Result<Self, HostError> {
        let session = &call.session.info;
        let directories = env::split_paths(&session.search_path)
            .chain(programs::own_directories())
            .filter(|directory| directory.is_absolute())
            .unique();
        let path = env::join_paths(directories).ok();
        let ssh = programs::trusted("ssh").await.map_err(HostError::Other)?;
        let config = off_thread(SshConfig::read).await;
        Ok(Self { ssh, path, agent: live_agent(session.agent_socket.as_deref()).await, config })
    }

    pub fn command(&self, login: &Login, action: &[&str]) -> Result<Command, HostError> {
        let mut ssh = command_line::command(&self.ssh, login, action)?;
        if let Some(path) = &self.path {
            ssh.env("PATH", path);
        }
        match &self.agent {
            Some(agent) => ssh.env("SSH_AUTH_SOCK", agent),
            None => ssh.env_remove("SSH_AUTH_SOCK"),
        };
        Ok(ssh)
    }
}
