//! How a rule says what other commands a program runs, and where it runs them.

use super::Call;
use crate::{
    Class, Language,
    assets::{Hop, follow_sourcing},
    paths::basename,
    pattern::matches,
    rules::{code_in_file, has_table},
    stream::Stream,
    walk::{State, simple::AllowRules},
    word::Word,
};

/// Which shell runs a script.
#[derive(Clone, Copy)]
pub enum Shell {
    New,
    /// The script is sourced, so its `cd` and its assignments outlast it.
    Current,
}

/// Whether the commands inside a file that is run have been judged.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Judged,
    Unseen,
}

/// Files that only set up a shell, with aliases and `eval`s that would all be called opaque.
pub const ENVIRONMENT_SCRIPTS: &str = "*/bin/activate ~/.bashrc ~/.profile ~/.bash_profile ~/.cargo/env /etc/profile /etc/profile.d/*";

impl Call<'_, '_> {
    /// The program is a wrapper such as `nice`. These, its last words, are judged as the same part.
    pub fn wraps(&mut self, words: &[Word]) {
        self.in_subprocess(|call| call.wraps_builtin(words));
    }

    /// Like [`Self::wraps`], but a `cd` or an assignment still acts on the current shell.
    pub fn wraps_builtin(&mut self, words: &[Word]) {
        self.walker.add_work(words.len());
        if self.walker.is_out_of_work() {
            return;
        }
        self.output =
            self.walker.nested(|walker| walker.walk_program(self.part, words, self.input));
    }

    /// The program starts this command, which is judged as a part of its own.
    pub fn spawns(&mut self, words: &[Word], input: &Stream) {
        self.walker.add_work(words.iter().map(|word| word.text.len() + 1).sum());
        if words.is_empty() || self.walker.is_out_of_work() {
            return;
        }
        self.walker.in_subshell(|walker| {
            walker.state = walker.state.for_new_shell();
            walker.nested(|walker| walker.walk_command(words, input, AllowRules::MayMatch));
        });
        // The program may succeed although the command failed, or never ran.
        self.walker.backups_on_success.clear();
    }

    /// The program hands this text to a new shell.
    pub fn runs_shell(&mut self, code: &Word, input: &Stream) {
        // Behind sudo or su, `~` is another user's home.
        let is_other_user = self.walker.privilege_reason.is_some() && !self.walker.context.sudo;
        let had_changed_home = self.walker.has_changed_home;
        self.walker.has_changed_home |= is_other_user;
        self.in_subprocess(|call| {
            call.walker.state = call.walker.state.for_new_shell();
            call.evaluates(code, input);
        });
        if is_other_user {
            self.walker.has_changed_home = had_changed_home;
        }
    }

    /// The program has the current shell run this text.
    pub fn evaluates(&mut self, code: &Word, input: &Stream) {
        // A word such as `(its input)` only describes the code, so there is nothing to parse.
        let is_description =
            code.is_arbitrary() && code.text.starts_with('(') && code.if_empty.is_none();
        if is_description {
            self.mark(Class::Opaque, format!("runs {} as shell code", code.text));
            return;
        }
        if !code.is_exact() {
            self.mark(Class::Change, "runs shell code that is put together on the host");
        }
        self.walker.walk_text(&code.text, input);
    }

    /// The program is itself a file outside the system's directories, such as `./deploy`. It is
    /// judged by its content if that is known and is shell code.
    pub fn runs_own_file(&mut self) -> Content {
        self.mark_change();
        let Some(content) = self.walker.script(self.part, self.program, Some(Language::Shell))
        else {
            return Content::Unseen;
        };
        if let Some(interpreter) = interpreter_of(&content).filter(|name| !name.ends_with("sh")) {
            // The search does not follow what the file imports, so its name still counts.
            if !has_table(self.name()) {
                code_in_file(self, interpreter, self.program, &content);
            }
            return Content::Unseen;
        }
        self.runs_script_content(self.program, content, Shell::New);
        Content::Judged
    }

    /// The program has a shell run this file, which is judged by its content if that is known.
    pub fn runs_script(&mut self, file: &Word, shell: Shell) -> Content {
        self.mark_mild(format!("runs the script {}", file.text));
        let is_worth_judging = !matches(ENVIRONMENT_SCRIPTS, &file.text);
        let language = is_worth_judging.then_some(Language::Shell);
        let Some(content) = self.walker.script(self.part, file, language) else {
            if matches!(shell, Shell::Current) && is_worth_judging {
                follow_sourcing(self, file);
            }
            return Content::Unseen;
        };
        self.runs_script_content(file, content, shell);
        Content::Judged
    }

    /// The program runs this file, which is in another language. Gives its content, if known.
    pub fn runs_code_in(&mut self, file: &Word) -> Option<String> {
        // The likes of `artisan` only start a framework, and their tables say more.
        let language = (!has_table(basename(&file.text))).then_some(Language::Other);
        self.walker.script(self.part, file, language)
    }

    /// Whether the file was on the host already, and the caller did not write it.
    pub fn is_found_script(&mut self, file: &Word) -> bool {
        self.walker.is_found_script(file)
    }

    fn runs_script_content(&mut self, file: &Word, content: String, shell: Shell) {
        if !self.walker.running.insert(file.text.clone()) {
            self.mark(Class::Opaque, format!("the script {} runs itself", file.text));
            return;
        }
        // Its commands have their own places, unless an earlier part may have replaced it.
        self.part().names_its_places = !self.may_have_replaced(file);
        self.sets_arguments(&[]);
        let code = Word::literal(content);
        match shell {
            Shell::New => self.runs_shell(&code, self.input),
            Shell::Current => self.evaluates(&code, self.input),
        }
        self.walker.running.remove(&file.text);
    }

    /// Judges what happens in a process of its own, whose directory and variables end with it.
    pub fn in_subprocess(&mut self, judge: impl FnOnce(&mut Self)) {
        let state = self.walker.state.clone();
        judge(self);
        self.walker.state = state;
        self.walker.state_on_failure = None;
    }

    /// Judges what happens in a container or on another host.
    pub fn on_other_system(&mut self, judge: impl FnOnce(&mut Self)) {
        self.on_system("on another system", judge);
    }

    /// Like [`Self::on_other_system`]. `system` says where that is, as in "in the container web".
    pub fn on_system(&mut self, system: &str, judge: impl FnOnce(&mut Self)) {
        let outer_system = self.walker.system.replace(system.into());
        let was_on_other_system = std::mem::replace(&mut self.walker.is_on_other_system, true);
        let history = std::mem::take(self.walker.history);
        self.in_subprocess(|call| {
            let trail = call.walker.state.trail.clone();
            call.walker.state = State::new("~");
            call.walker.state.trail = trail;
            call.hops(Hop::Lost);
            judge(call);
        });
        self.walker.is_on_other_system = was_on_other_system;
        self.walker.system = outer_system;
        self.walker.output_paths.clear();
        self.walker.backups_on_success.clear();
        *self.walker.history = history;
    }
}

/// The name of the program that the first line gives, as in `#!/usr/bin/env python3`.
fn interpreter_of(script: &str) -> Option<&str> {
    let mut names = script.lines().next()?.strip_prefix("#!")?.split_whitespace().map(basename);
    names.find(|name| !matches("env busybox -* *=*", name))
}
