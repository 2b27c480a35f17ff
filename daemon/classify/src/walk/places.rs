//! Works out which paths a word may name, given the directories that the shell may be in.

use super::{State, Walker, work::WORKING_DIRECTORY};
use crate::{Action, AffectedPath, Class, OpenedFile, paths, verdict::OverwriteLoss, word::Word};

/// No host has a longer path, and the bound keeps look-ups by ancestor cheap.
const MAX_PATH_BYTES: usize = 4096;
const MAX_FILES_SHOWN: usize = 100;

/// One path that a word may name.
pub struct Place {
    /// The path with any `..` left in, as the host should resolve it.
    pub unfolded: String,
    /// The folded path. It starts with `/?/` if its real start is not known.
    pub path: String,
    /// If this is false, only the last components of the path say anything.
    pub is_start_known: bool,
}

impl Place {
    fn known(unfolded: String) -> Self {
        Self { path: paths::fold(&unfolded), unfolded, is_start_known: true }
    }

    fn with_unknown_start(text: &str) -> Self {
        let last_components = text.rsplit("..").next().unwrap_or_default();
        let path = paths::fold(&format!("/?/{last_components}"));
        Self { unfolded: text.into(), path, is_start_known: false }
    }

    /// Resolves what follows the `~` of `~/a` or `~user/a`.
    pub fn under_home(after_tilde: &str, home: &str) -> Option<Self> {
        let user_end = after_tilde.find('/').unwrap_or(after_tilde.len());
        let (user, rest) = after_tilde.split_at(user_end);
        let unfolded = match user {
            "" => format!("{home}{rest}"),
            "root" => format!("/root{rest}"),
            _ if user.starts_with(char::is_alphabetic) => format!("/home/{user}{rest}"),
            _ => return None,
        };
        Some(Self::known(unfolded))
    }

    /// The path as a reason names it.
    pub fn shown(&self) -> &str {
        if self.is_start_known { &self.path } else { &self.unfolded }
    }

    /// Whether the path, which came from `word`, is known well enough to be remembered.
    pub fn is_trackable(&self, word: &Word) -> bool {
        self.is_start_known && word.is_known() && self.path.len() <= MAX_PATH_BYTES
    }
}

impl State {
    /// Every place that the word may name from here.
    pub fn places(&self, word: &Word, home: &str) -> Vec<Place> {
        let text = word.text.as_str();
        if let Some(after_tilde) = text.strip_prefix('~') {
            let place = Place::under_home(after_tilde, home);
            return vec![place.unwrap_or_else(|| Place::with_unknown_start(text))];
        }
        if text.starts_with('/') {
            return vec![Place::known(text.into())];
        }
        if !word.is_known() && text.starts_with(['$', '`', '(']) {
            return vec![Place::with_unknown_start(text)];
        }
        let mut places = Vec::new();
        for directory in self.directories.iter() {
            places.push(match directory {
                Some(known) => Place::known(format!("{}/{text}", known.trim_end_matches('/'))),
                None => Place::with_unknown_start(text),
            });
        }
        places
    }
}

impl Walker<'_> {
    /// Every place that the word may name at this point of the walk.
    pub(super) fn places(&mut self, word: &Word) -> Vec<Place> {
        self.check_home(word);
        let places = self.state.places(word, self.home());
        self.add_work(places.len());
        places
    }

    /// The folded paths that the word may name, leaving out those that are not fully known.
    pub(super) fn trackable_paths(&mut self, word: &Word) -> Vec<String> {
        let places = self.places(word).into_iter();
        places.filter(|place| place.is_trackable(word)).map(|place| place.path).collect()
    }

    pub(super) fn change_directory(&mut self, directory: &Word) {
        self.check_home(directory);
        let outlines = self.outline_directory(directory);
        self.state.change_directory(directory, self.home());
        self.state.set_outlines(WORKING_DIRECTORY, outlines);
    }

    fn check_home(&mut self, path: &Word) {
        if self.has_changed_home && (path.text == "~" || path.text.starts_with("~/")) {
            self.add_finding(
                Class::Opaque,
                "uses the home directory after changing HOME or the user",
            )
            .names_its_places = true;
        }
    }

    pub(super) fn note_shown(&mut self, file: &Word) {
        if file.is_known() && !file.text.starts_with('-') && !self.is_on_other_system {
            let places = self.state.places(file, self.home()).into_iter();
            let known =
                places.filter(|place| place.is_trackable(file) && place.unfolded.starts_with('/'));
            let files = known.map(|place| OpenedFile { path: place.unfolded, glob: file.glob });
            let room = MAX_FILES_SHOWN.saturating_sub(self.verdict.files_shown.len());
            self.verdict.files_shown.extend(files.take(room));
        }
    }

    pub(super) fn note_opened_as_root(&mut self, file: &Word) {
        for place in self.places(file) {
            let is_known = file.is_known() && place.is_start_known && !self.is_on_other_system;
            match &mut self.verdict.opened_as_root {
                Some(opened) if is_known && place.unfolded.starts_with('/') => {
                    opened.push(OpenedFile { path: place.unfolded, glob: file.glob });
                }
                _ => self.verdict.opened_as_root = None,
            }
        }
    }

    /// Lists the place in the verdict for the caller to look up, if the host could resolve it.
    pub(super) fn add_affected_path(
        &mut self,
        part: usize,
        word: &Word,
        place: &Place,
        action: Action,
        loss: OverwriteLoss,
    ) {
        if !place.is_start_known
            || !word.is_known()
            || self.is_on_other_system
            || place.unfolded.len() > MAX_PATH_BYTES
        {
            return;
        }
        // The host resolves a relative path from the login's home.
        let path = match place.unfolded.strip_prefix('~') {
            Some("" | "/") => ".",
            Some(below_home) => below_home.trim_start_matches('/'),
            None => &place.unfolded,
        };
        let affected = AffectedPath {
            path: path.into(),
            action,
            glob: word.glob,
            is_first_write: self.is_as_the_host_shows(place),
            is_guess: false,
            part,
            loss,
            replaces_entry: false,
            presumed_loss: None,
        };
        self.verdict.targets.push(affected);
    }
}
