//! Which databases the SQL that a client is given names, and what else of the server it changes.

use super::sql_words::{Dialect, words};
use crate::{args::Args, walk::Call, word::Word};

const MAX_DATABASES: usize = 8;
const INCLUDES: &[&str] = &["\\i", "\\ir", "\\include", "\\.", "source"];

/// All the SQL that can be seen, as words, of which `;` is one.
pub struct Statements {
    words: Vec<String>,
    has_unseen_part: bool,
}

impl Statements {
    pub fn of(call: &mut Call, args: &Args, query_options: &str, dialect: Dialect) -> Self {
        let mut texts: Vec<String> =
            args.values(query_options).map(|query| query.text.clone()).collect();
        let mut has_unseen_part = texts.is_empty() && call.has_unseen_input();
        texts.extend(call.input_text().map(|input| input.text));
        for file in args.values("-f|--file").filter(|file| file.text != "-") {
            let content = call.content(file);
            has_unseen_part |= content.is_none();
            texts.extend(content);
        }
        let ended = |text: &String| [words(text, dialect), vec![";".to_owned()]].concat();
        let seen = Self { words: texts.iter().flat_map(ended).collect(), has_unseen_part };
        let includes = seen.each().any(|words| INCLUDES.contains(&words[0].as_str()));
        Self { has_unseen_part: has_unseen_part || includes, ..seen }
    }

    /// The words of each statement. None is empty.
    pub fn each(&self) -> impl Iterator<Item = &[String]> {
        self.words.split(|word| word == ";").filter(|words| !words.is_empty())
    }

    /// The word after each run of words that `phrases` lists, apart from any `if exists`.
    pub fn words_after(&self, phrases: &[&str]) -> Vec<&str> {
        let mut found = Vec::new();
        for start in 0..self.words.len() {
            for phrase in phrases {
                let mut rest = self.words[start..].iter().map(String::as_str);
                let is_next =
                    |word| rest.next().is_some_and(|next| next.eq_ignore_ascii_case(word));
                if phrase.split(' ').all(is_next) {
                    let is_filler = |word: &&str| {
                        ["if", "not", "exists"]
                            .iter()
                            .any(|filler| word.eq_ignore_ascii_case(filler))
                    };
                    found.extend(rest.find(|word| !is_filler(word)));
                }
            }
        }
        found
    }

    /// Whether each statement starts with one of these phrases, and there is one.
    pub fn are_all(&self, phrases: &[&str]) -> bool {
        let starts: Vec<String> =
            self.each().map(|words| words[..words.len().min(2)].join(" ").to_lowercase()).collect();
        !starts.is_empty()
            && !self.has_unseen_part
            && starts.iter().all(|start| phrases.contains(&start.as_str()))
    }

    /// Lists what they may change outside the databases that they name as not saved.
    pub fn note_other_changes(&self, call: &mut Call) {
        if self.has_unseen_part {
            call.changes_elsewhere("any other database that its input switches to");
        }
        if !self.words_after(ON_THE_SERVER).is_empty() {
            call.changes_elsewhere("the database server's accounts and settings");
        }
    }
}

pub const ON_DATABASES: &[&str] = &["drop database", "create database", "alter database"];

pub const ON_THE_SERVER: &[&str] = &[
    "create user",
    "alter user",
    "drop user",
    "rename user",
    "create role",
    "alter role",
    "drop role",
    "alter system",
    "set global",
    "set persist",
    "set password",
    "flush privileges",
    "drop tablespace",
    "create subscription",
    "drop subscription",
];

/// Each name once. `None` if there are too many, or one is put together on the host.
pub fn as_names<'a>(names: impl Iterator<Item = &'a str>) -> Option<Vec<Word>> {
    let mut words = Vec::new();
    for name in names.map(Word::literal) {
        if name.text.contains(['$', ':', '=']) || words.len() == MAX_DATABASES {
            return None;
        } else if !words.contains(&name) {
            words.push(name);
        }
    }
    Some(words)
}
