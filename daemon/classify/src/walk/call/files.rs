//! How a rule says what a program does to files.

use super::Call;
use crate::{Action, Touch, touched::UNKNOWN_PATHS, walk::WriteMode, word::Word};

impl Call<'_, '_> {
    pub fn deletes(&mut self, path: &Word) {
        self.walker.delete(self.part, path, Action::Delete);
    }

    pub fn deletes_tree(&mut self, path: &Word) {
        self.walker.delete(self.part, path, Action::DeleteTree);
    }

    /// Returns whether the path holds only what the caller itself made.
    pub fn moves_away(&mut self, path: &Word, destination: &Word) -> bool {
        self.walker.move_away(self.part, path, destination)
    }

    pub fn moves_to(&mut self, source: &Word, destination: &Word) {
        self.walker.record_move(source, destination);
    }

    pub fn makes_link(&mut self, target: &Word, link: &Word) {
        self.walker.record_link(target, link);
    }

    pub fn writes(&mut self, path: &Word, mode: WriteMode) {
        self.walker.write(self.part, path, mode);
    }

    /// Judges `writes` as putting new names in place, which replaces a link instead of its target.
    pub fn replaces_entries(&mut self, writes: impl FnOnce(&mut Self)) {
        let listed = self.walker.verdict.targets.len();
        writes(self);
        for target in &mut self.walker.verdict.targets[listed..] {
            target.replaces_entry = true;
        }
    }

    /// Says that the program changes this path, or the name of `source` inside it.
    pub fn touches(&mut self, path: &Word, how: Touch, source: Option<&Word>) {
        self.walker.touch(self.part, path, how, source);
    }

    /// Judges `writes` without listing its paths as changed, for a rule that lists them itself.
    pub fn without_touching(&mut self, writes: impl FnOnce(&mut Self)) {
        let listed = self.walker.verdict.touched.len();
        let unknown_changes = self.walker.verdict.unknown_changes;
        let (changes, gaps) = (self.walker.verdict.changes.len(), self.walker.verdict.gaps.len());
        writes(self);
        self.walker.verdict.changes.truncate(changes);
        self.walker.verdict.gaps.truncate(gaps);
        self.walker.verdict.touched.truncate(listed);
        self.walker.verdict.unknown_changes = unknown_changes;
    }

    pub fn may_change_other_files(&mut self) {
        self.walker.changes_unknown(UNKNOWN_PATHS);
    }

    /// From here on, this path may be a link, or hold links.
    pub fn may_put_links_at(&mut self, path: &Word) {
        let paths = self.paths(path);
        self.walker.new_names.extend(paths);
    }

    pub fn changes_permissions(&mut self, path: &Word) {
        let paths = self.paths(path);
        self.walker.verdict.permissions_changed.extend(paths);
    }

    pub fn writes_all(&mut self, paths: &[Word], mode: WriteMode) {
        for path in paths {
            self.writes(path, mode);
        }
    }

    /// The program changes what these files hold, which is risky for many at once.
    pub fn edits_in_place(&mut self, files: &[Word]) {
        self.writes_all(files, WriteMode::Append);
        if Word::are_many(files) {
            self.mark_risky(format!("edits {} in bulk", Word::joined(files).text));
        }
    }

    /// The program may write this path, so the write counts only if the host has something there.
    pub fn may_write(&mut self, path: &Word, mode: WriteMode) {
        self.walker.may_write(self.part, path, mode);
    }

    /// The program puts files into this directory under names that the text does not show.
    pub fn writes_unnamed(&mut self, sources: &Word, directory: &Word, mode: WriteMode) {
        let follows_last_link = !matches!(self.name(), "mv" | "ln");
        self.walker.write_unnamed(self.part, sources, directory, mode, follows_last_link);
    }

    pub fn writes_input_to(&mut self, path: &Word, mode: WriteMode) {
        self.walker.write_stream(self.part, path, mode, self.input);
    }

    pub fn reads(&mut self, path: &Word) {
        self.walker.judge_read(Some(self.part), path);
    }

    /// The program is privileged, and shows what this file holds.
    pub fn opens_as_root(&mut self, file: &Word) {
        self.walker.note_opened_as_root(file);
    }

    /// The program is privileged, and may show what any file holds.
    pub fn may_open_anything_as_root(&mut self) {
        self.walker.verdict.opened_as_root = None;
    }

    /// The program prints this file unchanged.
    pub fn prints_file(&mut self, file: &Word) {
        self.output = self.walker.stream_from(file);
    }

    pub fn creates(&mut self, path: &Word) {
        self.walker.record_creation(path);
    }

    /// The program copies this path elsewhere, so replacing it loses nothing once that has worked.
    pub fn backs_up(&mut self, path: &Word, copy: &Word) {
        self.walker.record_backup(path, copy);
    }

    /// The program may make again any build output, and any path among its words.
    pub fn may_rebuild_files(&mut self) {
        self.walker.history.record_build();
        for word in self.words {
            self.walker.record_creation(word);
        }
    }

    /// The program may put anything under this directory.
    pub fn may_create_under(&mut self, directory: &Word) {
        self.walker.record_creation_under(directory);
    }

    pub fn may_have_replaced(&mut self, file: &Word) -> bool {
        self.walker.may_have_replaced(file)
    }

    /// Every folded path that the word may name.
    pub fn paths(&mut self, word: &Word) -> Vec<String> {
        self.walker.places(word).into_iter().map(|place| place.path).collect()
    }

    pub fn is_protected(&self, path: &str) -> bool {
        crate::is_protected(path, self.walker.context.home)
    }

    /// What the file holds, if this call or an earlier one wrote it.
    pub fn content(&mut self, file: &Word) -> Option<String> {
        self.walker.current_content(file)
    }
}
