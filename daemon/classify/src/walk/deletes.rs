//! Judges the deletion of a path.

use super::{Names, Walker, expand::TEMPORARY_FILE, places::Place};
use crate::{
    Action, Class, Touch, Work, paths,
    verdict::OverwriteLoss,
    word::{Certainty, IfEmpty, Spread, Word},
};

impl Walker<'_> {
    /// `action` is [`Action::Delete`] or [`Action::DeleteTree`].
    pub(super) fn delete(&mut self, part: usize, word: &Word, action: Action) {
        self.touch(part, word, Touch::Replaced, None);
        let work = if action == Action::DeleteTree { Work::Removed } else { Work::Replaced };
        self.work_at(part, word, &work, Names::Deleted);
        for place in self.places(word) {
            if self.is_scratch(part, word, &place) {
                let reason = format!("deletes {}, which this session made", place.shown());
                self.raise(part, Class::Change, reason);
                self.history.record_delete(word, place);
                continue;
            }
            if action == Action::DeleteTree {
                self.judge_tree_delete(part, word, &place);
            } else {
                self.judge_plain_delete(part, word, &place, action);
            }
            self.add_affected_path(part, word, &place, action, OverwriteLoss::Nothing);
            self.history.record_delete(word, place);
        }
    }

    /// Whether the place holds only what the caller itself put there.
    pub(super) fn is_scratch(&self, part: usize, word: &Word, place: &Place) -> bool {
        // The spelling must be the one that the caller checked, since `a/../b` may lead elsewhere.
        self.context.scratch.contains(&place.path)
            && place.is_start_known
            && !place.unfolded.contains("..")
            && word.is_exact()
            && !self.is_on_other_system
            && !self.verdict.parts[part].privileged
            && !self.history.has_relocated()
            && !self.is_protected(place)
            && paths::why_sensitive(&place.path).is_none()
    }

    /// A recursive delete is `final` if it hits a protected path, or if it is unclear what it hits.
    fn judge_tree_delete(&mut self, part: usize, word: &Word, place: &Place) {
        let shown = place.shown();
        let empties_protected_directory = place.is_start_known
            && word.glob
            && paths::is_protected(place.path.trim_end_matches(['*', '.']), self.context.home);
        let is_one_path = word.is_known() && word.spread == Spread::One;
        let is_sure =
            word.certainty == Certainty::Literal || is_one_path || word.text == TEMPORARY_FILE;
        let is_expanded =
            (!is_sure && !word.is_find_result) || word.glob || word.text.contains(['$', '`']);

        if self.is_protected(place) || empties_protected_directory {
            self.raise_to_grave(part, format!("deletes {shown} recursively"));
        } else if is_expanded {
            self.judge_expanded_tree_delete(part, word, shown);
        } else if !place.is_start_known && !is_disposable(word, place) {
            let reason = format!("deletes {shown} recursively, in a directory that is not known");
            self.raise(part, Class::Final, reason);
        } else {
            self.judge_plain_delete(part, word, place, Action::DeleteTree);
        }
    }

    /// Judges the likes of `rm -r $DIR/*`, which deletes `/*` if `DIR` is empty.
    fn judge_expanded_tree_delete(&mut self, part: usize, word: &Word, shown: &str) {
        let risk = match &word.if_empty {
            Some(IfEmpty { expansion, remaining_text }) if !remaining_text.is_empty() => {
                let directory = remaining_text.trim_end_matches('*');
                if directory.starts_with('/') && paths::is_protected(directory, None) {
                    self.verdict.parts[part].grave = true;
                }
                format!("if {expansion} is empty this is {remaining_text}")
            }
            _ => "the host decides what that expands to".into(),
        };
        self.raise(part, Class::Final, format!("deletes {shown} recursively; {risk}"));
    }

    /// Judges a delete by the path's name, and by what earlier commands put there.
    fn judge_plain_delete(&mut self, part: usize, word: &Word, place: &Place, action: Action) {
        let shown = place.shown();
        let is_recursive = action == Action::DeleteTree;
        if self.history.leads_through_link(word, place) {
            let class = if is_recursive { Class::Final } else { Class::Destructive };
            let reason = format!("deletes {shown} through a link that the same call makes");
            self.raise(part, class, reason);
        } else if self.history.holds_moved_files(&place.path) {
            let reason = format!("deletes {shown}, with what the same call moved there");
            self.raise(part, Class::Destructive, reason);
        } else {
            let class = if is_disposable(word, place) { Class::Change } else { Class::Destructive };
            let manner = if is_recursive { " recursively" } else { "" };
            self.raise(part, class, format!("deletes {shown}{manner}"));
        }
    }

    pub(super) fn is_protected(&self, place: &Place) -> bool {
        place.is_start_known
            && (paths::is_protected(&place.path, self.context.home)
                || paths::is_data_store(&place.path))
    }
}

/// An unknown expansion may hold `..`, so `/tmp/$name` is not disposable.
pub(super) fn is_disposable(word: &Word, place: &Place) -> bool {
    !word.is_arbitrary() && paths::is_disposable(&place.path)
}
