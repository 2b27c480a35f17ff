//! Marking checkpoints as undone, and dropping them.

use std::sync::Arc;

use anyhow::ensure;
use ssh_mcp_host::changing;
use ssh_mcp_undo::Permission;

use super::Saver;
use crate::inspect::{HostAccess, Reader};
use crate::plan::{OLD_VERSIONS, RunAs, SavedChange, UndoStep};
use crate::run::ChangeScript;
use crate::run::outcome::UndoOutcome;

/// How far `mark_undone.sh` is to mark a checkpoint.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Extent {
    Part,
    Whole,
    Unsealed,
    Version,
    Nothing,
}

pub fn store_of(access: &HostAccess, saved: &SavedChange) -> Reader {
    access.uncancellable().reader(saved.run_as)
}

pub async fn mark_undone(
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
