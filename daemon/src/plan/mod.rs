//! What a call would do on a host, as plain values. Nothing here does I/O.
//!
//! A tool describes its work as a [`Step`]. The window, the approval's hash, the audit line and the
//! executor all take what they need from that one value.

mod assets;
mod blocks;
mod command;
mod description;
mod edits;
mod exclude;
mod exec_options;
mod local_listing;
mod login_guard;
mod reasons;
mod safeguards;
mod saving;
mod sequence_blocks;
mod step;
mod terminal;
mod undo;
mod write;

use std::hash::{Hash, Hasher};

use ssh_mcp_classify::{Class, Verdict};

pub use self::assets::{AssetVerdict, SavedAsset, place_of};
pub use self::blocks::variables_block;
pub use self::command::{ClassifiedCommand, KnownScript, ScriptOrigin};
pub use self::description::{Description, Risk};
pub use self::edits::{MAX_FILE_BYTES, apply_edits};
pub use self::exclude::{BULK_NOTE, Exclude};
pub use self::exec_options::{ExecOptions, RunAs, is_variable_name};
pub use self::local_listing::{FileIdentity, LocalEntry, LocalListing};
pub use self::login_guard::{LoginGuard, login_changes};
pub use self::safeguards::Safeguards;
pub use self::saving::{Need, Promise, Saving};
pub use self::step::*;
pub use self::terminal::{ShownScreen, TerminalStep};
pub use self::undo::{OLD_VERSIONS, Outline, SavedChange, UndoStep, risk_of_undoing};
pub use self::write::{
    Blob, Content, FileWrite, RemoteFile, Validate, WriteOptions, WriteStep, key_of,
};
use crate::support::digest::{Fingerprint, fingerprint};

/// The steps of one call on one host, with what the gate derives from them.
#[derive(Clone)]
pub struct Plan {
    /// There is at least one.
    pub steps: Vec<Step>,
    pub kind: PlanKind,
    pub description: Description,
    pub safeguards: Safeguards,
    /// Covers the host, the safeguards and every field of the steps. An approval is for this hash alone.
    pub hash: Fingerprint,
    /// The agent's own account of the call. It is shown, and is no part of the hash.
    pub agent_note: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Hash)]
pub enum PlanKind {
    /// One tool's call, which has one step.
    Call,
    /// `ssh_plan`. Its steps are numbered, and each gets its own line in the audit log.
    Sequence {
        /// After a failure, the files that the steps have changed are put back.
        rolls_back: bool,
    },
}

impl Hash for Plan {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.hash.hash(hasher);
    }
}

impl Plan {
    /// `host` is the profile's label, which includes its address.
    pub fn of_step(host: &str, step: Step) -> Self {
        Self::new(host, vec![step], PlanKind::Call, Safeguards::default())
    }

    pub fn new(host: &str, steps: Vec<Step>, kind: PlanKind, safeguards: Safeguards) -> Self {
        let hash = fingerprint(&(host, &steps, kind, &safeguards));
        let mut description = Description::of(&steps, kind);
        for (index, step) in steps.iter().enumerate() {
            let risks = safeguards.risks_of_saving(step).into_iter();
            description.risks.extend(risks.map(|risk| Risk { step: index, ..risk }));
        }
        if !safeguards.must_ask.is_empty() {
            let reasons = safeguards.must_ask.iter().cloned().chain(description.must_ask);
            description.must_ask = Some(reasons.collect::<Vec<String>>().join("; "));
        }
        Self { steps, kind, description, safeguards, hash, agent_note: None }
    }

    /// Whether it needs no login at all, as when tunnels are listed.
    pub fn leaves_host_alone(&self) -> bool {
        self.commands().next().is_none() && self.description.risks.is_empty()
    }

    pub fn commands(&self) -> impl Iterator<Item = &ClassifiedCommand> {
        self.steps.iter().flat_map(Step::commands)
    }

    /// The files that its privileged work shows. `None` unless all that work is diagnostic reads.
    pub fn opened_as_root(&self) -> Option<Vec<Opened>> {
        if self.class() > Class::Read || matches!(self.steps[..], [Step::DryRun(_)]) {
            return None;
        }
        let mut opened = Vec::new();
        for file in self.verdicts().map(|verdict| &verdict.opened_as_root) {
            opened.extend(file.as_ref()?.iter().map(|file| Opened {
                path: file.path.clone(),
                is_glob: file.glob,
                follows_links_inside: false,
            }));
        }
        for step in &self.steps {
            if let Step::Read(ReadStep { run_as: RunAs::Root, opens, .. }) = step {
                opened.extend(opens.iter().cloned());
            }
        }
        Some(opened)
    }

    /// The terminal that it types into, if that is all that it does.
    pub fn terminal_typed_into(&self) -> Option<&str> {
        match &self.steps[..] {
            [Step::Terminal(TerminalStep::Send { id, .. })] => Some(id),
            _ => None,
        }
    }

    pub fn verdicts(&self) -> impl Iterator<Item = &Verdict> {
        self.commands().map(|command| &command.verdict)
    }

    pub fn class(&self) -> Class {
        let of_risks = self.description.risks.iter().map(|risk| risk.class);
        self.verdicts().map(Verdict::class).chain(of_risks).max().unwrap_or(Class::Read)
    }

    pub fn privileged(&self) -> bool {
        self.steps.iter().any(Step::runs_commands_as_root)
            || self.verdicts().any(Verdict::privileged)
            || self.description.risks.iter().any(|risk| risk.privileged)
    }

    /// Whether the loss would be a protected path, a disk or a database.
    pub fn is_grave(&self) -> bool {
        self.verdicts().flat_map(|verdict| &verdict.parts).any(|part| part.grave)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::time::Duration;

    use super::*;
    use crate::call::PathState;

    fn exec(change: fn(&mut ExecStep)) -> Step {
        let mut step = ExecStep::of_text("make", RunAs::Login);
        change(&mut step);
        Step::Exec(step)
    }

    fn write(change: fn(&mut FileWrite)) -> Step {
        let mut file = FileWrite {
            path: "/srv/a".into(),
            content: Content::Bytes(Blob::new(b"a".to_vec())),
            expected: PathState { real: "/srv/a".into(), is_lossy: false },
            options: WriteOptions::default(),
            home: "/home/app".into(),
            is_pinned: false,
            on_host: Vec::new(),
        };
        change(&mut file);
        Step::Write(WriteStep::of(vec![file]))
    }

    #[test]
    fn every_difference_changes_both_the_hash_and_what_is_shown() {
        let steps = [
            exec(|_| {}),
            exec(|step| step.timeout = Duration::from_secs(31)),
            exec(|step| step.lends_agent = true),
            exec(|step| step.commands[0].text += " all"),
            exec(|step| step.options.cwd = Some("/srv".into())),
            exec(|step| step.options.env = vec![("A".into(), "b".into())]),
            exec(|step| step.options.stdin = Some("y".into())),
            exec(|step| step.options.tty = true),
            exec(|step| step.options.user = Some("app".into())),
            exec(|step| step.stops_on_failure = true),
            exec(|step| step.goes_on_as_job = true),
            exec(|step| step.options.shell = Some("s".into())),
            write(|_| {}),
            write(|file| file.content = Content::Bytes(Blob::new(b"b".to_vec()))),
            write(|file| file.expected.real = "/opt/a".into()),
            write(|file| file.options.verify = false),
            write(|file| file.options.merges = true),
            write(|file| file.options.overwrite = false),
            write(|file| file.options.run_as = RunAs::Root),
            write(|file| file.options.mode = Some("777".into())),
            write(|file| file.options.owner = Some("app".into())),
        ];
        let hashes: HashSet<_> =
            steps.iter().map(|step| Plan::of_step("web", step.clone()).hash).collect();
        let screens: HashSet<_> = steps
            .iter()
            .map(|step| format!("{:?}", Plan::of_step("web", step.clone()).blocks()))
            .collect();
        assert_eq!((hashes.len(), screens.len()), (steps.len(), steps.len()));
    }

    #[test]
    fn the_host_is_part_of_the_hash_and_the_agents_note_is_not() {
        let hash = |host, note: &str| {
            fingerprint(&Plan {
                agent_note: Some(note.into()),
                ..Plan::of_step(host, exec(|_| {}))
            })
        };
        assert_eq!(hash("web", "one"), hash("web", "another"));
        assert_ne!(hash("web", "one"), hash("db", "one"));
    }
}
