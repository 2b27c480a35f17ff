//! Lists the paths that the text changes, and notes where that list falls short.

use super::{Walker, expand::PROCESS_SUBSTITUTION_PATH};
use crate::{
    PathPattern, Touch, Touched, paths,
    pattern::matches,
    touched::{UNKNOWN_PATHS, is_virtual},
    word::Word,
};

/// More than this are not worth saving one by one.
const MAX_TOUCHED: usize = 500;

impl Walker<'_> {
    /// `source` is given for a copy, move or link that goes inside `word` if that is a directory.
    pub(super) fn touch(&mut self, part: usize, word: &Word, how: Touch, source: Option<&Word>) {
        if word.text == PROCESS_SUBSTITUTION_PATH || paths::discards_writes(&word.text) {
            return;
        }
        let sources = match source {
            Some(source) if source.glob => {
                let patterns = self.patterns(source);
                if patterns.iter().any(|pattern| self.may_match_new_name(pattern, part)) {
                    self.changes_unknown(UNKNOWN_PATHS);
                }
                patterns.into_iter().map(Some).collect()
            }
            Some(source) => {
                if !source.is_known() {
                    self.changes_unknown(UNKNOWN_PATHS);
                }
                // Only its last name counts.
                vec![Some(PathPattern { text: source.text.clone(), glob: false })]
            }
            None => vec![None],
        };
        for path in self.patterns(word) {
            if is_virtual(&path.text) {
                self.changes_unknown("it writes to a device or to the kernel");
                continue;
            }
            if self.may_pass_new_link(&path, how) {
                self.changes_unknown("it goes through a name that it moves or links first");
            }
            for source in &sources {
                let privileged = self.verdict.parts[part].privileged;
                let source = source.clone();
                self.verdict.touched.push(Touched {
                    path: path.clone(),
                    how,
                    source,
                    privileged,
                    part,
                });
            }
        }
    }

    /// The first reason is kept.
    pub(super) fn changes_unknown(&mut self, reason: &'static str) {
        self.verdict.unknown_changes.get_or_insert(reason);
    }

    /// The places that the word may name, if the host can find all of them beforehand.
    fn patterns(&mut self, word: &Word) -> Vec<PathPattern> {
        if self.is_on_other_system {
            self.changes_unknown("it changes files in a container or on another host");
            return Vec::new();
        }
        let mut patterns = Vec::new();
        for place in self.state.places(word, self.home()) {
            // Once the quotes are gone, a bracket that was quoted cannot be told from one that was not.
            let is_clear = !word.glob || !place.unfolded.contains(['[', '\\']);
            let is_known = word.is_known() && place.is_start_known && !word.is_find_result;
            if is_known && is_clear && self.verdict.touched.len() < MAX_TOUCHED {
                // `cd` applies a `..` before it follows links, and any other program after.
                let text = match place.unfolded.strip_suffix(&word.text) {
                    Some(directory) if directory.contains("/..") => {
                        format!("{}/{}", paths::fold(directory), word.text)
                    }
                    _ => place.unfolded,
                };
                patterns.push(PathPattern { text, glob: word.glob });
            } else {
                self.changes_unknown(UNKNOWN_PATHS);
            }
        }
        patterns
    }

    /// Whether the glob may match something that an earlier part has put there.
    fn may_match_new_name(&self, glob: &PathPattern, part: usize) -> bool {
        let glob = paths::fold(&glob.text).replace(['?', ' ', '|'], "*");
        let directory = glob.rsplit_once('/').map_or("", |(directory, _)| directory);
        self.verdict.touched.iter().filter(|earlier| earlier.part != part).any(|earlier| {
            let path = paths::fold(&earlier.path.text);
            let is_removal = earlier.how == Touch::Moved;
            !is_removal
                && (matches(&glob, &path)
                    || (earlier.source.is_some() && matches(directory, &path)))
        })
    }

    /// Whether the path may lead elsewhere when it is changed than it did before the text started.
    fn may_pass_new_link(&self, path: &PathPattern, how: Touch) -> bool {
        let follows_last_link = matches!(how, Touch::Written | Touch::Appended);
        let path = paths::fold(&path.text);
        self.new_names.iter().any(|name| match path.strip_prefix(name) {
            Some("") => follows_last_link,
            Some(rest) => rest.starts_with('/'),
            None => false,
        })
    }
}
