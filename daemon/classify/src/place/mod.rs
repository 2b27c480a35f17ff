//! Where a text works, for a caller that keeps what is there and looks afterwards at what it did.

mod order;
mod programs;

use std::{cmp::Reverse, collections::HashSet};

use programs::{Reach, reach};

use crate::{
    Asset, Class, Part, PathPattern, Verdict, paths, pattern::matches, walk::is_temporary_file,
};

/// More than this are not worth saving one by one.
pub(crate) const MAX_CHANGES: usize = 500;
const MAX_PHRASES: usize = 5;
const MAX_PHRASE_CHARS: usize = 120;

/// A file or a directory in which the text may change something.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub path: PathPattern,
    pub work: Work,
    /// It is changed with other rights than the login's.
    pub privileged: bool,
    /// The text may overwrite files there that its class does not speak of.
    pub overwrites: bool,
}

/// What may happen at a place. Only `Written`, `Appended`, `Attributes` and the last four follow a link at the
/// path's end, unless the path ends in a slash.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Work {
    /// It is deleted with all that is in it.
    Removed,
    /// The name is removed or given to something new. What is in a directory there stays.
    Replaced,
    /// The file is written, and made if need be.
    Written,
    /// The same, at its end only.
    Appended,
    /// It is made if nothing is there, with the directories above it.
    Created,
    /// It is renamed, and nothing later in the text touches it under its new name.
    Moved,
    /// The source is copied, moved or linked to the path, or into it.
    Receives { source: PathPattern, how: Arrival, landing: Landing },
    /// Only modes, owners and ACLs change.
    Attributes { recursive: bool },
    /// Anything in it may change, and all that does is the text's own doing.
    Whole,
    /// The text works somewhere in it, and others may too.
    Wide,
    /// `find` starts there. `tests` are its options and tests, with no action, if they are all known
    /// and only what they match is changed.
    Searched { only_deletes: bool, tests: Option<Vec<String>> },
    /// git works in the repository that holds this directory.
    Repository { with_ignored: bool },
    /// A SQLite database.
    Database,
    /// It is no file, and the place's path is its label. Only the caller makes such a place.
    Asset(Box<Asset>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arrival {
    /// One name is given to the source or to a link, as by `mv` and `ln`.
    Name,
    /// Each file of the source is written to its counterpart, as by `cp` and `cp -r`.
    Copy,
}

/// Where a source ends up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Landing {
    /// Inside the path if that is a directory when the text starts, and otherwise at the path.
    AsFound,
    Inside,
    At,
    /// An earlier part of the text may change which of the two it is.
    Either,
}

/// One piece of work, as the walk met it.
#[derive(Clone, Debug)]
pub(crate) struct Change {
    /// The index in [`Verdict::parts`] of the part that does it.
    pub part: usize,
    pub path: PathPattern,
    pub work: Work,
    pub overwrites: bool,
    pub manner: Manner,
    /// The first part of the outermost loop around it.
    pub first_in_loop: Option<usize>,
}

/// What a change means for those that come after it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Manner {
    MakesDirectory,
    /// A move whose source has no place yet.
    Move,
    /// A move whose source has a place of its own.
    KeptMove,
    CopyFile,
    CopyTree,
    /// `relative` is a target that counts from the link's directory.
    Link {
        relative: Option<String>,
    },
    UnknownLink,
    Other,
}

impl Manner {
    pub fn copies(&self) -> bool {
        matches!(self, Self::CopyFile | Self::CopyTree)
    }
}

/// Something that a part changes and no place holds. The text continues "Not saved: ".
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Gap {
    /// They may be any files on this host.
    Files(String),
    Elsewhere(String),
}

impl Verdict {
    /// All places where the text may change files, each once.
    pub fn places(&self) -> Vec<Place> {
        let reaches: Vec<Reach> = self.parts.iter().map(reach).collect();
        let (changes, gaps) = self.settle(&reaches);
        let mut places = Vec::new();
        for Change { part, path, work, overwrites, manner, .. } in changes {
            let part = &self.parts[part];
            let is_held = manner == Manner::CopyTree && part.class >= Class::Destructive;
            let overwrites = overwrites && !is_held;
            if !is_temporary_file(&path.text) {
                // The host cannot list the way through a directory that is not there yet.
                let through_temporary = path.text.contains("/tmp.XXXXXX/");
                let path = if through_temporary {
                    PathPattern { text: paths::fold(&path.text), ..path }
                } else {
                    path
                };
                places.push(Place { path, work, privileged: part.privileged, overwrites });
            }
        }
        let mut add_wide = |part: &Part, text: String| {
            let path = PathPattern { text, glob: false };
            places.push(Place {
                path,
                work: Work::Wide,
                privileged: part.privileged,
                overwrites: false,
            });
        };
        for (part, reach) in self.parts.iter().zip(&reaches) {
            if matches!(reach, Reach::Anything(_)) {
                self.working_directories(part).for_each(|directory| add_wide(part, directory));
            }
            if matches!(reach, Reach::Anything(_) | Reach::Settings(_)) && self.is_roots(part) {
                add_wide(part, "/etc".into());
            }
        }
        for (part, gap) in gaps {
            if matches!(gap, Gap::Files(_)) {
                let part = &self.parts[part];
                self.likely_places(part)
                    .into_iter()
                    .for_each(|directory| add_wide(part, directory));
            }
        }
        let mut seen = HashSet::new();
        places.retain(|place| seen.insert(place.clone()));
        places
    }

    /// What the text changes beyond its places, the worst first. Each continues "Not saved: ".
    pub fn not_saved(&self) -> Vec<String> {
        let reaches: Vec<Reach> = self.parts.iter().map(reach).collect();
        let mut phrases = Vec::new();
        for (part, gap) in self.settle(&reaches).1 {
            let part = &self.parts[part];
            let saved = self.likely_places(part).join(" and ");
            phrases.push(match gap {
                Gap::Files(what) if !saved.is_empty() => (part, format!("{what}, outside {saved}")),
                Gap::Files(what) | Gap::Elsewhere(what) => (part, what),
            });
        }
        for (part, reach) in self.parts.iter().zip(reaches) {
            let mut saved = Vec::new();
            let what = match reach {
                Reach::Nothing | Reach::Builds => continue,
                Reach::Settings(None) if self.is_roots(part) => continue,
                Reach::Settings(None) => "the host's settings".into(),
                Reach::Settings(Some(what)) if what.starts_with("what") && self.is_roots(part) => {
                    format!("{what} outside /etc")
                }
                Reach::Elsewhere(what) | Reach::Settings(Some(what)) => what,
                Reach::Anything(program) => {
                    saved = self.likely_places(part);
                    format!("what {program} changes")
                }
            };
            let outside = if saved.is_empty() { "" } else { " outside " };
            phrases.push((part, format!("{what}{outside}{}", saved.join(" and "))));
        }
        phrases.sort_by_key(|(part, _)| Reverse((part.class, part.grade)));
        let mut phrases: Vec<String> = phrases.into_iter().map(|(_, what)| what).collect();
        if self.backgrounds {
            phrases.push("what the process that it leaves running changes".into());
        }
        let mut seen = HashSet::new();
        phrases.retain(|what| seen.insert(what.clone()));
        if phrases.len() > MAX_PHRASES {
            let more = phrases.len() - MAX_PHRASES + 1;
            phrases.truncate(MAX_PHRASES - 1);
            phrases.push(format!("{more} other things"));
        }
        for what in &mut phrases {
            if let Some((end, _)) = what.char_indices().nth(MAX_PHRASE_CHARS) {
                what.replace_range(end.., "…");
            }
        }
        phrases
    }

    /// Whether it may well destroy files that lie in none of its places.
    pub fn may_lose_unsaved_files(&self) -> bool {
        let reaches: Vec<Reach> = self.parts.iter().map(reach).collect();
        let gaps = self.settle(&reaches).1;
        self.parts.iter().enumerate().any(|(index, part)| {
            let has_gap =
                gaps.iter().any(|(own, gap)| *own == index && matches!(gap, Gap::Files(_)));
            has_gap && part.class > Class::Change && self.working_directories(part).next().is_none()
        })
    }

    fn settle(&self, reaches: &[Reach]) -> (Vec<Change>, Vec<(usize, Gap)>) {
        let may_change_any_file = |reach: &Reach| {
            matches!(reach, Reach::Builds | Reach::Settings(Some(_)) | Reach::Anything(_))
        };
        let mut unknown: Vec<usize> =
            (0..reaches.len()).filter(|index| may_change_any_file(&reaches[*index])).collect();
        unknown
            .extend(self.gaps.iter().filter(|gap| matches!(gap.1, Gap::Files(_))).map(|gap| gap.0));
        // What runs in the background may run last.
        unknown.extend(self.backgrounds.then_some(self.parts.len()));
        unknown.sort_unstable();
        let (changes, gaps) = order::settle(&self.changes, &unknown);
        (changes, [self.gaps.clone(), gaps].concat())
    }

    pub(crate) fn is_roots(&self, part: &Part) -> bool {
        part.privileged || self.home.as_deref() == Some("/root")
    }

    /// Where a part whose files are not known is saved.
    fn likely_places(&self, part: &Part) -> Vec<String> {
        self.working_directories(part).chain(self.is_roots(part).then(|| "/etc".into())).collect()
    }

    fn working_directories(&self, part: &Part) -> impl Iterator<Item = String> {
        // Nothing but its name speaks for a shell script that has not been read.
        let is_unread = |word: &String| {
            word.ends_with(".sh")
                && self
                    .unseen_scripts
                    .iter()
                    .any(|script| paths::basename(&script.path) == paths::basename(word))
        };
        let is_worth_it = part.is_risky() || part.words.iter().any(is_unread);
        let directories = part.directories.iter().flatten().filter(move |_| is_worth_it);
        directories.map(|directory| paths::fold(directory)).filter(|directory| {
            !paths::is_protected(directory, self.home.as_deref())
                && !matches("/tmp /var/tmp /proc/* /sys/* /dev/*", directory)
        })
    }
}
