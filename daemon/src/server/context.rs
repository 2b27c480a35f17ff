//! What the code that serves one call has at hand.

use std::sync::Arc;

use super::daemon::Daemon;
use crate::audit::CallRecord;
use crate::call::Call;
use crate::config::profiles::{Profile, ProfileSet};
use crate::gate::{Refusal, wait_out_pause};
use crate::inspect::HostAccess;

pub struct CallContext<'a> {
    pub daemon: &'a Daemon,
    pub call: &'a Call,
    pub record: Arc<CallRecord>,
}

impl<'a> CallContext<'a> {
    pub fn new(daemon: &'a Daemon, call: &'a Call, tool: &str) -> Self {
        Self { daemon, call, record: CallRecord::begin(&daemon.log, &daemon.inbox, call, tool) }
    }

    pub async fn profiles(&self) -> Arc<ProfileSet> {
        self.daemon.profiles(&self.call.session).await
    }

    /// True if there was a pause.
    pub async fn wait_out_pause(&self, record: &CallRecord) -> Result<bool, Refusal> {
        if !self.daemon.inbox.is_paused() {
            return Ok(false);
        }
        let wait = self.profiles().await.approval_wait;
        wait_out_pause(&self.daemon.inbox, self.call, wait, record).await.map(|()| true)
    }

    pub fn access(&self, profile: Arc<Profile>, set: &ProfileSet) -> HostAccess {
        self.daemon.gate.access(profile, set, self.call, &self.record)
    }

    /// The same, once the person has agreed to a host that no profiles file names.
    pub async fn agreed_access(
        &self,
        profile: Arc<Profile>,
        set: &ProfileSet,
    ) -> anyhow::Result<HostAccess> {
        let mut access = self.access(profile, set);
        self.daemon.gate.agree_to_hosts(vec![&mut access], self.call, set).await?;
        Ok(access)
    }

    /// Keeps the host's `last_connected` current.
    pub fn note_contact(&self, access: &HostAccess) {
        if access.host.is_connected() {
            self.daemon.host_notes.stamp(&access.profile.name);
        }
    }
}
