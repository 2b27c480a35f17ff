//! `ssh_disk_breakdown`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Filesystem, Findings};

/// Where the disk went: filesystems and inodes, the largest entries in each path, logs, caches,
/// docker, and deleted files still held open. Sizes leave out what `unreadable` lists.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct DiskBreakdown {
    /// Directories; default ["/"]. Naming the suspect is faster.
    pub paths: Option<Vec<String>>,
    /// Entries for each path; default 20.
    pub top_n: Option<usize>,
    #[serde(default)]
    pub sudo: bool,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct DiskResult {
    pub filesystems: Option<Vec<Filesystem>>,
    pub largest: Vec<Largest>,
    pub var_log: Option<Vec<Usage>>,
    pub cache: Option<Vec<Usage>>,
    pub docker: Option<String>,
    pub journald: Option<String>,
    pub deleted_open: Option<Vec<DeletedFile>>,
    pub unreadable: Vec<String>,
    #[serde(flatten)]
    pub findings: Findings,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Largest {
    pub path: String,
    pub size: Option<String>,
    pub entries: Option<Vec<Usage>>,
}

#[derive(Debug, PartialEq, Serialize, JsonSchema)]
pub struct Usage {
    pub size: String,
    pub path: String,
}

#[derive(Debug, PartialEq, Serialize, JsonSchema)]
pub struct DeletedFile {
    pub size: String,
    pub path: String,
    pub pid: u32,
    pub program: String,
}
