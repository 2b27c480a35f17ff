//! Scans commands, keywords and operators into an outline for the grammar.

use std::fmt::Write;

use super::{
    Join, Piece, PieceKind, RawWord, Script, Simple,
    documents::Awaited,
    grammar::{self, Token},
    scanner::Scanner,
    words::{is_name, push_text},
};

/// Each operator, and what the outline has for it.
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

#[derive(Default)]
struct Outline {
    text: String,
    tokens: Vec<Token>,
    /// What the `;` at each of these offsets really is.
    joins: Vec<(usize, Join)>,
    /// The constructs that are open, innermost last.
    open: Vec<&'static str>,
    /// Here-documents, with the index of their token and of their redirection in it.
    awaited: Vec<(usize, usize, Awaited)>,
    /// A command has just ended, so a line end means `;`.
    after_command: bool,
    expects_pattern: bool,
}

impl Outline {
    fn push(&mut self, syntax: &str) {
        self.text.extend([syntax, " "]);
        self.after_command = false;
    }

    /// The grammar takes more than linear time over long pipelines, so it sees only `;`.
    fn push_operator(&mut self, operator: &str) {
        let join = match operator {
            "&&" => Join::And,
            "||" => Join::Or,
            "|" => Join::Pipe,
            _ => return self.push(operator),
        };
        self.joins.push((self.text.len(), join));
        self.push(";");
    }

    fn push_token(&mut self, token: Token) {
        let _ = write!(self.text, "c{} ", self.tokens.len());
        self.tokens.push(token);
        self.after_command = true;
    }

    fn push_words(&mut self, words: Vec<RawWord>) {
        self.push_token(Token {
            simple: Simple { words, ..Simple::default() },
            redirects: Vec::new(),
            is_test: true,
        });
    }
}

impl Scanner<'_> {
    /// Commands up to the end of the text, or up to the `)` of a substitution.
    pub fn script(&mut self, in_substitution: bool) -> Script {
        let mut outline = Outline::default();
        loop {
            self.skip_blanks();
            match self.peek() {
                None if in_substitution => break self.doubt("an unclosed substitution"),
                None => break,
                Some(')') if in_substitution && outline.open.is_empty() => break self.at += 1,
                Some('#') => self.skip_comment(),
                Some('\n') => self.line_end(&mut outline),
                Some(_) => self.statement_piece(&mut outline),
            }
        }
        if !outline.awaited.is_empty() {
            self.doubt("a here-document with no end");
        }
        let is_parsable = !self.notes.too_deep && outline.open.is_empty();
        let script = is_parsable
            .then(|| grammar::parse(&outline.text, &outline.joins, &mut outline.tokens))
            .flatten();
        script.unwrap_or_else(|| {
            self.doubt("a syntax error");
            grammar::in_sequence(outline.tokens)
        })
    }

    fn line_end(&mut self, outline: &mut Outline) {
        self.at += 1;
        if outline.after_command {
            outline.push(";");
        }
        for (token, redirect, awaited) in outline.awaited.drain(..) {
            outline.tokens[token].redirects[redirect].target = self.document_body(&awaited);
        }
    }

    /// Takes at least one character.
    fn statement_piece(&mut self, outline: &mut Outline) {
        if std::mem::take(&mut outline.expects_pattern) {
            return if self.eat_word("esac") {
                self.close(outline, "esac")
            } else {
                self.case_pattern(outline)
            };
        }
        self.skip_time_keyword();
        let start = self.at;
        if let Some(word) = self.arithmetic_word() {
            self.bashism("((…))");
            outline.push_words(vec![word]);
        } else if self.eat("(") {
            self.open(outline, "(");
        } else if self.eat(")") {
            self.close(outline, ")");
        } else if let Some(keyword) = KEYWORDS.into_iter().find(|keyword| self.eat_word(keyword)) {
            self.keyword(outline, keyword);
        } else if !self.rest().starts_with("&>")
            && let Some((_, operator)) =
                OPERATORS.into_iter().find(|(written, _)| self.eat(written))
        {
            if self.text[start..self.at] != *operator {
                self.bashism("|& or ;&");
            }
            outline.expects_pattern = operator == ";;";
            outline.push_operator(operator);
        } else {
            self.simple_command(outline);
        }
    }

    /// Before a simple command, `time` is judged as a wrapper instead.
    fn skip_time_keyword(&mut self) {
        let start = self.at;
        if self.eat_word("time") {
            self.skip_blanks();
            let after = self.at;
            let is_keyword =
                self.eat("(") || KEYWORDS.into_iter().any(|keyword| self.eat_word(keyword));
            self.at = if is_keyword { after } else { start };
        }
    }

    fn keyword(&mut self, outline: &mut Outline, keyword: &'static str) {
        match keyword {
            "if" | "while" | "until" | "{" => self.open(outline, keyword),
            "fi" | "done" | "esac" | "}" => {
                if outline.after_command {
                    outline.push(";");
                }
                self.close(outline, keyword);
            }
            "for" | "select" => self.for_header(outline),
            "case" => self.case_header(outline),
            "[[" => self.conditional(outline),
            "function" => {
                self.bashism("the function keyword");
                self.skip_blanks();
                outline.push_words(vec![self.word()]);
                self.eat_empty_parentheses();
                outline.push("( )");
            }
            "!" => outline.push(keyword),
            _ => {
                if outline.after_command {
                    outline.push(";");
                }
                outline.push(keyword);
            }
        }
    }

    fn open(&mut self, outline: &mut Outline, opener: &'static str) {
        self.descend();
        outline.open.push(opener);
        outline.push(opener);
    }

    fn close(&mut self, outline: &mut Outline, closer: &str) {
        match outline.open.pop() {
            Some(_) => self.depth -= 1,
            None => self.doubt("a syntax error"),
        }
        outline.push(closer);
        outline.after_command = true;
    }

    fn simple_command(&mut self, outline: &mut Outline) {
        let start = self.at;
        let mut token = Token::default();
        loop {
            self.skip_blanks();
            if let Some((redirect, awaited)) = self.redirect() {
                outline.awaited.extend(
                    awaited.map(|awaited| (outline.tokens.len(), token.redirects.len(), awaited)),
                );
                token.redirects.push(redirect);
                continue;
            }
            let word = if self.peek() == Some('#') { break } else { self.word() };
            if word.is_empty() {
                break;
            }
            let assigns = token.simple.words.is_empty() && is_assignment(&word);
            if assigns { &mut token.simple.assignments } else { &mut token.simple.words }
                .push(word);
        }
        token.simple.source = self.text[start..self.at].trim_end().into();
        let is_bare = token.simple.words.is_empty() && token.simple.assignments.is_empty();
        let is_function = token.simple.words.len() == 1
            && token.redirects.is_empty()
            && self.eat_empty_parentheses();
        match (outline.after_command, is_bare) {
            (true, true) => outline.push(">"),
            (true, false) => self.doubt("a syntax error"),
            (false, _) => {}
        }
        outline.push_token(token);
        if is_function {
            outline.push("( )");
        }
    }

    fn eat_empty_parentheses(&mut self) -> bool {
        let start = self.at;
        let found = ["(", ")"].into_iter().all(|parenthesis| {
            self.skip_blanks();
            self.eat(parenthesis)
        });
        if !found {
            self.at = start;
        }
        found
    }

    fn arithmetic_word(&mut self) -> Option<RawWord> {
        let start = self.at;
        let kind = PieceKind::Arithmetic(self.arithmetic()?);
        Some(vec![Piece { kind, text: self.text[start..self.at].into(), quoted: true }])
    }

    fn next_word(&mut self) -> Option<RawWord> {
        self.skip_blanks();
        (self.peek() != Some('#')).then(|| self.word()).filter(|word| !word.is_empty())
    }

    fn for_header(&mut self, outline: &mut Outline) {
        self.open(outline, "for");
        self.skip_blanks();
        let mut words = Vec::new();
        if let Some(word) = self.arithmetic_word() {
            self.bashism("for ((…))");
            words.push(word);
        } else {
            words.extend(self.next_word());
            self.skip_blanks();
            if self.eat_word("in") {
                words.extend(std::iter::from_fn(|| self.next_word()));
            }
        }
        outline.push("name in");
        outline.push_words(words);
    }

    fn case_header(&mut self, outline: &mut Outline) {
        self.open(outline, "case");
        outline.push_words(self.next_word().into_iter().collect());
        self.skip_blanks();
        if !self.eat_word("in") {
            self.doubt("a syntax error");
        }
        outline.push("in");
        outline.expects_pattern = true;
    }

    fn case_pattern(&mut self, outline: &mut Outline) {
        self.eat("(");
        let mut patterns = Vec::new();
        loop {
            patterns.extend(self.next_word());
            self.skip_blanks();
            if !self.eat("|") {
                break;
            }
        }
        if !self.eat(")") {
            self.doubt("a syntax error");
        }
        outline.push_words(patterns);
        outline.push(")");
    }

    /// The inside of `[[ … ]]`, where operators only compare and group.
    fn conditional(&mut self, outline: &mut Outline) {
        self.bashism("[[…]]");
        let mut words = Vec::new();
        loop {
            self.skip_blanks();
            if self.eat_word("]]") {
                break;
            }
            let mut word = self.next_word().unwrap_or_default();
            if word.is_empty() {
                let is_line_end = self.peek() == Some('\n') && outline.awaited.is_empty();
                if !is_line_end && !self.rest().starts_with(['&', '|', '(', ')', '<', '>']) {
                    break self.doubt("an unclosed [[");
                }
                self.at += 1;
                push_text(&mut word, "", true);
            }
            words.push(word);
        }
        outline.push_words(words);
    }
}

fn is_assignment(word: &RawWord) -> bool {
    let is_bare = |piece: &&Piece| matches!(piece.kind, PieceKind::Literal) && !piece.quoted;
    let Some(first) = word.first().filter(is_bare) else { return false };
    let (name, after) = first.text.split_at(first.text.find(['=', '+', '[']).unwrap_or(0));
    let closes_subscript = || {
        word.iter()
            .filter(is_bare)
            .any(|piece| piece.text.contains("]=") || piece.text.contains("]+="))
    };
    is_name(name)
        && (after.starts_with('=')
            || after.starts_with("+=")
            || (after.starts_with('[') && closes_subscript()))
}
