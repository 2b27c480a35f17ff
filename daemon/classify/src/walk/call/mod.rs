//! One run of one program. A rule says what the program does by calling the methods of [`Call`].
//!
//! This file has the methods that mark the call itself. `files`, `places`, `assets`, `commands` and
//! `shell` have those for what it does to files, where it works, what else it changes, what else it runs,
//! and what it does to the shell.

mod assets;
mod commands;
mod files;
mod places;
mod shell;

pub use commands::{Content, ENVIRONMENT_SCRIPTS, Shell};

use super::Walker;
use crate::{
    Class, Part, Stop,
    part::{ConfinementNeed, Grade},
    paths::basename,
    stream::Stream,
    word::Word,
};

/// Copying input is cheaper than walking it, so this many bytes count as one unit of work.
const INPUT_BYTES_PER_WORK: usize = 4;

pub struct Call<'c, 'a> {
    pub(super) walker: &'c mut Walker<'a>,
    /// The index of the call's part in the verdict.
    pub(super) part: usize,
    /// How many changes the verdict had before this program.
    pub(super) first_change: usize,
    pub program: &'c Word,
    /// The words after the program.
    pub words: &'c [Word],
    pub input: &'c Stream,
    /// What the program prints. It is unknown unless a rule sets it.
    pub output: Stream,
}

impl<'c> Call<'c, '_> {
    /// The program's name, without its directory.
    pub fn name(&self) -> &'c str {
        basename(&self.program.text)
    }

    pub fn part(&mut self) -> &mut Part {
        &mut self.walker.verdict.parts[self.part]
    }

    /// Makes the call at least as strict as `class`.
    pub fn mark(&mut self, class: Class, reason: impl Into<String>) {
        self.part().raise(class, reason);
    }

    /// Marks the call as `final`, for the loss of a protected path, a disk or a database.
    pub fn mark_grave(&mut self, reason: impl Into<String>) {
        self.walker.raise_to_grave(self.part, reason.into());
    }

    /// Marks the call as a mild `change`, because it is not known to only read. Any other reason
    /// takes the place of this one.
    pub fn mark_change(&mut self) {
        let reason = format!("may change something with {}", self.program.text);
        self.part().raise_to(Class::Change, Grade::Vague, reason);
    }

    pub fn mark_mild(&mut self, reason: impl Into<String>) {
        self.mark(Class::Change, reason);
    }

    pub fn mark_risky(&mut self, reason: impl Into<String>) {
        self.part().raise_to_risky(reason);
    }

    pub fn is_on_other_system(&self) -> bool {
        self.walker.is_on_other_system
    }

    /// Makes the call privileged, and also whatever it goes on to run.
    pub fn elevate(&mut self, why: &'static str) {
        self.part().elevate(why);
        self.walker.privilege_reason.get_or_insert(why);
        if self.name() == "sudo" && !self.walker.is_on_other_system {
            self.walker.verdict.calls_sudo = true;
        }
    }

    pub fn set_confinement(&mut self, confinement: ConfinementNeed) {
        self.part().confinement = confinement;
    }

    pub fn leaves_process_running(&mut self) {
        self.walker.verdict.backgrounds = true;
        self.mark(Class::Change, "leaves a process running");
    }

    /// Records something that the program kills or stops.
    pub fn stops(&mut self, stop: Stop) {
        let stop = if self.walker.is_on_other_system {
            Stop::Unknown(format!("what {} stops in a container or on another host", self.name()))
        } else {
            stop
        };
        if self.walker.verdict.stops.last() != Some(&stop) {
            self.walker.verdict.stops.push(stop);
        }
    }

    /// Whether standard input comes from a pipe, rather than from a file or a here-document.
    pub fn is_piped(&self) -> bool {
        self.walker.is_piped
    }

    /// The text on standard input, if that is known.
    pub fn input_text(&mut self) -> Option<Word> {
        let Stream::Text(text) = self.input else { return None };
        self.walker.add_work(text.text.len() / INPUT_BYTES_PER_WORK);
        if self.walker.is_out_of_work() { None } else { Some(text.clone()) }
    }

    /// Records that the program prints its input unchanged.
    pub fn prints_input(&mut self) {
        self.output = match self.input_text() {
            Some(text) => Stream::Text(text),
            None => Stream::Pipe(None),
        };
    }
}
