//! What is known of the paths that a word stands for, when its value is not known in full.
//!
//! None of this bears on a class. It only narrows down where a text works.

use std::rc::Rc;

use super::Walker;
use crate::{
    paths::basename,
    pattern::matches,
    word::{Spread, Word},
};

/// A word with more readings than this is not known.
pub const MAX_OUTLINES: usize = 64;
const MAX_OUTLINE_BYTES: usize = 4096;

/// Expansions that give a name which no earlier run gave.
const FRESH: &str = "$$ $RANDOM $BASHPID $(uuidgen) $(date*%s* $(date*%S* $(date*%T* $(date*%N*";
/// Expansions that give a number or a plain name.
const STAMPS: &str = "$(date* $((* $(hostname* $(whoami) $(uname* $(id* $(seq* $(nproc) $(arch) \
    $USER $LOGNAME $HOSTNAME $UID $EUID $PPID $! $? $#";

/// One reading of a word.
#[derive(Clone, Default)]
pub struct Outline {
    pub text: String,
    pub glob: bool,
    pub kind: Kind,
}

/// How an outline's text relates to the real paths, from the best known to the least.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// It is the path, or a glob for files that exist.
    #[default]
    Named,
    /// A wildcard stands for a date or the like, so the name may be new.
    Stamped,
    /// A wildcard stands for part of any name, so the name may be new.
    Built,
    /// A wildcard stands for a time or a process's id, so the name is new.
    Fresh,
    /// The paths are somewhere in this directory.
    Within,
    /// `find` finds them from here, with these tests if they are known.
    Found(Option<Rc<Vec<String>>>),
    Unknown,
}

impl Outline {
    pub fn new(text: &str, kind: Kind) -> Self {
        Self { text: text.into(), glob: false, kind }
    }

    fn wildcard(kind: Kind) -> Self {
        Self { text: "*".into(), glob: true, kind }
    }

    pub fn unknown() -> Self {
        Self::new("", Kind::Unknown)
    }

    /// The deepest directory that holds all of the paths and is no glob.
    pub fn directory(&self) -> Self {
        let end = if self.glob { self.text.find(['*', '?', '[']) } else { None };
        let known = &self.text[..end.unwrap_or(self.text.len())];
        let directory = known.rfind('/').map_or("", |slash| &known[..slash.max(1)]);
        Self::new(directory, Kind::Within)
    }

    /// Takes the text for a directory, in which the paths lie.
    pub fn searched(self, kind: Kind) -> Self {
        match self.kind {
            Kind::Named => Self { kind, ..self },
            Kind::Stamped | Kind::Built | Kind::Fresh => self.directory(),
            Kind::Found(_) => Self { kind: Kind::Found(None), ..self },
            Kind::Within | Kind::Unknown => self,
        }
    }

    /// The outline of a word that goes on with `next`.
    pub fn join(&self, next: &Self) -> Self {
        let is_empty = |outline: &Self| outline.text.is_empty() && outline.kind == Kind::Named;
        if is_empty(next) {
            return self.clone();
        }
        if is_empty(self) {
            return next.clone();
        }
        let may_climb = self.kind.clone().max(next.kind.clone()) >= Kind::Fresh
            && next.text.split('/').any(|name| name == "..");
        if may_climb || self.text.len() > MAX_OUTLINE_BYTES {
            return Self::unknown();
        }
        if self.kind >= Kind::Within {
            return self.clone().searched(Kind::Within);
        }
        if next.kind == Kind::Unknown && !self.text.ends_with('/') {
            return self.join(&Self::wildcard(Kind::Built));
        }
        if next.kind >= Kind::Within {
            return self.directory();
        }
        let glob = self.glob || next.glob;
        let as_glob = |outline: &Self| match glob && !outline.glob {
            true => outline.text.replace(['[', '\\'], "?"),
            false => outline.text.clone(),
        };
        let text = (as_glob(self) + &as_glob(next)).replace("//", "/");
        Self { text, glob, kind: self.kind.clone().max(next.kind.clone()) }
    }

    /// What is left of a name whose end is cut off or rewritten, as by `${file%.txt}`.
    pub fn with_other_ending(&self) -> Self {
        if self.kind >= Kind::Within {
            return self.clone().searched(Kind::Within);
        }
        self.directory()
    }

    fn last_name(&self) -> Self {
        match self.kind {
            Kind::Named if !self.glob => Self::new(basename(&self.text), Kind::Named),
            _ => Self::new("", Kind::Within),
        }
    }
}

impl Walker<'_> {
    /// Every reading of the word. They may be relative.
    pub(super) fn outlines(&mut self, word: &Word) -> Vec<Outline> {
        if word.text.len() > MAX_OUTLINE_BYTES {
            return vec![Outline::unknown()];
        }
        let mut outlines = vec![Outline::default()];
        let mut rest = word.text.as_str();
        while !rest.is_empty() {
            let (length, pieces) = self.first_piece(word, rest);
            self.outline_work += outlines.len() * pieces.len();
            if outlines.len() * pieces.len() > MAX_OUTLINES
                || self.outline_work > super::MAX_WORK / 64
            {
                return vec![Outline::unknown()];
            }
            let is_whole = length == word.text.len();
            let mut longer = Vec::new();
            for start in &outlines {
                for piece in &pieces {
                    let mut joined = start.join(piece);
                    // More text around a name that a glob matched makes another name.
                    let is_loop_value = piece.glob
                        && piece.kind == Kind::Named
                        && rest.starts_with('$')
                        && !is_whole;
                    if is_loop_value || (piece.glob && word.spread == Spread::BuiltOnMatch) {
                        joined.kind = joined.kind.max(Kind::Built);
                    }
                    longer.push(joined);
                }
            }
            outlines = longer;
            rest = &rest[length..];
        }
        outlines
    }

    /// The length and the readings of the expansion or the plain text with which `rest` starts.
    fn first_piece(&self, word: &Word, rest: &str) -> (usize, Vec<Outline>) {
        let mut end = rest.len();
        if let Some((stand_in, outlines)) = self.stand_in.as_deref() {
            match rest.find(stand_in.as_str()) {
                Some(0) => return (stand_in.len(), outlines.clone()),
                Some(start) => end = start,
                None => {}
            }
        }
        if !word.is_known() {
            match rest[..end].find(['$', '`', '…']) {
                Some(0) => {
                    let length = expansion_length(rest);
                    return (length, self.expansion_outlines(&rest[..length]));
                }
                Some(start) => end = start,
                // Such a word only describes its value, as `(its input)` does.
                None if end == word.text.len() && word.is_arbitrary() => {
                    return (end, vec![Outline::unknown()]);
                }
                None => {}
            }
        }
        (end, vec![plain_outline(word, &rest[..end])])
    }

    fn expansion_outlines(&self, expansion: &str) -> Vec<Outline> {
        if let Some(outlines) = self.state.outlines(expansion) {
            return outlines.to_vec();
        }
        let command = match expansion.strip_prefix('`') {
            Some(command) => format!("$({})", command.trim_end_matches('`')),
            None => expansion.to_owned(),
        };
        let is_other_time = matches("*-d*|*-r*", &command.replace("%m-", "").replace("-%", ""));
        if matches(FRESH, &command) && !is_other_time {
            return vec![Outline::wildcard(Kind::Fresh)];
        }
        if matches(STAMPS, &command) && !command.contains('/') {
            return vec![Outline::wildcard(Kind::Stamped)];
        }
        if let Some(arguments) = command.strip_prefix("$(basename ") {
            let variable =
                arguments.trim_end_matches(')').trim_matches('"').trim_start_matches('$');
            return self.variable_outlines(variable).iter().map(Outline::last_name).collect();
        }
        let inside = expansion.trim_start_matches(['$', '{']).trim_end_matches('}');
        let is_in_name = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '@');
        let (name, operator) =
            inside.split_at(inside.find(|c| !is_in_name(c)).unwrap_or(inside.len()));
        let values = self.variable_outlines(name).into_iter();
        let change = |value: Outline| match operator {
            "" => value,
            "##*/" => value.last_name(),
            _ if matches(":?*|:-*", operator) && !value.text.is_empty() => value,
            _ if operator.starts_with('%') && !operator.contains('/') => value.with_other_ending(),
            _ if value.kind < Kind::Within && !value.text.contains('/') => value.directory(),
            _ => Outline::unknown(),
        };
        values.map(change).collect()
    }

    pub(super) fn variable_outlines(&self, name: &str) -> Vec<Outline> {
        let is_argument = name.parse::<u8>().is_ok();
        if let Some(outlines) = self.state.outlines(if is_argument { "@" } else { name }) {
            return outlines.to_vec();
        }
        match self.state.variable(name) {
            Some(value) if value.is_known() => vec![plain_outline(value, &value.text)],
            // Arithmetic leaves a number.
            Some(value) if !value.is_arbitrary() => vec![Outline::wildcard(Kind::Stamped)],
            _ if name == "HOME" => vec![Outline::new("~", Kind::Named)],
            _ => vec![Outline::unknown()],
        }
    }

    /// Remembers that a variable holds one of these words.
    pub(super) fn outline_variable(&mut self, name: &str, values: &[Word]) {
        let outlines = values.iter().flat_map(|value| self.outlines(value)).collect();
        self.state.set_outlines(name, outlines);
    }
}

/// The outline of a piece of the word that holds no expansion.
fn plain_outline(word: &Word, text: &str) -> Outline {
    if word.spread == Spread::RangeEnd && text.contains(|letter: char| letter.is_ascii_digit()) {
        let mut text = text.replace(|letter: char| letter.is_ascii_digit(), "*");
        while text.contains("**") {
            text = text.replace("**", "*");
        }
        return Outline { text, glob: true, kind: Kind::Stamped };
    }
    let glob = (word.glob || word.spread != Spread::One) && text.contains(['*', '?', '[']);
    let text = match glob {
        // A bracket may be a character, or the start of a set.
        true if word.has_quoted_bracket => without_brackets(text),
        true => text.replace('\\', "?"),
        false => text.to_owned(),
    };
    Outline { text, glob, kind: Kind::Named }
}

fn without_brackets(text: &str) -> String {
    let names = text.split('/').map(|name| match name.split_once('[') {
        Some((before, after)) => {
            format!("{before}*{}", after.rsplit(']').next().unwrap_or_default())
        }
        None => name.to_owned(),
    });
    names.collect::<Vec<_>>().join("/")
}

/// The length of the expansion with which the text starts.
fn expansion_length(text: &str) -> usize {
    let mut letters = text.char_indices().skip(1);
    let end_of = |(index, letter): (usize, char)| index + letter.len_utf8();
    let end = match text.as_bytes() {
        [b'`', ..] => letters.find(|(_, letter)| *letter == '`').map(end_of),
        [b'$', b'(' | b'{', ..] => {
            let mut depth = 0;
            let closes = |(_, letter): &(usize, char)| {
                depth += i32::from("({".contains(*letter)) - i32::from(")}".contains(*letter));
                depth == 0
            };
            letters.find(closes).map(end_of)
        }
        [b'$', first, ..] if first.is_ascii_alphabetic() || *first == b'_' => {
            letters.find(|(_, letter)| !letter.is_alphanumeric() && *letter != '_').map(|at| at.0)
        }
        [b'$', ..] => letters.next().map(end_of),
        _ => Some('…'.len_utf8()),
    };
    end.unwrap_or(text.len())
}
