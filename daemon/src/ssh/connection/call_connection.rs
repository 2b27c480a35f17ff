//! A connection together with the call that is using it.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::Connection;
use super::channel::ChannelMode;
use super::facts::Facts;
use super::kept_root::KeptRootShell;
use super::pool::Lease;
use crate::call::Call;
use crate::config::profiles::Profile;
use crate::plan::RunAs;
use crate::ssh::error::{Halt, HostError};
use crate::support::secret::Secret;

/// How long a call waits for a free shell. MCP clients commonly give up after a minute.
const SHELL_WAIT: Duration = Duration::from_secs(45);
const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);

/// What one call runs its commands, scripts and tunnels through.
#[derive(Clone)]
pub struct CallConnection {
    pub(in crate::ssh) shared: Arc<Connection>,
    pub(in crate::ssh) call: Call,
    pub(in crate::ssh) mode: ChannelMode,
    /// Taken from the call's own profile, because its file may have changed since the login.
    pub(in crate::ssh) sudo_password: Option<Secret>,
    /// This machine's sudo password. The person types it for each call, and it is kept no longer.
    pub(in crate::ssh) local_sudo_password: Arc<OnceLock<Secret>>,
    pub(in crate::ssh) root_shell: KeptRootShell,
}

impl CallConnection {
    pub(in crate::ssh) fn new(shared: Arc<Connection>, profile: &Profile, call: &Call) -> Self {
        let login = &profile.login;
        Self {
            shared,
            call: call.clone(),
            mode: ChannelMode::Pipes,
            sudo_password: login.sudo_password.as_ref().or(login.password.as_ref()).cloned(),
            local_sudo_password: Arc::default(),
            root_shell: KeptRootShell::default(),
        }
    }

    pub fn with_root_shell(self, root_shell: &KeptRootShell) -> Self {
        Self { root_shell: root_shell.clone(), ..self }
    }

    /// Fails with [`HostError::Limited`] on a host without a POSIX shell.
    pub fn facts(&self) -> Result<&Arc<Facts>, HostError> {
        self.shared.facts.as_ref().ok_or(HostError::Limited)
    }

    pub fn doubt_device(&self) {
        self.shared.doubt_device();
    }

    pub(in crate::ssh) fn is_dropbear(&self) -> bool {
        self.facts().is_ok_and(|facts| facts.is_dropbear)
    }

    /// Tells why a channel ended without an exit status.
    pub(in crate::ssh) async fn explain_missing_status(&self) -> Halt {
        let is_link_alive = self.shared.pool.link.check_alive().await;
        if is_link_alive { Halt::ShellEnded } else { Halt::LinkLost }
    }

    /// Takes a shell from the pool, and waits for one if all are busy.
    pub(in crate::ssh) async fn shell(&self) -> Result<Lease, HostError> {
        if self.shared.facts.is_none() {
            return Err(HostError::Limited);
        }
        // The call's own root shell may hold the session that it is about to wait for.
        drop(self.root_shell.take(&self.shared));
        let pool = &self.shared.pool;
        match self.mode {
            ChannelMode::Pipes => self.wait_for_session(pool.take(&self.call)).await,
            ChannelMode::Terminal => self.fresh_shell(RunAs::Login).await,
        }
    }

    /// Root's can be had like this only in a container.
    pub(in crate::ssh) async fn fresh_shell(&self, user: RunAs) -> Result<Lease, HostError> {
        self.wait_for_session(self.shared.pool.take_fresh(&self.call, self.mode, user)).await
    }

    /// Ends the shell.
    pub(in crate::ssh) fn close(&self, lease: Lease) {
        if self.is_dropbear() {
            lease.close_between_openings();
        } else {
            drop(lease);
        }
    }

    /// Waits for the pool to supply a shell or a channel, and reports progress meanwhile.
    /// It gives up before the client does, so that nothing starts for a caller who has left.
    pub(in crate::ssh) async fn wait_for_session<Session>(
        &self,
        session: impl Future<Output = Result<Session, HostError>>,
    ) -> Result<Session, HostError> {
        let report_until_deadline = async {
            let started = Instant::now();
            loop {
                sleep(PROGRESS_INTERVAL).await;
                if !self.call.is_patient && started.elapsed() >= SHELL_WAIT {
                    return;
                }
                self.call.say("Waiting for a free shell on the host");
            }
        };
        tokio::select! {
            biased;
            () = self.call.cancel.cancelled() => Err(HostError::Cancelled),
            session = session => session,
            () = report_until_deadline => Err(if self.call.session.has_too_much_unread() {
                HostError::Other("the client has not read its earlier answers, so this did not start".into())
            } else {
                HostError::Busy
            }),
        }
    }
}
