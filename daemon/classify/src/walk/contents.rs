//! Follows known text into and out of files, so that a script that is written and then run is
//! judged by its content.

use super::{Walker, WriteMode};
use crate::{
    Class, Language, Subject, UnseenScript, paths, pattern::matches, rules::DUMPS, stream::Stream,
    word::Word,
};

/// Copying text is cheaper than walking it, so this many bytes count as one unit of work.
const BYTES_PER_WORK: usize = 16;
const MAX_UNSEEN_SCRIPTS: usize = 32;

impl Walker<'_> {
    /// Judges writing a stream to a file, and remembers the content in case the file is run.
    pub(super) fn write_stream(
        &mut self,
        part: usize,
        file: &Word,
        mode: WriteMode,
        stream: &Stream,
    ) {
        let earlier = if mode == WriteMode::Append { self.content(file) } else { None };
        if mode == WriteMode::Replace && is_blank(stream) {
            self.write(part, file, WriteMode::Truncate);
        } else {
            self.write(part, file, mode);
        }

        let Stream::Text(text) = stream else { return };
        let is_whole = text.is_known() && (mode != WriteMode::Append || earlier.is_some());
        let content = earlier.unwrap_or_default() + &text.text;
        for path in self.trackable_paths(file) {
            if file.glob || paths::discards_writes(&path) {
                continue;
            }
            self.add_work(content.len() / BYTES_PER_WORK);
            if self.is_out_of_work() {
                return;
            }
            if is_whole && path.starts_with('/') && !self.is_on_other_system {
                self.verdict.written_scripts.push((path.clone(), content.clone()));
            }
            self.note_new_content(part, &path, mode, text);
            self.history.contents.insert(path, content.clone());
        }
    }

    /// What the file holds, if this call or an earlier one wrote it. If the word may name several
    /// files, their contents are joined.
    pub(super) fn content(&mut self, file: &Word) -> Option<String> {
        let mut contents = Vec::new();
        for path in self.trackable_paths(file) {
            if let Some(content) = self.history.contents.get(&path) {
                contents.push(content.clone());
                if !self.verdict.written_texts_read.contains(content) {
                    self.verdict.written_texts_read.push(content.clone());
                }
            } else if let Some(content) = self.content_from_earlier_call(&path) {
                contents.push(content.clone());
                if !self.verdict.scripts_read.iter().any(|(listed, _)| *listed == path) {
                    self.verdict.scripts_read.push((path, content));
                }
            }
        }
        let content = contents.join("\n");
        if content.is_empty() {
            return None;
        }
        self.add_work(content.len() / BYTES_PER_WORK);
        if self.is_out_of_work() { None } else { Some(content) }
    }

    /// What a file that is run holds. One that may hold something else is listed in the verdict.
    pub(super) fn script(
        &mut self,
        part: usize,
        file: &Word,
        language: Option<Language>,
    ) -> Option<String> {
        let content = self.content(file);
        let is_rewritten = self.is_rewritten(file);
        self.verdict.runs_unlisted_file |= self.may_have_replaced(file);
        if content.is_none() || is_rewritten {
            self.note_unseen_script(part, file, language);
            self.note_code(part, file, language.unwrap_or(Language::Other));
        }
        content
    }

    fn note_unseen_script(&mut self, part: usize, file: &Word, language: Option<Language>) {
        let paths = if self.is_on_other_system { Vec::new() } else { self.trackable_paths(file) };
        self.verdict.runs_unlisted_file |= paths.is_empty();
        for path in paths {
            if self.history.has_written(&path) {
                let reason = format!("writes {path} and then runs it unseen");
                let is_hidden =
                    paths::ancestors(&path).any(|path| self.history.hidden.contains(path));
                if is_hidden && language == Some(Language::Shell) {
                    self.raise(part, Class::Opaque, reason);
                } else {
                    self.verdict.parts[part].raise_to_risky(reason);
                }
                self.verdict.runs_unlisted_file = true;
                continue;
            }
            let script = UnseenScript { path, language };
            if self.verdict.unseen_scripts.len() >= MAX_UNSEEN_SCRIPTS {
                self.verdict.parts[part].raise_to_risky("runs too many files to look at");
                self.verdict.runs_unlisted_file = true;
            } else if !self.verdict.unseen_scripts.contains(&script) {
                self.verdict.unseen_scripts.push(script);
            }
        }
    }

    /// Lists the files that a database client or an interpreter gets by option or as its input.
    pub(super) fn note_unseen_inputs(&mut self) {
        for stake in &self.verdict.stakes {
            let Subject::Code { paths, language } = &stake.subject else { continue };
            for path in paths {
                // A dump counts as a restore, whatever statements it holds.
                let language = (!matches(DUMPS, paths::basename(path))).then_some(*language);
                if !self.verdict.unseen_scripts.iter().any(|script| script.path == *path) {
                    self.verdict.unseen_scripts.push(UnseenScript { path: path.clone(), language });
                }
            }
        }
    }

    /// Whether the file was on the host already, so that the caller did not choose its words.
    pub(super) fn is_found_script(&mut self, file: &Word) -> bool {
        let is_found = |path: &String| self.context.found_scripts.contains(path);
        let paths = self.trackable_paths(file);
        paths.iter().any(is_found) && !paths.iter().any(|path| self.history.has_written(path))
    }

    /// What a file of statements holds, unless an earlier part may have put something else there.
    pub(super) fn current_content(&mut self, file: &Word) -> Option<String> {
        let is_found = |path: &String| self.context.found_scripts.contains(path);
        let is_stale = self.trackable_paths(file).iter().any(is_found)
            && (self.may_have_replaced(file) || self.is_rewritten(file));
        if is_stale { None } else { self.content(file) }
    }

    /// Whether an earlier part has written something unknown to the file.
    fn is_rewritten(&mut self, file: &Word) -> bool {
        self.trackable_paths(file)
            .iter()
            .any(|path| self.history.has_written(path) && !self.history.contents.contains_key(path))
    }

    fn content_from_earlier_call(&self, path: &str) -> Option<String> {
        if self.is_on_other_system {
            return None;
        }
        self.context.scripts?.get(path).cloned()
    }

    /// The stream that reading the file gives.
    pub(super) fn stream_from(&mut self, file: &Word) -> Stream {
        match self.current_content(file) {
            Some(content) => Stream::Text(Word::literal(content)),
            None => Stream::File(file.clone()),
        }
    }
}

/// Whether the stream is known to hold nothing but white space.
fn is_blank(stream: &Stream) -> bool {
    match stream {
        Stream::Text(text) => text.text.trim().is_empty(),
        Stream::File(file) => file.text == "/dev/null",
        _ => false,
    }
}
