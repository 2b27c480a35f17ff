//! Putting a change back, one checkpoint after another.
//!
//! For each checkpoint, the daemon looks, judges and has the host act, until nothing more is due.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::anyhow;
use itertools::Itertools;
use ssh_mcp_undo::{Action, LoadError, Operation, Permission, path};

use super::Saver;
use super::assets::{Asker, AssetUndoing};
use super::operating::{carry_out, next_batch};
use super::store::{Marking, mark_undone, purge, store_of};
use super::tally::{Reach, Tally};
use crate::inspect::Reader;
use crate::inspect::changes::{Examined, apart};
use crate::plan::{SavedChange, UndoStep};
use crate::run::outcome::UndoOutcome;
use crate::support::quote::quote_all_bytes;

const PATHS_PER_SCRIPT: usize = 5000;
/// A chain of renames takes one round for each.
const MAX_ROUNDS: usize = 500;
const MAX_PLACES_NEAR: usize = 20;

/// One undo or rollback.
pub struct Undoing<'a> {
    /// It keeps what is replaced or removed.
    own: &'a Saver,
    permission: Arc<Permission>,
    pub assets: AssetUndoing<'a>,
    pub tally: Tally,
}

pub async fn run(saver: &Saver, step: UndoStep) -> anyhow::Result<UndoOutcome> {
    let _no_other_undo = saver.access.host.lock_undo().await;
    if step.purges {
        return purge(saver, &step).await;
    }
    let asker = Asker::Undo { chosen: step.chosen.clone(), agreed: step.outline.agreed_assets };
    let chosen = step.chosen.into_iter().map(String::into_bytes).collect();
    let mut undoing = Undoing::new(
        saver,
        Permission { chosen, agreed: step.outline.agreed, ..Permission::default() },
        asker,
    );
    for (index, saved) in step.changes.iter().enumerate() {
        match undoing.checkpoint(saved).await {
            Ok(_) => {}
            Err(error) if index == 0 && error.downcast_ref() == Some(&LoadError::Gone) => {
                return Err(anyhow!("change {} has already been undone, or was purged", saved.id));
            }
            Err(error) => {
                undoing.tally.restored.error = Some(error);
                break;
            }
        }
    }
    if undoing.assets.has_reloads() && undoing.tally.restored.is_whole() {
        undoing.tally.restored.error =
            undoing.assets.repeat_reloads(&mut undoing.tally).await.err();
    }
    undoing.tally.restored.remarks.extend(step.about_packages);
    Ok(UndoOutcome::Restored(undoing.tally.restored))
}

impl<'a> Undoing<'a> {
    pub fn new(own: &'a Saver, permission: Permission, asker: Asker) -> Self {
        let assets = AssetUndoing::new(own, asker);
        Self { own, permission: Arc::new(permission), assets, tally: Tally::default() }
    }

    pub async fn checkpoint(&mut self, saved: &SavedChange) -> anyhow::Result<Reach> {
        if let Some(kind) = saved.kind {
            return self.assets.checkpoint(saved, kind, &mut self.tally).await;
        }
        self.assets.note_files();
        let store = store_of(&self.own.access, saved);
        let mut examined = store.examine(saved).await?;
        let permission = Arc::make_mut(&mut self.permission);
        permission.uid = store.uid().await?;
        permission.link_targets.clear();
        examined.checkpoint.widen_to_databases(&mut permission.chosen);
        let mut complaints = HashMap::new();
        let converged = self.converge(&store, saved, &mut examined, &mut complaints).await;
        let reach = self.tally.count(&examined, &complaints);
        for path in examined.checkpoint.in_the_way(&examined.verdicts) {
            Arc::make_mut(&mut self.permission).behind.insert(path);
        }
        converged?;
        match (&reach, &saved.version_of) {
            (Reach::Whole, version_of) => {
                let extent = match version_of {
                    Some(_) => Marking::Version,
                    // Its command may still be running, so the copies stay.
                    None if examined.checkpoint.is_unsealed() => Marking::Unsealed,
                    None => Marking::Whole,
                };
                mark_undone(self.own, saved, extent, String::new()).await?
            }
            (_, Some(_)) => {}
            (_, None) => {
                let Examined { checkpoint, verdicts } = &examined;
                let back = (0..verdicts.len())
                    .filter(|index| verdicts[*index].is_back() && !checkpoint.is_done(*index));
                for some in back.collect_vec().chunks(PATHS_PER_SCRIPT) {
                    let words = quote_all_bytes(
                        some.iter().map(|index| &checkpoint.differences[*index].path),
                    );
                    mark_undone(self.own, saved, Marking::Part, words).await?;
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
                    self.tally.note_file(examined, operation);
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
            near.extend(self.tally.left_links.iter().cloned());
        }
        near
    }
}
