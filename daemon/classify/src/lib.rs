//! Judges shell text: what it would do, and why.
//!
//! `syntax` parses the text, `walk` follows it as a shell would, and `rules` says what each program
//! does. Nothing here does I/O. When the outcome depends on what is at a path, the verdict lists an
//! [`AffectedPath`], and the caller looks it up on the host.
//!
//! It does not see links on the way to a path that `find` or a glob yields, data that reaches bash arithmetic
//! at run time, or a script that `git pull` or an archive replaces in the same call. Some reads leave a trace:
//! `top` makes its settings folder, `pm2 list` starts pm2's daemon, and `sqlite3` creates a missing database.

mod args;
mod assets;
mod beyond;
mod class;
mod device;
mod device_reads;
mod here_documents;
mod login_areas;
mod mounts;
mod part;
mod paths;
mod pattern;
mod place;
mod rules;
mod stake;
mod stream;
mod syntax;
mod touched;
mod verdict;
mod walk;
mod word;

use std::collections::BTreeMap;

pub use assets::{Asset, AssetChange, Kind, NamedAsset, Role, Route};
pub use class::Class;
pub use device::classify_for_device;
pub use device_reads::Dialect;
pub use here_documents::{HereDocument, here_documents};
pub use login_areas::{LoginArea, LoginChange, LoginWork};
pub use part::Part;
pub use paths::{
    fold, is_data_store, is_disposable, is_protected, is_system_setting, is_temporary, judge_write,
};
pub use place::{Arrival, Landing, Place, Work};
pub use stake::{
    GitLoss, Language, PackageChange, PackageManager, Severity, Stake, Subject, Tree, TreeWork,
};
pub use touched::{PathPattern, Touch, Touched, is_virtual};
pub use verdict::{Action, AffectedPath, Found, GlobCopy, OpenedFile, Stop, UnseenScript, Verdict};
pub use walk::FileHistory;

/// Longer text is not judged.
pub const MAX_COMMAND_BYTES: usize = 256 * 1024;
/// Text that nests deeper is not judged.
pub const MAX_NESTING: usize = 64;

/// What is known about where and how a text will run.
#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    /// The absolute directory in which the text starts. `None` means the login's home.
    pub cwd: Option<&'a str>,
    /// The login's home directory. It is `None` when the text is judged without a host.
    pub home: Option<&'a str>,
    /// What `~` and `$HOME` stand for.
    pub tilde: Tilde<'a>,
    /// Every command is judged as if it started with `sudo`.
    pub sudo: bool,
    /// With `sudo`, who runs the text if root does not.
    pub user: Option<&'a str>,
    /// The host has no bash, so bash-only syntax is opaque.
    pub no_bash: bool,
    /// The text's standard input, which is judged like a here-document.
    pub stdin: Option<&'a str>,
    /// Environment variables, which are judged like assignments.
    pub env: &'a [(String, String)],
    /// Scripts of known content, by absolute path. Running one is judged by that content.
    pub scripts: Option<&'a BTreeMap<String, String>>,
    /// Those of `scripts` that the caller found on the host, and did not write.
    pub found_scripts: &'a [String],
    /// The caller will pass each of the verdict's `targets` that is no glob to [`Verdict::resolve`].
    /// A file is then not presumed to exist from its name alone.
    pub resolves_paths: bool,
    /// Absolute paths that hold only what the caller itself put there, so deleting or overwriting one
    /// loses nothing.
    pub scratch: &'a [String],
    /// Directories that a link leads into a temporary one, by their folded path before the link.
    pub temporary: &'a [String],
    /// The last names of what the host found for an earlier verdict's `glob_copies`.
    pub glob_names: Option<&'a BTreeMap<GlobCopy, Vec<String>>>,
}

/// The home of whoever runs a text.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tilde<'a> {
    #[default]
    Login,
    OtherHome(&'a str),
    /// The account does not exist yet, so a text that uses its home is opaque.
    Unknown,
}

/// Judges one text.
pub fn classify(text: &str, context: &Context) -> Verdict {
    classify_after(&mut FileHistory::default(), text, context)
}

/// Judges a text that runs after those in `history`, and adds it there.
pub fn classify_after(history: &mut FileHistory, text: &str, context: &Context) -> Verdict {
    walk::judge(text, context, history)
}
