//! Follows lists, pipelines, branches, loops and functions, keeping every state they may leave.

use super::{State, Walker};
use crate::{
    Class,
    part::Freedom,
    syntax::{Command, Join, RedirectKind, Script, Simple, Step},
    word::{Certainty, Stream, Word},
};

/// A longer pipeline is not offered to a preview.
const MAX_SOURCE_BYTES: usize = 1024;

/// The states after something succeeded and after it failed.
struct Ends {
    passed: State,
    failed: State,
}

impl Ends {
    fn either(self) -> State {
        self.passed.merge(&self.failed)
    }
}

impl Walker<'_> {
    /// Returns what the script prints, if it is a single pipeline.
    pub(super) fn script(&mut self, script: &[Step], input: &Stream) -> Stream {
        let (ends, output) = self.list(script, input);
        self.state = ends.either();
        output
    }

    fn list(&mut self, script: &[Step], input: &Stream) -> (Ends, Stream) {
        let mut ends = Ends { passed: self.state.clone(), failed: self.state.clone() };
        let mut output = Stream::Pipe(None);
        for (index, chain) in script.chunk_by(|_, next| next.join != Join::Then).enumerate() {
            let start = ends.either();
            self.state = start.clone();
            (ends, output) = self.chain(chain, input);
            if index > 0 {
                output = Stream::Pipe(None);
            }
            if chain.last().is_some_and(|step| step.background) {
                self.verdict.backgrounds = true;
                self.note(Class::Change, "leaves a process running").freedom = Freedom::Indifferent;
                ends = Ends { passed: start.clone(), failed: start };
            } else if matches!(chain, [only] if !only.negated && matches!(only.command, Command::Simple(_)))
                && start.exits_on_error_at == Some(self.depth)
            {
                ends.failed.reachable = false;
            }
        }
        (ends, output)
    }

    /// Pipelines joined by `&&` and `||`.
    fn chain(&mut self, chain: &[Step], input: &Stream) -> (Ends, Stream) {
        let mut ends = Ends { passed: self.state.clone(), failed: self.state.clone() };
        let mut output = Stream::Pipe(None);
        for pipeline in chain.chunk_by(|_, next| next.join == Join::Pipe) {
            let join = pipeline[0].join;
            self.state = if join == Join::Or { ends.failed.clone() } else { ends.passed.clone() };
            let printed = self.pipeline(pipeline, input);
            output = if join == Join::Then { printed } else { Stream::Pipe(None) };
            let mut passed = self.state.clone();
            let mut failed = self.state_on_failure.take().unwrap_or_else(|| passed.clone());
            if pipeline[0].negated {
                std::mem::swap(&mut passed, &mut failed);
            }
            ends = match join {
                Join::And => Ends { passed, failed: failed.merge(&ends.failed) },
                Join::Or => Ends { passed: passed.merge(&ends.passed), failed },
                Join::Then | Join::Pipe => Ends { passed, failed },
            };
        }
        (ends, output)
    }

    fn pipeline(&mut self, pipeline: &[Step], input: &Stream) -> Stream {
        let mut flowing: Option<Stream> = None;
        let mut source = Some(String::new());
        let was_piped = self.is_piped;
        for step in pipeline {
            let is_redirected = step.redirects.iter().any(|redirect| {
                matches!(redirect.kind, RedirectKind::Read | RedirectKind::Document)
            });
            self.is_piped = (was_piped || flowing.is_some()) && !is_redirected;
            let (first_part, private_uses) = (self.verdict.parts.len(), self.private_uses);
            let input = flowing.as_ref().unwrap_or(input);
            let output = if pipeline.len() > 1 {
                self.isolated(|walker| walker.step(step, input))
            } else {
                self.step(step, input)
            };
            source = source.and_then(|source| {
                let Command::Simple(simple) = &step.command else { return None };
                let source = if source.is_empty() {
                    simple.source.clone()
                } else {
                    format!("{source} | {}", simple.source)
                };
                let is_repeatable = source.len() <= MAX_SOURCE_BYTES
                    && private_uses == self.private_uses
                    && !source.contains("<<");
                (is_repeatable && self.is_previewable_since(first_part)).then_some(source)
            });
            flowing = Some(if matches!(output, Stream::Pipe(_) | Stream::Closed) {
                Stream::Pipe(source.clone())
            } else {
                output
            });
            if let (Some(Stream::File(file) | Stream::Paths(file)), Some(source)) =
                (&mut flowing, &source)
            {
                file.source = Some(source.clone());
            }
        }
        self.is_piped = was_piped;
        flowing.unwrap_or_default()
    }

    fn is_previewable_since(&self, first_part: usize) -> bool {
        let start = self.context.cwd.unwrap_or(self.home());
        let has_not_moved =
            matches!(self.state.directories.as_slice(), [Some(directory)] if directory == start);
        has_not_moved
            && !self.is_elsewhere
            && self.verdict.parts[first_part..]
                .iter()
                .all(|part| part.class == Class::Read && !part.privileged)
    }

    fn step(&mut self, step: &Step, input: &Stream) -> Stream {
        if !self.spend(1) {
            return Stream::Closed;
        }
        if let Command::Simple(simple) = &step.command {
            return self.simple(simple, &step.redirects, input);
        }
        let redirected = self.open_redirects(&step.redirects);
        let input = redirected.input.as_ref().unwrap_or(input);
        self.write_redirects(&redirected, &Stream::Pipe(None));
        self.nested(|walker| walker.compound(&step.command, input));
        Stream::Pipe(None)
    }

    fn compound(&mut self, command: &Command, input: &Stream) {
        match command {
            Command::Simple(_) => {}
            Command::Test(test) => self.test(test),
            Command::Subshell(script) => drop(self.isolated(|walker| walker.script(script, input))),
            Command::Group(script) => drop(self.script(script, input)),
            Command::Choice(arms) => self.choice(arms, input),
            Command::While(body) => self.repeat(body, input, None),
            Command::For { header, body } => self.for_loop(header, body, input),
            Command::Function { name, body } => {
                let name = Word::joined(&self.expand_all(&name.words)).text;
                self.state.set_function(&name, Some(body.clone()));
                self.isolated(|walker| walker.call_function(&name, body, &Stream::Closed));
            }
        }
    }

    fn choice(&mut self, arms: &[(Script, Script)], input: &Stream) {
        let mut after = self.state.clone();
        after.reachable = false;
        for (test, body) in arms {
            let (ends, _) = self.list(test, input);
            self.state = ends.passed;
            self.script(body, input);
            // `;&` runs the next arm of a `case` straight after this one.
            let falls_through =
                test.first().is_some_and(|step| matches!(step.command, Command::Test(_)));
            after = after.merge(&self.state);
            self.state = if falls_through { ends.failed.merge(&self.state) } else { ends.failed };
        }
        self.state = after.merge(&self.state);
    }

    fn for_loop(&mut self, header: &Simple, body: &Script, input: &Stream) {
        let words = self.expand_all(&header.words);
        let Some((name, values)) = words.split_first() else { return };
        values.iter().for_each(|value| self.check_for_hidden_code(value));
        let is_tame = |value: &Word| {
            !value.is_wild()
                && !value.may_be_option
                && !value.text.starts_with('-')
                && !value.text.contains([' ', '\t', '\n'])
        };
        let is_plain_name = |value: &Word| {
            is_tame(value) && !value.glob && !value.text.contains(['/', '.', '*', '?', '['])
        };
        let value = match values {
            [only] if is_tame(only) => {
                Some(Word { certainty: only.certainty.max(Certainty::Known), ..only.clone() })
            }
            [_, ..] if values.iter().all(is_plain_name) => Some(Word {
                certainty: Certainty::Tame,
                ..Word::literal(format!("${}", name.text))
            }),
            _ => None,
        };
        self.repeat(body, input, Some((&name.text, value)));
    }

    /// Walks a loop's body, and again knowing less if one round changes what the next starts from.
    fn repeat(&mut self, body: &Script, input: &Stream, variable: Option<(&str, Option<Word>)>) {
        for is_first_round in [true, false] {
            let start = self.state.clone();
            if let Some((name, value)) = &variable {
                self.assign(name, value.clone());
            }
            self.script(body, input);
            self.state = start.clone().merge(&self.state);
            let has_moved = self.state.directories != start.directories;
            if !is_first_round
                || !(has_moved || self.state.knows_fewer_variables_than(&start))
                || self.verdict.over_limit.is_some()
            {
                return;
            }
            if has_moved {
                self.state.add_directory(&None);
            }
            self.state.forget_variables();
        }
    }

    pub(super) fn call_function(&mut self, name: &str, body: &Script, input: &Stream) {
        self.private_uses += 1;
        if !self.active.insert(name.into()) {
            self.note(Class::Opaque, format!("the function {name} calls itself"));
            return;
        }
        // Its `local` variables end with it, and it may return early.
        let before = self.state.clone();
        self.nested(|walker| walker.script(body, input));
        self.state = before.merge(&self.state);
        self.active.remove(name);
    }
}
