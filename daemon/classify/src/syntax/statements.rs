//! Scans commands, keywords and operators into an outline for the grammar.

use super::{
    Piece, PieceKind, RawWord, Script, grammar,
    outline::{Outline, PATTERN_END, PendingDocument, Token},
    scanner::Scanner,
    words::{is_name, push_text},
};

/// Each operator as it is written, and what the outline has in its place.
const OPERATORS: [(&str, &str); 9] = [
    (";;&", ";;"),
    (";;", ";;"),
    (";&", ";;"),
    ("&&", "&&"),
    ("||", "||"),
    ("|&", "|"),
    ("|", "|"),
    (";", ";"),
    ("&", "&"),
];

const KEYWORDS: [&str; 18] = [
    "if", "then", "elif", "else", "fi", "while", "until", "for", "select", "do", "done", "case",
    "esac", "{", "}", "!", "[[", "function",
];

/// What ends a list of commands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScriptEnd {
    EndOfText,
    /// The `)` of a substitution.
    Parenthesis,
}

impl Scanner<'_> {
    /// Scans and parses commands up to `end`.
    pub fn script(&mut self, end: ScriptEnd) -> Script {
        let outline = self.outline(end);
        if !outline.pending_documents.is_empty() {
            self.report_problem("a here-document with no end");
        }
        // The trial has no tokens, so that a syntax error leaves all of them to be judged.
        if self.notes.too_deep || grammar::parse(&outline.symbols, Vec::new()).is_none() {
            self.report_problem("a syntax error");
            return grammar::in_sequence(outline.tokens);
        }
        grammar::parse(&outline.symbols, outline.tokens).expect("the same symbols passed the trial")
    }

    fn outline(&mut self, end: ScriptEnd) -> Outline {
        let mut outline = Outline::default();
        loop {
            self.skip_blanks();
            match self.peek() {
                None => {
                    if end == ScriptEnd::Parenthesis {
                        self.report_problem("an unclosed substitution");
                    }
                    return outline;
                }
                Some(')') if end == ScriptEnd::Parenthesis && outline.open_constructs == 0 => {
                    self.position += 1;
                    return outline;
                }
                Some('#') => self.skip_comment(),
                Some('\n') => self.line_end(&mut outline),
                Some(_) => self.next_element(&mut outline),
            }
        }
    }

    /// Takes one pattern, parenthesis, keyword, operator or simple command.
    fn next_element(&mut self, outline: &mut Outline) {
        if outline.expects_pattern() {
            if self.accept_word("esac") {
                self.close(outline, "esac");
            } else {
                self.case_pattern(outline);
            }
            return;
        }
        self.skip_time_keyword();
        if let Some(word) = self.arithmetic_word() {
            self.report_bash_syntax("((…))");
            outline.push_words(vec![word]);
        } else if self.accept("(") {
            self.open(outline, "(");
        } else if self.accept(")") {
            self.close(outline, ")");
        } else if let Some(keyword) = self.peek_keyword() {
            self.position += keyword.len();
            self.keyword(outline, keyword);
        } else if let Some((written, operator)) = self.peek_operator() {
            self.position += written.len();
            if written != operator {
                self.report_bash_syntax("|& or ;&");
            }
            outline.symbols.push(operator);
        } else {
            self.simple_command(outline);
        }
    }

    fn peek_keyword(&self) -> Option<&'static str> {
        KEYWORDS.into_iter().find(|keyword| self.is_at_word(keyword))
    }

    /// Returns the entry of [`OPERATORS`] that comes next.
    fn peek_operator(&self) -> Option<(&'static str, &'static str)> {
        let rest = self.rest();
        // `&>` is a redirection.
        if rest.starts_with("&>") {
            return None;
        }
        OPERATORS.into_iter().find(|(written, _)| rest.starts_with(written))
    }

    /// Takes a line end, and the bodies of the here-documents that the line opened.
    fn line_end(&mut self, outline: &mut Outline) {
        self.position += 1;
        if outline.is_after_command() {
            outline.symbols.push(";");
        }
        for pending in outline.pending_documents.drain(..) {
            let token = &mut outline.tokens[pending.token_index];
            self.document_body(&pending.header, &mut token.redirects[pending.redirect_index]);
        }
    }

    /// Skips `time` before a compound command. Before a simple one, it is judged as a wrapper.
    fn skip_time_keyword(&mut self) {
        let start = self.position;
        if !self.accept_word("time") {
            return;
        }
        self.skip_blanks();
        let is_before_compound = self.peek() == Some('(') || self.peek_keyword().is_some();
        if !is_before_compound {
            self.position = start;
        }
    }

    fn keyword(&mut self, outline: &mut Outline, keyword: &'static str) {
        match keyword {
            "if" | "while" | "until" | "{" => self.open(outline, keyword),
            "fi" | "done" | "esac" | "}" => self.close(outline, keyword),
            "for" | "select" => self.for_header(outline),
            "case" => self.case_header(outline),
            "[[" => self.conditional(outline),
            "function" => {
                self.report_bash_syntax("the function keyword");
                self.skip_blanks();
                outline.push_words(vec![self.word()]);
                self.accept_empty_parentheses();
                outline.symbols.push("()");
            }
            _ => outline.symbols.push(keyword),
        }
    }

    fn open(&mut self, outline: &mut Outline, opener: &'static str) {
        self.descend();
        outline.open_constructs += 1;
        outline.symbols.push(opener);
    }

    fn close(&mut self, outline: &mut Outline, closer: &'static str) {
        if outline.open_constructs == 0 {
            self.report_problem("a syntax error");
        } else {
            outline.open_constructs -= 1;
            self.depth -= 1;
        }
        outline.symbols.push(closer);
    }

    fn simple_command(&mut self, outline: &mut Outline) {
        let start = self.position;
        let mut token = Token::default();
        loop {
            self.skip_blanks();
            if let Some((redirect, header)) = self.redirect() {
                if let Some(header) = header {
                    outline.pending_documents.push(PendingDocument {
                        token_index: outline.tokens.len(),
                        redirect_index: token.redirects.len(),
                        header,
                    });
                }
                token.redirects.push(redirect);
                continue;
            }
            let Some(word) = self.next_word() else { break };
            if token.simple.words.is_empty() && is_assignment(&word) {
                token.simple.assignments.push(word);
            } else {
                token.simple.words.push(word);
            }
        }
        token.simple.source = self.text_since(start).trim_end().into();

        let may_name_function = token.simple.words.len() == 1 && token.redirects.is_empty();
        // Only redirections may follow a compound command directly, as in `done > file`.
        if outline.is_after_command() {
            if token.simple.words.is_empty() && token.simple.assignments.is_empty() {
                outline.symbols.push(">");
            } else {
                self.report_problem("a syntax error");
            }
        }
        outline.push_token(token);
        if may_name_function && self.accept_empty_parentheses() {
            outline.symbols.push("()");
        }
    }

    /// Moves past the `()` of a function definition, and returns whether it was there.
    fn accept_empty_parentheses(&mut self) -> bool {
        let start = self.position;
        for parenthesis in ["(", ")"] {
            self.skip_blanks();
            if !self.accept(parenthesis) {
                self.position = start;
                return false;
            }
        }
        true
    }

    fn arithmetic_word(&mut self) -> Option<RawWord> {
        let start = self.position;
        let kind = PieceKind::Arithmetic(self.arithmetic()?);
        Some(vec![Piece { kind, start, text: self.text_since(start).into(), quoted: true }])
    }

    fn for_header(&mut self, outline: &mut Outline) {
        self.open(outline, "for");
        self.skip_blanks();
        let mut words = Vec::new();
        if let Some(word) = self.arithmetic_word() {
            self.report_bash_syntax("for ((…))");
            words.push(word);
        } else {
            words.extend(self.next_word());
            self.skip_blanks();
            if self.accept_word("in") {
                while let Some(word) = self.next_word() {
                    words.push(word);
                }
            }
        }
        outline.push_words(words);
    }

    fn case_header(&mut self, outline: &mut Outline) {
        self.open(outline, "case");
        outline.push_words(self.next_word().into_iter().collect());
        self.skip_blanks();
        if !self.accept_word("in") {
            self.report_problem("a syntax error");
        }
        outline.symbols.push("in");
    }

    fn case_pattern(&mut self, outline: &mut Outline) {
        self.accept("(");
        let mut patterns = Vec::new();
        loop {
            patterns.extend(self.next_word());
            self.skip_blanks();
            if !self.accept("|") {
                break;
            }
        }
        self.require(")", "a syntax error");
        outline.push_words(patterns);
        outline.symbols.push(PATTERN_END);
    }

    /// Takes the inside of `[[ … ]]`, where operators only compare and group.
    fn conditional(&mut self, outline: &mut Outline) {
        self.report_bash_syntax("[[…]]");
        let mut words = Vec::new();
        loop {
            self.skip_blanks();
            if self.accept_word("]]") {
                break;
            }
            let mut word = self.next_word().unwrap_or_default();
            if word.is_empty() {
                let is_line_end = self.peek() == Some('\n') && outline.pending_documents.is_empty();
                if !is_line_end && !self.rest().starts_with(['&', '|', '(', ')', '<', '>']) {
                    self.report_problem("an unclosed [[");
                    break;
                }
                push_text(&mut word, self.position, "", true);
                self.position += 1;
            }
            words.push(word);
        }
        outline.push_words(words);
    }
}

/// Whether the word has the form `name=…`, `name+=…` or `name[…]=…`.
fn is_assignment(word: &RawWord) -> bool {
    let Some(first) = word.first() else { return false };
    if !first.is_unquoted_literal() {
        return false;
    }
    let Some(name_end) = first.text.find(['=', '+', '[']) else { return false };
    let (name, after_name) = first.text.split_at(name_end);
    if !is_name(name) {
        return false;
    }
    if after_name.starts_with('[') {
        return word.iter().any(|piece| {
            piece.is_unquoted_literal() && (piece.text.contains("]=") || piece.text.contains("]+="))
        });
    }
    after_name.starts_with('=') || after_name.starts_with("+=")
}
