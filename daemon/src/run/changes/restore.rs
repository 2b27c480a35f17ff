//! Putting saved changes back, or dropping them.

use anyhow::anyhow;
use ssh_mcp_host::changing;
use ssh_mcp_protocol::tools::undo::UndonePath;

use super::{Saver, broken_promise};
use crate::plan::{RunAs, UndoStep};
use crate::run::outcome::{Rollback, UndoOutcome};
use crate::run::{ChangeScript, StepError};
use crate::ssh::Section;

/// In place of how the paths were seen, this lets them be in any state.
const ANY_STATE: &str = "any";

pub async fn run(saver: &Saver, step: UndoStep) -> Result<UndoOutcome, StepError> {
    if step.purges {
        return Ok(purge(saver, &step).await?);
    }
    let mut paths = Vec::new();
    for (index, change) in step.changes.iter().enumerate() {
        // The first part may well change how the second part's paths look.
        let seen = if index == 0 { &change.seen } else { ANY_STATE };
        let script = saver.with_inputs(ChangeScript::new(changing::RESTORE), saver.is_on());
        match restore(saver, script.set("id", &change.id).set("seen", seen), change.run_as).await {
            Ok(more) => paths.extend(more),
            Err(StepError::Failed(error)) if index > 0 => {
                return Ok(UndoOutcome::Restored { paths, error: Some(error) });
            }
            Err(error) => return Err(error),
        }
    }
    Ok(UndoOutcome::Restored { paths, error: None })
}

/// Puts back all that the saver's own call has saved.
pub async fn roll_back(saver: &Saver) -> Rollback {
    let stores = saver.so_far.lock().stores.clone();
    let mut paths = Vec::new();
    let mut error = None;
    for (run_as, _) in stores.into_iter().rev() {
        let script = saver.with_inputs(ChangeScript::new(changing::RESTORE), false);
        let script = script.set("id", saver.access.call.change_id()).set("seen", ANY_STATE);
        match restore(saver, script, run_as).await {
            Ok(more) => {
                if more.iter().all(|path| path.undone) {
                    saver.so_far.lock().stores.retain(|(user, _)| *user != run_as);
                }
                paths.extend(more);
            }
            Err(StepError::Failed(cause)) => error = Some(cause),
            Err(StepError::Stale(path)) => error = Some(anyhow!("{path} has changed")),
        }
    }
    let so_far = saver.so_far.lock();
    let obstacle = so_far.obstacle.map(|obstacle| obstacle.clause().to_owned());
    Rollback {
        outcome: UndoOutcome::Restored { paths, error },
        not_undone: obstacle.or(so_far.beyond_undo.clone()),
    }
}

async fn restore(
    saver: &Saver,
    script: ChangeScript,
    run_as: RunAs,
) -> Result<Vec<UndonePath>, StepError> {
    let output = saver.run_apart(script, run_as).await?;
    match saver.note(run_as, &output.sections) {
        Some(obstacle) if saver.is_promised() => {
            return Err(anyhow!(broken_promise(obstacle)).into());
        }
        Some(obstacle) => saver.note_obstacle(obstacle),
        None => {}
    }
    if let Some(refusal) = output.find("refused") {
        let path = refusal.text();
        let reason = match refusal.label.as_str() {
            "refused stale" => return Err(StepError::Stale("a path of the change".to_owned())),
            "refused moved" => format!("a directory above {path} is closed, or is now a link"),
            "refused mount" => format!("a file system is mounted at or under {path}"),
            "refused damaged" => "what was saved of the change is damaged".to_owned(),
            _ => "the change is no longer saved".to_owned(),
        };
        return Err(anyhow!("{reason}, so nothing was put back").into());
    }
    if output.find("end").is_none() {
        return Err(output.failure().context("the undo did not reach its end").into());
    }
    let groups = output.sections.chunk_by(|_, next| matches!(next.kind(), "words" | "restored"));
    Ok(groups.filter_map(undone_path).collect())
}

fn undone_path(group: &[Section]) -> Option<UndonePath> {
    let [entry, words, rest @ ..] = group else { return None };
    let undone = !rest.is_empty();
    let reason = (!undone).then(|| words.text().trim().to_owned());
    Some(UndonePath { path: entry.text().into_owned(), undone, reason })
}

async fn purge(saver: &Saver, step: &UndoStep) -> anyhow::Result<UndoOutcome> {
    let mut purged = 0;
    for run_as in [RunAs::Login, RunAs::Root] {
        let own = step.changes.iter().filter(|change| change.run_as == run_as);
        let ids: Vec<&String> = own.map(|change| &change.id).collect();
        if !ids.is_empty() {
            let output =
                saver.run_apart(ChangeScript::new(changing::PURGE).list(ids), run_as).await?;
            purged += output.sections.iter().filter(|section| section.kind() == "purged").count();
        }
    }
    Ok(UndoOutcome::Purged { purged, left: step.changes.len() - purged })
}
