//! Splits a command's words into options and operands, the way `getopt` does.

use crate::{
    pattern::matches,
    word::{Certainty, Word},
};

/// How one program reads its options.
#[derive(Clone, Copy)]
pub struct Syntax {
    /// Options that take a value. `-i?` takes one only if it is attached.
    pub valued: &'static str,
    /// `-name` is one option, not four.
    pub single_dash: bool,
    /// Options end after this many operands, because the rest is another command.
    pub options_end_after: usize,
}

impl Syntax {
    pub const GETOPT: Self = Self { valued: "", single_dash: false, options_end_after: usize::MAX };

    /// For a program whose first operand starts another command.
    pub const fn leading(valued: &'static str) -> Self {
        Self { valued, options_end_after: 1, ..Self::GETOPT }
    }
}

#[derive(Clone)]
pub struct Flag {
    pub name: String,
    pub value: Option<Word>,
    /// How many operands come before it.
    pub position: usize,
}

impl Flag {
    /// Most programs accept any unambiguous start of a long option.
    fn may_be(&self, names: &str) -> bool {
        let is_abbreviated = || names.split(['|', ' ']).any(|name| name.starts_with(&self.name));
        matches(names, &self.name) || (self.name.starts_with("--") && is_abbreviated())
    }
}

#[derive(Clone, Default)]
pub struct Args {
    pub flags: Vec<Flag>,
    pub operands: Vec<Word>,
    /// The index among the words of each operand.
    pub indices: Vec<usize>,
    /// How many operands come before the first word that could hide an option.
    pub hidden_option_at: Option<usize>,
}

impl Args {
    pub fn parse(words: &[Word], syntax: Syntax) -> Self {
        let mut args = Self::default();
        let mut words = words.iter().enumerate();
        let mut options_ended = false;
        while let Some((index, word)) = words.next() {
            options_ended |= args.operands.len() >= syntax.options_end_after;
            if word.may_be_option && !options_ended {
                args.hidden_option_at.get_or_insert(args.operands.len());
            }
            if options_ended || !word.text.starts_with('-') || word.text == "-" {
                args.operands.push(word.clone());
                args.indices.push(index);
            } else if word.text == "--" {
                options_ended = true;
            } else if args.push_flags(word, syntax)
                && let (Some(flag), Some((_, value))) = (args.flags.last_mut(), words.next())
            {
                flag.value = Some(value.clone());
                if value.certainty == Certainty::Splits || value.glob {
                    args.hidden_option_at.get_or_insert(args.operands.len());
                }
            }
        }
        args
    }

    /// Returns whether the next word is the last flag's value.
    fn push_flags(&mut self, word: &Word, syntax: Syntax) -> bool {
        let position = self.operands.len();
        if syntax.single_dash || word.text.starts_with("--") {
            let (name, value) = word
                .text
                .split_once('=')
                .map_or((&*word.text, None), |(name, value)| (name, Some(value)));
            self.flags.push(Flag {
                name: name.into(),
                value: value.map(|value| word.with_text(value)),
                position,
            });
            return value.is_none() && matches(syntax.valued, name);
        }
        for (at, letter) in word.text.char_indices().skip(1) {
            let (name, rest) = (format!("-{letter}"), &word.text[at + letter.len_utf8()..]);
            let needs_value = matches(syntax.valued, &name);
            if needs_value || matches(syntax.valued, &format!("{name}?")) {
                self.flags.push(Flag {
                    name,
                    value: (!rest.is_empty()).then(|| word.with_text(rest)),
                    position,
                });
                return needs_value && rest.is_empty();
            }
            self.flags.push(Flag { name, value: None, position });
        }
        false
    }

    /// One of these options is given, perhaps abbreviated. For options that make things worse.
    pub fn has(&self, names: &str) -> bool {
        self.flags.iter().any(|flag| flag.may_be(names))
    }

    /// One of these options is given in full. For options that make things milder.
    pub fn has_exactly(&self, names: &str) -> bool {
        self.flags.iter().any(|flag| matches(names, &flag.name))
    }

    /// Every option given is one of these.
    pub fn has_only(&self, names: &str) -> bool {
        self.flags.iter().all(|flag| matches(names, &flag.name))
    }

    pub fn values<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a Word> {
        self.flags.iter().filter(|flag| flag.may_be(names)).filter_map(|flag| flag.value.as_ref())
    }

    /// The last value given, which is the one that counts.
    pub fn value<'a>(&'a self, names: &'a str) -> Option<&'a Word> {
        self.values(names).last()
    }

    /// The text of an operand, or nothing.
    pub fn operand(&self, index: usize) -> &str {
        self.operands.get(index).map_or("", |word| &word.text)
    }

    pub fn operands_from(&self, index: usize) -> &[Word] {
        self.operands.get(index..).unwrap_or_default()
    }
}
