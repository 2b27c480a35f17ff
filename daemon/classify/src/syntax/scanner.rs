//! A cursor over shell text, with a bound on nesting.

use super::Notes;
use crate::MAX_NESTING;

const MARKER: &str = "CONFIRMED-DESTRUCTIVE";

pub struct Scanner<'t> {
    pub text: &'t str,
    pub at: usize,
    pub depth: usize,
    pub notes: Notes,
}

pub fn ends_word(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

impl<'t> Scanner<'t> {
    pub fn new(text: &'t str, depth: usize) -> Self {
        Self { text, at: 0, depth, notes: Notes::default() }
    }

    pub fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    pub fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    pub fn take(&mut self) -> Option<char> {
        let character = self.peek()?;
        self.at += character.len_utf8();
        Some(character)
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'t str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|character| !wanted(character)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    pub fn eat(&mut self, expected: &str) -> bool {
        let found = self.rest().starts_with(expected);
        if found {
            self.at += expected.len();
        }
        found
    }

    /// Takes `expected` only if it is a whole word.
    pub fn eat_word(&mut self, expected: &str) -> bool {
        let is_whole = self
            .rest()
            .strip_prefix(expected)
            .is_some_and(|after| after.chars().next().is_none_or(ends_word));
        is_whole && self.eat(expected)
    }

    pub fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
    }

    pub fn skip_comment(&mut self) {
        let comment =
            self.take_while(|character| character != '\n').trim_start_matches(['#', ' ', '\t']);
        let after_marker = comment.strip_prefix(MARKER);
        self.notes.confirmed |= after_marker.is_some_and(|after| {
            !after.starts_with(|next: char| next.is_alphanumeric() || next == '-')
        });
    }

    pub fn doubt(&mut self, why: &'static str) {
        self.notes.doubt.get_or_insert(why);
    }

    pub fn bashism(&mut self, construct: &'static str) {
        self.notes.bashism.get_or_insert(construct);
    }

    /// Goes one level down. Past the limit it skips to the end, which unwinds every caller.
    pub fn descend(&mut self) {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            self.notes.too_deep = true;
            self.at = self.text.len();
        }
    }

    pub fn nested<T>(&mut self, scan: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.depth;
        self.descend();
        let scanned = scan(self);
        self.depth = depth;
        scanned
    }

    /// Scans other text, such as the inside of backticks, as if it were nested here.
    pub fn aside<T>(&mut self, text: &str, scan: impl FnOnce(&mut Scanner) -> T) -> T {
        let mut inner = Scanner::new(text, self.depth);
        inner.descend();
        let scanned = scan(&mut inner);
        self.notes.doubt = self.notes.doubt.or(inner.notes.doubt);
        self.notes.bashism = self.notes.bashism.or(inner.notes.bashism);
        self.notes.too_deep |= inner.notes.too_deep;
        scanned
    }
}
