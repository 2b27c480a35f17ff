//! Walks one simple command: its assignments, its redirections, and the program behind its name.

use super::{Call, Walker, expand::Splitting};
use crate::{
    Class,
    assets::{self, Hop},
    pattern::matches,
    rules,
    stream::Stream,
    syntax::{Redirect, Simple},
    touched::FILE_PROGRAMS,
    word::{Certainty, Word, texts},
};

/// What these leave at a new path is nothing that a later overwrite could lose.
const MAKES_NO_CONTENT: &str = "mkdir touch chmod chown tee sudo";

/// These print parts of the files that they name, or make them variables.
const SHOWS_FILES: &str = "cat tac nl head tail sed awk gawk mawk grep egrep fgrep rg cut sort uniq \
    paste join comm diff column fold strings jq yq xmllint crudini perl less more . source";

/// Whether a profile's allow rules may match a command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AllowRules {
    MayMatch,
    /// A leading assignment can change what the program does.
    NeverMatch,
}

impl Walker<'_> {
    /// Walks the command, and returns what it prints.
    pub(super) fn walk_simple(
        &mut self,
        simple: &Simple,
        redirects: &[Redirect],
        input: &Stream,
    ) -> Stream {
        let words = self.expand_all(&simple.words);
        let mut redirections = self.open_redirects(redirects);
        redirections.note_filtered_file(&words);
        let trail_before = self.state.trail.clone();
        let assigned_names = self.walk_assignments(simple, &words);
        if words.is_empty() {
            let nothing = Stream::Text(Word::default());
            self.write_redirects(&redirections, &nothing);
            // `$(< file)` prints the file.
            return redirections.input.unwrap_or(nothing);
        }

        let directories_before = self.state.directories.clone();
        let made_files_before = self.history.may_have_made_files;
        let input = redirections.input.as_ref().unwrap_or(input);
        let allow_rules = if simple.assignments.is_empty() {
            AllowRules::MayMatch
        } else {
            AllowRules::NeverMatch
        };
        assigned_names.iter().for_each(|name| self.state.add_hop(Hop::Export(name.clone())));
        let output = self.walk_command(&words, input, allow_rules);
        // An assignment before a command lasts only for that command.
        for name in &assigned_names {
            self.state.set_variable(name, None);
            self.state.trail = trail_before.clone();
        }

        // The shell opens files before the command runs, and so before a `cd`.
        let directories_after = std::mem::replace(&mut self.state.directories, directories_before);
        let made_files =
            std::mem::replace(&mut self.history.may_have_made_files, made_files_before);
        self.write_redirects(&redirections, &output);
        self.history.may_have_made_files = made_files;
        self.state.directories = directories_after;
        output
    }

    /// Walks the assignments before `words`, and returns the names that they set.
    fn walk_assignments(&mut self, simple: &Simple, words: &[Word]) -> Vec<String> {
        let is_read = words.first().is_some_and(|program| program.text == "read");
        let mut names = Vec::new();
        for raw in &simple.assignments {
            let assignment = self.expand(raw, Splitting::Off);
            // In `IFS= read`, the variable affects nothing but that `read`.
            if is_read && assignment.text.starts_with("IFS=") {
                continue;
            }
            let name = self.assign_word(&assignment);
            names.push(name.to_owned());
        }
        names
    }

    /// Judges the words as a part of their own, and returns what they print.
    pub(super) fn walk_command(
        &mut self,
        words: &[Word],
        input: &Stream,
        allow_rules: AllowRules,
    ) -> Stream {
        self.output_paths.clear();
        let index = self.new_part();
        let part = &mut self.verdict.parts[index];
        if self.context.sudo {
            part.words.push("sudo".into());
            part.program_starts.push(0);
        }
        if allow_rules == AllowRules::MayMatch {
            let literal =
                words.iter().take_while(|word| word.certainty == Certainty::Literal && !word.glob);
            part.literal_words = part.words.len() + literal.count();
        }
        part.words.extend(texts(words));

        if let Some(name) = words.first()
            && name.certainty == Certainty::Literal
            && let Some(body) = self.state.function(&name.text)
        {
            self.call_function(&name.text, &body, input);
            return Stream::Pipe(None);
        }
        // Privilege that the program gains ends with it.
        let privilege_reason = self.privilege_reason;
        let output = self.walk_program(index, words, input);
        self.privilege_reason = privilege_reason;
        output
    }

    /// Judges the last words of the part at `index`, which start with a program. `sudo nice ls`
    /// comes here three times, once for each program.
    pub(super) fn walk_program(&mut self, index: usize, words: &[Word], input: &Stream) -> Stream {
        let Some((program, arguments)) = words.split_first() else { return Stream::Closed };
        let part = &mut self.verdict.parts[index];
        if let Some(start) = part.words.len().checked_sub(words.len()) {
            part.program_starts.push(start);
        }
        part.directories = self.state.directories.clone();
        let is_under_home = program.certainty == Certainty::Known && program.text.starts_with("~/");
        if (program.certainty != Certainty::Literal && !is_under_home) || program.glob {
            let reason = format!("runs a command named by an expansion: {}", program.text);
            part.raise(Class::Opaque, reason);
            return Stream::Pipe(None);
        }
        let mut call = Call {
            first_change: self.verdict.changes.len(),
            walker: self,
            part: index,
            program,
            words: arguments,
            input,
            output: Stream::Pipe(None),
        };
        if matches(FILE_PROGRAMS, call.name()) {
            call.part().changes_only_files = true;
        }
        // After a pipe, the operands are patterns and scripts.
        if matches(SHOWS_FILES, call.name()) && !matches!(input, Stream::Pipe(_)) {
            arguments.iter().for_each(|word| call.walker.note_shown(word));
        }
        let programs = call.part().program_starts.len();
        let trail = call.walker.state.trail.clone();
        let is_for_itself = assets::follow(&mut call);
        rules::judge(&mut call);
        if is_for_itself {
            call.walker.state.trail = trail;
        }
        if call.part().program_starts.len() == programs {
            rules::name_places(&mut call);
            assets::recognise(&mut call);
        }
        super::stakes::note(&mut call);
        if call.part().class > Class::Read && !matches(MAKES_NO_CONTENT, call.name()) {
            call.walker.history.may_have_made_files = true;
        }
        call.output
    }
}
