//! One line of the text, and the bounded parts of it that a rule looks at.

use memchr::{memchr, memrchr};

use crate::Span;

/// A rule looks no further than this, so that one long line full of cues takes linear time.
const BYTES_BEFORE: usize = 300;
const BYTES_AFTER: usize = 1000;

#[derive(Clone, Copy)]
pub struct Line<'a> {
    /// The whole text, of which all positions count bytes.
    pub whole: &'a str,
    pub start: usize,
    /// Before the line's `\n` or `\r\n`.
    pub end: usize,
}

impl<'a> Line<'a> {
    pub fn at(whole: &'a str, position: usize) -> Self {
        let (before, after) = whole.as_bytes().split_at(position);
        let start = memrchr(b'\n', before).map_or(0, |newline| newline + 1);
        let end = memchr(b'\n', after).map_or(whole.len(), |newline| position + newline);
        Self { whole, start, end: start + whole[start..end].trim_end_matches('\r').len() }
    }

    pub fn all(whole: &'a str) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(Self::at(whole, 0)), Self::next)
    }

    pub fn next(&self) -> Option<Self> {
        let newline = memchr(b'\n', &self.whole.as_bytes()[self.end..])?;
        Some(Self::at(self.whole, self.end + newline + 1))
    }

    pub fn previous(&self) -> Option<Self> {
        Some(Self::at(self.whole, self.start.checked_sub(1)?))
    }

    pub fn following(&self) -> impl Iterator<Item = Self> + use<'a> {
        std::iter::successors(self.next(), Self::next)
    }

    pub fn text(&self) -> &'a str {
        &self.whole[self.start..self.end]
    }

    pub fn is_comment(&self) -> bool {
        let text = self.after(self.start).trim_start();
        text.starts_with(['#', ';', '%', '!'])
            || ["//", "/*", "* ", "-- ", "<!--"].iter().any(|sign| text.starts_with(sign))
    }

    /// The text without its indentation, and without the signs that make it a comment.
    pub fn uncommented(&self) -> &'a str {
        let text = self.after(self.start).trim_start();
        let is_sign = |letter: char| letter.is_whitespace() || "#;%!/*-<".contains(letter);
        if self.is_comment() { text.trim_start_matches(is_sign) } else { text }
    }

    pub fn indentation(&self) -> usize {
        self.text().len() - self.text().trim_start().len()
    }

    pub fn before(&self, position: usize) -> &'a str {
        let start = position.saturating_sub(BYTES_BEFORE).max(self.start);
        &self.whole[self.whole.ceil_char_boundary(start).min(position)..position]
    }

    pub fn after(&self, position: usize) -> &'a str {
        let end = self.whole.floor_char_boundary(self.end.min(position + BYTES_AFTER));
        &self.whole[position..end.max(position)]
    }

    /// Where a slice of the text lies.
    pub fn span_of(&self, part: &str) -> Span {
        let start = part.as_ptr().addr() - self.whole.as_ptr().addr();
        start..start + part.len()
    }

    /// The same, for a value that was taken from [`Self::after`], which may have cut it short.
    pub fn span_of_value(&self, value: &str) -> Span {
        let Span { start, end } = self.span_of(value);
        if value.len() < BYTES_AFTER / 2 || end >= self.end {
            return start..end;
        }
        start..end + run_of(&self.whole[end..self.end], |letter| !" \t\"'".contains(letter)).len()
    }

    pub fn starts_word(&self, position: usize) -> bool {
        !self.before(position).ends_with(|letter: char| letter.is_alphanumeric() || letter == '_')
    }
}

/// The longest start of `text` whose characters all pass the test.
pub fn run_of(text: &str, belongs: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|letter| !belongs(letter)).unwrap_or(text.len())]
}

/// The longest end of `text` whose characters all pass the test.
pub fn last_run_of(text: &str, belongs: impl Fn(char) -> bool) -> &str {
    &text[text.trim_end_matches(belongs).len()..]
}

pub fn is_listed(list: &str, word: &str) -> bool {
    list.as_bytes()
        .split(|byte| *byte == b' ')
        .any(|listed| listed.eq_ignore_ascii_case(word.as_bytes()))
}
