//! Running `write.sh`, and feeding it the content that does not fit in the script.

use std::io::Write;
use std::time::Duration;

use anyhow::anyhow;
use itertools::Itertools;
use ssh_mcp_classify::Class;
use ssh_mcp_host::changing;

use super::inputs::Operation;
use super::marks::Mark;
use super::results::{self, FileResult, ScriptRun, WriteState};
use super::{archive, copy};
use crate::inspect::HostAccess;
use crate::inspect::files::{MAX_SUMS_BYTES, Occupant, Seen};
use crate::plan::{Content, FileWrite, Risk, RunAs};
use crate::run::changes::{CheckpointId, Maker, Saver, has_surely_ended};
use crate::run::{ChangeScript, StepError, stream};
use crate::ssh::{Event, Output, Process, Transcript};
use crate::support::digest::{self, Sum};
use crate::support::threads::off_thread_if_large;

/// A watcher that hears nothing for this long undoes its write.
const WATCH_TIME: Duration = Duration::from_secs(300);
const WRITE_TIME: Duration = Duration::from_secs(300);

/// Gives a result for each operation. An error means that nothing was written.
pub async fn write_files(
    access: &HostAccess,
    operations: &mut [Operation],
    upload_timeout: Option<Duration>,
    saver: &Saver,
) -> Result<Vec<FileResult>, StepError> {
    let mut results: Vec<FileResult> = Vec::new();
    for group in
        operations.chunk_by_mut(|one, other| one.file.options.run_as == other.file.options.run_as)
    {
        let reason = match write_group(access, group, upload_timeout, saver).await {
            Ok(more) => {
                results.extend(more);
                continue;
            }
            Err(error) if results.is_empty() => return Err(error),
            // An earlier group may have changed the host, so the step is not planned again.
            Err(StepError::Stale(path)) => {
                format!("{path} is not as it was assumed to be; write this file again")
            }
            Err(StepError::Failed(error)) => format!("{error:#}"),
        };
        results.extend(
            group.iter().map(|operation| FileResult::failed(&operation.file.path, &reason)),
        );
    }
    Ok(results)
}

/// Writes files that all run as the same user, with one script.
async fn write_group(
    access: &HostAccess,
    group: &mut [Operation],
    upload_timeout: Option<Duration>,
    saver: &Saver,
) -> Result<Vec<FileResult>, StepError> {
    // The second try is for a host that was not as assumed, in a way that makes the write no worse.
    for _ in 0..2 {
        let run_as = group[0].file.options.run_as;
        let places = group.iter().map(|operation| operation.file.place()).collect_vec();
        let checkpoint = saver.begin(Maker::Write, run_as, places);
        let run = run_script(access, group, upload_timeout, saver, checkpoint).await;
        if let Some(checkpoint) = checkpoint {
            run.iter().for_each(|run| saver.note(checkpoint, &run.output.sections));
            // A stream that is cut off may follow files that were written.
            let was_cut_off = run
                .as_ref()
                .is_ok_and(|run| run.halt.is_some_and(|halt| has_surely_ended(Err(halt))));
            if was_cut_off && group.len() > 1 {
                saver.seal(checkpoint, run_as).await;
            }
        }
        let run = run?;
        if let Some(halt) = run.halt {
            access.record_halt(halt);
        }
        if run.output.find(Mark::File).is_some() || run.halt.is_some() {
            return explain_unsaved(results::of_each(group, &run), group, saver, checkpoint);
        }
        if run.output.find(Mark::Checked).is_none() {
            return Err(run.output.failure().into());
        }
        accept_what_was_seen(access, group, &run.output).await?;
    }
    Err(StepError::Stale(group[0].file.path.clone()))
}

/// If nothing was written because nothing could be saved, the write is planned again, and so asks.
fn explain_unsaved(
    mut results: Vec<FileResult>,
    group: &[Operation],
    saver: &Saver,
    checkpoint: Option<CheckpointId>,
) -> Result<Vec<FileResult>, StepError> {
    let mut held = Vec::new();
    for (result, Operation { file, .. }) in results.iter_mut().zip(group) {
        if let (WriteState::Unsaved, Some(checkpoint)) = (&result.state, checkpoint) {
            let reason = saver.hold_back(checkpoint, Some(&file.place()));
            *result = FileResult::failed(&file.path, &reason);
            held.push(reason);
        }
    }
    let is_all = held.len() == results.len();
    match held.pop() {
        Some(last) if is_all && last.may_plan_again => Err(last.into_error()),
        _ => Ok(results),
    }
}

/// The permit covers a surprise that makes the write no worse. Any other needs a new plan.
async fn accept_what_was_seen(
    access: &HostAccess,
    group: &mut [Operation],
    output: &Output,
) -> Result<(), StepError> {
    let mut worse = None;
    let sections = Mark::Seen.all_in(&output.sections);
    for (Operation { file, .. }, section) in group.iter_mut().zip(sections) {
        let Seen { mut state, occupant } = Seen::parse(section).ok_or_else(|| output.failure())?;
        if occupant == Occupant::Directory && file.content.tree().is_none() {
            // A file never replaces a directory, so nothing would be lost.
            state.is_lossy = false;
        }
        let loses_more = state.is_lossy && !file.expected.is_lossy && file.options.overwrite;
        if !state.is_lossy {
            // Losing less than was planned for must not count as a different risk.
            file.expected.is_lossy = false;
        }
        let has_moved = file.is_pinned && state.real != file.expected.real;
        let planned = risk_of(file).await;
        file.expected = state;
        access.reader(RunAs::Login).check_write(file)?;
        let actual = risk_of(file).await;
        if loses_more
            || has_moved
            || (actual.class > Class::Change && actual.reason != planned.reason)
        {
            access.memory(|memory| {
                memory.path_states.insert(file.path.clone(), file.expected.clone())
            });
            worse = Some(file.path.clone());
        }
    }
    if let Some(twice) = group.iter().map(|one| one.file.real_path()).duplicates().next() {
        return Err(anyhow!("{twice} is named twice, through a link; nothing was written").into());
    }
    match worse {
        Some(path) => Err(StepError::Stale(path)),
        None => Ok(()),
    }
}

async fn risk_of(file: &FileWrite) -> Risk {
    let file = file.clone();
    off_thread_if_large(file.size(), move || file.risk()).await
}

async fn run_script(
    access: &HostAccess,
    group: &[Operation],
    upload_timeout: Option<Duration>,
    saver: &Saver,
    checkpoint: Option<CheckpointId>,
) -> anyhow::Result<ScriptRun> {
    let first = &group[0].file;
    let is_upload = first.content.is_transfer();
    let script = if first.content.tree().is_some() {
        ChangeScript::new(changing::WRITE_TREE)
    } else if group[0].watcher_directory.is_some() {
        // Each file has a watcher, and many of them must not keep the host busy.
        ChangeScript::new(changing::WRITE_WATCHED)
            .set("watcher_ms", WATCH_TIME.as_millis())
            .set("pause_ms", (40 * group.len()).min(900))
    } else {
        ChangeScript::new(changing::WRITE_FILES)
    };
    let script = saver.with_inputs(script, checkpoint).apart();
    let mut script = script.within(if is_upload { upload_timeout } else { Some(WRITE_TIME) });
    let mut sums: Vec<Vec<Sum>> = Vec::new();
    for (number, operation) in group.iter().enumerate() {
        let needs = saver.need_of(&operation.file.place());
        let saving = vec![("number", number.to_string()), ("needs", needs.to_string())];
        script = script.record([operation.variables().await?, saving].concat());
        sums.push(match operation.payload() {
            Content::Bytes(blob) => vec![(operation.file.path.clone(), blob.sha256)],
            _ => Vec::new(),
        });
    }
    let has_streams = group.iter().any(Operation::is_streamed);
    if has_streams {
        script = script.taking_input();
    }
    let mut process = access.start(&script, first.options.run_as).await?;
    if !has_streams {
        process.ignore_cancellation();
    }

    let mut transcript = Transcript::default();
    let mut upcoming = group.iter().zip(&mut sums);
    let mut streaming: Option<(&Operation, &mut Vec<Sum>)> = None;
    let mut halt = None;
    let mut is_sent = false;
    while !transcript.is_over(MAX_SUMS_BYTES) {
        let event = match process.next().await {
            Ok(event) => event,
            Err(cause) => {
                halt = Some(cause);
                break;
            }
        };
        if let Event::Mark(label) = &event {
            match (label.parse(), &mut streaming) {
                (Ok(Mark::File), _) => {
                    streaming = upcoming.next().filter(|(operation, _)| operation.is_streamed())
                }
                (Ok(Mark::Send), Some((operation, our_sums))) => {
                    let sent = send_content(access, &mut process, operation).await?;
                    is_sent = sent.is_some();
                    **our_sums = sent.unwrap_or_default();
                }
                (Ok(Mark::Staged), Some((_, our_sums))) => {
                    let is_sound =
                        is_sent && digest::compare(our_sums, &transcript.last_text()).is_ok();
                    commit_or_discard(&mut process, is_sound).await
                }
                _ => {}
            }
        }
        transcript.push(event);
    }
    Ok(ScriptRun { output: transcript.finish(), sums, halt })
}

/// Gives the sum of each file that was sent, or none if the host stopped taking them.
async fn send_content(
    access: &HostAccess,
    process: &mut Process,
    operation: &Operation,
) -> anyhow::Result<Option<Vec<Sum>>> {
    let path = operation.file.path.clone();
    Ok(match operation.payload() {
        Content::Local(listing) => {
            let total = listing.content_bytes();
            stream::send(access, process, total, move |sink| archive::send(&listing, sink)).await?
        }
        Content::Bytes(blob) => {
            let total = blob.bytes.len() as u64;
            let send = move |sink: &mut dyn Write| {
                sink.write_all(&blob.bytes)?;
                Ok(vec![(path, blob.sha256)])
            };
            stream::send(access, process, total, send).await?
        }
        Content::Remote(source) => copy::send(access, process, &source).await?,
        Content::Edits(_) | Content::Append(_) => None,
    })
}

/// The script replaces nothing until it has been told that the staged copy is sound.
async fn commit_or_discard(process: &mut Process, is_sound: bool) {
    if !is_sound {
        process.write(b"discard\n").await;
        return;
    }
    let is_committed = process.write(b"commit\n").await;
    if is_committed {
        process.ignore_cancellation();
    }
}
