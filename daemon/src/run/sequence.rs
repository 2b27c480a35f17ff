//! Running the steps of a permitted sequence, in order and each at most once.

use std::time::Duration;
use std::vec;

use anyhow::anyhow;
use ssh_mcp_classify::Class;
use ssh_mcp_protocol::wire::Answer;

use super::changes::{Saver, roll_back};
use super::outcome::{Outcome, UndoOutcome};
use super::{StepError, execute_step};
use crate::gate::{Confinement, Refusal, wait_out_pause};
use crate::inspect::HostAccess;
use crate::plan::{Plan, SequenceStep, Step};

/// How long after its call's arrival a sequence still waits for a pause to end.
const PAUSE_WAIT: Duration = Duration::from_secs(45);

pub struct Steps {
    access: HostAccess,
    left: vec::IntoIter<Step>,
    total: usize,
    confinement: Confinement,
    saver: Saver,
    rolls_back: bool,
    /// The last step's command has outlived its timeout.
    has_left_running: bool,
}

impl Steps {
    pub(super) fn new(
        access: HostAccess,
        step: SequenceStep,
        confinement: Confinement,
        saver: Saver,
    ) -> Self {
        let access = HostAccess { looks_closely: true, keeps_long_output: false, ..access };
        let SequenceStep { steps, rolls_back } = step;
        Self {
            access,
            total: steps.len(),
            left: steps.into_iter(),
            confinement,
            saver,
            rolls_back,
            has_left_running: false,
        }
    }

    /// Puts back the files that the steps have changed, if the plan was approved with that. It also
    /// gives why that is not all that they did.
    pub async fn roll_back(self: Box<Self>) -> Option<(UndoOutcome, Option<String>)> {
        if !self.rolls_back {
            return None;
        } else if self.has_left_running {
            let error = anyhow!(
                "a command still runs and may need the files; use ssh_undo once it has ended"
            );
            return Some((UndoOutcome::Restored { paths: Vec::new(), error: Some(error) }, None));
        }
        Some(roll_back(&self.saver).await)
    }

    /// Runs the next step, has `answer` word its outcome, and logs it under the name of its `tool`.
    /// An error means that the step was not begun.
    pub async fn run_next(
        &mut self,
        tool: &str,
        answer: impl AsyncFnOnce(Outcome) -> anyhow::Result<Answer>,
    ) -> anyhow::Result<Answer> {
        let HostAccess { call, inbox, record, .. } = &self.access;
        let step = self.left.next().ok_or_else(|| anyhow!("internal error: no step is left"))?;
        anyhow::ensure!(!call.cancel.is_cancelled(), "the call was cancelled");
        let number = self.total - self.left.len();
        self.access.progress(
            format!("Step {number} of {}", self.total),
            number as u64 - 1,
            self.total as u64,
        );

        let access = HostAccess { record: record.of_step(tool), ..self.access.clone() };
        let record = access.record.clone();
        let plan = Plan::new("", step, None);
        access.record_plan(&plan).await;
        if wait_out_pause(inbox, call, PAUSE_WAIT, &record).await.is_err() {
            record.finish(&Answer::new("")).await;
            anyhow::bail!("the person has paused all sessions");
        }
        let confinement = self.confinement.take(plan.step.commands().len());
        let is_change = plan.class() > Class::Read;
        if is_change && let Err(error) = record.announce().await {
            let refusal = Refusal::NotLogged(error.to_string());
            refusal.put_on(&record);
            record.finish(&refusal.answer()).await;
            return Err(refusal.into());
        }
        let running = execute_step(access.clone(), plan.step, confinement, &self.saver);
        let answered = match Box::pin(running).await {
            Ok(outcome) => {
                self.has_left_running =
                    matches!(&outcome, Outcome::Exec(exec) if exec.job.is_some());
                answer(outcome).await
            }
            Err(StepError::Stale(path)) => Err(anyhow!(
                "{path} is not as it was when the plan was judged, so it was not written. A new call will know better"
            )),
            Err(StepError::Failed(error)) => Err(error),
        };
        let mut answer = answered.unwrap_or_else(|error| Answer::error(format_args!("{error:#}")));
        access.mask.answer(&mut answer.text).await;
        if is_change {
            self.saver.record(&access);
        }
        record.finish(&answer).await;
        Ok(answer)
    }
}
