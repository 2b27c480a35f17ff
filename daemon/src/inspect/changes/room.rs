//! Which paths a step would have saved, and whether the host can do that.

use itertools::Itertools;
use ssh_mcp_classify::{Touch, Touched};
use ssh_mcp_host::reading;

use crate::config::profiles::UndoLimits;
use crate::inspect::{Elevator, HostAccess, ReadScript};
use crate::plan::{ClassifiedCommand, RunAs, Step};
use crate::ssh::{Script, ScriptKind, Variable};

const DAY_MS: i64 = 86_400_000;

/// Why paths cannot be saved. The scripts print the name, and people are shown the clause.
#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum SavingObstacle {
    Append,
    Budget,
    Disk,
    Failed,
    Foreign,
    Inside,
    Many,
    Mount,
    Special,
    Store,
    Sudo,
    Unknown,
}

impl SavingObstacle {
    pub fn clause(self) -> &'static str {
        match self {
            Self::Append => "it appends to a file of over 10 MiB",
            Self::Budget => "the saved files would exceed this host's budget, undo.maxBytes",
            Self::Disk => "the disk would have under 10% free",
            Self::Failed => "copying the files failed",
            Self::Foreign => "some of the files are another user's, or cannot be read",
            Self::Inside => "the saved changes lie inside what it removes",
            Self::Many => "it names over 2,000 paths",
            Self::Mount => "a file system is mounted there",
            Self::Special => "it changes a device, a pipe or a socket",
            Self::Store => "~/.ssh-mcp/changes cannot be written, or is another user's",
            Self::Sudo => "sudo gave no root shell to save with",
            Self::Unknown => "the host cannot tell where a path leads",
        }
    }
}

/// Gives a script the inputs of `choose.sh`.
pub fn with_limits<Kind: ScriptKind>(script: Script<Kind>, access: &HostAccess) -> Script<Kind> {
    let limits = access.policies.iter().map(|policy| policy.undo.unwrap_or_default());
    let UndoLimits { days, max_bytes } = limits.reduce(UndoLimits::wider).unwrap_or_default();
    let now = jiff::Timestamp::now().as_millisecond();
    script
        .set("now", now)
        .set("oldest", now - days as i64 * DAY_MS)
        .set("budget_kb", max_bytes / 1024)
}

/// The records for `choose_record`, one for each path that the command changes.
pub fn command_records(command: &ClassifiedCommand) -> Vec<Vec<Variable>> {
    let record = |Touched { path, how, source, .. }: &Touched| {
        let how = match how {
            Touch::Replaced => "replaced",
            Touch::Moved => "moved",
            Touch::Written => "written",
            Touch::Appended => "appended",
            Touch::Created => "created",
        };
        let mut record = path_record(how, &path.text);
        record.push(("is_glob", path.glob.to_string()));
        if let Some(source) = source {
            record.push(("source", source.text.clone()));
            record.push(("source_is_glob", source.glob.to_string()));
        }
        record
    };
    command.verdict.paths_to_save().map(record).unique().collect()
}

fn path_record(how: &str, path: &str) -> Vec<Variable> {
    let [how, path] = [how, path].map(str::to_owned);
    vec![("how", how), ("target", path), ("is_glob", "false".into()), ("source", String::new())]
}

/// Whether [`find_obstacle`] has anything to look at.
pub fn has_paths_to_save(step: &Step) -> bool {
    match step {
        Step::Exec(exec) => exec.commands.iter().any(ClassifiedCommand::has_paths_to_save),
        Step::Undo(undo) => !undo.purges,
        other => matches!(other, Step::Write(_)),
    }
}

/// Looks as the login, which may see less than root will. `None` is therefore no proof.
pub async fn find_obstacle(access: &HostAccess, steps: &[Step]) -> Option<SavingObstacle> {
    let is_root_login = access.facts().await.ok()?.elevator == Elevator::AlreadyRoot;
    let mut records: Vec<(RunAs, Vec<Variable>)> = Vec::new();
    for step in steps {
        match step {
            Step::Exec(exec) => {
                for command in &exec.commands {
                    let of_command = command_records(command).into_iter();
                    records.extend(of_command.map(|record| (command.saved_as(), record)));
                }
            }
            Step::Write(write) if write.files.iter().any(|file| file.options.merges) => {
                for file in &write.files {
                    let names = file.content.tree().into_iter().flat_map(|tree| tree.names());
                    let record = |name| path_record("written", &format!("{}/{name}", file.path));
                    records.extend(names.map(|name| (file.options.run_as, record(name))));
                }
            }
            Step::Write(write) => records.extend(write.files.iter().map(|file| {
                let how = if file.content.tree().is_some() { "replaced" } else { "written" };
                (file.options.run_as, path_record(how, &file.path))
            })),
            Step::Undo(undo) if !undo.purges => {
                for change in &undo.changes {
                    let paths = change.paths.iter();
                    records.extend(
                        paths.map(|one| (change.run_as, path_record("replaced", &one.path))),
                    );
                }
            }
            _ => {}
        }
    }
    for run_as in [RunAs::Login, RunAs::Root] {
        if !records.iter().any(|(user, _)| *user == run_as) {
            continue;
        }
        let mut script = with_limits(ReadScript::new(reading::ROOM_TO_SAVE), access)
            .set("for_root", run_as.is_root() && !is_root_login);
        for (_, record) in records.extract_if(.., |(user, _)| *user == run_as) {
            script = script.record(record);
        }
        let output = access.run(&script, RunAs::Login).await.ok()?;
        if let Some(obstacle) = output.find("obstacle")?.word(0) {
            return Some(obstacle);
        }
    }
    None
}
