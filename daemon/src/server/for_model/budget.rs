//! Cutting an answer to the size that clients pass on whole. Everything here is pure.

use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex_lite::Regex;

use crate::masking::markers;
use crate::support::wording::count;

pub const ANSWER_BYTES: usize = 24_000;
/// Claude Code cuts an error at 10,000 characters.
pub const ERROR_BYTES: usize = 9_500;
/// The id of a kept output follows it.
pub const NOTE_BEFORE_ID: &str = r#"ssh_output {"id": ""#;
const NOTE_BYTES: usize = 170;
/// With less than this for each, sections are not worth telling apart.
const SMALLEST_SHARE: usize = 380;
/// A cut moves this far to fall between lines.
const LINE_REACH: usize = 200;

/// The lines with which tools start the part about one command, step, host, file or log.
static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"^(\[\d+/\d+\] \$ |\[stderr\]\n|== (ok|FAILED) on \d|== \d+\. ssh_|[✓✗] /|=== \S.* ===\n)";
    Regex::new(pattern).expect("a tested pattern")
});

/// A line of ours that says what an answer leaves out.
pub fn first_note(text: &str) -> Option<&str> {
    let is_note = |line: &&str| {
        let is_gap =
            ["bytes in", "bytes clipped", "is repeated"].iter().any(|words| line.contains(words));
        line.starts_with("[… ") && is_gap && line.ends_with(']')
    };
    text.lines().find(is_note)
}

/// Where there are too many sections to show a part of each, the failed ones go first.
pub fn with_failures_first(text: String, limit: usize) -> String {
    let sections = sections(&text);
    if sections.len() * SMALLEST_SHARE <= limit {
        return text;
    }
    let (mut first, mut rest) = (String::new(), String::new());
    let mut is_first = true;
    for section in sections.into_iter().map(|section| &text[section]) {
        let heading = section.lines().next().unwrap_or_default();
        // A command's or a stream's section belongs to the one before it.
        if heading.starts_with(['=', '✓', '✗']) {
            is_first = ["✗", "== FAILED"].iter().any(|start| heading.starts_with(start))
                || [": failed", "(ERROR) ==="].iter().any(|end| heading.ends_with(end));
        }
        *if is_first { &mut first } else { &mut rest } += section;
    }
    first + &rest
}

/// Each section gets an equal share, or less if it needs less, so that none hides another.
pub fn fit(text: &str, limit: usize, id: &str) -> String {
    let mut sections = sections(text);
    if sections.len() * SMALLEST_SHARE > limit {
        sections = std::iter::once(0..text.len()).collect();
    }
    let mut room = limit;
    let mut share = limit;
    for (done, length) in sections.iter().map(Range::len).sorted().enumerate() {
        share = room / (sections.len() - done);
        if length > share {
            break;
        }
        room -= length;
    }
    let mut fitted = String::new();
    for section in sections {
        if section.len() <= share {
            fitted += &text[section];
            continue;
        }
        let kept = share - NOTE_BYTES;
        let head_ends = cut_before(text, section.start + kept * 2 / 3, kept / 3);
        let tail_starts = cut_after(text, section.end - kept / 3, kept / 6);
        fitted += &text[section.start..head_ends];
        fitted += &note(text, head_ends..tail_starts, id);
        fitted += &text[tail_starts..section.end];
    }
    fitted
}

fn sections(text: &str) -> Vec<Range<usize>> {
    let mut starts = vec![0];
    let mut position = 0;
    for line in text.split_inclusive('\n') {
        if line.starts_with(['[', '=', '✓', '✗']) && HEADING.is_match(line) {
            starts.push(position);
        }
        position += line.len();
    }
    starts.into_iter().chain([text.len()]).tuple_windows().map(|(start, end)| start..end).collect()
}

/// A line that says what is left out, and how to get it.
pub fn note(text: &str, left_out: Range<usize>, id: &str) -> String {
    let newline = if text[..left_out.start].ends_with('\n') { "" } else { "\n" };
    format!(
        "{newline}[… {} bytes in {} left out. {NOTE_BEFORE_ID}{id}\", \"offset\": {}}} reads them, and a query searches them …]\n",
        left_out.len(),
        count(text[left_out.clone()].lines().count() as u64, "line"),
        left_out.start
    )
}

/// The best place for a cut at `position`, or up to `reach` bytes before it.
pub fn cut_before(text: &str, position: usize, reach: usize) -> usize {
    let position = text.floor_char_boundary(position);
    let earliest = text.floor_char_boundary(position.saturating_sub(reach.min(LINE_REACH)));
    match text[earliest..position].rfind('\n') {
        Some(newline) => earliest + newline + 1,
        None => marker_around(text, position).map_or(position, |marker| marker.start),
    }
}

pub fn cut_after(text: &str, position: usize, reach: usize) -> usize {
    let position = text.ceil_char_boundary(position);
    let latest = text.floor_char_boundary(position + reach.min(LINE_REACH));
    match text[position..latest].find('\n') {
        Some(newline) => position + newline + 1,
        None => marker_around(text, position).map_or(position, |marker| marker.end),
    }
}

fn marker_around(text: &str, position: usize) -> Option<Range<usize>> {
    const MARKER_BYTES: usize = 24;
    let start = text.floor_char_boundary(position.saturating_sub(MARKER_BYTES));
    let near = &text[start..text.ceil_char_boundary(position + MARKER_BYTES)];
    let mut spans = markers(near).map(|(span, _)| start + span.start..start + span.end);
    spans.find(|span| span.start < position && position < span.end)
}

#[test]
fn any_answer_fits_and_keeps_every_heading_and_whole_markers() {
    let mut random = fastrand::Rng::with_seed(4);
    let pieces = ["é", "word ", "\n", "[[secret:0123456789ab]]", "漢字"];
    for _ in 0..100 {
        let (mut text, total) = (String::new(), random.usize(1..24));
        let kinds = random.usize(1..=pieces.len());
        for number in 0..total {
            text += &format!("[{number}/{total}] $ command\n");
            let length = [3, 300, 3000][random.usize(..3)];
            text.extend((0..length).map(|_| pieces[pieces.len() - 1 - random.usize(..kinds)]));
            text += "\n";
        }
        let fitted = fit(&text, ERROR_BYTES, "o12345678");
        assert!(fitted.len() <= ERROR_BYTES, "{}", fitted.len());
        assert_eq!(fitted.matches("] $ command\n").count(), total);
        assert_eq!(fitted.matches("[[").count(), fitted.matches("[[secret:0123456789ab]]").count());
    }
}
