//! Expands words as far as their values are known, and walks the commands inside them.

use super::Walker;
use crate::{
    pattern::matches,
    syntax::{Command, Piece, PieceKind, RawWord, Script},
    word::{Certainty, Stream, Word},
};

const MAX_BRACE_WORDS: usize = 64;
const MAX_BRACE_BYTES: usize = 1024;

const TAME_VARIABLES: &str =
    "$ ? # ! RANDOM UID EUID PPID BASHPID SECONDS LINENO USER LOGNAME HOSTNAME";

/// Substitutions that print a number or a plain name.
const TAME_COMMANDS: &str = "nproc whoami hostname arch pgrep pidof seq id uname date";

impl Walker<'_> {
    pub(super) fn expand_all(&mut self, raw_words: &[RawWord]) -> Vec<Word> {
        let mut words = Vec::with_capacity(raw_words.len());
        for raw in raw_words {
            let word = self.expand(raw, true);
            match raw.as_slice() {
                [Piece { kind: PieceKind::Variable(name), quoted: false, .. }]
                    if let Some(value) =
                        self.state.variable(name).filter(|value| value.is_known()) =>
                {
                    let field = |text: &str| Word {
                        certainty: Certainty::Known,
                        glob: is_glob(text),
                        may_be_option: text.starts_with(['*', '?', '[']),
                        ..Word::literal(text)
                    };
                    words.extend(value.text.split_ascii_whitespace().map(field));
                }
                _ if has_braces(raw) => words.extend(self.expand_braces(raw, word)),
                _ => words.push(word),
            }
        }
        self.spend(words.iter().map(|word| word.text.len()).sum());
        words
    }

    /// Assignments and here-documents are not split into fields, nor globbed.
    pub(super) fn expand(&mut self, raw: &RawWord, into_fields: bool) -> Word {
        let mut word = Word::default();
        let (mut first_unknown, mut if_empty) = (None, String::new());
        let (mut has_equals, mut has_open_bracket) = (false, false);
        for piece in raw {
            let is_bare = into_fields && !piece.quoted;
            let mut value = self.expand_piece(piece, word.text.is_empty());
            if is_bare {
                let is_variable = !matches!(piece.kind, PieceKind::Literal);
                if value.is_wild()
                    || (is_variable && value.is_known() && value.text.contains(char::is_whitespace))
                {
                    value.certainty = Certainty::Splits;
                }
                has_open_bracket |= value.is_known() && value.text.contains('[');
                value.glob |= value.is_known()
                    && (value.text.contains(['*', '?'])
                        || (has_open_bracket && value.text.contains(']')));
            }
            let starts_wild = word.text.is_empty()
                && (value.is_wild()
                    || (value.glob && value.text.starts_with(['*', '?', '[', '-'])));
            let extends_option =
                word.text.starts_with(['-', '[']) && !has_equals && (value.is_wild() || value.glob);
            word.may_be_option |=
                starts_wild || extends_option || value.certainty == Certainty::Splits;
            word.certainty = word.certainty.max(value.certainty);
            word.glob |= value.glob;
            has_equals |= value.is_known() && value.text.contains('=');
            if value.is_wild() {
                first_unknown.get_or_insert(&piece.text);
            } else {
                if_empty.push_str(&value.text);
            }
            let is_whole_value = word.text.is_empty() || (!into_fields && word.text.ends_with('='));
            word.source = value
                .source
                .filter(|_| is_whole_value)
                .or(word.source.filter(|_| value.text.is_empty()));
            word.text.push_str(&value.text);
        }
        word.if_empty = first_unknown.map(|unknown| (unknown.clone(), if_empty));
        word
    }

    fn expand_piece(&mut self, piece: &Piece, starts_word: bool) -> Word {
        let as_written = |certainty| Word { certainty, ..Word::literal(&piece.text) };
        if !self.spend(1) {
            return Word::default();
        }
        match &piece.kind {
            PieceKind::Literal => Word::literal(&piece.text),
            PieceKind::Variable(name) => {
                self.private_uses += 1;
                let value = match (self.state.variable(name), name.as_str()) {
                    (Some(value), _) => Some(value.clone()),
                    (None, "HOME") if starts_word => Some(Word::literal("~")),
                    (None, "PWD") => self.directory(),
                    (None, "@") => Some(as_written(Certainty::Splits)),
                    (None, name) => {
                        matches(TAME_VARIABLES, name).then(|| as_written(Certainty::Tame))
                    }
                };
                let value = value.map(|value| {
                    if value.is_wild() {
                        Word { source: value.source, ..as_written(value.certainty) }
                    } else {
                        value
                    }
                });
                let value = value.filter(|value| self.spend(value.text.len()));
                value.map_or_else(
                    || as_written(Certainty::Wild),
                    |value| Word { certainty: value.certainty.max(Certainty::Known), ..value },
                )
            }
            PieceKind::Substitution(script) => {
                let output = self.nested(|walker| {
                    walker.isolated(|walker| walker.script(script, &Stream::Closed))
                });
                let source = match output {
                    Stream::Pipe(source) => source,
                    Stream::File(word) | Stream::Paths(word) => word.source,
                    Stream::Text(_) | Stream::Closed => None,
                };
                Word {
                    source,
                    ..self
                        .familiar_output(script, piece)
                        .unwrap_or_else(|| as_written(Certainty::Wild))
                }
            }
            PieceKind::Process(script) => {
                self.nested(|walker| {
                    walker.isolated(|walker| walker.script(script, &Stream::Pipe(None)))
                });
                Word { certainty: Certainty::Tame, ..Word::literal("/dev/fd/63") }
            }
            PieceKind::Arithmetic(inside) | PieceKind::Computed(inside) => {
                self.private_uses += 1;
                let inside = self.nested(|walker| walker.expand(inside, false));
                self.check_for_hidden_code(&inside);
                let is_arithmetic = matches!(piece.kind, PieceKind::Arithmetic(_));
                self.assign_within(&piece.text, is_arithmetic);
                as_written(match is_arithmetic {
                    true => Certainty::Tame,
                    false if piece.text.contains('@') => Certainty::Splits,
                    false => Certainty::Wild,
                })
            }
        }
    }

    fn directory(&self) -> Option<Word> {
        let [Some(directory)] = self.state.directories.as_slice() else { return None };
        Some(Word { certainty: Certainty::Known, ..Word::literal(directory) })
    }

    /// The shape of what a few everyday substitutions print.
    fn familiar_output(&self, script: &Script, piece: &Piece) -> Option<Word> {
        let [step] = script.as_slice() else { return None };
        let Command::Simple(simple) = &step.command else { return None };
        let (program, arguments) = simple.source.split_once(' ').unwrap_or((&simple.source, ""));
        let tame = |text: &str| Word { certainty: Certainty::Tame, ..Word::literal(text) };
        let is_plain = |argument: &str| {
            let argument = argument.trim_matches(['"', '\'']);
            let is_format = argument.starts_with("+%")
                && !argument.contains(['n', 't', '/', '\\', '$', '`', '*'])
                && !argument.contains("..");
            is_format
                || matches("-u|-g|-un|-r|-m|-s|-f|-x|-o|-I*", argument)
                || argument.chars().all(char::is_alphanumeric)
        };
        match program {
            _ if self.state.function(program).is_some() => None,
            "pwd" => self.directory(),
            "mktemp"
                if matches!(arguments, "" | "-d")
                    || arguments.trim_start_matches("-d ").starts_with("/tmp/") =>
            {
                Some(tame("/tmp/tmp.XXXXXX"))
            }
            _ => (matches(TAME_COMMANDS, program) && arguments.split(' ').all(is_plain))
                .then(|| tame(&piece.text)),
        }
    }

    /// `a{b,c}` becomes `ab ac`. What is too intricate for that becomes a word of unknown value.
    fn expand_braces(&mut self, raw: &RawWord, word: Word) -> Vec<Word> {
        self.needs_bash("brace expansion");
        let has_other_braces =
            raw.iter().any(|piece| !is_bare_text(piece) && piece.text.contains(['{', '}', ',']));
        match alternatives(&word.text).filter(|_| !has_other_braces) {
            Some(texts) => texts
                .into_iter()
                .map(|text| Word {
                    may_be_option: word.may_be_option || word.glob,
                    ..word.with_text(text)
                })
                .collect(),
            None => vec![Word::anything(&word.text)],
        }
    }
}

fn is_glob(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

fn is_bare_text(piece: &Piece) -> bool {
    !piece.quoted && matches!(piece.kind, PieceKind::Literal)
}

fn has_braces(raw: &RawWord) -> bool {
    let has =
        |needle: &str| raw.iter().any(|piece| is_bare_text(piece) && piece.text.contains(needle));
    has("{") && has("}") && (has(",") || has(".."))
}

fn alternatives(text: &str) -> Option<Vec<String>> {
    if text.len() > MAX_BRACE_BYTES {
        return None;
    }
    let mut results = vec![String::new()];
    let mut rest = text;
    while let Some((before, inside, after)) = rest.split_once('{').and_then(|(before, open)| {
        open.split_once('}').map(|(inside, after)| (before, inside, after))
    }) {
        let choices: Vec<&str> = match inside.split_once("..") {
            _ if inside.contains('{') => return None,
            _ if inside.contains(',') => inside.split(',').collect(),
            // The ends of a range of numbers stand for all of it.
            Some((low, high)) if low.parse::<u32>().is_ok() && high.parse::<u32>().is_ok() => {
                vec![low, high]
            }
            Some(_) => return None,
            None => vec![&rest[before.len()..rest.len() - after.len()]],
        };
        if results.len() * choices.len() > MAX_BRACE_WORDS {
            return None;
        }
        results = results
            .iter()
            .flat_map(|start| choices.iter().map(move |choice| format!("{start}{before}{choice}")))
            .collect();
        rest = after;
    }
    Some(results.into_iter().map(|start| start + rest).filter(|text| !text.is_empty()).collect())
}
