//! `ssh_log_tail`.

use anyhow::bail;
use async_trait::async_trait;
use ssh_mcp_host::reading;
use ssh_mcp_protocol::tools::logs::{End, LogTail};

use super::marks::Mark;
use super::skipped::Skipped;
use super::{LogKind, Logs, MAX_BYTES, VisitedLog, lines};
use crate::inspect::files::{Visit, as_text, visits};
use crate::inspect::{Output, Reader};
use crate::masking::Mask;
use crate::plan::{RunAs, Step};
use crate::report::{Body, Part, Report};
use crate::run::outcome::Outcome;
use crate::support::threads::off_thread_if_large;
use crate::support::wording::count;
use crate::tools::Tool;

const DEFAULT_LINES: u64 = 100;
const MAX_LINES: u64 = 100_000;
const MAX_LINE_CHARACTERS: usize = 16_000;
/// What `log_tail.sh` sends in place of a run of NUL.
const NUL_RUN: u8 = 0xff;
/// BusyBox's `tail` may start in the middle of a line once it has this many bytes to print.
const BUSYBOX_LOOK_BACK: usize = 15 << 16;
/// Docker cuts a longer line into records of 16 KiB.
const DOCKER_RECORD_BYTES: usize = 16_000;

struct Tail {
    lines: Vec<String>,
    /// How the lines differ from the log's.
    notes: Vec<String>,
}

#[async_trait]
impl Tool for LogTail {
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step> {
        let logs = Logs::named(host, &self.path, &self.container, &self.unit).await?;
        Ok(Step::read_files(logs.summary(), RunAs::from_sudo(self.sudo), logs.opened(false)))
    }

    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report> {
        let host = outcome.into_reader()?;
        let logs = Logs::named(&host, &self.path, &self.container, &self.unit).await?;
        let wanted = self.lines.unwrap_or(DEFAULT_LINES).min(MAX_LINES) as usize;
        let script = || {
            let edge = lines::edge_bytes(MAX_LINE_CHARACTERS);
            logs.script(reading::LOG_TAIL, &host)
                .set("edge", edge)
                .set("wanted", wanted)
                .set("reads_all", false)
        };
        // Most logs are plain text and need only `tail`. The others are read again, with more care.
        let quick = script().set("trusts_names", true);
        let mut output = host.query(&quick.keeping(MAX_BYTES + MAX_BYTES / 16)).await?;
        if !is_plain_text(&output) {
            output = host.query(&script()).await?;
        }
        let mut is_in_doubt =
            logs.kind != LogKind::Unit && visits(&output).any(|log| may_lack_lines(&log, wanted));
        if is_in_doubt && let Ok(whole) = host.query(&script().set("reads_all", true)).await {
            (output, is_in_doubt) = (whole, false);
        }
        off_thread_if_large(output.bytes(), move || {
            let visited = logs.visited(&host, &output)?;
            report(&logs, &visited, &output, wanted, is_in_doubt, host.mask())
        })
        .await
    }
}

fn is_plain_text(output: &Output) -> bool {
    let mut raw = visits(output).filter_map(|log| log.find(Mark::Raw.as_ref()));
    output.exit.is_some()
        && raw
            .all(|section| section.data.len() < BUSYBOX_LOOK_BACK && as_text(&section.data).is_ok())
}

/// `log_tail.sh` looks back only so far. That gives too few lines only if they are long or hold NUL.
fn may_lack_lines(log: &Visit<'_>, wanted: usize) -> bool {
    let Some(lines) =
        log.find(Mark::Lines.as_ref()).filter(|_| log.find(Mark::Overflow.as_ref()).is_none())
    else {
        return false;
    };
    let mut lines = lines.data.split_inclusive(|&byte| byte == b'\n');
    lines.clone().count() <= wanted
        && lines.any(|line| line.len() >= DOCKER_RECORD_BYTES || line.contains(&NUL_RUN))
}

/// `is_in_doubt` says that the logs which may lack lines could not be read from their start.
fn report(
    logs: &Logs,
    visited: &[VisitedLog<'_>],
    output: &Output,
    wanted: usize,
    is_in_doubt: bool,
    mask: &Mask,
) -> anyhow::Result<Report> {
    let mut parts = Vec::new();
    let mut has_read_any = false;
    for log in visited.iter().filter(|log| !log.is_skipped()) {
        let name = log.source().unwrap_or_else(|| log.visit.path.clone());
        match last_lines(log, output, wanted, mask) {
            Err(reason) if visited.len() == 1 => bail!("cannot read {name}: {reason}"),
            Err(reason) => parts.push(Part::failure(format!("=== {name} (ERROR) ===\n"), reason)),
            Ok(Tail { lines, mut notes }) => {
                if is_in_doubt && may_lack_lines(&log.visit, wanted) {
                    notes.push("There may be older lines; the log could not be read from its start in time.".into());
                }
                has_read_any = true;
                let is_the_one_named = visited.len() == 1 && logs.names == [&*name];
                let mut heading = String::new();
                if !is_the_one_named {
                    heading = format!("=== {name} ({}) ===\n", count(lines.len() as u64, "line"));
                }
                if lines.is_empty() && notes.is_empty() {
                    heading += "(empty log)\n";
                }
                heading.extend(notes.iter().map(|note| format!("[{note}]\n")));
                parts.push(Part::new(
                    heading,
                    Body::Log(lines.into_iter().map(|line| line + "\n").collect()),
                ));
            }
        }
    }
    parts.extend(
        Skipped::among(visited, output).notes().into_iter().map(|note| Part::text(note + "\n")),
    );
    if output.exit.is_none() {
        parts.push(Part::text(
            "The host's answer was cut short, and later files were not read; narrow the path.\n",
        ));
    }
    Ok(Report::of(parts).error_if(!has_read_any))
}

fn last_lines(
    log: &VisitedLog<'_>,
    output: &Output,
    wanted: usize,
    mask: &Mask,
) -> Result<Tail, String> {
    if let Some(reason) = log.why_unread() {
        return Err(reason);
    }
    let raw = log.find(Mark::Raw).map(|raw| &raw.data[..]);
    let bytes = match raw.or_else(|| log.delivered(End::End)) {
        Some(bytes) if !log.has(Mark::Failed) => bytes,
        _ => return Err(output.failure().to_string()),
    };
    let mut tail = Tail::of(bytes, wanted, mask, &log.visit.path);
    if let Some(said) = log.complaints() {
        if tail.lines.is_empty() {
            return Err(said);
        }
        tail.notes.push(format!("These may not be the last lines: {said}."));
    }
    if log.has(Mark::Overflow) && tail.lines.len() < wanted {
        let kept = count(tail.lines.len() as u64, "line");
        tail.notes.push(format!(
            "Only the newest {kept} fit into the answer's 4 MiB; older ones were left out."
        ));
    }
    Ok(tail)
}

impl Tail {
    fn of(bytes: &[u8], wanted: usize, mask: &Mask, file: &str) -> Self {
        // NUL after the last newline is no line.
        let ends_in_nul = bytes.ends_with(&[b'\n', NUL_RUN, b'\n']) || bytes == [NUL_RUN, b'\n'];
        let bytes = &bytes[..bytes.len() - usize::from(ends_in_nul)];
        let without_nul: Vec<u8> = bytes.iter().copied().filter(|&byte| byte != NUL_RUN).collect();
        let text = String::from_utf8_lossy(&without_nul);
        let all: Vec<&str> = text.split_terminator('\n').collect();
        let mut lines = Vec::new();
        let mut is_shortened = false;
        for &line in &all[all.len().saturating_sub(wanted)..] {
            let (shown, is_cut) = lines::shortened(line, MAX_LINE_CHARACTERS, mask, file);
            is_shortened |= is_cut;
            lines.push(shown);
        }
        let mut notes = Vec::new();
        if without_nul.len() < bytes.len() {
            notes.push("NUL bytes were left out. They come from copytruncate, a crash, or an encoding such as UTF-16.".into());
        }
        if str::from_utf8(&without_nul).is_err()
            && lines.iter().any(|line| line.contains(char::REPLACEMENT_CHARACTER))
        {
            notes.push("Bytes that are not UTF-8 are shown as \u{fffd}; the log may have another encoding.".into());
        }
        if is_shortened {
            notes
                .push(format!("Lines of over {MAX_LINE_CHARACTERS} characters lost their middle."));
        }
        Self { lines, notes }
    }
}
