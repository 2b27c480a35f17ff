//! `sshmcpd log`.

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
use ssh_mcp_protocol::text::printable;

use super::{print, try_print};
use crate::audit::entry::Entry;
use crate::audit::log;

const DECISIONS: [&str; 9] = [
    "allowed",
    "approved",
    "denied",
    "refused",
    "pending",
    "expired",
    "withdrawn",
    "joined",
    "none",
];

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
    #[arg(long, value_parser = DECISIONS)]
    decision: Option<String>,
    /// Only calls of this session
    #[arg(long)]
    session: Option<u64>,
    /// Only calls since a time: 30m, 2h, 7d, 2026-01-31 or "2026-01-31 14:00"
    #[arg(long, value_parser = parse_since)]
    since: Option<Timestamp>,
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

fn parse_since(text: &str) -> Result<Timestamp, jiff::Error> {
    let ago = text.parse::<Span>().and_then(|span| ZonedDateTime::now().checked_sub(span.abs()));
    let local = || text.parse::<civil::DateTime>()?.to_zoned_datetime(TimeZone::system());
    text.parse().or_else(|_| ago.or_else(|_| local()).map(|time| time.timestamp()))
}

impl Log {
    pub async fn run(self, paths: &Paths) -> anyhow::Result<ExitCode> {
        if self.verify {
            return verify(&paths.state);
        }
        let (mut shown, mut place) = (VecDeque::new(), Place::default());
        self.read_on(&paths.state, &mut place, |line| {
            shown.push_back(line);
            if shown.len() > self.lines.unwrap_or(usize::MAX) {
                shown.pop_front();
            }
        })?;
        let mut has_reader = shown.iter().all(|line| try_print(line));
        while self.follow && has_reader {
            tokio::time::sleep(Duration::from_millis(200)).await;
            self.read_on(&paths.state, &mut place, |line| has_reader &= try_print(&line))?;
        }
        Ok(ExitCode::SUCCESS)
    }

    /// Reads from `place` to the end, through any rotation since.
    fn read_on(
        &self,
        state: &Path,
        place: &mut Place,
        mut show: impl FnMut(String),
    ) -> io::Result<()> {
        let files = log::files(state).iter().map(File::open).collect::<io::Result<Vec<File>>>()?;
        let inode = |file: &File| file.metadata().map_or(0, |found| found.ino());
        for file in &files[files.iter().position(|file| inode(file) == place.inode).unwrap_or(0)..]
        {
            if inode(file) != place.inode {
                *place = Place { inode: inode(file), offset: 0 };
            }
            let (mut reader, mut line) = (BufReader::new(file), Vec::new());
            reader.seek(SeekFrom::Start(place.offset))?;
            while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
                place.offset += line.len() as u64;
                match serde_json::from_slice::<Entry>(&line) {
                    Ok(entry) if !self.matches(&entry) => {}
                    Ok(_) if self.json => {
                        show(String::from_utf8_lossy(&line).trim_end().to_owned())
                    }
                    Ok(entry) => show(describe(&entry)),
                    Err(_) => eprintln!(
                        "sshmcpd: skipped a damaged line; `sshmcpd log --verify` finds it"
                    ),
                }
                line.clear();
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
            && self.decision.as_ref().is_none_or(|decision| entry.decision == *decision)
            && self.session.is_none_or(|session| entry.session == session)
            && self.since.is_none_or(|since| entry.time >= since)
    }
}

#[derive(Default)]
struct Place {
    inode: u64,
    offset: u64,
}

fn describe(entry: &Entry) -> String {
    let time = entry.time.to_zoned_datetime(TimeZone::system()).strftime("%F %T");
    let class = entry.class.map_or_else(
        || "-".to_owned(),
        |class| format!("{class}{}", if entry.privileged { "+sudo" } else { "" }),
    );
    let decision = if entry.decided_by == "nobody" {
        entry.decision.clone()
    } else {
        format!("{} by {}", entry.decision, entry.decided_by)
    };
    let profile = entry.profile.as_deref().unwrap_or("-");
    printable(&format!(
        "{time}  {profile:<10} {class:<16} {decision:<19} {:<9} {} {}",
        entry.result(),
        entry.tool,
        entry.summary
    ))
    .into_owned()
}

fn verify(state: &Path) -> anyhow::Result<ExitCode> {
    let found = log::verify(state)?;
    found.faults.iter().for_each(|fault| print(fault));
    match found.first_seq {
        _ if !found.faults.is_empty() => return Ok(ExitCode::FAILURE),
        Some(first) => print(&format!(
            "Intact: {} entries from number {first}. The last hash is {}",
            found.entries, found.last_hash
        )),
        None => print("The audit log is empty"),
    }
    Ok(ExitCode::SUCCESS)
}
