//! What became of each file, from what `write.sh` said. Everything here is pure.

use std::collections::BTreeMap;

use itertools::Itertools;
use regex_lite::Regex;
use ssh_mcp_protocol::tools::files::{Delivery, Method, Placement, Verified};

use super::inputs::Operation;
use super::marks::{Failure, Lapse, Mark, Obstacle, with_arrivals};
use super::modes;
use crate::inspect::files::held_by;
use crate::plan::{Content, FileWrite};
use crate::run::outcome::{add_note, failed_delivery};
use crate::ssh::{Halt, Output, Section};
use crate::support::digest::{self, Sum};
use crate::support::wording::some_of;

/// One run of `write.sh`.
pub struct ScriptRun {
    pub output: Output,
    /// Our own sums, for each operation.
    pub sums: Vec<Vec<Sum>>,
    /// Why it stopped short.
    pub halt: Option<Halt>,
}

pub struct FileResult {
    pub delivery: Delivery,
    pub state: WriteState,
    pub watcher: Option<Watcher>,
    /// Nothing was at its path before.
    pub is_new: bool,
    /// Our own sums of what was sent.
    pub sums: Vec<Sum>,
}

pub enum WriteState {
    Placed(Placement),
    /// The file was left alone, because it no longer had the content that was edited.
    ChangedByOthers,
    /// The file was left alone, because its old content could not be saved.
    Unsaved,
    Failed,
}

/// The process that `watcher.sh` has left on the host.
pub struct Watcher {
    pub directory: String,
    pub pid: u32,
    pub started: String,
    pub has_old_content: bool,
}

impl FileResult {
    pub fn failed(path: &str, reason: impl ToString) -> Self {
        Self::new(failed_delivery(path, reason), WriteState::Failed)
    }

    fn new(delivery: Delivery, state: WriteState) -> Self {
        Self { delivery, state, watcher: None, is_new: false, sums: Vec::new() }
    }
}

pub fn of_each(group: &[Operation], run: &ScriptRun) -> Vec<FileResult> {
    let chunks = run.output.sections.chunk_by(|_, next| Mark::of(next) != Some(Mark::File));
    let mut by_file = chunks.filter(|sections| Mark::of(&sections[0]) == Some(Mark::File));
    let mut results = Vec::new();
    for (operation, sums) in group.iter().zip(&run.sums) {
        let sections = by_file.next().unwrap_or_default();
        let result = of_one(&operation.file, sections, sums, run.halt);
        results.push(FileResult {
            watcher: watcher_of(operation, sections),
            is_new: Mark::Created.last_in(sections).is_some(),
            sums: sums.clone(),
            ..result
        });
    }
    results
}

fn watcher_of(operation: &Operation, sections: &[Section]) -> Option<Watcher> {
    let section = Mark::Watched.last_in(sections)?;
    Some(Watcher {
        directory: operation.watcher_directory.clone()?,
        pid: section.word(0)?,
        started: section.word(1).unwrap_or_default(),
        has_old_content: section.word(2).unwrap_or_default(),
    })
}

fn of_one(file: &FileWrite, sections: &[Section], sums: &[Sum], halt: Option<Halt>) -> FileResult {
    let is_staged = Mark::Staged.last_in(sections).is_some();
    let check = match Mark::Sums.last_in(sections) {
        Some(theirs) if is_staged && file.options.verify => digest::compare(sums, &theirs.text()),
        _ => Ok(Verified::Skipped),
    };
    if let Some(placed) = Mark::Placed.last_in(sections) {
        return written(file, sections, placed, check.unwrap_or_default());
    }
    // In a merge, the failure of one file comes before that of the whole.
    if let Some(section) = Mark::Failed.last_in(sections) {
        let failure: Failure = section.word(0).unwrap_or_default();
        let state = match failure {
            Failure::Changed => WriteState::ChangedByOthers,
            Failure::Unsaved => WriteState::Unsaved,
            _ => WriteState::Failed,
        };
        let reason = explain(failure, section, sections, file);
        return FileResult::new(failed_delivery(&file.path, reason), state);
    }
    if let Err(difference) = check {
        let reason = format!("{difference}, so the copy was discarded and nothing was replaced");
        let mut result = FileResult::failed(&file.path, reason);
        result.delivery.verified = Verified::Mismatched;
        return result;
    }
    let was_sending = Mark::Send.last_in(sections).is_some() && !is_staged;
    let reason = match halt {
        Some(halt) if was_sending => {
            let cause = match halt {
                Halt::TimedOut { .. } => "it timed out",
                Halt::Cancelled { .. } => "it was cancelled",
                Halt::StillRunning | Halt::ShellEnded | Halt::LinkLost => "the connection was lost",
            };
            format!("{cause} before all had arrived, so nothing was replaced")
        }
        Some(halt) => format!("{halt}. A write that has begun on the host runs to its end"),
        None => format!("it was not written{}", complaints(sections, file)),
    };
    FileResult::failed(&file.path, reason)
}

fn written(
    file: &FileWrite,
    sections: &[Section],
    placed: &Section,
    verified: Verified,
) -> FileResult {
    let obstacle: Option<Obstacle> = placed.word(1);
    let bytes = match &file.content {
        _ if matches!(obstacle, Some(Obstacle::Appended)) => placed.word(0),
        Content::Bytes(blob) => Some(blob.bytes.len() as u64),
        Content::Local(listing) => Some(listing.content_bytes()),
        Content::Remote(source) => Some(source.bytes),
        Content::Edits(_) | Content::Append(_) => placed.word(0),
    };
    let mut delivery =
        Delivery { path: file.path.clone(), written: true, verified, reason: None, bytes };
    let mut notes = Vec::from_iter(obstacle.as_ref().map(Obstacle::to_string));
    notes.extend(sections.iter().filter_map(note).unique());
    notes.extend(modes::notes(file, sections));
    let mut lapses: BTreeMap<Lapse, Vec<String>> = BTreeMap::new();
    for (arrival, section) in with_arrivals(Mark::Lapse, sections) {
        let Some(lapse) = section.word(0) else { continue };
        lapses.entry(lapse).or_default().extend(arrival);
    }
    if lapses.contains_key(&Lapse::Unconfirmed) {
        delivery.verified = Verified::Skipped;
    }
    for (lapse, mut names) in lapses {
        names.dedup();
        notes.push(match names.len() {
            0 => lapse.to_string(),
            _ => format!("{}: {lapse}", some_of(&names)),
        });
    }
    for note in notes {
        add_note(&mut delivery, note);
    }
    let method = if obstacle.is_some() { Method::InPlace } else { Method::Atomic };
    let placement = Placement { path: file.path.clone(), target: file.real_path(), method };
    FileResult::new(delivery, WriteState::Placed(placement))
}

fn note(section: &Section) -> Option<String> {
    let named = section.text();
    Some(match Mark::of(section)? {
        Mark::Unlocked => {
            "no lock could be made in /dev/shm or /tmp to keep other writers out".into()
        }
        Mark::Leftover => format!("{named} is left over beside it"),
        Mark::Beside => {
            format!("{named} is left over beside it, unless another write is under way")
        }
        Mark::Unmounted => format!("THE MOUNT OF {named} IS BROKEN; restart what mounts it"),
        Mark::MountsUnknown => "a container that mounts it, if any, must be restarted".into(),
        _ => return None,
    })
}

fn explain(failure: Failure, section: &Section, sections: &[Section], file: &FileWrite) -> String {
    let arrival = Mark::Arrival.last_in(sections).map(Section::text).unwrap_or_default();
    match failure {
        Failure::Busy => held_by(section.word(1).unwrap_or_default()),
        Failure::Clash => format!("{arrival} {failure}"),
        Failure::TornMerge => format!("{failure}: {arrival}{}", complaints(sections, file)),
        _ => format!("{failure}{}", complaints(sections, file)),
    }
}

/// The host's own words, with the caller's path in place of the staged one.
fn complaints(sections: &[Section], file: &FileWrite) -> String {
    let holds_data = |mark| {
        matches!(
            mark,
            Mark::Sums | Mark::OldModes | Mark::NewModes | Mark::Arrival | Mark::Unmounted
        )
    };
    let words = sections.iter().filter(|section| !Mark::of(section).is_some_and(holds_data));
    let said: String = words.map(Section::text).collect();
    let Some(first) = said.lines().find(|line| !line.trim().is_empty()) else {
        return String::new();
    };
    // A merge is staged inside its directory.
    let inside = if file.options.merges { "([^/]*/tree/)?" } else { "" };
    // Root works through the descriptors of `hold.sh`.
    let first = first.replace("/proc/self/fd/9", "the file");
    let held = r"/proc/self/fd/\d/(tree/)?";
    let noise = format!(r"{held}|\.upload-[0-9a-f]{{12}}\.{inside}|^\S*sh: (line )?\d+: (eval: )?");
    let first = Regex::new(&noise).map_or((&first).into(), |noise| noise.replace_all(&first, ""));
    let advice = if first.ends_with("ermission denied") && !file.options.run_as.is_root() {
        "; repeat with sudo: true"
    } else {
        "; ssh_exec may get further"
    };
    format!(" ({first}){advice}")
}
