//! A word after expansion, as far as the text alone can tell.

/// How much of a word's value is known, from most to least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// The word is written out in full.
    #[default]
    Literal,
    /// The word comes from a variable whose value is known.
    Known,
    /// The value is unknown, but it is a number, a date or the name of a file that was found. It
    /// cannot be an option or hold `..`.
    Restricted,
    /// The value could be any one word.
    AnyWord,
    /// The value could split into any number of words.
    AnyWords,
}

/// How a word stands for other words than its text shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spread {
    #[default]
    One,
    /// It is a loop's variable, which holds each match of a glob in turn.
    EachMatch,
    /// It is such a variable with more text around it, so it may name a new file.
    BuiltOnMatch,
    /// It is an end of a range such as `{1..5}`, and stands for the numbers between too.
    RangeEnd,
}

/// One word of a command, with what is known of its value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Word {
    /// Quotes are removed, and unknown expansions stay as written. A leading `~` is the home.
    pub text: String,
    pub certainty: Certainty,
    /// The word holds an unquoted glob.
    pub glob: bool,
    /// A `[` in it is an ordinary character.
    pub has_quoted_bracket: bool,
    pub spread: Spread,
    /// An expansion or glob could turn it into any option.
    pub may_be_option: bool,
    /// The word stands for each path that `find` finds. Unlike an expansion, it is never empty.
    pub is_find_result: bool,
    /// This is set if the word holds an expansion that could be anything.
    pub if_empty: Option<IfEmpty>,
    /// If the word is just the output of a command that a preview may run, this is that command.
    pub printed_by: Option<String>,
}

/// What a word becomes if all of its unknown expansions are empty: `$DIR/*` becomes `/*`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IfEmpty {
    /// The first unknown expansion, as written.
    pub expansion: String,
    pub remaining_text: String,
}

impl Word {
    pub fn literal(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Stands for any number of words of which nothing is known.
    pub fn anything(description: &str) -> Self {
        Self { certainty: Certainty::AnyWords, may_be_option: true, ..Self::literal(description) }
    }

    /// Stands for a number, a date or a file name that only the host knows.
    pub fn restricted(text: impl Into<String>) -> Self {
        Self { certainty: Certainty::Restricted, ..Self::literal(text) }
    }

    /// Makes a word that is cut from this one or built around it, and so is just as uncertain.
    pub fn with_text(&self, text: impl Into<String>) -> Self {
        Self { text: text.into(), if_empty: None, printed_by: None, ..*self }
    }

    /// The text that is left if every unknown expansion is empty. `None` if there is no such one.
    pub fn text_if_empty(&self) -> Option<&str> {
        self.if_empty.as_ref().map(|if_empty| if_empty.remaining_text.as_str())
    }

    /// Whether the word is nothing but unknown expansions and white space.
    pub fn is_wholly_unknown(&self) -> bool {
        self.text_if_empty().is_some_and(|text| text.trim().is_empty())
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

    /// Whether this is exactly one word, of known value.
    pub fn is_exact(&self) -> bool {
        self.is_known() && !self.glob
    }

    /// Whether the value could be anything at all.
    pub fn is_arbitrary(&self) -> bool {
        self.certainty >= Certainty::AnyWord
    }

    /// Whether the words name more files than a person would check one by one.
    pub fn are_many(words: &[Self]) -> bool {
        words.len() > 3 || words.iter().any(Self::may_be_several)
    }

    pub fn may_be_several(&self) -> bool {
        self.glob || self.certainty == Certainty::AnyWords || self.is_find_result
    }
}

/// Returns the words without the first, if that is `text`.
pub fn skip_leading<'w>(words: &'w [Word], text: &str) -> &'w [Word] {
    match words {
        [first, rest @ ..] if first.text == text => rest,
        _ => words,
    }
}

/// Splits the words before the first one for which `is_leading` is false.
pub fn split_leading(words: &[Word], is_leading: impl Fn(&Word) -> bool) -> (&[Word], &[Word]) {
    let count = words.iter().take_while(|word| is_leading(word)).count();
    words.split_at(count)
}

pub fn texts(words: &[Word]) -> Vec<String> {
    words.iter().map(|word| word.text.clone()).collect()
}
