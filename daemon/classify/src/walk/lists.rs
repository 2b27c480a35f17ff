//! Follows lists and pipelines, keeping every state that their commands may leave.

use std::rc::Rc;

use super::{State, Walker};
use crate::{
    Class,
    part::ConfinementNeed,
    stream::Stream,
    syntax::{Command, Join, RedirectKind, Step},
};

/// A longer pipeline is not offered to a preview.
const MAX_PREVIEW_BYTES: usize = 1024;

/// How a list of commands may end.
pub struct Outcome {
    pub on_success: State,
    pub on_failure: State,
    /// What the list prints. That is known only for a single pipeline.
    output: Stream,
}

impl Outcome {
    fn unchanged(state: &State) -> Self {
        Self { on_success: state.clone(), on_failure: state.clone(), output: Stream::Pipe(None) }
    }
}

impl Walker<'_> {
    /// Walks a script, and returns what it prints.
    pub(super) fn walk_script(&mut self, script: &[Step], input: &Stream) -> Stream {
        let outcome = self.walk_list(script, input);
        self.state = outcome.on_success.merge(&outcome.on_failure);
        outcome.output
    }

    /// Walks chains that are separated by `;`, `&` or line ends.
    pub(super) fn walk_list(&mut self, script: &[Step], input: &Stream) -> Outcome {
        let mut outcome = Outcome::unchanged(&self.state);
        for (index, chain) in script.chunk_by(|_, next| next.join != Join::Then).enumerate() {
            let start = outcome.on_success.merge(&outcome.on_failure);
            self.state = start.clone();
            outcome = self.walk_chain(chain, input);
            if index > 0 {
                outcome.output = Stream::Pipe(None);
                self.output_paths.clear();
            }
            if chain.last().is_some_and(|step| step.background) {
                self.verdict.backgrounds = true;
                let part = self.add_finding(Class::Change, "leaves a process running");
                part.confinement = ConfinementNeed::Optional;
                // The chain runs in a subshell, so it leaves this shell as it was.
                outcome.on_success = start.clone();
                outcome.on_failure = start;
            } else if start.exits_on_error_at == Some(self.depth) && is_one_simple_command(chain) {
                // Under `set -e`, nothing runs after this command fails.
                outcome.on_failure.reachable = false;
            }
        }
        outcome
    }

    /// Walks pipelines that are joined by `&&` and `||`.
    fn walk_chain(&mut self, chain: &[Step], input: &Stream) -> Outcome {
        let mut outcome = Outcome::unchanged(&self.state);
        for pipeline in chain.chunk_by(|_, next| next.join == Join::Pipe) {
            let join = pipeline[0].join;
            let start = if join == Join::Or { &outcome.on_failure } else { &outcome.on_success };
            self.state = start.clone();
            let printed = self.walk_pipeline(pipeline, input);

            let mut on_success = self.state.clone();
            let mut on_failure = self.state_on_failure.take().unwrap_or_else(|| on_success.clone());
            // The status of a longer pipeline does not tell whether a copy in it worked.
            for path in std::mem::take(&mut self.backups_on_success) {
                if pipeline.len() == 1 {
                    on_success.backups.set(&path, true);
                }
            }
            if pipeline[0].negated {
                std::mem::swap(&mut on_success, &mut on_failure);
            }
            // The pipeline may have been skipped, which leaves the earlier result standing.
            match join {
                Join::And => on_failure = on_failure.merge(&outcome.on_failure),
                Join::Or => on_success = on_success.merge(&outcome.on_success),
                Join::Then | Join::Pipe => {}
            }
            if join != Join::Then {
                self.output_paths.clear();
            }
            let output = if join == Join::Then { printed } else { Stream::Pipe(None) };
            outcome = Outcome { on_success, on_failure, output };
        }
        outcome
    }

    fn walk_pipeline(&mut self, pipeline: &[Step], input: &Stream) -> Stream {
        let was_piped = self.is_piped;
        let outer_paths = self.input_paths.clone();
        let mut previous_output: Option<Stream> = None;
        // This is the text of the pipeline so far, for as long as a preview may run it.
        let mut preview = Some(String::new());
        for step in pipeline {
            let has_own_input = step.redirects.iter().any(|redirect| {
                matches!(redirect.kind, RedirectKind::Read | RedirectKind::Document)
            });
            self.is_piped = (was_piped || previous_output.is_some()) && !has_own_input;
            let printed_paths = std::mem::take(&mut self.output_paths);
            if has_own_input {
                self.input_paths = Rc::default();
            } else if previous_output.is_some() {
                self.input_paths = Rc::new(printed_paths);
            }
            let first_part = self.verdict.parts.len();
            let earlier_state_uses = self.shell_state_uses;
            let input = previous_output.as_ref().unwrap_or(input);
            let mut output = if pipeline.len() > 1 {
                self.in_subshell(|walker| walker.walk_step(step, input))
            } else {
                self.walk_step(step, input)
            };

            if let Some(earlier) = preview
                && self.shell_state_uses == earlier_state_uses
                && self.is_previewable_since(first_part)
            {
                preview = extend_preview(&earlier, step);
            } else {
                preview = None;
            }
            match &mut output {
                Stream::Pipe(_) | Stream::Closed => output = Stream::Pipe(preview.clone()),
                Stream::File(word) | Stream::Paths(word) if preview.is_some() => {
                    word.printed_by = preview.clone();
                }
                _ => {}
            }
            previous_output = Some(output);
        }
        self.is_piped = was_piped;
        self.input_paths = outer_paths;
        previous_output.unwrap_or_default()
    }

    /// A preview may run only unprivileged reads, on this host and in the starting directory.
    fn is_previewable_since(&self, first_part: usize) -> bool {
        let start = self.context.cwd.or(self.context.home).unwrap_or("~");
        let is_at_start =
            matches!(self.state.directories.as_slice(), [Some(directory)] if directory == start);
        let parts = &self.verdict.parts[first_part..];
        is_at_start
            && !self.is_on_other_system
            && parts.iter().all(|part| part.class == Class::Read && !part.privileged)
    }

    fn walk_step(&mut self, step: &Step, input: &Stream) -> Stream {
        self.add_work(1);
        if self.is_out_of_work() {
            return Stream::Closed;
        }
        if let Command::Simple(simple) = &step.command {
            return self.walk_simple(simple, &step.redirects, input);
        }
        let redirections = self.open_redirects(&step.redirects);
        let input = redirections.input.as_ref().unwrap_or(input);
        self.write_redirects(&redirections, &Stream::Pipe(None));
        self.nested(|walker| walker.walk_compound(&step.command, input));
        self.output_paths.clear();
        Stream::Pipe(None)
    }
}

fn is_one_simple_command(chain: &[Step]) -> bool {
    let [step] = chain else { return false };
    !step.negated && matches!(step.command, Command::Simple(_))
}

/// Adds a step to the text of a pipeline. Returns `None` if a preview could not run the result.
fn extend_preview(earlier: &str, step: &Step) -> Option<String> {
    let Command::Simple(simple) = &step.command else { return None };
    let text = if earlier.is_empty() {
        simple.source.clone()
    } else {
        format!("{earlier} | {}", simple.source)
    };
    // The body of a here-document is not part of the command's text.
    if text.len() > MAX_PREVIEW_BYTES || text.contains("<<") { None } else { Some(text) }
}
