//! A question's blocks in the order in which they are read, with those of a plan sorted by step.
//!
//! The daemon starts each title with the block's place: `Steps, …` is the heading, `Step 2` is that
//! step's own line, and `Step 2: Directory` belongs to it. In a fleet, ` on HOSTS` may follow.

use crate::inbox::messages::{Block, Question, Role};

pub enum Part<'a> {
    Block(&'a Block),
    /// It stands above the steps.
    Heading(&'a str),
    Step(Step<'a>),
    /// More about the step before it.
    OfStep {
        title: &'a str,
        block: &'a Block,
    },
}

pub struct Step<'a> {
    pub number: usize,
    pub is_root: bool,
    pub is_riskiest: bool,
    /// Empty if it is the same on every host.
    pub hosts: &'a str,
    pub block: &'a Block,
}

pub fn is_plan(question: &Question) -> bool {
    question.blocks.iter().any(is_heading)
}

fn is_heading(block: &Block) -> bool {
    block.role == Role::Main && block.title.starts_with("Steps, ")
}

/// The number of the block's step, and the rest of its title.
fn place_of(block: &Block) -> Option<(usize, &str)> {
    let title = block.title.strip_prefix("Step ")?;
    let digits = title.bytes().take_while(u8::is_ascii_digit).count();
    Some((title[..digits].parse().ok()?, &title[digits..]))
}

pub fn parts(question: &Question) -> Vec<Part<'_>> {
    if !is_plan(question) {
        return question.blocks_to_show().map(Part::Block).collect();
    }
    let mut of_steps = Vec::new();
    let mut others = Vec::new();
    for block in question.blocks_to_show() {
        match place_of(block) {
            Some((number, rest)) => of_steps.push((number, rest, block)),
            None => others.push(block),
        }
    }
    of_steps.sort_by_key(|(number, rest, _)| (*number, rest.starts_with(": ")));
    let mut parts = Vec::new();
    for block in others {
        if !is_heading(block) {
            parts.push(Part::Block(block));
            continue;
        }
        parts.push(Part::Heading(&block.title));
        for (number, rest, block) in of_steps.drain(..) {
            parts.push(match rest.strip_prefix(": ") {
                Some(title) => Part::OfStep { title, block },
                None => Part::Step(step(number, rest, block)),
            });
        }
    }
    parts
}

fn step<'a>(number: usize, marks: &'a str, block: &'a Block) -> Step<'a> {
    let after_root = marks.strip_prefix(", as root");
    let after_riskiest = after_root.unwrap_or(marks).strip_prefix(", the riskiest");
    Step {
        number,
        is_root: after_root.is_some(),
        is_riskiest: after_riskiest.is_some(),
        hosts: after_riskiest.or(after_root).unwrap_or(marks).trim(),
        block,
    }
}
