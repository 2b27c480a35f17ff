//! The tools of one call: a single one, or the steps of `ssh_plan`, which are judged together.

use anyhow::{Context, ensure};
use async_trait::async_trait;
use ssh_mcp_protocol::tools::plan::{PlanResult, StepResult, StepState};

use super::{CopyFrom, Tool, undo};
use crate::gate::Refusal;
use crate::inspect::Reader;
use crate::plan::{PlanKind, Step};
use crate::report::{Part, Report};
use crate::run::outcome::{Outcome, Reporter, Rollback, SequenceOutcome, UndoOutcome};

pub struct Calls {
    /// Each tool with its name. There is at least one.
    pub tools: Vec<(&'static str, Box<dyn Tool>)>,
    pub kind: PlanKind,
    /// The agent's own account of the call, for the person who approves it.
    pub agent_note: Option<String>,
    /// What the steps of a plan name in `save`.
    pub also_saved: Vec<String>,
    /// A plan is answered as soon as it starts.
    pub detaches: bool,
}

impl Calls {
    pub fn one(name: &'static str, tool: Box<dyn Tool>) -> Self {
        let agent_note = tool.agent_note().map(str::to_owned);
        Self {
            tools: vec![(name, tool)],
            kind: PlanKind::Call,
            agent_note,
            also_saved: Vec::new(),
            detaches: false,
        }
    }

    /// Each step is planned in the light of those before it.
    pub async fn plan(&self, host: &Reader) -> anyhow::Result<Vec<Step>> {
        if self.kind == PlanKind::Call {
            return Ok(vec![self.tools[0].1.plan(host).await?]);
        }
        let mut steps: Vec<Step> = Vec::new();
        for (number, (_, tool)) in (1..).zip(&self.tools) {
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
        Ok(steps)
    }

    pub fn refused(&self, refusal: &Refusal) -> Report {
        if self.kind == PlanKind::Call {
            return self.tools[0].1.refused(refusal);
        }
        let mut steps = self.not_run();
        steps[0].text = Some(refusal.to_string());
        refusal.report().with_fields(&PlanResult { steps, ..PlanResult::default() })
    }

    pub fn sources(&self) -> Vec<CopyFrom> {
        self.tools.iter().flat_map(|(_, tool)| tool.sources()).collect()
    }

    fn not_run(&self) -> Vec<StepResult> {
        let step = |(name, _): &(&str, _)| StepResult {
            tool: (*name).to_owned(),
            state: StepState::NotRun,
            text: None,
            fields: None,
        };
        self.tools.iter().map(step).collect()
    }
}

#[async_trait]
impl Reporter for Calls {
    fn tool_name(&self, step: usize) -> &'static str {
        self.tools[step].0
    }

    async fn report_step(&self, step: usize, outcome: Outcome) -> anyhow::Result<Report> {
        self.tools[step].1.report(outcome).await
    }

    fn report_sequence(&self, outcome: SequenceOutcome) -> Report {
        let done = outcome.done();
        let SequenceOutcome { reports, mut stopped_by, rollback } = outcome;
        let total = self.tools.len();
        let rollback = rollback.map(describe_rollback);
        let mut whole = Report::of(vec![Part::text(opening(done, total, rollback.as_deref()))]);
        let mut reports = reports.into_iter();
        let mut steps = self.not_run();
        for (index, step) in steps.iter_mut().enumerate() {
            let mut report = reports.next();
            if report.is_some() {
                step.state = if index < done { StepState::Done } else { StepState::Failed };
            } else {
                report = stopped_by.take().map(Report::new);
            }
            step.text = report.as_ref().map(Report::text);
            step.fields = report.as_mut().and_then(|report| report.fields.take());
            whole.nest(
                format!("\n== {}. {}: {}\n", index + 1, step.tool, step.state),
                report.unwrap_or_default(),
            );
        }
        whole.error_if(done < total).with_fields(&PlanResult { steps, rollback, job_id: None })
    }
}

fn opening(done: usize, total: usize, rollback: Option<&str>) -> String {
    let stopped = format!("Error: the plan stopped at step {} of {total}.", done + 1);
    match rollback {
        _ if done == total => format!("Done: {done} of {total} steps.\n"),
        Some(rollback) => format!("{stopped} Rollback: {rollback}"),
        None => format!(
            "{stopped} The steps before it are done, and were not undone; do not repeat them.\n"
        ),
    }
}

fn describe_rollback(rollback: Rollback) -> String {
    let Rollback { restored, kept_as, call_for_rest, not_undone } = rollback;
    let mut text = if restored.is_empty() {
        "No saved file had been changed.\n".to_owned()
    } else {
        undo::report(UndoOutcome::Restored(restored)).text()
    };
    if !not_undone.is_empty() {
        text += &format!("NOT undone: {}.\n", not_undone.join("; "));
    }
    if let Some(call) = call_for_rest {
        text += &format!(
            "ssh_undo {call} would try the rest, and ask the person where that is needed.\n"
        );
    }
    if let Some(id) = kept_as {
        text += &format!("What the rollback replaced or removed is kept as the change {id}.\n");
    }
    text
}
