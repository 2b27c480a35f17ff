//! `ssh_file_read`.

use std::ops::Range;

use anyhow::ensure;
use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use ssh_mcp_classify::fold;
use ssh_mcp_protocol::tools::files::{Encoding, FileRead};

use crate::inspect::Reader;
use crate::inspect::files::{ReadPart, Visit, as_text, content, read_script, visits};
use crate::masking::Mask;
use crate::plan::{Opened, RunAs, Step};
use crate::report::{Body, Part, Report};
use crate::run::outcome::Outcome;
use crate::support::threads::off_thread_if_large;
use crate::tools::Tool;

/// Some versions of sed take no higher line number.
const LAST_LINE: u64 = i32::MAX as u64;
/// More than the longest private key has.
const MARGIN_LINES: u64 = 120;

/// One file's content as the answer shows it, and how many bytes were read.
struct Shown {
    text: String,
    bytes: usize,
}

#[async_trait]
impl Tool for FileRead {
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step> {
        let paths = host.paths(&self.path).await?;
        ensure!(self.limit != Some(0), "bad argument `limit`: it must be 1 or more");
        let opened = |path: &String| Opened {
            path: path.clone(),
            is_glob: false,
            follows_links_inside: false,
        };
        let opens = paths.iter().map(opened).collect();
        Ok(Step::read_files(paths.join(", "), RunAs::from_sudo(self.sudo), opens))
    }

    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report> {
        let host = outcome.into_reader()?;
        let paths = host.paths(&self.path).await?;
        // The lines around a range show whether it lies inside a secret, such as a private key.
        let margin = if host.mask().detects() { MARGIN_LINES } else { 0 };
        let output = host.query(&read_script(&host, &paths, part(self, margin))).await?;
        for visit in visits(&output) {
            visit.check(&host)?;
        }
        for (path, visit) in paths.iter().zip(visits(&output)) {
            if let (ReadPart::Whole, Ok(whole)) =
                (part(self, margin), content(Some(&visit), &output))
            {
                host.memory(|memory| memory.remember_text(path, whole));
            }
        }
        let (call, mask) = (self.clone(), host.mask().clone());
        let answer = off_thread_if_large(output.bytes(), move || {
            let visits: Vec<Visit<'_>> = visits(&output).collect();
            let results = paths.iter().enumerate().map(|(index, path)| {
                let read = content(visits.get(index), &output)?;
                show(&call, read, wanted(&call, read, margin), &mask, &fold(path))
            });
            report(&paths, results.collect())
        });
        Ok(answer.await)
    }
}

fn part(call: &FileRead, margin: u64) -> ReadPart {
    let first = call.offset.unwrap_or(1).clamp(1, LAST_LINE);
    let last = call.limit.map(|limit| first.saturating_add(limit - 1).saturating_add(margin));
    if first == 1 && last.is_none() {
        return ReadPart::Whole;
    }
    let last = last.map(|last| last.min(LAST_LINE));
    ReadPart::Lines { first: first.saturating_sub(margin).max(1), last }
}

/// Where the lines that were asked for lie in those that were read.
fn wanted(call: &FileRead, read: &[u8], margin: u64) -> Range<usize> {
    let lines_before = call.offset.unwrap_or(1).saturating_sub(1).min(margin) as usize;
    let mut lengths = read.split_inclusive(|&byte| byte == b'\n').map(<[u8]>::len);
    let start: usize = lengths.by_ref().take(lines_before).sum();
    match call.limit {
        Some(limit) => start..start + lengths.take(limit as usize).sum::<usize>(),
        None => start..read.len(),
    }
}

fn show(
    call: &FileRead,
    read: &[u8],
    wanted: Range<usize>,
    mask: &Mask,
    path: &str,
) -> anyhow::Result<Shown> {
    let bytes = &read[wanted.clone()];
    let text = if call.binary || call.encoding == Some(Encoding::Base64) {
        ensure!(
            !mask.is_on() || mask.secrets_in(&String::from_utf8_lossy(read), path).is_empty(),
            "it holds a secret, which base64 cannot mask; read it as text, copy it with ssh_copy, \
             or ask the person with reveal: true"
        );
        BASE64_STANDARD.encode(bytes)
    } else if let ReadPart::Lines { first, .. } = part(call, 0)
        && bytes.is_empty()
    {
        format!("(the file has no line {first})")
    } else {
        as_text(bytes)?;
        mask.part_of_bytes(read, wanted, Some(path))
    };
    Ok(Shown { text, bytes: bytes.len() })
}

fn report(paths: &[String], mut results: Vec<anyhow::Result<Shown>>) -> Report {
    if let [path] = paths {
        return match results.remove(0) {
            Ok(shown) => Report::new(shown.text),
            Err(reason) => Report::error(format!("cannot read {path}: {reason}")),
        };
    }
    let read = results.iter().flatten().count();
    let mut parts = vec![Part::text(format!("Read {read}/{} files:\n", paths.len()))];
    for (path, result) in paths.iter().zip(results) {
        parts.push(match result {
            Ok(Shown { text, bytes }) => {
                Part::new(format!("\n✓ {path} ({bytes} bytes)\n"), Body::Text(text))
            }
            Err(reason) => Part::failure(format!("\n✗ {path}\n"), reason),
        });
    }
    Report::of(parts).error_if(read == 0)
}
