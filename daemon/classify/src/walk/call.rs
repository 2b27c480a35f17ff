//! One run of one program, and everything that a rule can say about it.

use super::{State, Walker, Write};
use crate::{
    Class, Part, Stop,
    part::Freedom,
    paths::basename,
    word::{Stream, Word},
};

pub struct Call<'c, 'a> {
    pub(super) walker: &'c mut Walker<'a>,
    pub(super) part: usize,
    pub program: &'c Word,
    /// The words after the program.
    pub words: &'c [Word],
    pub input: &'c Stream,
    pub output: Stream,
}

/// The verdict on the call itself.
impl<'c> Call<'c, '_> {
    pub fn name(&self) -> &'c str {
        basename(&self.program.text)
    }

    pub fn part(&mut self) -> &mut Part {
        &mut self.walker.verdict.parts[self.part]
    }

    pub fn mark(&mut self, class: Class, reason: impl Into<String>) {
        self.part().raise(class, reason);
    }

    /// `final`, for the loss of a protected path, a disk or a database.
    pub fn mark_grave(&mut self, reason: impl Into<String>) {
        self.part().grave = true;
        self.mark(Class::Final, reason);
    }

    /// Not known to only read.
    pub fn changes(&mut self) {
        let reason = format!("runs {}", self.program.text);
        self.mark(Class::Change, reason);
    }

    /// Makes this part privileged, and whatever it goes on to run.
    pub fn elevate(&mut self, why: &'static str) {
        self.part().elevate(why);
        self.walker.elevation.get_or_insert(why);
        self.walker.verdict.calls_sudo |= self.name() == "sudo" && !self.walker.is_elsewhere;
    }

    pub fn set_freedom(&mut self, freedom: Freedom) {
        self.part().freedom = freedom;
    }

    pub fn backgrounds(&mut self) {
        self.walker.verdict.backgrounds = true;
        self.mark(Class::Change, "leaves a process running");
    }

    pub fn stops(&mut self, stop: Stop) {
        let stop = if self.walker.is_elsewhere {
            Stop::Unknown(format!("what {} stops in a container or on another host", self.name()))
        } else {
            stop
        };
        if self.walker.verdict.stops.last() != Some(&stop) {
            self.walker.verdict.stops.push(stop);
        }
    }
}

/// What it does to files.
impl Call<'_, '_> {
    pub fn deletes(&mut self, path: &Word, recursive: bool) {
        self.walker.delete(self.part, path, recursive);
    }

    pub fn moves_away(&mut self, path: &Word) {
        self.walker.move_away(self.part, path);
    }

    pub fn moves_to(&mut self, source: &Word, destination: &Word) {
        self.walker.record_move(source, destination);
    }

    pub fn makes_link(&mut self, link: &Word) {
        self.walker.record_link(link);
    }

    pub fn writes(&mut self, path: &Word, how: Write) {
        self.walker.write(self.part, path, how);
    }

    /// It writes this path only if the host has something there.
    pub fn may_write(&mut self, path: &Word, how: Write) {
        for place in self.walker.places(path) {
            self.walker.ask_about_write(self.part, path, &place, how);
        }
    }

    pub fn writes_input_to(&mut self, path: &Word, how: Write) {
        self.walker.write_stream(self.part, path, how, self.input);
    }

    pub fn reads(&mut self, path: &Word) {
        self.walker.read_file(Some(self.part), path);
    }

    pub fn creates(&mut self, path: &Word) {
        self.walker.recreate(path);
    }

    pub fn backs_up(&mut self, path: &Word) {
        self.walker.record_backup(path);
    }

    /// It may make again any build output, and any path among its words.
    pub fn may_build(&mut self) {
        self.walker.rebuild();
        self.words.iter().for_each(|word| self.walker.recreate(word));
    }

    /// It may put anything under this directory.
    pub fn may_unpack(&mut self, directory: &Word) {
        self.walker.recreate_under(directory);
    }

    /// Every folded path that the word may name.
    pub fn paths(&mut self, word: &Word) -> Vec<String> {
        self.walker.places(word).into_iter().map(|place| place.path).collect()
    }

    pub fn is_protected(&self, path: &str) -> bool {
        crate::is_protected(path, self.walker.context.home)
    }

    pub fn content(&mut self, path: &Word) -> Option<String> {
        self.walker.content(path)
    }

    pub fn stream_from(&mut self, file: &Word) -> Stream {
        self.walker.stream_from(file)
    }

    pub fn is_piped(&self) -> bool {
        self.walker.is_piped
    }

    /// Its input, for a program that prints it unchanged.
    pub fn passed_input(&mut self) -> Stream {
        match self.input {
            Stream::Text(_) => self.input_text().map_or(Stream::Pipe(None), Stream::Text),
            _ => Stream::Pipe(None),
        }
    }

    /// The text on its standard input, if that is known.
    pub fn input_text(&mut self) -> Option<Word> {
        match self.input {
            Stream::Text(text) => self.walker.spend(text.text.len() / 4).then(|| text.clone()),

            _ => None,
        }
    }
}

/// What else it runs.
impl Call<'_, '_> {
    /// It is a wrapper: these, its last words, are judged as the same part.
    pub fn wraps(&mut self, words: &[Word]) {
        self.apart(|call| call.wraps_builtin(words));
    }

    /// As [`Self::wraps`], where a `cd` or an assignment still acts on the shell.
    pub fn wraps_builtin(&mut self, words: &[Word]) {
        let (part, input) = (self.part, self.input);
        if self.walker.spend(words.len()) {
            self.output = self.walker.nested(|walker| walker.program(part, words, input));
        }
    }

    /// It starts this command, which is a part of its own.
    pub fn spawns(&mut self, words: &[Word], input: &Stream) {
        if !words.is_empty()
            && self.walker.spend(words.iter().map(|word| word.text.len() + 1).sum())
        {
            self.walker.isolated(|walker| {
                walker.state = walker.state.for_new_shell();
                walker.nested(|walker| walker.command(words, input, true));
            });
        }
    }

    /// It hands this text to a new shell.
    pub fn runs_shell(&mut self, code: &Word, input: &Stream) {
        self.apart(|call| {
            call.walker.state = call.walker.state.for_new_shell();
            call.evaluates(code, input);
        });
    }

    /// It has the present shell run this text.
    pub fn evaluates(&mut self, code: &Word, input: &Stream) {
        if code.is_wild() && code.text.starts_with('(') && code.if_empty.is_none() {
            return self.mark(Class::Opaque, format!("runs {} as shell code", code.text));
        }
        if !code.is_known() || code.glob {
            self.mark(Class::Change, "runs shell code that is put together on the host");
        }
        self.walker.text(&code.text, input);
    }

    /// It runs a file, which is judged by its content if that is known and is shell code.
    pub fn runs_file(&mut self, path: &Word, in_this_shell: bool) {
        self.mark(Class::Change, format!("runs {}", path.text));
        let Some(content) = self.content(path) else { return };
        let interpreter = content.lines().next().filter(|line| line.starts_with("#!"));
        if interpreter.is_some_and(|line| !line.contains("sh")) && std::ptr::eq(path, self.program)
        {
            return;
        }
        if !self.walker.active.insert(path.text.clone()) {
            return self.mark(Class::Opaque, format!("the script {} runs itself", path.text));
        }
        let (code, input) = (Word::literal(content), self.input);
        if in_this_shell {
            self.evaluates(&code, input)
        } else {
            self.runs_shell(&code, input)
        }
        self.walker.active.remove(&path.text);
    }

    /// Judges what happens in a process of its own, whose directory and variables end with it.
    pub fn apart(&mut self, judge: impl FnOnce(&mut Self)) {
        let state = self.walker.state.clone();
        judge(self);
        (self.walker.state, self.walker.state_on_failure) = (state, None);
    }

    /// Judges what happens in a container or on another host.
    pub fn elsewhere(&mut self, judge: impl FnOnce(&mut Self)) {
        let was_elsewhere = std::mem::replace(&mut self.walker.is_elsewhere, true);
        let ledger = std::mem::take(self.walker.ledger);
        self.apart(|call| {
            call.walker.state = State::new("~");
            judge(call);
        });
        self.walker.is_elsewhere = was_elsewhere;
        *self.walker.ledger = ledger;
    }
}

/// What it does to the shell.
impl Call<'_, '_> {
    pub fn enters(&mut self, directory: &Word) {
        self.walker.state_on_failure = Some(self.walker.state.clone());
        self.walker.enter(directory);
    }

    pub fn exits(&mut self) {
        self.walker.state.reachable = false;
    }

    pub fn exits_on_error(&mut self, is_on: bool) {
        self.walker.state.exits_on_error_at = is_on.then_some(self.walker.depth);
    }

    /// Takes `NAME=value`.
    pub fn assigns(&mut self, assignment: &Word) {
        self.walker.assign_word(assignment);
    }

    /// Gives a variable a value that is not known.
    pub fn fills(&mut self, name: &Word) {
        self.assigns(&name.with_text(format!("{}+=", name.text)));
    }

    pub fn unsets(&mut self, name: &Word) {
        self.fills(name);
        self.walker.state.set_function(&name.text, None);
    }

    pub fn forgets_variables(&mut self) {
        self.walker.state.forget_variables();
    }

    pub fn checks_for_hidden_code(&mut self) {
        self.words.iter().for_each(|word| self.walker.check_for_hidden_code(word));
    }

    pub fn needs_bash(&mut self) {
        self.walker.needs_bash(self.name());
    }
}
