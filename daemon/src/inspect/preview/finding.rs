//! One block of a preview.

use ssh_mcp_classify::Severity;

use crate::inbox::messages::Block;
use crate::inspect::Output;
use crate::support::wording::first_lines;

const MAX_COMPLAINTS: usize = 4;

pub struct Finding {
    pub block: Block,
    /// Part of it is closed to the login, so root would see more.
    pub is_closed: bool,
    /// Among the findings of commands, the worst is shown first.
    pub severity: Severity,
}

impl Finding {
    pub fn new(block: Block, is_closed: bool) -> Self {
        Self { block, is_closed, severity: Severity::HARMLESS }
    }

    pub fn open(block: Block) -> Self {
        Self::new(block, false)
    }

    pub fn closed(title: String) -> Self {
        Self::new(Block::plain(title, "not checked: it is closed to the login"), true)
    }

    /// For a probe that gave no answer.
    pub fn failed(title: impl Into<String>, output: &Output) -> Self {
        let reason = match output.stderr.trim() {
            "" => "the host gave no answer that could be read".to_owned(),
            complaint => first_lines(complaint.lines(), MAX_COMPLAINTS),
        };
        Self::new(Block::plain(title, format!("not checked: {reason}")), was_denied(output))
    }

    pub fn noting_closed_parts(mut self, output: &Output) -> Self {
        if was_denied(output) {
            self.is_closed = true;
            self.block.text += if self.block.text.is_empty() { "" } else { "\n" };
            self.block.text += "incomplete: part of this is closed to the login";
        }
        self
    }
}

pub fn was_denied(output: &Output) -> bool {
    let complaints = output.stderr.to_lowercase();
    let denials = ["permission denied", "superuser privileges", "need to be root"];
    denials.iter().any(|words| complaints.contains(words))
}
