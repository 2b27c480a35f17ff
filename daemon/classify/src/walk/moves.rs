//! Judges what a move or a copy means for its source.

use super::{Walker, deletes::is_disposable, places::Place};
use crate::{
    Action, Class, Touch,
    paths::{self, ancestors},
    verdict::OverwriteLoss,
    word::Word,
};

impl Walker<'_> {
    /// Judges the source of a move. Returns whether it holds only what the caller itself made.
    pub(super) fn move_away(&mut self, part: usize, word: &Word, destination: &Word) -> bool {
        self.touch(part, word, Touch::Moved, None);
        let temporary = self.temporary_directory_at(destination);
        let mut is_own = true;
        for place in self.places(word) {
            if self.is_scratch(part, word, &place) {
                self.history.record_delete(word, place);
                continue;
            }
            is_own = false;
            self.judge_absence(part, word, &place);
            let action = match &temporary {
                Some(directory) if is_discarded(word, &place, directory) => {
                    self.judge_discarding(part, word, &place);
                    Action::Delete
                }
                _ => Action::Move,
            };
            if destination.is_arbitrary() && !is_disposable(word, &place) {
                let reason = format!("moves {} to a place that is not known", place.shown());
                self.verdict.parts[part].raise_to_risky(reason);
            }
            self.add_affected_path(part, word, &place, action, OverwriteLoss::Nothing);
            if action == Action::Delete {
                self.history.record_delete(word, place);
            } else {
                self.history.record_removal(word, place);
            }
        }
        is_own
    }

    /// Judges that the path is not where it was, wherever it has gone.
    fn judge_absence(&mut self, part: usize, word: &Word, place: &Place) {
        let shown = place.shown();
        let empties_root = word.glob && place.path.trim_end_matches('*') == "/";
        if self.is_protected(place) || empties_root {
            self.raise_to_grave(part, format!("moves {shown} away"));
        } else if let Some(why) = paths::why_sensitive(&place.path) {
            self.raise(part, Class::Destructive, format!("moves away {shown}, {why}"));
        } else if ancestors(&place.path).any(paths::is_data_store) {
            let reason = format!("moves {shown} out from under its server");
            self.raise(part, Class::Destructive, reason);
        } else if paths::is_system_setting(&place.path) {
            self.verdict.parts[part].raise_to_risky(format!("moves {shown} away"));
        }
    }

    /// Nobody is asked when a temporary file is deleted, so the move is the last chance to ask.
    fn judge_discarding(&mut self, part: usize, word: &Word, place: &Place) {
        if !is_disposable(word, place) || self.history.leads_through_link(word, place) {
            let shown = place.shown();
            let reason = format!("moves {shown} to a temporary place, which is like deleting it");
            self.raise(part, Class::Destructive, reason);
        }
    }

    /// The outermost temporary directory that the destination is, or lies in.
    fn temporary_directory_at(&mut self, destination: &Word) -> Option<String> {
        let places = self.places(destination);
        let is_temporary = |path: &&str| {
            paths::is_temporary(path)
                || self.history.temporary_links.contains(*path)
                || self.context.temporary.iter().any(|known| known == path)
        };
        let outermost =
            |place: &Place| ancestors(&place.path).filter(is_temporary).last().map(String::from);
        places.iter().find_map(outermost)
    }

    /// Records that `original` is at or inside `copy` if the command succeeds. A copy that may be
    /// deleted unasked is no backup.
    pub(super) fn record_backup(&mut self, original: &Word, copy: &Word) {
        if paths::discards_writes(&copy.text) || self.temporary_directory_at(copy).is_some() {
            return;
        }
        let paths = self.trackable_paths(original);
        self.backups_on_success.extend(paths);
    }
}

/// A rename within `build/` makes nothing easier to delete. A path that looks disposable counts all
/// the same, so that the host is asked where it really leads.
fn is_discarded(word: &Word, source: &Place, temporary: &str) -> bool {
    let stays_inside =
        !word.is_arbitrary() && ancestors(&source.path).any(|path| path == temporary);
    !stays_inside || is_disposable(word, source)
}
