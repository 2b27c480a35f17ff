//! Expands words as far as their values are known, and walks the commands inside them.

use super::{
    Walker,
    braces::{expand_braces, has_braces},
};
use crate::{
    pattern::matches,
    stream::Stream,
    syntax::{Command, Piece, PieceKind, RawWord, Script},
    word::{Certainty, IfEmpty, Spread, Word},
};

/// What bash usually puts in place of `<(…)` or `>(…)`.
pub const PROCESS_SUBSTITUTION_PATH: &str = "/dev/fd/63";

/// What stands for the path that `mktemp` prints.
pub const TEMPORARY_FILE: &str = "/tmp/tmp.XXXXXX";

/// Variables that hold a number or a plain name.
const RESTRICTED_VARIABLES: &str =
    "$ ? # ! RANDOM UID EUID PPID BASHPID SECONDS LINENO USER LOGNAME HOSTNAME";

/// Programs that print a number or a plain name.
const RESTRICTED_COMMANDS: &str = "nproc whoami hostname arch pgrep pidof seq id uname date";

/// Whether the shell splits the unquoted parts of a word into fields and expands their globs.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Splitting {
    #[default]
    On,
    /// The word is an assignment, a here-document or part of a test.
    Off,
}

impl Walker<'_> {
    /// Expands the words of a command. One raw word may become several, or none.
    pub(super) fn expand_all(&mut self, raw_words: &[RawWord]) -> Vec<Word> {
        let mut words = Vec::with_capacity(raw_words.len());
        for raw in raw_words {
            let word = self.expand(raw, Splitting::On);
            if let [Piece { kind: PieceKind::Variable(name), quoted: false, .. }] = raw.as_slice()
                && let Some(value) = self.state.variable(name)
                && value.is_known()
            {
                let fields = value.text.split_ascii_whitespace().map(field_of_variable);
                words.extend(fields.map(|field| Word { spread: value.spread, ..field }));
            } else if has_braces(raw) {
                self.needs_bash("brace expansion");
                words.extend(expand_braces(raw, &word));
            } else {
                words.push(word);
            }
        }
        self.add_work(words.iter().map(|word| word.text.len()).sum());
        words
    }

    /// Expands a raw word into one word, which notes whether the shell might split it further.
    pub(super) fn expand(&mut self, raw: &RawWord, splitting: Splitting) -> Word {
        let mut builder = WordBuilder { splitting, ..WordBuilder::default() };
        for piece in raw {
            self.add_work(1);
            let value = if self.is_out_of_work() {
                Word::default()
            } else {
                self.expand_piece(piece, &builder.word.text)
            };
            builder.push(piece, value);
        }
        builder.finish()
    }

    fn expand_piece(&mut self, piece: &Piece, text_before: &str) -> Word {
        match &piece.kind {
            PieceKind::Literal => Word::literal(&piece.text),
            PieceKind::Variable(name) => self.expand_variable(piece, name, text_before),
            PieceKind::Substitution(script) => self.expand_substitution(piece, script),
            PieceKind::Process(script) => {
                self.walk_substituted(script, &Stream::Pipe(None));
                Word::restricted(PROCESS_SUBSTITUTION_PATH)
            }
            PieceKind::Arithmetic(inside) => {
                self.walk_expression(piece, inside);
                as_written(piece, Certainty::Restricted)
            }
            PieceKind::Computed(inside) => {
                self.walk_expression(piece, inside);
                if let Some(name) = self.variable_that_is_set(&piece.text) {
                    return self.expand_variable(piece, name, text_before);
                }
                // `"${array[@]}"` is several words even in quotes.
                let is_list = piece.text.contains('@');
                as_written(piece, if is_list { Certainty::AnyWords } else { Certainty::AnyWord })
            }
        }
    }

    /// The name in `${name:?}` or `${name:-default}`, if its value is known and so is the result.
    fn variable_that_is_set<'t>(&self, expansion: &'t str) -> Option<&'t str> {
        let (name, operation) = expansion.strip_prefix("${")?.split_once(':')?;
        let value = self.state.variable(name)?;
        (operation.starts_with(['?', '-']) && value.is_exact() && !value.text.is_empty())
            .then_some(name)
    }

    fn expand_variable(&mut self, piece: &Piece, name: &str, text_before: &str) -> Word {
        self.shell_state_uses += 1;
        let Some(mut value) = self.variable_value(piece, name, text_before) else {
            return as_written(piece, Certainty::AnyWord);
        };
        if value.is_arbitrary() {
            value = Word { printed_by: value.printed_by, ..as_written(piece, value.certainty) };
        }
        self.add_work(value.text.len());
        if self.is_out_of_work() {
            return as_written(piece, Certainty::AnyWord);
        }
        value.certainty = value.certainty.max(Certainty::Known);
        value
    }

    /// What the text assigned to the variable, or else what the shell is known to keep in it.
    fn variable_value(&self, piece: &Piece, name: &str, text_before: &str) -> Option<Word> {
        if let Some(value) = self.state.variable(name) {
            return Some(value.clone());
        }
        match name {
            "HOME" if text_before.is_empty() => Some(Word::literal("~")),
            "PWD" => self.current_directory(),
            "@" => Some(as_written(piece, Certainty::AnyWords)),
            _ if matches(RESTRICTED_VARIABLES, name) => Some(Word::restricted(&piece.text)),
            _ => None,
        }
    }

    fn expand_substitution(&mut self, piece: &Piece, script: &Script) -> Word {
        let output = self.walk_substituted(script, &Stream::Closed);
        self.state.set_outlines(&piece.text, std::mem::take(&mut self.output_paths));
        let mut word = match self.predicted_output(piece, script) {
            Some(word) => word,
            None => as_written(piece, Certainty::AnyWord),
        };
        word.printed_by = match output {
            Stream::Pipe(command) => command,
            Stream::File(file) | Stream::Paths(file) => file.printed_by,
            Stream::Text(_) | Stream::Closed => None,
        };
        word
    }

    fn walk_substituted(&mut self, script: &Script, input: &Stream) -> Stream {
        self.nested(|walker| walker.in_subshell(|walker| walker.walk_script(script, input)))
    }

    /// Walks the inside of `$((…))` or `${…}`, which may run commands and assign variables.
    fn walk_expression(&mut self, piece: &Piece, inside: &RawWord) {
        self.shell_state_uses += 1;
        let inside = self.nested(|walker| walker.expand(inside, Splitting::Off));
        self.check_for_hidden_code(&inside);
        self.assign_within(piece);
    }

    /// The working directory, if there is only one that it can be.
    fn current_directory(&self) -> Option<Word> {
        let [Some(directory)] = self.state.directories.as_slice() else { return None };
        Some(Word { certainty: Certainty::Known, ..Word::literal(directory) })
    }

    /// What is known of the output of a few everyday substitutions, such as `$(date +%F)`.
    fn predicted_output(&self, piece: &Piece, script: &Script) -> Option<Word> {
        let [step] = script.as_slice() else { return None };
        let Command::Simple(simple) = &step.command else { return None };
        let (program, arguments) = simple.source.split_once(' ').unwrap_or((&simple.source, ""));
        if self.state.function(program).is_some() {
            return None;
        }
        if program == "pwd" {
            return self.current_directory();
        }
        let is_under_tmp = matches!(arguments, "" | "-d")
            || arguments.trim_start_matches("-d ").starts_with("/tmp/");
        if program == "mktemp" && is_under_tmp {
            return Some(Word::restricted(TEMPORARY_FILE));
        }
        if matches(RESTRICTED_COMMANDS, program) && arguments.split(' ').all(keeps_output_plain) {
            return Some(Word::restricted(&piece.text));
        }
        None
    }
}

/// Puts a word together from the values of its pieces.
#[derive(Default)]
struct WordBuilder {
    word: Word,
    splitting: Splitting,
    first_unknown_expansion: Option<String>,
    /// The word's text without its unknown expansions.
    text_if_empty: String,
    has_equals_sign: bool,
    has_open_bracket: bool,
}

impl WordBuilder {
    fn push(&mut self, piece: &Piece, mut value: Word) {
        if self.splitting == Splitting::On && !piece.quoted {
            self.apply_splitting(piece, &mut value);
        }
        self.word.may_be_option |= self.may_make_option(&value);
        self.word.certainty = self.word.certainty.max(value.certainty);
        self.word.glob |= value.glob;
        self.word.has_quoted_bracket |= value.has_quoted_bracket
            || (piece.quoted && !value.glob && value.is_known() && value.text.contains('['));
        self.word.spread = self.word.spread.max(value.spread);
        if self.word.spread == Spread::EachMatch
            && !self.word.text.is_empty()
            && !value.text.is_empty()
        {
            self.word.spread = Spread::BuiltOnMatch;
        }
        self.has_equals_sign |= value.is_known() && value.text.contains('=');
        if !value.is_arbitrary() {
            self.text_if_empty.push_str(&value.text);
        } else if self.first_unknown_expansion.is_none() {
            self.first_unknown_expansion = Some(piece.text.clone());
        }

        // The word is a command's output only if it has no other text, apart from a `name=`.
        let starts_value = self.word.text.is_empty()
            || (self.splitting == Splitting::Off && self.word.text.ends_with('='));
        if starts_value && value.printed_by.is_some() {
            self.word.printed_by = value.printed_by;
        } else if !value.text.is_empty() {
            self.word.printed_by = None;
        }
        self.word.text.push_str(&value.text);
    }

    /// Notes in an unquoted value whether it may split into fields or is a glob.
    fn apply_splitting(&mut self, piece: &Piece, value: &mut Word) {
        let expands_to_fields =
            !piece.is_literal() && value.is_known() && value.text.contains(char::is_whitespace);
        if value.is_arbitrary() || expands_to_fields {
            value.certainty = Certainty::AnyWords;
        }
        if value.is_known() {
            self.has_open_bracket |= value.text.contains('[');
            let closes_bracket = self.has_open_bracket && value.text.contains(']');
            value.glob |= closes_bracket || value.text.contains(['*', '?']);
        }
    }

    /// Whether adding this value could turn the word into an option that the text does not show.
    fn may_make_option(&self, value: &Word) -> bool {
        if value.certainty == Certainty::AnyWords {
            return true;
        }
        if self.word.text.is_empty() {
            let starts_with_glob = value.glob && value.text.starts_with(['*', '?', '[', '-']);
            return value.is_arbitrary() || starts_with_glob;
        }
        let is_in_option_name = self.word.text.starts_with(['-', '[']) && !self.has_equals_sign;
        is_in_option_name && (value.is_arbitrary() || value.glob)
    }

    fn finish(mut self) -> Word {
        if let Some(expansion) = self.first_unknown_expansion {
            self.word.if_empty = Some(IfEmpty { expansion, remaining_text: self.text_if_empty });
        }
        self.word
    }
}

/// Whether the path is what `mktemp` made, or lies in it. That is new, and its name is not known.
pub fn is_temporary_file(path: &str) -> bool {
    path.starts_with(TEMPORARY_FILE) && crate::fold(path).starts_with(TEMPORARY_FILE)
}

/// An expansion of unknown value keeps the text that it has in the command.
fn as_written(piece: &Piece, certainty: Certainty) -> Word {
    Word { certainty, ..Word::literal(&piece.text) }
}

/// One of the words that an unquoted variable of known value splits into.
fn field_of_variable(text: &str) -> Word {
    Word {
        certainty: Certainty::Known,
        glob: text.contains(['*', '?', '[']),
        may_be_option: text.starts_with(['*', '?', '[']),
        ..Word::literal(text)
    }
}

/// Whether one of [`RESTRICTED_COMMANDS`] still prints a number or a plain name with this argument.
fn keeps_output_plain(argument: &str) -> bool {
    let argument = argument.trim_matches(['"', '\'']);
    // In a format for `date`, `%n` and `%t` print white space.
    let is_plain_format = argument.starts_with("+%")
        && !argument.contains(['n', 't', '/', '\\', '$', '`', '*'])
        && !argument.contains("..");
    is_plain_format
        || matches("-u|-g|-un|-r|-m|-s|-f|-x|-o|-I*", argument)
        || argument.chars().all(char::is_alphanumeric)
}
