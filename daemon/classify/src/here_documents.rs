//! Finds the here-documents in shell text, so that a log can leave out those that are file content.

use std::ops::Range;

use crate::{
    MAX_COMMAND_BYTES,
    paths::basename,
    pattern::matches,
    syntax::{self, Command, Join, Piece, PieceKind, RawWord, Script, Simple, Step, joined_text},
};

/// Programs that run their input as commands, code or queries.
const INTERPRETERS: &str = "\
    sh ash bash dash ksh zsh ssh python python3 perl ruby node php psql mysql mariadb sqlite3 \
    mongosh redis-cli";

/// Programs that store their input, even behind an interpreter, as in `ssh db 'cat > file'`.
const WRITERS: &str = "cat tee dd";

/// Each level of quoted code is parsed again, so this bounds the work.
const MAX_INNER_TEXTS: usize = 8;

/// The body of a here-document, or a command substitution within a body that is not run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HereDocument {
    /// The bytes of the text that it covers. A body is whole lines, each with its line end, and
    /// does not include the line that holds the delimiter.
    pub body: Range<usize>,
    /// A shell, an interpreter or a database client runs it. Otherwise it is only content.
    pub is_run: bool,
}

/// Lists the here-documents in `text` in the order in which they start. Returns `None` if the text
/// cannot be parsed, which includes a here-document with no end.
///
/// The list includes those inside substitutions, inside quoted code such as `sh -c '…'`, and inside
/// a body that is run. Where a body is content but expands, each `$(…)` or backtick substitution in
/// it is listed too, as run. So entries may nest, and the innermost one decides.
///
/// ```
/// let text = "cat > motd <<END\nHello from $(hostname)\nEND";
/// let found = ssh_mcp_classify::here_documents(text).unwrap();
/// assert_eq!(&text[found[0].body.clone()], "Hello from $(hostname)\n");
/// assert!(!found[0].is_run);
/// assert_eq!(&text[found[1].body.clone()], "$(hostname)");
/// assert!(found[1].is_run);
/// ```
pub fn here_documents(text: &str) -> Option<Vec<HereDocument>> {
    if text.len() > MAX_COMMAND_BYTES {
        return None;
    }
    let (script, notes) = syntax::parse(text, 0);
    if notes.too_deep || notes.problem.is_some() {
        return None;
    }
    let mut search = Search::new(text, 0);
    search.script(&script)?;
    // The sort is stable, so a body stays before a substitution that starts at the same offset.
    search.found.sort_by_key(|document| document.body.start);
    Some(search.found)
}

/// A search through one text. Each method returns `None` if it cannot tell where the bodies are.
struct Search<'t> {
    text: &'t str,
    /// How many other texts this one is nested in.
    depth: usize,
    found: Vec<HereDocument>,
}

impl<'t> Search<'t> {
    fn new(text: &'t str, depth: usize) -> Self {
        Self { text, depth, found: Vec::new() }
    }

    fn script(&mut self, script: &Script) -> Option<()> {
        for pipeline in script.chunk_by(|_, next| next.join == Join::Pipe) {
            // In `cat <<END | sh`, a later command runs the body.
            let last_interpreter = pipeline.iter().rposition(runs_input);
            for (index, step) in pipeline.iter().enumerate() {
                self.command(&step.command)?;
                let is_run = last_interpreter.is_some_and(|last| index <= last);
                for redirect in &step.redirects {
                    match redirect.body.clone() {
                        Some(body) => {
                            self.document(HereDocument { body, is_run }, &redirect.target)?
                        }
                        None => self.word(&redirect.target)?,
                    }
                }
            }
        }
        Some(())
    }

    fn command(&mut self, command: &Command) -> Option<()> {
        match command {
            Command::Simple(simple) | Command::Test(simple) => self.simple(simple),
            Command::Subshell(body) | Command::Group(body) | Command::While(body) => {
                self.script(body)
            }
            Command::Function { body, .. } => self.script(body),
            Command::For { header, body } => {
                self.simple(header)?;
                self.script(body)
            }
            Command::Choice(branches) => {
                for branch in branches {
                    self.script(&branch.test)?;
                    self.script(&branch.body)?;
                }
                Some(())
            }
        }
    }

    fn simple(&mut self, simple: &Simple) -> Option<()> {
        for word in simple.assignments.iter().chain(&simple.words) {
            self.word(word)?;
        }
        Some(())
    }

    fn word(&mut self, word: &RawWord) -> Option<()> {
        let may_be_code = word.iter().any(|piece| piece.is_literal() && piece.text.contains("<<"));
        if may_be_code {
            let mut code = joined_text(word);
            // The scanner adds a line end to a here-string, which the text does not have.
            code.truncate(code.strip_suffix('\n').unwrap_or(&code).len());
            return self.inner_text(&code, word[0].start);
        }
        for piece in word {
            match &piece.kind {
                PieceKind::Literal | PieceKind::Variable(_) => {}
                // The offsets inside backticks and arithmetic are not offsets in this text.
                PieceKind::Substitution(_) if piece.text.starts_with('`') => {
                    let code = &piece.text[1..];
                    self.inner_text(code.strip_suffix('`').unwrap_or(code), piece.start + 1)?;
                }
                PieceKind::Arithmetic(_) => {
                    if may_have_body(&piece.text) {
                        return None;
                    }
                }
                PieceKind::Substitution(script) | PieceKind::Process(script) => {
                    self.script(script)?;
                }
                PieceKind::Computed(inside) => self.word(inside)?,
            }
        }
        Some(())
    }

    /// Lists a here-document and what is nested in it. `content` is its body as it was parsed.
    fn document(&mut self, document: HereDocument, content: &RawWord) -> Option<()> {
        self.found.push(document.clone());
        if document.is_run {
            self.inner_text(&joined_text(content), document.body.start)
        } else if content.iter().any(has_substitution) {
            self.substitutions(document.body)
        } else {
            Some(())
        }
    }

    /// Lists the substitutions in a body that expands, and the here-documents inside those.
    fn substitutions(&mut self, body: Range<usize>) -> Option<()> {
        let text = &self.text[body.clone()];
        let (pieces, notes) = syntax::parse_expanding(text, self.depth);
        if notes.too_deep || notes.problem.is_some() {
            return None;
        }
        for piece in pieces.iter().filter(|piece| has_substitution(piece)) {
            let start = body.start + piece.start;
            self.found.push(HereDocument { body: start..start + piece.text.len(), is_run: true });
            self.inner_text(&piece.text, start)?;
        }
        Some(())
    }

    /// Searches text that may be shell code, and is written from `start` on, perhaps in quotes.
    /// It may also be another language or prose, so a syntax error in it is no failure.
    fn inner_text(&mut self, inner: &str, start: usize) -> Option<()> {
        if !may_have_body(inner) {
            return Some(());
        }
        if self.depth >= MAX_INNER_TEXTS {
            return None;
        }
        let (script, notes) = syntax::parse(inner, self.depth + 1);
        if notes.too_deep {
            return None;
        }
        let mut search = Search::new(inner, self.depth + 1);
        search.script(&script)?;
        if search.found.is_empty() {
            return Some(());
        }
        let offsets = written_offsets(inner, self.text, start)?;
        for HereDocument { body, is_run } in search.found {
            self.found.push(HereDocument { body: offsets[body.start]..offsets[body.end], is_run });
        }
        Some(())
    }
}

/// A here-document needs an operator, and a line after it.
fn may_have_body(text: &str) -> bool {
    text.contains("<<") && text.contains('\n')
}

fn has_substitution(piece: &Piece) -> bool {
    match &piece.kind {
        PieceKind::Literal | PieceKind::Variable(_) => false,
        PieceKind::Substitution(_) | PieceKind::Process(_) => true,
        PieceKind::Arithmetic(inside) | PieceKind::Computed(inside) => {
            inside.iter().any(has_substitution)
        }
    }
}

/// Whether the command runs its input. Any of its words may name the program, so that wrappers such
/// as `sudo`, `docker exec` and `ssh` need no rules here.
fn runs_input(step: &Step) -> bool {
    let simple = match &step.command {
        Command::Simple(simple) => simple,
        Command::Subshell(body) | Command::Group(body) => {
            return body.first().is_some_and(runs_input);
        }
        _ => return false,
    };
    let mut has_interpreter = false;
    for word in &simple.words {
        for name in joined_text(word).split([' ', '\t', '\n', '<', '>', '\'', '"', '(']) {
            if matches(WRITERS, basename(name)) {
                return false;
            }
            has_interpreter |= matches(INTERPRETERS, basename(name));
        }
    }
    has_interpreter
}

/// Maps each offset in `unquoted`, including its end, to an offset in `text`, where it is written
/// from `start` on. Returns `None` if more than quoting differs, as with the escapes of `$'…'`.
fn written_offsets(unquoted: &str, text: &str, start: usize) -> Option<Vec<usize>> {
    let mut offsets = vec![start];
    let mut position = start;
    for byte in unquoted.bytes() {
        loop {
            let written = *text.as_bytes().get(position)?;
            position += 1;
            if written == byte {
                break;
            }
            // Quotes, backslashes, continued lines and the tabs of `<<-` are all that gets removed.
            if !b"'\"$\\\n\t".contains(&written) {
                return None;
            }
        }
        offsets.push(position);
    }
    Some(offsets)
}
