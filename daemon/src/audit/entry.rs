//! One line of the audit log, and the hash that chains it to the line before.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use ssh_mcp_classify::Class;
use ssh_mcp_protocol::text::printable_json;
use strum::Display;

use crate::support::digest;
use crate::support::wording::count;

pub const FORMAT: u32 = 1;
const HASH_FIELD: &str = r#","hash":""#;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub v: u32,
    pub seq: u64,
    pub time: jiff::Timestamp,
    pub session: u64,
    pub client: String,
    pub directory: String,
    pub tool: String,
    pub profile: Option<String>,
    pub host: Option<String>,
    pub summary: String,
    pub commands: Vec<String>,
    pub class: Option<Class>,
    pub privileged: bool,
    pub decision: Decision,
    pub decided_by: DecidedBy,
    pub outcome: Ending,
    pub exit_codes: Vec<Option<i32>>,
    pub ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    /// A digest of what the container had mounted where.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mounts: Option<String>,
    /// The directory on the host.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// The agent's own account of the call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Only input that is run as commands is logged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_bytes: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saved_by: Option<SavedBy>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guard: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub effects: Vec<String>,
    /// How to install the old versions of the packages that it changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reinstall: Option<String>,
    /// The id that all lines of one call share. Older lines have none.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub call: String,
    /// The id that all calls share which waited for one request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<String>,
    /// The number of the plan's step that the line is about, or 0 for its rollback.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<usize>,
    /// In a plan's own line.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<StepEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rollback: Option<RolledBack>,
    /// The job that it started, or went on as.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job: Option<String>,
    /// The person's message with a denial, or why a parked request could not run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remark: Option<String>,
    /// The phone from which the person answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phone: Option<String>,
    /// How many lines could not be written between the line before and this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gap: Option<u64>,
    /// The hash of the line before; empty in the very first.
    pub prev: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepEntry {
    pub summary: String,
    pub outcome: Ending,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RolledBack {
    Whole,
    Partly,
    /// It could put nothing back.
    Not,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Display, ValueEnum)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Decision {
    Allowed,
    Approved,
    Denied,
    Refused,
    Pending,
    /// Nobody answered twice, and the request stays for a day.
    Parked,
    Expired,
    Withdrawn,
    /// The call repeated one that was already running, and got its answer.
    Joined,
    /// No plan reached the gate.
    #[default]
    None,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum DecidedBy {
    #[default]
    Nobody,
    Policy,
    Rule,
    Person,
    Grant,
    /// An answer that the person gave earlier with `a`.
    Remembered,
    Caller,
    Daemon,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Ending {
    Starting,
    Done,
    Failed,
    #[serde(rename = "timed out")]
    #[strum(to_string = "timed out")]
    TimedOut,
    Cancelled,
    /// It goes on as a job.
    Running,
    #[default]
    Unknown,
    #[serde(rename = "not run")]
    #[strum(to_string = "not run")]
    NotRun,
}

/// Whose store on the host has a change.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SavedBy {
    Login,
    /// The login may have a part of it too.
    Root,
    /// It ran although it could not be saved.
    Nobody,
}

impl Entry {
    /// Whether the line was written before its call ran.
    pub fn is_start(&self) -> bool {
        self.outcome == Ending::Starting
    }

    /// The id of the change, if any of it is saved.
    pub fn saved_change(&self) -> Option<String> {
        self.change_id.clone().filter(|_| self.saved_by != Some(SavedBy::Nobody))
    }

    /// What the summary leaves out, as labels and texts.
    pub fn details(&self) -> Vec<(String, String)> {
        let mut details: Vec<(&str, String)> = Vec::new();
        if self.steps.is_empty() && self.commands.iter().any(|command| *command != self.summary) {
            details.extend(self.commands.iter().map(|command| ("$", command.clone())));
        }
        details.extend(self.step_lines().into_iter().map(|line| ("step", line)));
        let input_size = self.input_bytes.map(|bytes| format!("{bytes} bytes"));
        for (label, text) in [
            ("in", self.cwd.clone()),
            ("input", self.input.clone().or(input_size)),
            ("why", self.description.clone()),
            ("change", self.saved_change()),
            ("job", self.job.clone()),
            ("phone", self.phone.clone()),
            ("remark", self.remark.clone()),
            ("guard", self.guard.clone()),
            ("effects", Some(self.effects.join("; ")).filter(|effects| !effects.is_empty())),
            ("gap", self.gap.map(|lines| format!("of {} before this one", count(lines, "line")))),
        ] {
            details.extend(text.map(|text| (label, text)));
        }
        details.into_iter().map(|(label, text)| (label.to_owned(), text)).collect()
    }

    pub fn step_lines(&self) -> Vec<String> {
        let line = |(number, step): (usize, &StepEntry)| match step.outcome {
            Ending::Starting => format!("{number}, begun: {}", step.summary),
            outcome => format!("{number}, {outcome}: {}", step.summary),
        };
        (1..).zip(&self.steps).map(line).collect()
    }

    /// How the call ended, in a word or two.
    pub fn result(&self) -> String {
        match (self.outcome, self.failed_with()) {
            (Ending::Done, Some(code)) => format!("exit {code}"),
            (Ending::NotRun, _) => self.decision.to_string(),
            (outcome, _) => outcome.to_string(),
        }
    }

    /// The first exit code other than 0.
    pub fn failed_with(&self) -> Option<i32> {
        self.exit_codes.iter().flatten().copied().find(|&code| code != 0)
    }

    /// The line, and its hash: the SHA-256 of all that stands before the hash field.
    pub fn seal(&self) -> serde_json::Result<(String, String)> {
        // The file is safe to print, so `cat` and `log --json` need not differ from what was hashed.
        let mut line = printable_json(&serde_json::to_string(self)?);
        line.pop();
        let hash = digest::of(line.as_bytes());
        Ok((format!("{line}{HASH_FIELD}{hash}\"}}\n"), hash))
    }

    /// The entry and its hash, if the line is as it was written.
    pub fn unseal(line: &str) -> Option<(Self, String)> {
        let (sealed, claimed) = line.trim_end().strip_suffix("\"}")?.rsplit_once(HASH_FIELD)?;
        let entry = serde_json::from_str(line).ok()?;
        (digest::of(sealed.as_bytes()) == claimed).then(|| (entry, claimed.to_owned()))
    }
}
