//! Walks a text the way a shell would run it, and collects the verdict.

mod call;
mod expand;
mod files;
mod flow;
mod simple;
mod state;
mod variables;

use std::collections::HashSet;

pub use call::Call;
pub use files::{Ledger, Write};
use state::State;

use crate::{
    Class, Context, MAX_COMMAND_BYTES, MAX_NESTING, Part, Verdict,
    part::Freedom,
    syntax::{self, Command, PieceKind, Script},
    word::{Stream, Word},
};

/// Functions, loops and scripts are walked more than once. This bounds the total, in bytes.
const MAX_WORK: usize = 8 * MAX_COMMAND_BYTES;

pub struct Walker<'a> {
    context: &'a Context<'a>,
    ledger: &'a mut Ledger,
    verdict: Verdict,
    state: State,
    /// The state if the command just walked fails, where that differs: before a `cd`.
    state_on_failure: Option<State>,
    /// Why everything walked now is privileged.
    elevation: Option<&'static str>,
    /// In a container or on another host, where our host's paths and processes are not.
    is_elsewhere: bool,
    /// Standard input comes from a pipe, rather than from a file or a here-document.
    is_piped: bool,
    /// `HOME` was assigned, so `~` may be anywhere.
    has_moved_home: bool,
    /// Counts uses of what only this shell knows. A preview cannot repeat a command that has one.
    private_uses: usize,
    /// The functions and scripts being walked, to notice recursion.
    active: HashSet<String>,
    depth: usize,
    work: usize,
}

pub fn judge(text: &str, context: &Context, ledger: &mut Ledger) -> Verdict {
    let mut walker = Walker {
        context,
        ledger,
        verdict: Verdict { home: context.home.map(String::from), ..Verdict::default() },
        state: State::new(context.home.unwrap_or("~")),
        state_on_failure: None,
        elevation: context.sudo.then_some("runs as root"),
        is_elsewhere: false,
        is_piped: false,
        has_moved_home: false,
        private_uses: 0,
        active: HashSet::new(),
        depth: 0,
        work: 0,
    };
    if text.len() > MAX_COMMAND_BYTES {
        walker.exceed(format!("The command is longer than {} KiB.", MAX_COMMAND_BYTES / 1024));
    } else {
        walker.top_level(text);
    }
    walker.finish()
}

impl<'a> Walker<'a> {
    fn top_level(&mut self, text: &str) {
        if let Some(cwd) = self.context.cwd {
            self.enter(&Word::literal(cwd));
        }
        self.private_uses = 0;
        for (name, value) in self.context.env {
            if !syntax::is_name(name) {
                self.note(Class::Opaque, format!("sets {name}, which is not a variable's name"));
            }
            self.assign(name, Some(Word::literal(value)));
        }
        let input =
            self.context.stdin.map_or(Stream::Closed, |stdin| Stream::Text(Word::literal(stdin)));
        let (script, notes) = self.parse(text, true);
        self.verdict.confirmed = notes.confirmed;
        self.verdict.simple = simple_words(&script).filter(|_| notes.doubt.is_none());
        self.script(&script, &input);
    }

    fn finish(mut self) -> Verdict {
        if self.verdict.parts.is_empty() {
            self.new_part();
        }
        let parts = &self.verdict.parts;
        self.verdict.runs_free = parts.iter().any(|part| part.freedom == Freedom::Needed)
            && parts
                .iter()
                .all(|part| part.class == Class::Read || part.freedom != Freedom::Confined);
        self.verdict
    }

    fn parse(&mut self, text: &str, is_for_login_shell: bool) -> (Script, syntax::Notes) {
        let (script, notes) =
            syntax::parse(if self.spend(text.len()) { text } else { "" }, self.depth);
        if notes.too_deep {
            self.exceed_nesting();
        } else if let Some(doubt) = notes.doubt {
            self.note(Class::Opaque, format!("cannot be parsed: it has {doubt}"));
        }
        if let Some(construct) = notes.bashism.filter(|_| is_for_login_shell) {
            self.needs_bash(construct);
        }
        (script, notes)
    }

    /// Walks text that a command hands to a shell.
    fn text(&mut self, text: &str, input: &Stream) {
        self.nested(|walker| {
            let (script, _) = walker.parse(text, !walker.is_elsewhere);
            walker.script(&script, input);
        });
    }

    fn needs_bash(&mut self, construct: &str) {
        if self.context.no_bash {
            self.note(Class::Opaque, format!("uses {construct}, and the host has no bash"));
        }
    }

    fn home(&self) -> &'a str {
        self.context.home.filter(|_| !self.is_elsewhere).unwrap_or("~")
    }

    fn enter(&mut self, directory: &Word) {
        self.check_home(directory);
        self.state.enter(directory, self.home());
    }

    fn check_home(&mut self, path: &Word) {
        if self.has_moved_home && path.text.starts_with('~') {
            self.note(Class::Opaque, "uses the home directory after changing HOME");
        }
    }

    fn new_part(&mut self) -> usize {
        self.verdict.parts.push(Part::new(self.elevation));
        self.verdict.parts.len() - 1
    }

    /// Adds a part for something other than a command.
    fn note(&mut self, class: Class, reason: impl Into<String>) -> &mut Part {
        let index = self.new_part();
        let part = &mut self.verdict.parts[index];
        part.raise(class, reason);
        part
    }

    fn nested<T: Default>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= MAX_NESTING {
            self.exceed_nesting();
            return T::default();
        }
        self.depth += 1;
        let walked = walk(self);
        self.depth -= 1;
        walked
    }

    /// Walks something whose `cd`, `exit` and assignments do not outlast it.
    fn isolated<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let state = self.state.clone();
        let walked = walk(self);
        (self.state, self.state_on_failure) = (state, None);
        walked
    }

    /// Returns whether to go on.
    fn spend(&mut self, bytes: usize) -> bool {
        self.work = self.work.saturating_add(bytes);
        if self.work > MAX_WORK && self.verdict.over_limit.is_none() {
            self.exceed("The command repeats too much of itself to be judged.".into());
        }
        self.work <= MAX_WORK
    }

    fn exceed_nesting(&mut self) {
        self.exceed(format!("The command nests more than {MAX_NESTING} levels deep."));
    }

    fn exceed(&mut self, sentence: String) {
        if self.verdict.over_limit.is_none() {
            self.note(Class::Opaque, "is too large or too deeply nested to judge");
            self.verdict.over_limit = Some(sentence);
        }
    }
}

fn simple_words(script: &Script) -> Option<Vec<String>> {
    let [step] = script.as_slice() else { return None };
    let Command::Simple(simple) = &step.command else { return None };
    let is_alone = !step.negated
        && !step.background
        && step.redirects.is_empty()
        && simple.assignments.is_empty();
    let literal = |piece: &syntax::Piece| {
        let expands = !piece.quoted && piece.text.contains(['*', '?', '[', '{', '~']);
        (matches!(piece.kind, PieceKind::Literal) && !expands).then(|| piece.text.clone())
    };
    simple
        .words
        .iter()
        .map(|word| word.iter().map(literal).collect())
        .collect::<Option<_>>()
        .filter(|_| is_alone)
}
