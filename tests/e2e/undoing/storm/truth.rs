//! What must hold after an undo.

use std::collections::BTreeSet;

use ssh_mcp_tests::*;

use super::neighbour::{Sight, Tree, is_neighbours};
use super::work::Effect;

pub struct Change {
    pub id: String,
    before: Tree,
    effects: Vec<Effect>,
    /// The paths that it changed, and that no undo of it has yet been seen to put back.
    pub owed: BTreeSet<String>,
}

/// What a killed program leaves half made, and git's objects and logs, which are only added to.
fn is_scratch(path: &str) -> bool {
    path.contains("/.") || path.contains("/sed") || path.ends_with("-journal")
}

fn is_same(one: Option<&Value>, other: Option<&Value>) -> bool {
    let state = |entry: &Value| (entry["content"].clone(), entry["mode"].clone());
    one.map(state) == other.map(state)
}

fn kind(entry: &Value) -> Option<&str> {
    entry["content"].as_str()?.split(' ').next()
}

impl Change {
    pub fn new(id: &str, before: &Tree, after: &Tree, effects: Vec<Effect>) -> Self {
        let differs = |path: &&String| !is_same(before.get(*path), after.get(*path));
        let all: BTreeSet<&String> = before.keys().chain(after.keys()).filter(differs).collect();
        // A directory is moved back with whatever it holds by then.
        let may_have_moved_along = |path: &str| {
            effects.contains(&Effect::Moves)
                && all.iter().any(|above| path.starts_with(&format!("{above}/")))
        };
        let owed = all
            .iter()
            .filter(|path| !is_neighbours(path) && !is_scratch(path) && !may_have_moved_along(path))
            .map(|path| (*path).clone())
            .collect();
        Self { id: id.to_owned(), before: before.clone(), effects, owed }
    }

    /// A rename goes back with what has been written since, and a mode without its file's content.
    fn is_back(&self, path: &str, now: &Tree) -> bool {
        let (was, is) = (self.before.get(path), now.get(path));
        let has = |effect| self.effects.contains(&effect);
        // SQLite plays a journal that a killed writer has left into the copy.
        let was_recovered = self.before.contains_key(&format!("{path}-journal"));
        match (was, is) {
            _ if is_same(was, is) => true,
            (Some(was), Some(is)) if kind(was) == kind(is) => {
                was_recovered
                    || has(Effect::Moves)
                    || (has(Effect::SetsModes) && was["mode"] == is["mode"])
            }
            (Some(_), _) => has(Effect::SetsModes),
            (None, _) => false,
        }
    }

    fn describe(&self, claim: &str, path: &str, now: &Tree) -> String {
        format!("{claim}, but {path} was {:?} and is {:?}", self.before.get(path), now.get(path))
    }

    /// The false claims in the answers of undos that have just ended.
    pub fn check(&mut self, replies: &[Reply], is_whole: bool, now: &Tree) -> Vec<String> {
        self.owed = self.owed.iter().filter(|path| !self.is_back(path, now)).cloned().collect();
        let mut faults = Vec::new();
        for reply in replies {
            if is_whole && !reply.is_error {
                faults.extend(self.owed.iter().map(|path| self.describe("Undone", path, now)));
            }
            // A plan's later steps name a path by where its earlier steps had moved it.
            if self.effects.len() > 1
                && self.effects.contains(&Effect::Moves)
                && (reply.is_error || !is_whole)
            {
                continue;
            }
            let named = reply.fields["paths"].as_array().into_iter().flatten();
            for path in
                named.filter(|one| one["undone"] == true).filter_map(|one| one["path"].as_str())
            {
                if !is_neighbours(path) && !path.ends_with("-journal") && !self.is_back(path, now) {
                    faults.push(self.describe("✓", path, now));
                }
            }
        }
        faults
    }
}

/// The paths whose content is no longer anywhere in the tree.
pub fn displaced<'a>(before: &'a Sight, after: &Sight) -> Vec<(&'a String, &'a Value)> {
    let remains = |content: &Value| after.tree.values().any(|entry| entry["content"] == *content);
    let contents = before.tree.iter().map(|(path, entry)| (path, &entry["content"]));
    contents
        .filter(|(path, _)| !before.own.contains(path) && !path.contains("/.ssh-mcp-undo."))
        .filter(|(_, content)| !remains(content))
        .collect()
}
