//! Putting content at remote paths, and how risky that is.
//!
//! A write does not spend a round trip on looking first. Its plan assumes that the path leads where
//! it seems to and that what is there can be saved. The executor checks that before it writes.

use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use ssh_mcp_classify::{
    Class, Context, classify, fold, is_data_store, is_protected, is_system_setting, judge_write,
};
use ssh_mcp_protocol::tools::files::Edit;

use super::edits::{append, apply_edits};
use super::{ClassifiedCommand, Exclude, ExecOptions, LocalListing, Risk, RunAs};
use crate::call::PathState;
use crate::support::digest;
use crate::support::quote::quote;
use crate::support::wording::count;

#[derive(Clone, Hash)]
pub struct WriteStep {
    pub files: Vec<FileWrite>,
    /// If it fails, every file is put back. That is part of what the person approves.
    pub validate: Option<Validate>,
    /// If one file cannot be written, the others are put back. A `validate` implies that.
    pub all_or_none: bool,
    /// Only an upload takes one.
    pub timeout: Option<Duration>,
    /// Why the person is asked whatever the policy.
    pub must_ask: Option<String>,
}

#[derive(Clone, Hash)]
pub struct Validate {
    pub command: ClassifiedCommand,
    pub options: ExecOptions,
}

#[derive(Clone, Hash)]
pub struct FileWrite {
    /// Absolute, with `.` and `..` left in, and with no slash at its end.
    pub path: String,
    pub content: Content,
    /// What planning found, or assumed, to be there.
    pub expected: PathState,
    /// The path was resolved on the host, and the write is stale if it has come to lead elsewhere.
    pub is_pinned: bool,
    pub options: WriteOptions,
    /// The login's home, which decides which paths are sensitive.
    pub home: String,
    /// In a container, the mounted paths of the host that it reaches.
    pub on_host: Vec<String>,
}

#[derive(Clone, Hash)]
pub enum Content {
    Bytes(Blob),
    /// The old file is read and edited after the approval.
    Edits(Arc<[Edit]>),
    /// The same for text that is added to the end of a file, which need not exist.
    Append(Arc<str>),
    /// Names, sizes and times. The bytes are streamed after the approval.
    Local(Arc<LocalListing>),
    /// It is streamed from another host after the approval.
    Remote(RemoteFile),
}

#[derive(Clone, PartialEq, Hash)]
pub struct RemoteFile {
    /// The profile's name.
    pub host: String,
    pub path: String,
    pub bytes: u64,
    /// In octal.
    pub mode: String,
    pub may_hold_credentials: bool,
}

impl std::fmt::Display for RemoteFile {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} on {}", self.path, self.host)
    }
}

#[derive(Clone, Hash)]
pub struct WriteOptions {
    pub mode: Option<String>,
    pub owner: Option<String>,
    /// A marker was turned back into its secret in the content, so a new file is private.
    pub holds_secret: bool,
    pub run_as: RunAs,
    pub verify: bool,
    pub overwrite: bool,
    /// A tree's files go into the directory that is there.
    pub merges: bool,
    /// What stays of a directory that is replaced.
    pub exclude: Exclude,
}

/// Bytes with their SHA-256, which stands for them in the plan's hash.
#[derive(Clone)]
pub struct Blob {
    pub bytes: Arc<[u8]>,
    pub sha256: String,
}

impl WriteStep {
    pub fn of(files: Vec<FileWrite>) -> Self {
        Self { files, validate: None, all_or_none: false, timeout: None, must_ask: None }
    }

    /// Whether each file gets a watcher on the host, which can put it back.
    pub fn is_watched(&self) -> bool {
        self.all_or_none || self.validate.is_some()
    }

    pub fn size(&self) -> usize {
        self.files.iter().map(FileWrite::size).sum()
    }
}

impl FileWrite {
    /// Where it lands, as far as is known.
    pub fn real_path(&self) -> String {
        fold(&self.expected.real)
    }

    /// Names the file's lock on the host.
    pub fn key(&self) -> String {
        key_of(self.real_path().as_bytes())
    }

    /// A mounted path is judged by its path on the host too.
    pub fn risk(&self) -> Risk {
        let mut risk = self.risk_at(&self.real_path());
        for path in &self.on_host {
            let there = self.risk_at(path);
            if (there.class, there.is_risky) >= (risk.class, risk.is_risky) {
                risk = Risk { reason: format!("on the host, {}", there.reason), ..there };
            }
        }
        risk
    }

    fn risk_at(&self, real: &str) -> Risk {
        let home = Some(self.home.as_str());
        let mut dangers: Vec<(Class, String)> = Vec::new();
        dangers.extend(judge_write(&self.path, home));
        dangers.extend(judge_write(real, home));
        if let Some(tree) = self.content.tree() {
            dangers.extend(
                tree.names().filter_map(|name| judge_write(&format!("{real}/{name}"), home)),
            );
        }
        if let Some(tree) = self.content.tree().filter(|_| self.options.merges) {
            let files = count(tree.files().count() as u64, "file");
            let is_harmless = !self.expected.is_lossy || tree.files().next().is_none();
            let class = if is_harmless { Class::Change } else { Class::Destructive };
            dangers.insert(
                0,
                (class, format!("writes {files} into {real}, over any of the same name")),
            );
        } else if self.expected.is_lossy && self.options.overwrite {
            dangers.push(if self.content.tree().is_none() {
                (Class::Destructive, format!("overwrites {real}, which is large or cannot be read"))
            } else if is_protected(real, home) || is_data_store(real) {
                (Class::Final, format!("replaces all of {real}"))
            } else {
                (Class::Destructive, format!("replaces the directory {real} whole"))
            });
        }
        let (class, reason) = match dangers.into_iter().max_by_key(|(class, _)| *class) {
            Some(strictest) => strictest,
            None => (Class::Change, format!("writes {real}")),
        };
        Risk { is_risky: self.is_risky(real), ..Risk::new(class, self.options.run_as, reason) }
    }

    /// A write is as risky as the commands that would do the same.
    fn is_risky(&self, real: &str) -> bool {
        let sets_risky_mode = self.options.mode.as_ref().is_some_and(|mode| {
            classify(&format!("chmod {mode} {}", quote(real)), &Context::default()).risky()
        });
        sets_risky_mode || is_system_setting(real)
    }

    /// Roughly how many bytes must be gone through to describe or hash it.
    pub fn size(&self) -> usize {
        const BYTES_PER_PATH: usize = 200;
        match &self.content {
            Content::Edits(edits) => edits.iter().map(|edit| edit.old.len() + edit.new.len()).sum(),
            Content::Append(text) => text.len(),
            Content::Local(listing) => listing.entries.len() * BYTES_PER_PATH,
            Content::Bytes(_) | Content::Remote(_) => BYTES_PER_PATH,
        }
    }
}

/// Names the lock of a path with no link in it, and the old versions that earlier releases kept of it.
pub fn key_of(path: &[u8]) -> String {
    digest::of(path)[..32].to_owned()
}

impl Content {
    /// Whether the new content is made from the old.
    pub fn is_edit(&self) -> bool {
        matches!(self, Self::Edits(_) | Self::Append(_))
    }

    /// What an edit makes of a file that holds `old`.
    pub fn applied_to(&self, old: &[u8]) -> anyhow::Result<Vec<u8>> {
        match self {
            Self::Edits(edits) => apply_edits(old, edits),
            Self::Append(text) => append(old, text),
            _ => anyhow::bail!("internal error: this content is no edit"),
        }
    }

    /// Whether it comes from this machine or another host, and may be of any size.
    pub fn is_transfer(&self) -> bool {
        matches!(self, Self::Local(_) | Self::Remote(_))
    }

    /// The listing, if this is the upload of a directory.
    pub fn tree(&self) -> Option<&LocalListing> {
        match self {
            Self::Local(listing) if listing.is_tree() => Some(listing),
            _ => None,
        }
    }

    /// The content, if it is text that was given in the call and has at most `max_bytes`.
    pub fn text(&self, max_bytes: usize) -> Option<&str> {
        match self {
            Self::Bytes(blob) if blob.bytes.len() <= max_bytes && !blob.bytes.contains(&0) => {
                str::from_utf8(&blob.bytes).ok()
            }
            _ => None,
        }
    }
}

impl Default for WriteOptions {
    fn default() -> Self {
        Self {
            mode: None,
            owner: None,
            holds_secret: false,
            run_as: RunAs::Login,
            verify: true,
            overwrite: true,
            merges: false,
            exclude: Exclude::default(),
        }
    }
}

impl Blob {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { sha256: digest::of(&bytes), bytes: bytes.into() }
    }
}

impl Hash for Blob {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.sha256.hash(hasher);
    }
}
