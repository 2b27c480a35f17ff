//! A plan runs to its end. If it outlasts its call, it goes on as a job of the daemon.

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use ssh_mcp_protocol::tools::fleet::FleetResult;
use ssh_mcp_protocol::tools::plan::PlanResult;
use tokio::time::{Instant, sleep_until};

use super::context::CallContext;
use super::copy::admit_and_run;
use super::pipeline::{Batch, Form};
use crate::call::{Call, PlanJob, Waits};
use crate::config::profiles::ProfileSet;
use crate::gate::failure;
use crate::inbox::messages::now;
use crate::report::{Report, State, render};
use crate::support::wording::{count, headline};

/// A quick plan is answered in its call, however late the yes came.
const LEAST_TIME: Duration = Duration::from_secs(3);

pub async fn run(
    context: &CallContext<'_>,
    batch: Batch,
    set: Arc<ProfileSet>,
) -> anyhow::Result<Report> {
    let job = Arc::new(new_job(context, &batch));
    let call = Call {
        cancel: job.stop.clone(),
        is_patient: true,
        plan_job: Some(job.clone()),
        ..context.call.clone()
    };
    let own = CallContext { daemon: context.daemon, call: &call, record: context.record.clone() };
    let deadline = (!batch.calls.detaches).then(|| call.arrived + set.approval_wait);
    let (form, mut is_listed) = (batch.form, false);
    let following = async {
        follow_caller(context, &job, deadline, form, &mut is_listed).await;
        pending().await
    };
    let outcome = tokio::select! {
        biased;
        never = following => never,
        outcome = admit_and_run(&own, batch, set.clone()) => outcome,
    };
    if is_listed {
        end(&job, &outcome.as_ref().map_or_else(failure, Report::clone));
        context.daemon.inbox.note_plan_job(&job);
    }
    outcome
}

fn new_job(context: &CallContext<'_>, batch: &Batch) -> PlanJob {
    let steps = format!("a plan of {}", count(batch.calls.tools.len() as u64, "step"));
    let why =
        batch.calls.agent_note.as_ref().map(|why| context.record.masked(&headline(why, 2000)));
    let hosts =
        batch.profiles.iter().map(|profile| (profile.name.clone(), profile.login.to_string()));
    PlanJob {
        id: format!("{}{}", PlanJob::PREFIX, context.call.change_id()),
        hosts: hosts.collect(),
        session: context.call.session.id,
        summary: why.map_or(steps.clone(), |why| format!("{steps}: {}", headline(&why, 160))),
        started_at: now(),
        has_begun: Default::default(),
        stop: context.daemon.ending.child_token(),
        progress: Default::default(),
    }
}

/// Passes the caller's cancel on to the plan, until the caller has been given the job's id.
async fn follow_caller(
    context: &CallContext<'_>,
    job: &Arc<PlanJob>,
    deadline: Option<Instant>,
    form: Form,
    is_listed: &mut bool,
) {
    let call = context.call;
    let outlasting = async {
        job.has_begun.cancelled().await;
        if let Some(deadline) = deadline {
            sleep_until(deadline.max(Instant::now() + LEAST_TIME)).await;
        }
    };
    if call.cancel.run_until_cancelled(outlasting).await.is_none() {
        return job.stop.cancel();
    }
    *is_listed = true;
    context.daemon.inbox.note_plan_job(job);
    if deadline.is_none() || call.caller.waits == Waits::Briefly {
        let answer = render(still_running(job, form), call.session.clone()).await;
        if let Some(answer_early) = &call.caller.answer_early {
            answer_early(answer);
        }
        return;
    }
    call.say_lasting(&format!("The plan goes on as job {}", job.id));
    call.cancel.cancelled().await;
    // A task outlives its client, as a job does. A command line's plan ends with it.
    if call.caller.waits == Waits::Patiently || !call.session.ended.is_cancelled() {
        job.stop.cancel();
    }
}

fn still_running(job: &PlanJob, form: Form) -> Report {
    let report = Report::new(format!(
        "The plan is STILL RUNNING, and goes on by itself as job {}, also if this session ends. Do not repeat it. \
         Follow it with ssh_job_status or ssh_job_output, which can wait; ssh_job_kill stops it.",
        job.id
    ));
    let job_id = Some(job.id.clone());
    match form {
        Form::Single => report.with_fields(&PlanResult { job_id, ..PlanResult::default() }),
        Form::Fleet { .. } => report.with_fields(&FleetResult { job_id, ..FleetResult::default() }),
    }
}

/// The output has the steps already, so only the report's opening and notes are added.
fn end(job: &PlanJob, report: &Report) {
    let opening =
        Report { parts: report.parts.iter().take(1).cloned().collect(), ..report.clone() };
    let text = opening.text();
    job.add_output(&text);
    job.progress.send_modify(|progress| {
        progress.state = headline(text.lines().next().unwrap_or_default(), 300);
        progress.exit_code = Some(i32::from(report.state != State::Done));
    });
}
