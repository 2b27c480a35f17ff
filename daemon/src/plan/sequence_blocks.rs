//! The text that the window shows for the steps of `ssh_plan`: a numbered list, and then whatever
//! did not fit in it.

use itertools::Itertools;
use ssh_mcp_classify::Role;

use super::{Plan, PlanKind, ReadStep, ReadSubject, Step};
use crate::inbox::messages::Block;
use crate::support::wording::headline;

/// With its number, a step then fits in one row of an 80-column window.
const MAX_LINE_CHARACTERS: usize = 62;

impl Plan {
    pub fn blocks(&self) -> Vec<Block> {
        let PlanKind::Sequence { rolls_back } = self.kind else { return self.steps[0].blocks() };
        let riskiest = self.riskiest_step();
        let mut lines = Vec::new();
        let mut further = Vec::new();
        for (index, step) in self.steps.iter().enumerate() {
            let mut blocks = step.blocks();
            let whole = in_one_line(step, &blocks);
            let line = headline(&whole, MAX_LINE_CHARACTERS);
            if line == whole && repeats_first_block(step) {
                blocks.remove(0);
            }
            let is_root =
                step.runs_commands_as_root() || self.risks_of(index).any(|risk| risk.privileged);
            let pointer = if index == riskiest { '▶' } else { ' ' };
            let user = if is_root { "root" } else { "" };
            lines.push(format!("{pointer}{:2} {user:4} {line}", index + 1));
            further.extend(blocks.into_iter().map(|block| block.of_step(index)));
        }
        let title = if rolls_back {
            "Steps, which stop at the first failure and put their files back"
        } else {
            "Steps, which stop at the first failure"
        };
        let list = Block::code(title, lines.join("\n"));
        let reloads = self.reloads().filter(|_| rolls_back).map(|commands| {
            Block::code("Once the files are back after a failure, this runs again", commands)
        });
        [vec![list], Vec::from_iter(reloads), further].concat()
    }

    fn reloads(&self) -> Option<String> {
        let assets = self.safeguards.assets_in(&self.steps).into_iter();
        let reloads = assets.filter(|asset| asset.kind.role == Role::Reload);
        Some(reloads.map(|asset| asset.label).unique().join("\n")).filter(|text| !text.is_empty())
    }
}

fn in_one_line(step: &Step, blocks: &[Block]) -> String {
    match step {
        Step::Exec(_) | Step::StartJob(_) => {
            step.commands().iter().map(|command| &command.text).join("; ")
        }
        Step::Write(_) => format!("write {}", blocks[0].text.replace('\n', "; ")),
        Step::Read(ReadStep { subject: ReadSubject::Named(what), .. }) => format!("read {what}"),
        Step::Read(_) => format!("read {}", step.describe().summary),
        Step::Download(_) => format!("download {}", step.describe().summary),
        Step::SignalJob(_)
        | Step::Tunnel(_)
        | Step::Undo(_)
        | Step::Terminal(_)
        | Step::DryRun(_) => step.describe().summary,
    }
}

/// Whether [`in_one_line`] holds all that the step's first block says.
fn repeats_first_block(step: &Step) -> bool {
    match step {
        Step::Exec(_) | Step::StartJob(_) => step.commands().len() == 1,
        Step::Write(_) | Step::Read(ReadStep { subject: ReadSubject::Named(_), .. }) => true,
        _ => false,
    }
}
