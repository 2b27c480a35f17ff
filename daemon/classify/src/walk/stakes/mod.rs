//! Notes what a text puts at stake. Nothing here changes how the text is judged.

mod git;
mod packages;
mod statements;
mod trees;

use super::{Call, Walker, WriteMode, call::ENVIRONMENT_SCRIPTS};
use crate::{
    Language, PathPattern, Stake, Subject,
    args::{Args, Flag},
    pattern::matches,
    word::Word,
};

const MAX_STAKES: usize = 32;
const UNKNOWN_DIRECTORY: &str = "the text does not tell in which directory it runs";

/// Why a command is not checked.
type Reason = String;

/// Looks at one run of one program.
pub fn note(call: &mut Call) {
    if call.walker.is_on_other_system {
        return;
    }
    let subjects = match call.name() {
        "git" => git::subjects(call),
        "apt" | "apt-get" | "dnf" | "dnf5" | "yum" => packages::subjects(call),
        "find" => trees::find(call),
        "xargs" => Ok(trees::xargs(call)),
        "chown" | "chgrp" | "chmod" => trees::attributes(call),
        _ => return statements::note(call),
    };
    let not_checked = |reason| vec![Subject::NotChecked { program: call.name().into(), reason }];
    for subject in subjects.unwrap_or_else(not_checked) {
        call.walker.add_stake(call.part, subject);
    }
}

impl Walker<'_> {
    fn add_stake(&mut self, part: usize, subject: Subject) {
        let stakes = &mut self.verdict.stakes;
        if stakes.len() < MAX_STAKES && !stakes.iter().any(|stake| stake.subject == subject) {
            stakes.push(Stake { subject, part });
        }
    }

    /// The file is run, or given to a database.
    pub(super) fn note_code(&mut self, part: usize, file: &Word, language: Language) {
        if self.is_on_other_system || matches(ENVIRONMENT_SCRIPTS, &file.text) {
            return;
        }
        let not_checked = |reason: &str| Subject::NotChecked {
            program: file.text.clone(),
            reason: reason.into(),
        };
        let paths = self.host_paths(file).unwrap_or_default();
        let subject = if paths.is_empty() || file.glob {
            not_checked("the text does not tell which file that is")
        } else if paths.iter().any(|path| self.history.contents.contains_key(path)) {
            // The call itself shows what it writes there.
            return;
        } else if paths.iter().any(|path| self.history.has_written(path)) {
            not_checked("the call writes it first")
        } else if self.verdict.scripts_read.iter().any(|(path, _)| paths.contains(path)) {
            // The verdict rests on it, so it is shown already.
            return;
        } else {
            Subject::Code { paths, language }
        };
        self.add_stake(part, subject);
    }

    /// The text is written to the file at this folded path.
    pub(super) fn note_new_content(
        &mut self,
        part: usize,
        path: &str,
        mode: WriteMode,
        new: &Word,
    ) {
        if self.is_on_other_system || !path.starts_with('/') {
            return;
        }
        for stake in &mut self.verdict.stakes {
            if let Subject::NewContent { path: earlier, text, is_exact } = &mut stake.subject
                && earlier == path
            {
                if mode != WriteMode::Append {
                    (*text, *is_exact) = (String::new(), true);
                }
                text.push_str(&new.text);
                *is_exact &= new.is_exact();
                return;
            }
        }
        if mode != WriteMode::Append && !new.text.trim().is_empty() {
            let (path, text) = (path.to_owned(), new.text.clone());
            self.add_stake(part, Subject::NewContent { path, text, is_exact: new.is_exact() });
        }
    }

    /// Each absolute path that the word may name, or `None` if one of them is not known.
    fn host_paths(&self, word: &Word) -> Option<Vec<String>> {
        paths_from(&self.state, word, self.home())
    }

    /// Fails if the text has set one of these variables, which a probe would not have.
    fn check_variables(&self, names: &str) -> Result<(), Reason> {
        match self.verdict.variables_set.iter().find(|name| matches(names, name)) {
            Some(name) => Err(format!("{name} is set")),
            None => Ok(()),
        }
    }
}

fn paths_from(state: &super::State, word: &Word, home: &str) -> Option<Vec<String>> {
    let known = |place: super::places::Place| {
        (place.is_trackable(word) && place.path.starts_with('/')).then_some(place.path)
    };
    state.places(word, home).into_iter().map(known).collect()
}

/// Fails unless each option is one of these.
fn check_options(args: &Args, listed: &str) -> Result<(), Reason> {
    match args.flags.iter().find(|flag| !matches(listed, &flag.name)) {
        Some(Flag { name, .. }) => Err(format!("the preview does not know the option {name}")),
        None => Ok(()),
    }
}

fn known_text(word: &Word) -> Result<String, Reason> {
    if word.is_known() && !word.text.starts_with('~') && !word.text.contains('\n') {
        Ok(word.text.clone())
    } else {
        Err(format!("only the host knows what {} stands for", word.text))
    }
}

/// The paths as a program is given them.
fn patterns(call: &Call, words: &[Word]) -> Result<Vec<PathPattern>, Reason> {
    let pattern = |word: &Word| {
        let text = match word.text.strip_prefix('~') {
            Some(rest)
                if (rest.is_empty() || rest.starts_with('/')) && !call.walker.has_changed_home =>
            {
                format!("{}{rest}", call.walker.home())
            }
            _ => word.text.clone(),
        };
        Ok(PathPattern { text: known_text(&word.with_text(text))?, glob: word.glob })
    };
    words.iter().map(pattern).collect()
}

/// A name that a probe cannot take for an option.
fn known_name(word: &Word) -> Result<String, Reason> {
    if word.text.starts_with('-') {
        return Err(format!("{} could be taken for an option", word.text));
    }
    known_text(word)
}
