//! The verdict on each path, from what it was before, after and now.

use std::collections::HashMap;

use crate::checkpoint::{Extent, Format, Progress};
use crate::links::Mates;
use crate::moves::Moves;
use crate::{
    Action, Checkpoint, Difference, Entry, FileId, Kind, Permission, Reason, Verdict, path,
};

/// The mode of a directory that an undo has made, until it gets its own.
const FRESH_DIRECTORY: u16 = 0o700;

/// Once with others, and then alone.
const MAX_TRIES: u8 = 3;

pub(crate) struct Judge<'a> {
    pub checkpoint: &'a Checkpoint,
    pub permission: &'a Permission,
    pub moves: Moves,
    mates: HashMap<FileId, Mates>,
}

impl Checkpoint {
    /// One verdict for each difference.
    pub fn judge(&self, permission: &Permission) -> Vec<Verdict> {
        let judge =
            Judge { checkpoint: self, permission, moves: self.moves(), mates: self.mates() };
        let mut verdicts: Vec<Verdict> =
            (0..self.differences.len()).map(|index| judge.verdict(index)).collect();
        judge.carry_along(&mut verdicts);
        self.keep_databases_whole(&mut verdicts, permission);
        judge.spare_link_targets(&mut verdicts);
        judge.bring_trees_whole(&mut verdicts);
        verdicts
    }

    /// Stops looking at what is back.
    pub fn accept(&mut self, verdicts: &[Verdict]) {
        for (difference, verdict) in self.differences.iter_mut().zip(verdicts) {
            match verdict {
                Verdict::Back => difference.progress = Progress::Back,
                Verdict::BackButOwner => difference.progress = Progress::BackButOwner,
                _ => {}
            }
        }
    }

    /// The paths that an earlier checkpoint of the same change must keep off, given these verdicts. A
    /// directory is in nobody's way, unless it was moved.
    pub fn in_the_way<'a>(&'a self, verdicts: &'a [Verdict]) -> impl Iterator<Item = &'a [u8]> {
        let moves = self.moves();
        self.differences.iter().enumerate().filter_map(move |(index, difference)| {
            let is_moved =
                moves.went_to.contains_key(&index) || moves.came_from.contains_key(&index);
            let is_directory =
                difference.before.iter().chain(&difference.after).all(Entry::is_directory);
            (!verdicts[index].is_back() && (is_moved || !is_directory)).then_some(&*difference.path)
        })
    }
}

pub(crate) fn has_old_content(difference: &Difference) -> bool {
    let Difference { before: Some(before), now: Some(now), copy, .. } = difference else {
        return false;
    };
    let is_the_copy = copy.is_some_and(|copy| match copy.sum.zip(now.sum) {
        Some((old, new)) => old == new,
        // The host has no program for sums.
        None => difference.progress >= Progress::Placed && copy.size == now.size,
    });
    now.kind == before.kind
        && (now.is_directory()
            || now.is_untouched_since(before) && difference.after.is_none()
            || is_the_copy)
}

impl Judge<'_> {
    pub fn at(&self, index: usize) -> &Difference {
        &self.checkpoint.differences[index]
    }

    fn verdict(&self, index: usize) -> Verdict {
        let difference = self.at(index);
        let other_end = self.moves.went_to.get(&index).or(self.moves.came_from.get(&index));
        let ends = || [index].into_iter().chain(other_end.copied()).map(|end| self.at(end));
        if difference.progress == Progress::BackButOwner {
            return Verdict::BackButOwner;
        } else if difference.is_back() || self.checkpoint.is_done(index) {
            return Verdict::Back;
        } else if !ends().any(|end| self.permission.is_chosen(end)) {
            return Verdict::Unchosen;
        } else if ends().any(|end| self.permission.behind.covers(&end.path)) {
            return Verdict::Left(Reason::Behind);
        } else if let Some(verdict) = self.obstruction(difference) {
            return verdict;
        }
        let verdict = match self.moves.went_to.get(&index) {
            Some(&to) => self.of_moved(index, to),
            None if difference.extent == Extent::Attributes => self.of_attributes(difference),
            None if has_old_content(difference) => self.finishing(index),
            None => self.of_content(index),
        };
        let Verdict::Due(action) = verdict else { return verdict };
        if difference.tries_of(action) >= MAX_TRIES {
            let is_directory = action == Action::RemoveDirectory;
            return Verdict::Left(if is_directory { Reason::NotEmpty } else { Reason::Refused });
        }
        let fills_a_gap = matches!(action, Action::Make | Action::Bring | Action::Move);
        let is_allowed = !difference.is_doubtful
            || difference.progress > Progress::Untouched
            || self.permission.accepts_doubt(&difference.path)
            || (fills_a_gap && self.permission.brings_missing);
        match self.checkpoint.is_incomplete {
            _ if is_allowed => verdict,
            true => Verdict::Left(Reason::OnlyCopy),
            false => Verdict::Left(Reason::Doubtful),
        }
    }

    /// For a path that cannot be reached, and so only seems to be missing.
    fn obstruction(&self, difference: &Difference) -> Option<Verdict> {
        let uid = self.permission.uid;
        let is_passable = |entry: &Entry| {
            let rights = if entry.uid == uid { 0o100 } else { 0o011 };
            entry.is_directory() && (uid == 0 || entry.mode & rights != 0)
        };
        difference.now.is_none().then_some(())?;
        let (above, entry) = path::ancestors(&difference.path)
            .filter_map(|above| Some((above, self.checkpoint.surrounding(above)?)))
            .find(|(_, entry)| !is_passable(entry))?;
        Some(match self.checkpoint.index_of(above) {
            Some(_) if difference.before.is_none() && !entry.is_directory() => Verdict::Back,
            Some(_) => Verdict::Waits,
            None => Verdict::Left(Reason::Redirected),
        })
    }

    /// A rename destroys nothing, so it goes back whatever has been written to the file since.
    fn of_moved(&self, from: usize, to: usize) -> Verdict {
        let (origin, destination) = (self.at(from), self.at(to));
        if self.is_home(from, to) {
            self.finishing_move(origin, destination)
        } else if destination.now.is_none() {
            Verdict::Left(Reason::Lost)
        } else if !is_the_moved_one(destination) && !self.permission.accepts_change(origin) {
            Verdict::Left(Reason::ChangedSince)
        } else if origin.now.is_some() {
            self.clearing(from)
        } else {
            Verdict::Due(Action::Move)
        }
    }

    /// The command may have given it another mode or owner under its new name.
    fn finishing_move(&self, origin: &Difference, destination: &Difference) -> Verdict {
        let (Some(before), Some(after), Some(now)) =
            (&origin.before, &destination.after, &origin.now)
        else {
            return Verdict::Back;
        };
        if before.has_attributes_of(after)
            || (origin.progress < Progress::Finished && !now.has_attributes_of(after))
        {
            return Verdict::Back;
        }
        self.attributes(origin, before, now)
    }

    fn is_home(&self, from: usize, to: usize) -> bool {
        let (origin, destination) = (self.at(from), self.at(to));
        let Difference { before: Some(before), now: Some(now), .. } = origin else { return false };
        // The inode alone would not do, since it is given out again once its file is deleted.
        let was_moved_back = origin.progress >= Progress::Placed
            || destination.after.as_ref().is_some_and(|after| match after.sum {
                Some(_) => now.has_sum_of(after),
                None => (now.id, now.size, now.mtime) == (after.id, after.size, after.mtime),
            });
        let has_left = destination.now.is_none() || !is_the_moved_one(destination);
        origin.is_back() || (now.kind == before.kind && was_moved_back && has_left)
    }

    fn of_attributes(&self, difference: &Difference) -> Verdict {
        match (&difference.before, &difference.now) {
            (Some(before), Some(now)) if now.kind == before.kind => {
                self.attributes(difference, before, now)
            }
            // It may have been moved, and have its wrong mode elsewhere.
            (Some(_), _) => Verdict::Left(Reason::Missing),
            (None, _) => Verdict::Back,
        }
    }

    /// For a path that has its old content.
    fn finishing(&self, index: usize) -> Verdict {
        let difference = self.at(index);
        let Difference { before: Some(before), now: Some(now), after, progress, .. } = difference
        else {
            return Verdict::Back;
        };
        let is_ours =
            *progress >= Progress::Placed || after.as_ref().is_some_and(|after| now.is_like(after));
        if is_ours
            && *progress < Progress::Linked
            && self.checkpoint.link_source(index, &self.mates).is_some()
        {
            return Verdict::Due(Action::Link);
        }
        self.attributes(difference, before, now)
    }

    fn attributes(&self, difference: &Difference, before: &Entry, now: &Entry) -> Verdict {
        let is_ours = difference.progress >= Progress::Placed
            || match &difference.after {
                Some(after) => now.has_attributes_of(after),
                None => {
                    difference.extent == Extent::Attributes || now.mode & 0o777 == FRESH_DIRECTORY
                }
            };
        if now.has_attributes_of(before) {
            Verdict::Back
        } else if !is_ours && !self.permission.accepts_change(difference) {
            Verdict::Left(Reason::ChangedSince)
        } else if difference.progress < Progress::Finished {
            Verdict::Due(Action::Attributes)
        } else if now.has_rights_of(before) && self.permission.uid != 0 {
            Verdict::BackButOwner
        } else {
            Verdict::Left(Reason::Refused)
        }
    }

    fn of_content(&self, index: usize) -> Verdict {
        let difference = self.at(index);
        let Difference { before, after, now, .. } = difference;
        let came_from = self.moves.came_from.get(&index);
        let Some(before) = before else {
            return match came_from {
                Some(&from) if !self.is_home(from, index) => Verdict::Follows,
                _ if now.is_none() => Verdict::Back,
                _ => self.clearing(index),
            };
        };
        if let Some(reason) = self.fault_of_copy(index, before) {
            return Verdict::Left(reason);
        }
        let Some(now) = now else {
            let was_deleted_since = came_from.is_none()
                && difference.progress == Progress::Untouched
                && after
                    .as_ref()
                    .is_some_and(|after| after.is_directory() == before.is_directory());
            return match before.kind {
                Kind::Directory => Verdict::Due(Action::Make),
                _ if was_deleted_since && !self.permission.accepts_change(difference) => {
                    Verdict::Left(Reason::ChangedSince)
                }
                _ => Verdict::Due(Action::Bring),
            };
        };
        let is_same_file =
            now.id == before.id && (before.has_other_names() || !now.has_other_names());
        let is_in_place = (before.kind, now.kind) == (Kind::File, Kind::File)
            && (is_same_file || difference.was_written_in_place);
        match self.clearing(index) {
            Verdict::Due(_) if is_in_place => Verdict::Due(Action::Overwrite),
            Verdict::Due(_) if !before.is_directory() && !now.is_directory() => {
                Verdict::Due(Action::Replace)
            }
            verdict => verdict,
        }
    }

    fn fault_of_copy(&self, index: usize, before: &Entry) -> Option<Reason> {
        let difference = self.at(index);
        match difference.copy {
            // Only an empty directory can go without a copy, unless it was renamed.
            _ if before.is_directory() && !difference.is_renamed => None,
            _ if difference.extent != Extent::Content => Some(Reason::NoCopy),
            Some(copy) => copy.is_spoilt.then_some(Reason::Damaged),
            None if self.checkpoint.place_of(index).format == Format::Unsealed => {
                Some(Reason::NoCopy)
            }
            None => Some(Reason::Damaged),
        }
    }

    /// How what is at the path gets out of the way, if it may.
    pub fn clearing(&self, index: usize) -> Verdict {
        let difference = self.at(index);
        let Some(now) = &difference.now else { return Verdict::Waits };
        if self.moves.came_from.get(&index).is_some_and(|&from| !self.is_home(from, index)) {
            return Verdict::Waits;
        }
        let is_open = self.checkpoint.is_being_written(index);
        let is_unchanged = difference.after.as_ref().is_some_and(|after| now.is_like(after));
        let is_agreed = self.permission.accepts_change(difference);
        if !is_unchanged && !is_agreed {
            Verdict::Left(Reason::ChangedSince)
        } else if is_open && !is_agreed {
            Verdict::Left(Reason::Open)
        } else if now.is_directory() {
            Verdict::Due(Action::RemoveDirectory)
        } else if is_open || now.has_other_names() {
            Verdict::Due(Action::Unlink)
        } else {
            Verdict::Due(Action::Remove)
        }
    }
}

/// Whether what is now at the end of a move is what arrived there.
fn is_the_moved_one(destination: &Difference) -> bool {
    let Difference { after: Some(after), now: Some(now), .. } = destination else { return false };
    now.kind == after.kind && (now.id == after.id || now.has_sum_of(after))
}
