//! Where a login really leads, once ssh has applied its own config.

use std::collections::HashMap;
use std::fmt;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::process::Command;
use tokio::time::timeout;

use super::command_line;
use super::proxy::Proxy;
use crate::config::profiles::Login;
use crate::ssh::error::HostError;
use crate::support::programs;

const MAX_CACHED: usize = 4096;
/// ssh needs a time limit even to read its config, because a `Match exec` line can run anything.
const RESOLVE_TIME: Duration = Duration::from_secs(10);

#[derive(Clone, PartialEq)]
pub struct Address {
    pub user: String,
    pub host: String,
    pub port: u16,
    pub via: Option<Proxy>,
}

impl Address {
    fn of(settings: &HashMap<String, String>) -> Option<Self> {
        let setting = |name: &str| settings.get(name).cloned();
        Some(Self {
            user: setting("user")?,
            host: setting("hostname")?,
            port: setting("port")?.parse().ok()?,
            via: setting("proxyjump")
                .map(Proxy::Jump)
                .or(setting("proxycommand").map(Proxy::Command)),
        })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let login = Login {
            host: self.host.clone(),
            user: Some(self.user.clone()),
            port: Some(self.port),
            ..Login::default()
        };
        match &self.via {
            Some(via) => write!(out, "{login} via {via}"),
            None => write!(out, "{login}"),
        }
    }
}

/// Resolves logins to addresses, and caches the answers.
#[derive(Default)]
pub struct Addresses {
    cache: Mutex<HashMap<Login, Address>>,
}

impl Addresses {
    /// This connects to nothing. The answer is cached while `login.ssh_config` stays the same.
    pub async fn of(&self, login: &Login) -> Result<Address, HostError> {
        // The login becomes a key of the cache, which must not keep secrets in memory.
        let login =
            Login { password: None, passphrase: None, sudo_password: None, ..login.clone() };
        if let Some(address) = self.cache.lock().get(&login) {
            return Ok(address.clone());
        }
        let ssh = programs::trusted("ssh").await.map_err(HostError::Other)?;
        let address = resolve(&login, command_line::command(&ssh, &login, &["-G"])?).await?;
        let mut cache = self.cache.lock();
        if cache.len() >= MAX_CACHED {
            cache.clear();
        }
        cache.insert(login, address.clone());
        Ok(address)
    }
}

/// `ssh` is the login's command line with `-G`.
pub(super) async fn resolve(login: &Login, ssh: Command) -> Result<Address, HostError> {
    Address::of(&settings(login, ssh).await?).ok_or_else(|| failure(login, "it names no address"))
}

/// The settings that `ssh`, the login's command line with `-G`, prints one to a line.
pub(super) async fn settings(
    login: &Login,
    mut ssh: Command,
) -> Result<HashMap<String, String>, HostError> {
    let output = match timeout(RESOLVE_TIME, ssh.output()).await {
        Ok(Ok(output)) => output,
        Ok(Err(error)) => return Err(failure(login, &error.to_string())),
        Err(_elapsed) => return Err(failure(login, "it took too long")),
    };
    if !output.status.success() {
        return Err(failure(login, String::from_utf8_lossy(&output.stderr).trim()));
    }
    let text = String::from_utf8_lossy(&output.stdout);
    let settings = text.lines().filter_map(|line| line.split_once(' '));
    Ok(settings.map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
}

fn failure(login: &Login, reason: &str) -> HostError {
    HostError::Other(format!("ssh cannot tell where {login} leads: {reason}"))
}
