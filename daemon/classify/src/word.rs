//! A word after expansion, as far as the text alone can tell.

/// How much of a word's value is known, from most to least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// Written out in full.
    #[default]
    Literal,
    /// Comes from a variable whose value is known.
    Known,
    /// Holds a number, a date or a file name that was found: no option, no `..`.
    Tame,
    /// Could be any one word.
    Wild,
    /// Could be any number of words.
    Splits,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Word {
    /// Quotes are removed, and unknown expansions stay as written. A leading `~` is the home.
    pub text: String,
    pub certainty: Certainty,
    pub glob: bool,
    /// An expansion or glob could turn it into any option.
    pub may_be_option: bool,
    /// Stands for each path that `find` finds, which is not an expansion that may be empty.
    pub is_found: bool,
    /// Its first unknown variable, and what the text becomes if all such are empty.
    pub if_empty: Option<(String, String)>,
    /// The word is just the output of this command, which a preview may run.
    pub source: Option<String>,
}

impl Word {
    pub fn literal(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Any number of words of which nothing is known.
    pub fn anything(description: &str) -> Self {
        Self { certainty: Certainty::Splits, may_be_option: true, ..Self::literal(description) }
    }

    /// A word cut from this one or built around it, and no more certain.
    pub fn with_text(&self, text: impl Into<String>) -> Self {
        let (certainty, glob, may_be_option, is_found) =
            (self.certainty, self.glob, self.may_be_option, self.is_found);
        Self {
            text: text.into(),
            certainty,
            glob,
            may_be_option,
            is_found,
            if_empty: None,
            source: None,
        }
    }

    /// The words as one, with spaces between.
    pub fn joined(words: &[Self]) -> Self {
        let certainty = words.iter().map(|word| word.certainty).max().unwrap_or_default();
        Self {
            certainty,
            glob: words.iter().any(|word| word.glob),
            ..Self::literal(texts(words).join(" "))
        }
    }

    pub fn is_known(&self) -> bool {
        self.certainty <= Certainty::Known
    }

    /// Exactly one word, of known value.
    pub fn is_exact(&self) -> bool {
        self.is_known() && !self.glob
    }

    pub fn is_wild(&self) -> bool {
        self.certainty >= Certainty::Wild
    }

    pub fn may_be_several(&self) -> bool {
        self.glob || self.certainty == Certainty::Splits || self.is_found
    }
}

pub fn texts(words: &[Word]) -> Vec<String> {
    words.iter().map(|word| word.text.clone()).collect()
}

/// What flows into or out of a command.
#[derive(Clone, Debug, Default)]
pub enum Stream {
    /// No input was given.
    #[default]
    Closed,
    Text(Word),
    File(Word),
    /// The paths that `find` prints.
    Paths(Word),
    /// Output of unknown content, with its command if a preview may run that.
    Pipe(Option<String>),
}
