//! Turns shell text into a syntax tree, in two passes.
//!
//! The scanner reads words, redirections, here-documents and line ends, which tree-sitter-bash
//! silently misreads: it splits `a$b/$c` in two, and joins the line after `a | b | c` to `c`. What is
//! left is an outline, such as `if command ; then command ; fi`, in which every simple command is
//! one token. The grammar nests that into compound commands.

mod escapes;
mod expansions;
mod grammar;
mod outline;
mod redirects;
mod scanner;
mod statements;
mod words;

use std::{ops::Range, rc::Rc};

pub use escapes::unescape;
pub use words::is_name;

pub type Script = Vec<Step>;

/// A command, and how it follows the one before it.
pub struct Step {
    pub join: Join,
    pub negated: bool,
    /// This is set on the last step before `&`.
    pub background: bool,
    pub command: Command,
    pub redirects: Vec<Redirect>,
}

/// The operator before a step: `;` or a line end, `&&`, `||` or `|`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Join {
    Then,
    And,
    Or,
    Pipe,
}

pub enum Command {
    Simple(Simple),
    Subshell(Script),
    Group(Script),
    /// An `if` or a `case`.
    Choice(Vec<Branch>),
    /// `while` or `until`, with its test as the start of the body.
    While(Script),
    /// The header holds the variable's name, then its values.
    For {
        header: Simple,
        body: Script,
    },
    Function {
        name: Simple,
        body: Rc<Script>,
    },
    /// Words that are expanded but not run: a `case` subject or pattern, `[[ … ]]` or `(( … ))`.
    Test(Simple),
}

/// One branch of an `if` or a `case`. The test of an `else` is empty.
pub struct Branch {
    pub test: Script,
    pub body: Script,
}

/// A simple command, without its redirections.
#[derive(Default)]
pub struct Simple {
    pub assignments: Vec<RawWord>,
    pub words: Vec<RawWord>,
    /// The command as written.
    pub source: String,
}

pub struct Redirect {
    pub descriptor: Option<u32>,
    pub kind: RedirectKind,
    pub target: RawWord,
    /// Where the body of a here-document is in the scanned text.
    pub body: Option<Range<usize>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RedirectKind {
    Read,
    Write,
    Append,
    /// `>&`, which names a descriptor or else a file to write.
    Duplicate,
    /// A here-document or here-string, whose text is the target.
    Document,
}

/// A word before expansion.
pub type RawWord = Vec<Piece>;

/// The word with its quotes removed and its expansions as written.
pub fn joined_text(word: &RawWord) -> String {
    word.iter().map(|piece| piece.text.as_str()).collect()
}

/// A run of literal text, or one expansion, within a word.
pub struct Piece {
    pub kind: PieceKind,
    /// The offset in the scanned text at which the piece starts. The inside of backticks, of
    /// arithmetic and of a here-document that expands is scanned as a text of its own.
    pub start: usize,
    /// Literal text with its quotes removed, or an expansion as written.
    pub text: String,
    pub quoted: bool,
}

impl Piece {
    pub fn is_literal(&self) -> bool {
        matches!(self.kind, PieceKind::Literal)
    }

    pub fn is_unquoted_literal(&self) -> bool {
        self.is_literal() && !self.quoted
    }
}

pub enum PieceKind {
    Literal,
    Variable(String),
    Substitution(Script),
    /// `<(…)` or `>(…)`.
    Process(Script),
    Arithmetic(RawWord),
    /// `${…}` with an operator, or an array.
    Computed(RawWord),
}

/// What the scanner found out about the text, apart from its tree.
#[derive(Default)]
pub struct Notes {
    /// Why the tree may not be what a shell would see.
    pub problem: Option<&'static str>,
    /// The first construct that a plain POSIX shell reads differently from bash.
    pub bash_syntax: Option<&'static str>,
    /// The text nests deeper than the limit.
    pub too_deep: bool,
    /// The text has a `# CONFIRMED-DESTRUCTIVE` comment.
    pub confirmed: bool,
}

/// Parses text that is already `depth` levels deep.
pub fn parse(text: &str, depth: usize) -> (Script, Notes) {
    let mut scanner = scanner::Scanner::new(text, depth);
    if text.contains('\0') {
        scanner.report_problem("a NUL character");
    }
    let script = scanner.script(statements::ScriptEnd::EndOfText);
    (script, scanner.notes)
}

/// Parses text as the body of a here-document that expands.
pub fn parse_expanding(text: &str, depth: usize) -> (RawWord, Notes) {
    let mut scanner = scanner::Scanner::new(text, depth);
    let word = scanner.expanding_text(text);
    (word, scanner.notes)
}
