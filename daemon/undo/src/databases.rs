//! A database goes back whole or not at all, and only while nothing has it open.

use crate::checkpoint::{Extent, Progress};
use crate::looking::SIGNS_OF_LIFE;
use crate::{Action, Checkpoint, Difference, Entry, Kind, Permission, Reason, Verdict, path};

/// The files that SQLite keeps beside a database. A saved database needs none of them.
const SIDES: [&[u8]; 3] = [b"-wal", b"-shm", b"-journal"];
/// These can be put back under a running database.
const HARMLESS_ENDINGS: [&[u8]; 3] = [b".conf", b".cnf", b".log"];

impl Checkpoint {
    fn units_of_kind(&self, kind: Kind) -> impl Iterator<Item = usize> {
        let indexes = self.units.iter().filter_map(|unit| self.index_of(unit));
        indexes.filter(move |index| {
            self.differences[*index].before.as_ref().is_some_and(|before| before.kind == kind)
        })
    }

    pub(crate) fn add_sides_of_databases(&mut self) {
        let mut sides = Vec::new();
        for main in self.units_of_kind(Kind::File) {
            sides.extend(SIDES.map(|side| ([&*self.differences[main].path, side].concat(), main)));
        }
        for (side, _) in &sides {
            if let Some(index) = self.index_of(side) {
                (self.differences[index].before, self.differences[index].extent) =
                    (None, Extent::Name);
            }
        }
        self.add_members(sides);
    }

    /// The caller lists each of these with all that is in it, for [`Self::add_newcomers`].
    pub fn database_directories(&self) -> Vec<Vec<u8>> {
        self.units_of_kind(Kind::Directory)
            .map(|index| self.differences[index].path.to_vec())
            .collect()
    }

    /// What has appeared in a database's directory since must go when the rest comes back. This must
    /// come before anything is listed.
    pub fn add_newcomers(&mut self, paths: Vec<Vec<u8>>) {
        let tops: Vec<usize> = self.units_of_kind(Kind::Directory).collect();
        let with_top = |path: Vec<u8>| {
            let top =
                tops.iter().find(|top| path::is_within(&path, &self.differences[**top].path))?;
            Some((path, *top))
        };
        self.add_members(paths.into_iter().filter_map(with_top).collect());
        self.list_surroundings();
    }

    /// Each path comes with the index of its database.
    fn add_members(&mut self, mut members: Vec<(Vec<u8>, usize)>) {
        members.retain(|(path, _)| self.index_of(path).is_none());
        for (path, main) in &members {
            let Difference { place, is_doubtful, .. } = self.differences[*main];
            self.differences
                .push(Difference { is_doubtful, ..Difference::new(path, place as usize) });
        }
        if !members.is_empty() {
            self.differences.sort_by(|one, other| one.path.cmp(&other.path));
            self.differences.dedup_by(|one, other| one.path == other.path);
        }
    }

    pub(crate) fn keep_databases_whole(&self, verdicts: &mut [Verdict], permission: &Permission) {
        let mut last_directory = None;
        for (difference, verdict) in self.differences.iter().zip(&mut *verdicts) {
            let directory = path::parent(&difference.path);
            if !matches!(verdict, Verdict::Due(action) if *action != Action::Attributes)
                || HARMLESS_ENDINGS.iter().any(|ending| difference.path.ends_with(ending))
            {
                continue;
            }
            let is_live = match last_directory {
                Some((last, is_live)) if last == directory => is_live,
                _ => self.is_in_running_database(&difference.path),
            };
            last_directory = Some((directory, is_live));
            if is_live {
                *verdict = Verdict::Left(Reason::LiveDatabase);
            }
        }
        for main in self.units_of_kind(Kind::Directory) {
            let members =
                Vec::from_iter([main].into_iter().chain(self.below(&self.differences[main].path)));
            self.judge_together(&members, verdicts, permission);
        }
        for main in self.units_of_kind(Kind::File) {
            let path = &*self.differences[main].path;
            let sides = Vec::from_iter(
                SIDES.iter().filter_map(|side| self.index_of(&[path, side].concat())),
            );
            for &side in &sides {
                // Every reader makes these, and they hold no data.
                let Difference { path, now, .. } = &self.differences[side];
                if now.as_ref().is_some_and(|now| now.size == 0 || path.ends_with(b"-shm"))
                    && verdicts[side] != Verdict::Unchosen
                {
                    verdicts[side] = Verdict::Due(Action::Remove);
                }
            }
            let members = [&[main], &sides[..], &self.under_new_name(main)].concat();
            self.judge_together(&members, verdicts, permission);
            // A stale journal would be played into the database that comes back.
            if matches!(verdicts[main], Verdict::Due(_))
                && sides.iter().any(|side| matches!(verdicts[*side], Verdict::Due(_)))
            {
                verdicts[main] = Verdict::Waits;
            }
        }
    }

    /// The database and its journals where the command has moved them, and where they may be in use.
    fn under_new_name(&self, main: usize) -> Vec<usize> {
        let id = self.differences[main].before.as_ref().map(|before| before.id);
        let is_it = |(index, one): &(usize, &Difference)| {
            *index != main && one.after.as_ref().map(|after| after.id) == id
        };
        let Some((index, moved)) = self.differences.iter().enumerate().find(is_it) else {
            return Vec::new();
        };
        let sides = SIDES.iter().filter_map(|side| self.index_of(&[&*moved.path, side].concat()));
        [index].into_iter().chain(sides).collect()
    }

    fn is_in_running_database(&self, path: &[u8]) -> bool {
        let has_sign = |above: &[u8]| {
            SIGNS_OF_LIFE.iter().any(|sign| self.surrounding(&[above, sign].concat()).is_some())
        };
        path::ancestors(path).any(has_sign)
    }

    fn judge_together(&self, members: &[usize], verdicts: &mut [Verdict], permission: &Permission) {
        let is_open = |index: &usize| {
            let difference = &self.differences[*index];
            difference.now.as_ref().is_some_and(|now| self.may_be_open(now, permission.uid))
                && difference.progress < Progress::Placed
        };
        let own_reason = members.iter().find_map(|index| match verdicts[*index] {
            Verdict::Left(reason) => Some(reason),
            _ => None,
        });
        let is_live = members.iter().any(is_open)
            || members
                .last()
                .is_some_and(|last| self.is_in_running_database(&self.differences[*last].path));
        let Some(reason) = is_live.then_some(Reason::LiveDatabase).or(own_reason) else { return };
        if members.iter().all(|index| verdicts[*index].is_back()) {
            return;
        }
        for &index in members {
            verdicts[index] = match verdicts[index] {
                Verdict::Unchosen => Verdict::Unchosen,
                // If it counted as done, a later undo would pass over what the database does to it meanwhile.
                verdict if verdict.is_back() => Verdict::Follows,
                _ => Verdict::Left(reason),
            };
        }
    }

    /// Without root, the processes of other users cannot be seen, apart from their locks.
    fn may_be_open(&self, entry: &Entry, uid: u32) -> bool {
        let others_can_write = uid != 0 && (entry.uid != uid || entry.mode & 0o002 != 0);
        entry.kind == Kind::File
            && (!self.open.are_known
                || others_can_write
                || self.open.all.contains(&entry.id)
                || self.open.locked_inodes.contains(&entry.inode))
    }

    /// The paths to choose, so that no database is chosen in part.
    pub fn widen_to_databases(&self, chosen: &mut Vec<Vec<u8>>) {
        for unit in &self.units {
            let names = Vec::from_iter(
                [unit.to_vec()].into_iter().chain(SIDES.map(|side| [&**unit, side].concat())),
            );
            if chosen.iter().any(|path| names.iter().any(|name| path::is_within(path, name))) {
                chosen.extend(names);
            }
        }
    }
}
