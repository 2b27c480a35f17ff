//! One host's way through the pipeline.

use std::sync::Arc;

use super::batch::{Batch, Form};
use crate::call::Call;
use crate::config::profiles::{Origin, ProfileSet};
use crate::gate::{Consent, NotPermitted, Proposal};
use crate::inspect::{HostAccess, Reader};
use crate::plan::{Plan, PlanKind, RunAs, Step};
use crate::report::Report;
use crate::run::{self, StepError};
use crate::server::context::CallContext;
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

/// How a host's turn to run has ended.
pub enum Turn {
    Answered(Report),
    /// Nothing was changed, and the host needs a new plan.
    Stale(Staleness),
    NotReached,
}

impl HostCall {
    /// For a host that cannot be planned yet another time. `None` if its turn never came.
    pub fn answer_when_stale(&self) -> Option<Report> {
        Some(Report::error(match self.staleness.as_ref()? {
            Staleness::ChangedWhileWaiting => {
                "what this call would do, or its policy, changed while it waited, and nothing ran; repeat this call".to_owned()
            }
            Staleness::Path(path) => format!("{path} is not as it was assumed to be, and nothing was written; repeat this call"),
        }))
    }

    pub fn of_batch(context: &CallContext<'_>, batch: &Batch, set: &ProfileSet) -> Vec<Self> {
        let mut hosts = Vec::new();
        for (index, profile) in batch.profiles.iter().cloned().enumerate() {
            let access = match batch.form {
                Form::Single => context.access(profile, set),
                Form::Fleet { tool } => {
                    // The hosts' own progress would make the fleet's one figure jump about.
                    let quiet =
                        Call { report: Arc::new(drop), in_fleet: true, ..context.call.clone() };
                    context.daemon.gate.access(profile, set, &quiet, &context.record.branch(tool))
                }
            };
            hosts.push(Self { index, access, has_waited: false, staleness: None });
        }
        // No host runs until all are planned, so one host's login is a wait for all.
        if hosts.iter().any(|host| !host.access.host.is_connected()) {
            hosts.iter_mut().for_each(|host| host.has_waited = true);
        }
        hosts
    }

    /// The tool describes its work as a step, and the gate applies the policy to that.
    pub async fn plan(&self, context: &CallContext<'_>, batch: &Batch) -> anyhow::Result<Proposal> {
        let access = HostAccess { copy_sources: batch.copy_sources.clone(), ..self.access.clone() };
        let quick = access.reader(RunAs::Login);
        let close = quick.looking_closely();
        let first = if batch.safeguards.dry_run.is_some() { &close } else { &quick };
        let mut proposal = propose(context, access, first, batch).await?;
        if proposal.needs_closer_look() {
            proposal = propose(context, proposal.access, &close, batch).await?;
        }
        if let Some(Staleness::ChangedWhileWaiting) = self.staleness {
            proposal.ask_again("changed while it waited, so nothing has run yet");
        } else if context.call.caller.revives.is_some() {
            proposal.ask_again("was parked, and has just been planned afresh");
        }
        Ok(proposal)
    }

    pub async fn take_turn(
        &mut self,
        context: &CallContext<'_>,
        batch: &Batch,
        proposal: anyhow::Result<Proposal>,
        consent: &Consent,
    ) -> anyhow::Result<Turn> {
        if context.call.cancel.is_cancelled() {
            return Ok(Turn::NotReached);
        }
        let mut proposal = proposal?;
        let was_paused = match context.wait_out_pause(&self.access.record).await {
            Ok(was_paused) => was_paused,
            Err(refusal) => return Ok(Turn::Answered(batch.calls.refused(&refusal))),
        };
        // The person may have paused in order to revoke the grant.
        if was_paused && !consent.is_from_person() && consent.covers(&proposal) {
            return Ok(Turn::Stale(Staleness::ChangedWhileWaiting));
        }
        self.has_waited |= was_paused;
        if self.has_waited {
            // The files, the host and the policy may all have changed meanwhile. So the step is
            // planned afresh, and the approval counts only if it comes out the same.
            self.reload(context, &*context.profiles().await)?;
            if !self.access.may_log_in {
                return Ok(Turn::Stale(Staleness::ChangedWhileWaiting));
            }
            if consent.is_from_person()
                || was_paused
                || !Arc::ptr_eq(&self.access.profile, &proposal.access.profile)
            {
                let was_approved = consent.covers(&proposal);
                proposal = self.plan(context, batch).await?;
                if was_approved && !consent.covers(&proposal) {
                    return Ok(Turn::Stale(Staleness::ChangedWhileWaiting));
                }
            }
        }
        let permit = match context.daemon.gate.permit(proposal, consent).await {
            Ok(permit) => permit,
            Err(NotPermitted::Refused(refusal)) => {
                return Ok(Turn::Answered(batch.calls.refused(&refusal)));
            }
            Err(NotPermitted::NotApproved) => {
                return Ok(Turn::Stale(Staleness::ChangedWhileWaiting));
            }
        };
        context.note_contact(&self.access);
        self.access.mask = permit.mask();
        // The read for a copy in a plan comes here first, as a call of its own.
        if let Some(job) =
            context.call.plan_job.as_ref().filter(|_| batch.calls.kind != PlanKind::Call)
        {
            job.has_begun.cancel();
        }
        match run::execute(permit, batch.calls.clone(), batch.guard_profile.as_ref()).await {
            Ok(answer) => Ok(Turn::Answered(answer)),
            Err(StepError::Stale(path)) => Ok(Turn::Stale(Staleness::Path(path))),
            Err(StepError::Failed(error)) => Err(error),
        }
    }

    /// Takes on the profile as it is now.
    pub fn reload(&mut self, context: &CallContext<'_>, set: &ProfileSet) -> anyhow::Result<()> {
        let old = &self.access;
        if matches!(old.profile.origin, Origin::File | Origin::Alias) {
            let profile =
                set.get(Some(&old.profile.name))?.entering(old.profile.login.container.as_deref());
            let mut access = context.daemon.gate.access(profile, set, &old.call, &old.record);
            access.may_log_in |= old.may_log_in
                && access.profile.login == old.profile.login
                && access.profile.unknown_keys == old.profile.unknown_keys;
            self.access = access;
        }
        Ok(())
    }
}

async fn propose(
    context: &CallContext<'_>,
    access: HostAccess,
    reader: &Reader,
    batch: &Batch,
) -> anyhow::Result<Proposal> {
    let steps = batch.calls.plan(reader).await;
    context.note_contact(&access);
    let steps = steps?;
    let mut asked = batch.safeguards.clone();
    asked.save.extend(batch.calls.also_saved.iter().cloned());
    let mut safeguards = access.safeguards(&steps, &asked).await?;
    batch.secrets.add_to(&mut safeguards, &access).await?;
    if let Some(login) = &mut safeguards.login {
        login.proven_by = batch.guard_profile.as_ref().map(|profile| profile.label());
        // A program's author has chosen that once and for all, and nobody may be there to ask.
        if login.was_dropped() && context.call.session.is_agent() {
            safeguards.must_ask.push("the agent has switched the lockout guard off".to_owned());
        }
    }
    let (label, kind) = (access.profile.label(), batch.calls.kind);
    let size = steps.iter().map(Step::size).sum();
    let mut plan =
        off_thread_if_large(size, move || Plan::new(&label, steps, kind, safeguards)).await;
    plan.agent_note = batch.calls.agent_note.clone();
    if batch.safeguards.dry_run.is_some() {
        plan = Box::pin(context.daemon.gate.dry_run_of(&access, plan)).await;
    }
    Ok(context.daemon.gate.propose(access, plan).await)
}
