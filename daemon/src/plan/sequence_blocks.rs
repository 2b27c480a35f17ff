//! The text that the window shows for the steps of `ssh_plan`: each step whole, followed by what
//! belongs to it. The window tells a block's place from the start of its title.

use itertools::Itertools;
use ssh_mcp_classify::Role;

use super::{Content, FileWrite, Plan, PlanKind, ReadStep, ReadSubject, Step};
use crate::inbox::messages::{self, Block};
use crate::support::wording::count;

impl Plan {
    pub fn blocks(&self) -> Vec<Block> {
        let PlanKind::Sequence { rolls_back } = self.kind else { return self.steps[0].blocks() };
        let heading = if rolls_back {
            "Steps, which stop at the first failure and put their files back"
        } else {
            "Steps, which stop at the first failure"
        };
        let mut blocks = vec![Block::plain(heading, "")];
        let riskiest = self.riskiest_step();
        for (index, step) in self.steps.iter().enumerate() {
            let mut parts = step.blocks();
            let line = match (step, step.commands().len()) {
                (Step::Exec(_) | Step::StartJob(_), many @ 2..) => count(many as u64, "command"),
                _ => in_one_line(step, &parts),
            };
            if repeats_first_block(step) {
                parts.remove(0);
            }
            let mut title = format!("Step {}", index + 1);
            if step.runs_commands_as_root() || self.risks_of(index).any(|risk| risk.privileged) {
                title += ", as root";
            }
            if index == riskiest {
                title += ", the riskiest";
            }
            blocks.push(Block::code(title, line));
            let parts = parts.into_iter().flat_map(|part| what_bears_on_decision(step, part));
            blocks.extend(parts.map(|part| part.of_step(index)));
        }
        blocks.extend(self.reloads().filter(|_| rolls_back).map(|commands| {
            Block::code("Once the files are back after a failure, this runs again", commands)
        }));
        blocks
    }

    /// Each step in a line, with no file's content.
    pub fn step_lines(&self) -> Vec<String> {
        let line = |step: &Step| match step {
            Step::Write(_) => format!("write {}", step.describe().summary),
            _ => in_one_line(step, &[]),
        };
        self.steps.iter().map(line).collect()
    }

    fn reloads(&self) -> Option<String> {
        let assets = self.safeguards.assets_in(&self.steps).into_iter();
        let reloads = assets.filter(|asset| asset.kind.role == Role::Reload);
        Some(reloads.map(|asset| asset.label).unique().join("\n")).filter(|text| !text.is_empty())
    }
}

/// The heading says how every step runs, and a file's checksum matters only while it has no diff.
fn what_bears_on_decision(step: &Step, block: Block) -> Vec<Block> {
    match step {
        _ if block.role != messages::Role::Detail => vec![block],
        Step::Exec(exec) if exec.repeats_for.is_none() => Vec::new(),
        Step::Write(write) => {
            let files = write.files.iter().filter(|file| matches!(file.content, Content::Bytes(_)));
            let checksum = |(file, line): (&FileWrite, &str)| Block {
                role: messages::Role::ChangeTo(file.path.clone()),
                ..Block::plain("Checksum", line)
            };
            files.zip(block.text.lines()).map(checksum).collect()
        }
        _ => vec![block],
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
