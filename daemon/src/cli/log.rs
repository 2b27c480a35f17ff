//! `sshmcpd log`: prints, follows or verifies the audit log.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime, civil};
use ssh_mcp_classify::Class;
use ssh_mcp_protocol::paths::Paths;
use ssh_mcp_protocol::text::{printable, printable_json};

use super::{print, try_print};
use crate::audit::entry::Entry;
use crate::audit::{DecidedBy, Decision, Ending, log};

const FOLLOW_INTERVAL: Duration = Duration::from_millis(200);
/// With `-n`, this many more are held, since some may turn out to be the starts of later ones.
const SPARE_LINES: usize = 1000;

#[derive(clap::Args)]
pub struct Log {
    /// Only calls through this profile, or to an address that contains this
    #[arg(long, visible_alias = "host")]
    profile: Option<String>,
    /// Only calls of this tool
    #[arg(long)]
    tool: Option<String>,
    /// Only this class: read, change, opaque, destructive or final
    #[arg(long)]
    class: Option<Class>,
    /// Only this decision
    #[arg(long)]
    decision: Option<Decision>,
    /// Only calls of this session
    #[arg(long)]
    session: Option<u64>,
    /// Only calls since a time: 30m, 2h, 7d, 2026-01-31 or "2026-01-31 14:00"
    #[arg(long, value_parser = parse_since)]
    since: Option<Timestamp>,
    /// Only calls that were no reads, once each
    #[arg(long)]
    changes: bool,
    /// Only the last N entries
    #[arg(short = 'n', long, value_name = "N")]
    lines: Option<usize>,
    /// Keep printing entries as they are added
    #[arg(short, long)]
    follow: bool,
    /// Print the JSON lines as stored
    #[arg(long)]
    json: bool,
    /// Check the hash chain of every file; exit 1 if it is broken
    #[arg(long, exclusive = true)]
    verify: bool,
}

/// Reads a timestamp with an offset, a span before now, or a date and time in the local zone.
fn parse_since(text: &str) -> Result<Timestamp, jiff::Error> {
    if let Ok(timestamp) = text.parse::<Timestamp>() {
        return Ok(timestamp);
    }
    // jiff would take 10:00:00, which is meant as a time of day, for ten hours.
    if let Ok(span) = text.parse::<Span>()
        && !text.contains(':')
        && let Ok(time) = ZonedDateTime::now().checked_sub(span.abs())
    {
        return Ok(time.timestamp());
    }
    let local: civil::DateTime = text.parse()?;
    Ok(local.to_zoned_datetime(TimeZone::system())?.timestamp())
}

impl Log {
    pub async fn run(self, paths: &Paths) -> anyhow::Result<ExitCode> {
        if self.verify {
            return verify(paths);
        }
        let mut position = Position::default();
        let mut last_lines: VecDeque<(Option<Entry>, String)> = VecDeque::new();
        self.read_from(&paths.state, &mut position, |entry, line| {
            if self.changes {
                // A call that has ended is shown by its last line alone.
                let is_its_start = |(start, _): &(Option<Entry>, _)| {
                    start.as_ref().is_some_and(|start| entry.ends(start))
                };
                last_lines
                    .iter()
                    .rposition(is_its_start)
                    .and_then(|index| last_lines.remove(index));
            }
            if !self.changes || !is_told_by_its_steps(&entry) {
                last_lines.push_back((self.changes.then_some(entry).filter(Entry::is_start), line));
            }
            if self.lines.is_some_and(|limit| last_lines.len() > limit.saturating_add(SPARE_LINES))
            {
                last_lines.pop_front();
            }
        })?;
        let skipped = last_lines.len().saturating_sub(self.lines.unwrap_or(usize::MAX));
        for (_, line) in last_lines.into_iter().skip(skipped) {
            let has_reader = try_print(&line);
            if !has_reader {
                return Ok(ExitCode::SUCCESS);
            }
        }
        if self.follow {
            self.print_new_entries(&paths.state, position).await?;
        }
        Ok(ExitCode::SUCCESS)
    }

    /// Prints entries as they are added, until the output is closed.
    async fn print_new_entries(&self, state: &Path, mut position: Position) -> io::Result<()> {
        let mut has_reader = true;
        while has_reader {
            tokio::time::sleep(FOLLOW_INTERVAL).await;
            self.read_from(state, &mut position, |entry, line| {
                if !self.changes || !(entry.is_start() || is_told_by_its_steps(&entry)) {
                    has_reader &= try_print(&line);
                }
            })?;
        }
        Ok(())
    }

    /// Passes each matching entry after `position` to `show`, and moves `position` to the end.
    fn read_from(
        &self,
        state: &Path,
        position: &mut Position,
        mut show: impl FnMut(Entry, String),
    ) -> io::Result<()> {
        let files = log::files(state).iter().map(File::open).collect::<io::Result<Vec<File>>>()?;
        let first = files.iter().position(|file| inode(file) == position.inode).unwrap_or(0);
        for file in &files[first..] {
            if inode(file) != position.inode {
                *position = Position { inode: inode(file), offset: 0 };
            }
            let mut reader = BufReader::new(file);
            reader.seek(SeekFrom::Start(position.offset))?;
            while let Some(line) = read_whole_line(&mut reader)? {
                position.offset += line.len() as u64;
                let Ok(entry) = serde_json::from_slice::<Entry>(&line) else {
                    eprintln!("sshmcpd: skipped a damaged line; `sshmcpd log --verify` finds it");
                    continue;
                };
                if !self.matches(&entry) {
                    continue;
                }
                let text = if self.json {
                    printable_json(String::from_utf8_lossy(&line).trim_end())
                } else {
                    describe(&entry)
                };
                show(entry, text);
            }
        }
        Ok(())
    }

    fn matches(&self, entry: &Entry) -> bool {
        let is_host = |wanted: &String| {
            entry.profile.as_ref() == Some(wanted)
                || entry.host.as_ref().is_some_and(|host| host.contains(wanted))
        };
        let is_change = entry.class > Some(Class::Read)
            && entry.decision != Decision::Pending
            && entry.tool != "check";
        self.profile.as_ref().is_none_or(is_host)
            && (is_change || !self.changes)
            && self.tool.as_ref().is_none_or(|tool| entry.tool == *tool)
            && self.class.is_none_or(|class| entry.class == Some(class))
            && self.decision.is_none_or(|decision| entry.decision == decision)
            && self.session.is_none_or(|session| entry.session == session)
            && self.since.is_none_or(|since| entry.time >= since)
    }
}

/// A plan that ran has a line for each step. Its own adds only its effects, and what the guard did.
fn is_told_by_its_steps(entry: &Entry) -> bool {
    entry.tool == "ssh_plan"
        && matches!(entry.outcome, Ending::Done | Ending::Failed)
        && entry.guard.is_none()
        && entry.effects.is_empty()
}

/// How far the log has been read. A file is known by its inode, because rotation renames it.
#[derive(Default)]
struct Position {
    inode: u64,
    offset: u64,
}

fn inode(file: &File) -> u64 {
    file.metadata().map_or(0, |metadata| metadata.ino())
}

/// `None` at the end of the file, and for a last line that the daemon has not finished writing.
fn read_whole_line(reader: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    reader.read_until(b'\n', &mut line)?;
    if line.ends_with(b"\n") { Ok(Some(line)) } else { Ok(None) }
}

fn describe(entry: &Entry) -> String {
    let time = entry.time.to_zoned_datetime(TimeZone::system()).strftime("%F %T");
    let class = match entry.class {
        Some(class) if entry.privileged => format!("{class}+sudo"),
        Some(class) => class.to_string(),
        None => "-".to_owned(),
    };
    let decision = if entry.decided_by == DecidedBy::Nobody {
        entry.decision.to_string()
    } else {
        format!("{} by {}", entry.decision, entry.decided_by)
    };
    let profile = entry.profile.as_deref().unwrap_or("-");
    let mut text = printable(&format!(
        "{time}  {profile:<10} {class:<16} {decision:<19} {:<9} {} {}",
        entry.result(),
        entry.tool,
        entry.summary
    ))
    .into_owned();
    for (label, detail) in entry.details() {
        text += &format!("\n    {label} {}", printable(&detail));
    }
    text
}

fn verify(paths: &Paths) -> anyhow::Result<ExitCode> {
    let found = log::verify(paths)?;
    for fault in found.faults.iter().chain(&found.gaps) {
        print(fault);
    }
    if !found.faults.is_empty() {
        return Ok(ExitCode::FAILURE);
    } else if !found.gaps.is_empty() {
        print(&format!(
            "Incomplete: those lines could not be written. The {} entries are unaltered, and the last hash is {}",
            found.entries, found.last_hash
        ));
        return Ok(ExitCode::FAILURE);
    }
    match found.first_seq {
        Some(first) => print(&format!(
            "Intact: {} entries from number {first}. The last hash is {}",
            found.entries, found.last_hash
        )),
        None => print("The audit log is empty"),
    }
    Ok(ExitCode::SUCCESS)
}
