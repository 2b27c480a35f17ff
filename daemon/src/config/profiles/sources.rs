//! The files behind a set of profiles, and whether they have changed since they were read.

use std::collections::HashMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::document::{Document, Read};
use crate::support::user_file::read_trusted;

/// A number that differs whenever the file does.
pub fn file_version(path: &Path) -> u64 {
    version_of(fs::metadata(path).ok())
}

/// The same, if the kernel can tell from its cache. It refuses rather than wait for a disk or a server.
#[cfg(target_os = "linux")]
fn cached_file_version(path: &Path) -> Option<u64> {
    use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
    match openat2(CWD, path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::CACHED) {
        Ok(file) => Some(version_of(fs::File::from(file).metadata().ok())),
        Err(rustix::io::Errno::NOENT) => Some(version_of(None)),
        Err(_) => None,
    }
}

#[cfg(not(target_os = "linux"))]
fn cached_file_version(_: &Path) -> Option<u64> {
    None
}

fn version_of(found: Option<fs::Metadata>) -> u64 {
    let mut hasher = DefaultHasher::new();
    found
        .map(|file| (file.ino(), file.size(), file.mode(), file.ctime(), file.ctime_nsec()))
        .hash(&mut hasher);
    hasher.finish()
}

#[derive(Default)]
pub struct Sources {
    versions: Vec<(PathBuf, u64)>,
    secrets: HashMap<PathBuf, Read<(Arc<Document>, u64)>>,
}

impl Sources {
    /// Notes the file's version before it is read, so that an edit in between is seen next time.
    pub fn watch(&mut self, path: &Path) -> u64 {
        let version = file_version(path);
        if !self.versions.iter().any(|(watched, _)| watched == path) {
            self.versions.push((path.to_owned(), version));
        }
        version
    }

    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.versions.iter().map(|(path, _)| path.clone())
    }

    pub fn have_changed(&self) -> bool {
        self.versions.iter().any(|(path, version)| file_version(path) != *version)
    }

    /// Never waits. False may only mean that [`Self::have_changed`] has to look.
    pub fn are_known_unchanged(&self) -> bool {
        self.versions.iter().all(|(path, version)| cached_file_version(path) == Some(*version))
    }

    pub fn secrets(&mut self, path: &Path) -> Read<(Arc<Document>, u64)> {
        if let Some(known) = self.secrets.get(path) {
            return known.clone();
        }
        let version = self.watch(path);
        let read = read_private(path).map(|document| (Arc::new(document), version));
        self.secrets.insert(path.to_owned(), read.clone());
        read
    }

    /// Keeps what is needed to notice a change, and lets go of the secrets' text.
    pub fn without_contents(self) -> Self {
        Self { secrets: HashMap::new(), ..self }
    }
}

pub fn read(path: &Path) -> Read<Document> {
    Document::parse(&read_trusted(path).map_err(|error| error.to_string())?)
}

fn read_private(path: &Path) -> Read<Document> {
    let mode = fs::metadata(path).map_err(|error| error.to_string())?.mode() & 0o777;
    if mode & 0o077 != 0 {
        return Err(format!("its mode {mode:o} lets others in; run chmod 600 on it"));
    }
    read(path)
}
