//! `ssh_log_tail` and `ssh_log_search`. Files, containers and journal units are all filtered on the host.

mod lines;
mod marks;
mod matches;
mod pattern;
mod report;
mod search;
mod since;
mod skipped;
mod tail;

use std::path::Path;

use anyhow::{bail, ensure};
use itertools::Itertools;
use ssh_mcp_host::Program;
use ssh_mcp_protocol::arguments::OneOrMore;
use ssh_mcp_protocol::tools::logs::End;

use self::marks::{Mark, Unreadable};
use crate::inspect::files::{self, Visit, visiting};
use crate::inspect::{Output, ReadScript, Reader, Section};
use crate::plan::Opened;
use crate::support::wording::headline;

/// For the lines of all logs in one answer.
const MAX_BYTES: usize = 4 << 20;

/// The logs that a call names.
struct Logs {
    kind: LogKind,
    names: Vec<String>,
}

/// Spelled like the argument that names such a log.
#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum LogKind {
    Path,
    Container,
    Unit,
}

/// A log that the script got to.
struct VisitedLog<'a> {
    visit: Visit<'a>,
    is_off_limits: bool,
}

impl Logs {
    async fn named(
        host: &Reader,
        path: &Option<OneOrMore<String>>,
        container: &Option<String>,
        unit: &Option<String>,
    ) -> anyhow::Result<Self> {
        let given = |name: &Option<String>| name.clone().filter(|name| !name.is_empty());
        let (kind, name) = match (path, given(container), given(unit)) {
            (Some(paths), None, None) => {
                return Ok(Self { kind: LogKind::Path, names: host.paths(paths).await? });
            }
            (None, Some(container), None) => (LogKind::Container, container),
            (None, None, Some(unit)) => (LogKind::Unit, unit),
            _ => bail!("give exactly one of `path`, `container` and `unit`"),
        };
        // A host with no POSIX shell is turned away before the person is asked.
        host.facts().await?;
        let is_valid = !name.starts_with('-')
            && name
                .chars()
                .all(|letter| letter.is_ascii_alphanumeric() || "@._-:\\/".contains(letter));
        ensure!(is_valid, "bad argument `{kind}`: {name:?} is not a name");
        Ok(Self { kind, names: vec![name] })
    }

    fn summary(&self) -> String {
        match self.kind {
            LogKind::Path => self.names.join(", "),
            kind => format!("the log of {kind} {}", self.names.join(", ")),
        }
    }

    fn opened(&self, is_recursive: bool) -> Vec<Opened> {
        let files = self.names.iter().filter(|_| self.kind == LogKind::Path);
        let opened = |path: &String| Opened {
            path: path.clone(),
            is_glob: true,
            follows_links_inside: is_recursive,
        };
        files.map(opened).collect()
    }

    /// A script that builds on `log_sources.sh`. Its inputs have their usual values until they are set again.
    fn script(&self, program: Program, host: &Reader) -> ReadScript {
        visiting(program, host)
            .set("kind", self.kind)
            .set("excluded", "")
            .set("cutoff", "")
            .set("recursive", false)
            .set("trusts_names", false)
            .set("keep_from", "end")
            .set("budget", MAX_BYTES)
            .list(&self.names)
    }

    /// A named path that is off limits fails the call. One found by a glob or a walk is an unreadable file.
    fn visited<'a>(
        &self,
        host: &Reader,
        output: &'a Output,
    ) -> anyhow::Result<Vec<VisitedLog<'a>>> {
        let mut visited: Vec<VisitedLog<'a>> = Vec::new();
        for mut visit in files::visits(output) {
            let is_file = visit.find(Mark::Virtual.as_ref()).is_none();
            if is_file && (self.kind != LogKind::Path || self.names.contains(&visit.path)) {
                visit.check(host)?;
            }
            let is_off_limits = is_file && !visit.is_allowed(host);
            if is_off_limits {
                visit.path = without_hidden_names(host, &visit.path);
            }
            if !is_off_limits || visited.iter().all(|earlier| earlier.visit.path != visit.path) {
                visited.push(VisitedLog { visit, is_off_limits });
            }
        }
        ensure!(!visited.is_empty(), output.failure());
        // The files of a glob or a tree are read newest first, and shown by name.
        let found_by = |log: &VisitedLog<'_>| log.find(Mark::Found)?.word::<usize>(0);
        for logs in visited.chunk_by_mut(|one, next| found_by(one) == found_by(next)) {
            if found_by(&logs[0]).is_some() {
                logs.sort_by(|one, other| one.visit.path.cmp(&other.visit.path));
            }
        }
        Ok(visited)
    }
}

/// The name of a file that is off limits is off limits too, so its path ends where that begins.
fn without_hidden_names(host: &Reader, path: &str) -> String {
    let mut above = Path::new(path).ancestors().skip(1).filter_map(Path::to_str);
    format!("{}/…", above.find(|directory| host.allows_path(directory)).unwrap_or_default())
}

impl<'a> VisitedLog<'a> {
    fn find(&self, mark: Mark) -> Option<&'a Section> {
        self.visit.find(mark.as_ref())
    }

    fn has(&self, mark: Mark) -> bool {
        self.find(mark).is_some()
    }

    fn is_skipped(&self) -> bool {
        !self.is_off_limits && (self.has(Mark::TooOld) || self.has(Mark::OverLimit))
    }

    fn unreadable(&self) -> Option<Unreadable> {
        self.find(Mark::Unreadable)?.word(0)
    }

    /// Why it was not read, and what to do about it.
    fn why_unread(&self) -> Option<String> {
        if self.is_off_limits {
            return Some("off limits".into());
        }
        let reason = self.visit.obstacle()?;
        let directory = self.visit.path.rsplit_once('/').unwrap_or_default().0;
        Some(match self.unreadable() {
            Some(Unreadable::Missing) if directory.contains(['*', '?', '[']) => {
                "a glob may stand only in the last name of a path".into()
            }
            Some(Unreadable::Directory) => {
                "it is a directory; add a glob such as /*.log, or search it with recursive: true"
                    .into()
            }
            Some(Unreadable::Link) => {
                "it is a link to a directory, which is not followed; name it".into()
            }
            // The reason is in docker's or podman's words.
            Some(Unreadable::Container) if reason.contains("ermission denied") => {
                format!("{reason}; repeat with sudo: true")
            }
            Some(Unreadable::Container) => format!("{reason}; ssh_exec may get further"),
            _ => reason,
        })
    }

    /// Where the lines of a container or a unit came from.
    fn source(&self) -> Option<String> {
        let (_, source) = self.find(Mark::Source)?.label.split_once(' ')?;
        Some(format!("{source} {}", self.visit.path))
    }

    /// The whole lines that the host sent. `None` if it did not get that far.
    fn delivered(&self, kept_from: End) -> Option<&'a [u8]> {
        let bytes = &self.find(Mark::Lines)?.data[..];
        if kept_from == End::Start || !self.has(Mark::Overflow) {
            return Some(bytes);
        }
        // The host counted bytes from the end, so the first line may lack its start.
        Some(bytes.splitn(2, |&byte| byte == b'\n').nth(1).unwrap_or_default())
    }

    /// What the programs that read the log printed as errors, in one line.
    fn complaints(&self) -> Option<String> {
        let said = self.visit.all(Mark::Trouble.as_ref()).map(Section::text).join("\n");
        let said = said.lines().map(str::trim).filter(|line| !line.is_empty()).unique().join("; ");
        (!said.is_empty()).then(|| headline(&said, 300))
    }
}
