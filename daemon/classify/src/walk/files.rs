//! Judges what happens to files: deletes, writes, moves, and reads of what is already gone.

use std::collections::{HashMap, HashSet};

use super::{Walker, state::Place};
use crate::{
    Action, Class, Target, paths,
    verdict::Loses,
    word::{Certainty, Stream, Word},
};

/// No host has a longer path, and the bound keeps look-ups by ancestor cheap.
const MAX_PATH_BYTES: usize = 4096;

/// What a call has done to files so far. It lasts from one entry of a batch to the next.
#[derive(Default)]
pub struct Ledger {
    /// Deleted or moved away.
    gone: HashSet<String>,
    /// Those of `gone` that any build may have made again.
    rebuildable: Vec<String>,
    backed_up: HashSet<String>,
    /// Where something that matters was moved to, and every directory above such a place.
    moved_to: HashSet<String>,
    above_moved: HashSet<String>,
    /// Links that the host cannot show yet.
    links: HashSet<String>,
    /// The text last written to each file.
    contents: HashMap<String, String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Write {
    /// Adds to it, edits it or creates it, so that what was there is not simply lost.
    Append,
    Replace,
    /// Replaces files all through it, if it is a directory.
    ReplaceTree,
    /// Empties it.
    Truncate,
}

impl Walker<'_> {
    pub(super) fn places(&mut self, word: &Word) -> Vec<Place> {
        self.check_home(word);
        let places = self.state.places(word, self.home());
        self.spend(places.len());
        places
    }

    fn is_protected(&self, place: &Place) -> bool {
        place.is_anchored
            && (paths::is_protected(&place.path, self.context.home)
                || paths::is_data_store(&place.path))
    }

    fn raise(&mut self, part: usize, class: Class, reason: String) {
        self.verdict.parts[part].raise(class, reason);
    }

    fn raise_gravely(&mut self, part: usize, reason: String) {
        self.verdict.parts[part].grave = true;
        self.raise(part, Class::Final, reason);
    }

    fn ask_host(&mut self, part: usize, word: &Word, place: &Place, action: Action, loses: Loses) {
        if place.is_anchored
            && word.is_known()
            && !self.is_elsewhere
            && place.unfolded.len() <= MAX_PATH_BYTES
        {
            let path = match place.unfolded.strip_prefix('~') {
                Some("" | "/") => ".",
                Some(below_home) => below_home.trim_start_matches('/'),
                None => &place.unfolded,
            };
            self.verdict.targets.push(Target {
                path: path.into(),
                action,
                glob: word.glob,
                part,
                loses,
            });
        }
    }

    pub(super) fn delete(&mut self, part: usize, word: &Word, recursive: bool) {
        for place in self.places(word) {
            let shown = shown(&place);
            let is_disposable = !word.is_wild() && paths::is_disposable(&place.path);
            let is_expanded = (word.certainty != Certainty::Literal && !word.is_found)
                || word.glob
                || word.text.contains(['$', '`']);
            let emptied = place.path.trim_end_matches(['*', '.']);
            if recursive
                && place.is_anchored
                && (self.is_protected(&place)
                    || (word.glob && paths::is_protected(emptied, self.context.home)))
            {
                self.raise_gravely(part, format!("deletes {shown} recursively"));
            } else if recursive && is_expanded {
                let reading = word.if_empty.as_ref().filter(|(_, rest)| !rest.is_empty());
                self.verdict.parts[part].grave |= reading.is_some_and(|(_, rest)| {
                    rest.starts_with('/') && paths::is_protected(rest.trim_end_matches('*'), None)
                });
                let doubt = reading
                    .map_or("the host decides what that expands to".into(), |(name, rest)| {
                        format!("if {name} is empty this is {rest}")
                    });
                self.raise(part, Class::Final, format!("deletes {shown} recursively; {doubt}"));
            } else if recursive && !place.is_anchored && !is_disposable {
                self.raise(
                    part,
                    Class::Final,
                    format!("deletes {shown} recursively, in a directory that is not known"),
                );
            } else if self.leads_through_new_link(word, &place) {
                let class = if recursive { Class::Final } else { Class::Destructive };
                self.raise(
                    part,
                    class,
                    format!("deletes {shown} through a link that the same call makes"),
                );
            } else if self.holds_moved(&place) {
                self.raise(
                    part,
                    Class::Destructive,
                    format!("deletes {shown}, with what the same call moved there"),
                );
            } else {
                let class = if is_disposable { Class::Change } else { Class::Destructive };
                self.raise(
                    part,
                    class,
                    format!("deletes {shown}{}", if recursive { " recursively" } else { "" }),
                );
            }
            self.ask_host(
                part,
                word,
                &place,
                if recursive { Action::DeleteTree } else { Action::Delete },
                Loses::Nothing,
            );
            self.record_gone(word, place);
        }
    }

    fn leads_through_new_link(&self, word: &Word, place: &Place) -> bool {
        let follows_last = word.text.ends_with('/') || word.text.ends_with("/.");
        let mut passed = ancestors(&place.path).skip(usize::from(!follows_last));
        passed.any(|path| self.ledger.links.contains(path))
    }

    fn holds_moved(&self, place: &Place) -> bool {
        self.ledger.above_moved.contains(place.path.trim_end_matches("/*"))
            || ancestors(&place.path).any(|path| self.ledger.moved_to.contains(path))
    }

    pub(super) fn record_link(&mut self, link: &Word) {
        let paths = self.tracked_paths(link);
        self.ledger.links.extend(paths);
    }

    /// What is moved to a temporary directory does not become disposable.
    pub(super) fn record_move(&mut self, source: &Word, destination: &Word) {
        if self.places(source).iter().all(|place| paths::is_disposable(&place.path)) {
            return;
        }
        for path in self.tracked_paths(destination) {
            if paths::is_disposable(&path) && self.spend(path.len()) {
                self.ledger.above_moved.extend(ancestors(&path).map(String::from));
                self.ledger.moved_to.insert(path);
            }
        }
    }

    /// The source of a move.
    pub(super) fn move_away(&mut self, part: usize, word: &Word) {
        for place in self.places(word) {
            let emptied = place.path.trim_end_matches('*');
            if self.is_protected(&place) || (word.glob && emptied == "/") {
                self.raise_gravely(part, format!("moves {} away", shown(&place)));
            } else if let Some(why) = paths::sensitivity(&place.path) {
                self.raise(
                    part,
                    Class::Destructive,
                    format!("moves away {}, {why}", shown(&place)),
                );
            } else if ancestors(&place.path).any(paths::is_data_store) {
                self.raise(
                    part,
                    Class::Destructive,
                    format!("moves {} out from under its server", shown(&place)),
                );
            }
            self.record_gone(word, place);
        }
    }

    fn record_gone(&mut self, word: &Word, place: Place) {
        if Self::can_track(word, &place) {
            if paths::is_disposable(&place.path) {
                self.ledger.rebuildable.push(place.path.clone());
            }
            self.ledger.gone.insert(place.path);
        }
    }

    fn can_track(word: &Word, place: &Place) -> bool {
        place.is_anchored && word.is_known() && place.path.len() <= MAX_PATH_BYTES
    }

    /// The places that a word may name, where those are known.
    fn tracked_paths(&mut self, word: &Word) -> Vec<String> {
        self.places(word)
            .into_iter()
            .filter(|place| Self::can_track(word, place))
            .map(|place| place.path)
            .collect()
    }

    /// A redirection has no part until it turns out to matter.
    pub(super) fn read_file(&mut self, part: Option<usize>, word: &Word) {
        if self.ledger.gone.is_empty() {
            return;
        }
        for path in self.tracked_paths(word) {
            if ancestors(&path).any(|ancestor| self.ledger.gone.contains(ancestor)) {
                let part = part.unwrap_or_else(|| self.new_part());
                self.raise(
                    part,
                    Class::Final,
                    format!("reads {path} after the same call removed it"),
                );
            }
        }
    }

    /// Something is put at this path, so reading it makes sense again.
    pub(super) fn recreate(&mut self, word: &Word) {
        if !self.ledger.gone.is_empty() {
            for path in self.tracked_paths(word) {
                for ancestor in ancestors(&path) {
                    self.ledger.gone.remove(ancestor);
                }
            }
        }
    }

    pub(super) fn recreate_under(&mut self, directory: &Word) {
        for path in self.tracked_paths(directory) {
            if self.spend(self.ledger.gone.len()) {
                self.ledger.gone.retain(|gone| !gone.starts_with(&path));
            }
        }
    }

    /// A program ran that may have built again what was cleaned away.
    pub(super) fn rebuild(&mut self) {
        for path in self.ledger.rebuildable.drain(..) {
            self.ledger.gone.remove(&path);
        }
    }

    pub(super) fn record_backup(&mut self, word: &Word) {
        let paths = self.tracked_paths(word);
        self.ledger.backed_up.extend(paths);
    }

    pub(super) fn write(&mut self, part: usize, word: &Word, how: Write) {
        for place in self.places(word) {
            if place.is_anchored
                && (paths::is_sink(&place.path) || (place.path == "/dev/fd/63" && !word.is_known()))
            {
                continue;
            }
            self.judge_write(part, word, &place, self.unless_saved(&place, how));
            self.ask_about_write(part, word, &place, how);
        }
        self.recreate(word);
    }

    /// Replacing what was copied or moved aside loses nothing.
    fn unless_saved(&self, place: &Place, how: Write) -> Write {
        let is_saved =
            self.ledger.gone.contains(&place.path) || self.ledger.backed_up.contains(&place.path);
        if is_saved && how != Write::Truncate { Write::Append } else { how }
    }

    pub(super) fn ask_about_write(&mut self, part: usize, word: &Word, place: &Place, how: Write) {
        let loses = match self.unless_saved(place, how) {
            Write::Append => Loses::Nothing,
            Write::Replace | Write::Truncate => Loses::File,
            Write::ReplaceTree => Loses::FileOrTree,
        };
        let is_device = place.path.starts_with("/dev/") && !place.path.starts_with("/dev/shm/");
        if self.verdict.parts[part].class < Class::Final && !word.glob && !is_device {
            self.ask_host(part, word, place, Action::Overwrite, loses);
        }
    }

    fn judge_write(&mut self, part: usize, word: &Word, place: &Place, how: Write) {
        let (path, shown) = (&place.path, shown(place));
        let is_expendable =
            (!word.is_wild() && paths::is_disposable(path)) || paths::is_build_log(path);
        let is_named_by_expansion = word.if_empty.as_ref().is_some_and(|(_, rest)| {
            rest.is_empty() || (rest.ends_with('/') && !rest.starts_with("/tmp/"))
        });
        match (paths::judge_write(path, self.context.home), how) {
            (Some((Class::Final, reason)), _) if paths::is_disk(path) => {
                self.raise_gravely(part, reason)
            }
            (Some((class, reason)), _) => self.raise(part, class, reason.replace("/?/", "")),
            _ if is_expendable || how == Write::Append => {
                self.raise(part, Class::Change, format!("writes {shown}"))
            }
            (_, Write::Truncate) => {
                self.raise(part, Class::Destructive, format!("empties {shown}"))
            }
            _ if paths::is_likely_precious(path) || word.glob || word.is_found => {
                self.raise(part, Class::Destructive, format!("overwrites {shown} with no backup"));
            }
            _ if is_named_by_expansion || (!place.is_anchored && word.is_known()) => {
                self.raise(
                    part,
                    Class::Opaque,
                    format!("overwrites {shown}, and there is no telling where that is"),
                );
            }
            _ => self.raise(part, Class::Change, format!("writes {shown}")),
        }
    }

    /// Writes a stream to a file, and remembers the content in case the file is run.
    pub(super) fn write_stream(&mut self, part: usize, word: &Word, how: Write, stream: &Stream) {
        let is_empty = match stream {
            Stream::Text(text) => text.text.trim().is_empty(),
            Stream::File(file) => file.text == "/dev/null",
            _ => false,
        };
        let earlier = if how == Write::Append { self.content(word) } else { None };
        self.write(
            part,
            word,
            if is_empty && how == Write::Replace { Write::Truncate } else { how },
        );
        let Stream::Text(text) = stream else { return };
        let is_whole = text.is_known() && (how != Write::Append || earlier.is_some());
        let content = earlier.unwrap_or_default() + &text.text;
        for path in self.tracked_paths(word) {
            if !paths::is_sink(&path) && !word.glob && self.spend(content.len() / 16) {
                if is_whole && path.starts_with('/') && !self.is_elsewhere {
                    self.verdict.written_scripts.push((path.clone(), content.clone()));
                }
                self.ledger.contents.insert(path, content.clone());
            }
        }
    }

    /// What this file holds, if this call or this session wrote it.
    pub(super) fn content(&mut self, word: &Word) -> Option<String> {
        let paths = self.tracked_paths(word);
        let content =
            paths.iter().filter_map(|path| self.content_at(path)).collect::<Vec<_>>().join("\n");
        for path in paths {
            let is_listed = self.verdict.scripts_read.iter().any(|(listed, _)| *listed == path);
            if !is_listed
                && !self.ledger.contents.contains_key(&path)
                && let Some(earlier) = self.content_at(&path).map(str::to_owned)
            {
                self.verdict.scripts_read.push((path, earlier));
            }
        }
        (!content.is_empty() && self.spend(content.len() / 16)).then_some(content)
    }

    pub(super) fn stream_from(&mut self, file: &Word) -> Stream {
        self.content(file).map_or_else(
            || Stream::File(file.clone()),
            |content| Stream::Text(Word::literal(content)),
        )
    }

    fn content_at(&self, path: &str) -> Option<&str> {
        let written_now = self.ledger.contents.get(path);
        written_now
            .or_else(|| self.context.scripts.filter(|_| !self.is_elsewhere)?.get(path))
            .map(String::as_str)
    }
}

fn shown(place: &Place) -> &str {
    if place.is_anchored { &place.path } else { &place.unfolded }
}

/// The path itself, then each directory above it, up to a depth that no real path exceeds.
fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| path.rsplit_once('/').map(|(parent, _)| parent))
        .take(64)
}
