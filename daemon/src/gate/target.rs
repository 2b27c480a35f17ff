//! A host as a tool sees it while planning: it can be looked at, and nothing more.

use std::sync::Arc;

use ssh_mcp_protocol::status::HostStatus;

use super::permit::Permit;
use crate::audit::Trail;
use crate::host::{Facts, Host, HostError, Site};
use crate::profiles::{Policy, Profile};
use crate::session::{Call, Memory};

#[derive(Clone)]
pub struct Target {
    pub profile: Arc<Profile>,
    pub call: Call,
    pub(super) policies: Arc<[Policy]>,
    pub(super) host: Arc<Host>,
    pub(super) trail: Arc<Trail>,
}

impl Target {
    pub(super) async fn site(&self) -> Result<Site, HostError> {
        self.host.site(&self.profile, &self.call).await
    }

    /// Logs in if need be. A host with no POSIX shell is [`HostError::Limited`].
    pub async fn facts(&self) -> Result<Arc<Facts>, HostError> {
        self.site().await?.facts().cloned()
    }

    /// Like [`Self::facts`], with `None` for a limited host.
    pub async fn facts_if_posix(&self) -> Result<Option<Arc<Facts>>, HostError> {
        Ok(self.site().await?.facts().ok().cloned())
    }

    /// A permit for unprivileged reads.
    pub fn probe(&self) -> Permit {
        Permit::read_only(self.clone(), false)
    }

    pub fn memory<T>(&self, use_it: impl FnOnce(&mut Memory) -> T) -> T {
        self.call.session.memory(&self.profile.name, use_it)
    }

    pub fn status(&self) -> Option<HostStatus> {
        self.host.status()
    }

    /// False if no connection was open.
    pub fn disconnect(&self) -> bool {
        self.host.close()
    }
}
