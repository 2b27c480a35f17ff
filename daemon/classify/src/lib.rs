//! Judges shell text: what it would do, and why.
//!
//! `syntax` parses the text, `walk` follows it as a shell would, and `rules` says what each program
//! does. Nothing here does I/O: what only the host can tell comes back as a [`Target`] to resolve.

mod args;
mod class;
mod part;
mod paths;
mod pattern;
mod rules;
mod syntax;
mod verdict;
mod walk;
mod word;

use std::collections::BTreeMap;

pub use class::Class;
pub use part::Part;
pub use paths::{fold, is_data_store, is_disposable, is_protected, judge_write};
pub use verdict::{Action, Found, Stop, Target, Verdict};

/// Longer text is not judged.
pub const MAX_COMMAND_BYTES: usize = 256 * 1024;
/// Text that nests deeper is not judged.
pub const MAX_NESTING: usize = 64;

/// What is known about where and how a text will run.
#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    /// Absolute. `None` is the login's home.
    pub cwd: Option<&'a str>,
    /// The login's home. `None` when judging text alone.
    pub home: Option<&'a str>,
    /// Counts as a leading `sudo` on every command.
    pub sudo: bool,
    /// The host has no bash, so bash-only syntax is opaque.
    pub no_bash: bool,
    /// Judged as a here-document given to the text.
    pub stdin: Option<&'a str>,
    /// Judged as assignments.
    pub env: &'a [(String, String)],
    /// Shell scripts of known content, by absolute path. Running one is judged by that content.
    pub scripts: Option<&'a BTreeMap<String, String>>,
}

/// Judges one text.
pub fn classify(text: &str, context: &Context) -> Verdict {
    walk::judge(text, context, &mut walk::Ledger::default())
}

/// Judges texts that run one after another, each in its own shell. What one deletes or writes is
/// remembered for the next.
pub fn classify_batch(texts: &[&str], context: &Context) -> Vec<Verdict> {
    let mut ledger = walk::Ledger::default();
    texts.iter().map(|text| walk::judge(text, context, &mut ledger)).collect()
}
