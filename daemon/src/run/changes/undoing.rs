//! Putting a change back, one checkpoint after another, or dropping it.
//!
//! For each checkpoint, the daemon looks, judges and has the host act, until nothing more is due.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{anyhow, ensure};
use itertools::Itertools;
use serde_json::json;
use ssh_mcp_host::changing;
use ssh_mcp_protocol::tools::files::Method;
use ssh_mcp_protocol::tools::undo::UndonePath;
use ssh_mcp_undo::{
    Action, Kind, LoadError, Operation, PathSet, Permission, Reason, Verdict, path,
};

use super::Saver;
use super::operating::{carry_out, next_batch};
use crate::inspect::changes::{Examined, apart};
use crate::inspect::{HostAccess, Reader};
use crate::plan::{OLD_VERSIONS, RunAs, SavedChange, UndoStep};
use crate::report::Report;
use crate::run::ChangeScript;
use crate::run::outcome::{Restored, Rollback, UndoOutcome};
use crate::support::quote::quote_all_bytes;

const MAX_NAMED: usize = 1000;
/// A chain of renames takes one round for each.
const MAX_ROUNDS: usize = 500;
const MAX_PLACES_NEAR: usize = 20;

/// One undo or rollback.
struct Undoing<'a> {
    /// It keeps what is replaced or removed.
    own: &'a Saver,
    permission: Arc<Permission>,
    restored: Restored,
    undone: PathSet,
    left: PathSet,
    /// The links that later checkpoints have left.
    left_links: Vec<String>,
}

/// How far one checkpoint has been undone.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Whole,
    /// What is left may be another program's, or holds another program's files.
    AllOfOurs,
    Part,
}

/// How far `mark_undone.sh` is to mark a checkpoint.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Extent {
    Part,
    Whole,
    Unsealed,
    Version,
    Nothing,
}

pub async fn run(saver: &Saver, step: UndoStep) -> anyhow::Result<UndoOutcome> {
    let _no_other_undo = saver.access.host.lock_undo().await;
    if step.purges {
        return purge(saver, &step).await;
    }
    let chosen = step.chosen.into_iter().map(String::into_bytes).collect();
    let mut undoing = Undoing::new(
        saver,
        Permission { chosen, agreed: step.outline.agreed, ..Permission::default() },
    );
    for (index, saved) in step.changes.iter().enumerate() {
        match undoing.checkpoint(saved).await {
            Ok(_) => {}
            Err(error) if index == 0 && error.downcast_ref() == Some(&LoadError::Gone) => {
                return Err(anyhow!("change {} has already been undone, or was purged", saved.id));
            }
            Err(error) => {
                undoing.restored.error = Some(error);
                break;
            }
        }
    }
    Ok(UndoOutcome::Restored(undoing.restored))
}

/// Goes backwards through what the saver's own call has saved, and stops at the first checkpoint whose
/// files it cannot put back. Nobody is asked.
pub async fn roll_back(saver: &Saver) -> Rollback {
    let _no_other_undo = saver.access.host.lock_undo().await;
    let record = saver.access.record.of_step("ssh_undo");
    record.set_summary(&format!("rollback of {}", saver.change_id));
    let mut own = saver.for_rollback();
    own.access.record = record.clone();
    let mut undoing =
        Undoing::new(&own, Permission { brings_missing: true, ..Permission::default() });
    let checkpoints = saver.so_far.lock().checkpoints.clone();
    for (index, taken) in checkpoints.iter().enumerate().rev() {
        let reach = match taken.unsaved.iter().find(|unsaved| !unsaved.is_partly_saved) {
            Some(unsaved) => Err(anyhow!("it stopped at {}, which was not saved", unsaved.place)),
            None if taken.is_stored => undoing.checkpoint(&taken.saved).await,
            None if taken.is_dropped => continue,
            // What the host said of it may have been lost with the connection.
            None => match undoing.checkpoint(&taken.saved).await {
                Err(error) if error.downcast_ref() == Some(&LoadError::Gone) => continue,
                reach => {
                    saver.so_far.lock().checkpoints[index].is_stored = true;
                    reach
                }
            },
        };
        let has_earlier = checkpoints[..index].iter().any(|earlier| earlier.is_stored);
        match reach {
            Ok(Reach::Whole) => saver.so_far.lock().checkpoints[index].is_stored = false,
            Ok(Reach::AllOfOurs) => {}
            Ok(Reach::Part) if !has_earlier => {}
            Ok(Reach::Part) => {
                undoing.restored.error =
                    Some(anyhow!("it stopped there, so the earlier steps are not undone"))
            }
            Err(error) => undoing.restored.error = Some(error),
        }
        if undoing.restored.error.is_some() {
            break;
        }
    }
    let mut restored = undoing.restored;
    restored.can_be_asked = false;
    let has_kept = own.so_far.lock().stored().next().is_some();
    own.record(&own.access);
    record
        .finish(&Report::default().error_if(restored.error.is_some() || restored.left_count > 0))
        .await;
    let so_far = saver.so_far.lock();
    let call = match so_far.needs_sudo() {
        true => json!({"id": saver.change_id, "sudo": true}),
        false => json!({"id": saver.change_id}),
    };
    Rollback {
        restored,
        kept_as: has_kept.then(|| own.change_id.clone()),
        call_for_rest: so_far.stored().next().map(|_| call.to_string()),
        not_undone: so_far
            .unsaved()
            .into_iter()
            .chain(so_far.beyond.iter().cloned())
            .unique()
            .collect(),
    }
}

/// Drops the checkpoints whose paths are all as they were, since a write or the guard has taken them back.
pub async fn forget_unchanged(saver: &Saver) {
    let checkpoints = saver.so_far.lock().checkpoints.clone();
    for (index, taken) in checkpoints.iter().enumerate().filter(|(_, taken)| taken.is_stored) {
        let store = store_of(&saver.access, &taken.saved);
        let (Ok(mut examined), Ok(uid)) = (store.examine(&taken.saved).await, store.uid().await)
        else {
            continue;
        };
        examined.judge(&Arc::new(Permission { uid, ..Permission::default() })).await;
        if examined.verdicts.iter().all(|verdict| verdict.is_back())
            && mark_undone(saver, &taken.saved, Extent::Nothing, String::new()).await.is_ok()
        {
            saver.so_far.lock().checkpoints[index].is_stored = false;
        }
    }
}

fn store_of(access: &HostAccess, saved: &SavedChange) -> Reader {
    access.uncancellable().reader(saved.run_as)
}

impl<'a> Undoing<'a> {
    fn new(own: &'a Saver, permission: Permission) -> Self {
        let (restored, undone, left, left_links) = Default::default();
        Self { own, permission: Arc::new(permission), restored, undone, left, left_links }
    }

    async fn checkpoint(&mut self, saved: &SavedChange) -> anyhow::Result<Reach> {
        let store = store_of(&self.own.access, saved);
        let mut examined = store.examine(saved).await?;
        let permission = Arc::make_mut(&mut self.permission);
        permission.uid = store.uid().await?;
        permission.link_targets.clear();
        examined.checkpoint.widen_to_databases(&mut permission.chosen);
        let mut complaints = HashMap::new();
        let converged = self.converge(&store, saved, &mut examined, &mut complaints).await;
        let reach = self.count(&examined, &complaints);
        converged?;
        match (&reach, &saved.version_of) {
            (Reach::Whole, Some(_)) => {
                mark_undone(self.own, saved, Extent::Version, String::new()).await?
            }
            // Its command may still be running, so the copies stay.
            (Reach::Whole, None) if examined.checkpoint.is_unsealed() => {
                mark_undone(self.own, saved, Extent::Unsealed, String::new()).await?
            }
            (Reach::Whole, None) => {
                mark_undone(self.own, saved, Extent::Whole, String::new()).await?
            }
            (_, Some(_)) => {}
            (_, None) => {
                let Examined { checkpoint, verdicts } = &examined;
                let back = (0..verdicts.len())
                    .filter(|index| verdicts[*index].is_back() && !checkpoint.is_done(*index));
                for some in back.collect_vec().chunks(MAX_NAMED * 5) {
                    let words = quote_all_bytes(
                        some.iter().map(|index| &checkpoint.differences[*index].path),
                    );
                    mark_undone(self.own, saved, Extent::Part, words).await?;
                }
            }
        }
        Ok(reach)
    }

    /// `complaints` gets what the host said last about each difference that it could not put back.
    async fn converge(
        &mut self,
        store: &Reader,
        saved: &SavedChange,
        examined: &mut Examined,
        complaints: &mut HashMap<u32, Arc<str>>,
    ) -> anyhow::Result<()> {
        for _ in 0..MAX_ROUNDS {
            let mut operations = self.due(examined).await;
            // The person has not seen what a rollback removes.
            if self.permission.brings_missing {
                let near = self.places_near(examined, &operations);
                if !near.is_empty() {
                    Arc::make_mut(&mut self.permission).link_targets =
                        store.new_links(saved, near).await?;
                    operations = self.due(examined).await;
                }
            }
            if operations.is_empty() {
                break;
            }
            let mut rest = &operations[..];
            while !rest.is_empty() {
                let (batch, later) = rest.split_at(next_batch(rest));
                let results = carry_out(self.own, saved, &examined.checkpoint, batch).await?;
                for (operation, result) in batch.iter().zip(results) {
                    examined.checkpoint.learn_result(operation, result.is_ok());
                    self.note_file(examined, operation);
                    let Err(complaint) = result.map_err(Arc::<str>::from) else { continue };
                    complaints.extend(
                        operation.differences.iter().map(|index| (*index, complaint.clone())),
                    );
                }
                rest = later;
                self.own.access.progress(
                    "Undoing".to_owned(),
                    (operations.len() - rest.len()) as u64,
                    operations.len() as u64,
                );
            }
            store.look_again(saved, examined).await?;
        }
        Ok(())
    }

    async fn due(&self, examined: &mut Examined) -> Vec<Operation> {
        examined.judge(&self.permission).await;
        apart(examined, |Examined { checkpoint, verdicts }| {
            checkpoint.accept(verdicts);
            checkpoint.operations(verdicts)
        })
        .await
    }

    /// Where a link to what these operations take away is likely to be.
    fn places_near(&self, examined: &Examined, operations: &[Operation]) -> Vec<String> {
        let checkpoint = &examined.checkpoint;
        let mut leaving: Vec<Vec<u8>> = Vec::new();
        for operation in operations.iter().rev() {
            match operation.action {
                Action::Move => leaving.extend(operation.sources(checkpoint).into_iter().take(1)),
                action if action.is_removal() => {
                    leaving.extend(operation.paths(checkpoint).take(1).map(<[u8]>::to_vec))
                }
                _ => {}
            }
        }
        let above = leaving
            .iter()
            .flat_map(|one| path::ancestors(one).take(3))
            .unique()
            .take(MAX_PLACES_NEAR);
        let mut near = above.map(|one| path::text(one).into_owned()).collect_vec();
        if !near.is_empty() {
            near.extend(self.left_links.iter().cloned());
        }
        near
    }

    fn note_file(&mut self, examined: &Examined, operation: &Operation) {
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

    /// Adds the last verdicts to the outcome.
    fn count(&mut self, examined: &Examined, complaints: &HashMap<u32, Arc<str>>) -> Reach {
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
        for path in checkpoint.in_the_way(verdicts) {
            Arc::make_mut(&mut self.permission).behind.insert(path);
        }
        (self.restored.undone_count, self.restored.left_count) =
            (self.undone.len(), self.left.len());
        reach
    }
}

async fn mark_undone(
    saver: &Saver,
    saved: &SavedChange,
    extent: Extent,
    done_words: String,
) -> anyhow::Result<()> {
    let script = ChangeScript::new(changing::MARK_UNDONE)
        .set("name", &saved.name)
        .set("extent", extent)
        .set("done_words", done_words);
    let output = saver.run_apart(script, saved.run_as).await?;
    ensure!(output.find("end").is_some(), output.failure());
    Ok(())
}

async fn purge(saver: &Saver, step: &UndoStep) -> anyhow::Result<UndoOutcome> {
    let mut purged = 0;
    for run_as in [RunAs::Login, RunAs::Root] {
        let own =
            step.changes.iter().filter(|change| change.run_as == run_as).map(|change| &change.id);
        let (versions, ids): (Vec<&String>, Vec<&String>) = own.partition(|id| *id == OLD_VERSIONS);
        if !ids.is_empty() || !versions.is_empty() {
            let script = ChangeScript::new(changing::PURGE)
                .set("with_versions", !versions.is_empty())
                .list(ids);
            let output = saver.run_apart(script, run_as).await?;
            purged += output.sections.iter().filter(|section| section.kind() == "purged").count();
        }
    }
    Ok(UndoOutcome::Purged { purged, left: step.changes.len().saturating_sub(purged) })
}
