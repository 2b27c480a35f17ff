//! Adding up what has become of an undo's paths.

use std::collections::HashMap;
use std::sync::Arc;

use ssh_mcp_protocol::tools::files::Method;
use ssh_mcp_protocol::tools::undo::UndonePath;
use ssh_mcp_undo::{Action, Kind, Operation, PathSet, Reason, Verdict, path};

use crate::inspect::changes::Examined;
use crate::run::outcome::Restored;

const MAX_NAMED: usize = 1000;

#[derive(Default)]
pub struct Tally {
    pub restored: Restored,
    undone: PathSet,
    left: PathSet,
    /// The links among what is left.
    pub left_links: Vec<String>,
}

/// How far one checkpoint has been undone.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Whole,
    /// What is left may be another program's, or holds another program's files.
    AllOfOurs,
    Part,
}

impl Tally {
    pub fn note_file(&mut self, examined: &Examined, operation: &Operation) {
        let method = match operation.action {
            Action::Overwrite => Method::InPlace,
            Action::Replace | Action::Bring | Action::Move => Method::Atomic,
            _ => return,
        };
        let last = operation
            .differences
            .last()
            .and_then(|index| examined.checkpoint.differences[*index as usize].before.as_ref());
        self.restored.last_file = last.map(|before| (before.size, method));
    }

    /// An earlier checkpoint of the same asset has the last word.
    pub fn count_asset(&mut self, label: String, result: Result<(), String>) {
        self.restored.assets.retain(|one| one.path != label || !one.undone);
        if self.restored.assets.iter().all(|one| one.path != label) {
            let (undone, reason) = (result.is_ok(), result.err());
            self.restored.assets.push(UndonePath { path: label, undone, reason });
        }
    }

    /// Adds the last verdicts to the outcome.
    pub fn count(&mut self, examined: &Examined, complaints: &HashMap<u32, Arc<str>>) -> Reach {
        let Examined { checkpoint, verdicts } = examined;
        let mut reach = Reach::Whole;
        let mut whole_directories = PathSet::default();
        for (index, (difference, verdict)) in
            checkpoint.differences.iter().zip(verdicts).enumerate()
        {
            let name = || path::text(&difference.path).into_owned();
            let reason = match *verdict {
                _ if checkpoint.is_done(index)
                    || (verdict.is_back()
                        && difference.before.is_none()
                        && difference.after.is_none()) =>
                {
                    continue;
                }
                Verdict::Back | Verdict::BackButOwner => {
                    // A directory that has come or gone stands for what is in it.
                    let came_along = whole_directories.covers(&difference.path);
                    if difference.before.is_some() != difference.after.is_some()
                        && !came_along
                        && !checkpoint.below(&difference.path).is_empty()
                    {
                        whole_directories.insert(&difference.path);
                    }
                    if !self.left.contains(&difference.path)
                        && self.undone.insert(&difference.path)
                        && (*verdict == Verdict::BackButOwner || !came_along)
                        && self.restored.undone.len() < MAX_NAMED
                    {
                        let remark = match verdict {
                            Verdict::BackButOwner => {
                                Some("only root could give it back to its owner")
                            }
                            _ if difference.before.is_none() => Some("it is gone again"),
                            _ => None,
                        };
                        self.restored.undone.push(UndonePath {
                            path: name(),
                            undone: true,
                            reason: remark.map(str::to_owned),
                        });
                    }
                    continue;
                }
                Verdict::Unchosen => {
                    reach = Reach::Part;
                    continue;
                }
                // The path that it follows says how bad that is.
                Verdict::Follows => {
                    reach = reach.max(Reach::AllOfOurs);
                    continue;
                }
                Verdict::Left(reason) => reason,
                Verdict::Waits | Verdict::Due(_) => Reason::Unreached,
            };
            if !matches!(reason, Reason::Doubtful | Reason::NotEmpty) {
                reach = Reach::Part;
            } else if reach == Reach::Whole {
                reach = Reach::AllOfOurs;
            }
            if difference.now.as_ref().is_some_and(|now| now.kind == Kind::Link)
                && self.left_links.len() < MAX_NAMED
            {
                self.left_links.push(name());
            }
            self.restored.can_be_asked |= reason.can_be_agreed();
            // A later checkpoint's part of it may be back, but the path is not as it was before the change.
            if self.undone.remove(&difference.path) {
                self.restored.undone.retain(|one| one.path != name());
            }
            if self.left.insert(&difference.path) && self.restored.left.len() < MAX_NAMED {
                let complaint = complaints.get(&(index as u32)).filter(|said| {
                    !said.is_empty() && matches!(reason, Reason::Refused | Reason::NotEmpty)
                });
                let reason = complaint.map_or_else(|| reason.to_string(), |said| said.to_string());
                self.restored.left.push(UndonePath {
                    path: name(),
                    undone: false,
                    reason: Some(reason),
                });
            }
        }
        (self.restored.undone_count, self.restored.left_count) =
            (self.undone.len(), self.left.len());
        reach
    }
}
