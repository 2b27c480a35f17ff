//! What the answer says about modes.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::marks::{Mark, with_arrivals};
use crate::plan::{Content, FileWrite};
use crate::ssh::Section;
use crate::support::wording::some_of;

/// A file or directory that was there before.
struct Survivor {
    /// Relative to what was written, so it is empty for that itself.
    name: String,
    old: u32,
    new: u32,
}

pub fn notes(file: &FileWrite, sections: &[Section]) -> Vec<String> {
    if Mark::Created.last_in(sections).is_some() {
        return Vec::from_iter(why_private(file).map(str::to_owned));
    }
    let [old, new] = [Mark::OldModes, Mark::NewModes]
        .map(|mark| mark.last_in(sections).map(Section::text).unwrap_or_default());
    let new: BTreeMap<&str, (&str, u32)> = entries(&new).collect();
    let mut survivors = replaced_files(file, sections);
    let mut links = Vec::new();
    for (name, (old_kind, old)) in entries(&old).sorted() {
        match new.get(name) {
            Some(&(kind, new)) if kind == old_kind => {
                survivors.push(Survivor { name: name.to_owned(), old, new });
            }
            Some((_, new)) if old_kind == "l" => links.push(format!("{name} (now mode {new:o})")),
            _ => {}
        }
    }
    let mut notes = Vec::from_iter(changes(file, &survivors));
    notes.extend(kept_against_source(file, &survivors));
    if !links.is_empty() {
        notes.push(format!("links replaced: {}", some_of(&links)));
    }
    notes
}

/// The one file that was written, or those of a merge.
fn replaced_files(file: &FileWrite, sections: &[Section]) -> Vec<Survivor> {
    let top = format!("{}/", file.expected.real);
    let survivor = |(arrival, section): (Option<String>, &Section)| {
        let name = arrival.unwrap_or_default().strip_prefix(&top).unwrap_or_default().to_owned();
        let mode = |index| octal(&section.word::<String>(index)?);
        Some(Survivor { name, old: mode(0)?, new: mode(1)? })
    };
    with_arrivals(Mark::Mode, sections).into_iter().filter_map(survivor).collect()
}

/// Why others cannot read the file or tree that was just made, if the caller may not expect that.
fn why_private(file: &FileWrite) -> Option<&'static str> {
    let has_mode = file.options.mode.is_some();
    let Some(tree) = file.content.tree() else {
        return (file.options.holds_secret && !has_mode)
            .then_some("it holds a secret, so its mode is 600");
    };
    let is_shut = tree.entries[0].mode & 0o011 == 0;
    let has_private_files = !has_mode && tree.files().all(|entry| entry.mode & 0o044 == 0);
    (is_shut || has_private_files)
        .then_some("nobody but its owner can read it, since it has the local modes")
}

fn changes(file: &FileWrite, survivors: &[Survivor]) -> Option<String> {
    let mut changed = Vec::new();
    for Survivor { name, old, new } in survivors.iter().filter(|one| one.old != one.new) {
        if file.content.tree().is_none() {
            return Some(format!("its mode changed from {old:o} to {new:o}"));
        }
        let name = if name.is_empty() { "the directory itself" } else { name };
        changed.push(format!("{name} from {old:o} to {new:o}"));
    }
    (!changed.is_empty()).then(|| format!("modes changed: {}", some_of(&changed)))
}

/// Names the files that may not run as they do where they came from.
fn kept_against_source(file: &FileWrite, survivors: &[Survivor]) -> Option<String> {
    let (source, source_modes): (_, HashMap<_, _>) = match &file.content {
        _ if file.options.mode.is_some() => return None,
        Content::Local(listing) => {
            ("local file", listing.names().zip(listing.files().map(|one| one.mode)).collect())
        }
        Content::Remote(remote) => ("source", [("".into(), octal(&remote.mode)?)].into()),
        _ => return None,
    };
    let mut kept = Vec::new();
    for Survivor { name, new, .. } in survivors {
        if let Some(theirs) = source_modes.get(name.as_str())
            && theirs & 0o111 != new & 0o111
        {
            let note = format!("kept mode {new:o}; the {source} is {theirs:o}");
            kept.push(if name.is_empty() { note } else { format!("{name} ({note})") });
        }
    }
    (!kept.is_empty()).then(|| some_of(&kept))
}

/// The name of each entry in a listing of `list_states`, with its kind and mode.
fn entries(listing: &str) -> impl Iterator<Item = (&str, (&str, u32))> {
    listing.split_terminator("//\n").filter_map(|record| {
        let (kind, mode, _ids, name) = record.splitn(4, ' ').collect_tuple()?;
        Some((name.strip_prefix("./").unwrap_or_default(), (kind, octal(mode)?)))
    })
}

fn octal(mode: &str) -> Option<u32> {
    u32::from_str_radix(mode, 8).ok()
}
