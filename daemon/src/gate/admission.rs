//! Getting consent for the plans of one call, from a grant or from the person.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::answers::Subject;
use super::proposal::Held;
use super::request::{Parcel, Request};
use super::waiting::{Approved, RunOnce};
use super::{Gate, Proposal, Refusal, previewing, question};
use crate::audit::{DecidedBy, Decision};
use crate::call::Call;
use crate::inbox::messages::{Extra, Protections, Reply, Time, now};
use crate::plan::{Plan, Step};
use crate::report::Report;
use crate::support::digest::{Fingerprint, fingerprint};

const RUNS_REMEMBERED: usize = 1000;

pub enum Admission {
    /// The hosts may go on. If the person said yes, the [`RunOnce`] must get the call's answer.
    Admitted(Consent, Option<RunOnce>),
    /// The same call was already approved and running, and this is its answer.
    AlreadyRunning(Report),
    Refused(Refusal),
}

/// Which plans have been agreed to, and by whom.
pub struct Consent {
    plans: HashSet<Fingerprint>,
    approver: Approver,
    /// The hash of the request that held the plans.
    pub(super) request: Fingerprint,
    /// What the window said about taking it back when the person approved.
    pub(super) protections: Protections,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Approver {
    Grant,
    Person,
}

impl Consent {
    pub fn is_from_person(&self) -> bool {
        self.approver == Approver::Person
    }

    pub fn covers(&self, proposal: &Proposal) -> bool {
        self.plans.contains(&proposal.plan.hash)
    }

    pub(super) fn approver_of(&self, plan: &Plan) -> Option<Approver> {
        self.plans.contains(&plan.hash).then_some(self.approver)
    }
}

impl Gate {
    /// The proposals that need the person share one request. Until it is approved none of the
    /// proposals runs, so that the call is safe to repeat.
    pub async fn admit(&self, proposals: &[&Proposal], call: &Call, wait: Duration) -> Admission {
        let held: Vec<Held<'_>> = proposals.iter().filter_map(|proposal| proposal.held()).collect();
        let plans: Vec<Fingerprint> = held.iter().map(|held| held.scope.plan).collect();
        let request = fingerprint(&plans);
        let consent = |approver, protections| Consent {
            plans: plans.into_iter().collect(),
            approver,
            request,
            protections,
        };
        match self.approval(proposals, &held, request, call, wait).await {
            Ok(None) => Admission::Admitted(consent(Approver::Grant, Protections::default()), None),
            Ok(Some(Approved::Run(once))) => {
                // The yes is on record even if the call then fails before it has a permit.
                for held in &held {
                    held.proposal.access.record.set_decision(Decision::Approved, DecidedBy::Person);
                }
                Admission::Admitted(consent(Approver::Person, once.protections()), Some(once))
            }
            Ok(Some(Approved::Joined(answer))) => {
                for proposal in proposals {
                    proposal.access.record.set_decision(Decision::Joined, DecidedBy::Person);
                }
                Admission::AlreadyRunning(answer)
            }
            Err(refusal) => {
                for proposal in proposals {
                    // A host whose own policy refused the plan is logged as that.
                    proposal
                        .ruling
                        .as_ref()
                        .err()
                        .unwrap_or(&refusal)
                        .put_on(&proposal.access.record);
                }
                Admission::Refused(refusal)
            }
        }
    }

    /// `None` if nothing is held, or if grants cover all of it.
    async fn approval(
        &self,
        proposals: &[&Proposal],
        held: &[Held<'_>],
        hash: Fingerprint,
        call: &Call,
        wait: Duration,
    ) -> Result<Option<Approved>, Refusal> {
        // The policy or the host may have changed, so that a parked call is no longer held.
        let is_change = !proposals.iter().all(|proposal| proposal.is_read());
        if is_change && self.requests.late_runs.is_first_repeat(call, hash) {
            return Err(Refusal::RanWhileParked);
        }
        let take_place_of = |earlier: Option<Arc<Request>>| {
            for request in earlier.into_iter().chain(self.requests.parked_twins(call, hash)) {
                note_request(proposals, &request);
                self.requests.remove(&request);
            }
        };
        if held.is_empty() {
            if is_change {
                take_place_of(None);
            }
            return Ok(None);
        }
        let earlier = self.requests.find(call, hash);
        if earlier.is_none()
            && let Some(refusal) = self.requests.recent_denial(call, hash)
        {
            return Err(refusal);
        }
        // What the person has said about this very request comes before any grant.
        let is_answered = earlier.as_ref().is_some_and(|request| !request.pending.is_open());
        let is_granted =
            held.iter().all(|held| held.is_grantable && self.inbox.is_granted(&held.scope));
        if is_granted && !is_answered {
            take_place_of(earlier);
            return Ok(None);
        }
        let request = match earlier {
            Some(request) => request,
            None => {
                let scopes = held.iter().map(|held| held.scope.clone()).collect();
                let mut question = question::about(held, self.last_run(hash));
                if self.inbox.has_phone() {
                    question::note_missing_password(&mut question, held).await;
                }
                if let Some(ticket) = &call.caller.revives {
                    question.blocks.insert(0, question::changes_since(ticket, held).await);
                }
                let request =
                    self.requests.add(call, hash, question, scopes, parcel(proposals, call))?;
                previewing::start(request.clone(), held);
                self.remember_if_told(request.clone(), held);
                request
            }
        };
        note_request(proposals, &request);
        call.caller.has_asked.store(true, Ordering::Relaxed);
        // A plan that outlasts its call goes on as a job.
        let has_commands = held.iter().any(|held| held.proposal.plan.commands().next().is_some());
        let outcome = if has_commands && call.plan_job.is_none() {
            self.requests.outcome_unless_late(request.clone(), call, wait).await
        } else {
            self.requests.outcome(request.clone(), call, wait).await
        };
        for proposal in proposals {
            proposal.access.record.set_phone(request.pending.phone());
        }
        outcome.map(Some)
    }

    /// The person may answer after the call has stopped waiting, so this does not depend on it.
    fn remember_if_told(&self, request: Arc<Request>, held: &[Held<'_>]) {
        let offers = held.iter().flat_map(|held| &held.proposal.answers);
        let subjects: Vec<Subject> = offers.map(|offer| offer.subject.clone()).collect();
        let (answers, inbox) = (self.answers.clone(), self.inbox.clone());
        tokio::spawn(async move {
            if request.pending.reply().await == Ok(Reply::YesAnd(Extra::Remember)) {
                answers.add(subjects).await;
                inbox.touch();
            }
        });
    }

    fn last_run(&self, hash: Fingerprint) -> Option<Time> {
        self.runs.lock().iter().find(|(ran, _)| *ran == hash).map(|(_, time)| *time)
    }

    pub(super) fn note_run(&self, hash: Fingerprint) {
        let mut runs = self.runs.lock();
        runs.retain(|(ran, _)| *ran != hash);
        runs.truncate(RUNS_REMEMBERED);
        runs.push_front((hash, now()));
    }
}

fn note_request(proposals: &[&Proposal], request: &Request) {
    for proposal in proposals {
        proposal.access.record.set_request(&request.ticket.id);
    }
}

fn parcel(proposals: &[&Proposal], call: &Call) -> Result<Parcel, &'static str> {
    let needs_session = |step: &Step| {
        matches!(step, Step::Terminal(_) | Step::Tunnel(_))
            || step.exec_options().is_some_and(|options| options.shell.is_some())
    };
    if proposals.iter().flat_map(|proposal| &proposal.plan.steps).any(needs_session) {
        return Err("a terminal, a tunnel or a named shell ends with its session");
    }
    let order = call.caller.order.clone().ok_or("its arguments have over 1 MiB")?;
    Ok(Parcel {
        order,
        lines: proposals.iter().map(|proposal| proposal.access.record.for_later()).collect(),
    })
}
