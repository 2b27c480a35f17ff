//! Cutting a text to a budget, so that no section hides another. Everything here is pure.

use std::ops::Range;

use itertools::Itertools;

use crate::masking::markers;
use crate::support::wording::count;

/// The id of a kept output follows it.
pub const NOTE_BEFORE_ID: &str = r#"ssh_output {"id": ""#;
const NOTE_BYTES: usize = 170;
/// With less than this for each, sections are not worth telling apart.
const SMALLEST_SHARE: usize = 380;
/// A cut moves this far to fall between lines.
const LINE_REACH: usize = 200;

/// It lasts until the next one starts.
pub struct Section {
    pub start: usize,
    pub has_failed: bool,
}

/// Finds one of our notes of a cut in what a model wants to write.
pub fn first_note(text: &str) -> Option<&str> {
    let is_note = |line: &&str| {
        let is_gap =
            ["bytes in", "bytes clipped", "is repeated"].iter().any(|words| line.contains(words));
        line.starts_with("[… ") && is_gap && line.ends_with(']')
    };
    text.lines().find(is_note)
}

/// Each section gets an equal share, or less if it needs less, so that none hides another.
pub fn fit(text: &str, sections: &[Section], limit: usize, id: &str) -> String {
    let ends = starts(sections, limit / SMALLEST_SHARE).into_iter().chain([text.len()]);
    let sections: Vec<Range<usize>> = ends.tuple_windows().map(|(start, end)| start..end).collect();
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

/// Where the sections start that get a share. If there are more than `most`, the first failed ones
/// keep theirs, and what lies between two of those counts as one.
fn starts(sections: &[Section], most: usize) -> Vec<usize> {
    if sections.len() <= most {
        return sections.iter().map(|section| section.start).collect();
    }
    let failed = sections.iter().positions(|section| section.has_failed);
    let edges = failed.flat_map(|index| [index, index + 1]).filter_map(|index| sections.get(index));
    std::iter::once(0).chain(edges.map(|section| section.start)).dedup().take(most).collect()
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
        let mut sections = Vec::new();
        for number in 0..total {
            sections.push(Section { start: text.len(), has_failed: false });
            text += &format!("[{number}/{total}] $ command\n");
            let length = [3, 300, 3000][random.usize(..3)];
            text.extend((0..length).map(|_| pieces[pieces.len() - 1 - random.usize(..kinds)]));
            text += "\n";
        }
        let fitted = fit(&text, &sections, 9_500, "o12345678");
        assert!(fitted.len() <= 9_500, "{}", fitted.len());
        assert_eq!(fitted.matches("] $ command\n").count(), total);
        assert_eq!(fitted.matches("[[").count(), fitted.matches("[[secret:0123456789ab]]").count());
    }
}

#[test]
fn among_too_many_sections_the_failed_ones_show_and_all_keep_their_order() {
    let (mut text, mut sections) = (String::new(), Vec::new());
    for number in 0..400 {
        sections.push(Section { start: text.len(), has_failed: number % 90 == 45 });
        text += &format!("{number}\n{}\n", "x".repeat(200));
    }
    let fitted = fit(&text, &sections, 9_500, "o12345678");
    let shown: Vec<u32> = fitted.lines().filter_map(|line| line.parse().ok()).collect();
    assert!(fitted.len() <= 9_500 && shown.is_sorted(), "{shown:?}");
    assert!([45, 135, 225, 315].iter().all(|failed| shown.contains(failed)), "{shown:?}");
}
