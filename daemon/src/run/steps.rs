//! The loop that runs a plan's steps, in order and each at most once. A call is a plan of one.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{anyhow, ensure};
use ssh_mcp_classify::Class;
use ssh_mcp_protocol::tools::undo::GuardResult;

use super::changes::{
    Saver, forget_lone_reloads, forget_unchanged, note_losses, remove_expired, roll_back,
};
use super::effects::Effects;
use super::outcome::{Outcome, Reporter, Restored, Rollback, SequenceOutcome, StepError};
use super::{guard, step};
use crate::audit::entry::RolledBack;
use crate::config::profiles::Profile;
use crate::gate::{Confinement, Permit, Refusal, wait_out_pause};
use crate::inspect::HostAccess;
use crate::plan::{Plan, PlanKind, Step};
use crate::report::{Limits, Report, Room, State};
use crate::ssh::RootShellOwner;

/// How long after its call's arrival a sequence still waits for a pause to end.
const PAUSE_WAIT: Duration = Duration::from_secs(48 * 3600);

/// One plan on one host. It borrows nothing from the call that started it.
struct Run {
    access: HostAccess,
    kind: PlanKind,
    confinement: Confinement,
    saver: Saver,
    reporter: Arc<dyn Reporter>,
    room: Room,
    /// The last step's command has outlived its timeout.
    has_left_running: bool,
}

/// Takes the permit by value, so that one approval is one run. The lockout guard proves the login
/// with `guard_profile`, if there is one.
pub async fn execute(
    permit: Permit,
    reporter: Arc<dyn Reporter>,
    guard_profile: Option<&Arc<Profile>>,
) -> Result<Report, StepError> {
    let (mut access, Plan { mut steps, kind, safeguards, .. }, confinement) = permit.into_parts();
    guard::prepare(&access, &mut steps, safeguards.login.as_ref());
    let root_shell = RootShellOwner::default();
    // The lockout guard talks to its timer while the work runs, and that takes a shell of its own.
    if safeguards.login.is_none() {
        access.root_shell = root_shell.lend();
    }
    let saver = Saver::new(&access, &safeguards, Effects::of(&steps), kind == PlanKind::Call);
    // The person may be about to ask for a change that is past its time.
    let is_about_undo = (0..steps.len())
        .any(|index| matches!(reporter.tool_name(index), "ssh_undo" | "ssh_file_restore"));
    if !is_about_undo {
        remove_expired(&access);
    }
    let run = Run {
        access: access.clone(),
        kind,
        confinement,
        saver: saver.clone(),
        reporter,
        room: Room::default(),
        has_left_running: false,
    };
    let work = run.all(steps);
    let report = match &safeguards.login {
        None => work.await?,
        Some(login) => {
            let guarded = guard::around(&access, login, guard_profile, work);
            let (report, result) = Box::pin(guarded).await?;
            if result == GuardResult::Reverted {
                saver.effects.note_more_work();
                forget_unchanged(&saver).await;
                forget_lone_reloads(&saver).await;
            }
            report
        }
    };
    Ok(saver.report(Box::pin(saver.effects.report(report, &access)).await))
}

impl Run {
    /// The only error is a stale first step, after which nothing has changed.
    async fn all(mut self, steps: Vec<Step>) -> Result<Report, StepError> {
        let total = steps.len();
        let mut outcome = SequenceOutcome::default();
        for (index, step) in steps.into_iter().enumerate() {
            let access = match self.begin(&step, index, total).await {
                Ok(access) => access,
                Err(reason) => {
                    outcome.stopped_by = Some(reason.to_string());
                    break;
                }
            };
            let report = match self.one(&access, step, index).await {
                Ok(report) => report,
                Err(StepError::Failed(error)) => Report::error(format_args!("{error:#}")),
                Err(StepError::Stale(path)) => {
                    let report = Report::error(format_args!(
                        "{path} is not as it was when the plan was judged, so it was not written"
                    ));
                    if index == 0 {
                        self.end(&access, index, report).await;
                        return Err(StepError::Stale(path));
                    }
                    report
                }
            };
            let is_done = report.state == State::Done;
            outcome.reports.push(self.end(&access, index, report).await);
            if !is_done {
                break;
            }
        }
        Box::pin(note_losses(&self.saver)).await;
        Box::pin(forget_lone_reloads(&self.saver)).await;
        let PlanKind::Sequence { rolls_back } = self.kind else {
            return Ok(outcome.reports.pop().unwrap_or_default());
        };
        if rolls_back && outcome.done() < total {
            let rollback = self.roll_back().await;
            self.access.record.set_rollback(extent_of(&rollback));
            outcome.rollback = Some(rollback);
        }
        Ok(self.reporter.report_sequence(outcome))
    }

    /// Gives a step of a sequence its own record. The gate has just done that for a call's one step.
    async fn begin(&self, step: &Step, index: usize, total: usize) -> anyhow::Result<HostAccess> {
        if self.kind == PlanKind::Call {
            return Ok(self.access.clone());
        }
        ensure!(!self.access.call.cancel.is_cancelled(), "the call was cancelled");
        let place = format!("Step {} of {total}", index + 1);
        if let Some(job) = &self.access.call.plan_job {
            job.progress.send_modify(|progress| progress.state = place.to_lowercase());
        }
        self.access.progress(place, index as u64, total as u64);
        let record = self.access.record.of_step(index + 1, self.reporter.tool_name(index));
        let access = HostAccess { record: record.clone(), ..self.access.clone() };
        let plan = Plan::of_step("", step.clone());
        access.record_plan(&plan).await;
        let mut may_start = wait_out_pause(&access.inbox, &access.call, PAUSE_WAIT, &record)
            .await
            .map_err(|_| anyhow!("the person has paused all sessions"));
        if may_start.is_ok() && plan.class() > Class::Read {
            may_start = record.announce().await.map_err(|error| {
                Refusal::NotLogged(error.to_string()).put_on(&record);
                anyhow!("it could not be written to the audit log ({error})")
            });
        }
        if may_start.is_err() {
            record.finish(&Report::default()).await;
        }
        may_start.map(|()| access)
    }

    async fn one(
        &mut self,
        access: &HostAccess,
        step: Step,
        index: usize,
    ) -> Result<Report, StepError> {
        self.saver.effects.note_more_work();
        let confinement = self.confinement.take(step.commands().len());
        // The outputs of many steps or hosts would take too much memory.
        let is_alone = self.kind == PlanKind::Call && !access.call.in_fleet;
        let extra_bytes =
            if is_alone { Limits::of(&access.call.session).extra_output_bytes } else { 0 };
        let running = step::execute(access.clone(), step, confinement, &self.saver, extra_bytes);
        let outcome = Box::pin(running).await?;
        self.has_left_running = matches!(&outcome, Outcome::Exec(exec) if exec.job.is_some());
        match outcome {
            Outcome::Answered(report) => Ok(report),
            outcome => Ok(self.reporter.report_step(index, outcome).await?),
        }
    }

    /// Logs a step of a sequence, and makes its report fit beside the others.
    async fn end(&mut self, access: &HostAccess, index: usize, mut report: Report) -> Report {
        if self.kind == PlanKind::Call {
            return report;
        }
        if access.record.is_change() {
            self.saver.record(access);
        }
        access.record.finish(&report).await;
        self.access.record.end_step(&access.record, &report);
        report.mask(&access.mask).await;
        if let Some(job) = &access.call.plan_job {
            let (tool, host) = (self.reporter.tool_name(index), &access.profile.name);
            job.add_output(&format!("== {}. {tool} on {host}\n{}", index + 1, report.text()));
        }
        self.room.admit(report)
    }

    async fn roll_back(&self) -> Rollback {
        if self.has_left_running {
            let error = anyhow!(
                "a command still runs and may need the files; use ssh_undo once it has ended"
            );
            let restored = Restored { error: Some(error), ..Restored::default() };
            return Rollback {
                restored,
                kept_as: None,
                call_for_rest: None,
                not_undone: Vec::new(),
            };
        }
        Box::pin(roll_back(&self.saver)).await
    }
}

fn extent_of(rollback: &Rollback) -> RolledBack {
    let Rollback { restored, not_undone, .. } = rollback;
    if restored.is_whole() && not_undone.is_empty() {
        RolledBack::Whole
    } else if restored.undone_count > 0 || restored.assets.iter().any(|asset| asset.undone) {
        RolledBack::Partly
    } else {
        RolledBack::Not
    }
}
