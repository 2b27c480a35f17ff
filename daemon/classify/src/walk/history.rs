//! Remembers what earlier commands did to files, which the host cannot show before they run.

use std::collections::{HashMap, HashSet};

use super::{Walker, places::Place, state::Backups};
use crate::{
    Class,
    paths::{self, ancestors},
    word::Word,
};

/// What has been done to files so far, by folded path. It lasts from one text of a batch to the
/// next.
#[derive(Default)]
pub struct FileHistory {
    /// The paths that were deleted or moved away.
    removed: HashSet<String>,
    /// Those of them that were judged as deleted. A move may have failed without any loss.
    given_up: HashSet<String>,
    /// The removed paths that any build may make again.
    rebuildable: Vec<String>,
    /// The backups that there are however the last text ended.
    pub(super) backups: Backups,
    pub(super) backups_on_success: Backups,
    /// A file was overwritten because it has a copy, so that copy matters.
    pub(super) needs_a_copy: bool,
    /// The links that were made to a temporary directory.
    pub(super) temporary_links: HashSet<String>,
    /// The disposable paths to which something that matters was moved.
    move_destinations: HashSet<String>,
    /// Those destinations, and every directory above them.
    move_destination_ancestors: HashSet<String>,
    /// The links that were made.
    links: HashSet<String>,
    /// Something that matters may now be at a path where the host has nothing yet.
    pub(super) has_moved_or_linked: bool,
    /// A program has run that may have put something there in some other way.
    pub(super) may_have_made_files: bool,
    /// The text last written to each file.
    pub(super) contents: HashMap<String, String>,
    /// The paths that were written, whether or not their content is known.
    written: HashSet<String>,
    /// The directories in which a pull, an archive or a download may have replaced any file.
    refreshed: HashSet<String>,
    /// The paths at which the caller itself puts content that it cannot show.
    pub(super) hidden: HashSet<String>,
}

impl FileHistory {
    /// Records that something other than shell text writes this folded path, or a tree there.
    pub fn record_write(&mut self, path: String, content: Option<String>) {
        self.contents.retain(|known, _| ancestors(known).all(|ancestor| ancestor != path));
        for ancestor in ancestors(&path) {
            self.removed.remove(ancestor);
        }
        match content {
            Some(content) => drop(self.contents.insert(path.clone(), content)),
            None => drop(self.hidden.insert(path.clone())),
        }
        self.written.insert(path);
    }

    /// Records that the next text runs only if the last one succeeded.
    pub fn record_success(&mut self) {
        self.backups = self.backups_on_success.clone();
    }

    pub(super) fn note_written(&mut self, path: &str) {
        self.written.insert(path.to_owned());
    }

    /// Whether the host's present content at the path may be gone by now.
    pub(super) fn has_written(&self, path: &str) -> bool {
        ancestors(path).any(|ancestor| self.written.contains(ancestor))
    }

    pub(super) fn has_written_any(&self) -> bool {
        !self.written.is_empty()
    }

    /// Whether something that matters may have been moved or copied to where it was not before.
    pub(super) fn has_relocated(&self) -> bool {
        self.has_moved_or_linked || self.needs_a_copy
    }

    /// Whether the path was deleted earlier, so that replacing it loses nothing more.
    pub(super) fn was_deleted(&self, path: &str) -> bool {
        self.removed.contains(path) && self.given_up.contains(path)
    }

    pub(super) fn record_delete(&mut self, word: &Word, place: Place) {
        if place.is_trackable(word) {
            self.given_up.insert(place.path.clone());
        }
        self.record_removal(word, place);
    }

    /// Whether the way to the place passes through a link that an earlier command made.
    pub(super) fn leads_through_link(&self, word: &Word, place: &Place) -> bool {
        // A link in the last component is followed only if a slash comes after it.
        let follows_last = word.text.ends_with('/') || word.text.ends_with("/.");
        let skipped = if follows_last { 0 } else { 1 };
        ancestors(&place.path).skip(skipped).any(|path| self.links.contains(path))
    }

    /// Whether the path holds, or is part of, something that matters and was moved there.
    pub(super) fn holds_moved_files(&self, path: &str) -> bool {
        self.move_destination_ancestors.contains(path.trim_end_matches("/*"))
            || ancestors(path).any(|ancestor| self.move_destinations.contains(ancestor))
    }

    pub(super) fn record_removal(&mut self, word: &Word, place: Place) {
        if !place.is_trackable(word) {
            return;
        }
        if paths::is_disposable(&place.path) {
            self.rebuildable.push(place.path.clone());
        }
        self.removed.insert(place.path);
    }

    /// Records that a program ran which may have built again what was cleaned away.
    pub(super) fn record_build(&mut self) {
        for path in self.rebuildable.drain(..) {
            self.removed.remove(&path);
        }
    }
}

impl Walker<'_> {
    pub(super) fn record_link(&mut self, target: &Word, link: &Word) {
        let paths = self.trackable_paths(link);
        if self.places(target).iter().any(|place| paths::is_temporary(&place.path)) {
            self.history.temporary_links.extend(paths.clone());
        }
        self.history.links.extend(paths);
        self.history.has_moved_or_linked = true;
    }

    /// Records a move, so that what goes to a temporary directory does not become disposable.
    pub(super) fn record_move(&mut self, source: &Word, destination: &Word) {
        self.history.has_moved_or_linked = true;
        for path in self.trackable_paths(destination) {
            // The backup is of what was there before.
            self.state.backups.set(&path, false);
        }
        let sources = self.places(source);
        if sources.iter().all(|place| paths::is_disposable(&place.path)) {
            return;
        }
        for path in self.trackable_paths(destination) {
            if !paths::is_disposable(&path) {
                continue;
            }
            self.add_work(path.len());
            if !self.is_out_of_work() {
                self.history.move_destination_ancestors.extend(ancestors(&path).map(String::from));
                self.history.move_destinations.insert(path);
            }
        }
    }

    /// Records that something is put at this path, so that reading it makes sense again.
    pub(super) fn record_creation(&mut self, word: &Word) {
        if self.history.removed.is_empty() {
            return;
        }
        for path in self.trackable_paths(word) {
            for ancestor in ancestors(&path) {
                self.history.removed.remove(ancestor);
            }
        }
    }

    /// Records that anything may be put under this directory.
    pub(super) fn record_creation_under(&mut self, directory: &Word) {
        for path in self.trackable_paths(directory) {
            self.history.refreshed.insert(path.clone());
            self.add_work(self.history.removed.len());
            if !self.is_out_of_work() {
                self.history.removed.retain(|removed| !removed.starts_with(&path));
            }
        }
    }

    /// Whether the file may no longer hold what the host has there now.
    pub(super) fn may_have_replaced(&mut self, file: &Word) -> bool {
        if self.history.refreshed.is_empty() {
            return false;
        }
        let paths = self.trackable_paths(file);
        paths.iter().any(|path| ancestors(path).any(|above| self.history.refreshed.contains(above)))
    }

    /// Reading what was just removed suggests that the commands are in the wrong order, such as a
    /// backup after the delete. `part` is `None` for a redirection, which gets a part only then.
    pub(super) fn judge_read(&mut self, part: Option<usize>, word: &Word) {
        if self.history.removed.is_empty() {
            return;
        }
        for path in self.trackable_paths(word) {
            if ancestors(&path).any(|ancestor| self.history.removed.contains(ancestor)) {
                let part = match part {
                    Some(part) => part,
                    None => self.new_part(),
                };
                let reason = format!("reads {path} after the same call removed it");
                self.raise(part, Class::Final, reason);
            }
        }
    }
}
