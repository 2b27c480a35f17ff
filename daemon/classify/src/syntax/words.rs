//! Scans one word, with its quotes and escapes.

use super::{
    Piece, PieceKind, RawWord,
    scanner::{Scanner, ends_word},
    statements::ScriptEnd,
    unescape,
};

/// Whether the text is a valid name for a variable.
pub fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit()) && text.chars().all(is_name_character)
}

pub fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Adds literal text to a word, joining it to the last piece if that is quoted the same way.
pub fn push_text(word: &mut RawWord, start: usize, text: &str, quoted: bool) {
    match word.last_mut() {
        Some(last) if last.is_literal() && last.quoted == quoted => last.text.push_str(text),
        _ => word.push(Piece { kind: PieceKind::Literal, start, text: text.into(), quoted }),
    }
}

fn push_character(word: &mut RawWord, start: usize, character: char, quoted: bool) {
    push_text(word, start, character.encode_utf8(&mut [0; 4]), quoted);
}

impl Scanner<'_> {
    /// Skips blanks and takes the next word, unless an operator, a comment or the end comes first.
    pub fn next_word(&mut self) -> Option<RawWord> {
        self.skip_blanks();
        if self.peek() == Some('#') {
            return None;
        }
        let word = self.word();
        if word.is_empty() { None } else { Some(word) }
    }

    /// Takes the word that starts here. The result is empty if none does.
    pub fn word(&mut self) -> RawWord {
        let mut word = RawWord::new();
        while let Some(character) = self.peek() {
            let start = self.position;
            let kind = if self.rest().starts_with("<(") || self.rest().starts_with(">(") {
                self.position += 2;
                self.report_bash_syntax("process substitution");
                PieceKind::Process(self.nested(|scanner| scanner.script(ScriptEnd::Parenthesis)))
            } else if character == '(' && !word.is_empty() && self.text[..start].ends_with('=') {
                self.position += 1;
                self.report_bash_syntax("an array");
                PieceKind::Computed(self.nested(Self::array))
            } else if ends_word(character) {
                break;
            } else {
                self.unquoted(&mut word);
                continue;
            };
            word.push(Piece { kind, start, text: self.text_since(start).into(), quoted: true });
        }
        word
    }

    /// Takes one character, quotation or expansion.
    pub fn unquoted(&mut self, word: &mut RawWord) {
        let start = self.position;
        match self.take() {
            Some('$') if self.accept("'") => {
                self.report_bash_syntax("$'…'");
                let text = self.escaped_until('\'', "");
                push_text(word, start, &unescape(&text), true);
            }
            Some('$') if self.accept("\"") => self.quoted(word, Some('"')),
            Some('"') => self.quoted(word, Some('"')),
            Some('\'') => {
                let text = self.take_while(|character| character != '\'');
                push_text(word, start, text, true);
                self.require("'", "an unclosed quote");
            }
            Some('\\') => match self.take() {
                Some('\n') => {}
                Some(escaped) => push_character(word, start, escaped, true),
                None => push_character(word, start, '\\', true),
            },
            Some(sign @ ('$' | '`')) => self.expansion(word, sign, false),
            Some(character) => push_character(word, start, character, false),
            None => {}
        }
    }

    /// Takes the inside of double quotes or, with no `closer`, of a here-document.
    fn quoted(&mut self, word: &mut RawWord, closer: Option<char>) {
        loop {
            let start = self.position;
            let plain = self.take_while(|character| !matches!(character, '"' | '\\' | '$' | '`'));
            push_text(word, start, plain, true);
            let next = self.take();
            if next == closer {
                return;
            }
            match next {
                None => {
                    self.report_problem("an unclosed quote");
                    return;
                }
                Some('\\') => match self.peek() {
                    Some('\n') => self.position += 1,
                    Some(escaped) if "$`\\".contains(escaped) || Some(escaped) == closer => {
                        self.position += 1;
                        push_character(word, start, escaped, true);
                    }
                    _ => push_character(word, start, '\\', true),
                },
                Some(sign @ ('$' | '`')) => self.expansion(word, sign, true),
                Some(character) => push_character(word, start, character, true),
            }
        }
    }

    /// Scans text in which only `$`, backticks and backslashes are special.
    pub fn expanding_text(&mut self, text: &str) -> RawWord {
        let mut word = RawWord::new();
        self.scan_other_text(text, |scanner| scanner.quoted(&mut word, None));
        word
    }

    /// Takes the elements of `name=(…)`, and the closing parenthesis.
    fn array(&mut self) -> RawWord {
        let mut elements = RawWord::new();
        loop {
            self.skip_blanks();
            let start = self.position;
            match self.peek() {
                Some('#') => self.skip_comment(),
                Some('\n') => self.position += 1,
                _ => elements.extend(self.word()),
            }
            if self.position == start {
                self.require(")", "an unclosed array");
                return elements;
            }
        }
    }

    /// Takes text up to an unescaped `closer`. It drops the backslash before each character that
    /// is in `escapable`, and keeps all other backslashes.
    pub fn escaped_until(&mut self, closer: char, escapable: &str) -> String {
        let mut text = String::new();
        while let Some(character) = self.take() {
            if character == closer {
                return text;
            }
            if character != '\\' {
                text.push(character);
                continue;
            }
            match self.take() {
                Some(escaped) if escapable.contains(escaped) => text.push(escaped),
                Some(other) => {
                    text.push('\\');
                    text.push(other);
                }
                None => text.push('\\'),
            }
        }
        self.report_problem("an unclosed quote");
        text
    }
}
