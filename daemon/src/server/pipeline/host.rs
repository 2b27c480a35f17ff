//! One host's way through the pipeline.

use std::sync::Arc;

use ssh_mcp_protocol::wire::Answer;

use super::answers::Answers;
use super::batch::{Batch, Form};
use crate::call::Call;
use crate::config::profiles::{Origin, ProfileSet};
use crate::gate::{Consent, NotPermitted, Proposal};
use crate::inspect::HostAccess;
use crate::plan::{Plan, RunAs};
use crate::run::{self, StepError};
use crate::server::handler::{Handler, failure};
use crate::support::threads::off_thread_if_large;

pub struct HostCall {
    /// Its place in the batch.
    pub index: usize,
    pub access: HostAccess,
    /// It has waited for a login, for the person or for other hosts, so its plan may be out of date.
    pub has_waited: bool,
    /// Why its last plan could not be carried out.
    pub staleness: Option<Staleness>,
}

pub enum Staleness {
    /// The plan or the policy is no longer the one that was approved.
    ChangedWhileWaiting,
    /// The executor found something else at this path than the plan had assumed.
    Path(String),
}

pub enum HostResult {
    Answered(Answer),
    /// Nothing was changed, and the host needs a new plan.
    Stale,
    NotReached,
}

impl HostCall {
    /// For a host that cannot be planned yet another time. `None` if its turn never came.
    pub fn answer_when_stale(&self) -> Option<Answer> {
        Some(Answer::error(match self.staleness.as_ref()? {
            Staleness::ChangedWhileWaiting => {
                "what this call would do, or its policy, changed while it waited, and nothing ran; repeat this call".to_owned()
            }
            Staleness::Path(path) => format!("{path} is not as it was assumed to be, and nothing was written; repeat this call"),
        }))
    }
}

impl Handler<'_> {
    pub(super) fn host_calls(&self, batch: &Batch, set: &ProfileSet) -> Vec<HostCall> {
        let mut hosts = Vec::new();
        for (index, profile) in batch.profiles.iter().cloned().enumerate() {
            let access = match batch.form {
                Form::Single => self.daemon.gate.access(profile, set, self.call, &self.record),
                Form::Fleet { tool } => {
                    // The hosts' own progress would make the fleet's one figure jump about.
                    let quiet =
                        Call { report: Arc::new(drop), in_fleet: true, ..self.call.clone() };
                    self.daemon.gate.access(profile, set, &quiet, &self.record.branch(tool))
                }
            };
            hosts.push(HostCall { index, access, has_waited: false, staleness: None });
        }
        // No host runs until all are planned, so one host's login is a wait for all.
        if hosts.iter().any(|host| !host.access.host.is_connected()) {
            hosts.iter_mut().for_each(|host| host.has_waited = true);
        }
        hosts
    }

    /// The tool describes its work as a step, and the gate applies the policy to that.
    pub(super) async fn plan(&self, host: &HostCall, batch: &Batch) -> anyhow::Result<Proposal> {
        let access = HostAccess {
            guard_profile: batch.guard_profile.clone(),
            copy_sources: batch.copy_sources.clone(),
            looks_closely: batch.safeguards.dry_run.is_some(),
            ..host.access.clone()
        };
        let mut proposal = self.propose(access, batch).await?;
        if proposal.needs_closer_look() {
            let access = HostAccess { looks_closely: true, ..proposal.access };
            proposal = self.propose(access, batch).await?;
        }
        if let Some(Staleness::ChangedWhileWaiting) = host.staleness {
            proposal.ask_again();
        }
        Ok(proposal)
    }

    async fn propose(&self, access: HostAccess, batch: &Batch) -> anyhow::Result<Proposal> {
        let tool = &*batch.tool;
        let step = tool.plan(&access.reader(RunAs::Login)).await;
        self.note_contact(&access);
        let step = step?;
        let label = access.profile.label();
        let agent_note = tool.agent_note().map(str::to_owned);
        let mut safeguards = access.safeguards(&step, &batch.safeguards).await?;
        batch.secrets.add_to(&mut safeguards, &access).await?;
        let drops_guard = access.is_for_model()
            && safeguards
                .login
                .as_ref()
                .is_some_and(|login| !login.is_on && login.obstacle.is_none());
        let size = step.size();
        let describe = move || Plan::safeguarded(&label, step, safeguards, agent_note);
        let mut plan = off_thread_if_large(size, describe).await;
        if drops_guard {
            let others = plan.description.must_ask.take().map(|reasons| reasons + "; ");
            plan.description.must_ask =
                Some(others.unwrap_or_default() + "the agent has switched the lockout guard off");
        }
        if batch.safeguards.dry_run.is_some() {
            plan = Box::pin(self.daemon.gate.dry_run_of(&access, plan)).await;
        }
        Ok(self.daemon.gate.propose(access, plan).await)
    }

    pub(super) async fn run(
        &self,
        host: &mut HostCall,
        batch: &Batch,
        proposal: anyhow::Result<Proposal>,
        consent: &Consent,
    ) -> HostResult {
        host.staleness = None;
        if self.call.cancel.is_cancelled() {
            return HostResult::NotReached;
        }
        match self.permit_and_execute(host, batch, proposal, consent).await {
            Ok(Ok(answer)) => HostResult::Answered(answer),
            Ok(Err(staleness)) => {
                host.staleness = Some(staleness);
                HostResult::Stale
            }
            Err(error) => HostResult::Answered(failure(&error)),
        }
    }

    async fn permit_and_execute(
        &self,
        host: &mut HostCall,
        batch: &Batch,
        proposal: anyhow::Result<Proposal>,
        consent: &Consent,
    ) -> anyhow::Result<Result<Answer, Staleness>> {
        let mut proposal = proposal?;
        let was_paused = match self.wait_out_pause(&host.access.record).await {
            Ok(was_paused) => was_paused,
            Err(refusal) => return Ok(Ok(batch.tool.refused(&refusal))),
        };
        // The person may have paused in order to revoke the grant.
        if was_paused && !consent.is_from_person() && consent.covers(&proposal) {
            return Ok(Err(Staleness::ChangedWhileWaiting));
        }
        host.has_waited |= was_paused;
        if host.has_waited {
            // The files, the host and the policy may all have changed meanwhile. So the step is
            // planned afresh, and the approval counts only if it comes out the same.
            host.access = self.reloaded(&host.access, &*self.profiles().await)?;
            if !host.access.may_log_in {
                return Ok(Err(Staleness::ChangedWhileWaiting));
            }
            if consent.is_from_person()
                || was_paused
                || !Arc::ptr_eq(&host.access.profile, &proposal.access.profile)
            {
                let was_approved = consent.covers(&proposal);
                proposal = self.plan(host, batch).await?;
                if was_approved && !consent.covers(&proposal) {
                    return Ok(Err(Staleness::ChangedWhileWaiting));
                }
            }
        }
        let permit = match self.daemon.gate.permit(proposal, consent).await {
            Ok(permit) => permit,
            Err(NotPermitted::Refused(refusal)) => return Ok(Ok(batch.tool.refused(&refusal))),
            Err(NotPermitted::NotApproved) => return Ok(Err(Staleness::ChangedWhileWaiting)),
        };
        self.note_contact(&host.access);
        host.access.mask = permit.mask();
        match run::execute(permit, |outcome| batch.tool.answer(outcome)).await {
            Ok(answer) => Ok(Ok(answer)),
            Err(StepError::Stale(path)) => Ok(Err(Staleness::Path(path))),
            Err(StepError::Failed(error)) => Err(error),
        }
    }

    /// Gives the hosts their profiles as they are now. One whose profile has gone is answered at once.
    pub(super) async fn reload_all(
        &self,
        hosts: Vec<HostCall>,
        set: &ProfileSet,
        answers: &mut Answers<'_>,
    ) -> Vec<HostCall> {
        let mut reloaded = Vec::new();
        for host in hosts {
            match self.reloaded(&host.access, set) {
                Ok(access) => reloaded.push(HostCall { access, ..host }),
                Err(error) => answers.add(&host, Some(failure(&error))).await,
            }
        }
        reloaded
    }

    fn reloaded(&self, old: &HostAccess, set: &ProfileSet) -> anyhow::Result<HostAccess> {
        let profile = match old.profile.origin {
            Origin::File | Origin::Alias => set.get(Some(&old.profile.name))?,
            Origin::Destination | Origin::ThisMachine => return Ok(old.clone()),
        };
        let mut access = self.daemon.gate.access(profile, set, &old.call, &old.record);
        access.may_log_in |= old.may_log_in
            && access.profile.login == old.profile.login
            && access.profile.unknown_keys == old.profile.unknown_keys;
        Ok(access)
    }
}
