//! Lays out the blocks of a plan step by step.
//!
//! The daemon starts each title with the block's place: `Steps, …` is the heading, `Step 2` is that
//! step's own line, and `Step 2: Directory` belongs to it. In a fleet, ` on HOSTS` may follow.

use ratatui::text::Span;

use super::page::Page;
use super::theme::{CAUTION, FAINT, ROOT};
use crate::inbox::messages::{Block, BlockStyle, Question, Role};

/// The columns of the pointer, the number and the mark for root, with a space after them.
const INDENT: usize = 9;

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

pub fn lay_out(page: &mut Page, question: &Question) {
    let mut of_steps = Vec::new();
    let mut others = Vec::new();
    for block in question.blocks_to_show() {
        match place_of(block) {
            Some((number, rest)) => of_steps.push((number, rest, block)),
            None => others.push(block),
        }
    }
    of_steps.sort_by_key(|(number, rest, _)| (*number, rest.starts_with(": ")));
    for block in others {
        if !is_heading(block) {
            page.block(block);
            continue;
        }
        page.heading(&block.title);
        for (number, rest, block) in of_steps.drain(..) {
            match rest.strip_prefix(": ") {
                Some(title) => part(page, title, block),
                None => own_line(page, number, rest, block),
            }
        }
    }
}

fn own_line(page: &mut Page, number: usize, marks: &str, block: &Block) {
    let after_root = marks.strip_prefix(", as root");
    let after_riskiest = after_root.unwrap_or(marks).strip_prefix(", the riskiest");
    let hosts = after_riskiest.or(after_root).unwrap_or(marks).trim();
    let label = [
        Span::styled(after_riskiest.map_or(" ", |_| "▶"), page.theme.paint(CAUTION)),
        Span::raw(format!("{number:2} ")),
        Span::styled(after_root.map_or("     ", |_| "root "), page.theme.paint(ROOT)),
    ];
    // The label takes the place of the first line's bar.
    let indent = INDENT - 2;
    let mut own = Page::new(page.width.saturating_sub(indent), page.theme);
    own.body(block);
    let first = page.lines.len();
    append(page, own, indent);
    page.lines[first].spans.splice(..2, label);
    if !hosts.is_empty() {
        let mut note = Page::new(page.width.saturating_sub(INDENT), page.theme);
        note.title(hosts);
        append(page, note, INDENT);
    }
}

fn part(page: &mut Page, title: &str, block: &Block) {
    let mut part = Page::new(page.width.saturating_sub(INDENT), page.theme);
    part.title(title);
    part.body(block);
    // A short fact, such as a directory, shares a row with its title.
    if let [title, text] = &mut part.lines[..]
        && block.style == BlockStyle::Plain
        && title.width() + text.width() <= part.width
    {
        title.push_span(Span::styled(": ", FAINT));
        title.extend(text.spans.drain(1..));
        part.lines.pop();
    }
    append(page, part, INDENT);
}

fn append(page: &mut Page, part: Page, indent: usize) {
    for mut line in part.lines {
        line.spans.insert(0, Span::raw(" ".repeat(indent)));
        page.lines.push(line);
    }
}
