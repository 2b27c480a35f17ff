//! Scans redirections, and the bodies of here-documents.

use super::{PieceKind, RawWord, Redirect, RedirectKind, scanner::Scanner, words::push_text};

/// Longest first, so that the first match is the right one.
const OPERATORS: [(&str, RedirectKind); 12] = [
    ("<<<", RedirectKind::Document),
    ("<<-", RedirectKind::Document),
    ("&>>", RedirectKind::Append),
    ("<<", RedirectKind::Document),
    (">>", RedirectKind::Append),
    ("<>", RedirectKind::Append),
    ("&>", RedirectKind::Write),
    (">|", RedirectKind::Write),
    (">&", RedirectKind::Duplicate),
    ("<&", RedirectKind::Read),
    (">", RedirectKind::Write),
    ("<", RedirectKind::Read),
];

/// A here-document whose body starts on the next line.
pub struct Awaited {
    delimiter: String,
    strips_tabs: bool,
    expands: bool,
}

impl Scanner<'_> {
    /// Takes the redirection that starts here, if one does.
    pub fn redirect(&mut self) -> Option<(Redirect, Option<Awaited>)> {
        let after_digits =
            self.rest().trim_start_matches(|character: char| character.is_ascii_digit());
        let digits = &self.rest()[..self.rest().len() - after_digits.len()];
        let (operator, kind) =
            OPERATORS.into_iter().find(|(operator, _)| after_digits.starts_with(operator))?;
        if after_digits.starts_with("<(")
            || after_digits.starts_with(">(")
            || (operator.starts_with('&') && !digits.is_empty())
        {
            return None;
        }
        if matches!(operator, "<<<" | "&>" | "&>>") {
            self.bashism(operator);
        }
        self.at += digits.len() + operator.len();
        self.skip_blanks();
        let mut target = if self.peek() == Some('#') { RawWord::new() } else { self.word() };
        if target.is_empty() {
            self.doubt("a redirection with no target");
        }
        let awaited = matches!(operator, "<<" | "<<-").then(|| Awaited {
            delimiter: target.iter().map(|piece| piece.text.as_str()).collect(),
            strips_tabs: operator == "<<-",
            expands: !target.iter().any(|piece| piece.quoted),
        });
        if awaited.is_some() && target.iter().any(|piece| !matches!(piece.kind, PieceKind::Literal))
        {
            self.doubt("an expansion as a here-document's delimiter");
        }
        if operator == "<<<" {
            push_text(&mut target, "\n", true);
        }
        Some((Redirect { descriptor: digits.parse().ok(), kind, target }, awaited))
    }

    pub fn document_body(&mut self, awaited: &Awaited) -> RawWord {
        let mut body = String::new();
        loop {
            if self.peek().is_none() {
                self.doubt("a here-document with no end");
                break;
            }
            let line = self.document_line(awaited.expands);
            let line = if awaited.strips_tabs { line.trim_start_matches('\t') } else { &line };
            if line == awaited.delimiter {
                break;
            }
            body.extend([line, "\n"]);
        }
        if awaited.expands {
            return self.expanding_text(&body);
        }
        let mut word = RawWord::new();
        push_text(&mut word, &body, true);
        word
    }

    /// The shell joins continued lines before it looks for the delimiter.
    fn document_line(&mut self, joins: bool) -> String {
        let mut line = String::new();
        loop {
            let physical = self.take_while(|character| character != '\n');
            let is_continued = (physical.len() - physical.trim_end_matches('\\').len()) % 2 == 1;
            line.push_str(physical);
            if !(self.eat("\n") && joins && is_continued) {
                return line;
            }
            line.pop();
        }
    }
}
