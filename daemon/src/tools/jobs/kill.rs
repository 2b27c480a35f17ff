//! `ssh_job_kill`.

use anyhow::ensure;
use async_trait::async_trait;
use ssh_mcp_protocol::tools::jobs::{Job, JobKill, JobState, KillOutcome, KillResult};

use super::wording;
use crate::call::PlanJob;
use crate::inspect::Reader;
use crate::inspect::jobs::{OutputPart, ROOT_PREFIX, look, plan_job};
use crate::plan::{RunAs, Signal, SignalJobStep, Step};
use crate::report::{Part, Report};
use crate::run::outcome::{Outcome, SignalOutcome};
use crate::tools::Tool;

#[async_trait]
impl Tool for JobKill {
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step> {
        let plan = plan_job(host, &self.id);
        let job = state(host, &self.id).await?;
        if job.state != JobState::Running {
            // Nobody is asked about a job that is over.
            return Ok(Step::read(format!("the state of job {}", self.id), RunAs::Login));
        }
        Ok(Step::SignalJob(SignalJobStep {
            id: self.id.clone(),
            signal: signal_of(self),
            run_as: RunAs::from_sudo(self.id.starts_with(ROOT_PREFIX)),
            // A plan moves on while the person reads, and must still be the one that they approve.
            job: wording::line(&Job { note: job.note.filter(|_| plan.is_none()), ..job }),
            is_own: host.memory(|memory| memory.own_jobs.contains(&self.id))
                || plan.is_some_and(|plan| plan.session == host.call().session.id),
        }))
    }

    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report> {
        let signal = signal_of(self);
        Ok(match outcome {
            Outcome::JobSignalled(SignalOutcome::Sent(job))
                if job.id.starts_with(PlanJob::PREFIX) =>
            {
                let text = match job.state {
                    JobState::Running => {
                        "The plan is being stopped; follow it with ssh_job_status.".to_owned()
                    }
                    _ => wording::line(&job),
                };
                Report {
                    parts: vec![Part::text(text)],
                    ..report(&self.id, KillOutcome::Signalled, signal, job.note)
                }
            }
            Outcome::JobSignalled(SignalOutcome::Sent(job)) => {
                let reason = match job.state {
                    JobState::Running => {
                        Some("it is still running; check again, or send KILL".into())
                    }
                    _ => job.note,
                };
                report(&self.id, KillOutcome::Signalled, signal, reason)
            }
            Outcome::JobSignalled(SignalOutcome::NotRunning(job)) => not_running(&job, signal),
            Outcome::JobSignalled(SignalOutcome::NoAnswer(halt)) => {
                report(&self.id, KillOutcome::NoAnswer, signal, Some(halt.to_string()))
            }
            other => {
                let job = state(&other.into_reader()?, &self.id).await?;
                ensure!(
                    job.state != JobState::Running,
                    "the job has only just started, and nothing was sent; repeat this call"
                );
                not_running(&job, signal)
            }
        })
    }
}

async fn state(host: &Reader, id: &str) -> anyhow::Result<Job> {
    match plan_job(host, id) {
        Some(plan) => Ok(plan.as_job()),
        None => Ok(look(host, id, OutputPart::Tail).await?.0),
    }
}

/// Anything but KILL is taken for TERM.
fn signal_of(call: &JobKill) -> Signal {
    match call.signal.as_deref().map(str::to_uppercase).as_deref() {
        Some("KILL" | "SIGKILL") => Signal::Kill,
        _ => Signal::Term,
    }
}

fn not_running(job: &Job, signal: Signal) -> Report {
    match (job.state, job.pid) {
        (JobState::Missing, _) => report(&job.id, KillOutcome::Missing, signal, None),
        (JobState::Lost, None) => report(&job.id, KillOutcome::Nopid, signal, None),
        _ => report(&job.id, KillOutcome::Gone, signal, Some(wording::state_in_words(job))),
    }
}

fn report(id: &str, outcome: KillOutcome, signal: Signal, reason: Option<String>) -> Report {
    let meaning = match outcome {
        KillOutcome::Signalled => {
            "the signal went to the job and its children, except any that left its process session"
        }
        KillOutcome::Gone => "the job had already ended, so nothing was sent",
        KillOutcome::Nopid => "the job's folder names no process, so nothing was sent",
        KillOutcome::Missing => wording::meaning(JobState::Missing),
        KillOutcome::NoAnswer => "the host did not report back; check with ssh_job_status",
    };
    let detail = reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
    let text = format!("Job {id}, {signal}: {outcome}; {meaning}{detail}.");
    let legend = [(format!("outcome={outcome}"), meaning.to_owned())].into();
    Report::new(text).with_fields(&KillResult {
        id: id.to_owned(),
        outcome,
        signal: signal.into(),
        reason,
        legend,
    })
}
