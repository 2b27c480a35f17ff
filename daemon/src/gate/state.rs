//! What the gate knows, and the access to a host that follows from it.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;

use super::answers::RememberedAnswers;
use super::confirmed::ConfirmedPolicies;
use super::first_use::FirstUse;
use super::ignored_keys::IgnoredKeys;
use super::requests::Requests;
use crate::audit::CallRecord;
use crate::call::Call;
use crate::config::profiles::{Origin, Policy, Profile, ProfileSet};
use crate::inbox::Inbox;
use crate::inbox::messages::Time;
use crate::inspect::HostAccess;
use crate::masking::{Mask, SHORTEST_MASKED, Vault};
use crate::ssh::{Addresses, Hosts};
use crate::support::digest::Fingerprint;

pub struct Gate {
    pub(super) inbox: Arc<Inbox>,
    pub hosts: Hosts,
    pub addresses: Addresses,
    pub vault: Arc<Vault>,
    pub(super) first_use: FirstUse,
    pub(super) ignored_keys: IgnoredKeys,
    pub(super) confirmed: Arc<ConfirmedPolicies>,
    pub answers: RememberedAnswers,
    pub requests: Arc<Requests>,
    /// When requests that needed the person last ran, newest first.
    pub(super) runs: Mutex<VecDeque<(Fingerprint, Time)>>,
}

impl Gate {
    pub fn new(inbox: Arc<Inbox>, hosts: Hosts, vault: Vault, state: &Path) -> Self {
        Self {
            vault: Arc::new(vault),
            addresses: Addresses::default(),
            first_use: FirstUse::load(state.join("destinations.json")),
            ignored_keys: IgnoredKeys::load(state.join("ignored_keys.json")),
            answers: RememberedAnswers::load(state.join("answers.json")),
            confirmed: ConfirmedPolicies::load(state.join("policies.json"), inbox.clone()),
            requests: Requests::new(inbox.clone()),
            runs: Mutex::default(),
            inbox,
            hosts,
        }
    }

    /// Remembers the policies of profiles that are new.
    pub async fn notice(&self, set: &ProfileSet) {
        self.confirmed.notice(&set.profiles).await;
    }

    pub fn access(
        &self,
        profile: Arc<Profile>,
        set: &ProfileSet,
        call: &Call,
        record: &Arc<CallRecord>,
    ) -> HostAccess {
        record.set_profile(&profile);
        let policies = self.confirmed.in_force(&profile);
        let mask = self.mask(&profile, &policies, call);
        HostAccess {
            mask,
            root_shell: Default::default(),
            may_log_in: matches!(profile.origin, Origin::File | Origin::ThisMachine)
                && self.ignored_keys.undecided(&profile).is_empty(),
            copy_sources: Arc::default(),
            usual_level: self.first_use.usual_level(&profile),
            host: self.hosts.get(&profile, call),
            policies: policies.into(),
            profile,
            call: call.clone(),
            own_files: set.files.clone(),
            record: record.clone(),
            inbox: self.inbox.clone(),
        }
    }

    /// For what is said before the call has come to a host.
    pub fn mask_for_no_host(&self, call: &Call) -> Mask {
        match call.session.is_agent() {
            true => Mask::new(self.vault.clone(), "", &[], call.put_back()),
            false => Mask::default(),
        }
    }

    fn mask(&self, profile: &Profile, policies: &[Policy], call: &Call) -> Mask {
        if !call.session.is_agent() {
            return Mask::default();
        }
        let login = &profile.login;
        let mut credentials = login.secrets();
        // A password such as the user's own name would turn up in every answer.
        credentials.retain(|secret| {
            secret.expose().len() >= SHORTEST_MASKED
                && login.user.as_deref() != Some(secret.expose())
        });
        let mask = Mask::new(self.vault.clone(), &login.to_string(), &credentials, call.put_back());
        if policies.iter().all(|policy| policy.shows_secrets) { mask.revealing() } else { mask }
    }
}
