//! What the shell may have in mind at one point of a text: its directory, variables and functions.

use std::rc::Rc;

use crate::{paths, syntax::Script, word::Word};

// Forgetting is always safe, and these bounds keep every step's cost constant.
const MAX_DIRECTORIES: usize = 6;
const MAX_NAMES: usize = 48;
const MAX_VALUE_BYTES: usize = 1024;

#[derive(Clone)]
pub struct State {
    /// Every directory it may be in, since a `cd` can fail. `None` is one that is not known.
    pub directories: Rc<Vec<Option<String>>>,
    variables: Names<Word>,
    functions: Names<Script>,
    /// False after `exit`.
    pub reachable: bool,
    /// The depth at which `set -e` is in force.
    pub exits_on_error_at: Option<usize>,
}

type Names<T> = Rc<Vec<(Rc<str>, Rc<T>)>>;

/// One place that a path may name.
pub struct Place {
    /// As the host should resolve it.
    pub unfolded: String,
    pub path: String,
    /// False if the start of the path is not known, so that only its last names say anything.
    pub is_anchored: bool,
}

impl State {
    pub fn new(directory: &str) -> Self {
        let directories = Rc::new(vec![Some(directory.into())]);
        Self {
            directories,
            variables: Rc::default(),
            functions: Rc::default(),
            reachable: true,
            exits_on_error_at: None,
        }
    }

    /// The state in which a new shell starts.
    pub fn for_new_shell(&self) -> Self {
        Self { directories: self.directories.clone(), ..Self::new("") }
    }

    /// What holds whichever of the two ways was taken.
    pub fn merge(mut self, other: &Self) -> Self {
        if self.reachable != other.reachable {
            return if self.reachable { self } else { other.clone() };
        }
        for directory in other.directories.iter() {
            self.add_directory(directory);
        }
        keep_shared(&mut self.variables, &other.variables);
        keep_shared(&mut self.functions, &other.functions);
        self.exits_on_error_at = self.exits_on_error_at.and(other.exits_on_error_at);
        self
    }

    pub fn add_directory(&mut self, directory: &Option<String>) {
        let directory =
            if self.directories.len() < MAX_DIRECTORIES || self.directories.contains(directory) {
                directory
            } else {
                &None
            };
        if !self.directories.contains(directory) {
            Rc::make_mut(&mut self.directories).push(directory.clone());
        }
    }

    pub fn enter(&mut self, directory: &Word, home: &str) {
        let places = self.places(directory, home);
        self.directories = Rc::default();
        for place in places {
            let is_known = place.is_anchored
                && directory.is_exact()
                && place.unfolded.len() <= MAX_VALUE_BYTES;
            self.add_directory(&is_known.then_some(place.unfolded));
        }
    }

    /// Every place that the word may name from here.
    pub fn places(&self, word: &Word, home: &str) -> Vec<Place> {
        let text = word.text.as_str();
        let anchored =
            |unfolded: String| Place { path: paths::fold(&unfolded), unfolded, is_anchored: true };
        let adrift = || {
            let last_names = text.rsplit("..").next().unwrap_or_default();
            Place {
                unfolded: text.into(),
                path: paths::fold(&format!("/?/{last_names}")),
                is_anchored: false,
            }
        };
        if let Some(after_tilde) = text.strip_prefix('~') {
            let (user, rest) =
                after_tilde.split_at(after_tilde.find('/').unwrap_or(after_tilde.len()));
            return vec![match user {
                "" => anchored(format!("{home}{rest}")),
                "root" => anchored(format!("/root{rest}")),
                _ if user.starts_with(char::is_alphabetic) => {
                    anchored(format!("/home/{user}{rest}"))
                }
                _ => adrift(),
            }];
        }
        if text.starts_with('/') {
            return vec![anchored(text.into())];
        }
        if !word.is_known() && text.starts_with(['$', '`', '(']) {
            return vec![adrift()];
        }
        let below =
            |directory: &String| anchored(format!("{}/{text}", directory.trim_end_matches('/')));
        self.directories
            .iter()
            .map(|directory| directory.as_ref().map_or_else(adrift, below))
            .collect()
    }

    pub fn variable(&self, name: &str) -> Option<&Word> {
        look_up(&self.variables, name).map(Rc::as_ref)
    }

    pub fn set_variable(&mut self, name: &str, value: Option<Word>) {
        define(
            &mut self.variables,
            name,
            value.filter(|value| value.text.len() <= MAX_VALUE_BYTES).map(Rc::new),
        );
    }

    pub fn forget_variables(&mut self) {
        self.variables = Rc::default();
    }

    pub fn knows_fewer_variables_than(&self, other: &Self) -> bool {
        self.variables.len() < other.variables.len()
    }

    pub fn function(&self, name: &str) -> Option<Rc<Script>> {
        look_up(&self.functions, name).cloned()
    }

    pub fn set_function(&mut self, name: &str, body: Option<Rc<Script>>) {
        define(&mut self.functions, name, body);
    }
}

fn look_up<'a, T>(names: &'a Names<T>, name: &str) -> Option<&'a Rc<T>> {
    names.iter().find(|(known, _)| **known == *name).map(|(_, value)| value)
}

fn define<T>(names: &mut Names<T>, name: &str, value: Option<Rc<T>>) {
    if value.is_some() || look_up(names, name).is_some() {
        let names = Rc::make_mut(names);
        names.retain(|(known, _)| **known != *name);
        names.extend(value.filter(|_| names.len() < MAX_NAMES).map(|value| (name.into(), value)));
    }
}

fn keep_shared<T>(ours: &mut Names<T>, theirs: &Names<T>) {
    if !Rc::ptr_eq(ours, theirs) {
        Rc::make_mut(ours)
            .retain(|(_, value)| theirs.iter().any(|(_, other)| Rc::ptr_eq(value, other)));
    }
}
