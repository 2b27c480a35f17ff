//! Turns the sections of a list into the lines that are in view.

use ratatui::layout::Size;
use ratatui::text::{Line, Span};

use super::Section;
use crate::window::text::{TextKind, cut, with_margin, wrap};
use crate::window::theme::{ACCENT, FAINT, Theme};

const POINTER: &str = "▸ ";
const MARGIN: &str = "  ";
const SPACING: usize = 2;
const NOTE_MARGIN: &str = "    └ ";

pub fn lines(
    sections: &[Section],
    selected: usize,
    size: Size,
    theme: Theme,
) -> Vec<Line<'static>> {
    let (width, height) = (usize::from(size.width), usize::from(size.height));
    let mut lines = Vec::new();
    // For each table, the numbers of the lines of its header and of its end.
    let mut tables = Vec::new();
    let (mut rows_so_far, mut selection_end) = (0, 0);
    for section in sections {
        let if_empty = section.if_empty.filter(|_| section.rows.is_empty());
        let has_lines =
            !section.heading.is_empty() || !section.rows.is_empty() || if_empty.is_some();
        lines.extend((has_lines && !lines.is_empty()).then(Line::default));
        lines.extend(flow(&section.heading, width));
        if let Some(text) = if_empty {
            lines.extend(wrap(text, width, FAINT, TextKind::Prose).into_iter().map(Line::from));
        }
        if section.rows.is_empty() {
            continue;
        }
        let widths = column_widths(section, width.saturating_sub(MARGIN.len()));
        let titles: Vec<_> =
            section.columns.iter().map(|title| Span::styled(*title, FAINT)).collect();
        let header = lines.len();
        lines.push(aligned(&titles, &widths));
        for row in &section.rows {
            let is_selected = rows_so_far == selected;
            let line = aligned(&row.cells, &widths);
            lines.push(if is_selected { highlighted(line, width, theme) } else { line });
            if let Some((text, style)) = &row.note {
                let indent = Span::raw(" ".repeat(NOTE_MARGIN.chars().count()));
                let rows =
                    wrap(text, width.saturating_sub(indent.width()), *style, TextKind::Prose);
                lines.extend(with_margin(Span::styled(NOTE_MARGIN, FAINT), indent, rows));
            }
            if is_selected {
                selection_end = lines.len();
            }
            rows_so_far += 1;
        }
        tables.push((header, lines.len()));
    }
    let offset = selection_end.saturating_sub(height);
    // A table's header stays in view while its rows scroll.
    if let Some(&(header, _)) =
        tables.iter().find(|(header, end)| (*header..*end).contains(&offset))
        && height > 2
    {
        lines.swap(header, offset);
    }
    lines.into_iter().skip(offset).take(height).collect()
}

/// Puts as many phrases in each line as will fit.
fn flow(phrases: &[Span<'static>], width: usize) -> Vec<Line<'static>> {
    let mut lines: Vec<Line<'static>> = Vec::new();
    for phrase in phrases {
        match lines.last_mut() {
            Some(line) if line.width() + SPACING + phrase.width() <= width => {
                line.extend([Span::raw(" ".repeat(SPACING)), phrase.clone()]);
            }
            _ => lines.push(Line::from(cut(phrase.clone(), width))),
        }
    }
    lines
}

/// Each column is as wide as its content, and the widest give way. An empty one has no width.
fn column_widths(section: &Section, room: usize) -> Vec<usize> {
    let width_of = |(index, title): (usize, &&str)| match section
        .rows
        .iter()
        .map(|row| row.cells[index].width())
        .max()
    {
        None | Some(0) => 0,
        Some(content) => content.max(title.len()).min(room),
    };
    let mut widths: Vec<usize> = section.columns.iter().enumerate().map(width_of).collect();
    let gaps = widths.iter().filter(|width| **width > 0).count().saturating_sub(1) * SPACING;
    for _ in room..widths.iter().sum::<usize>() + gaps {
        if let Some(widest) = widths.iter_mut().rev().max() {
            *widest = widest.saturating_sub(1);
        }
    }
    widths
}

fn aligned(cells: &[Span<'static>], widths: &[usize]) -> Line<'static> {
    let mut line = Line::from(MARGIN);
    for (cell, &width) in cells.iter().zip(widths).filter(|(_, width)| **width > 0) {
        let cell = cut(cell.clone(), width);
        let padding = " ".repeat(width.saturating_sub(cell.width()) + SPACING);
        line.extend([cell, Span::raw(padding)]);
    }
    line
}

fn highlighted(mut line: Line<'static>, width: usize, theme: Theme) -> Line<'static> {
    line.spans[0] = Span::raw(POINTER);
    let text = line.to_string() + &" ".repeat(width.saturating_sub(line.width()));
    Line::from(Span::styled(text, theme.paint(ACCENT).reversed().bold()))
}
