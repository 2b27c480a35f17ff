//! Writing files: each is staged and checked, and then renamed over its target or written into it.
//!
//! A rename drops attributes that the user cannot list, such as `trusted.*`. It takes `lsattr` to see flags,
//! `getcap` to see capabilities, and `/proc` to protect root from swapped links.

mod archive;
mod copy;
mod inputs;
mod marks;
mod memory;
mod modes;
mod results;
mod session;
mod validate;

use anyhow::{Context, anyhow};
use itertools::Itertools;

use self::inputs::{Addition, Operation, Precondition};
use self::memory::{remember_created, remember_scripts};
use self::results::{FileResult, WriteState};
use self::session::write_files;
use super::StepError;
use super::changes::{Saver, forget_unchanged};
use super::outcome::{FilesOutcome, Outcome};
use crate::gate::Confinement;
use crate::inspect::HostAccess;
use crate::inspect::files::{Moment, Original, original};
use crate::plan::{Blob, Content, FileWrite, WriteStep};
use crate::support::digest;
use crate::support::threads::off_thread_if_large;

/// An edit starts over when another writer gets in between its read and its write.
const MAX_EDIT_TRIES: usize = 60;

pub async fn run(
    access: &HostAccess,
    step: WriteStep,
    confinement: &Confinement,
    saver: &Saver,
) -> Result<Outcome, StepError> {
    if step.is_watched()
        && let Some(lossy) = step.files.iter().find(|file| file.expected.is_lossy)
    {
        let path = &lossy.path;
        // A repeat with sudo may well be able to save it.
        access.memory(|memory| memory.path_states.remove(path));
        return Err(anyhow!("{path} cannot be saved first, so it could not be brought back after a failed validate or another file's failure; nothing was written").into());
    }
    // The lock that counts is on the host. This one lets our own calls queue without holding a
    // shell. An upload takes none, because it can run for hours.
    let is_upload = step.files.iter().any(|file| file.content.is_transfer());
    let locked_paths =
        if is_upload { Vec::new() } else { step.files.iter().map(FileWrite::real_path).collect() };
    let _locks = access.host.lock_paths(locked_paths).await;

    // A watcher undoes its write if this connection ends.
    let _connection = access.connection().await?;

    let (operations, mut results) = write_all(access, &step, saver).await?;
    let mut validation = None;
    if step.is_watched() {
        let validate = step.validate.as_ref();
        validation = validate::validate_or_undo(
            access,
            validate,
            confinement,
            saver,
            &operations,
            &mut results,
        )
        .await;
    }
    if step.is_watched() && results.iter().any(|result| !result.delivery.written) {
        Box::pin(forget_unchanged(saver)).await;
    }
    for (operation @ Operation { file, .. }, result) in operations.iter().zip(&results) {
        access.memory(|memory| memory.path_states.remove(&file.path));
        if result.delivery.written {
            if let Content::Bytes(whole) = &file.content {
                access.memory(|memory| memory.remember_text(&file.path, &whole.bytes));
            }
            remember_scripts(access, file).await;
            remember_created(access, operation, result).await;
        }
    }
    if is_upload {
        access.memory(|memory| memory.transfers += 1);
    }
    results
        .sort_by_key(|result| step.files.iter().position(|file| file.path == result.delivery.path));
    let (mut deliveries, mut placements) = (Vec::new(), Vec::new());
    for result in results {
        deliveries.push(result.delivery);
        if let WriteState::Placed(placement) = result.state {
            placements.push(placement);
        }
    }
    Ok(Outcome::Written(FilesOutcome { deliveries, validation }, placements))
}

async fn write_all(
    access: &HostAccess,
    step: &WriteStep,
    saver: &Saver,
) -> Result<(Vec<Operation>, Vec<FileResult>), StepError> {
    let mut files = step.files.iter().collect_vec();
    if step.is_watched() {
        // Each file stays locked until all are settled. Locking in one order rules out a deadlock.
        files.sort_by_key(|file| file.real_path());
    }
    let mut tries = 0;
    loop {
        tries += 1;
        let (mut operations, mut is_guess) = (Vec::new(), false);
        for &file in &files {
            let operation = match &file.content {
                content if !content.is_edit() => Operation::write(file.clone()),
                _ if tries == 1 => match edit_from_memory(access, file).await {
                    Some(operation) => {
                        is_guess = true;
                        operation
                    }
                    None => edit(access, file).await?,
                },
                _ => edit(access, file)
                    .await
                    .context("the file changed while it was being edited; read it again")?,
            };
            operations.push(if step.is_watched() { operation.watched()? } else { operation });
        }
        let results = write_files(access, &mut operations, step.timeout, saver).await?;
        let was_overtaken =
            results.iter().all(|result| matches!(result.state, WriteState::ChangedByOthers));
        if !was_overtaken || tries == MAX_EDIT_TRIES {
            return Ok((operations, results));
        }
        // Nobody got in between, and the file has not been read yet.
        if is_guess {
            tries = 0;
        }
    }
}

/// Spares the read, if the session has just seen the file. The host writes only if the file still has that sum.
async fn edit_from_memory(access: &HostAccess, file: &FileWrite) -> Option<Operation> {
    let is_replacing = matches!(file.content, Content::Edits(_));
    let old = access.memory(|memory| memory.take_text(&file.path)).filter(|_| is_replacing)?;
    let stamp = format!("{}  -", digest::of(&old));
    edited(file, old.to_vec(), Some(stamp)).await.ok()
}

/// Turns edits into the bytes that they make of the file as it is now.
async fn edit(access: &HostAccess, file: &FileWrite) -> anyhow::Result<Operation> {
    let path = &file.path;
    let reader = access.reader(file.options.run_as);
    for _ in 0..MAX_EDIT_TRIES {
        let (old, stamp) = match original(&reader, file, Moment::BetweenWrites).await? {
            Original::Content { bytes, stamp } => (bytes, Some(stamp)),
            Original::Changing => continue,
            Original::Missing if matches!(file.content, Content::Append(_)) => (Vec::new(), None),
            other => return Err(other.into_error(path)),
        };
        return edited(file, old, stamp).await;
    }
    Err(Original::Changing.into_error(path))
}

async fn edited(
    file: &FileWrite,
    old: Vec<u8>,
    stamp: Option<String>,
) -> anyhow::Result<Operation> {
    let passes = if let Content::Edits(edits) = &file.content { edits.len() } else { 1 };
    let bytes = old.len() * passes + file.size();
    let content = file.content.clone();
    let (new, precondition) = off_thread_if_large(bytes, move || apply(&content, &old, stamp))
        .await
        .with_context(|| format!("{} is unchanged", file.path))?;
    let file = FileWrite { content: Content::Bytes(new), ..file.clone() };
    Ok(Operation { precondition, ..Operation::write(file) })
}

/// The new content, and what must hold when it is written. A missing file has no `stamp`.
fn apply(
    edit: &Content,
    old: &[u8],
    stamp: Option<String>,
) -> anyhow::Result<(Blob, Precondition)> {
    let new = edit.applied_to(old)?;
    let precondition = match (stamp, edit) {
        (None, _) => Precondition::StillMissing,
        (Some(stamp), Content::Append(_)) => Precondition::SameEnding(Addition {
            text: Blob::new(new[old.len()..].to_vec()),
            follows_newline: old.last().is_none_or(|&last| last == b'\n'),
            stamp,
        }),
        (Some(stamp), _) => Precondition::UnchangedSince(stamp),
    };
    Ok((Blob::new(new), precondition))
}
