//! Finds the differences that are the two ends of a rename.

use std::collections::HashMap;

use crate::checkpoint::Extent;
use crate::{Checkpoint, Difference, Entry, FileId};

/// By the indexes of the differences.
#[derive(Default)]
pub(crate) struct Moves {
    pub went_to: HashMap<usize, usize>,
    pub came_from: HashMap<usize, usize>,
}

impl Checkpoint {
    pub(crate) fn moves(&self) -> Moves {
        let mut moves = Moves::default();
        let is_departure = |one: &Difference| {
            one.before.is_some()
                && (one.is_renamed || (one.after.is_none() && one.extent == Extent::Content))
        };
        if !self.differences.iter().any(is_departure) {
            return moves;
        }
        let mut arrivals: HashMap<FileId, Vec<usize>> = HashMap::new();
        for (index, Difference { before, after, .. }) in self.differences.iter().enumerate() {
            if let Some(after) = after
                && before.as_ref().is_none_or(|before| before.id != after.id)
            {
                arrivals.entry(after.id).or_default().push(index);
            }
        }
        let mut unmatched = Vec::new();
        for (from, difference) in self.differences.iter().enumerate() {
            let Some(before) = difference.before.as_ref().filter(|_| is_departure(difference))
            else {
                continue;
            };
            let mut candidates = arrivals.get(&before.id).into_iter().flatten().copied();
            let is_free = |to: &usize| !moves.came_from.contains_key(to);
            match candidates.find(|to| is_free(to) && is_rename(difference, &self.differences[*to]))
            {
                Some(to) => moves.add(from, to),
                None if difference.is_renamed => unmatched.push((from, before)),
                None => {}
            }
        }
        if !unmatched.is_empty() {
            self.match_copies(&unmatched, arrivals.into_values().flatten(), &mut moves);
        }
        moves
    }

    /// A move to another filesystem makes a new file. It is in the place that comes right after the
    /// source's, unless an earlier place holds it too. With most tools it keeps the old one's time.
    fn match_copies(
        &self,
        departures: &[(usize, &Entry)],
        arrivals: impl Iterator<Item = usize>,
        moves: &mut Moves,
    ) {
        let size = |entry: &Entry| (!entry.is_directory()).then_some(entry.size);
        let mut clues: HashMap<_, Vec<usize>> = HashMap::new();
        for to in arrivals {
            let Difference { after, is_doubtful, .. } = &self.differences[to];
            if let Some(after) = after.as_ref().filter(|_| !is_doubtful || self.is_unsealed()) {
                let place = self.place_of(to).number().map(Clue::Place);
                for clue in place.into_iter().chain([Clue::Time(after.mtime)]) {
                    clues.entry((clue, size(after))).or_default().push(to);
                }
            }
        }
        let name = |index: usize| crate::path::name(&self.differences[index].path);
        for &(from, before) in departures {
            let next = self.place_of(from).number().map(|number| Clue::Place(number + 1));
            let found = next.into_iter().chain([Clue::Time(before.mtime)]).find_map(|clue| {
                let candidates = clues.get(&(clue, size(before)))?.iter().copied();
                let is_free = |to: &usize| !moves.came_from.contains_key(to);
                let same_name =
                    candidates.clone().find(|to| name(*to) == name(from) && is_free(to));
                let mut free = candidates.filter(is_free);
                same_name.or_else(|| free.next().filter(|_| free.next().is_none()))
            });
            if let Some(to) = found {
                moves.add(from, to);
            }
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Clue {
    Place(u32),
    Time(u32),
}

impl Moves {
    fn add(&mut self, from: usize, to: usize) {
        self.went_to.insert(from, to);
        self.came_from.insert(to, from);
    }
}

/// For two differences that have an inode in common.
fn is_rename(from: &Difference, to: &Difference) -> bool {
    let (Some(before), Some(after)) = (&from.before, &to.after) else { return false };
    if from.is_renamed {
        return before.kind == after.kind;
    }
    // An inode is given out again once its file is deleted, and a moved file may have been written.
    let is_unchanged = !before.is_directory()
        && (before.kind, before.size, before.mtime) == (after.kind, after.size, after.mtime)
        && before.has_attributes_of(after)
        && from.copy.is_some_and(|copy| after.sum.is_none() || copy.sum == after.sum);
    // Otherwise the copy serves as well.
    let is_still_there = |now: &Option<Entry>| now.as_ref().is_some_and(|now| now.id == before.id);
    is_unchanged && (is_still_there(&to.now) || is_still_there(&from.now))
}
