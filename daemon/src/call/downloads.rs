//! What a session has fetched to this machine, from any host.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Device, inode and change time. It differs once a file has been replaced or written to.
type Stamp = (u64, u64, i64, i64);

#[derive(Default)]
pub struct Downloads(HashMap<PathBuf, Stamp>);

impl Downloads {
    pub fn add(&mut self, path: &Path) {
        self.0.extend(stamp(path).map(|stamp| (path.to_owned(), stamp)));
    }

    /// Whether the file there is still the one that was downloaded.
    pub fn has(&self, path: &Path) -> bool {
        self.0.get(path).is_some_and(|known| Some(*known) == stamp(path))
    }
}

fn stamp(path: &Path) -> Option<Stamp> {
    let file = path.symlink_metadata().ok()?;
    Some((file.dev(), file.ino(), file.ctime(), file.ctime_nsec()))
}
