//! Follows branches, loops and functions, keeping every state that they may leave.

use super::{Outline, Walker};
use crate::{
    Class,
    stream::Stream,
    syntax::{Branch, Command, Script, Simple},
    word::{Certainty, Spread, Word},
};

struct LoopVariable<'a> {
    name: &'a str,
    /// What is known of its value in every round.
    value: Option<Word>,
    outlines: Vec<Outline>,
}

impl Walker<'_> {
    pub(super) fn walk_compound(&mut self, command: &Command, input: &Stream) {
        match command {
            Command::Simple(_) => {}
            Command::Test(test) => self.walk_test(test),
            Command::Subshell(script) => {
                self.in_subshell(|walker| walker.walk_script(script, input));
            }
            Command::Group(script) => {
                self.walk_script(script, input);
            }
            Command::Choice(branches) => self.walk_branches(branches, input),
            Command::While(body) => self.walk_loop(body, input, None),
            Command::For { header, body } => self.walk_for(header, body, input),
            Command::Function { name, body } => {
                let name = Word::joined(&self.expand_all(&name.words)).text;
                self.state.set_function(&name, Some(body.clone()));
                // The body is judged here too, in case it is called in a way that is not seen.
                self.in_subshell(|walker| walker.call_function(&name, body, &Stream::Closed));
            }
        }
    }

    fn walk_branches(&mut self, branches: &[Branch], input: &Stream) {
        let mut after_any_branch = self.state.clone();
        after_any_branch.reachable = false;
        for branch in branches {
            let tested = self.walk_list(&branch.test, input);
            self.state = tested.on_success;
            self.walk_script(&branch.body, input);
            after_any_branch = after_any_branch.merge(&self.state);
            // `;&` runs the next branch of a `case` straight after this one.
            let may_fall_through =
                branch.test.first().is_some_and(|step| matches!(step.command, Command::Test(_)));
            self.state = if may_fall_through {
                tested.on_failure.merge(&self.state)
            } else {
                tested.on_failure
            };
        }
        self.state = after_any_branch.merge(&self.state);
    }

    fn walk_for(&mut self, header: &Simple, body: &Script, input: &Stream) {
        let words = self.expand_all(&header.words);
        let Some((name, values)) = words.split_first() else { return };
        for value in values {
            self.check_for_hidden_code(value);
        }
        let outlines = match values {
            [] => self.variable_outlines("@"),
            _ => values.iter().flat_map(|value| self.outlines(value)).collect(),
        };
        let variable =
            LoopVariable { name: &name.text, value: loop_value(&name.text, values), outlines };
        self.walk_loop(body, input, Some(&variable));
    }

    /// Walks a loop's body. If one round changes what the next starts from, it walks the body once
    /// more, knowing less.
    fn walk_loop(&mut self, body: &Script, input: &Stream, variable: Option<&LoopVariable>) {
        let start = self.state.clone();
        self.walk_round(body, input, variable);
        let has_moved = self.state.directories != start.directories;
        let has_changed = has_moved || self.state.knows_fewer_variables_than(&start);
        if !has_changed || self.verdict.over_limit.is_some() {
            return;
        }
        if has_moved {
            self.state.add_directory(&None);
        }
        self.state.forget_variables();
        self.walk_round(body, input, variable);
    }

    /// Walks one round of a loop, which may also not run at all.
    fn walk_round(&mut self, body: &Script, input: &Stream, variable: Option<&LoopVariable>) {
        let start = self.state.clone();
        if let Some(variable) = variable {
            self.assign(variable.name, variable.value.clone());
            self.state.set_outlines(variable.name, variable.outlines.clone());
        }
        let outer_loop = self.first_part_in_loop;
        self.first_part_in_loop.get_or_insert(self.verdict.parts.len());
        self.walk_script(body, input);
        self.first_part_in_loop = outer_loop;
        self.state = start.merge(&self.state);
    }

    pub(super) fn call_function(&mut self, name: &str, body: &Script, input: &Stream) {
        self.shell_state_uses += 1;
        if !self.running.insert(name.into()) {
            self.add_finding(Class::Opaque, format!("the function {name} calls itself"));
            return;
        }
        // Its `local` variables end with it, and it may return early.
        let before = self.state.clone();
        self.state.set_outlines("@", Vec::new());
        self.nested(|walker| walker.walk_script(body, input));
        self.state = before.merge(&self.state);
        self.running.remove(name);
    }
}

/// A word that stands for each of the values of a `for` loop, if they are predictable enough.
fn loop_value(name: &str, values: &[Word]) -> Option<Word> {
    match values {
        [only] if is_one_operand(only) => {
            let spread = if only.glob { only.spread.max(Spread::EachMatch) } else { only.spread };
            Some(Word { certainty: only.certainty.max(Certainty::Known), spread, ..only.clone() })
        }
        [_, ..] if values.iter().all(is_plain_name) => Some(Word::restricted(format!("${name}"))),
        _ => None,
    }
}

/// Whether the value can neither be an option nor split into several words.
fn is_one_operand(value: &Word) -> bool {
    !value.is_arbitrary()
        && !value.may_be_option
        && !value.text.starts_with('-')
        && !value.text.contains([' ', '\t', '\n'])
}

fn is_plain_name(value: &Word) -> bool {
    is_one_operand(value) && !value.glob && !value.text.contains(['/', '.', '*', '?', '['])
}
