//! What became of each file, from what `write.sh` said. Everything here is pure.

use itertools::Itertools;
use regex_lite::Regex;
use ssh_mcp_protocol::tools::files::{Delivery, Method, Placement, Verified};

use super::inputs::Operation;
use super::modes;
use crate::inspect::changes::Hindrance;
use crate::inspect::files::UNFOLLOWED_LINK;
use crate::inspect::files::held_by;
use crate::plan::{Content, FileWrite};
use crate::run::changes::broken_promise;
use crate::run::outcome::{add_note, failed_delivery};
use crate::ssh::{Halt, Output, Section};
use crate::support::digest::{self, Sum};
use crate::support::wording::some_names;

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
    /// Where the old content was saved. `None` if the file is new.
    pub saved_version: Option<String>,
}

impl FileResult {
    pub fn failed(path: &str, reason: impl ToString) -> Self {
        Self {
            delivery: failed_delivery(path, reason),
            state: WriteState::Failed,
            watcher: None,
            is_new: false,
            sums: Vec::new(),
        }
    }
}

pub fn of_each(group: &[Operation], run: &ScriptRun) -> Vec<FileResult> {
    let chunks = run.output.sections.chunk_by(|_, next| next.label != "file");
    let mut by_file = chunks.filter(|sections| sections[0].label == "file");
    let mut results = Vec::new();
    for (operation, sums) in group.iter().zip(&run.sums) {
        let sections = by_file.next().unwrap_or_default();
        let result = of_one(&operation.file, sections, sums, run.halt);
        results.push(FileResult {
            watcher: watcher_of(operation, sections),
            is_new: find(sections, "created").is_some(),
            sums: sums.clone(),
            ..result
        });
    }
    results
}

fn find<'a>(sections: &'a [Section], kind: &str) -> Option<&'a Section> {
    sections.iter().find(|section| section.kind() == kind)
}

fn watcher_of(operation: &Operation, sections: &[Section]) -> Option<Watcher> {
    let section = find(sections, "watched")?;
    Some(Watcher {
        directory: operation.watcher_directory.clone()?,
        pid: section.word(0)?,
        started: section.word(1).unwrap_or_default(),
        saved_version: Some(section.text().into_owned()).filter(|path| !path.is_empty()),
    })
}

fn of_one(file: &FileWrite, sections: &[Section], sums: &[Sum], halt: Option<Halt>) -> FileResult {
    let is_staged = find(sections, "staged").is_some();
    let check = match find(sections, "sums") {
        Some(theirs) if is_staged && file.options.verify => digest::compare(sums, &theirs.text()),
        _ => Ok(Verified::Skipped),
    };
    if let Some(placed) = find(sections, "placed") {
        return written(file, sections, placed, check.unwrap_or_default());
    }
    if let Some(failure) = find(sections, "failed") {
        let mut result = FileResult::failed(&file.path, explain(failure, sections, file));
        match failure.label.as_str() {
            "failed changed" => result.state = WriteState::ChangedByOthers,
            "failed unsaved" => result.state = WriteState::Unsaved,
            _ => {}
        }
        return result;
    }
    if let Err(difference) = check {
        let reason = format!("{difference}, so the copy was discarded and nothing was replaced");
        let mut result = FileResult::failed(&file.path, reason);
        result.delivery.verified = Verified::Mismatched;
        return result;
    }
    let was_sending = find(sections, "send").is_some() && !is_staged;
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
    let bytes = match &file.content {
        Content::Bytes(blob) => Some(blob.bytes.len() as u64),
        Content::Local(listing) => Some(listing.content_bytes()),
        Content::Remote(source) => Some(source.bytes),
        Content::Edits(_) | Content::Append(_) | Content::SavedVersion => placed.word(0),
    };
    let mut delivery =
        Delivery { path: file.path.clone(), written: true, verified, reason: None, bytes };
    let obstacle: Option<String> = placed.word(1);
    if let Some(obstacle) = &obstacle {
        add_note(&mut delivery, why_in_place(obstacle));
    }
    for note in sections.iter().filter_map(note).unique() {
        add_note(&mut delivery, note);
    }
    if let (Some(old), Some(new)) = (find(sections, "old-modes"), find(sections, "new-modes"))
        && let Some(changes) = modes::changes(&old.text(), &new.text())
    {
        add_note(&mut delivery, changes);
    }
    if let Some(reason) = find(sections, "created").and_then(|_| modes::why_private(file)) {
        add_note(&mut delivery, reason);
    }
    let lapses = sections.iter().filter(|section| section.kind() == "lapse");
    for (label, of_one_kind) in lapses
        .into_group_map_by(|lapse| &lapse.label)
        .into_iter()
        .sorted_by_key(|(label, _)| *label)
    {
        let names = of_one_kind.iter().map(|lapse| lapse.text().into_owned()).collect_vec();
        let what = lapse(label.trim_start_matches("lapse ")).unwrap_or_default();
        add_note(&mut delivery, format!("{}: {what}", some_names(&names, names.len())));
    }
    if sections.iter().any(|section| section.label.ends_with("unconfirmed")) {
        delivery.verified = Verified::Skipped;
    }
    let method = if obstacle.is_some() { Method::InPlace } else { Method::Atomic };
    let placement = Placement { path: file.path.clone(), target: file.real_path(), method };
    FileResult {
        delivery,
        state: WriteState::Placed(placement),
        watcher: None,
        is_new: false,
        sums: Vec::new(),
    }
}

fn why_in_place(obstacle: &str) -> &'static str {
    match obstacle {
        "directory" => "its directory is closed or full",
        "links" => "a rename would have split it from its hard links",
        "mounted" => "a rename would have broken a mount, such as a container's",
        "owner" => "a rename would have lost its owner or group",
        "attributes" => "a rename would have lost its ACL or attributes",
        "flags" => "a rename would have lost its chattr flags",
        "merged" => "only the files that differed were sent",
        "refused" => "the host refused to rename over it",
        _ => "this host cannot show whether a rename would lose an ACL, attribute or mount",
    }
}

/// What a file that was written has not got, or has lost.
fn lapse(kind: &str) -> Option<&'static str> {
    Some(match kind {
        "unowned" => "the owner was not applied, which takes sudo: true",
        "unmoded" => "the mode was not applied, which takes sudo: true",
        "incapable" => "its capabilities could not be put back",
        "unchecked" => "it is a running program, so any ACL or attribute that it had is lost",
        "unconfirmed" => "it does not read back as it was written",
        _ => return None,
    })
}

fn note(section: &Section) -> Option<String> {
    let named = section.text();
    Some(match section.kind() {
        "unsaved" => "its old content was not saved".into(),
        "unlocked" => "no lock could be made in /dev/shm or /tmp to keep other writers out".into(),
        "mode" => format!(
            "its mode changed from {} to {}",
            section.word::<String>(0)?,
            section.word::<String>(1)?
        ),
        "kept" => format!("what it held is kept as {named}"),
        "leftover" => format!("{named} is left over beside it"),
        "beside" => format!("{named} is left over beside it, unless another write is under way"),
        "unmounted" => format!("THE MOUNT OF {named} IS BROKEN; restart what mounts it"),
        "mounts-unknown" => "a container that mounts it, if any, must be restarted".into(),
        kind => lapse(kind)?.into(),
    })
}

fn explain(failure: &Section, sections: &[Section], file: &FileWrite) -> String {
    let reason = match failure.word::<String>(0).unwrap_or_default().as_str() {
        "busy" => return held_by(failure.word(1).unwrap_or_default()),
        "promised" => {
            let hindrance = sections.iter().rev().find_map(|section| section.word(1));
            return broken_promise(hindrance.unwrap_or(Hindrance::Failed));
        }
        "clash" => {
            let name = find(sections, "clashing").map(Section::text).unwrap_or_default();
            return format!(
                "{} is a link, or a directory on one side only, so nothing was merged; exclude it",
                name.trim_end()
            );
        }
        "torn-merge" => {
            let last = sections.iter().rfind(|section| section.kind() == "merging");
            let words = last.map(Section::text).unwrap_or_default();
            return format!(
                "it is ONLY PARTLY MERGED, since a file could not be put in place: {}",
                words.trim_end()
            );
        }
        "link" => UNFOLLOWED_LINK,
        "torn" if failure.label == "failed torn" => {
            "writing it in place failed, and it MAY BE HALF WRITTEN, with no saved version"
        }
        "torn" => {
            "writing it in place failed, and it MAY BE HALF WRITTEN; use ssh_file_restore once that is put right"
        }
        "torn-tree" => {
            "refilling a mounted directory failed, and it MAY BE HALF REPLACED; the old files are beside it, in .bak-*"
        }
        "climbs" => "the path goes up from a directory that does not exist",
        "exists" => "it already exists, and overwrite is false",
        "directory" => "it is a directory; give the full path of the file",
        "file" => "it is a file, which a directory does not replace",
        "special" => "it is a device, pipe or socket; use ssh_exec",
        "mount" => "it is a mount point, which cannot be replaced; name a directory inside it",
        "holds-mount" => "another filesystem is mounted inside it, which replacing it would empty",
        "no-tar" => "the host has no tar; send the files one by one",
        "no-version" => {
            "no saved version is left. Five are kept for 7 days, and root's apart from the login's"
        }
        "owner" => "the host does not know that owner; nothing was replaced",
        "foreign" => "its owner and group could not be kept; repeat with sudo: true",
        "foreign-part" => {
            "the owner or group of something in it could not be kept, so nothing was replaced; repeat with sudo: true or merge: true"
        }
        "acls" => {
            "its ACLs could not be kept, which takes setfacl, so nothing was replaced; repeat with merge: true"
        }
        "unlisted" => "its modes and owners could not be read, so nothing was replaced",
        "capabilities" => {
            "it would lose file capabilities, so nothing was written; repeat with sudo: true"
        }
        "changed" => "it keeps changing while it is being edited, and is left as it now is",
        "unsaved" => {
            "its old content could not be saved in ~/.ssh-mcp, so it was not replaced. Repeat this call to write it with no backup"
        }
        _ => "it was not written, and anything that was there is unchanged",
    };
    reason.to_owned() + &complaints(sections, file)
}

/// The host's own words, with the caller's path in place of the staged one.
fn complaints(sections: &[Section], file: &FileWrite) -> String {
    let holds_data = |kind: &str| ["sums", "old-modes", "new-modes", "refilled"].contains(&kind);
    let said: String =
        sections.iter().filter(|section| !holds_data(section.kind())).map(Section::text).collect();
    let Some(first) = said.lines().find(|line| !line.trim().is_empty()) else {
        return String::new();
    };
    let first = Regex::new(r"\.upload-[0-9a-f]{12}\.|^(ba)?sh: (line )?\d+: ")
        .map_or(first.into(), |noise| noise.replace_all(first, ""));
    let advice = if first.ends_with("ermission denied") && !file.options.run_as.is_root() {
        "; repeat with sudo: true"
    } else {
        "; ssh_exec may get further"
    };
    format!(" ({first}){advice}")
}
