//! One judged piece of a text, and how a profile's rules match it.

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
    pub(crate) elevation: Option<&'static str>,
    /// The words as written, quotes removed. Empty unless this is a simple command.
    pub(crate) words: Vec<String>,
    /// How many leading words an allow rule may match: those that expand to nothing else.
    pub(crate) literal_words: usize,
    /// Where in `words` each wrapped program starts.
    pub(crate) layers: Vec<usize>,
    /// The operands of the innermost program, so that `git -C x push` runs `git push`.
    pub(crate) operands: Vec<String>,
    /// It works under confinement no worse than outside, or is trusted to run outside.
    pub(crate) freedom: Freedom,
}

/// Whether a part may run without confinement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Freedom {
    /// It may run code that we cannot see.
    Confined,
    /// It runs nothing else, so it does not matter.
    Indifferent,
    /// It needs a setuid helper or starts a lasting daemon.
    Needed,
}

impl Part {
    pub(crate) fn new(elevation: Option<&'static str>) -> Self {
        Self {
            class: Class::Read,
            privileged: elevation.is_some(),
            reason: None,
            grave: false,
            elevation,
            words: Vec::new(),
            literal_words: 0,
            layers: Vec::new(),
            operands: Vec::new(),
            freedom: Freedom::Confined,
        }
    }

    /// Makes the part at least this strict. Of equally strict reasons the first stays.
    pub(crate) fn raise(&mut self, class: Class, reason: impl Into<String>) {
        if class > self.class {
            let mut reason = reason.into();
            if let Some((end, _)) = reason.char_indices().nth(MAX_REASON_CHARS) {
                reason.replace_range(end.., "…");
            }
            self.class = class;
            self.reason = Some(reason);
        }
    }

    pub(crate) fn elevate(&mut self, why: &'static str) {
        self.privileged = true;
        self.elevation.get_or_insert(why);
    }

    /// For allow rules: a simple command, with no assignment prefix, whose words as written start
    /// with these literal words.
    pub fn is_spelled(&self, prefix: &[String]) -> bool {
        !prefix.is_empty() && prefix.len() <= self.literal_words && self.words.starts_with(prefix)
    }

    /// For deny and ask rules: the prefix matches at any wrapper layer, with the program compared
    /// by basename, and with or without the options between it and its operands.
    pub fn runs(&self, prefix: &[String]) -> bool {
        let Some((program, rest)) = prefix.split_first() else { return false };
        let is_program = |start: usize| basename(&self.words[start]) == basename(program);
        let at_a_layer = self
            .layers
            .iter()
            .any(|&start| is_program(start) && self.words[start + 1..].starts_with(rest));
        let by_operands = self.layers.last().is_some_and(|&start| is_program(start))
            && self.operands.starts_with(rest);
        at_a_layer
            || by_operands
            || (self.privileged
                && basename(program) == "sudo"
                && (rest.is_empty() || self.runs(rest)))
    }
}
