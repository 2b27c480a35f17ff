//! Absolute paths as a host's bytes, which need not be text.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::iter::successors;

/// The root's is empty.
pub fn parent(path: &[u8]) -> &[u8] {
    &path[..path.iter().rposition(|byte| *byte == b'/').unwrap_or(0)]
}

pub fn name(path: &[u8]) -> &[u8] {
    path.rsplit(|byte| *byte == b'/').next().unwrap_or_default()
}

/// The directories above it, the nearest first, without the root.
pub fn ancestors(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    successors(Some(parent(path)), |path| Some(parent(path))).take_while(|path| !path.is_empty())
}

/// Whether it is `top` or lies below it.
pub fn is_within(path: &[u8], top: &[u8]) -> bool {
    path.strip_prefix(top).is_some_and(|rest| matches!(rest.first(), None | Some(b'/')))
}

pub fn text(path: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(path)
}

pub(crate) fn digest(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    hasher.finish()
}

/// It keeps only digests, since it may hold every file of a large tree.
#[derive(Clone, Debug, Default, Hash)]
pub struct PathSet(BTreeSet<u64>);

impl PathSet {
    /// False if it was there already.
    pub fn insert(&mut self, path: &[u8]) -> bool {
        self.0.insert(digest(path))
    }

    /// False if it was not there.
    pub fn remove(&mut self, path: &[u8]) -> bool {
        self.0.remove(&digest(path))
    }

    pub fn contains(&self, path: &[u8]) -> bool {
        !self.0.is_empty() && self.0.contains(&digest(path))
    }

    /// Whether it holds the path or a directory above it.
    pub fn covers(&self, path: &[u8]) -> bool {
        self.contains(path) || ancestors(path).any(|above| self.contains(above))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
