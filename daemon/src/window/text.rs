//! Foreign text on the screen: all of it, wrapped, with deceptive characters spelled out.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ssh_mcp_protocol::text::{is_deceptive, printable};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// For a table cell or a title, where the text may be cut off.
pub fn safe(text: &str, style: Style) -> Span<'static> {
    Span::styled(printable(text).into_owned(), style)
}

/// One line of text as rows of at most `width` cells. Prose breaks between words; code at the edge.
pub fn wrap(text: &str, width: usize, style: Style, is_prose: bool) -> Vec<Vec<Span<'static>>> {
    let mut rows = Rows { done: Vec::new(), row: Vec::new(), used: 0, width };
    for word in text.split_inclusive(' ') {
        if is_prose
            && rows.used > 0
            && (width.saturating_sub(rows.used) + 1..=width).contains(&word.width())
        {
            rows.break_row();
        }
        for character in word.chars() {
            match character {
                '\t' => "⇥   ".chars().for_each(|shown| rows.push(shown, style.dim())),
                // A mark with nothing of its own to draw could hide on its neighbour.
                _ if is_deceptive(character) || (!is_prose && character.width() == Some(0)) => {
                    character.escape_default().for_each(|shown| rows.push(shown, style.reversed()));
                }
                _ => rows.push(character, style),
            }
        }
    }
    rows.break_row();
    rows.done
}

struct Rows {
    done: Vec<Vec<Span<'static>>>,
    row: Vec<Span<'static>>,
    used: usize,
    width: usize,
}

impl Rows {
    fn break_row(&mut self) {
        self.done.push(std::mem::take(&mut self.row));
        self.used = 0;
    }

    fn push(&mut self, character: char, style: Style) {
        let cells = character.width().unwrap_or(1);
        if self.used + cells > self.width {
            self.break_row();
        }
        self.used += cells;
        match self.row.last_mut() {
            Some(span) if span.style == style => span.content.to_mut().push(character),
            _ => self.row.push(Span::styled(character.to_string(), style)),
        }
    }
}

/// Puts `first` before the first row and `rest` before the others.
pub fn behind(
    first: Span<'static>,
    rest: Span<'static>,
    rows: Vec<Vec<Span<'static>>>,
) -> impl Iterator<Item = Line<'static>> {
    let margins = std::iter::once(first).chain(std::iter::repeat(rest));
    margins.zip(rows).map(|(margin, row)| std::iter::once(margin).chain(row).collect())
}
