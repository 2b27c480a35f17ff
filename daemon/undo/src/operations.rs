//! Turns the verdicts that are due into the flat list that `put_back.sh` carries out.

use std::collections::BTreeMap;

use crate::{Action, Checkpoint, Entry, Kind, Verdict, path};

/// More names than this might not fit on one command line.
const MAX_NAMES: usize = 250;

/// One action on some names of one directory.
#[derive(Debug)]
pub struct Operation {
    pub action: Action,
    /// The indexes of the differences that it is for.
    pub differences: Vec<u32>,
    pub attributes: Attributes,
    /// For `Move` and `Link`. The others that need a source take it from their copy.
    sources: Vec<Vec<u8>>,
}

/// What is to be set. Each is empty if it is right already.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Attributes {
    pub mode: String,
    pub owner: String,
    pub acl: String,
    pub capabilities: String,
}

impl Attributes {
    fn to_get(wanted: &Entry, now: &Entry) -> Self {
        let has_owner = (wanted.uid, wanted.gid) == (now.uid, now.gid);
        let (acl, capabilities) = wanted.acl_and_capabilities();
        let (acl_now, capabilities_now) = now.acl_and_capabilities();
        let to_set = |wanted: &str, now: &str| match wanted {
            _ if wanted == now => String::new(),
            "" => "none".to_owned(),
            _ => wanted.replace('~', " "),
        };
        Self {
            mode: if wanted.kind == Kind::Link {
                String::new()
            } else {
                format!("{:04o}", wanted.mode)
            },
            owner: if has_owner { String::new() } else { format!("{}:{}", wanted.uid, wanted.gid) },
            acl: to_set(acl, acl_now),
            // A change of owner drops them.
            capabilities: to_set(capabilities, if has_owner { capabilities_now } else { "" }),
        }
    }
}

impl Checkpoint {
    /// In the order in which they must run. Nothing is removed while anything else is due, so that a
    /// link or a file is back before what stood in for it goes.
    pub fn operations(&self, verdicts: &[Verdict]) -> Vec<Operation> {
        let due = || {
            (0..).zip(verdicts).filter_map(|(index, verdict): (u32, _)| match verdict {
                Verdict::Due(action) if *action != Action::ComeAlong => Some((index, *action)),
                _ => None,
            })
        };
        let removes = due().all(|(_, action)| action.is_removal());
        let (moves, mates) = (self.moves(), self.mates());
        let mut batches: BTreeMap<_, Vec<Operation>> = BTreeMap::new();
        for (number, action) in due().filter(|(_, action)| action.is_removal() == removes) {
            let index = number as usize;
            let difference = &self.differences[index];
            let source = match action {
                Action::Move => {
                    moves.went_to.get(&index).map(|to| self.differences[*to].path.to_vec())
                }
                Action::Link => self.link_source(index, &mates),
                _ => None,
            };
            let attributes = match (action, &difference.before, &difference.now) {
                (Action::Attributes | Action::Overwrite, Some(before), Some(now)) => {
                    Attributes::to_get(before, now)
                }
                _ => Attributes::default(),
            };
            // The host can give a source another name only if that is the only one.
            let origin =
                source.clone().or_else(|| self.copy_path(index).filter(|_| takes_copy(action)));
            // And a second try must not fail because of another name.
            let stands_alone = action == Action::Overwrite
                || difference.tries_of(action) > 0
                || origin.is_some_and(|origin| path::name(&origin) != path::name(&difference.path));
            let key = (path::parent(&difference.path), action, attributes.clone(), stands_alone);
            let batch = batches.entry(key).or_default();
            if stands_alone || batch.last().is_none_or(|last| last.differences.len() == MAX_NAMES) {
                batch.push(Operation {
                    action,
                    differences: Vec::new(),
                    attributes,
                    sources: Vec::new(),
                });
            }
            if let Some(operation) = batch.last_mut() {
                operation.differences.push(number);
                operation.sources.extend(source);
            }
        }
        let mut operations: Vec<Operation> = batches.into_values().flatten().collect();
        if removes {
            operations.reverse();
        }
        operations
    }
}

fn takes_copy(action: Action) -> bool {
    matches!(action, Action::Bring | Action::Replace | Action::Overwrite)
}

impl Operation {
    pub fn paths<'a>(&'a self, checkpoint: &'a Checkpoint) -> impl Iterator<Item = &'a [u8]> {
        self.differences.iter().map(|index| &*checkpoint.differences[*index as usize].path)
    }

    /// The full paths that the content comes from.
    pub fn sources(&self, checkpoint: &Checkpoint) -> Vec<Vec<u8>> {
        if !takes_copy(self.action) {
            return self.sources.clone();
        }
        self.differences.iter().filter_map(|index| checkpoint.copy_path(*index as usize)).collect()
    }

    pub fn bytes_now(&self, checkpoint: &Checkpoint) -> u64 {
        let differences =
            self.differences.iter().map(|index| &checkpoint.differences[*index as usize]);
        differences.filter_map(|difference| Some(difference.now.as_ref()?.size)).sum()
    }

    /// By these the host can tell that the files are still those that were judged.
    pub fn stamps(&self, checkpoint: &Checkpoint) -> Vec<String> {
        let entries = self
            .differences
            .iter()
            .filter_map(|index| checkpoint.differences[*index as usize].now.as_ref());
        entries.map(Entry::stamp).collect()
    }
}
