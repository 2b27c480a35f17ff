//! What shell commands would delete, overwrite or stop, found by fixed probes with a deadline.

use std::time::Duration;

use futures_util::future::join_all;
use itertools::Itertools;
use ssh_mcp_classify::{Action, AffectedPath, Stop};
use ssh_mcp_host::reading;
use ssh_mcp_protocol::text::printable;

use super::lookup::words_printed_by;
use super::{Finding, RunsUnasked};
use crate::inbox::messages::Block;
use crate::inspect::{ReadScript, Reader};
use crate::plan::ClassifiedCommand;
use crate::ssh::{Output, Section};
use crate::support::wording::{count, first_lines, size};

const DEADLINE: Duration = Duration::from_secs(4);
const MAX_PROBES: usize = 8;
const MAX_LINES: usize = 12;
const NOTHING: &str = "nothing matches at the moment";

enum Probe<'a> {
    Deletes(Vec<&'a str>),
    Overwrites(Vec<&'a AffectedPath>),
    DeletesMatching(&'a str),
    Stops(&'a Stop),
}

/// The marks with which `preview.sh` describes a path.
#[derive(strum::EnumString)]
#[strum(serialize_all = "lowercase")]
enum Mark {
    Tree,
    File,
    Link,
    Missing,
}

/// The lines that a probe found, and whether root would see more.
struct Lines {
    lines: Vec<String>,
    is_closed: bool,
}

pub fn has_probes(commands: &[ClassifiedCommand]) -> bool {
    !probes(commands).is_empty()
}

pub async fn findings(
    commands: &[ClassifiedCommand],
    cwd: Option<&str>,
    reader: &Reader,
    runs_unasked: &RunsUnasked,
) -> Vec<Finding> {
    let probes = probes(commands);
    let running = probes.iter().take(MAX_PROBES).map(async |probe| {
        let found = probe.run(cwd, reader, runs_unasked).await;
        found
            .unwrap_or_else(|error| Lines::one(format!("not checked: {error}")))
            .titled(probe.title())
    });
    let mut findings = join_all(running).await;
    if probes.len() > MAX_PROBES {
        let more = count((probes.len() - MAX_PROBES) as u64, "further target");
        findings.push(Lines::one(more).titled("Not shown"));
    }
    findings
}

fn probes(commands: &[ClassifiedCommand]) -> Vec<Probe<'_>> {
    let mut deleted = Vec::new();
    let mut overwritten = Vec::new();
    let mut globs = Vec::new();
    for affected in commands.iter().flat_map(|command| &command.verdict.targets) {
        if affected.action == Action::Move {
            continue;
        }
        if affected.glob {
            globs.push(Probe::DeletesMatching(&affected.path));
        } else if affected.action == Action::Overwrite {
            // An append loses nothing, while `ln -sfn` loses the link that was there.
            if affected.loses_file() || !affected.follows_last_link() {
                overwritten.push(affected);
            }
        } else {
            deleted.push(affected.path.as_str());
        }
    }
    let mut probes = Vec::new();
    if !deleted.is_empty() {
        probes.push(Probe::Deletes(deleted.into_iter().unique().collect()));
    }
    if !overwritten.is_empty() {
        let distinct = overwritten
            .into_iter()
            .unique_by(|one| (&one.path, one.follows_last_link(), one.loses_tree()));
        probes.push(Probe::Overwrites(distinct.collect()));
    }
    probes.extend(globs);
    probes.extend(commands.iter().flat_map(|command| &command.verdict.stops).map(Probe::Stops));
    probes
}

impl Probe<'_> {
    fn title(&self) -> &'static str {
        match self {
            Self::Deletes(_) | Self::DeletesMatching(_) => "Would delete",
            Self::Overwrites(_) => "Would overwrite",
            Self::Stops(_) => "Would stop",
        }
    }

    async fn run(
        &self,
        cwd: Option<&str>,
        reader: &Reader,
        runs_unasked: &RunsUnasked,
    ) -> anyhow::Result<Lines> {
        let script = |kind: &str| {
            let script = ReadScript::new(reading::PREVIEW).set("kind", kind).within(DEADLINE);
            script.set("pattern", "").set("options", "").set("engine", "")
        };
        let containers = |engine: &str| script("containers").set("engine", known_engine(engine));
        let script = match self {
            Self::Deletes(paths) => script("delete").list(paths),
            Self::Overwrites(paths) => {
                paths.iter().fold(script("overwrite"), |script, affected| {
                    script.record(vec![
                        ("path", affected.path.clone()),
                        ("follows_link", affected.follows_last_link().to_string()),
                        ("loses_tree", affected.loses_tree().to_string()),
                    ])
                })
            }
            Self::DeletesMatching(pattern) => script("glob").set("pattern", pattern),
            Self::Stops(Stop::Pids(pids)) => script("pids").list(pids),
            Self::Stops(Stop::PidsFrom(text)) => script("pids")
                .list(words_printed_by(text, cwd, reader, runs_unasked, DEADLINE).await?),
            Self::Stops(Stop::Pattern { pattern, full, exact }) => {
                let options = [full.then_some("-f"), exact.then_some("-x")];
                script("pattern")
                    .set("pattern", pattern)
                    .set("options", options.iter().flatten().join(" "))
            }
            Self::Stops(Stop::Units { names, user }) => script("units")
                .set("options", if *user { "--user" } else { "--system" })
                .list(names),
            Self::Stops(Stop::Containers { engine, names }) => containers(engine).list(names),
            Self::Stops(Stop::ContainersFrom { engine, command }) => {
                let names = words_printed_by(command, cwd, reader, runs_unasked, DEADLINE).await?;
                if names.is_empty() {
                    return Ok(Lines::one(NOTHING.into()));
                }
                containers(engine).list(names)
            }
            Self::Stops(Stop::Unknown(what)) => {
                return Ok(Lines::one(format!("cannot be known beforehand: {what}")));
            }
        };
        Ok(Lines::of(&reader.query(&script).await?))
    }
}

/// The engine is a word of the caller's that the probe runs, so only our own spelling is used.
fn known_engine(engine: &str) -> &'static str {
    ["podman", "nerdctl"].into_iter().find(|known| engine.ends_with(known)).unwrap_or("docker")
}

impl Lines {
    fn one(line: String) -> Self {
        Self { lines: vec![line], is_closed: false }
    }

    fn of(output: &Output) -> Self {
        let is_closed = output.stderr.to_lowercase().contains("permission denied");
        let mut lines: Vec<String> = output.sections.iter().flat_map(describe).collect();
        if !is_closed {
            lines.extend(output.stderr.lines().map(str::to_owned));
            if lines.is_empty() {
                lines.push(NOTHING.into());
            }
        }
        Self { lines, is_closed }
    }

    fn titled(self, title: &str) -> Finding {
        let Self { lines, is_closed } = self;
        let mut text = first_lines(&lines, MAX_LINES);
        if is_closed {
            text += if lines.is_empty() { "" } else { "\n" };
            text += "incomplete: part of this is closed to the login";
        }
        Finding { block: Block::plain(title, text), is_closed }
    }
}

fn describe(section: &Section) -> Vec<String> {
    let text = section.text();
    let Some((path, real)) = text.split_once('\0') else {
        return text
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .map(str::to_owned)
            .collect();
    };
    let real = real.strip_suffix('\n').unwrap_or(real);
    let what = match (section.kind().parse(), section.word::<u64>(0), section.word::<u64>(1)) {
        (Ok(Mark::Tree), Some(files), Some(kibibytes)) => {
            format!("{}, {}", count(files, "file"), size(kibibytes.saturating_mul(1024)))
        }
        (Ok(Mark::File), Some(bytes), _) => format!("1 file, {}", size(bytes)),
        (Ok(Mark::Link), ..) => "the link alone".to_owned(),
        (Ok(Mark::Missing), ..) => "not found".to_owned(),
        _ => "size not known".to_owned(),
    };
    let shown = if real.is_empty() || real == path.trim_end_matches('/') {
        path.to_owned()
    } else {
        format!("{path} → {real}")
    };
    vec![format!("{}  ({what})", printable(&shown))]
}
