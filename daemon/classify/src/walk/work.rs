//! Records where the text works, in order. [`crate::place`] then works out how those changes affect
//! each other.

use super::{
    Walker,
    expand::{PROCESS_SUBSTITUTION_PATH, is_temporary_file},
    outline::{Kind, MAX_OUTLINES, Outline},
    places::Place,
};
use crate::{
    Arrival, Landing, PathPattern, Work,
    paths::{self, basename},
    place::{Change, Gap, MAX_CHANGES, Manner},
    touched::is_virtual,
    word::{Spread, Word},
};

/// The name under which the state keeps the outlines of a directory that it does not know.
pub const WORKING_DIRECTORY: &str = ".";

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
        if word.text != PROCESS_SUBSTITUTION_PATH {
            let paths = self.outlines(word);
            self.work_at_outlines(part, word, &paths, work, names);
        }
    }

    pub(super) fn work_at_outlines(
        &mut self,
        part: usize,
        word: &Word,
        paths: &[Outline],
        work: &Work,
        names: Names,
    ) {
        for directory in self.directory_outlines() {
            for path in paths {
                let path = self.make_absolute(path, &directory);
                self.work_at_outline(part, word, path, work.clone(), names);
            }
        }
    }

    /// Every directory that the shell may be in.
    fn directory_outlines(&self) -> Vec<Outline> {
        let mut outlines = Vec::new();
        for directory in self.state.directories.iter() {
            match (directory, self.state.outlines(WORKING_DIRECTORY)) {
                (Some(known), _) if self.has_physical_cd => {
                    outlines.push(Outline::new(known, Kind::Named))
                }
                // `cd` applies a `..` before it follows links, and any other program after.
                (Some(known), _) => outlines.push(Outline::new(&paths::fold(known), Kind::Named)),
                (None, Some(possible)) => outlines.extend_from_slice(possible),
                (None, None) => outlines.push(Outline::unknown()),
            }
        }
        outlines
    }

    /// Where a `cd` to the word leads, if the state will not know. Call it before the `cd`.
    pub(super) fn outline_directory(&mut self, word: &Word) -> Vec<Outline> {
        if word.is_exact() && !self.state.directories.contains(&None) {
            return Vec::new();
        }
        let paths = self.outlines(word);
        let mut outlines = Vec::new();
        for directory in self.directory_outlines() {
            outlines.extend(paths.iter().map(|path| self.make_absolute(path, &directory)));
        }
        let may_climb = word.text.contains("..");
        if may_climb || outlines.len() > MAX_OUTLINES { Vec::new() } else { outlines }
    }

    fn make_absolute(&self, path: &Outline, directory: &Outline) -> Outline {
        let mut path =
            if path.glob && self.has_changed_globbing { path.directory() } else { path.clone() };
        if path.text.starts_with('/') || path.kind == Kind::Unknown {
            return path;
        }
        let start = if path.text.starts_with('~') {
            let rest = path.text.split_off(path.text.find('/').unwrap_or(path.text.len()));
            let tilde = std::mem::replace(&mut path.text, rest);
            // Another account's home may be anywhere.
            let is_known = (tilde == "~" && !self.has_changed_home) || tilde == "~root";
            let home = Place::under_home(&tilde[1..], self.home()).filter(|_| is_known);
            home.map_or_else(Outline::unknown, |home| Outline::new(&home.unfolded, Kind::Named))
        } else {
            path.text = match path.text.trim_start_matches("./") {
                "" | "." => String::new(),
                relative => format!("/{relative}"),
            };
            directory.clone()
        };
        if start.kind == Kind::Named && !start.glob {
            let start = if path.glob { start.text.replace(['[', '\\'], "?") } else { start.text };
            return Outline { text: (start + &path.text).replace("//", "/"), ..path };
        }
        match path.kind {
            _ if path.text.is_empty() && path.kind == Kind::Named => start,
            Kind::Within | Kind::Found(_) if !path.text.contains("..") => {
                start.searched(Kind::Within)
            }
            // In each directory that a glob matches, the name may be new.
            _ if start.kind == Kind::Named => {
                start.join(&Outline { kind: path.kind.max(Kind::Built), ..path })
            }
            _ => start.join(&path),
        }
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
            // A plain copy of a database that is in use may not open.
            Kind::Within | Kind::Found(_) if work == Work::Database => {
                add(&at, Work::Wide);
                add(&Outline::unknown(), work);
            }
            Kind::Within => add(&at, Work::Wide),
            Kind::Found(tests) => {
                let is_about_one_file =
                    matches!(work, Work::Replaced | Work::Written | Work::Appended);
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
            // A dated name is taken to be new.
            let overwrites =
                names == Names::Overwritten && work != Work::Created && at.kind != Kind::Stamped;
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
        let sources = self.outlines(transfer.source);
        let destinations = self.outlines(transfer.destination);
        for directory in self.directory_outlines() {
            for to in &destinations {
                let to = self.make_absolute(to, &directory);
                for from in &sources {
                    let from = self.make_absolute(from, &directory);
                    self.transfer_outline(part, transfer, &from, &to);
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
            let has_no_place = to.glob || is_virtual(&to.text) || is_temporary_file(&to.text);
            if !is_named || has_no_place || may_collide {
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
