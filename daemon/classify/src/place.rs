//! Where a text works, for a caller that keeps what is there and looks afterwards at what it did.

use crate::{PathPattern, Touch, Touched, Verdict};

/// A file or a directory in which the text may change something.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub path: PathPattern,
    pub work: Work,
    /// It is changed with other rights than the login's.
    pub privileged: bool,
    /// The text may overwrite files there that its class does not speak of.
    pub overwrites: bool,
}

/// What may happen at a place. Only `Written`, `Attributes` and the last four follow a link at the
/// path's end, unless the path ends in a slash.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Work {
    /// It is deleted with all that is in it.
    Removed,
    /// The name is removed or given to something new. What is in a directory there stays.
    Replaced,
    /// The file is written, and made if need be.
    Written,
    /// It is made if nothing is there, with the directories above it.
    Created,
    /// It is renamed, and nothing later in the text touches it under its new name.
    Moved,
    /// The source is copied, moved or linked to the path, or into it.
    Receives { source: PathPattern, how: Arrival, landing: Landing },
    /// Only modes, owners and ACLs change.
    Attributes { recursive: bool },
    /// Anything in it may change, and all that does is the text's own doing.
    Whole,
    /// The text works somewhere in it, and others may too.
    Wide,
    /// `find` starts there. `tests` are its options and tests, with no action, if they are all known
    /// and only what they match is changed.
    Searched { only_deletes: bool, tests: Option<Vec<String>> },
    /// git works in the repository that holds this directory.
    Repository { with_ignored: bool },
    /// A SQLite database.
    Database,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arrival {
    /// One name is given to the source or to a link, as by `mv` and `ln`.
    Name,
    /// Each file of the source is written to its counterpart, as by `cp` and `cp -r`.
    Copy,
}

/// Where a source ends up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Landing {
    /// Inside the path if that is a directory when the text starts, and otherwise at the path.
    AsFound,
    Inside,
    At,
    /// An earlier part of the text may change which of the two it is.
    Either,
}

impl Verdict {
    /// All places where the text may change files, each once.
    pub fn places(&self) -> Vec<Place> {
        let mut places = Vec::new();
        for Touched { path, how, source, privileged, .. } in self.paths_to_save().cloned() {
            let work = match (how, source) {
                (how, Some(source)) => Work::Receives {
                    source,
                    how: if how == Touch::Written { Arrival::Copy } else { Arrival::Name },
                    landing: Landing::AsFound,
                },
                (Touch::Replaced, None) => Work::Removed,
                (Touch::Moved, None) => Work::Moved,
                (Touch::Written | Touch::Appended, None) => Work::Written,
                (Touch::Created, None) => Work::Created,
            };
            let place = Place { path, work, privileged, overwrites: false };
            if !places.contains(&place) {
                places.push(place);
            }
        }
        places
    }

    /// What the text changes beyond its places, the worst first. Each continues "Not saved: ".
    pub fn not_saved(&self) -> Vec<String> {
        Vec::from_iter(self.beyond_undo())
    }
}
