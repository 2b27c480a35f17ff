//! `ssh_output`, which reads or searches the whole text of an answer that was cut.

use std::fmt::Write;

use anyhow::{Context, ensure};
use regex_lite::{Regex, RegexBuilder};
use ssh_mcp_protocol::tools::output::Output;

use super::cutting::{cut_after, cut_before, note};
use super::parts::Report;
use super::render::MODEL_BYTES;
use crate::call::Session;
use crate::support::threads::off_thread;
use crate::support::wording::count;

/// It leaves room for our own lines.
const PAGE_BYTES: usize = MODEL_BYTES - 1000;
/// How much of a long line is shown on each side of a match.
const AROUND_MATCH: usize = 300;

pub async fn rest_of_answer(call: Output, session: &Session) -> anyhow::Result<Report> {
    let Output { id, offset, query } = call;
    let text = session.outputs.lock().get(&id).with_context(|| {
        format!("this session has no output {id:?}; only its latest cut answers are kept")
    })?;
    ensure!(offset <= text.len(), "bad argument `offset`: the output has {} bytes", text.len());
    let start = cut_before(&text, offset, 0);
    let pattern = query.filter(|query| !query.is_empty()).map(|query| {
        RegexBuilder::new(&query).case_insensitive(true).build().context("bad argument `query`")
    });
    let pattern = pattern.transpose()?;
    let answer = off_thread(move || match pattern {
        Some(pattern) => search(&text, start, &pattern),
        None => page(&text, start, &id),
    });
    Ok(Report::new(answer.await))
}

fn page(text: &str, start: usize, id: &str) -> String {
    if text.len() - start <= PAGE_BYTES {
        return text[start..].to_owned();
    }
    let end = cut_before(text, start + PAGE_BYTES, PAGE_BYTES);
    format!("{}{}", &text[start..end], note(text, end..text.len(), id))
}

fn search(text: &str, start: usize, pattern: &Regex) -> String {
    let mut shown = String::new();
    let mut matches: u64 = 0;
    let mut first_left_out: Option<usize> = None;
    let mut position = start;
    for line in text[start..].split_inclusive('\n') {
        let bare = line.trim_end_matches(['\r', '\n']);
        if let Some(found) = pattern.find(bare) {
            matches += 1;
            let from = cut_before(bare, found.start().saturating_sub(AROUND_MATCH), 0);
            let to = cut_after(bare, found.start() + AROUND_MATCH, 0);
            if first_left_out.is_none() && shown.len() + to - from < PAGE_BYTES {
                let (before, after) = (ellipsis(from > 0), ellipsis(to < bare.len()));
                let _ = writeln!(shown, "{}: {before}{}{after}", position + from, &bare[from..to]);
            } else {
                first_left_out.get_or_insert(position);
            }
        }
        position += line.len();
    }
    let mut heading = format!("{}, each after its offset", count(matches, "matching line"));
    if let Some(offset) = first_left_out {
        let _ = write!(heading, "; for those that did not fit, repeat with offset {offset}");
    }
    format!("{heading}\n{shown}")
}

fn ellipsis(is_cut: bool) -> &'static str {
    if is_cut { "…" } else { "" }
}
