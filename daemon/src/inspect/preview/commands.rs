//! What shell commands would delete, overwrite or stop, found by fixed probes with a deadline.

use std::cmp::Reverse;

use futures_util::future::join_all;
use itertools::Itertools;
use ssh_mcp_classify::{Action, AffectedPath, Class, Severity, Stop, Subject};
use ssh_mcp_host::reading;
use ssh_mcp_protocol::text::printable;

use super::finding::was_denied;
use super::lookup::words_printed_by;
use super::{DEADLINE, Finding, MAX_LINES, RunsUnasked, contents, stakes};
use crate::inbox::messages::Block;
use crate::inspect::{ReadScript, Reader};
use crate::plan::ClassifiedCommand;
use crate::ssh::{Output, Section};
use crate::support::wording::{count, first_lines, size};

const MAX_PROBES: usize = 8;
const NOTHING: &str = "nothing matches at the moment";

enum AnyProbe<'a> {
    Targets(Probe<'a>),
    Stake { subject: &'a Subject, follows_a_change: bool },
}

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

pub fn has_probes(commands: &[ClassifiedCommand]) -> bool {
    commands.iter().any(|command| !command.scripts.is_empty()) || !all_probes(commands).is_empty()
}

/// The worst comes first.
pub async fn findings(
    commands: &[ClassifiedCommand],
    cwd: Option<&str>,
    reader: &Reader,
    runs_unasked: &RunsUnasked,
) -> Vec<Finding> {
    let probes = all_probes(commands);
    let running = probes.iter().take(MAX_PROBES).map(async |(severity, probe)| {
        let mut findings = match probe {
            AnyProbe::Stake { subject, follows_a_change } => {
                stakes::findings(reader, subject, *follows_a_change).await
            }
            AnyProbe::Targets(probe) => {
                let found = probe.run(cwd, reader, runs_unasked).await;
                vec![found.unwrap_or_else(|error| probe.says(format!("not checked: {error}")))]
            }
        };
        for finding in &mut findings {
            finding.severity = finding.severity.max(*severity);
        }
        findings
    });
    let mut findings = join_all(running).await.into_iter().flatten().collect_vec();
    for script in commands.iter().flat_map(|command| &command.scripts).unique_by(|one| &one.path) {
        findings.extend(contents::known_script(reader, script).await);
    }
    findings.sort_by_key(|finding| Reverse(finding.severity));
    if probes.len() > MAX_PROBES {
        let more = count((probes.len() - MAX_PROBES) as u64, "further target");
        findings.push(Finding::open(Block::plain("Not shown", more)));
    }
    findings
}

fn all_probes(commands: &[ClassifiedCommand]) -> Vec<(Severity, AnyProbe<'_>)> {
    let targets = probes(commands).into_iter();
    let mut all =
        targets.map(|(severity, probe)| (severity, AnyProbe::Targets(probe))).collect_vec();
    let mut follows_a_change = false;
    for ClassifiedCommand { verdict, .. } in commands {
        for stake in &verdict.stakes {
            let follows_a_change = follows_a_change || verdict.follows_a_change(stake);
            let probe = AnyProbe::Stake { subject: &stake.subject, follows_a_change };
            all.push((verdict.severity_of_stake(stake), probe));
        }
        follows_a_change |= verdict.class() > Class::Read;
    }
    all.sort_by_key(|(severity, _)| Reverse(*severity));
    all
}

fn probes(commands: &[ClassifiedCommand]) -> Vec<(Severity, Probe<'_>)> {
    let mut deleted = Vec::new();
    let mut overwritten = Vec::new();
    let mut globs = Vec::new();
    for ClassifiedCommand { verdict, .. } in commands {
        for affected in verdict.targets.iter().filter(|one| one.action != Action::Move) {
            let severity = verdict.severity_of_target(affected);
            if affected.glob {
                globs.push((severity, Probe::DeletesMatching(&affected.path)));
            } else if affected.action != Action::Overwrite {
                deleted.push((severity, affected.path.as_str()));
            } else if affected.loses_file() || !affected.follows_last_link() {
                // An append loses nothing, while `ln -sfn` loses the link that was there.
                overwritten.push((severity, affected));
            }
        }
    }
    let mut probes = Vec::new();
    if let Some(worst) = deleted.iter().map(|(severity, _)| *severity).max() {
        let distinct = deleted.into_iter().map(|(_, path)| path).unique();
        probes.push((worst, Probe::Deletes(distinct.collect())));
    }
    if let Some(worst) = overwritten.iter().map(|(severity, _)| *severity).max() {
        let distinct = overwritten
            .into_iter()
            .map(|(_, affected)| affected)
            .unique_by(|one| (&one.path, one.follows_last_link(), one.loses_tree()));
        probes.push((worst, Probe::Overwrites(distinct.collect())));
    }
    probes.extend(globs);
    for ClassifiedCommand { verdict, .. } in commands {
        let severity = verdict.severity().min(Severity::DESTRUCTIVE);
        probes.extend(verdict.stops.iter().map(|stop| (severity, Probe::Stops(stop))));
    }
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

    fn says(&self, text: impl Into<String>) -> Finding {
        Finding::open(Block::plain(self.title(), text))
    }

    async fn run(
        &self,
        cwd: Option<&str>,
        reader: &Reader,
        runs_unasked: &RunsUnasked,
    ) -> anyhow::Result<Finding> {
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
                    return Ok(self.says(NOTHING));
                }
                containers(engine).list(names)
            }
            Self::Stops(Stop::Unknown(what)) => {
                return Ok(self.says(format!("cannot be known beforehand: {what}")));
            }
        };
        let output = reader.query(&script).await?;
        Ok(self.says(first_lines(lines_of(&output), MAX_LINES)).noting_closed_parts(&output))
    }
}

/// The engine is a word of the caller's that the probe runs, so only our own spelling is used.
fn known_engine(engine: &str) -> &'static str {
    ["podman", "nerdctl"].into_iter().find(|known| engine.ends_with(known)).unwrap_or("docker")
}

fn lines_of(output: &Output) -> Vec<String> {
    let mut lines: Vec<String> = output.sections.iter().flat_map(describe).collect();
    if !was_denied(output) {
        lines.extend(output.stderr.lines().map(str::to_owned));
        if lines.is_empty() {
            lines.push(NOTHING.into());
        }
    }
    lines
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
