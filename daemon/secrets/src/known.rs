//! Finding values that are already known to be secrets, wherever they stand.

use aho_corasick::{AhoCorasick, MatchKind};
use memchr::memmem;

use crate::Span;
use crate::values::is_distinctive;

/// A shorter start of a secret gives little away, and would often match by chance.
const SHORTEST_START: usize = 4;
const SHORTEST_ANYWHERE: usize = 8;
const FEW: usize = 4;

#[derive(Default)]
pub struct KnownValues {
    values: Vec<String>,
    /// `None` if there are so few values that it would not repay building it.
    searcher: Option<AhoCorasick>,
}

impl KnownValues {
    pub fn new(mut values: Vec<String>) -> Self {
        values.retain(|value| !value.is_empty());
        let mut builder = AhoCorasick::builder();
        builder.match_kind(MatchKind::LeftmostLongest);
        let searcher = if values.len() <= FEW { None } else { builder.build(&values).ok() };
        Self { values, searcher }
    }

    /// For output that was made from the files that hold the values. Even a plain word counts there,
    /// unless it is short and shares its line.
    pub fn find_picked_out(&self, text: &str) -> Vec<Span> {
        let is_alone = |span: &Span| {
            let before = text[..span.start].trim_end_matches([' ', '"', '\'']);
            let after = text[span.end..].trim_start_matches([' ', '"', '\'', ';', ',', '\r']);
            (before.is_empty() || before.ends_with('\n'))
                && (after.is_empty() || after.starts_with('\n'))
        };
        let mut spans = self.occurrences(text);
        spans.retain(|span| span.len() >= SHORTEST_ANYWHERE || is_alone(span));
        spans
    }

    fn occurrences(&self, text: &str) -> Vec<Span> {
        let mut spans: Vec<Span> = Vec::new();
        if let Some(searcher) = &self.searcher {
            spans.extend(searcher.find_iter(text).map(|found| found.range()));
        } else {
            for value in &self.values {
                spans.extend(
                    memmem::find_iter(text.as_bytes(), value).map(|at| at..at + value.len()),
                );
            }
        }
        spans
    }

    /// The spans are in no order, and may overlap.
    pub fn find(&self, text: &str) -> Vec<Span> {
        if self.values.is_empty() {
            return Vec::new();
        }
        let is_whole_word = |span: &Span| {
            !text[..span.start].ends_with(char::is_alphanumeric)
                && !text[span.end..].starts_with(char::is_alphanumeric)
        };
        let mut spans = self.occurrences(text);
        spans.retain(|span| is_whole_word(span) || is_distinctive(&text[span.clone()]));
        // The daemon ends a shortened command with an ellipsis, which may stand in a secret.
        for cut in memmem::find_iter(text.as_bytes(), "…").take(100) {
            let before = text[..cut].trim_end_matches(' ');
            let longest = self.values.iter().filter_map(|value| start_at_end(value, before)).max();
            spans.extend(longest.map(|length| before.len() - length..before.len()));
        }
        spans
    }
}

/// The length of the longest start of `value` that `text` ends with.
fn start_at_end(value: &str, text: &str) -> Option<usize> {
    let mut lengths = (SHORTEST_START..value.len().min(200)).rev();
    lengths.find(|&length| value.get(..length).is_some_and(|start| text.ends_with(start)))
}
