//! What a command leaves behind: processes, and a named shell's directory and variables.
//!
//! The shell reports its state before and after the command. Each entry of a report is a mark
//! followed by `name=value`, and the directory is the entry with an empty name.

use std::collections::BTreeMap;

use super::framing::Marker;
use super::output::Section;
use super::process::Process;
use crate::call::ShellState;
use crate::plan::is_variable_name;

/// Variables that the shell sets by itself, which are not carried over to the next call.
const AUTOMATIC_VARIABLES: [&str; 4] = ["_", "PWD", "OLDPWD", "SHLVL"];
const MAX_BYTES: usize = 1 << 20;

/// The marks that are printed around a command of the caller's.
#[derive(Clone, Copy, PartialEq, strum::AsRefStr, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Mark {
    /// The working directory cannot be entered.
    NoDirectory,
    /// A script has kept the command from running.
    HeldBack,
    /// From the script that saves its files.
    Saving,
    /// From the script that notes units, ports and the like.
    Effects,
    /// What is at a path that it may write.
    Watched,
    /// An entry of the first report follows.
    Before,
    After,
}

/// Shell text that runs `work` between two reports, and exits with its status.
pub fn with_reports(work: &str, marker: &Marker) -> String {
    // With its stderr, `set -x` in the work would print the marker.
    let report = |moment: Mark| {
        format!("{{ ssh_mcp_report {marker} {}; }} >&8 2>/dev/null", moment.as_ref())
    };
    let (before, after) = (report(Mark::Before), report(Mark::After));
    let function = ssh_mcp_host::shell::REPORT_STATE.text;
    // Reports go to descriptor 8, a copy of stdout, in case `work` redirects its output with
    // `exec`. The exit status is kept in `$1`, where it cannot overwrite one of the caller's
    // variables.
    format!("{function}exec 8>&1; {before}; {work} 8>&-; set -- $?; {after}; exit \"$1\"")
}

struct Entry {
    moment: Mark,
    assignment: Vec<u8>,
}

/// Collects the two reports from a command's stdout.
#[derive(Default)]
pub struct StateReport {
    /// The processes that outlived its kill, each with its name and pid.
    pub survivors: Vec<String>,
    /// What it left in the background can go on printing.
    pub is_drained: bool,
    /// The marks of the script that ran around it.
    pub notes: Vec<Section>,
    /// What each mark about effects says.
    pub effects: Vec<String>,
    /// What the marks about its watched paths say, in order.
    pub watched: Vec<String>,
    /// The saving script kept it from running.
    pub is_held_back: bool,
    /// It was sent to sudo with no handshake, and sudo did not let it start.
    pub(super) was_refused_by_sudo: bool,
    /// The command itself, if it was left running at its timeout.
    pub process: Option<Process>,
    entries: Vec<Entry>,
    is_in_entry: bool,
    /// The memory that the entries would take. Beyond [`MAX_BYTES`], no more is stored.
    bytes: usize,
}

impl StateReport {
    /// Starts an entry if the mark belongs to a report. Any other mark ends the report.
    pub(super) fn push_mark(&mut self, label: &str) {
        let (kind, rest) = label.split_once(' ').unwrap_or((label, ""));
        let mark = kind.parse().ok();
        self.is_in_entry = matches!(mark, Some(Mark::Before | Mark::After));
        self.bytes += size_of::<Entry>();
        match mark {
            Some(Mark::HeldBack) => self.is_held_back = true,
            _ if self.bytes > MAX_BYTES => {}
            Some(Mark::Saving) => {
                self.notes.push(Section { label: label.into(), data: Vec::new() })
            }
            Some(Mark::Effects) => self.effects.push(rest.into()),
            Some(Mark::Watched) => self.watched.push(rest.into()),
            Some(moment @ (Mark::Before | Mark::After)) => {
                self.entries.push(Entry { moment, assignment: Vec::new() });
            }
            Some(Mark::NoDirectory) | None => {}
        }
    }

    /// Whether the next data on stdout belongs to a report, and not to the command.
    pub(super) fn expects_data(&self) -> bool {
        self.is_in_entry
    }

    pub(super) fn push_data(&mut self, data: &[u8]) {
        let Some(entry) = self.entries.last_mut() else { return };
        self.bytes += data.len();
        if self.bytes <= MAX_BYTES {
            entry.assignment.extend(data);
        }
    }

    /// The directory after the command, and the variables that it set or changed. `None` if the
    /// command ended its shell before the second report, or if the reports were too large.
    pub fn state(&self) -> Option<ShellState> {
        if self.bytes > MAX_BYTES {
            return None;
        }
        let before = self.values(Mark::Before);
        let mut env = self.values(Mark::After);
        let cwd = env.remove("")?;
        if !cwd.starts_with('/') {
            return None;
        }
        env.retain(|name, value| {
            is_variable_name(name)
                && !AUTOMATIC_VARIABLES.contains(&name.as_str())
                && before.get(name) != Some(value)
        });
        Some(ShellState { cwd: Some(cwd), env })
    }

    fn values(&self, moment: Mark) -> BTreeMap<String, String> {
        let mut values = BTreeMap::new();
        for entry in self.entries.iter().filter(|entry| entry.moment == moment) {
            let assignment = String::from_utf8_lossy(&entry.assignment);
            if let Some((name, value)) = assignment.split_once('=') {
                values.insert(name.to_owned(), value.to_owned());
            }
        }
        values
    }
}
