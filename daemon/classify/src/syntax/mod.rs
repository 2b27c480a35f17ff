//! From text to a syntax tree, in two passes.
//!
//! tree-sitter-bash silently misreads some words, redirections, here-documents and line ends: it
//! splits `a$b/$c` in two, and joins the line after `a | b | c` to `c`. So the scanner reads those
//! itself and hands the grammar an outline, such as `if c0 ; then c1 ; c2 ; fi`, in which every
//! simple command is one token.

mod documents;
mod grammar;
mod scanner;
mod statements;
mod words;

use std::rc::Rc;

pub type Script = Vec<Step>;

/// A command, and how it follows the one before it.
pub struct Step {
    pub join: Join,
    pub negated: bool,
    /// Set on the last step before `&`.
    pub background: bool,
    pub command: Command,
    pub redirects: Vec<Redirect>,
}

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
    /// `if` or `case`: pairs of a test and what runs when it passes.
    Choice(Vec<(Script, Script)>),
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

#[derive(Default)]
pub struct Simple {
    pub assignments: Vec<RawWord>,
    pub words: Vec<RawWord>,
    pub source: String,
}

pub struct Redirect {
    pub descriptor: Option<u32>,
    pub kind: RedirectKind,
    pub target: RawWord,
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

pub type RawWord = Vec<Piece>;

pub struct Piece {
    pub kind: PieceKind,
    /// Literal text with its quotes removed, or an expansion as written.
    pub text: String,
    pub quoted: bool,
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

/// What the scanner noticed beside the tree.
#[derive(Default)]
pub struct Notes {
    /// Why the tree may not be what a shell would see.
    pub doubt: Option<&'static str>,
    /// The first construct that a plain POSIX shell reads otherwise.
    pub bashism: Option<&'static str>,
    pub too_deep: bool,
    pub confirmed: bool,
}

/// Parses text that is already `depth` levels deep.
pub fn parse(text: &str, depth: usize) -> (Script, Notes) {
    let mut scanner = scanner::Scanner::new(text, depth);
    if text.contains('\0') {
        scanner.doubt("a NUL character");
    }
    (scanner.script(false), scanner.notes)
}

pub use words::{is_name, unescape};
