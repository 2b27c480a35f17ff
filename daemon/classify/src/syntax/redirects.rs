//! Scans redirections, and the bodies of here-documents.

use super::{RawWord, Redirect, RedirectKind, joined_text, scanner::Scanner, words::push_text};

/// Longer operators come first, so that the first match is the right one.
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

/// What `<<END` says about a here-document, whose body starts on the next line.
pub struct DocumentHeader {
    delimiter: String,
    strips_tabs: bool,
    expands: bool,
}

impl Scanner<'_> {
    /// Takes the redirection that starts here, if one does.
    pub fn redirect(&mut self) -> Option<(Redirect, Option<DocumentHeader>)> {
        let rest = self.rest();
        let after_digits = rest.trim_start_matches(|character: char| character.is_ascii_digit());
        let digits = &rest[..rest.len() - after_digits.len()];
        let (operator, kind) =
            OPERATORS.into_iter().find(|(operator, _)| after_digits.starts_with(operator))?;
        let is_process_substitution =
            after_digits.starts_with("<(") || after_digits.starts_with(">(");
        // `&>` takes no descriptor, so digits before it are a word of their own.
        let starts_with_word = operator.starts_with('&') && !digits.is_empty();
        if is_process_substitution || starts_with_word {
            return None;
        }
        if matches!(operator, "<<<" | "&>" | "&>>") {
            self.report_bash_syntax(operator);
        }
        self.position += digits.len() + operator.len();

        let mut target = self.next_word().unwrap_or_default();
        if target.is_empty() {
            self.report_problem("a redirection with no target");
        }
        let mut header = None;
        match operator {
            "<<" | "<<-" => header = Some(self.document_header(operator, &target)),
            "<<<" => push_text(&mut target, self.position, "\n", true),
            _ => {}
        }
        Some((Redirect { descriptor: digits.parse().ok(), kind, target, body: None }, header))
    }

    fn document_header(&mut self, operator: &str, delimiter: &RawWord) -> DocumentHeader {
        if delimiter.iter().any(|piece| !piece.is_literal()) {
            self.report_problem("an expansion as a here-document's delimiter");
        }
        DocumentHeader {
            delimiter: joined_text(delimiter),
            strips_tabs: operator == "<<-",
            expands: !delimiter.iter().any(|piece| piece.quoted),
        }
    }

    /// Takes a here-document's lines and the line that ends it, and stores them in `redirect`.
    pub fn document_body(&mut self, header: &DocumentHeader, redirect: &mut Redirect) {
        let mut range = self.position..self.position;
        let mut body = String::new();
        loop {
            if self.peek().is_none() {
                self.report_problem("a here-document with no end");
                break;
            }
            let line = self.document_line(header);
            let line = if header.strips_tabs { line.trim_start_matches('\t') } else { &line };
            if line == header.delimiter {
                break;
            }
            body.push_str(line);
            body.push('\n');
            range.end = self.position;
        }
        if header.expands {
            redirect.target = self.expanding_text(&body);
        } else {
            redirect.target.clear();
            push_text(&mut redirect.target, range.start, &body, true);
        }
        redirect.body = Some(range);
    }

    /// In a body that expands, the shell joins continued lines before it looks for the delimiter.
    fn document_line(&mut self, header: &DocumentHeader) -> String {
        let mut line = String::new();
        loop {
            let physical_line = self.take_while(|character| character != '\n');
            line.push_str(physical_line);
            let has_line_end = self.accept("\n");
            let backslashes = physical_line.len() - physical_line.trim_end_matches('\\').len();
            let is_continued = has_line_end && header.expands && backslashes % 2 == 1;
            if !is_continued {
                return line;
            }
            // Drop the backslash.
            line.pop();
        }
    }
}
