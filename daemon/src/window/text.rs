//! Prepares text from an agent or a host for the screen: wrapped so that all of it shows, and with
//! deceptive characters escaped.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ssh_mcp_protocol::text::{is_deceptive, printable};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// The spans of one row on the screen.
pub type Row = Vec<Span<'static>>;

#[derive(Clone, Copy, PartialEq)]
pub enum TextKind {
    /// Breaks between words where it can.
    Prose,
    /// Breaks at the edge of the screen.
    Code,
}

/// Escapes text without wrapping it, for a table cell or a title that may be cut off.
pub fn safe(text: &str, style: Style) -> Span<'static> {
    Span::styled(printable(text).into_owned(), style)
}

/// Shortens escaped text to `width` cells, and marks the cut.
pub fn cut(span: Span<'static>, width: usize) -> Span<'static> {
    if span.width() <= width {
        return span;
    }
    let kept: String = fitting(span.content.chars(), width.saturating_sub(1)).collect();
    Span::styled(kept + "…", span.style)
}

/// Like [`cut`], but it keeps the end.
pub fn cut_start(span: Span<'static>, width: usize) -> Span<'static> {
    if span.width() <= width {
        return span;
    }
    let kept: Vec<char> = fitting(span.content.chars().rev(), width.saturating_sub(1)).collect();
    Span::styled(format!("…{}", String::from_iter(kept.iter().rev())), span.style)
}

fn fitting(characters: impl Iterator<Item = char>, width: usize) -> impl Iterator<Item = char> {
    let mut used = 0;
    characters.take_while(move |character| {
        used += character.width().unwrap_or(1);
        used <= width
    })
}

/// Escapes one line of text and breaks it into rows of at most `width` cells.
pub fn wrap(text: &str, width: usize, style: Style, kind: TextKind) -> Vec<Row> {
    let mut rows = Rows { done: Vec::new(), row: Vec::new(), used: 0, width };
    for word in text.split_inclusive(' ') {
        if kind == TextKind::Prose && rows.fits_only_on_a_new_row(word) {
            rows.break_row();
        }
        for character in word.chars() {
            // In code, a zero-width character could hide on the character before it.
            let could_hide = kind == TextKind::Code && character.width() == Some(0);
            if character == '\t' {
                rows.push_all("⇥   ".chars(), style.dim());
            } else if is_deceptive(character) || could_hide {
                rows.push_all(character.escape_default(), style.reversed());
            } else {
                rows.push(character, style);
            }
        }
    }
    rows.break_row();
    rows.done
}

struct Rows {
    done: Vec<Row>,
    /// The row being filled.
    row: Row,
    /// How many cells of that row are taken.
    used: usize,
    width: usize,
}

impl Rows {
    fn fits_only_on_a_new_row(&self, word: &str) -> bool {
        let room = self.width.saturating_sub(self.used);
        word.width() > room && word.width() <= self.width
    }

    fn push_all(&mut self, characters: impl Iterator<Item = char>, style: Style) {
        for character in characters {
            self.push(character, style);
        }
    }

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

/// Puts `first` before the first row, and `later` before each of the others.
pub fn with_margin(
    first: Span<'static>,
    later: Span<'static>,
    rows: Vec<Row>,
) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    for mut row in rows {
        let margin = if lines.is_empty() { &first } else { &later };
        row.insert(0, margin.clone());
        lines.push(Line::from(row));
    }
    lines
}
