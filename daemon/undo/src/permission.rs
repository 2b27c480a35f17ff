//! What an undo may touch.

use crate::path::{self, PathSet};
use crate::{Difference, FileId};

#[derive(Clone, Default)]
pub struct Permission {
    /// Only these paths and what is in them, unless it is empty.
    pub chosen: Vec<Vec<u8>>,
    pub agreed: Agreed,
    /// In a wide place, what is missing comes back without the person's yes.
    pub brings_missing: bool,
    /// For working out what the person would be asked: every doubtful difference counts as agreed.
    pub assumes_yes: bool,
    /// What a later checkpoint of the same change has left.
    pub behind: PathSet,
    /// What a link leads to, and the path of that link.
    pub link_targets: Vec<(FileId, Vec<u8>)>,
    /// Who undoes.
    pub uid: u32,
}

/// The paths that the person has seen and said yes to.
#[derive(Clone, Default, Hash)]
pub struct Agreed {
    /// Although another program may have made that difference.
    pub doubtful: PathSet,
    /// Although they have changed since, or are open.
    pub changed: PathSet,
}

impl Permission {
    pub fn is_chosen(&self, difference: &Difference) -> bool {
        let is_missing_directory = difference.after.is_none()
            && difference.before.as_ref().is_some_and(|before| before.is_directory());
        let is_wanted = |chosen: &Vec<u8>| {
            path::is_within(&difference.path, chosen)
                || (is_missing_directory && path::is_within(chosen, &difference.path))
        };
        self.chosen.is_empty() || self.chosen.iter().any(is_wanted)
    }

    pub(crate) fn accepts_doubt(&self, path: &[u8]) -> bool {
        self.assumes_yes
            || self.agreed.doubtful.contains(path)
            || self.agreed.changed.contains(path)
    }

    /// git rewrites its index whenever it is asked for the status, and the person sees it listed.
    pub(crate) fn accepts_change(&self, difference: &Difference) -> bool {
        let path = &difference.path;
        let is_git_index = path.ends_with(b"/index")
            && path::ancestors(path).take(3).any(|above| path::name(above) == b".git");
        self.agreed.changed.contains(path)
            || (is_git_index && difference.is_doubtful && self.accepts_doubt(path))
    }
}
