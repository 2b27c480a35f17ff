//! `ssh_job_status` and `ssh_job_output` for a plan that has outlasted its call.

use std::sync::Arc;
use std::time::Duration;

use ssh_mcp_protocol::tools::jobs::{Job, JobOutput, JobState, JobStatus};
use tokio::time::timeout;

use crate::audit::entry::Entry;
use crate::audit::history::{Query, Standing};
use crate::call::PlanJob;
use crate::config::profiles::{Profile, ProfileSet};
use crate::inspect::HostAccess;
use crate::report::{Body, Part, Report};
use crate::server::context::CallContext;
use crate::tools::jobs::wording;

const LONGEST_WAIT_MS: u64 = 600_000;

pub async fn status(
    context: &CallContext<'_>,
    call: JobStatus,
    profile: Arc<Profile>,
    set: &ProfileSet,
) -> anyhow::Result<Report> {
    let access = context.access(profile, set);
    let (mut job, output) = watch(&access, &call.id, call.wait, usize::MAX).await;
    let tail = wording::last_lines(&access.mask.all(vec![output]).await.concat());
    let text = [vec![wording::line(&job)], tail.clone()].concat().join("\n  ");
    job.output_tail = Some(tail);
    let mut report = wording::with_jobs(text, vec![job]);
    report.mask(&access.mask).await;
    Ok(report)
}

pub async fn output(
    context: &CallContext<'_>,
    call: JobOutput,
    profile: Arc<Profile>,
    set: &ProfileSet,
) -> anyhow::Result<Report> {
    let access = context.access(profile, set);
    let cursor = || access.memory(|memory| memory.cursors.get(&call.id).copied());
    let offset = call.offset.as_ref().map_or_else(cursor, |given| given.as_u64()).unwrap_or(0);
    let (job, output) = watch(&access, &call.id, call.wait, offset as usize).await;
    access.memory(|memory| memory.cursors.insert(job.id.clone(), output.len() as u64));
    // A page starts with a whole line, so that no secret is cut.
    let before = &output[..output.floor_char_boundary(offset as usize)];
    let start = before.rfind('\n').map_or(0, |end| end + 1);
    let heading = format!("{}\nNext offset: {}\n\n", wording::line(&job), output.len());
    let mut report = Report::of(vec![Part::new(heading, Body::Log(output[start..].to_owned()))]);
    report.mask(&access.mask).await;
    Ok(report)
}

/// Gives the job and its output, once it has ended, has more than `known_bytes` or has been waited for.
async fn watch(access: &HostAccess, id: &str, wait_ms: u64, known_bytes: usize) -> (Job, String) {
    let Some(plan) = access.plan_jobs().into_iter().find(|plan| plan.id == id) else {
        return from_history(access, id).await;
    };
    let mut progress = plan.progress.subscribe();
    let has_news = async {
        let _ = progress
            .wait_for(|now| now.exit_code.is_some() || now.output.len() > known_bytes)
            .await;
    };
    let wait = Duration::from_millis(wait_ms.min(LONGEST_WAIT_MS));
    access.call.cancel.run_until_cancelled(timeout(wait, has_news)).await;
    let output = plan.progress.borrow().output.clone();
    (plan.as_job(), output)
}

/// For a plan of an earlier daemon. Its output is gone, and the log says how far it got.
async fn from_history(access: &HostAccess, id: &str) -> (Job, String) {
    let call = id.trim_start_matches(PlanJob::PREFIX).to_owned();
    let keeps = Box::new(move |entry: &Entry| entry.call == call);
    let query = Query { hosts: vec![access.profile.login.to_string()], keeps, ..Query::latest(1) };
    let job = Job { id: id.to_owned(), ..Job::default() };
    let Some(item) = access.record.history(query).await.pop() else { return (job, String::new()) };
    let (state, exit_code) = match item.standing {
        Standing::Done => (JobState::Finished, Some(0)),
        Standing::Failed | Standing::RolledBack => (JobState::Finished, Some(1)),
        Standing::Running => (JobState::Running, None),
        _ => (JobState::Lost, None),
    };
    let steps = item.entry.step_lines().iter().map(|line| format!("step {line}\n")).collect();
    (
        Job {
            state,
            exit_code,
            command: Some(item.entry.summary),
            note: Some(item.outcome),
            ..job
        },
        steps,
    )
}
