//! Which paths the caller must look at on the host, and taking in what it found.

use std::collections::{BTreeSet, HashSet};

use crate::checkpoint::{Extent, Format, KeptCopy, Progress};
use crate::{Action, Checkpoint, Difference, Entry, FileId, Kind, Operation, path};

/// One of these in a directory means that a database runs there.
pub(crate) const SIGNS_OF_LIFE: [&[u8]; 2] = [b"/postmaster.pid", b"/ibtmp1"];

/// `compare.awk` takes no sum of a larger file, so there is none to compare with.
const MAX_SUMMED_BYTES: u64 = 32 << 20;

/// A path to look at, by the index of what it belongs to.
#[derive(Clone, Copy, Debug)]
pub enum Subject {
    Place(u32),
    Surrounding(u32),
    Now(u32),
    Copy(u32),
    Twin(u32),
}

#[derive(Default)]
pub struct OpenFiles {
    /// False if the host has no way to tell.
    pub are_known: bool,
    pub all: HashSet<FileId>,
    pub written: HashSet<FileId>,
    /// These can be seen for the processes of every user, but without a device to go by.
    pub locked_inodes: HashSet<u64>,
}

impl Checkpoint {
    pub(crate) fn list_surroundings(&mut self) {
        let mut directories: BTreeSet<&[u8]> = BTreeSet::new();
        for difference in &self.differences {
            for directory in path::ancestors(&difference.path) {
                if !directories.insert(directory) {
                    break;
                }
            }
        }
        let mut paths: Vec<Box<[u8]>> = Vec::new();
        for directory in directories {
            paths.push(directory.into());
            paths.extend(SIGNS_OF_LIFE.map(|sign| [directory, sign].concat().into()));
        }
        paths.sort_unstable();
        paths.dedup();
        self.surroundings = paths.into_iter().map(|path| (path, None)).collect();
    }

    fn unfinished(&self) -> impl Iterator<Item = (u32, &Difference)> {
        (0..).zip(&self.differences).filter(|(_, difference)| !difference.is_back())
    }

    /// What must be listed before each judging. The copies are listed only once.
    pub fn to_list(&self) -> Vec<Subject> {
        let mut subjects = Vec::new();
        for (index, place) in (0..).zip(&self.places) {
            if place.format == Format::Sealed && place.kept_at_ns.is_none() {
                subjects.push(Subject::Place(index));
            }
        }
        subjects.extend((0..self.surroundings.len() as u32).map(Subject::Surrounding));
        for (index, difference) in self.unfinished() {
            subjects.push(Subject::Now(index));
            if difference.extent == Extent::Content && difference.copy.is_none() {
                subjects.push(Subject::Copy(index));
                subjects.extend(self.twin_path(index as usize).map(|_| Subject::Twin(index)));
            }
        }
        subjects
    }

    /// What must be read for its sum after that, since its size and ctime leave a doubt.
    pub fn to_read(&self) -> Vec<Subject> {
        let arrivals: HashSet<FileId> = self
            .differences
            .iter()
            .filter(|difference| difference.before.is_none())
            .filter_map(|difference| Some(difference.after.as_ref()?.id))
            .collect();
        let has_moves = self.differences.iter().any(|difference| difference.is_renamed);
        let mut subjects = Vec::new();
        for (index, difference) in self.unfinished() {
            let Difference { before, after, now, copy, .. } = difference;
            let copy = copy.filter(|copy| copy.kind == Kind::File);
            let may_be_back =
                now.as_ref().zip(copy).is_some_and(|(now, copy)| now.size == copy.size);
            let may_be_moved = before.as_ref().is_some_and(|before| arrivals.contains(&before.id));
            if copy.is_some_and(|copy| copy.sum.is_none()) && (may_be_back || may_be_moved) {
                subjects.push(Subject::Copy(index));
            }
            if may_be_back
                && self.twins.get(&(index as usize)).is_some_and(|twin| twin.sum.is_none())
            {
                subjects.push(Subject::Twin(index));
            }
            let Some(now) = now.as_ref().filter(|now| now.sum.is_none()) else { continue };
            let may_be = |other: &Entry| match now.kind {
                Kind::Directory => now.id != other.id && has_moves,
                _ => now.size == other.size && !(now.id == other.id && difference.is_renamed),
            };
            let may_be_unchanged =
                after.as_ref().is_some_and(|after| after.sum.is_some() && may_be(after));
            let may_be_home = difference.is_renamed
                && difference.progress == Progress::Untouched
                && before.as_ref().is_some_and(|before| {
                    now.is_directory() || (now.size == before.size && now.size <= MAX_SUMMED_BYTES)
                });
            if may_be_back
                || may_be_home
                || (may_be_unchanged && difference.extent != Extent::Attributes)
            {
                subjects.push(Subject::Now(index));
            }
        }
        subjects
    }

    pub fn path_of(&self, subject: Subject) -> Vec<u8> {
        match subject {
            Subject::Place(index) => [&self.places[index as usize].copies, &b".state"[..]].concat(),
            Subject::Surrounding(index) => self.surroundings[index as usize].0.to_vec(),
            Subject::Now(index) => self.differences[index as usize].path.to_vec(),
            Subject::Copy(index) => self.copy_path(index as usize).unwrap_or_default(),
            Subject::Twin(index) => self.twin_path(index as usize).unwrap_or_default(),
        }
    }

    pub fn learn(&mut self, subject: Subject, mut found: Option<Entry>) {
        match subject {
            Subject::Place(index) => {
                self.places[index as usize].kept_at_ns = found.map(|state| state.ctime_ns)
            }
            Subject::Surrounding(index) => self.surroundings[index as usize].1 = found,
            Subject::Twin(index) => self.twins.extend(found.map(|twin| (index as usize, twin))),
            Subject::Now(index) => {
                let Difference { now, after, .. } = &mut self.differences[index as usize];
                if let Some(found) = &mut found {
                    let mut known =
                        now.iter().chain(&*after).filter(|known| found.is_untouched_since(known));
                    found.sum = found.sum.or(known.find_map(|known| known.sum));
                }
                *now = found;
            }
            Subject::Copy(index) => {
                let kept_at_ns = self.place_of(index as usize).kept_at_ns;
                let Difference { before, copy, .. } = &mut self.differences[index as usize];
                let Some((found, before)) = found.zip(before.as_ref()) else { return };
                // A file can grow between its listing and its copy, but not afterwards.
                let is_resized = found.kind == Kind::File
                    && found.size != before.size
                    && kept_at_ns.is_some_and(|time| found.ctime_ns > time);
                *copy = Some(KeptCopy {
                    kind: found.kind,
                    is_spoilt: found.kind != before.kind || is_resized,
                    size: found.size,
                    sum: found.sum.or(before.sum),
                });
            }
        }
    }

    pub fn learn_open_files(&mut self, open: OpenFiles) {
        self.open = open;
    }

    /// Notes how an operation went.
    pub fn learn_result(&mut self, operation: &Operation, has_worked: bool) {
        let action = operation.action;
        let progress = match action {
            Action::Attributes => Progress::Finished,
            _ if !has_worked => Progress::Untouched,
            Action::Link => Progress::Linked,
            _ if action.is_removal() => Progress::Cleared,
            _ => Progress::Placed,
        };
        for index in operation.differences.iter().map(|index| *index as usize) {
            let difference = &mut self.differences[index];
            difference.tried = Some((action, difference.tries_of(action) + 1));
            let path = &self.differences[index].path;
            let inside = if action == Action::Bring { self.below(path) } else { 0..0 };
            for index in inside.chain([index]) {
                let own = &mut self.differences[index].progress;
                *own = progress.max(*own);
            }
        }
    }
}
