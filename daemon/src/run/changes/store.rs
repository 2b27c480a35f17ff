//! Marking checkpoints as undone, and dropping them.

use std::sync::Arc;

use anyhow::ensure;
use ssh_mcp_classify::Role;
use ssh_mcp_host::changing;
use ssh_mcp_undo::Permission;

use super::saver::{CheckpointId, Saver, Taken};
use crate::inspect::{HostAccess, Reader};
use crate::plan::{OLD_VERSIONS, RunAs, SavedChange, UndoStep};
use crate::run::ChangeScript;
use crate::run::outcome::UndoOutcome;

/// How far `mark_undone.sh` is to mark a checkpoint.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Marking {
    Part,
    Whole,
    Unsealed,
    Version,
    Nothing,
    /// It is not undone at all, but not all of its change is saved.
    Incomplete,
}

pub fn store_of(access: &HostAccess, saved: &SavedChange) -> Reader {
    access.uncancellable().reader(saved.run_as)
}

pub async fn mark_undone(
    saver: &Saver,
    saved: &SavedChange,
    extent: Marking,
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

pub async fn purge(saver: &Saver, step: &UndoStep) -> anyhow::Result<UndoOutcome> {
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

/// Drops the checkpoints whose paths are all as they were, since a write or the guard has taken them back.
pub async fn forget_unchanged(saver: &Saver) {
    let checkpoints = saver.so_far.lock().checkpoints.clone();
    for (index, taken) in checkpoints
        .iter()
        .enumerate()
        .filter(|(_, taken)| taken.is_stored && taken.role().is_none())
    {
        let store = store_of(&saver.access, &taken.saved);
        let (Ok(mut examined), Ok(uid)) = (store.examine(&taken.saved).await, store.uid().await)
        else {
            continue;
        };
        examined.judge(&Arc::new(Permission { uid, ..Permission::default() })).await;
        if examined.verdicts.iter().all(|verdict| verdict.is_back()) {
            drop_checkpoint(saver, CheckpointId(index)).await;
        }
    }
}

/// A reload is worth repeating only after files have come back.
pub async fn forget_lone_reloads(saver: &Saver) {
    let checkpoints = saver.so_far.lock().checkpoints.clone();
    if !checkpoints.iter().any(|taken| taken.is_stored && taken.role().is_none()) {
        for (index, taken) in checkpoints.iter().enumerate() {
            if taken.role() == Some(Role::Reload) {
                drop_checkpoint(saver, CheckpointId(index)).await;
            }
        }
    }
}

pub async fn drop_checkpoint(saver: &Saver, id: CheckpointId) {
    let Taken { saved, is_stored, .. } = saver.so_far.lock().checkpoints[id.0].clone();
    if is_stored && mark_undone(saver, &saved, Marking::Nothing, String::new()).await.is_ok() {
        let taken = &mut saver.so_far.lock().checkpoints[id.0];
        (taken.is_stored, taken.is_dropped) = (false, true);
    }
}

/// Has the store note it if files were destroyed unsaved. What the change made may then be their only copy.
pub async fn note_losses(saver: &Saver) {
    let affected: Vec<SavedChange> = {
        let so_far = saver.so_far.lock();
        let has_loss =
            |taken: &Taken| taken.role().is_none() && taken.unsaved.iter().any(|one| one.is_a_loss);
        // A step cannot copy what an earlier one destroyed.
        let count = match so_far.checkpoints.iter().rposition(has_loss) {
            _ if so_far.has_unknown_losses => so_far.checkpoints.len(),
            Some(last) => last + 1,
            None => 0,
        };
        let stored = so_far.checkpoints[..count]
            .iter()
            .filter(|taken| taken.is_stored && taken.role().is_none());
        stored.map(|taken| taken.saved.clone()).collect()
    };
    for saved in affected {
        if let Err(error) = mark_undone(saver, &saved, Marking::Incomplete, String::new()).await {
            tracing::warn!("a change was not marked as incomplete: {error:#}");
        }
    }
}
