//! The text that the window shows for the steps of `ssh_plan`: a numbered list, and then whatever
//! did not fit in it.

use itertools::Itertools;

use super::{Plan, PlanKind, Step};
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
            if line == whole && step.commands().len() <= 1 {
                blocks.retain(|block| !is_said_in(&line, block));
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
        [vec![list], further].concat()
    }
}

fn in_one_line(step: &Step, blocks: &[Block]) -> String {
    match step {
        Step::Exec(_) | Step::StartJob(_) => {
            step.commands().iter().map(|command| &command.text).join("; ")
        }
        Step::Write(_) => format!("write {}", blocks[0].text.replace('\n', "; ")),
        Step::Read(_) => format!("read {}", step.describe().summary),
        Step::Download(_) => format!("download {}", step.describe().summary),
        Step::SignalJob(_)
        | Step::Tunnel(_)
        | Step::Undo(_)
        | Step::Terminal(_)
        | Step::DryRun(_) => step.describe().summary,
    }
}

/// Whether the line is the block's text, at most with a verb in front.
fn is_said_in(line: &str, block: &Block) -> bool {
    let verb = match block.title.as_str() {
        "Command" => "",
        "Write" => "write ",
        "Reads" => "read ",
        _ => return false,
    };
    line.strip_prefix(verb) == Some(&block.text.replace('\n', "; "))
}
