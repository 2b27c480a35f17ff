//! `ssh_plan`: several calls that are judged together and run in order.

use std::fmt::Write;

use anyhow::{Context, ensure};
use async_trait::async_trait;
use serde_json::{Map, Value};
use ssh_mcp_protocol::tools::plan::{PlanResult, StepResult, StepState};
use ssh_mcp_protocol::wire::Answer;

use super::{CopyFrom, Tool, has_failed_command, undo};
use crate::gate::Refusal;
use crate::inspect::Reader;
use crate::plan::{SequenceStep, Step};
use crate::run::outcome::{Outcome, UndoOutcome};

/// Once the answers take this much, further ones are cut short, so that all fit one message.
const WHOLE_BYTES: usize = 1 << 20;
const SCANT_BYTES: usize = 2000;

pub struct Sequence {
    /// Each tool with its name.
    pub calls: Vec<(&'static str, Box<dyn Tool>)>,
    pub description: Option<String>,
    pub rolls_back: bool,
}

#[async_trait]
impl Tool for Sequence {
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step> {
        let mut steps: Vec<Step> = Vec::new();
        for (number, (_, tool)) in (1..).zip(&self.calls) {
            let step = tool.plan(&host.after(&steps)).await;
            let step = step.with_context(|| format!("no step ran, because of step {number}"))?;
            // A later step would run in a state that the gate has not seen.
            ensure!(
                step.exec_options().is_none_or(|options| options.shell.is_none()),
                "step {number} names a shell, which a plan cannot; give it cwd and env instead"
            );
            ensure!(
                !matches!(step, Step::Terminal(_)),
                "step {number} uses a terminal, which a plan cannot"
            );
            steps.push(step);
        }
        Ok(Step::Sequence(SequenceStep { steps, rolls_back: self.rolls_back }))
    }

    async fn answer(&self, outcome: Outcome) -> anyhow::Result<Answer> {
        let Outcome::Sequence(mut steps) = outcome else { return Err(outcome.unexpected()) };
        let mut result = self.not_run();
        let mut room = WHOLE_BYTES;
        for ((name, tool), step) in self.calls.iter().zip(&mut result.steps) {
            match steps.run_next(name, |outcome| tool.answer(outcome)).await {
                Ok(answer) => fill_in(step, answer, &mut room),
                Err(reason) => step.text = Some(reason.to_string()),
            }
            if step.state != StepState::Done {
                break;
            }
        }
        let mut rollback = None;
        if result.steps.iter().any(|step| step.state != StepState::Done)
            && let Some((outcome, shortfall)) = steps.roll_back().await
        {
            rollback = Some(describe_rollback(outcome, shortfall));
        }
        result.rollback = rollback;
        Ok(report(&result))
    }

    fn refused(&self, refusal: &Refusal) -> Answer {
        let mut result = self.not_run();
        result.steps[0].text = Some(refusal.to_string());
        refusal.answer().with_fields(&result)
    }

    fn sources(&self) -> Vec<CopyFrom> {
        self.calls.iter().flat_map(|(_, tool)| tool.sources()).collect()
    }

    fn agent_note(&self) -> Option<&str> {
        self.description.as_deref()
    }
}

impl Sequence {
    fn not_run(&self) -> PlanResult {
        let step = |(name, _): &(&str, _)| StepResult {
            tool: (*name).to_owned(),
            state: StepState::NotRun,
            text: None,
            fields: None,
        };
        PlanResult { steps: self.calls.iter().map(step).collect(), rollback: None }
    }
}

fn fill_in(step: &mut StepResult, answer: Answer, room: &mut usize) {
    let Answer { mut text, fields, is_error } = answer;
    let json = fields.unwrap_or_default();
    let mut fields: Option<Map<String, Value>> = serde_json::from_str(&json).ok();
    let has_failed = is_error || fields.as_ref().is_some_and(has_failed_command);
    step.state = if has_failed { StepState::Failed } else { StepState::Done };
    match room.checked_sub(text.len() + json.len()) {
        Some(left) => *room = left,
        None if text.len() + json.len() <= SCANT_BYTES => {}
        None => {
            text.truncate(text.floor_char_boundary(SCANT_BYTES));
            text += "\n[cut short, since the plan's answers are too large]";
            fields = None;
        }
    }
    step.text = Some(text);
    step.fields = fields;
}

fn describe_rollback(outcome: UndoOutcome, shortfall: Option<String>) -> String {
    let text = match outcome {
        UndoOutcome::Restored { paths, error: None } if paths.is_empty() => {
            "No saved file had been changed.\n".to_owned()
        }
        outcome => undo::report(outcome).text,
    };
    text + &shortfall.map(|reason| format!("NOT undone: {reason}.\n")).unwrap_or_default()
}

fn report(result: &PlanResult) -> Answer {
    let total = result.steps.len();
    let done = result.steps.iter().take_while(|step| step.state == StepState::Done).count();
    let mut text = if done == total {
        format!("Done: {done} of {total} steps.\n")
    } else if let Some(rollback) = &result.rollback {
        format!("Error: the plan stopped at step {} of {total}. Rollback: {rollback}", done + 1)
    } else {
        format!(
            "Error: the plan stopped at step {} of {total}. The steps before it are done, and were \
             not undone; do not repeat them.\n",
            done + 1
        )
    };
    for (number, StepResult { tool, state, text: said, .. }) in (1..).zip(&result.steps) {
        let _ = writeln!(text, "\n== {number}. {tool}: {state}");
        if let Some(said) = said {
            let _ = writeln!(text, "{}", said.trim_end());
        }
    }
    Answer::new(text).failed(done < total).with_fields(result)
}
