//! Taking back what a failed plan has changed.

use anyhow::anyhow;
use itertools::Itertools;
use serde_json::json;
use ssh_mcp_undo::{LoadError, Permission};

use super::Saver;
use super::assets::Asker;
use super::tally::Reach;
use super::undoing::Undoing;
use crate::report::Report;
use crate::run::outcome::Rollback;

/// Goes backwards through what the saver's own call has saved, and stops at the first checkpoint whose
/// files it cannot put back. Nobody is asked.
pub async fn roll_back(saver: &Saver) -> Rollback {
    let _no_other_undo = saver.access.host.lock_undo().await;
    let record = saver.access.record.of_step(0, "ssh_undo");
    record.set_summary(&format!("rollback of {}", saver.change_id));
    let mut own = saver.for_rollback();
    own.access.record = record.clone();
    let permission = Permission { brings_missing: true, ..Permission::default() };
    let mut undoing = Undoing::new(&own, permission, Asker::Rollback);
    let checkpoints = saver.so_far.lock().checkpoints.clone();
    for (index, taken) in checkpoints.iter().enumerate().rev() {
        let reach = match taken.unsaved.iter().find(|unsaved| !unsaved.is_partly_saved) {
            Some(_) if taken.role().is_some() => continue,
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
                undoing.tally.restored.error =
                    Some(anyhow!("it stopped there, so the earlier steps are not undone"))
            }
            Err(error) => undoing.tally.restored.error = Some(error),
        }
        if undoing.tally.restored.error.is_some() {
            break;
        }
    }
    if undoing.assets.has_reloads() {
        repeat_reloads(saver, &mut undoing).await;
    }
    let mut restored = undoing.tally.restored;
    restored.can_be_asked = false;
    let has_kept = own.so_far.lock().stored().next().is_some();
    own.record(&own.access);
    record.finish(&Report::default().error_if(!restored.is_whole())).await;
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

/// The old files may not work with a new schema or package.
async fn repeat_reloads(saver: &Saver, undoing: &mut Undoing<'_>) {
    let obstacle = if saver.so_far.lock().has_changed_database {
        "the plan has changed a database"
    } else if !undoing.tally.restored.is_whole() {
        "not everything is back"
    } else if saver.effects.has_changed_packages(&saver.access).await {
        "the plan has changed packages"
    } else {
        match undoing.assets.repeat_reloads(&mut undoing.tally).await {
            Ok(done) => {
                let checkpoints = &mut saver.so_far.lock().checkpoints;
                checkpoints
                    .iter_mut()
                    .for_each(|taken| taken.is_stored &= !done.contains(&taken.saved.name));
            }
            Err(error) => undoing.tally.restored.error = Some(error),
        }
        return;
    };
    let remark =
        format!("Its services still run with the new files, and were left so because {obstacle}.");
    undoing.tally.restored.remarks.push(remark);
}
