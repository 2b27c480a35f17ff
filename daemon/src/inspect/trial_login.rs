//! Logging in afresh, to see whether that still works. An open connection proves nothing about it.

use std::sync::Arc;
use std::time::Duration;

use ssh_mcp_host::reading;
use tokio::time::{Instant, sleep};

use super::{HostAccess, HostError, ReadScript};
use crate::config::profiles::Profile;
use crate::inbox::Inbox;
use crate::plan::RunAs;

/// sshd may not listen for this long after a reload. A try that it never sees counts against nobody.
const RESTART_TIME: Duration = Duration::from_secs(3);
const RETRY_PAUSE: Duration = Duration::from_millis(300);

/// A login that no other call uses. Dropping it closes the connection.
pub struct TrialLogin {
    pub access: HostAccess,
}

impl Drop for TrialLogin {
    fn drop(&mut self) {
        self.access.host.close();
    }
}

impl TrialLogin {
    pub async fn try_sudo(&self) -> anyhow::Result<()> {
        let output = self.access.run(&ReadScript::new(reading::PING), RunAs::Root).await?;
        output.find("ran").map(drop).ok_or_else(|| output.failure())
    }
}

impl HostAccess {
    /// The person is asked only if the open connection's login needed them too.
    pub async fn log_in_afresh(&self, profile: &Arc<Profile>) -> Result<TrialLogin, HostError> {
        if self.host.needed_person() {
            return self.trial(profile, self.inbox.clone()).await;
        }
        // A host that has stopped taking the key asks for a password instead.
        let inbox = self.inbox.without_person();
        let mut summonses = inbox.presence.listen();
        let outcome = tokio::select! {
            biased;
            _ = summonses.recv() => Err(HostError::Rejected(format!(
                "{} refuses the profile's credentials, and asks for others",
                profile.login
            ))),
            outcome = self.trial(profile, inbox.clone()) => outcome,
        };
        inbox.presence.give_up();
        outcome
    }

    /// For a check that may be repeated at will. `None` if the login would need the person.
    pub async fn log_in_afresh_unattended(
        &self,
        profile: &Arc<Profile>,
    ) -> Option<Result<TrialLogin, HostError>> {
        if self.host.needed_person() {
            return None;
        } else if let Some(refusal) = self.host.recent_password_refusal() {
            return Some(Err(refusal));
        }
        let outcome = self.log_in_afresh(profile).await;
        if let Err(refusal @ HostError::Rejected(_)) = &outcome
            && profile.login.password.is_some()
        {
            self.host.note_password_refusal(refusal.clone());
        }
        Some(outcome)
    }

    async fn trial(
        &self,
        profile: &Arc<Profile>,
        inbox: Arc<Inbox>,
    ) -> Result<TrialLogin, HostError> {
        let host = self.host.for_trial(&profile.login, inbox);
        let trial = TrialLogin {
            access: Self {
                host,
                profile: profile.clone(),
                root_shell: Default::default(),
                ..self.clone()
            },
        };
        let started = Instant::now();
        loop {
            match trial.access.connection().await {
                Ok(_) => return Ok(trial),
                Err(HostError::NoRoute(_)) if started.elapsed() < RESTART_TIME => {
                    sleep(RETRY_PAUSE).await
                }
                Err(error) => return Err(error),
            }
        }
    }
}
