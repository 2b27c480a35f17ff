//! The fields and blocks of which a request is made, as lines of one width.
//!
//! Text from the agent or the host is always indented or follows a bar, so that it cannot imitate
//! the window's own headings.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::text::{TextKind, with_margin, wrap};
use super::theme::{ACCENT, DANGER, FAINT, GOOD, STRONG, Theme};
use crate::inbox::messages::{Block, BlockStyle};

const LABEL_WIDTH: usize = 12;

pub struct Page {
    pub lines: Vec<Line<'static>>,
    pub width: usize,
    pub theme: Theme,
    has_heading: bool,
}

impl Page {
    pub fn new(width: usize, theme: Theme) -> Self {
        Self { lines: Vec::new(), width, theme, has_heading: false }
    }

    /// Adds a label with its values beside it, each starting a line. With no values it adds
    /// nothing.
    pub fn field(
        &mut self,
        label: &str,
        values: impl IntoIterator<Item = impl AsRef<str>>,
        style: Style,
    ) {
        let width = self.width.saturating_sub(LABEL_WIDTH + 2);
        let mut rows = Vec::new();
        for value in values {
            rows.extend(wrap(value.as_ref(), width, style, TextKind::Prose));
        }
        let margin = |label: &str| Span::styled(format!("{label:LABEL_WIDTH$}  "), FAINT);
        self.lines.extend(with_margin(margin(label), margin(""), rows));
    }

    pub fn block(&mut self, block: &Block) {
        self.heading(&block.title);
        self.body(block);
    }

    /// The first heading follows the fields at once, since rows are scarce on the first screen.
    pub fn heading(&mut self, title: &str) {
        self.lines.extend(self.has_heading.then(Line::default));
        self.has_heading = true;
        self.title(title);
    }

    /// A title may hold a path. It is wrapped so that all of it shows, and its later rows are
    /// marked so that they cannot pass for titles of their own.
    pub fn title(&mut self, title: &str) {
        let rows = wrap(title, self.width.saturating_sub(2), FAINT, TextKind::Prose);
        self.lines.extend(with_margin(Span::raw(""), Span::styled("↪ ", FAINT), rows));
    }

    pub fn body(&mut self, block: &Block) {
        let text = block.text.strip_suffix('\n').unwrap_or(&block.text);
        for line in text.split('\n') {
            match block.style {
                BlockStyle::Plain => self.body_line(line, Style::new(), TextKind::Prose),
                BlockStyle::Code => self.body_line(line, STRONG, TextKind::Code),
                BlockStyle::Diff => self.body_line(line, self.diff_style(line), TextKind::Code),
            }
        }
    }

    fn body_line(&mut self, line: &str, style: Style, kind: TextKind) {
        let margin = |text| Span::styled(text, self.theme.paint(ACCENT));
        let [first_margin, later_margin] = match kind {
            TextKind::Prose => [margin("  "), margin("    ")],
            TextKind::Code => [margin("┃ "), margin("↪ ")],
        };
        let rows = wrap(line, self.width.saturating_sub(later_margin.width()), style, kind);
        self.lines.extend(with_margin(first_margin, later_margin, rows));
    }

    fn diff_style(&self, line: &str) -> Style {
        match line.chars().next() {
            Some('+') => self.theme.paint(GOOD),
            Some('-') => self.theme.paint(DANGER),
            Some('@') => FAINT,
            _ => Style::new(),
        }
    }
}
