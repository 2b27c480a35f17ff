//! `sshmcpd log`: prints, follows or verifies the audit log.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use ssh_mcp_classify::Class;
use ssh_mcp_protocol::paths::Paths;
use ssh_mcp_protocol::text::{printable, printable_json};

use super::{ask, print, try_print};
use crate::audit::entry::Entry;
use crate::audit::history::{self, Item, Query, parse_since};
use crate::audit::{DecidedBy, Decision, log};

const FOLLOW_INTERVAL: Duration = Duration::from_millis(200);

#[derive(Clone, clap::Args)]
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
    /// One entry for each change: how it ended, or that it waits or never ran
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

impl Log {
    pub async fn run(self, paths: &Paths) -> anyhow::Result<ExitCode> {
        if self.verify {
            return verify(paths);
        }
        if self.changes {
            self.print_changes(paths).await?;
            return Ok(ExitCode::SUCCESS);
        }
        let mut position = Position::default();
        let mut last_lines = VecDeque::new();
        self.read_from(&paths.state, &mut position, |line| {
            last_lines.push_back(line);
            if self.lines.is_some_and(|limit| last_lines.len() > limit) {
                last_lines.pop_front();
            }
        })?;
        if !last_lines.iter().all(|line| try_print(line)) {
            return Ok(ExitCode::SUCCESS);
        }
        if self.follow {
            self.print_new_entries(&paths.state, position).await?;
        }
        Ok(ExitCode::SUCCESS)
    }

    async fn print_changes(&self, paths: &Paths) -> anyhow::Result<()> {
        let (mut limit, mut since) = (self.lines.unwrap_or(usize::MAX), self.since);
        let mut printed = None;
        loop {
            let filter = self.clone();
            let keeps = Box::new(move |entry: &Entry| filter.matches(entry));
            let query = Query { since, keeps, ..Query::latest(limit) };
            let open = ask::status(paths).await.ok().flatten().unwrap_or_default().open;
            let is_first_round = printed.is_none();
            for item in history::read(&paths.state, &query, &open).iter().rev() {
                // A call that is under way is printed when it ends.
                let is_over = !item.entry.is_start();
                if is_first_round || (is_over && Some(item.entry.seq) > printed) {
                    let text =
                        if self.json { printable_json(&item.line) } else { describe_change(item) };
                    if !try_print(&text) {
                        return Ok(());
                    }
                    (printed, since) = (Some(item.entry.seq), Some(item.entry.time));
                }
            }
            if !self.follow {
                return Ok(());
            }
            (limit, printed) = (usize::MAX, printed.or(Some(0)));
            since.get_or_insert_with(Timestamp::now);
            tokio::time::sleep(FOLLOW_INTERVAL * 5).await;
        }
    }

    /// Prints entries as they are added, until the output is closed.
    async fn print_new_entries(&self, state: &Path, mut position: Position) -> io::Result<()> {
        let mut has_reader = true;
        while has_reader {
            tokio::time::sleep(FOLLOW_INTERVAL).await;
            self.read_from(state, &mut position, |line| has_reader &= try_print(&line))?;
        }
        Ok(())
    }

    /// Passes each matching entry after `position` to `show`, and moves `position` to the end.
    fn read_from(
        &self,
        state: &Path,
        position: &mut Position,
        mut show: impl FnMut(String),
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
                    describe(&entry, &entry.result())
                };
                show(text);
            }
        }
        Ok(())
    }

    fn matches(&self, entry: &Entry) -> bool {
        let is_host = |wanted: &String| {
            entry.profile.as_ref() == Some(wanted)
                || entry.host.as_ref().is_some_and(|host| host.contains(wanted))
        };
        self.profile.as_ref().is_none_or(is_host)
            && self.tool.as_ref().is_none_or(|tool| entry.tool == *tool)
            && self.class.is_none_or(|class| entry.class == Some(class))
            && self.decision.is_none_or(|decision| entry.decision == decision)
            && self.session.is_none_or(|session| entry.session == session)
            && self.since.is_none_or(|since| entry.time >= since)
    }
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

fn describe_change(item: &Item) -> String {
    describe(&item.entry, &format!("{}:", item.outcome))
}

fn describe(entry: &Entry, outcome: &str) -> String {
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
        "{time}  {profile:<10} {class:<16} {decision:<19} {outcome:<9} {} {}",
        entry.tool, entry.summary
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
