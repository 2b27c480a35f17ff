//! `ssh_log_tail` and `ssh_log_search`. Files, containers and journal units are all filtered on the host.

mod lines;
mod matches;
mod pattern;
mod report;
mod search;
mod since;
mod skipped;
mod tail;

use std::path::Path;

use anyhow::{bail, ensure};
use ssh_mcp_host::Program;
use ssh_mcp_protocol::arguments::OneOrMore;

use crate::inspect::files::{self, Visit, visiting};
use crate::inspect::{Output, ReadScript, Reader};
use crate::plan::Opened;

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

/// A log that the script got to, and why it could not be read.
struct VisitedLog<'a> {
    visit: Visit<'a>,
    obstacle: Option<String>,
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

    /// A script that builds on `sources.sh`. It reads each log whole, unless further inputs narrow that.
    fn script(&self, program: Program, host: &Reader) -> ReadScript {
        visiting(program, host)
            .set("kind", self.kind)
            .set("last", "")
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
            let is_file = visit.find("virtual").is_none();
            if is_file && (self.kind != LogKind::Path || self.names.contains(&visit.path)) {
                visit.check(host)?;
            }
            if !is_file || visit.is_allowed(host) {
                visited.push(VisitedLog { obstacle: obstacle(&visit), visit });
                continue;
            }
            visit.path = without_hidden_names(host, &visit.path);
            if visited.iter().all(|earlier| earlier.visit.path != visit.path) {
                visited.push(VisitedLog { visit, obstacle: Some("off limits".into()) });
            }
        }
        ensure!(!visited.is_empty(), output.failure());
        // The files of a glob or a tree are read newest first, and shown by name.
        let found_by = |log: &VisitedLog<'_>| log.visit.find("found")?.word::<usize>(0);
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

fn obstacle(visit: &Visit<'_>) -> Option<String> {
    let reason = visit.obstacle()?;
    let has_glob_above = visit
        .path
        .rsplit_once('/')
        .is_some_and(|(directory, _)| directory.contains(['*', '?', '[']));
    Some(match visit.find("unreadable")?.label.trim_start_matches("unreadable ") {
        "missing" if has_glob_above => {
            "a glob may stand only in the last name of a path".to_owned()
        }
        "directory" => {
            "it is a directory; add a glob such as /*.log, or search it with recursive: true"
                .to_owned()
        }
        "link" => "it is a link to a directory, which is not followed; name it".to_owned(),
        "container" if reason.contains("ermission denied") => {
            format!("{reason}; repeat with sudo: true")
        }
        "container" => format!("{reason}; ssh_exec may get further"),
        _ => reason,
    })
}

/// Where the lines of a container or a unit came from.
fn source(visit: &Visit<'_>) -> Option<String> {
    Some(format!("{} {}", visit.find("source")?.label.strip_prefix("source ")?, visit.path))
}
