//! Splits a command's words into options and operands, the way `getopt` does.

use crate::{
    pattern::matches,
    word::{Certainty, Word},
};

/// How one program reads its options.
#[derive(Clone, Copy)]
pub struct Syntax {
    /// Options that take a value. `-i?` takes one only if it is attached.
    pub value_options: &'static str,
    /// The options with no value that leave a read a read. See [`Self::is_read_option`].
    pub read_switches: &'static str,
    /// The same for options that take a value.
    pub read_values: &'static str,
    /// `-name` is one option, not four.
    pub single_dash: bool,
    /// Options end after this many operands, because the rest is another command.
    pub options_end_after: usize,
}

impl Syntax {
    pub const GETOPT: Self = Self {
        value_options: "",
        read_switches: "",
        read_values: "",
        single_dash: false,
        options_end_after: usize::MAX,
    };

    /// The syntax of a program whose first operand starts another command.
    pub const fn leading(value_options: &'static str) -> Self {
        Self { value_options, options_end_after: 1, ..Self::GETOPT }
    }

    /// Whether the option is listed as one that neither writes nor runs anything. It must be given
    /// in full. In the lists, `-abc` stands for three options, unless the program is `single_dash`.
    pub fn is_read_option(&self, option: &str) -> bool {
        self.lists(self.read_switches, option) || self.lists(self.read_values, option)
    }

    fn needs_value(&self, option: &str) -> bool {
        matches(self.value_options, option) || self.lists(self.read_values, option)
    }

    fn lists(&self, list: &str, option: &str) -> bool {
        if self.single_dash || option.starts_with("--") {
            return matches(list, option);
        }
        let mut bundles = list.split(' ').filter(|item| !item.starts_with("--"));
        bundles.any(|bundle| bundle.starts_with('-') && bundle[1..].contains(&option[1..]))
    }
}

/// One option that was given.
#[derive(Clone)]
pub struct Flag {
    pub name: String,
    pub value: Option<Word>,
    /// How many operands come before it.
    pub position: usize,
}

impl Flag {
    /// Whether this is one of the options. Most programs accept the start of a long option.
    fn may_be(&self, names: &str) -> bool {
        if matches(names, &self.name) {
            return true;
        }
        self.name.starts_with("--")
            && names.split(['|', ' ']).any(|name| name.starts_with(&self.name))
    }
}

/// The words after a program's name, sorted into options and operands.
#[derive(Clone, Default)]
pub struct Args {
    pub flags: Vec<Flag>,
    /// The options that a value would be, if the option before it took none after all. Many take
    /// one only for some subcommands, as `-f` does in `kubectl logs -f --previous`.
    pub doubtful_flags: Vec<Flag>,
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
            if args.operands.len() >= syntax.options_end_after {
                options_ended = true;
            }
            if word.may_be_option && !options_ended {
                args.note_hidden_option();
            }
            if options_ended || !word.text.starts_with('-') || word.text == "-" {
                args.operands.push(word.clone());
                args.indices.push(index);
                continue;
            }
            if word.text == "--" {
                options_ended = true;
                continue;
            }
            let needs_value = if syntax.single_dash || word.text.starts_with("--") {
                args.push_long_option(word, syntax)
            } else {
                args.push_short_options(word, syntax)
            };
            if needs_value {
                let Some((_, value)) = words.next() else { break };
                args.set_last_value(value);
                if value.text.starts_with('-') {
                    args.doubtful_flags
                        .extend(Self::parse(std::slice::from_ref(value), syntax).flags);
                }
            }
        }
        args
    }

    fn note_hidden_option(&mut self) {
        self.hidden_option_at.get_or_insert(self.operands.len());
    }

    fn set_last_value(&mut self, value: &Word) {
        let Some(flag) = self.flags.last_mut() else { return };
        flag.value = Some(value.clone());
        // If the value becomes several words, the later ones may be options.
        if value.certainty == Certainty::AnyWords || value.glob {
            self.note_hidden_option();
        }
    }

    /// Adds `--name` or `--name=value`. Returns whether the next word is its value.
    fn push_long_option(&mut self, word: &Word, syntax: Syntax) -> bool {
        let position = self.operands.len();
        if let Some((name, value)) = word.text.split_once('=') {
            let value = Some(word.with_text(value));
            self.flags.push(Flag { name: name.into(), value, position });
            return false;
        }
        self.flags.push(Flag { name: word.text.clone(), value: None, position });
        syntax.needs_value(&word.text)
    }

    /// Adds each option in a word such as `-xzf`. Returns whether the next word is the last one's
    /// value.
    fn push_short_options(&mut self, word: &Word, syntax: Syntax) -> bool {
        let position = self.operands.len();
        for (offset, letter) in word.text.char_indices().skip(1) {
            let name = format!("-{letter}");
            let needs_value = syntax.needs_value(&name);
            let accepts_value = needs_value || matches(syntax.value_options, &format!("{name}?"));
            let rest = &word.text[offset + letter.len_utf8()..];
            if accepts_value && !rest.is_empty() {
                self.flags.push(Flag { name, value: Some(word.with_text(rest)), position });
                return false;
            }
            self.flags.push(Flag { name, value: None, position });
            if needs_value {
                return true;
            }
        }
        false
    }

    /// Whether a word of unknown value could turn out to be an option.
    pub fn may_hide_option(&self) -> bool {
        self.hidden_option_at.is_some()
    }

    /// Whether one of these options is given, perhaps abbreviated. Use this for options that make a
    /// command more harmful.
    pub fn has(&self, names: &str) -> bool {
        self.flags.iter().any(|flag| flag.may_be(names))
    }

    /// Whether one of these options is given in full. Use this for options that make a command less
    /// harmful.
    pub fn has_exactly(&self, names: &str) -> bool {
        self.flags.iter().any(|flag| matches(names, &flag.name))
    }

    /// Whether every option given is one of these.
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

    /// The text of an operand, or the empty string if there is no such operand.
    pub fn operand(&self, index: usize) -> &str {
        self.operands.get(index).map_or("", |word| &word.text)
    }

    pub fn operands_from(&self, index: usize) -> &[Word] {
        self.operands.get(index..).unwrap_or_default()
    }
}
