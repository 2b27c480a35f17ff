//! The parts of a search's report.

use std::fmt::Write;

use ssh_mcp_protocol::tools::logs::{Line, SearchResult};

use super::since::Window;
use crate::report::{Body, Part};
use crate::support::wording::count;

pub fn parts(result: &SearchResult) -> Vec<Part> {
    let mut parts = vec![Part::text(opening(result) + "\n")];
    let show = |Line { line, text, context, .. }: &Line| {
        format!("{line}{}{text}\n", if *context { '-' } else { ':' })
    };
    let lines = result.lines.as_deref().unwrap_or_default();
    for of_file in lines.chunk_by(|one, other| one.file == other.file) {
        let heading = format!("=== {} ===\n", result.source.as_ref().unwrap_or(&of_file[0].file));
        parts.push(Part::new(heading, Body::Text(of_file.iter().map(show).collect())));
    }
    let mut text = String::new();
    for (remark, files) in [
        ("Unreadable", &result.files_unreadable),
        (
            "Not all UTF-8, so words in another encoding or format cannot match",
            &result.files_not_utf8,
        ),
        (
            "Some lines were not filtered by time, since they carry no date that is certain",
            &result.files_undated,
        ),
        ("Shown only in part", &result.files_cut),
    ] {
        for file in files {
            let _ = writeln!(text, "{remark}: {file}");
        }
    }
    for note in &result.notes {
        let _ = writeln!(text, "{note}");
    }
    parts.push(Part::text(text));
    parts
}

/// It says "No match" only if everything was read.
fn opening(result: &SearchResult) -> String {
    let searched = count(result.files_searched as u64, "log");
    if result.matches == 0 {
        return if result.files_searched == 0 {
            "Nothing was read in full, so the query may still match.".to_owned()
        } else if result.complete && result.matches_too_old > 0 {
            format!("Only matches with older stamps in {searched}.")
        } else if result.complete {
            format!("No match in {searched}.")
        } else {
            format!(
                "The search is incomplete. It found nothing in what it could read of {searched}."
            )
        };
    }
    if let Some(counts) = &result.counts {
        let least = if result.complete { "" } else { "At least " };
        let each: String = counts.iter().map(|(file, count)| format!("\n{count} {file}")).collect();
        return format!(
            "{least}{} in {searched}:{each}",
            count(result.matches as u64, "matching line")
        );
    }
    match &result.files {
        Some(files) => format!("{} of {searched} match:\n{}", files.len(), files.join("\n")),
        None => {
            let matching = result.lines.iter().flatten().filter(|line| !line.context).count();
            format!("{} in {searched}:", count(matching as u64, "matching line"))
        }
    }
}

pub fn window_note(window: &Window, matches_too_old: usize) -> String {
    let mut note = format!("Searched from {}.", window.start.strftime("%F %T %:z"));
    if matches_too_old > 0 {
        let _ =
            write!(note, " Left out as older: {}.", count(matches_too_old as u64, "matching line"));
    }
    note
}
