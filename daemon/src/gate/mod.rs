//! The gate: every step passes here, and leaves as a [`Permit`] or a [`Refusal`].
//!
//! A step passes in three moves. [`Gate::propose`] applies the policy, [`Gate::admit`] gets the
//! person's consent where that is needed, and [`Gate::permit`] checks the one against the other.

mod admission;
mod answers;
mod confirmed;
mod deciding;
mod dry_run;
mod first_use;
mod ignored_keys;
mod pause;
mod permit;
mod policy;
mod previewing;
mod question;
mod refusal;
mod subjects;
mod waiting;

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use ssh_mcp_classify::Class;

pub use self::admission::{Admission, Consent};
use self::answers::RememberedAnswers;
use self::confirmed::ConfirmedPolicies;
use self::deciding::Decided;
use self::first_use::FirstUse;
use self::ignored_keys::IgnoredKeys;
pub use self::pause::wait_out_pause;
pub use self::permit::{Confinement, NotPermitted, Permit};
pub use self::policy::{ApprovalNeeded, Ruling};
pub use self::refusal::Refusal;
use self::subjects::Offer;
pub use self::waiting::RunOnce;
use self::waiting::Waiting;
use crate::audit::CallRecord;
use crate::call::Call;
use crate::config::profiles::{Approval, Origin, Policy, Profile, ProfileSet};
use crate::inbox::Inbox;
use crate::inbox::messages::Time;
use crate::inspect::HostAccess;
use crate::masking::{Mask, SHORTEST_MASKED, Vault};
use crate::plan::{Plan, PlanKind, RunAs, Step};
use crate::ssh::{Addresses, Hosts};
use crate::support::digest::Fingerprint;

/// A plan for one host, and what the host's policy makes of it.
pub struct Proposal {
    pub access: HostAccess,
    plan: Plan,
    ruling: Result<Ruling, Refusal>,
    /// See [`Decided::answers`].
    answers: Vec<Offer>,
    /// Something more that the person should know, if they are asked.
    remark: Option<&'static str>,
}

impl Proposal {
    /// A download changes nothing on the host, but many at once would crowd this machine.
    pub fn is_read(&self) -> bool {
        let is_download = |step: &Step| matches!(step, Step::Download(_));
        self.plan.class() == Class::Read && !self.plan.steps.iter().any(is_download)
    }

    /// Whether it is held, and the person should see more of it than a quick plan finds out.
    pub fn needs_closer_look(&self) -> bool {
        let runs_unseen_file =
            self.plan.verdicts().any(|verdict| !verdict.unseen_scripts.is_empty());
        self.held().is_some()
            && ((self.plan.kind == PlanKind::Call && matches!(self.plan.steps[0], Step::Write(_)))
                || runs_unseen_file)
    }

    /// Refuses a held plan that is bound to fail.
    pub async fn refuse_if_doomed(&mut self) {
        // Where even reads wait, the reason could tell the agent what a file holds.
        let may_look = self.ruling.as_ref().is_ok_and(|ruling| ruling.level != Approval::Always);
        if may_look
            && self.held().is_some()
            && let Err(error) = self.access.reader(RunAs::Login).check_can_work(&self.plan).await
        {
            self.ruling = Err(Refusal::Doomed(format!("{error:#}")));
        }
    }

    /// For a plan that differs from one that the person approved. It never runs by itself.
    pub fn ask_again(&mut self) {
        self.remark = Some("changed while it waited, so nothing has run yet");
        if let Ok(ruling) = &mut self.ruling {
            ruling.need = ApprovalNeeded::Person;
            self.answers.clear();
        }
    }
}

pub struct Gate {
    inbox: Arc<Inbox>,
    pub hosts: Hosts,
    pub addresses: Addresses,
    pub vault: Arc<Vault>,
    first_use: FirstUse,
    ignored_keys: IgnoredKeys,
    confirmed: Arc<ConfirmedPolicies>,
    pub answers: RememberedAnswers,
    waiting: Arc<Waiting>,
    /// When requests that needed the person last ran, newest first.
    runs: Mutex<VecDeque<(Fingerprint, Time)>>,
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
            waiting: Waiting::new(inbox.clone()),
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
        match call.session.masks_secrets() {
            true => Mask::new(self.vault.clone(), "", &[], call.put_back()),
            false => Mask::default(),
        }
    }

    fn mask(&self, profile: &Profile, policies: &[Policy], call: &Call) -> Mask {
        if !call.session.masks_secrets() {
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

    /// Puts the plan on record, and applies the policy to it.
    pub async fn propose(&self, access: HostAccess, plan: Plan) -> Proposal {
        access.record_plan(&plan).await;
        let (ruling, answers) = match self.decide(&access, &plan).await {
            Ok(Decided { ruling, answers }) => (Ok(ruling), answers),
            Err(refusal) => (Err(refusal), Vec::new()),
        };
        Proposal { access, plan, ruling, answers, remark: None }
    }
}
