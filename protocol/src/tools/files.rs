//! The tools that read, list, write and move files.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Legend, yes};
use crate::arguments::OneOrMore;

/// Read files whole, or a range of lines. A file that is closed, not text or over 10 MiB is named
/// as a failure, never cut short, and the others still come back. Paths may start with ~.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct FileRead {
    pub path: OneOrMore<String>,
    /// First line, from 1.
    pub offset: Option<u64>,
    /// Number of lines.
    pub limit: Option<u64>,
    pub encoding: Option<Encoding>,
    /// Same as encoding base64.
    #[serde(default)]
    pub binary: bool,
    #[serde(default)]
    pub sudo: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Encoding {
    #[serde(alias = "utf-8")]
    Utf8,
    Base64,
}

/// List a directory: exact sizes, modes, owners, times and link targets. Directories that could
/// not be entered are named.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct FileList {
    pub path: String,
    /// A glob for names, such as *.log.
    pub pattern: Option<String>,
    pub exclude: Option<OneOrMore<String>>,
    #[serde(default)]
    pub recursive: bool,
    #[serde(default)]
    pub sudo: bool,
}

/// Write files, checked by sha256. Parents are created, a rewrite changes only the content, and the
/// old version is saved for ssh_file_restore. Atomic, or in place where a rename would lose something.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct FileWrite {
    pub files: OneOrMore<NewFile>,
    /// A command such as `nginx -t`, run after the write (as root if a file has sudo). If it fails
    /// the old files come back.
    pub validate: Option<String>,
    /// For validate.
    pub cwd: Option<String>,
    /// Why; shown to the person who approves.
    pub description: Option<String>,
    // Clients that put it here mean it for every file.
    #[serde(default)]
    pub sudo: bool,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct NewFile {
    pub path: String,
    pub content: String,
    /// Such as 644 or u+x.
    pub mode: Option<String>,
    /// user[:group]; needs sudo.
    pub owner: Option<String>,
    #[serde(default)]
    pub sudo: bool,
    #[serde(default = "yes")]
    pub verify: bool,
    /// Add to the end.
    #[serde(default)]
    pub append: bool,
    /// content is base64.
    #[serde(default)]
    pub binary: bool,
}

/// Replace exact text in a file, with the old version saved. Each `old` must occur once, unless
/// `all`. Line endings and all other bytes are kept.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct FileEdit {
    pub path: Option<String>,
    pub edits: Option<OneOrMore<Edit>>,
    /// In place of path and edits: several files, all or none.
    pub files: Option<OneOrMore<EditedFile>>,
    #[serde(default)]
    pub sudo: bool,
    /// A command such as `nginx -t`, run after the edit. If it fails the old file comes back.
    pub validate: Option<String>,
    /// For validate.
    pub cwd: Option<String>,
    /// Why; shown to the person who approves.
    pub description: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct EditedFile {
    pub path: String,
    pub edits: OneOrMore<Edit>,
}

#[derive(Clone, Debug, Hash, Deserialize, JsonSchema)]
pub struct Edit {
    pub old: String,
    pub new: String,
    #[serde(default)]
    pub all: bool,
}

/// Undo the last change of one file; repeat to go further back. Pass sudo if that change did.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct FileRestore {
    pub path: String,
    #[serde(default)]
    pub sudo: bool,
}

/// Send a local file or directory of any size, checked by sha256. It becomes remote_path itself (a
/// file goes inside if that ends in /); a directory replaces the old one whole.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Upload {
    pub local_path: String,
    pub remote_path: String,
    /// Default: the old mode, else the local one.
    pub mode: Option<String>,
    /// user[:group]; needs sudo.
    pub owner: Option<String>,
    /// Detected if left out.
    pub recursive: Option<bool>,
    #[serde(default = "yes")]
    pub verify: bool,
    #[serde(default)]
    pub sudo: bool,
    #[serde(default = "yes")]
    pub overwrite: bool,
    /// Keep what is only on the host, and send only what differs.
    #[serde(default)]
    pub merge: bool,
    /// Globs, such as .env. These are neither sent nor removed.
    pub exclude: Option<OneOrMore<String>>,
    /// Milliseconds; no limit by default.
    pub timeout: Option<u64>,
}

/// Fetch a file or directory of any size to local_path itself, checked by sha256. To look at a
/// file, use ssh_file_read.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Download {
    pub remote_path: String,
    pub local_path: String,
    pub exclude: Option<OneOrMore<String>>,
    /// Detected if left out.
    pub recursive: Option<bool>,
    #[serde(default = "yes")]
    pub verify: bool,
    #[serde(default)]
    pub sudo: bool,
    /// Milliseconds; no limit by default.
    pub timeout: Option<u64>,
}

/// Copy a file from another host to this one, checked by sha256.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Copy {
    pub remote_path: String,
    pub from_profile: String,
    pub from_path: String,
    /// Write as root.
    #[serde(default)]
    pub sudo: bool,
    /// Read as root.
    #[serde(default)]
    pub from_sudo: bool,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct ListResult {
    pub path: String,
    pub entries: Vec<Entry>,
    pub unreadable: Vec<String>,
    pub truncated: bool,
    pub legend: Legend,
}

#[derive(Debug, PartialEq, Serialize, JsonSchema)]
pub struct Entry {
    pub name: String,
    pub r#type: EntryType,
    pub size: u64,
    pub mode: String,
    pub owner: String,
    pub group: String,
    pub mtime: i64,
    pub target: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum EntryType {
    File,
    Dir,
    Symlink,
    Other,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct FilesResult {
    pub files: Vec<Delivery>,
    /// One for each file that was written on the host.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub writes: Vec<Placement>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validation: Option<Validation>,
    pub legend: Legend,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Delivery {
    pub path: String,
    pub written: bool,
    pub verified: Verified,
    pub reason: Option<String>,
    pub bytes: Option<u64>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Placement {
    pub path: String,
    /// Where the path leads.
    pub target: String,
    pub method: Method,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    Atomic,
    InPlace,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verified {
    Verified,
    Mismatched,
    Unavailable,
    #[default]
    Skipped,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Validation {
    pub passed: bool,
    pub exit_code: Option<i32>,
    pub output: String,
}
