//! One judged piece of a text, and how a profile's rules match it.

use std::sync::Arc;

use crate::{Class, paths::basename};

/// Reasons quote the command, which may be far longer than a person reads.
const MAX_REASON_CHARS: usize = 200;

/// A simple command, or a redirection, assignment or construct that matters.
#[derive(Clone, Debug)]
pub struct Part {
    pub class: Class,
    pub privileged: bool,
    pub reason: Option<String>,
    /// The loss is a protected path, a disk, a volume or a database.
    pub grave: bool,
    /// Why it is privileged.
    pub(crate) privilege_reason: Option<&'static str>,
    /// The words as written, quotes removed. Empty unless this is a simple command.
    pub(crate) words: Vec<String>,
    /// How many leading words an allow rule may match: those that expand to nothing else.
    pub(crate) literal_words: usize,
    /// Where in `words` each wrapped program starts.
    pub(crate) program_starts: Vec<usize>,
    /// The operands of the innermost program, so that `git -C x push` runs `git push`.
    pub(crate) operands: Vec<String>,
    pub(crate) confinement: ConfinementNeed,
    pub(crate) grade: Grade,
    /// It does nothing but change the paths that the verdict lists for it.
    pub(crate) changes_only_files: bool,
    /// All that it changes has a place, or is listed as not saved.
    pub(crate) names_its_places: bool,
    /// Every directory that it may run in. `None` is an unknown one.
    pub(crate) directories: Arc<Vec<Option<String>>>,
    /// Where it runs, unless on this host, as in "in the container web".
    pub(crate) system: Option<Arc<str>>,
    /// The words up to an unknown program's subcommand, if a yes to them may cover other arguments.
    pub(crate) unknown_command: Option<Vec<String>>,
    /// What else its text may mean. Only deny and ask rules match these.
    pub(crate) other_readings: Vec<Part>,
}

/// Orders the parts of class `change`. The reason of the greater grade is the one that is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Grade {
    /// It is mild, and nothing more is known of what it does.
    Vague,
    Mild,
    Risky,
}

/// Whether a part has to run under confinement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ConfinementNeed {
    /// The part may run code that the classifier cannot see.
    Required,
    /// The part runs no other program, so it is safe either way.
    Optional,
    /// The part needs a setuid helper or starts a lasting daemon, which confinement would break.
    Unworkable,
}

impl Part {
    pub(crate) fn new(privilege_reason: Option<&'static str>) -> Self {
        Self {
            class: Class::Read,
            privileged: privilege_reason.is_some(),
            reason: None,
            grave: false,
            privilege_reason,
            words: Vec::new(),
            literal_words: 0,
            program_starts: Vec::new(),
            operands: Vec::new(),
            confinement: ConfinementNeed::Required,
            grade: Grade::Vague,
            changes_only_files: false,
            names_its_places: false,
            directories: Arc::default(),
            system: None,
            unknown_command: None,
            other_readings: Vec::new(),
        }
    }

    /// Makes the part at least as strict as `class`. Among equally strict reasons, the first is
    /// kept.
    pub(crate) fn raise(&mut self, class: Class, reason: impl Into<String>) {
        self.raise_to(class, Grade::Mild, reason);
    }

    pub(crate) fn raise_to_risky(&mut self, reason: impl Into<String>) {
        self.raise_to(Class::Change, Grade::Risky, reason);
    }

    pub(crate) fn raise_to(&mut self, class: Class, grade: Grade, reason: impl Into<String>) {
        if (class, grade) > (self.class, self.grade) {
            let mut reason = reason.into();
            if let Some((end, _)) = reason.char_indices().nth(MAX_REASON_CHARS) {
                reason.replace_range(end.., "…");
            }
            self.class = class;
            self.grade = grade;
            self.reason = Some(reason);
        }
    }

    /// Whether it is a change that is not known to be mild, or of a stricter class.
    pub fn is_risky(&self) -> bool {
        (self.class, self.grade) >= (Class::Change, Grade::Risky)
    }

    /// Marks the part as privileged. The first reason given is kept.
    pub(crate) fn elevate(&mut self, why: &'static str) {
        self.privileged = true;
        self.privilege_reason.get_or_insert(why);
    }

    /// The name and the arguments of each program in its chain of wrappers, the outermost first.
    pub fn programs(&self) -> impl Iterator<Item = (&str, &[String])> {
        let at = |&start: &usize| (basename(&self.words[start]), &self.words[start + 1..]);
        self.program_starts.iter().map(at)
    }

    /// Whether an allow rule with this prefix applies. The part must be a simple command with no
    /// leading assignment, and must start with exactly these literal words.
    pub fn is_spelled(&self, prefix: &[String]) -> bool {
        !prefix.is_empty() && prefix.len() <= self.literal_words && self.words.starts_with(prefix)
    }

    /// Like [`Self::is_spelled`], with no further word.
    pub fn is_exactly(&self, words: &[String]) -> bool {
        self.is_spelled(words) && words.len() == self.words.len()
    }

    /// Whether a deny or ask rule with this prefix applies. The prefix may match any program in a
    /// chain of wrappers. Programs are compared by basename, and options before the operands of the
    /// innermost program may be left out.
    pub fn runs(&self, prefix: &[String]) -> bool {
        let Some((program, arguments)) = prefix.split_first() else { return false };
        if self.other_readings.iter().any(|other| other.runs(prefix)) {
            return true;
        }
        let program = basename(program);
        let is_written =
            |(name, words): (&str, &[String])| name == program && words.starts_with(arguments);
        let innermost = self.programs().last().map(|(name, _)| (name, self.operands.as_slice()));
        if self.programs().chain(innermost).any(is_written) {
            return true;
        }
        // A rule that starts with `sudo` covers every way of gaining privilege.
        if self.privileged && program == "sudo" {
            return arguments.is_empty() || self.runs(arguments);
        }
        false
    }
}
