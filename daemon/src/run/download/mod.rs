//! Downloading a file or tree: it is staged beside its target, checked, and renamed into place.

mod changes;
mod concerns;
mod holder;
mod unpack;

use anyhow::{Context, anyhow, bail};
use ssh_mcp_protocol::tools::files::{Delivery, Verified};

use self::changes::Checked;
use self::unpack::Staged;
use super::StepError;
use super::outcome::{FilesOutcome, add_note, failed_delivery};
use super::stream::Intake;
use crate::inspect::files::{DownloadMark, MAX_SUMS_BYTES, download_script, visits};
use crate::inspect::{HostAccess, Reader};
use crate::plan::{DownloadStep, Existing, Incoming, RunAs};
use crate::ssh::{Event, Halt, Output, Process, Transcript};
use crate::support::threads::off_thread;
use crate::support::wording::headline;

const MAX_OPENING_BYTES: usize = 1 << 20;

pub async fn run(access: &HostAccess, step: &DownloadStep) -> Result<FilesOutcome, StepError> {
    let not_downloaded = || format!("{} was not downloaded", step.from);
    let (staged, closing) = receive(access, step).await.with_context(not_downloaded)?;
    let reader = access.reader(RunAs::Login);
    let owned_step = step.clone();
    // The rest works on the local disk, and so does dropping the staged copy.
    let stored = off_thread(move || store(&reader, &owned_step, staged, &closing)).await;
    let delivery = match stored {
        Err(StepError::Failed(error)) => return Err(error.context(not_downloaded()).into()),
        other => other?,
    };
    access.memory(|memory| memory.transfers += 1);
    Ok(FilesOutcome { deliveries: vec![delivery], validation: None })
}

/// Gives the staged copy, and all that the host said after it.
async fn receive(access: &HostAccess, step: &DownloadStep) -> anyhow::Result<(Staged, Output)> {
    let reader = access.reader(step.run_as);
    let script = download_script(&reader, &step.from)
        .set("send", true)
        .set("verify", step.verify)
        .set("excluded", step.exclude.lines())
        .within(step.timeout);
    let mut process = access.start(&script, step.run_as).await?;
    let opening = read_opening(&mut process).await.inspect_err(|halt| access.record_halt(*halt))?;
    let mut intake = open_intake(access, step, &opening)?;
    let closing = read_content(&mut process, &mut intake).await;
    let closing = match closing.inspect_err(|halt| access.record_halt(*halt)) {
        Ok(closing) => if_whole(closing),
        Err(halt) => Err(halt.into()),
    };
    // The staged copy is waited for even after a failure, so that it is gone by the time of the answer.
    match (closing, intake.finish().await) {
        (Err(error), staged) => {
            off_thread(move || drop(staged)).await;
            Err(error)
        }
        (Ok(_), Err(error)) => {
            Err(anyhow!(error).context("it could not be stored on this machine"))
        }
        (Ok(Some(closing)), Ok(staged)) => Ok((staged, closing)),
        (Ok(None), Ok(staged)) => {
            off_thread(move || drop(staged)).await;
            bail!("the host's answer could not be understood; ssh_exec may get further")
        }
    }
}

/// All that the script says before the content.
async fn read_opening(process: &mut Process) -> Result<Output, Halt> {
    let mut opening = Transcript::default();
    while !opening.is_over(MAX_OPENING_BYTES) {
        let event = process.next().await?;
        let is_last = matches!(&event, Event::Mark(label) if DownloadMark::starts_content(label));
        opening.push(event);
        if is_last {
            break;
        }
    }
    Ok(opening.finish())
}

/// Checks what the host has announced, and gets ready to store it.
fn open_intake(
    access: &HostAccess,
    step: &DownloadStep,
    opening: &Output,
) -> anyhow::Result<Intake<Staged>> {
    let reader = access.reader(step.run_as);
    let visit = visits(opening).next().ok_or_else(|| opening.failure())?;
    visit.check(&reader)?;
    if let Some(obstacle) = visit.obstacle() {
        bail!(obstacle);
    }
    let (incoming, announced) =
        match (visit.find(DownloadMark::File), visit.find(DownloadMark::Tree)) {
            (Some(file), _) => (Incoming::File, file),
            (None, Some(tree)) => (Incoming::Directory, tree),
            (None, None) => bail!(opening.failure()),
        };
    if incoming == Incoming::Directory {
        reader.check_tree(&step.from, visit.real_path())?;
    }
    step.check_kind(incoming)?;
    let size: u64 = announced.word(0).unwrap_or(0);
    let mode: String = announced.word(1).unwrap_or_default();
    let mode = u32::from_str_radix(&mode, 8).unwrap_or(0o600);
    let (to, exclude) = (step.to.clone(), step.exclude.clone());
    Ok(Intake::new(access, size, move |source| match incoming {
        Incoming::Directory => Staged::tree(source, &to, mode, &exclude),
        Incoming::File => Staged::file(source, &to, mode, size),
    }))
}

/// Feeds the content to `intake`, and gives all that the script says after it.
async fn read_content(process: &mut Process, intake: &mut Intake<Staged>) -> Result<Output, Halt> {
    let mut closing = Transcript::default();
    let mut is_content = true;
    while !closing.is_over(MAX_SUMS_BYTES) {
        match process.next().await? {
            Event::Out(data) if is_content => {
                let is_taken = intake.feed(&data).await;
                if !is_taken {
                    break;
                }
            }
            event => {
                if matches!(event, Event::Mark(_)) {
                    is_content = false;
                }
                closing.push(event);
            }
        }
    }
    Ok(closing.finish())
}

/// An error if the host could not send everything. `None` if reading stopped before the end.
fn if_whole(closing: Output) -> anyhow::Result<Option<Output>> {
    if closing.exit.is_some() && closing.find(DownloadMark::Whole).is_none() {
        let advice = if closing.stderr.contains("ermission denied") {
            "; repeat with sudo: true"
        } else if closing.stderr.contains("short read") {
            "; BusyBox's tar stops at a file that shrinks, so repeat this call"
        } else {
            ""
        };
        bail!("{}{advice}", closing.failure());
    }
    let has_ended = closing.exit.is_some() && closing.find(DownloadMark::Sums).is_some();
    Ok(has_ended.then_some(closing))
}

fn store(
    reader: &Reader,
    step: &DownloadStep,
    staged: Staged,
    closing: &Output,
) -> Result<Delivery, StepError> {
    check_plan(reader, step, &staged)?;
    let Checked { verified, note } = match changes::check(&staged, closing, step) {
        Ok(checked) => checked,
        Err(difference) => {
            let reason = format!("{difference}; nothing was kept");
            return Ok(Delivery {
                verified: Verified::Mismatched,
                ..failed_delivery(&step.from, reason)
            });
        }
    };
    let reason = Some(format!("saved as {}", step.to.display()));
    let mut delivery =
        Delivery { path: step.from.clone(), written: true, verified, reason, bytes: staged.bytes };
    if let Some(note) = note {
        add_note(&mut delivery, note);
    }
    for path in &staged.holder.earlier_copies {
        add_note(
            &mut delivery,
            format!("an interrupted download left what it was replacing in {}", path.display()),
        );
    }
    if !staged.left_out.is_empty() {
        let names = headline(&staged.left_out.join(", "), 500);
        add_note(
            &mut delivery,
            format!("left out, as special files or links that lead outside: {names}"),
        );
    }
    staged
        .put_in_place(&step.to, step.replaces != Existing::Nothing)
        .context("it could not be put in place")?;
    reader.call().session.downloads.lock().add(&step.to);
    Ok(delivery)
}

/// The plan is stale if the copy needs the person, or if the file that it replaces has changed.
fn check_plan(reader: &Reader, step: &DownloadStep, staged: &Staged) -> Result<(), StepError> {
    if step.replaces == Existing::OwnFile && !reader.call().session.downloads.lock().has(&step.to) {
        return Err(StepError::Stale(step.to.display().to_string()));
    }
    if step.must_ask.is_some() {
        reader.memory(|memory| memory.download_concerns.remove(&step.to));
    } else if let Some(concern) = concerns::find(reader, step, staged)? {
        reader.memory(|memory| memory.download_concerns.insert(step.to.clone(), concern));
        return Err(StepError::Stale(step.from.clone()));
    }
    Ok(())
}
