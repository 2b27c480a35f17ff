//! Lays out a question's blocks, and those of a plan step by step.

use ratatui::text::Span;

use super::page::Page;
use super::theme::{CAUTION, FAINT, ROOT};
use crate::inbox::messages::{Block, BlockStyle, Question};
use crate::view::steps::{Part, Step, parts};

/// The columns of the pointer, the number and the mark for root, with a space after them.
const INDENT: usize = 9;

pub fn lay_out(page: &mut Page, question: &Question) {
    for next in parts(question) {
        match next {
            Part::Block(block) => page.block(block),
            Part::Heading(title) => page.heading(title),
            Part::Step(step) => own_line(page, &step),
            Part::OfStep { title, block } => part(page, title, block),
        }
    }
}

fn own_line(page: &mut Page, step: &Step<'_>) {
    let Step { number, is_root, is_riskiest, hosts, block } = *step;
    let label = [
        Span::styled(if is_riskiest { "▶" } else { " " }, page.theme.paint(CAUTION)),
        Span::raw(format!("{number:2} ")),
        Span::styled(if is_root { "root " } else { "     " }, page.theme.paint(ROOT)),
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
