//! Reads the records of `differences.sh` into a checkpoint.

use crate::checkpoint::{Extent, Format, Place};
use crate::{Checkpoint, Difference, Entry, FileId, Records, path};

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum LoadError {
    #[error("it is no longer saved, or has just been undone")]
    Gone,
    #[error("what was saved of it is damaged")]
    Damaged,
}

/// How a command uses a place, which says which differences there are its own.
#[derive(Clone, Copy, Default, PartialEq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
enum Use {
    Removed,
    /// A tree gives way to another, whose names are a place of their own.
    Replaced,
    Moved,
    Attributes,
    Wide,
    #[default]
    #[strum(serialize = "written", serialize = "named", serialize = "created")]
    #[strum(serialize = "whole", serialize = "database", serialize = "undone")]
    Own,
}

#[derive(Default)]
pub struct Loader {
    records: Records,
    state: State,
}

#[derive(Default)]
struct State {
    checkpoint: Checkpoint,
    /// For each place.
    uses: Vec<Use>,
    /// The inode of the current place of the first format, if that was written in place.
    inode_in_place: u64,
    is_in_place: bool,
    has_ended: bool,
    error: Option<LoadError>,
}

impl Loader {
    pub fn push(&mut self, data: &[u8]) {
        let Self { records, state } = self;
        records.push(data, |words, path| {
            if state.take(words, path).is_none() {
                state.error.get_or_insert(LoadError::Damaged);
            }
        });
    }

    pub fn finish(self) -> Result<Checkpoint, LoadError> {
        let State { mut checkpoint, uses, is_in_place, has_ended, error, .. } = self.state;
        if let Some(error) = error {
            return Err(error);
        } else if !has_ended || is_in_place || checkpoint.places.is_empty() {
            return Err(LoadError::Damaged);
        }
        let Checkpoint { differences, places, is_incomplete, .. } = &mut checkpoint;
        differences
            .sort_unstable_by(|one, other| (&one.path, one.place).cmp(&(&other.path, other.place)));
        differences.dedup_by(|later, earlier| {
            let is_same = (&later.path, later.place) == (&earlier.path, earlier.place);
            if is_same {
                join_sides(earlier, later);
            }
            is_same
        });
        for difference in differences.iter_mut() {
            let place = difference.place as usize;
            apply_use(difference, uses[place], places[place].format);
            difference.is_doubtful |= *is_incomplete
                && difference.after.is_some()
                && difference.extent != Extent::Attributes;
        }
        differences.dedup_by(|later, earlier| {
            let is_same = later.path == earlier.path;
            if is_same {
                join_places(earlier, later);
            }
            is_same
        });
        checkpoint.add_sides_of_databases();
        checkpoint.list_surroundings();
        Ok(checkpoint)
    }
}

impl State {
    /// `None` if the record makes no sense.
    fn take(&mut self, words: &str, path: &[u8]) -> Option<()> {
        let (kind, rest) = words.split_once(' ').unwrap_or((words, ""));
        match kind {
            "place" => {
                let (stage, its_use) = rest.split_once(' ')?;
                let format = match stage {
                    "sealed" => Format::Sealed,
                    "kept" => Format::Unsealed,
                    _ => return None,
                };
                self.begin_place(its_use.parse().ok()?, format, path, b"")?;
            }
            "first" => {
                let (since, inode) = rest.split_once(' ')?;
                self.inode_in_place = inode.parse().ok()?;
                let its_use = if since == "same" { Use::Own } else { Use::Wide };
                self.begin_place(its_use, Format::First, b"", path)?;
            }
            "copied" => self.checkpoint.places.last_mut()?.copies = path.to_vec(),
            "before" | "after" if self.is_in_place => self.take_entry(kind, rest, path)?,
            "complete" => self.end_place()?,
            "unit" => self.checkpoint.units.push(path.into()),
            "relative" => {
                let (device, inode) = rest.split_once(' ')?;
                let id = FileId::new(device.parse().ok()?, inode.parse().ok()?);
                self.checkpoint.relatives.insert(id, path.to_vec());
            }
            "done" => drop(self.checkpoint.done.insert(path)),
            "incomplete" => self.checkpoint.is_incomplete = true,
            "gone" => self.error = Some(LoadError::Gone),
            "end" => self.has_ended = true,
            _ => return None,
        }
        Some(())
    }

    fn begin_place(
        &mut self,
        its_use: Use,
        format: Format,
        copies: &[u8],
        root: &[u8],
    ) -> Option<()> {
        let place =
            Place { copies: copies.to_vec(), root: root.to_vec(), format, kept_at_ns: None };
        self.checkpoint.places.push(place);
        self.uses.push(its_use);
        (!std::mem::replace(&mut self.is_in_place, true)).then_some(())
    }

    fn end_place(&mut self) -> Option<()> {
        let (index, place) = self.checkpoint.places.iter().enumerate().next_back()?;
        let mut own =
            self.checkpoint.differences.iter().rev().take_while(|one| one.place as usize == index);
        let lacks_copy = place.format == Format::First
            && !place.copies.is_empty()
            && !own.any(|difference| difference.before.is_some());
        (std::mem::take(&mut self.is_in_place) && !lacks_copy).then_some(())
    }

    fn take_entry(&mut self, side: &str, words: &str, listed: &[u8]) -> Option<()> {
        let Checkpoint { differences, places, .. } = &mut self.checkpoint;
        let (place, earlier_places) = places.split_last()?;
        let entry = Entry::parse(words)?;
        let mut path = listed.to_vec();
        if place.format == Format::First {
            if side == "before" {
                path = [&place.root, listed.strip_prefix(&place.copies[..])?].concat();
            }
            // A directory that was saved later holds what the change had already made of that path.
            if earlier_places.iter().any(|earlier| path::is_within(&path, &earlier.root)) {
                return Some(());
            }
        }
        let is_sound = |name: &[u8]| !matches!(name, b"" | b"." | b"..");
        path.strip_prefix(b"/")?.split(|byte| *byte == b'/').all(is_sound).then_some(())?;
        let index = earlier_places.len();
        if !differences
            .last()
            .is_some_and(|last| *last.path == *path && last.place as usize == index)
        {
            differences.push(Difference::new(&path, index));
        }
        let difference = differences.last_mut()?;
        if side == "after" {
            difference.was_written_in_place =
                place.format == Format::First && entry.inode == self.inode_in_place;
            difference.after = Some(entry);
        } else {
            let has_copy = words.rsplit(' ').nth(1)? != "!";
            difference.extent = if has_copy { Extent::Content } else { Extent::Name };
            difference.before = Some(entry);
        }
        Some(())
    }
}

/// The first format lists each side by itself.
fn join_sides(kept: &mut Difference, other: &mut Difference) {
    if other.before.is_some() {
        (kept.before, kept.extent) = (other.before.take(), other.extent);
    }
    kept.after = kept.after.take().or(other.after.take());
    kept.was_written_in_place |= other.was_written_in_place;
}

fn apply_use(difference: &mut Difference, its_use: Use, format: Format) {
    let Difference { before, after, .. } = difference;
    difference.is_renamed = its_use == Use::Moved;
    difference.is_doubtful = match its_use {
        _ if format == Format::Unsealed => true,
        Use::Wide => true,
        Use::Removed => after.is_some(),
        Use::Replaced => before.is_none(),
        Use::Moved | Use::Attributes | Use::Own => false,
    };
    let Some(before) = before else { return };
    if its_use == Use::Attributes {
        difference.extent = Extent::Attributes;
    } else if format == Format::First {
        // That was the copy's, and must not pass for the file's.
        before.id = FileId::new(u64::MAX, before.inode);
    }
}

/// For a path that lies in two places of one command.
fn join_places(kept: &mut Difference, other: &mut Difference) {
    let is_doubtful = kept.is_doubtful && other.is_doubtful;
    let is_renamed = kept.is_renamed || other.is_renamed;
    if other.extent > kept.extent {
        std::mem::swap(kept, other);
    }
    if let (Some(after), Some(known)) = (&mut kept.after, &other.after) {
        after.sum = after.sum.or(known.sum);
    }
    (kept.is_doubtful, kept.is_renamed) = (is_doubtful, is_renamed);
}

impl Checkpoint {
    /// Makes this, which was loaded from an old version of a file, put that back with what its name says.
    pub fn into_version(mut self, mode: u16, uid: u32, gid: u32) -> Self {
        for Difference { before, after, was_written_in_place, .. } in &mut self.differences {
            let Some(before) = before else { continue };
            (before.mode, before.uid, before.gid) = (mode, uid, gid);
            before.extras = after.as_ref().and_then(|after| after.extras.clone());
            *was_written_in_place = true;
        }
        self
    }
}
