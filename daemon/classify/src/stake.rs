//! What a text puts at stake that only the host can show, for a caller that previews it.

use crate::{AffectedPath, Class, Part, PathPattern, Verdict};

#[derive(Clone, Debug)]
pub struct Stake {
    pub subject: Subject,
    /// The index in [`Verdict::parts`] of the part that it comes from.
    pub(crate) part: usize,
}

/// Paths are absolute. A list of them holds the alternatives that a failed `cd` leaves open.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    /// A file that is run, and whose content is not known.
    Code {
        paths: Vec<String>,
        language: Language,
    },
    /// Text that takes the place of a file's content. If it is not exact, it holds expansions.
    NewContent {
        path: String,
        text: String,
        is_exact: bool,
    },
    Git {
        directories: Vec<String>,
        loss: GitLoss,
    },
    Packages(PackageChange),
    Tree(Tree),
    /// No fixed probe would give the right answer.
    NotChecked {
        program: String,
        reason: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    Sql,
    /// Unless its first line names another.
    Shell,
    Other,
}

/// `paths` are as git is given them, and so may be relative.
#[derive(Clone, Debug, PartialEq)]
pub enum GitLoss {
    /// The whole work tree and the index are made to match `target`.
    Everything {
        target: String,
    },
    /// The paths are restored from `source`, or else from the index.
    Paths {
        source: Option<String>,
        paths: Vec<PathPattern>,
        with_staged: bool,
    },
    /// The same, where only the repository can tell whether the `first` of `paths` is a commit.
    CommitOrPaths {
        first: String,
        paths: Vec<PathPattern>,
    },
    /// `options` are those of `git clean` that choose files, each as one word.
    Untracked {
        options: Vec<String>,
        paths: Vec<PathPattern>,
    },
    /// The branch is pointed at `target`.
    Commits {
        branch: String,
        target: String,
    },
    Stash {
        name: String,
    },
    AllStashes,
}

/// Files that `find` can list.
#[derive(Clone, Debug, PartialEq)]
pub struct Tree {
    pub directories: Vec<String>,
    /// The option of `find` that follows the same links as the command.
    pub links: String,
    /// They are spelled as in the command, since a test such as `-path` depends on that.
    pub roots: Vec<PathPattern>,
    pub work: TreeWork,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TreeWork {
    /// `expression` holds listed tests and one `-print0`. A filter may leave out some matches.
    Search { expression: Vec<String>, is_filtered: bool },
    /// The owners or modes of all of them change.
    Attributes,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PackageChange {
    pub manager: PackageManager,
    /// The listed options, the verb and the packages.
    pub words: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum PackageManager {
    Apt,
    Dnf,
    Yum,
}

/// How bad something is. The greater value is the worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Severity {
    class: Class,
    is_risky: bool,
}

impl Severity {
    pub const HARMLESS: Self = Self { class: Class::Read, is_risky: false };
    pub const RISKY: Self = Self { class: Class::Change, is_risky: true };
    pub const DESTRUCTIVE: Self = Self { class: Class::Destructive, is_risky: true };

    fn of(part: &Part) -> Self {
        Self { class: part.class, is_risky: part.is_risky() }
    }
}

impl Verdict {
    pub fn severity(&self) -> Severity {
        self.parts.iter().map(Severity::of).max().unwrap_or(Severity::HARMLESS)
    }

    pub fn severity_of_stake(&self, stake: &Stake) -> Severity {
        match stake.subject {
            // The harm is done by the programs that act on the matches.
            Subject::Tree(Tree { work: TreeWork::Search { .. }, .. }) => self.parts[stake.part..]
                .iter()
                .take(2)
                .map(Severity::of)
                .fold(Severity::HARMLESS, Ord::max),
            _ => Severity::of(&self.parts[stake.part]),
        }
    }

    pub fn severity_of_target(&self, target: &AffectedPath) -> Severity {
        Severity::of(&self.parts[target.part])
    }

    /// Whether an earlier program of the text may change what the host shows of it now.
    pub fn follows_a_change(&self, stake: &Stake) -> bool {
        let earlier = &self.parts[..stake.part];
        earlier.iter().any(|part| part.class > Class::Read && !part.words.is_empty())
    }

    /// Whether the text is a list of settings, as a `.env` file is.
    pub fn only_sets_variables(&self) -> bool {
        let mut programs = self.parts.iter().flat_map(Part::programs);
        !self.variables_set.is_empty()
            && self.severity() < Severity::RISKY
            && !self.parts.iter().any(|part| part.changes_only_files)
            && programs.all(|(name, _)| matches!(name, "export" | "set" | "unset" | "readonly"))
    }
}
