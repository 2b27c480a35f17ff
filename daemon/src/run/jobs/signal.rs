//! Sending a signal to a job.

use std::time::Duration;

use anyhow::ensure;
use ssh_mcp_host::changing;
use ssh_mcp_protocol::tools::jobs::JobState;

use crate::inspect::HostAccess;
use crate::inspect::jobs::{Mark, described_in, with_places};
use crate::plan::SignalJobStep;
use crate::run::ChangeScript;
use crate::run::outcome::SignalOutcome;
use crate::ssh::{Halt, survivors_in};

/// Its rollback goes on if it takes longer.
const PLAN_STOP_TIME: Duration = Duration::from_secs(30);

pub async fn signal(access: &HostAccess, step: &SignalJobStep) -> anyhow::Result<SignalOutcome> {
    if let Some(plan) = access.plan_jobs().into_iter().find(|plan| plan.id == step.id) {
        plan.stop.cancel();
        let ending = access.call.cancel.run_until_cancelled(plan.until_ended());
        let _ = tokio::time::timeout(PLAN_STOP_TIME, ending).await;
        return Ok(SignalOutcome::Sent(plan.as_job()));
    }
    // Only the daemon that started it can reach all of it, since it may run as root.
    let mut was_ended = false;
    if let Some((stop, has_ended)) = access.memory(|memory| memory.adopted_jobs.remove(&step.id)) {
        was_ended = !has_ended.is_cancelled();
        stop.cancel();
        has_ended.cancelled().await;
    }
    let script =
        ChangeScript::new(changing::JOB_SIGNAL).set("id", &step.id).set("signal", step.signal);
    let script = with_places(script, &*access.facts().await?);
    let output = match access.run(&script, step.run_as).await {
        Ok(output) => output,
        Err(error) => {
            return match error.downcast_ref::<Halt>() {
                Some(halt) => Ok(SignalOutcome::NoAnswer(*halt)),
                None => Err(error.context("the job was not signalled")),
            };
        }
    };
    let job = described_in(access, &output);
    if let Some(signalled) = output.find(Mark::Signalled) {
        let mut job = job?;
        let survivors = survivors_in(&signalled.text());
        if !survivors.is_empty() {
            job.note = Some(format!("these processes of it still run: {}", survivors.join(", ")));
        }
        return Ok(SignalOutcome::Sent(job));
    }
    let job = job.map_err(|error| error.context("the job was not signalled"))?;
    ensure!(job.state != JobState::Running, output.failure());
    Ok(if was_ended { SignalOutcome::Sent(job) } else { SignalOutcome::NotRunning(job) })
}
