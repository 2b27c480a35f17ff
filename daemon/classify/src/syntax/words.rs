//! Scans one word: its quotes, escapes and expansions.

use super::{
    Piece, PieceKind, RawWord,
    scanner::{Scanner, ends_word},
};

/// How far to look for the `))` that tells arithmetic from two subshells.
const MAX_ARITHMETIC_BYTES: usize = 512;

pub fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit()) && text.chars().all(is_name_character)
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

pub fn push_text(word: &mut RawWord, text: &str, quoted: bool) {
    match word.last_mut() {
        Some(last) if matches!(last.kind, PieceKind::Literal) && last.quoted == quoted => {
            last.text.push_str(text)
        }
        _ => word.push(Piece { kind: PieceKind::Literal, text: text.into(), quoted }),
    }
}

fn push_character(word: &mut RawWord, character: char, quoted: bool) {
    push_text(word, character.encode_utf8(&mut [0; 4]), quoted);
}

impl Scanner<'_> {
    /// Empty when no word starts here.
    pub fn word(&mut self) -> RawWord {
        let mut word = RawWord::new();
        while let Some(character) = self.peek() {
            let start = self.at;
            let kind = if self.eat("<(") || self.eat(">(") {
                self.bashism("process substitution");
                PieceKind::Process(self.nested(|scanner| scanner.script(true)))
            } else if !word.is_empty() && self.text[..start].ends_with('=') && self.eat("(") {
                self.bashism("an array");
                PieceKind::Computed(self.nested(Self::array))
            } else if ends_word(character) {
                break;
            } else {
                self.unquoted(&mut word);
                continue;
            };
            word.push(Piece { kind, text: self.text[start..self.at].into(), quoted: true });
        }
        word
    }

    /// Takes one character, quotation or expansion.
    fn unquoted(&mut self, word: &mut RawWord) {
        if self.eat("$'") {
            self.bashism("$'…'");
            let text = self.escaped_until('\'', "");
            return push_text(word, &unescape(&text), true);
        }
        if self.eat("\"") || self.eat("$\"") {
            return self.quoted(word, Some('"'));
        }
        match self.take() {
            Some('\'') => {
                push_text(word, self.take_while(|character| character != '\''), true);
                if !self.eat("'") {
                    self.doubt("an unclosed quote");
                }
            }
            Some('\\') => match self.take() {
                Some('\n') => {}
                escaped => push_character(word, escaped.unwrap_or('\\'), true),
            },
            Some(sign @ ('$' | '`')) => self.expansion(word, sign, false),
            Some(character) => push_character(word, character, false),
            None => {}
        }
    }

    /// The inside of double quotes or, with no `closer`, of a here-document.
    pub fn quoted(&mut self, word: &mut RawWord, closer: Option<char>) {
        loop {
            push_text(
                word,
                self.take_while(|character| !matches!(character, '"' | '\\' | '$' | '`')),
                true,
            );
            match self.take() {
                next if next == closer => return,
                None => return self.doubt("an unclosed quote"),
                Some('\\') if self.eat("\n") => {}
                Some('\\')
                    if self
                        .peek()
                        .is_some_and(|next| "$`\\".contains(next) || Some(next) == closer) =>
                {
                    push_character(word, self.take().unwrap_or('\\'), true);
                }
                Some(sign @ ('$' | '`')) => self.expansion(word, sign, true),
                Some(character) => push_character(word, character, true),
            }
        }
    }

    /// What follows a `$` or an opening backtick.
    fn expansion(&mut self, word: &mut RawWord, sign: char, quoted: bool) {
        let start = self.at - 1;
        while self.eat("\\\n") {}
        let kind = if sign == '`' {
            let text = self.escaped_until('`', if quoted { "$`\\\"" } else { "$`\\" });
            PieceKind::Substitution(self.aside(&text, |scanner| scanner.script(false)))
        } else if let Some(inside) = self.arithmetic() {
            PieceKind::Arithmetic(inside)
        } else if self.eat("(") {
            PieceKind::Substitution(self.nested(|scanner| scanner.script(true)))
        } else if self.eat("{") {
            self.nested(|scanner| scanner.braced(quoted))
        } else if self.peek().is_some_and(|next| next.is_ascii_digit() || "@*#?$!-".contains(next))
        {
            PieceKind::Variable(self.take().into_iter().collect())
        } else if self.peek().is_some_and(is_name_character) {
            let name = self.take_while(is_name_character);
            if self
                .rest()
                .strip_prefix("\\\n")
                .is_some_and(|after| after.starts_with(is_name_character))
            {
                self.doubt("a name split over two lines");
            }
            PieceKind::Variable(name.into())
        } else {
            if self.peek() == Some('[') {
                self.doubt("$[…] arithmetic");
            }
            return push_text(word, "$", quoted);
        };
        word.push(Piece { kind, text: self.text[start..self.at].into(), quoted });
    }

    /// The inside of `${…}`.
    fn braced(&mut self, quoted: bool) -> PieceKind {
        let name = self.take_while(is_name_character);
        if self.eat("}") {
            return PieceKind::Variable(name.into());
        }
        let operator = self.rest();
        let is_slice = operator
            .strip_prefix(':')
            .is_some_and(|after| !after.starts_with(['-', '=', '?', '+']));
        if is_slice || operator.starts_with(['/', '^', ',', '[', '!']) {
            self.bashism("this form of ${…}");
        }
        if name.is_empty() && operator.starts_with([' ', '\t', '\n', '|']) {
            self.doubt("commands inside ${…}");
        }
        let mut inside = RawWord::new();
        while self.peek().is_some_and(|next| next != '}') {
            let start = self.at;
            self.unquoted(&mut inside);
            let taken = &self.text[start..self.at];
            // Within double quotes, shells disagree on whether single quotes hide these.
            let is_disputed = quoted
                && taken.starts_with(['\'', '$'])
                && taken.ends_with('\'')
                && taken[1..].contains(['$', '`', '}', '"']);
            if is_disputed || (matches!(taken, "<" | ">") && self.peek() == Some('(')) {
                self.doubt("code inside ${…}");
            }
        }
        if self.text[..self.at].ends_with("@P") {
            self.doubt("a prompt expansion");
        }
        if !self.eat("}") {
            self.doubt("an unclosed ${");
        }
        PieceKind::Computed(inside)
    }

    /// Takes `((…))` if that is what starts here.
    pub fn arithmetic(&mut self) -> Option<RawWord> {
        let inside = self.rest().strip_prefix("((")?;
        let (mut open, mut quote) = (0_usize, None);
        let end = inside.bytes().take(MAX_ARITHMETIC_BYTES).position(|byte| {
            match (byte, quote) {
                (_, Some(closer)) => quote = quote.filter(|_| byte != closer),
                (b'"' | b'\'', _) => quote = Some(byte),
                (b'(', _) => open += 1,
                (b')', _) if open == 0 => return true,
                (b')', _) => open -= 1,
                _ => {}
            }
            false
        })?;
        if !inside[end..].starts_with("))") {
            return None;
        }
        if inside[..end].contains('\\') {
            self.doubt("a backslash in arithmetic");
        }
        self.at += end + "(())".len();
        Some(self.expanding_text(&inside[..end]))
    }

    /// Text in which only `$`, backticks and backslashes are special.
    pub fn expanding_text(&mut self, text: &str) -> RawWord {
        let mut word = RawWord::new();
        self.aside(text, |scanner| scanner.quoted(&mut word, None));
        word
    }

    fn array(&mut self) -> RawWord {
        let mut elements = RawWord::new();
        loop {
            self.skip_blanks();
            let start = self.at;
            match self.peek() {
                Some('#') => self.skip_comment(),
                Some('\n') => self.at += 1,
                _ => elements.extend(self.word()),
            }
            if self.at == start {
                if !self.eat(")") {
                    self.doubt("an unclosed array");
                }
                return elements;
            }
        }
    }

    /// Text up to an unescaped `closer`, less the backslashes before the `unescaped` characters.
    fn escaped_until(&mut self, closer: char, unescaped: &str) -> String {
        let mut text = String::new();
        while let Some(character) = self.take() {
            if character == closer {
                return text;
            }
            let escaped = if character == '\\' { self.take() } else { None };
            if !escaped.is_some_and(|escaped| unescaped.contains(escaped)) {
                text.push(character);
            }
            text.extend(escaped);
        }
        self.doubt("an unclosed quote");
        text
    }
}

/// Decodes the backslash escapes of `$'…'` and `printf`. A NUL ends the text.
pub fn unescape(text: &str) -> String {
    let mut scanner = Scanner::new(text, 0);
    let mut decoded = String::new();
    loop {
        decoded.push_str(scanner.take_while(|character| character != '\\'));
        if !scanner.eat("\\") {
            return decoded;
        }
        let (radix, most_digits) = match scanner.peek() {
            Some('x') => (16, 2),
            Some('u') => (16, 4),
            Some('U') => (16, 8),
            _ => (8, 3),
        };
        let digits = &scanner.rest()[usize::from(radix == 16)..];
        let count =
            digits.chars().take(most_digits).take_while(|digit| digit.is_digit(radix)).count();
        if let Ok(code) = u32::from_str_radix(&digits[..count], radix) {
            scanner.at += count + usize::from(radix == 16);
            match if radix == 8 { code & 0xff } else { code } {
                0 => return decoded,
                code => decoded.extend(char::from_u32(code)),
            }
            continue;
        }
        match scanner.take() {
            Some('n') => decoded.push('\n'),
            Some('t') => decoded.push('\t'),
            Some('r') => decoded.push('\r'),
            Some(same @ ('\\' | '\'' | '"' | '?')) => decoded.push(same),
            other => decoded.extend(Some('\\').into_iter().chain(other)),
        }
    }
}
