//! One login to a host, and what was learned about the host through it.
//!
//! The parts nest like this: the `registry` holds a `host` for each login, a host holds at most one
//! current [`Connection`], and a connection holds a `pool` of shells. Each shell runs on a
//! `channel`, which the `link` carries. For an SSH host, the link is a `master`.

pub(super) mod backoff;
mod call_connection;
pub(super) mod channel;
pub(super) mod container;
pub(super) mod facts;
pub(super) mod forward;
pub(super) mod host;
pub(super) mod kept_root;
pub(super) mod link;
pub(super) mod master;
pub(super) mod master_process;
mod peer;
pub(super) mod pool;
pub(super) mod registry;
mod remote_process;
mod write_locks;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::OnceCell;

pub use self::call_connection::CallConnection;
use self::channel::{Channel, Program};
use self::container::Container;
use self::facts::Facts;
use self::link::Link;
use self::pool::Pool;
use crate::call::Call;
use crate::config::profiles::Login;
use crate::ssh::error::HostError;
use crate::ssh::login::launch::{Launcher, LoginFailure};
use crate::ssh::login::new_keys::{NewKey, Trust};
use crate::ssh::shell::Shell;
use crate::ssh::shell::login_shell::{LoginShell, replaced_error, silent_error};
use crate::ssh::shell::powershell::Launch;
use crate::ssh::shell::raw::RawHost;

/// A login shell that has not run the login line by then may be waiting for input.
const LOGIN_LINE_PATIENCE: Duration = Duration::from_secs(3);

/// Dropping it closes the link.
pub struct Connection {
    pub login: Login,
    pub launcher: Arc<Launcher>,
    pub pool: Arc<Pool>,
    /// `None` on a limited host, which is one without a POSIX shell.
    pub facts: Option<Arc<Facts>>,
    /// What is known about a host that has no facts.
    pub raw_host: Mutex<RawHost>,
    pub powershell: OnceCell<Launch>,
}

impl Connection {
    pub async fn open(
        launcher: Arc<Launcher>,
        login: Login,
        call: &Call,
    ) -> Result<Self, LoginFailure> {
        if login.container.is_some() && login.is_raw() {
            return Err(HostError::Limited.into());
        }
        let link = match &login.local_home {
            Some(home) => Link::local(home).await?,
            None => Link::Ssh(launcher.log_in(&login, call).await?),
        };
        let pool = Pool::new(link, login.extra_path.clone());
        let raw_host =
            Mutex::new(if login.is_raw() { RawHost::Unchecked } else { RawHost::Device });
        let mut connection =
            Self { login, launcher, pool, facts: None, raw_host, powershell: OnceCell::new() };
        if !connection.login.is_raw() {
            connection.facts = connection.learn_facts().await?.map(Arc::new);
        }
        Ok(connection)
    }

    /// Starts the first shell, which reports the facts and then joins the pool.
    async fn learn_facts(&self) -> Result<Option<Facts>, HostError> {
        if let Some(name) = &self.login.container {
            let found = self.run_in_first_shell(&Container::finding(name)).await?;
            let (_, output) = found.ok_or(HostError::Limited)?;
            self.pool.enter(Container::parse(name, &output)?);
        }
        let started = self.run_in_first_shell(ssh_mcp_host::shell::FACTS.text).await?;
        let Some((shell, output)) = started else { return Ok(None) };
        self.pool.add(shell);
        Ok(Some(Facts::parse(&output, facts::our_identity().await, self.pool.container().cloned())))
    }

    async fn run_in_first_shell(&self, script: &str) -> Result<Option<(Shell, String)>, HostError> {
        let Some(channel) = self.open_first_shell().await? else { return Ok(None) };
        let set_up = Shell::set_up(channel, &self.pool.prelude(), script).await;
        set_up.map(Some).ok_or_else(|| silent_error(&self.login, ""))
    }

    /// `None` on a device. Any other host that starts no shell is an error, and its connection is
    /// not kept: sshd reads an account's state only at the login, so a repair needs a new one.
    async fn open_first_shell(&self) -> Result<Option<Channel>, HostError> {
        let mut patience = Some(LOGIN_LINE_PATIENCE);
        loop {
            let mut channel = self.pool.open_channel(Program::Shell).await?;
            match LoginShell::detect(&mut channel, patience).await {
                LoginShell::Posix => return Ok(Some(channel)),
                LoginShell::Replaced { label } => return Err(replaced_error(&self.login, &label)),
                LoginShell::Silent { words } => return Err(silent_error(&self.login, &words)),
                LoginShell::Ended { reply, .. } if !reply.is_from_device() => {
                    // A lost link also ends the channel, and is not the account's fault.
                    if reply.is_cut_short() && !self.pool.link.check_alive().await {
                        return Err(HostError::LinkLost);
                    }
                    return Err(reply.error(&self.login));
                }
                LoginShell::Ended { was_input_closed: false, .. } => return Ok(None),
                // The host is slow, or answered what came on its input. This time it gets none.
                LoginShell::Ended { .. } | LoginShell::PosixButClosed => patience = None,
            }
        }
    }

    /// Has the next call log in afresh, if this host was only taken for a device.
    pub fn doubt_device(&self) {
        if self.facts.is_none() && !self.login.is_raw() {
            *self.raw_host.lock() = RawHost::InDoubt;
        }
    }

    fn new_key(&self) -> Option<&NewKey> {
        match &self.pool.link {
            Link::Ssh(master) => master.new_key.as_ref(),
            Link::Local { .. } => None,
        }
    }

    /// A password may go to the host only if this is [`Trust::Confirmed`].
    pub fn key_trust(&self) -> Trust {
        match self.new_key() {
            Some(key) => self.launcher.new_keys.trust(key).unwrap_or(Trust::Unconfirmed),
            None => Trust::Confirmed,
        }
    }

    /// Has the person confirm the host's key, if nobody has checked it.
    pub async fn confirm_key(&self, call: &Call) -> Result<(), String> {
        let Some(key) = self.new_key() else { return Ok(()) };
        let inbox = &self.launcher.password_attempts.inbox;
        self.launcher.new_keys.confirm(key, &self.login, inbox, call).await
    }

    /// Whether the login may not run the commands that it is sent.
    fn may_run_nothing(&self) -> bool {
        matches!(*self.raw_host.lock(), RawHost::RunsNothing | RawHost::InDoubt)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.pool.link.close();
    }
}
