//! From what `log_search.sh` printed to the result of a search.

use anyhow::bail;
use ssh_mcp_protocol::tools::logs::{End, Line, SearchResult};

use super::marks::{Mark, Unreadable};
use super::skipped::Skipped;
use super::{LogKind, VisitedLog, lines};
use crate::inspect::Output;
use crate::masking::Mask;
use crate::support::wording::count;

pub const MAX_LINE_CHARACTERS: usize = 2000;
/// How much of a log's end is searched after the whole of it has timed out.
pub const END_LINES: usize = 20_000;

/// Which matches of each log are wanted.
#[derive(Clone, Copy)]
pub struct Keep {
    pub matches: usize,
    pub context: u64,
    pub from: End,
}

/// One line from `grep -n`.
struct Printed<'a> {
    number: u64,
    text: &'a str,
    is_context: bool,
    /// It was kept because its age is unknown.
    is_undated: bool,
}

pub fn gather(
    kind: LogKind,
    visited: &[VisitedLog<'_>],
    output: &Output,
    keep: Keep,
    names_only: bool,
    mask: &Mask,
) -> anyhow::Result<SearchResult> {
    let mut result = SearchResult::default();
    let mut lines = Vec::new();
    let mut files = Vec::new();
    for log in visited.iter().filter(|log| !log.is_skipped()) {
        let path = &log.visit.path;
        result.source = log.source();
        if let Some(reason) = log.why_unread() {
            let matched_nothing = log.unreadable() == Some(Unreadable::Unmatched);
            if visited.len() == 1 && (kind == LogKind::Container || matched_nothing) {
                bail!("cannot search {path}: {reason}");
            }
            result.files_unreadable.push(format!("{path}: {reason}"));
        } else {
            let found = add_log(&mut result, log, keep, names_only, mask);
            if !found.is_empty() {
                files.push(path.clone());
            }
            lines.extend(found);
        }
    }
    add_omissions(&mut result, Skipped::among(visited, output), output);
    if names_only {
        result.matches = files.len();
        result.files = Some(files);
    } else {
        result.matches = lines.len();
        result.lines = Some(lines);
    }
    Ok(result)
}

/// For a search that counts, in which each log gives one line whose number is its count.
pub fn take_counts(result: &mut SearchResult) {
    let lines = result.lines.take().unwrap_or_default();
    result.matches = lines.iter().map(|line| line.line as usize).sum();
    result.counts = Some(lines.into_iter().map(|line| (line.file, line.line)).collect());
}

/// Gives the wanted lines of one log, and records in `result` how far they can be trusted.
fn add_log(
    result: &mut SearchResult,
    log: &VisitedLog<'_>,
    keep: Keep,
    names_only: bool,
    mask: &Mask,
) -> Vec<Line> {
    let path = &log.visit.path;
    let Some(bytes) = log.delivered(keep.from) else {
        result.files_unreadable.push(format!("{path}: the host did not finish searching it"));
        return Vec::new();
    };
    let text = String::from_utf8_lossy(bytes);
    let (printed, has_more) = kept(&text, keep);
    let has_overflowed = log.has(Mark::Overflow);

    // Programs complain when the search stops reading because it has enough.
    let has_stopped_early = keep.from == End::Start && (has_more || has_overflowed);
    match log.complaints().filter(|_| !has_stopped_early) {
        None => result.files_searched += 1,
        Some(said) if log.has(Mark::EndSearched) => result.files_unreadable.push(format!(
            "{path}: {said}; its last {END_LINES} lines were then searched by themselves"
        )),
        Some(said) => result.files_unreadable.push(format!("{path}: {said}")),
    }
    if let Some(older) = log.find(Mark::Older) {
        result.matches_too_old += older.word::<u32>(0).unwrap_or(0) as usize;
        if let Some(in_doubt @ 1..) = older.word::<u64>(1) {
            result.notes.push(format!(
                "{path} has stamps with no zone. Read as the host's time, they left out {}. If it is kept in another zone, repeat with `since` a day earlier.",
                count(in_doubt, "matching line")
            ));
        }
    }

    let is_numbered = !log.has(Mark::Unnumbered);
    if !is_numbered {
        result.notes.push(format!(
            "The lines of {path} are from its end; their numbers are unknown and given as 0."
        ));
    }
    let mut is_shortened = false;
    let mut found = Vec::new();
    for line in &printed {
        let (shown, is_cut) = lines::shortened(line.text, MAX_LINE_CHARACTERS, mask, path);
        is_shortened |= is_cut;
        found.push(Line {
            file: path.clone(),
            line: if is_numbered { line.number } else { 0 },
            text: shown,
            context: line.is_context,
        });
    }

    if printed.iter().any(|line| line.is_undated) {
        result.files_undated.push(path.clone());
    }
    if log.has(Mark::OtherBytes)
        || found.iter().any(|line| line.text.contains(char::REPLACEMENT_CHARACTER))
    {
        result.files_not_utf8.push(path.clone());
    }
    result.truncated |= has_overflowed;
    if !names_only {
        result.limited |= has_more;
        if has_more || has_overflowed || is_shortened {
            result.files_cut.push(path.clone());
        }
        if is_shortened {
            result.notes.push(format!(
                "In {path}, lines of over {MAX_LINE_CHARACTERS} characters lost their middle."
            ));
        }
    }
    found
}

fn add_omissions(result: &mut SearchResult, skipped: Skipped, output: &Output) {
    if result.limited {
        result.notes.push("There are more matches than maxMatches keeps.".into());
    }
    if result.truncated {
        result
            .notes
            .push("Matches were left out to fit the answer into 4 MiB; narrow the query.".into());
    }
    if output.exit.is_none() {
        result.truncated = true;
        result.notes.push(
            "The host's answer was cut short, and later files were not searched; narrow the path."
                .into(),
        );
    }
    result.notes.extend(skipped.notes());
    result.complete = !result.truncated
        && !result.limited
        && result.files_unreadable.is_empty()
        && result.files_not_utf8.is_empty()
        && skipped.over_limit.count == 0;
    result.files_skipped = skipped.too_old.count.saturating_add(skipped.over_limit.count);
    result.files_too_old = skipped.too_old.names;
    result.files_over_limit = skipped.over_limit.names;
}

fn parse(line: &str) -> Option<Printed<'_>> {
    let (number, rest) = line.split_at(line.find([':', '-'])?);
    Some(Printed {
        number: number.trim_start_matches('?').parse().ok()?,
        text: &rest[1..],
        is_context: rest.starts_with('-'),
        is_undated: number.starts_with('?'),
    })
}

/// The wanted matches in grep's output, with their context, and whether there were more.
fn kept(printed: &str, keep: Keep) -> (Vec<Printed<'_>>, bool) {
    let mut lines: Vec<Printed<'_>> = printed.lines().filter_map(parse).collect();
    let all: Vec<u64> =
        lines.iter().filter(|line| !line.is_context).map(|line| line.number).collect();
    let wanted = match keep.from {
        End::Start => &all[..all.len().min(keep.matches)],
        End::End => &all[all.len().saturating_sub(keep.matches)..],
    };
    lines.retain(|line| {
        let reach = if line.is_context { keep.context } else { 0 };
        let nearest = wanted.partition_point(|&number| number.saturating_add(reach) < line.number);
        wanted.get(nearest).is_some_and(|number| number.abs_diff(line.number) <= reach)
    });
    (lines, wanted.len() < all.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wanted_end_is_kept_with_its_context() {
        let printed = "1-a\n2:b\n3-c\n--\n7-d\n8:e: -\n9:f\n10-g\n";
        for (from, matches, expected, limited) in [
            (End::Start, 1, vec![1, 2, 3], true),
            (End::End, 2, vec![7, 8, 9, 10], true),
            (End::End, 1, vec![9, 10], true),
            (End::End, 3, vec![1, 2, 3, 7, 8, 9, 10], false),
        ] {
            let (lines, more) = kept(printed, Keep { matches, context: 1, from });
            assert_eq!((lines.iter().map(|line| line.number).collect(), more), (expected, limited));
        }
    }
}
