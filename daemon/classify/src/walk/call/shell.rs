//! How a rule says what a program, usually a builtin, does to the shell's state.

use super::Call;
use crate::{assets::Hop, syntax::is_name, word::Word};

impl Call<'_, '_> {
    pub fn changes_directory(&mut self, directory: &Word) {
        self.walker.state_on_failure = Some(self.walker.state.clone());
        self.walker.change_directory(directory);
    }

    pub fn exits(&mut self) {
        self.walker.state.reachable = false;
    }

    /// The call is `set -e`.
    pub fn enables_exit_on_error(&mut self) {
        self.walker.state.exits_on_error_at = Some(self.walker.depth);
    }

    pub fn disables_exit_on_error(&mut self) {
        self.walker.state.exits_on_error_at = None;
    }

    /// `assignment` has the form `NAME=value`.
    pub fn assigns(&mut self, assignment: &Word) {
        self.walker.assign_word(assignment);
    }

    /// The same for a variable that the program gives to the command that it runs.
    pub fn exports(&mut self, assignment: &Word) {
        let name = assignment.text.split('=').next().unwrap_or_default();
        if assignment.text.contains('=') {
            self.assigns(assignment);
        }
        if is_name(name) {
            self.hops(Hop::Export(name.to_owned()));
        }
    }

    pub fn assigns_unknown_value(&mut self, name: &Word) {
        // Appending to a variable is what leaves its value unknown.
        self.assigns(&name.with_text(format!("{}+=", name.text)));
    }

    /// The program removes the variable or the function of this name.
    pub fn unsets(&mut self, name: &Word) {
        self.assigns_unknown_value(name);
        self.walker.state.trail.pop();
        if is_name(&name.text) {
            self.hops(Hop::Unset(name.text.clone()));
        }
        self.walker.state.set_function(&name.text, None);
    }

    pub fn may_assign_any_variable(&mut self) {
        self.walker.state.forget_variables();
    }

    /// The program may read any of its words as a variable's name, where `a[$(…)]` runs a command.
    pub fn may_evaluate_subscripts(&mut self) {
        for word in self.words {
            self.walker.check_for_hidden_code(word);
        }
    }

    pub fn needs_bash(&mut self) {
        self.walker.needs_bash(self.name());
    }
}
