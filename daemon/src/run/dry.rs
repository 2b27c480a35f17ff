//! Answering a dry run: what the gate would do with a plan, and what the plan would hit.

use std::fmt::Write;
use std::sync::Arc;

use crate::inspect::HostAccess;
use crate::inspect::changes::survey;
use crate::inspect::preview::{RunsUnasked, preview};
use crate::plan::{DryRunStep, Saving, Step};
use crate::report::Report;

pub async fn run(access: &HostAccess, dry: DryRunStep) -> Report {
    let DryRunStep { plan, run_as, finding } = dry;
    let runs_nothing: RunsUnasked = Arc::new(|_| false);
    let preview = preview(&plan, &access.reader(run_as), &runs_nothing).await;
    let mut text = format!(
        "Dry run: nothing was changed. The call is of class {}, and the gate would {}.\n",
        finding.class, finding.decision
    );
    for reason in &finding.reasons {
        let _ = writeln!(text, "- {reason}");
    }
    if plan.safeguards.saving == Saving::On
        && let Ok(stakes) = survey(&access.reader(run_as), &plan.safeguards, &plan.steps).await
    {
        for (title, phrases) in [("Not saved", stakes.not_saved()), ("Saved", stakes.saved)] {
            if !phrases.is_empty() {
                let _ = writeln!(text, "{title}: {}.", phrases.join("; "));
            }
        }
    }
    if let [Step::Undo(undo)] = &plan.steps[..] {
        let lines = [&undo.outline.asset_lines[..], &undo.outline.lines].concat();
        let _ = writeln!(text, "\n{}", lines.join("\n"));
    }
    for block in preview.blocks {
        let _ = writeln!(text, "\n{}\n{}", block.title, block.text.trim_end());
    }
    Report::new(text).with_field("dry_run", &finding)
}
