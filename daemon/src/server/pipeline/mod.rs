//! The one way that a call reaches a host: plan, ask, permit, execute, answer.
//!
//! A call to a single host is a fleet of one.
//!
//! This is the way of `ssh_exec` with `rm -r /srv/old`:
//!
//! 1. `server/handler.rs` has `route.rs` parse the arguments, looks up the profile and makes a batch.
//! 2. `tools/exec/` has `inspect/classify.rs` judge the text and resolve the path, and returns a step.
//! 3. `gate/policy.rs` rules that it needs the person. `gate/waiting.rs` waits for the reply, while
//!    `gate/previewing.rs` adds what would be deleted.
//! 4. The step is planned again, and `gate/permit.rs` makes a permit if its hash is the approved one.
//! 5. The loop in `run/steps.rs` hands it to `run/exec.rs`, which saves the path around the command.
//! 6. The tool words the outcome, `audit/record.rs` logs it, and `report/render.rs` makes the answer.

mod answers;
mod batch;
mod host;
mod tally;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::{StreamExt, stream};

use self::answers::Answers;
pub use self::batch::{Batch, Form};
use self::host::{HostCall, Turn};
use super::context::CallContext;
use crate::config::profiles::ProfileSet;
use crate::gate::{Admission, Consent, Proposal, RunOnce, failure};
use crate::report::Report;

/// Logins and probes change nothing, so even a rolling change plans this many hosts at once.
const LEAST_PLANNED_AT_ONCE: usize = 8;

type Planned = (HostCall, anyhow::Result<Proposal>);

/// One batch on its way through the pipeline.
struct Pipeline<'a> {
    context: &'a CallContext<'a>,
    batch: &'a Batch,
    answers: Answers<'a>,
    /// The approvals that this call has used. Repeats of the call wait on them for its answer.
    approvals: Vec<RunOnce>,
}

pub async fn run_batch(context: &CallContext<'_>, batch: Batch, set: Arc<ProfileSet>) -> Report {
    let answers = Answers::new(context, &batch);
    let mut pipeline = Pipeline { context, batch: &batch, answers, approvals: Vec::new() };
    let hosts = HostCall::of_batch(context, &batch, &set);
    let stale = pipeline.pass(hosts, &set).await;
    if !stale.is_empty() {
        // Nothing has been changed on these hosts, so they are planned and gated once more.
        pipeline.approvals.iter().for_each(RunOnce::close);
        let set = context.profiles().await;
        let hosts = pipeline.reload_all(stale, &set).await;
        for host in pipeline.pass(hosts, &set).await {
            let answer = host.answer_when_stale();
            pipeline.answers.add(&host, answer).await;
        }
    }
    let answer = pipeline.answers.combine();
    for approval in pipeline.approvals {
        approval.finish(&answer);
    }
    answer
}

impl Pipeline<'_> {
    /// Takes the hosts from plan to answer. Gives back those that must be planned again.
    async fn pass(&mut self, mut hosts: Vec<HostCall>, set: &ProfileSet) -> Vec<HostCall> {
        let CallContext { daemon, call, .. } = self.context;
        let accesses = hosts.iter_mut().map(|host| &mut host.access).collect();
        if let Err(refusal) = daemon.gate.agree_to_hosts(accesses, call, set).await {
            self.answers.add_to_all(hosts, self.batch.refused(&refusal)).await;
            return Vec::new();
        }
        let planned = self.plan_each(hosts).await;
        let proposals: Vec<&Proposal> = planned.iter().flat_map(|(_, proposal)| proposal).collect();
        let answer = match daemon.gate.admit(&proposals, call, set.approval_wait).await {
            Admission::Admitted(consent, approval) => {
                self.approvals.extend(approval);
                return self.run_each(planned, &consent).await;
            }
            Admission::AlreadyRunning(answer) => answer,
            Admission::Refused(refusal) => self.batch.refused(&refusal),
        };
        self.answers.add_to_all(planned.into_iter().map(|(host, _)| host).collect(), answer).await;
        Vec::new()
    }

    /// Gives the hosts their profiles as they are now. One whose profile has gone is answered at once.
    async fn reload_all(&mut self, hosts: Vec<HostCall>, set: &ProfileSet) -> Vec<HostCall> {
        let mut reloaded = Vec::new();
        for mut host in hosts {
            match host.reload(self.context, set) {
                Ok(()) => reloaded.push(host),
                Err(error) => self.answers.add(&host, Some(failure(&error))).await,
            }
        }
        reloaded
    }

    async fn plan_each(&self, hosts: Vec<HostCall>) -> Vec<Planned> {
        if hosts.len() > 1 && hosts.iter().any(|host| host.has_waited) {
            self.context.call.say("Connecting to the hosts");
        }
        let plan_one = async |host: HostCall| {
            let mut proposal = host.plan(self.context, self.batch).await;
            if let Ok(proposal) = &mut proposal {
                proposal.refuse_if_doomed().await;
            }
            (host, proposal)
        };
        let planning: Vec<_> = hosts.into_iter().map(plan_one).map(Box::pin).collect();
        let at_once = self.batch.concurrency.max(LEAST_PLANNED_AT_ONCE);
        let mut planned: Vec<Planned> =
            stream::iter(planning).buffer_unordered(at_once).collect().await;
        planned.sort_by_key(|(host, _)| host.index);
        planned
    }

    /// Gives back the hosts that must be planned again.
    async fn run_each(&mut self, planned: Vec<Planned>, consent: &Consent) -> Vec<HostCall> {
        let context = self.context;
        let batch = self.batch;
        let answers = &mut self.answers;
        let is_held_up = &AtomicBool::new(answers.has_failure() && batch.stops_on_failure);
        let only_reads = planned.iter().flat_map(|(_, proposal)| proposal).all(Proposal::is_read);
        let concurrency = if only_reads { batch.read_concurrency } else { batch.concurrency };
        let mut turns = Vec::new();
        for (position, (mut host, proposal)) in planned.into_iter().enumerate() {
            host.has_waited |= consent.is_from_person() || position >= concurrency;
            turns.push(Box::pin(async move {
                if is_held_up.load(Ordering::Relaxed) {
                    return (host, Turn::NotReached);
                }
                host.staleness = None;
                let turn = host.take_turn(context, batch, proposal, consent).await;
                (host, turn.unwrap_or_else(|error| Turn::Answered(failure(&error))))
            }));
        }
        let mut results = stream::iter(turns).buffer_unordered(concurrency);
        let mut again = Vec::new();
        while let Some((host, result)) = results.next().await {
            match result {
                Turn::Answered(answer) => answers.add(&host, Some(answer)).await,
                Turn::Stale(staleness) => {
                    again.push(HostCall { staleness: Some(staleness), ..host })
                }
                // A rolling change keeps its order, so the hosts after a stale one wait for it.
                Turn::NotReached if !again.is_empty() && !answers.has_failure() => again.push(host),
                Turn::NotReached => answers.add(&host, None).await,
            }
            if batch.stops_on_failure && (answers.has_failure() || !again.is_empty()) {
                is_held_up.store(true, Ordering::Relaxed);
            }
        }
        again.sort_by_key(|host| host.index);
        again
    }
}
