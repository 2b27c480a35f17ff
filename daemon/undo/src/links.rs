//! Giving a file that is back the other names that it had.

use std::collections::HashMap;

use crate::judge::has_old_content;
use crate::{Checkpoint, Difference, FileId};

/// The differences that were names of one file.
#[derive(Default)]
pub(crate) struct Mates {
    count: usize,
    /// The first of them that has its content again.
    first_back: Option<usize>,
}

impl Checkpoint {
    pub(crate) fn mates(&self) -> HashMap<FileId, Mates> {
        let mut all: HashMap<FileId, Mates> = HashMap::new();
        for (index, difference) in self.differences.iter().enumerate() {
            if let Some(before) =
                difference.before.as_ref().filter(|before| before.has_other_names())
            {
                let mates = all.entry(before.id).or_default();
                mates.count += 1;
                mates.first_back =
                    mates.first_back.or(has_old_content(difference).then_some(index));
            }
        }
        all
    }

    /// The file that a path with its old content was one with, if it no longer is.
    pub(crate) fn link_source(
        &self,
        index: usize,
        all: &HashMap<FileId, Mates>,
    ) -> Option<Vec<u8>> {
        let Difference { before, now, .. } = &self.differences[index];
        let (before, now) =
            before.as_ref().zip(now.as_ref()).filter(|(before, now)| before.id != now.id)?;
        let mates = all.get(&before.id)?;
        // The link in the store leads to the names that the command left alone, if there are any.
        let twin = self.twins.get(&index).filter(|twin| {
            usize::from(before.links) > mates.count
                && twin.has_sum_of(now)
                && twin.has_attributes_of(before)
        });
        match twin {
            Some(twin) => self.twin_path(index).filter(|_| twin.id != now.id),
            None => {
                let mate = &self.differences[mates.first_back?];
                (mate.now.as_ref()?.id != now.id).then(|| mate.path.to_vec())
            }
        }
    }
}
