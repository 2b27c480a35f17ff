//! What the classifier answers, and how the host's findings tighten it.

use crate::{Class, Part, paths};

const MAX_REASONS: usize = 8;

/// All that one text would do.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Verdict {
    /// Every simple command, and apart from them every redirection, assignment or construct that
    /// matters.
    pub parts: Vec<Part>,
    /// `# CONFIRMED-DESTRUCTIVE` stands as a real comment in the top-level text.
    pub confirmed: bool,
    /// The text itself runs `sudo` on this host.
    pub calls_sudo: bool,
    /// The words, when the whole text is one simple command of literal words.
    pub simple: Option<Vec<String>>,
    /// Something may be left running.
    pub backgrounds: bool,
    /// It needs setuid helpers or starts a lasting daemon, and runs nothing unknown beside that.
    pub runs_free: bool,
    /// Paths it deletes or overwrites, for the host to resolve.
    pub targets: Vec<Target>,
    /// What it kills or stops.
    pub stops: Vec<Stop>,
    /// Absolute path and content of each file it writes whole from literal text.
    pub written_scripts: Vec<(String, String)>,
    /// Path and content of each file from an earlier call that it was judged by.
    pub scripts_read: Vec<(String, String)>,
    /// The limit it exceeds, as a sentence.
    pub over_limit: Option<String>,
    pub(crate) home: Option<String>,
}

/// A path whose fate depends on what the host has there.
#[derive(Clone, Debug)]
pub struct Target {
    /// Absolute, or relative to the login's home when that is unknown. Not folded, because `..`
    /// applies after links.
    pub path: String,
    pub action: Action,
    /// The path holds an unquoted glob.
    pub glob: bool,
    pub(crate) part: usize,
    pub(crate) loses: Loses,
}

/// What a write destroys if it is already there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Loses {
    /// An append, or a write with a backup: only where it lands matters.
    Nothing,
    File,
    FileOrTree,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Delete,
    DeleteTree,
    Overwrite,
}

/// What the host has at a [`Target`].
#[derive(Clone, Debug)]
pub enum Found {
    Missing,
    /// No `readlink`, a closed directory or a link loop.
    Unresolvable,
    /// `real` is the physical path that is hit. Links in its last component are resolved only for
    /// an overwrite, or when the path ends in `/`, `/.` or `/..`.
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

    /// Short phrases for a person, strictest first, then why it is privileged.
    pub fn reasons(&self) -> Vec<String> {
        let elevation = self.parts.iter().find_map(|part| part.elevation);
        let room = MAX_REASONS - usize::from(elevation.is_some());
        let mut parts: Vec<&Part> = self.parts.iter().collect();
        parts.sort_by_key(|part| std::cmp::Reverse(part.class));
        let mut reasons = Vec::new();
        for reason in parts.into_iter().filter_map(|part| part.reason.as_ref()) {
            if reasons.len() < room && !reasons.contains(reason) {
                reasons.push(reason.clone());
            }
        }
        reasons.extend(elevation.map(String::from));
        reasons
    }

    /// Tightens the verdict with what the host found for `targets[index]`. Never loosens.
    pub fn resolve(&mut self, index: usize, found: &Found) {
        let Some(target) = self.targets.get(index) else { return };
        let Some(part) = self.parts.get_mut(target.part) else { return };
        let path = &target.path;
        let (real, is_dir, size) = match found {
            Found::At { real, is_dir, size } => (paths::fold(real), *is_dir, *size),
            Found::Unresolvable if target.action == Action::DeleteTree => {
                return part.raise(
                    Class::Final,
                    format!("deletes {path} recursively, and the host cannot resolve it"),
                );
            }
            Found::Unresolvable if target.action == Action::Delete => {
                return part.raise(
                    Class::Destructive,
                    format!("deletes {path}, and the host cannot resolve it"),
                );
            }
            Found::Unresolvable | Found::Missing => return,
        };
        let home = self.home.as_deref();
        let shown = if real == *path { real.clone() } else { format!("{path}, which is {real}") };
        match target.action {
            Action::DeleteTree
                if paths::is_protected(&real, home) || paths::is_data_store(&real) =>
            {
                part.grave = true;
                part.raise(Class::Final, format!("deletes {shown} recursively"));
            }
            Action::Delete | Action::DeleteTree if !paths::is_disposable(&real) => {
                part.raise(Class::Destructive, format!("deletes {shown}"));
            }
            Action::Delete | Action::DeleteTree => {}
            Action::Overwrite => {
                if let Some((class, reason)) = paths::judge_write(&real, home) {
                    part.grave |= class == Class::Final && paths::is_disk(&real);
                    part.raise(class, reason);
                }
                let is_lost = match target.loses {
                    Loses::Nothing => false,
                    Loses::File => !is_dir && size > 0,
                    Loses::FileOrTree => is_dir || size > 0,
                };
                if is_lost && !paths::is_disposable(&real) && !paths::is_build_log(&real) {
                    part.raise(Class::Destructive, format!("overwrites {shown} with no backup"));
                }
            }
        }
    }
}
