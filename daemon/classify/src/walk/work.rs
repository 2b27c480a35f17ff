//! Records where the text works, in order. [`crate::place`] then works out how those changes affect
//! each other.

use super::{
    Walker,
    expand::PROCESS_SUBSTITUTION_PATH,
    outline::{Kind, Outline},
    places::Place,
};
use crate::{
    Arrival, Landing, PathPattern, Work,
    paths::{self, basename},
    place::{Change, Gap, MAX_CHANGES, Manner},
    touched::is_virtual,
    word::{Spread, Word},
};

/// What a program does with the names that a word stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum Names {
    Deleted,
    /// It changes only what exists.
    Existing,
    /// It may also make them.
    Made,
    /// It may make them, and overwrites what is there although its class does not say so.
    Overwritten,
}

impl Walker<'_> {
    pub(super) fn work_at(&mut self, part: usize, word: &Word, work: &Work, names: Names) {
        if word.text == PROCESS_SUBSTITUTION_PATH {
            return;
        }
        for directory in self.state.directories.clone().iter() {
            for path in self.absolute_outlines(word, directory.as_deref()) {
                self.work_at_outline(part, word, path, work.clone(), names);
            }
        }
    }

    fn absolute_outlines(&mut self, word: &Word, directory: Option<&str>) -> Vec<Outline> {
        let outlines = self.outlines(word).into_iter();
        outlines.map(|outline| self.make_absolute(outline, directory)).collect()
    }

    fn make_absolute(&self, mut path: Outline, directory: Option<&str>) -> Outline {
        let start = if path.text.starts_with('/') || path.kind == Kind::Unknown {
            Some(String::new())
        } else if path.text.starts_with('~') {
            let rest = path.text.split_off(path.text.find('/').unwrap_or(path.text.len()));
            let tilde = std::mem::replace(&mut path.text, rest);
            // Another account's home may be anywhere.
            let is_known = (tilde == "~" && !self.has_changed_home) || tilde == "~root";
            Place::under_home(&tilde[1..], self.home()).filter(|_| is_known).map(|at| at.unfolded)
        } else {
            if matches!(path.text.as_str(), "" | ".") {
                path.text.clear();
            } else {
                path.text = format!("/{}", path.text.trim_start_matches("./"));
            }
            // `cd` applies a `..` before it follows links, and any other program after.
            let directory = directory.map(|directory| match self.has_physical_cd {
                true => directory.to_owned(),
                false => paths::fold(directory),
            });
            directory
                .map(|start| if start == "/" && !path.text.is_empty() { "".into() } else { start })
        };
        let Some(start) = start else { return Outline::unknown() };
        if path.glob && self.has_changed_globbing {
            path = path.directory();
        }
        let start = if path.glob { start.replace(['[', '\\'], "?") } else { start };
        Outline { text: start + &path.text, ..path }
    }

    fn work_at_outline(&mut self, part: usize, word: &Word, at: Outline, work: Work, names: Names) {
        let makes = matches!(names, Names::Made | Names::Overwritten);
        let mut add = |at: &Outline, work| self.add_change(part, word, at, work, names);
        match &at.kind {
            Kind::Named | Kind::Unknown => add(&at, work),
            Kind::Fresh if makes => add(&at, Work::Created),
            Kind::Fresh => {}
            Kind::Stamped | Kind::Built => {
                if makes && (at.kind == Kind::Stamped || work == Work::Created) {
                    add(&at, Work::Created);
                } else if makes {
                    add(&at.directory(), Work::Wide);
                }
                add(&at, work);
            }
            Kind::Within | Kind::Found(_) if matches!(work, Work::Attributes { .. }) => {
                add(&at, Work::Attributes { recursive: true });
            }
            Kind::Within => add(&at, Work::Wide),
            Kind::Found(tests) => {
                let is_about_one_file = matches!(work, Work::Replaced | Work::Written);
                let is_about_trees = matches!(work, Work::Removed | Work::Whole);
                let covers_all = |tests: &&Vec<String>| {
                    is_about_one_file || (is_about_trees && finds_only_files(tests))
                };
                let tests = tests.as_deref().filter(covers_all).cloned();
                add(&at, Work::Searched { only_deletes: names == Names::Deleted, tests });
            }
        }
    }

    fn add_change(&mut self, part: usize, word: &Word, at: &Outline, work: Work, names: Names) {
        let path = &at.text;
        let gap = if paths::discards_writes(path) || paths::is_stream_device(path) {
            return;
        } else if let Some(system) = &self.system {
            Gap::Elsewhere(format!("files {system}"))
        } else if at.kind == Kind::Unknown && work == Work::Created {
            return;
        } else if at.kind == Kind::Unknown {
            Gap::Files(unknown_files(word))
        } else if let Some(address) = paths::socket_address(path) {
            Gap::Elsewhere(format!("what it sends to {address}"))
        } else if is_virtual(path) {
            Gap::Elsewhere(format!("what it writes to {path}"))
        } else if self.verdict.changes.len() >= MAX_CHANGES {
            Gap::Files(format!("the paths after the first {MAX_CHANGES}"))
        } else {
            let path = PathPattern { text: path.clone(), glob: at.glob };
            let overwrites = names == Names::Overwritten && work != Work::Created;
            let first_in_loop = self.first_part_in_loop;
            let change =
                Change { part, path, work, overwrites, manner: Manner::Other, first_in_loop };
            return self.verdict.changes.push(change);
        };
        self.add_gap(part, gap);
    }

    pub(super) fn add_gap(&mut self, part: usize, gap: Gap) {
        if self.verdict.gaps.last().is_none_or(|last| (last.0, &last.1) != (part, &gap)) {
            self.verdict.gaps.push((part, gap));
        }
    }

    /// Has the changes that `record` adds be made in this manner.
    pub(super) fn in_manner(&mut self, manner: &Manner, record: impl FnOnce(&mut Self)) {
        let listed = self.verdict.changes.len();
        record(self);
        for change in &mut self.verdict.changes[listed..] {
            change.manner = manner.clone();
        }
    }

    /// Records a copy, a move or a link.
    pub(super) fn transfer(&mut self, part: usize, transfer: &Transfer) {
        for directory in self.state.directories.clone().iter() {
            let sources = self.absolute_outlines(transfer.source, directory.as_deref());
            for to in self.absolute_outlines(transfer.destination, directory.as_deref()) {
                for from in &sources {
                    self.transfer_outline(part, transfer, from, &to);
                }
            }
        }
    }

    fn transfer_outline(&mut self, part: usize, transfer: &Transfer, from: &Outline, to: &Outline) {
        let Transfer { source, destination, landing, names, .. } = *transfer;
        let mut manner = transfer.manner.clone();
        let is_named = from.kind == Kind::Named && to.kind <= Kind::Stamped;
        if manner == Manner::Move {
            // In a loop, each round may move something else to the same name.
            let is_directory = landing == Landing::Inside || to.text.ends_with('/');
            let varies = !source.is_exact() || source.spread != Spread::One;
            let may_collide = self.first_part_in_loop.is_some() && !(varies && is_directory);
            if !is_named || to.glob || is_virtual(&to.text) || may_collide {
                self.work_at_outline(part, source, from.clone(), Work::Whole, Names::Existing);
                manner = Manner::KeptMove;
            }
        }
        if is_named {
            let how = if manner.copies() { Arrival::Copy } else { Arrival::Name };
            let source = PathPattern { text: from.text.clone(), glob: from.glob };
            let work = Work::Receives { source, how, landing };
            return self.in_manner(&manner, |walker| {
                walker.work_at_outline(part, destination, to.clone(), work, names);
            });
        }
        let work = match manner {
            Manner::CopyFile => Work::Written,
            Manner::CopyTree => Work::Wide,
            _ => Work::Replaced,
        };
        let mut paths = Vec::new();
        if landing != Landing::Inside {
            paths.push(to.clone());
        }
        // Only `ln -n` says `Either`, and a glob would look behind the new link.
        if matches!(landing, Landing::AsFound | Landing::Inside) && to.kind < Kind::Within {
            let name = Outline { text: format!("/{}", basename(&from.text)), ..from.clone() };
            let directory = to.clone();
            match from.kind {
                _ if to.kind > Kind::Stamped && landing != Landing::Inside => {}
                Kind::Named | Kind::Stamped | Kind::Fresh => paths.push(to.join(&name)),
                _ => {
                    // A new name also replaces a link, which a directory's place would follow.
                    paths.retain(|path| !manner.copies() && !path.text.ends_with('/'));
                    paths.push(directory.searched(Kind::Within));
                }
            }
        } else if landing == Landing::Inside {
            paths.push(to.clone().searched(Kind::Within));
        }
        if matches!(manner, Manner::Link { .. }) && from.kind != Kind::Fresh {
            manner = Manner::UnknownLink;
        } else {
            manner = Manner::Other;
        }
        self.in_manner(&manner, |walker| {
            for path in paths {
                walker.work_at_outline(part, destination, path, work.clone(), names);
            }
        });
    }
}

/// One source of a copy, a move or a link, and where it goes.
pub struct Transfer<'w> {
    pub source: &'w Word,
    pub destination: &'w Word,
    pub manner: Manner,
    pub landing: Landing,
    pub names: Names,
}

pub fn finds_only_files(tests: &[String]) -> bool {
    let is_operator = |test: &String| matches!(test.as_str(), "-o" | "-or" | "!" | "-not");
    tests.windows(2).any(|pair| pair == ["-type", "f"]) && !tests.iter().any(is_operator)
}

fn unknown_files(word: &Word) -> String {
    match word.text.as_str() {
        "(its input)" | "${input}" => "the files that its input names".into(),
        "." => "files in a directory that is not known".into(),
        text if word.is_known() && !text.starts_with('~') => {
            format!("{text}, in a directory that is not known")
        }
        text => format!("the files that {text} stands for"),
    }
}
