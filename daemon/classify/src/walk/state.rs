//! What is known of the shell at one point of a text: its directory, variables, functions and
//! backups.

use std::{rc::Rc, sync::Arc};

use super::Outline;
use crate::{
    assets::{Hop, Trail},
    syntax::Script,
    word::Word,
};

// Forgetting is always safe, and these bounds keep every step's cost constant.
const MAX_DIRECTORIES: usize = 6;
const MAX_NAMES: usize = 48;
const MAX_VALUE_BYTES: usize = 1024;

/// The walk copies this at every branch, so its lists are shared until one of them changes.
#[derive(Clone)]
pub struct State {
    /// Every directory that the shell may be in, since a `cd` can fail. `None` is an unknown one.
    pub directories: Arc<Vec<Option<String>>>,
    variables: Names<Word>,
    /// The paths that a variable or a substitution of unknown value may hold.
    outlines: Names<Vec<Outline>>,
    functions: Names<Script>,
    pub backups: Backups,
    pub trail: Trail,
    /// This is false after `exit`.
    pub reachable: bool,
    /// The depth at which `set -e` is in force.
    pub exits_on_error_at: Option<usize>,
}

/// The folded paths that have surely been copied or moved aside.
#[derive(Clone, Default)]
pub struct Backups(Names<()>);

impl Backups {
    pub fn has(&self, path: &str) -> bool {
        look_up(&self.0, path).is_some()
    }

    pub fn set(&mut self, path: &str, is_backed_up: bool) {
        define(&mut self.0, path, is_backed_up.then(Rc::default));
    }
}

/// A short list of definitions, by name.
type Names<T> = Rc<Vec<(Rc<str>, Rc<T>)>>;

impl State {
    pub fn new(directory: &str) -> Self {
        let directories = Arc::new(vec![Some(directory.into())]);
        Self {
            directories,
            variables: Rc::default(),
            outlines: Rc::default(),
            functions: Rc::default(),
            backups: Backups::default(),
            trail: Trail::default(),
            reachable: true,
            exits_on_error_at: None,
        }
    }

    /// The state in which a new shell starts.
    pub fn for_new_shell(&self) -> Self {
        Self {
            directories: self.directories.clone(),
            // The code that it is given still holds the expansions of this shell.
            outlines: self.outlines.clone(),
            backups: self.backups.clone(),
            trail: self.trail.clone(),
            ..Self::new("")
        }
    }

    /// Joins the states of two branches, keeping only what holds whichever branch was taken.
    pub fn merge(mut self, other: &Self) -> Self {
        if self.reachable != other.reachable {
            return if self.reachable { self } else { other.clone() };
        }
        for directory in other.directories.iter() {
            self.add_directory(directory);
        }
        keep_shared(&mut self.variables, &other.variables);
        keep_shared(&mut self.outlines, &other.outlines);
        keep_shared(&mut self.functions, &other.functions);
        keep_shared(&mut self.backups.0, &other.backups.0);
        self.trail = self.trail.merge(&other.trail);
        self.exits_on_error_at = self.exits_on_error_at.and(other.exits_on_error_at);
        self
    }

    /// Adds a directory that the shell may be in. Past the limit, it adds the unknown directory.
    pub fn add_directory(&mut self, directory: &Option<String>) {
        if self.directories.contains(directory) {
            return;
        }
        if self.directories.len() < MAX_DIRECTORIES {
            Arc::make_mut(&mut self.directories).push(directory.clone());
        } else if !self.directories.contains(&None) {
            Arc::make_mut(&mut self.directories).push(None);
        }
    }

    pub fn change_directory(&mut self, directory: &Word, home: &str) {
        let places = self.places(directory, home);
        self.directories = Arc::default();
        for place in places {
            let is_known = place.is_start_known
                && directory.is_exact()
                && place.unfolded.len() <= MAX_VALUE_BYTES;
            self.add_directory(&is_known.then_some(place.unfolded));
        }
    }

    /// Where the shell is if each `cd` has worked.
    pub fn directory(&self) -> Option<String> {
        self.directories.first().cloned().flatten()
    }

    pub fn add_hop(&mut self, hop: Hop) {
        self.trail.push(hop, self.directory());
    }

    pub fn variable(&self, name: &str) -> Option<&Word> {
        look_up(&self.variables, name).map(Rc::as_ref)
    }

    /// Sets a variable, or forgets it if its value is `None` or too long to keep.
    pub fn set_variable(&mut self, name: &str, value: Option<Word>) {
        let value = value.filter(|value| value.text.len() <= MAX_VALUE_BYTES);
        define(&mut self.variables, name, value.map(Rc::new));
        define(&mut self.outlines, name, None);
    }

    pub fn outlines(&self, name: &str) -> Option<&[Outline]> {
        look_up(&self.outlines, name).map(|outlines| outlines.as_slice())
    }

    /// With no outlines, it forgets those that there were.
    pub fn set_outlines(&mut self, name: &str, outlines: Vec<Outline>) {
        define(&mut self.outlines, name, (!outlines.is_empty()).then(|| Rc::new(outlines)));
    }

    pub fn forget_variables(&mut self) {
        self.variables = Rc::default();
        self.outlines = Rc::default();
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

/// Replaces the definition of `name`, or removes it if `value` is `None`.
fn define<T>(names: &mut Names<T>, name: &str, value: Option<Rc<T>>) {
    if look_up(names, name).is_some() {
        Rc::make_mut(names).retain(|(known, _)| **known != *name);
    }
    if let Some(value) = value
        && names.len() < MAX_NAMES
    {
        Rc::make_mut(names).push((name.into(), value));
    }
}

/// Keeps the definitions that come from the same assignment in both lists.
fn keep_shared<T>(ours: &mut Names<T>, theirs: &Names<T>) {
    if !Rc::ptr_eq(ours, theirs) {
        Rc::make_mut(ours)
            .retain(|(_, value)| theirs.iter().any(|(_, other)| Rc::ptr_eq(value, other)));
    }
}
