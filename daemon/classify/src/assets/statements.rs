//! Which databases the SQL that a client is given names, and what else of the server it changes.

use crate::{args::Args, walk::Call, word::Word};

const MAX_DATABASES: usize = 8;

/// All the SQL that can be seen, as words. Quotes are dropped, and `;` is a word.
pub struct Statements(Vec<String>);

impl Statements {
    pub fn of(call: &mut Call, args: &Args, query_options: &str) -> Self {
        let mut texts: Vec<String> =
            args.values(query_options).map(|query| query.text.clone()).collect();
        texts.extend(call.input_text().map(|input| input.text));
        texts.extend(args.values("-f|--file").filter_map(|file| call.content(file)));
        let text = texts.join(";").replace(';', " ; ").replace(['`', '"'], "");
        // Every second piece is the inside of a string.
        let code = text.split('\'').step_by(2).flat_map(str::lines);
        let lines = code.map(|line| line.split("-- ").next().unwrap_or_default());
        let words = lines.flat_map(|line| line.split([' ', '\t', '\r', ',', '(', ')']));
        Self(words.filter(|word| !word.is_empty()).map(String::from).collect())
    }

    /// The word after each run of words that `phrases` lists, apart from any `if exists`.
    pub fn words_after(&self, phrases: &[&str]) -> Vec<&str> {
        let mut found = Vec::new();
        for start in 0..self.0.len() {
            for phrase in phrases {
                let mut rest = self.0[start..].iter().map(String::as_str);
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
        let statements = self.0.split(|word| word == ";").filter(|words| !words.is_empty());
        let starts: Vec<String> =
            statements.map(|words| words[..words.len().min(2)].join(" ").to_lowercase()).collect();
        !starts.is_empty() && starts.iter().all(|start| phrases.contains(&start.as_str()))
    }

    /// Lists what they change outside every database as not saved.
    pub fn note_server_changes(&self, call: &mut Call) {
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
