//! How a rule says where a program works. None of this bears on its class.

use std::rc::Rc;

use super::Call;
use crate::{
    Class, Work,
    place::{Gap, Manner},
    walk::{Kind, Names, Outline, Transfer},
    word::Word,
};

impl Call<'_, '_> {
    pub fn works_at(&mut self, path: &Word, work: Work, names: Names) {
        self.walker.work_at(self.part, path, &work, names);
    }

    /// The program gives these files other names in their own directory.
    pub fn works_beside(&mut self, file: &Word) {
        let paths: Vec<Outline> =
            self.outlines(file).iter().map(Outline::with_other_ending).collect();
        self.walker.work_at_outlines(self.part, file, &paths, &Work::Wide, Names::Existing);
    }

    pub fn makes_directory(&mut self, path: &Word) {
        self.walker.in_manner(&Manner::MakesDirectory, |walker| {
            walker.work_at(self.part, path, &Work::Created, Names::Made);
        });
    }

    pub fn transfers(&mut self, transfer: &Transfer) {
        self.walker.transfer(self.part, transfer);
    }

    /// Drops the places that followed from judging the program, for a rule that knows better.
    pub fn forget_places(&mut self) {
        let later = self.walker.verdict.changes.split_off(self.first_change);
        self.walker.verdict.changes.extend(later.into_iter().filter(|one| one.part != self.part));
        while self.walker.verdict.gaps.pop_if(|(part, _)| *part == self.part).is_some() {}
    }

    /// The program changes this, which no place holds. The text continues "Not saved: ".
    pub fn changes_elsewhere(&mut self, what: impl Into<String>) {
        self.walker.add_gap(self.part, Gap::Elsewhere(what.into()));
    }

    /// Like [`Self::changes_elsewhere`], for files that may be anywhere on this host.
    pub fn changes_unknown_files(&mut self, what: impl Into<String>) {
        self.walker.add_gap(self.part, Gap::Files(what.into()));
    }

    pub fn outlines(&mut self, word: &Word) -> Vec<Outline> {
        self.walker.outlines(word)
    }

    /// The paths that standard input lists, one on each line.
    pub fn input_paths(&self) -> Vec<Outline> {
        let paths = &self.walker.input_paths;
        if paths.is_empty() { vec![Outline::unknown()] } else { paths.to_vec() }
    }

    pub fn has_input_paths(&self) -> bool {
        !self.walker.input_paths.is_empty()
    }

    pub fn prints_paths(&mut self, paths: Vec<Outline>) {
        self.walker.output_paths = paths;
    }

    /// The paths that lie in this directory.
    pub fn paths_within(&mut self, directory: &Word, kind: &Kind) -> Vec<Outline> {
        self.outlines(directory).into_iter().map(|path| path.searched(kind.clone())).collect()
    }

    /// In what `judge` runs, the text of `word` stands for these paths.
    pub fn with_stand_in(
        &mut self,
        word: &Word,
        paths: Vec<Outline>,
        judge: impl FnOnce(&mut Self),
    ) {
        // Inside a longer word, an unknown one is written as this variable.
        self.walker.state.set_outlines("input", paths.clone());
        let outer = self.walker.stand_in.replace(Rc::new((word.text.clone(), paths)));
        judge(self);
        self.walker.stand_in = outer;
        self.walker.state.set_outlines("input", Vec::new());
    }

    /// The variable holds a line of standard input.
    pub fn reads_line_into(&mut self, name: &Word) {
        self.walker.state.set_outlines(&name.text, self.walker.input_paths.to_vec());
    }

    /// Each of `$1`, `$2` and so on is one of these words. With none, they are not known.
    pub fn sets_arguments(&mut self, words: &[Word]) {
        self.walker.outline_variable("@", words);
    }

    pub fn count_parts(&self) -> usize {
        self.walker.verdict.parts.len()
    }

    /// Whether any part from this index on is more than a read.
    pub fn changes_since(&self, first_part: usize) -> bool {
        self.walker.verdict.parts[first_part..].iter().any(|part| part.class > Class::Read)
    }

    pub fn has_moved_git(&self) -> bool {
        self.walker.has_moved_git
    }

    pub fn changes_globbing(&mut self) {
        self.walker.has_changed_globbing = true;
    }

    /// From here on, `cd` follows links before it applies a `..`.
    pub fn makes_cd_physical(&mut self) {
        self.walker.has_physical_cd = true;
    }
}
