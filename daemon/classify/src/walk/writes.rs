//! Judges a write to a file by the file's name and by what the write would destroy.

use super::{Names, Walker, expand::PROCESS_SUBSTITUTION_PATH, places::Place};
use crate::{Action, Class, GlobCopy, Touch, Work, paths, verdict::OverwriteLoss, word::Word};

/// What a write does to the content that is already there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WriteMode {
    /// The write adds to the file, edits it or creates it, so the old content is not simply lost.
    Append,
    /// The write replaces the file's content.
    Replace,
    /// The write replaces the file or, if it is a directory, files all through it.
    ReplaceTree,
    /// The write empties the file.
    Truncate,
}

impl Walker<'_> {
    pub(super) fn write(&mut self, part: usize, word: &Word, mode: WriteMode) {
        let how = if mode == WriteMode::Append { Touch::Appended } else { Touch::Written };
        // The other programs that lose nothing may still write anywhere in the file.
        let program = self.verdict.parts[part].programs().last().map(|(name, _)| name);
        let adds_to_end = mode == WriteMode::Append && matches!(program, None | Some("tee"));
        let work = if adds_to_end { Work::Appended } else { Work::Written };
        self.touch(part, word, how, None);
        self.work_at(part, word, &work, Names::Made);
        for place in self.places(word) {
            let is_process = place.path == PROCESS_SUBSTITUTION_PATH && !word.is_known();
            if place.is_start_known && (is_process || paths::discards_writes(&place.path)) {
                continue;
            }
            let effective_mode = self.effective_mode(part, word, &place, mode);
            let loss = self.judge_write(part, word, &place, effective_mode);
            if place.is_trackable(word) {
                self.history.note_written(&place.path);
            }
            let listed = self.verdict.targets.len();
            self.add_written_path(part, word, &place, mode);
            if let Some(reason) = loss {
                self.presume_loss(part, listed, word, &place, reason);
            }
        }
        self.record_creation(word);
    }

    /// Leaves it to the host to say whether the file exists, if the host will be asked about
    /// `targets[listed]` and no earlier command can have put a file there.
    fn presume_loss(
        &mut self,
        part: usize,
        listed: usize,
        word: &Word,
        place: &Place,
        reason: String,
    ) {
        let can_ask_host = self.context.resolves_paths && self.is_as_the_host_shows(place);
        match self.verdict.targets.get_mut(listed) {
            Some(target) if can_ask_host && !word.is_find_result => {
                target.presumed_loss = Some(reason);
                self.raise(part, Class::Change, format!("writes {}", place.shown()));
            }
            _ => self.raise(part, Class::Destructive, reason),
        }
    }

    /// Whether no earlier command can have put a file at the place.
    pub(super) fn is_as_the_host_shows(&self, place: &Place) -> bool {
        // A `..` may climb out of a directory that is made only later, so the path only looks missing.
        !self.history.has_moved_or_linked
            && !self.history.may_have_made_files
            && !place.unfolded.contains("..")
    }

    /// Replacing a file that the caller made, or that was copied or moved aside, loses as little as
    /// appending to it.
    fn effective_mode(
        &mut self,
        part: usize,
        word: &Word,
        place: &Place,
        mode: WriteMode,
    ) -> WriteMode {
        if mode == WriteMode::Append || self.is_scratch(part, word, place) {
            return WriteMode::Append;
        }
        if mode == WriteMode::Truncate {
            return mode;
        }
        if self.state.backups.has(&place.path) {
            self.history.needs_a_copy = true;
            return WriteMode::Append;
        }
        if self.history.was_deleted(&place.path) { WriteMode::Append } else { mode }
    }

    /// Lists the place for the caller to look up, if what is there could make the verdict stricter.
    fn add_written_path(&mut self, part: usize, word: &Word, place: &Place, mode: WriteMode) {
        let is_device = place.path.starts_with("/dev/") && !place.path.starts_with("/dev/shm/");
        if self.verdict.parts[part].class == Class::Final || word.glob || is_device {
            return;
        }
        let loss = match self.effective_mode(part, word, place, mode) {
            WriteMode::Append => OverwriteLoss::Nothing,
            WriteMode::Replace | WriteMode::Truncate => OverwriteLoss::File,
            WriteMode::ReplaceTree => OverwriteLoss::FileOrTree,
        };
        self.add_affected_path(part, word, place, Action::Overwrite, loss);
    }

    /// Lists what putting `sources`, whose names the text does not show, into `directory` replaces.
    pub(super) fn write_unnamed(
        &mut self,
        part: usize,
        sources: &Word,
        directory: &Word,
        mode: WriteMode,
        follows_last_link: bool,
    ) {
        if !directory.is_exact() || self.is_on_other_system {
            return;
        }
        let places = self.places(sources);
        let can_expand = sources.is_known()
            && places.iter().all(|place| place.is_start_known && self.is_as_the_host_shows(place))
            && !self.history.has_written_any();
        for inside in self.places(directory).into_iter().filter(|place| place.is_start_known) {
            let directory = inside.unfolded.trim_end_matches('/').to_owned();
            // Otherwise, any file there with such a name may be hit.
            let patterns = match can_expand {
                true => places.iter().map(|place| place.unfolded.clone()).collect(),
                false => vec![format!("{directory}/{}", name_pattern(sources))],
            };
            for pattern in patterns {
                let copy = GlobCopy { pattern, directory: directory.clone(), follows_last_link };
                let names = self.context.glob_names.and_then(|names| names.get(&copy));
                let listed = self.verdict.targets.len();
                for name in names.into_iter().flatten() {
                    self.may_write(part, &Word::literal(format!("{directory}/{name}")), mode);
                }
                for target in &mut self.verdict.targets[listed..] {
                    target.is_guess = !can_expand;
                }
                self.verdict.glob_copies.push(copy);
            }
        }
    }

    /// The write counts only if the host has something there.
    pub(super) fn may_write(&mut self, part: usize, word: &Word, mode: WriteMode) {
        for place in self.places(word) {
            self.add_written_path(part, word, &place, mode);
        }
    }

    /// Gives the reason, if the write is destructive only provided that the file exists.
    fn judge_write(
        &mut self,
        part: usize,
        word: &Word,
        place: &Place,
        mode: WriteMode,
    ) -> Option<String> {
        let path = &place.path;
        if let Some((class, reason)) = paths::judge_write(path, self.context.home) {
            if class == Class::Final && paths::is_disk(path) {
                self.raise_to_grave(part, reason);
            } else {
                // `/?/` marks an unknown start of the path, and means nothing to a person.
                self.raise(part, class, reason.replace("/?/", ""));
            }
            return None;
        }

        let shown = place.shown();
        let is_expendable =
            (!word.is_arbitrary() && paths::is_disposable(path)) || paths::is_build_log(path);
        if let Some(address) = paths::socket_address(path) {
            self.raise(part, Class::Change, format!("connects to {address}"));
        } else if is_expendable || paths::is_stream_device(path) {
            self.raise(part, Class::Change, format!("writes {shown}"));
        } else if mode == WriteMode::Append {
            self.raise(part, Class::Change, format!("writes {shown}"));
            if paths::is_system_setting(path) {
                self.verdict.parts[part].raise_to_risky(format!("changes {shown}"));
            }
        } else if mode == WriteMode::Truncate {
            return Some(format!("empties {shown}"));
        } else if paths::is_likely_valuable(path) || word.glob || word.is_find_result {
            return Some(format!("overwrites {shown} with no backup"));
        } else if is_named_by_expansion(word)
            || is_in_unknown_directory(word)
            || (!place.is_start_known && word.is_known())
        {
            let reason = format!("overwrites {shown}, and there is no telling where that is");
            self.raise(part, Class::Opaque, reason);
        } else {
            self.raise(part, Class::Change, format!("writes {shown}"));
        }
        None
    }
}

/// Whether the file's whole name is unknown, as in `$FILE` or `/srv/$NAME`, outside `/tmp`.
fn is_named_by_expansion(word: &Word) -> bool {
    let Some(rest) = word.text_if_empty() else { return false };
    rest.is_empty() || (rest.ends_with('/') && !rest.starts_with("/tmp/"))
}

/// Whether a variable names a directory on the way, as in `$DIR/a.conf`, outside `/tmp`. One that is
/// named after the date or a process is taken to be new.
fn is_in_unknown_directory(word: &Word) -> bool {
    let Some((directory, _)) = word.text.rsplit_once('/') else { return false };
    let is_variable =
        |after: &str| after.starts_with(|first: char| first.is_alphabetic() || first == '{');
    let is_unknown = match word.is_arbitrary() {
        true => directory.contains(['$', '`']),
        false => !word.is_known() && directory.split('$').skip(1).any(is_variable),
    };
    is_unknown && !word.text.starts_with("/tmp/")
}

/// A glob for the last names that the word may stand for.
fn name_pattern(word: &Word) -> String {
    let name = paths::basename(&word.text);
    if word.is_arbitrary() || name.contains(['$', '`']) {
        "*".into()
    } else {
        name.replace('…', "*")
    }
}
