//! The outline that the scanner writes for the grammar, such as `if command ; then command ; fi`.

use super::{RawWord, Redirect, Simple, redirects::DocumentHeader};

/// The symbol that stands for the next of an outline's tokens.
pub const COMMAND: &str = "command";
/// The symbol for the `)` after a pattern of a `case`, which closes nothing.
pub const PATTERN_END: &str = "pattern end";

#[derive(Default)]
pub struct Outline {
    /// Keywords and operators, with [`COMMAND`] in the place of each token.
    pub symbols: Vec<&'static str>,
    pub tokens: Vec<Token>,
    /// How many compound commands have been opened and not yet closed.
    pub open_constructs: usize,
    pub pending_documents: Vec<PendingDocument>,
}

/// A simple command, or the words in the header of a compound one.
#[derive(Default)]
pub struct Token {
    pub simple: Simple,
    pub redirects: Vec<Redirect>,
    /// The words are expanded but not run.
    pub is_test: bool,
}

/// A here-document whose body has not been reached yet.
pub struct PendingDocument {
    pub token_index: usize,
    pub redirect_index: usize,
    pub header: DocumentHeader,
}

impl Outline {
    /// Whether a command has just ended, so that a line end means `;`.
    pub fn is_after_command(&self) -> bool {
        matches!(self.symbols[..], [.., COMMAND | ")" | "}" | "fi" | "done" | "esac"])
    }

    /// Whether a pattern of a `case`, or its `esac`, comes next.
    pub fn expects_pattern(&self) -> bool {
        matches!(self.symbols[..], [.., "in" | ";;"])
    }

    pub fn push_token(&mut self, token: Token) {
        self.symbols.push(COMMAND);
        self.tokens.push(token);
    }

    /// Adds a token for words that are expanded but not run.
    pub fn push_words(&mut self, words: Vec<RawWord>) {
        let simple = Simple { words, ..Simple::default() };
        self.push_token(Token { simple, redirects: Vec::new(), is_test: true });
    }
}
