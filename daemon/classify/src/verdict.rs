//! The classifier's answer, and how what the host finds at a path makes that answer stricter.

use std::collections::BTreeSet;

use crate::{
    Asset, Class, Part, Stake, Touched, paths,
    place::{Change, Gap},
};

const MAX_REASONS: usize = 8;

/// All that one text would do.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Verdict {
    /// One part for every simple command, and one for every redirection, assignment or construct
    /// that matters.
    pub parts: Vec<Part>,
    /// `# CONFIRMED-DESTRUCTIVE` stands as a real comment in the top-level text.
    pub confirmed: bool,
    /// The text itself runs `sudo` on this host.
    pub calls_sudo: bool,
    /// The words, when the whole text is one simple command of literal words.
    pub simple: Option<Vec<String>>,
    /// Something may be left running.
    pub backgrounds: bool,
    /// The text should run without confinement: it needs a setuid helper or starts a lasting
    /// daemon, and it runs nothing unknown beside that.
    pub runs_free: bool,
    /// Paths it deletes, moves or overwrites, for the host to resolve.
    pub targets: Vec<AffectedPath>,
    /// Passing their names in [`crate::Context::glob_names`] adds to `targets`.
    pub glob_copies: Vec<GlobCopy>,
    /// A file that it leaves at a new path may be the only one with that content.
    pub relocates: bool,
    /// What it kills or stops.
    pub stops: Vec<Stop>,
    /// What it changes that is no file, and can be saved.
    pub assets: Vec<Asset>,
    /// What else a preview should show.
    pub stakes: Vec<Stake>,
    /// The names of the variables that it assigns.
    pub variables_set: BTreeSet<String>,
    /// The absolute path and content of each file that the text writes whole from literal text.
    pub written_scripts: Vec<(String, String)>,
    /// The path and content of each file from an earlier call that the verdict depends on.
    pub scripts_read: Vec<(String, String)>,
    /// The content of each file that is written earlier in the call, and that the verdict depends on.
    pub written_texts_read: Vec<String>,
    /// The files that it runs, and whose content is not known.
    pub unseen_scripts: Vec<UnseenScript>,
    /// It runs a file whose path is not known, or that it writes first from unknown content.
    pub runs_unlisted_file: bool,
    /// The files whose content its privileged reads show. It is `None` unless those reads are all
    /// known diagnostics.
    pub opened_as_root: Option<Vec<OpenedFile>>,
    /// The files of which it may print parts. Any operand of a program that filters text counts.
    pub files_shown: Vec<OpenedFile>,
    /// A sentence that names the limit which the text exceeds.
    pub over_limit: Option<String>,
    /// The last `find` that only prints, until `xargs` acts on that.
    pub(crate) printed_search: Option<Stake>,
    pub(crate) home: Option<String>,
    /// All that it does to files, in order.
    pub(crate) changes: Vec<Change>,
    /// What `changes` leaves out, by the index of the part that does it.
    pub(crate) gaps: Vec<(usize, Gap)>,
    pub(crate) touched: Vec<Touched>,
    /// Why `touched` is not all that the text does to files.
    pub(crate) unknown_changes: Option<&'static str>,
    /// The paths whose mode or owner it changes.
    pub(crate) permissions_changed: Vec<String>,
}

/// A file that a text runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnseenScript {
    /// An absolute path.
    pub path: String,
    /// It is given if passing the content in [`crate::Context::scripts`] may change the verdict.
    pub language: Option<crate::Language>,
}

/// A file whose content a read shows.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct OpenedFile {
    /// An absolute path, with any `..` left in.
    pub path: String,
    pub glob: bool,
}

/// A path that a command deletes or overwrites. How bad that is depends on what the host has there.
#[derive(Clone, Debug)]
pub struct AffectedPath {
    /// The path is absolute, or relative to the login's home when that is unknown. It keeps any
    /// `..`, because the host follows links before it applies `..`.
    pub path: String,
    pub action: Action,
    /// The path holds an unquoted glob.
    pub glob: bool,
    /// No other program of the call has changed anything by then. So if the host has nothing at the
    /// path, all that an overwrite puts there is the caller's own.
    pub is_first_write: bool,
    /// The command may just as well write other names than this one.
    pub(crate) is_guess: bool,
    /// The index in [`Verdict::parts`] of the part that affects the path.
    pub(crate) part: usize,
    pub(crate) loss: OverwriteLoss,
    /// A new name takes the place of the old, as with `mv` and `ln`, so a link there is not followed.
    pub(crate) replaces_entry: bool,
    /// Why the write is destructive, unless the host shows that nothing is there.
    pub(crate) presumed_loss: Option<String>,
}

/// A copy or a move of all that matches a glob. Only the host can tell the names that it writes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GlobCopy {
    /// An absolute path that holds a glob.
    pub pattern: String,
    /// The absolute path of the directory that the files go into.
    pub directory: String,
    /// As [`AffectedPath::follows_last_link`], for each file there.
    pub follows_last_link: bool,
}

/// What a write destroys if it is already there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OverwriteLoss {
    /// The write appends or has a backup, so only the place that it writes to matters.
    Nothing,
    File,
    FileOrTree,
}

/// What a command does to an [`AffectedPath`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Delete,
    DeleteTree,
    Overwrite,
    /// It lives on elsewhere, so nothing that is found there makes the verdict stricter.
    Move,
}

/// What the host has at an [`AffectedPath`].
#[derive(Clone, Debug)]
pub enum Found {
    Missing,
    /// The host has no `readlink`, a directory on the way is closed, or links form a loop.
    Unresolvable,
    /// `real` is the physical path that is hit. Links in its last component are resolved only if
    /// [`AffectedPath::follows_last_link`] says so.
    At {
        real: String,
        is_dir: bool,
        size: u64,
    },
}

/// Something that is killed or stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Pids(Vec<String>),
    /// `full` matches the whole command line; `exact` matches the whole name.
    Pattern {
        pattern: String,
        full: bool,
        exact: bool,
    },
    Units {
        names: Vec<String>,
        user: bool,
    },
    Containers {
        engine: String,
        names: Vec<String>,
    },
    /// The pids are what this unprivileged `read` command prints.
    PidsFrom(String),
    /// The containers are what this unprivileged `read` command prints.
    ContainersFrom {
        engine: String,
        command: String,
    },
    Unknown(String),
}

impl Verdict {
    /// The strictest class of any part.
    pub fn class(&self) -> Class {
        self.parts.iter().map(|part| part.class).max().unwrap_or(Class::Read)
    }

    pub fn privileged(&self) -> bool {
        self.parts.iter().any(|part| part.privileged)
    }

    /// Whether any part is a risky change, or of a stricter class.
    pub fn risky(&self) -> bool {
        self.parts.iter().any(Part::is_risky)
    }

    /// The program and subcommand, with any wrappers before them, if the text starts with a plain
    /// run of an unknown program and otherwise only reads.
    pub fn unknown_command(&self) -> Option<&[String]> {
        let first = self.parts.iter().position(|part| !part.words.is_empty())?;
        let is_harmless = |(index, part): (usize, &Part)| {
            index == first || (part.class == Class::Read && !part.privileged)
        };
        let stands_alone = self.parts.iter().enumerate().all(is_harmless) && !self.backgrounds;
        if !stands_alone || self.class() != Class::Change {
            return None;
        }
        self.parts[first].unknown_command.as_deref()
    }

    /// Short phrases for a person, strictest first. The last says why the text is privileged.
    pub fn reasons(&self) -> Vec<String> {
        let privilege_reason = self.parts.iter().find_map(|part| part.privilege_reason);
        let limit = if privilege_reason.is_some() { MAX_REASONS - 1 } else { MAX_REASONS };
        let mut parts: Vec<&Part> = self.parts.iter().collect();
        parts.sort_by_key(|part| std::cmp::Reverse((part.class, part.grade)));

        let mut reasons = Vec::new();
        for part in parts {
            if let Some(reason) = &part.reason
                && reasons.len() < limit
                && !reasons.contains(reason)
            {
                reasons.push(reason.clone());
            }
        }
        if let Some(reason) = privilege_reason {
            reasons.push(reason.to_owned());
        }
        reasons
    }

    /// Applies what the host found for `targets[index]`. The verdict can only become stricter.
    pub fn resolve(&mut self, index: usize, found: &Found) {
        let Some(target) = self.targets.get(index) else { return };
        let Some(part) = self.parts.get_mut(target.part) else { return };
        let home = self.home.as_deref();
        let holds_nothing =
            matches!(found, Found::Missing | Found::At { is_dir: false, size: 0, .. });
        if let Some(reason) = &target.presumed_loss
            && !holds_nothing
        {
            part.raise(Class::Destructive, reason.clone());
        }
        match found {
            Found::Missing => {}
            Found::Unresolvable => target.judge_unresolvable(part),
            Found::At { real, is_dir, size } => {
                let real = paths::fold(real);
                match target.action {
                    Action::Delete | Action::DeleteTree => target.judge_delete(part, &real, home),
                    Action::Move => {}
                    Action::Overwrite => {
                        let loses_content = match target.loss {
                            OverwriteLoss::Nothing => false,
                            OverwriteLoss::File => !is_dir && *size > 0,
                            OverwriteLoss::FileOrTree => *is_dir || *size > 0,
                        };
                        target.judge_overwrite(part, &real, home, loses_content);
                    }
                }
            }
        }
    }
}

impl AffectedPath {
    /// Whether a symbolic link at this path leads the command on to its target.
    pub fn follows_last_link(&self) -> bool {
        let writes_through = self.action == Action::Overwrite && !self.replaces_entry;
        writes_through || ["/", "/.", "/.."].iter().any(|end| self.path.ends_with(end))
    }

    /// Whether an overwrite loses the content of a file that is there. An append does not.
    pub fn loses_file(&self) -> bool {
        self.loss != OverwriteLoss::Nothing
    }

    /// Whether an overwrite reaches files all through a directory that is there.
    pub fn loses_tree(&self) -> bool {
        self.loss == OverwriteLoss::FileOrTree
    }

    fn judge_unresolvable(&self, part: &mut Part) {
        let path = &self.path;
        match self.action {
            Action::DeleteTree => {
                let reason = format!("deletes {path} recursively, and the host cannot resolve it");
                part.raise(Class::Final, reason);
            }
            Action::Delete => {
                let reason = format!("deletes {path}, and the host cannot resolve it");
                part.raise(Class::Destructive, reason);
            }
            Action::Overwrite | Action::Move => {}
        }
    }

    fn judge_delete(&self, part: &mut Part, real: &str, home: Option<&str>) {
        let shown = self.describe(real);
        let is_recursive = self.action == Action::DeleteTree;
        if is_recursive && (paths::is_protected(real, home) || paths::is_data_store(real)) {
            part.grave = true;
            part.raise(Class::Final, format!("deletes {shown} recursively"));
        } else if !paths::is_disposable(real) {
            part.raise(Class::Destructive, format!("deletes {shown}"));
        }
    }

    fn judge_overwrite(
        &self,
        part: &mut Part,
        real: &str,
        home: Option<&str>,
        loses_content: bool,
    ) {
        if let Some((class, reason)) = paths::judge_write(real, home) {
            if class == Class::Final && paths::is_disk(real) {
                part.grave = true;
            }
            part.raise(class, reason);
        }
        if loses_content && !paths::is_disposable(real) && !paths::is_build_log(real) {
            let shown = self.describe(real);
            let verb = if self.is_guess { "may overwrite" } else { "overwrites" };
            part.raise(Class::Destructive, format!("{verb} {shown} with no backup"));
        }
    }

    /// Names the path in a reason, together with the real path if that differs.
    fn describe(&self, real: &str) -> String {
        if real == self.path { real.to_owned() } else { format!("{}, which is {real}", self.path) }
    }
}
