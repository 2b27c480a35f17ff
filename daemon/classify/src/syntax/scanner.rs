//! A cursor over shell text, with a bound on nesting.

use super::Notes;
use crate::MAX_NESTING;

const CONFIRMATION: &str = "CONFIRMED-DESTRUCTIVE";

pub struct Scanner<'t> {
    pub text: &'t str,
    /// The byte offset of the next character.
    pub position: usize,
    pub depth: usize,
    pub notes: Notes,
}

pub fn ends_word(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

impl<'t> Scanner<'t> {
    pub fn new(text: &'t str, depth: usize) -> Self {
        Self { text, position: 0, depth, notes: Notes::default() }
    }

    pub fn rest(&self) -> &'t str {
        &self.text[self.position..]
    }

    pub fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    pub fn take(&mut self) -> Option<char> {
        let character = self.peek()?;
        self.position += character.len_utf8();
        Some(character)
    }

    pub fn take_while(&mut self, is_wanted: impl Fn(char) -> bool) -> &'t str {
        let rest = self.rest();
        let length = rest.find(|character| !is_wanted(character)).unwrap_or(rest.len());
        self.position += length;
        &rest[..length]
    }

    /// The text from `start` up to the cursor.
    pub fn text_since(&self, start: usize) -> &'t str {
        &self.text[start..self.position]
    }

    /// Moves past `closer`, or reports `problem` if something else comes next.
    pub fn require(&mut self, closer: &str, problem: &'static str) {
        if !self.accept(closer) {
            self.report_problem(problem);
        }
    }

    /// Moves past `expected` if it comes next, and returns whether it did.
    pub fn accept(&mut self, expected: &str) -> bool {
        let found = self.rest().starts_with(expected);
        if found {
            self.position += expected.len();
        }
        found
    }

    /// Whether `expected` comes next, as a whole word.
    pub fn is_at_word(&self, expected: &str) -> bool {
        match self.rest().strip_prefix(expected) {
            Some(after) => after.is_empty() || after.starts_with(ends_word),
            None => false,
        }
    }

    /// Moves past `expected` if it comes next as a whole word, and returns whether it did.
    pub fn accept_word(&mut self, expected: &str) -> bool {
        self.is_at_word(expected) && self.accept(expected)
    }

    /// Skips spaces, tabs and line continuations.
    pub fn skip_blanks(&mut self) {
        loop {
            match self.rest().as_bytes() {
                [b' ' | b'\t', ..] => self.position += 1,
                [b'\\', b'\n', ..] => self.position += 2,
                _ => return,
            }
        }
    }

    pub fn skip_comment(&mut self) {
        let line = self.take_while(|character| character != '\n');
        let comment = line.trim_start_matches(['#', ' ', '\t']);
        if let Some(after) = comment.strip_prefix(CONFIRMATION)
            && !after.starts_with(|next: char| next.is_alphanumeric() || next == '-')
        {
            self.notes.confirmed = true;
        }
    }

    /// Records why the tree cannot be trusted. Only the first problem is kept.
    pub fn report_problem(&mut self, why: &'static str) {
        self.notes.problem.get_or_insert(why);
    }

    /// Records a construct that needs bash. Only the first is kept.
    pub fn report_bash_syntax(&mut self, construct: &'static str) {
        self.notes.bash_syntax.get_or_insert(construct);
    }

    /// Enters one more level of nesting. Past the limit it skips to the end of the text, which
    /// makes every caller return.
    pub fn descend(&mut self) {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            self.notes.too_deep = true;
            self.position = self.text.len();
        }
    }

    /// Runs `scan` one level of nesting deeper.
    pub fn nested<T>(&mut self, scan: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.depth;
        self.descend();
        let scanned = scan(self);
        self.depth = depth;
        scanned
    }

    /// Scans other text, such as the inside of backticks, as if it were nested here.
    pub fn scan_other_text<T>(&mut self, text: &str, scan: impl FnOnce(&mut Scanner) -> T) -> T {
        let mut inner = Scanner::new(text, self.depth);
        inner.descend();
        let scanned = scan(&mut inner);
        self.notes.problem = self.notes.problem.or(inner.notes.problem);
        self.notes.bash_syntax = self.notes.bash_syntax.or(inner.notes.bash_syntax);
        self.notes.too_deep |= inner.notes.too_deep;
        scanned
    }
}
