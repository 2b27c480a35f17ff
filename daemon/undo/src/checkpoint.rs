//! What one command changed, and what is known of those paths now.

use std::collections::HashMap;
use std::num::NonZeroU64;
use std::ops::Range;

use crate::{Action, Entry, FileId, Kind, OpenFiles, PathSet, path};

#[derive(Default)]
pub struct Checkpoint {
    /// In the order of their paths, each of which is there once.
    pub differences: Vec<Difference>,
    pub(crate) places: Vec<Place>,
    /// SQLite files and the directories of databases.
    pub(crate) units: Vec<Box<[u8]>>,
    /// The directories above the differences, and the files by which a running database shows in them.
    pub(crate) surroundings: Vec<(Box<[u8]>, Option<Entry>)>,
    /// The further hard links in the store, by the index of their difference.
    pub(crate) twins: HashMap<usize, Entry>,
    /// Another name of a file to which the store could keep no link.
    pub(crate) relatives: HashMap<FileId, Vec<u8>>,
    pub(crate) open: OpenFiles,
    /// What an earlier undo has put back.
    pub(crate) done: PathSet,
    /// Its change destroyed files that were not saved, so what it made may be their only copy.
    pub is_incomplete: bool,
}

pub struct Difference {
    pub path: Box<[u8]>,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
    pub now: Option<Entry>,
    pub(crate) copy: Option<KeptCopy>,
    pub(crate) place: u32,
    pub(crate) extent: Extent,
    /// It may be another program's doing.
    pub is_doubtful: bool,
    /// The command's own words say that it was renamed, if it is gone.
    pub(crate) is_renamed: bool,
    /// An earlier release noted that the file was written in place.
    pub(crate) was_written_in_place: bool,
    pub(crate) progress: Progress,
    /// The last action that was tried on it, and how often.
    pub(crate) tried: Option<(Action, u8)>,
}

/// How much of what was there before can be put back.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Extent {
    /// No copy was kept.
    Name,
    /// The content is not in question.
    Attributes,
    Content,
}

/// What this undo has done to a path so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Progress {
    Untouched,
    /// What was in its way has gone.
    Cleared,
    Placed,
    /// It has been tried to give it its other names, or its attributes.
    Linked,
    Finished,
    /// It has been seen to be back, and is not looked at again.
    Back,
    BackButOwner,
}

#[derive(Clone, Copy)]
pub(crate) struct KeptCopy {
    pub kind: Kind,
    /// It has been altered in the store.
    pub is_spoilt: bool,
    pub size: u64,
    pub sum: Option<NonZeroU64>,
}

pub(crate) struct Place {
    /// The copy of a path is here, followed by what the path has after `root`.
    pub copies: Vec<u8>,
    pub root: Vec<u8>,
    pub format: Format,
    /// When its copies were complete.
    pub kept_at_ns: Option<i64>,
}

impl Place {
    /// Places are numbered in the order in which the command names them.
    pub fn number(&self) -> Option<u32> {
        str::from_utf8(path::name(&self.copies)).ok()?.parse().ok()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Sealed,
    /// Nothing was listed after the command, so `after` is what was there when this was loaded.
    Unsealed,
    /// An earlier release saved it. The same holds for `after`.
    First,
}

impl Difference {
    pub(crate) fn new(path: &[u8], place: usize) -> Self {
        Self {
            path: path.into(),
            before: None,
            after: None,
            now: None,
            copy: None,
            place: place as u32,
            extent: Extent::Name,
            is_doubtful: false,
            is_renamed: false,
            was_written_in_place: false,
            progress: Progress::Untouched,
            tried: None,
        }
    }

    pub(crate) fn tries_of(&self, action: Action) -> u8 {
        self.tried.filter(|(last, _)| *last == action).map_or(0, |(_, count)| count)
    }

    pub(crate) fn is_back(&self) -> bool {
        self.progress >= Progress::Back
    }
}

impl Checkpoint {
    pub(crate) fn index_of(&self, path: &[u8]) -> Option<usize> {
        self.differences.binary_search_by(|difference| (*difference.path).cmp(path)).ok()
    }

    /// The differences below a directory.
    pub fn below(&self, directory: &[u8]) -> Range<usize> {
        let first_from = |byte: u8| {
            let bound = [directory, &[byte]].concat();
            self.differences.partition_point(|difference| *difference.path < *bound)
        };
        first_from(b'/')..first_from(b'/' + 1)
    }

    /// What is now at a directory above a difference, or at a sign of a running database.
    pub(crate) fn surrounding(&self, path: &[u8]) -> Option<&Entry> {
        let index = self.surroundings.binary_search_by(|(known, _)| (**known).cmp(path)).ok()?;
        self.surroundings[index].1.as_ref()
    }

    pub(crate) fn place_of(&self, index: usize) -> &Place {
        &self.places[self.differences[index].place as usize]
    }

    /// Where its old content is in the store, if it has any.
    pub fn copy_path(&self, index: usize) -> Option<Vec<u8>> {
        let (difference, place) = (&self.differences[index], self.place_of(index));
        let rest = difference.path.get(place.root.len()..)?;
        (difference.extent == Extent::Content).then(|| [&place.copies, rest].concat())
    }

    pub(crate) fn twin_path(&self, index: usize) -> Option<Vec<u8>> {
        let (difference, place) = (&self.differences[index], self.place_of(index));
        let before = difference.before.as_ref().filter(|before| before.has_other_names())?;
        if let Some(relative) = self.relatives.get(&before.id) {
            return Some(relative.clone());
        }
        match place.format {
            // Its copies were hard links themselves.
            Format::First => self.copy_path(index),
            _ => Some([&place.copies, &b".links"[..], &difference.path].concat()),
        }
    }

    /// Whether the command's end was never recorded.
    pub fn is_unsealed(&self) -> bool {
        self.places.iter().any(|place| place.format == Format::Unsealed)
    }

    /// Whether a copy is missing from the store, or has been altered there. They must have been listed.
    pub fn is_damaged(&self) -> bool {
        self.differences.iter().any(|difference| {
            let needs_copy = difference.extent == Extent::Content
                && difference.before.as_ref().is_some_and(|before| !before.is_directory())
                && self.places[difference.place as usize].format != Format::Unsealed;
            needs_copy && difference.copy.is_none_or(|copy| copy.is_spoilt)
        })
    }

    pub fn is_being_written(&self, index: usize) -> bool {
        self.differences[index].now.as_ref().is_some_and(|now| self.open.written.contains(&now.id))
    }

    /// Whether an earlier undo has put it back.
    pub fn is_done(&self, index: usize) -> bool {
        self.done.contains(&self.differences[index].path)
    }
}
