//! Checking a download whose files may have changed on the host while they were read.
//!
//! A sum that differs is excused only if the host shows that this very file changed.

use std::collections::BTreeMap;

use itertools::Itertools;
use ssh_mcp_protocol::tools::files::Verified;

use super::unpack::{Received, Staged};
use crate::inspect::files::DownloadMark;
use crate::plan::DownloadStep;
use crate::ssh::{Output, Section};
use crate::support::digest::{self, Sum};
use crate::support::wording::{count, some_of};

pub struct Checked {
    pub verified: Verified,
    pub note: Option<String>,
}

/// A file on the host, after the download.
struct State {
    bytes: u64,
    changed: Changed,
}

/// When a file last changed, compared with the start of the download.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Changed {
    Before,
    /// In the same second, on a host that gives only whole ones.
    Unclear,
    After,
}

/// The error says how the copy differs.
pub fn check(staged: &Staged, closing: &Output, step: &DownloadStep) -> Result<Checked, String> {
    let mut ours = Vec::new();
    for (name, file) in &staged.files {
        let is_tree = staged.bytes.is_none();
        ours.push((if is_tree { name.display().to_string() } else { step.from.clone() }, file));
    }
    ours.sort_by(|one, other| one.0.cmp(&other.0));
    let sums: Vec<Sum> =
        ours.iter().map(|(name, file)| (name.clone(), file.hash.clone())).collect();
    let printed = closing.find(DownloadMark::Sums).map(Section::text).unwrap_or_default();
    let compared =
        if step.verify { digest::compare(&sums, &printed) } else { Ok(Verified::Skipped) };
    let is_disturbed =
        closing.find(DownloadMark::Whole).is_some_and(|whole| whole.label == "whole disturbed");

    let Some(afterwards) = closing.find(DownloadMark::Afterwards) else {
        let verified =
            compared.map_err(|difference| difference + ", perhaps because it changed meanwhile")?;
        return Ok(Checked {
            verified,
            note: is_disturbed.then(|| "files changed while they were read".into()),
        });
    };
    let mut states = parse_states(afterwards);
    let theirs = digest::hashes_in(&printed);
    let mut changing = Vec::new();
    let mut unverified = 0;
    for (name, file) in &ours {
        let differs = compared.is_err() && !theirs.contains(file.hash.as_str());
        match change_of(file, states.get(name), differs) {
            Some(change) => changing.push(format!("{name} ({change})")),
            None if differs => {
                return Err(format!("the sha256 of {name} differs between the two sides"));
            }
            None => {}
        }
        unverified += usize::from(differs);
    }
    for (name, _) in &ours {
        states.remove(name);
    }
    for (name, state) in states {
        if state.changed == Changed::Before && (compared.is_err() || is_disturbed) {
            return Err(format!("{name} is on the host and did not arrive"));
        }
        changing.push(format!("{name} (it is new, and was not copied)"));
    }

    let mut notes = Vec::new();
    if !changing.is_empty() {
        notes.push(format!("changing during the download: {}", some_of(&changing)));
    }
    let verified = match compared {
        Ok(verified) => verified,
        Err(_) if unverified > 0 => {
            let matching = ours.len() - unverified;
            if matching > 0 {
                notes.push(format!("{} of these could not be checked, and the sha256 of the other {} is the same at both ends", unverified, count(matching as u64, "file")));
            }
            Verified::Skipped
        }
        // Every file that arrived matches, and the host summed others too.
        Err(_) if !changing.is_empty() => Verified::Verified,
        Err(_) => {
            notes.push(
                "the host also had files that were removed before they could be copied".into(),
            );
            Verified::Verified
        }
    };
    Ok(Checked { verified, note: (!notes.is_empty()).then(|| notes.iter().join("; ")) })
}

/// How a file changed, if it did. `differs` says that the host's sum is not that of our copy.
fn change_of(copy: &Received, state: Option<&State>, differs: bool) -> Option<&'static str> {
    let Some(state) = state else { return Some("since removed or renamed") };
    // Files in /proc and /sys misstate their size, so a smaller one alone shows no change.
    let has_changed = match state.changed {
        Changed::After => true,
        Changed::Unclear => differs || state.bytes != copy.bytes,
        Changed::Before => differs && state.bytes == 0 && copy.bytes > 0,
    };
    if !has_changed {
        None
    } else if state.bytes > copy.bytes {
        Some("it grew, and the copy lacks the newest part")
    } else if state.bytes < copy.bytes {
        Some("it shrank or was rotated, and the copy may be cut short or padded with NUL")
    } else {
        Some("it was changed or rotated, and the copy may mix two versions")
    }
}

fn parse_states(section: &Section) -> BTreeMap<String, State> {
    let started: String = section.word(0).unwrap_or_default();
    let parse = |record: &str| {
        let (time, bytes, name) = record.splitn(3, ' ').collect_tuple()?;
        let state = State { bytes: bytes.parse().ok()?, changed: compare_times(time, &started)? };
        Some((name.strip_prefix("./").unwrap_or(name).to_owned(), state))
    };
    section.text().split_terminator("//\n").filter_map(parse).collect()
}

/// Each is seconds since the epoch, with nanoseconds after a dot if the host's program knows them.
fn compare_times(changed: &str, started: &str) -> Option<Changed> {
    let parse = |time: &str| {
        let (seconds, fraction) = time.split_once('.').unwrap_or((time, ""));
        let nanoseconds = fraction.parse::<u32>().ok().filter(|&nanoseconds| nanoseconds > 0);
        Some((seconds.parse::<i64>().ok()?, nanoseconds))
    };
    let changed = parse(changed)?;
    let Some(started) = parse(started) else { return Some(Changed::Before) };
    Some(if changed.0 == started.0 && (changed.1.is_none() || started.1.is_none()) {
        Changed::Unclear
    } else if changed > started {
        Changed::After
    } else {
        Changed::Before
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_compared_as_finely_as_the_host_gives_them() {
        for (changed, started, expected) in [
            ("10.000000005", "10.000000004", Changed::After),
            ("10.000000004", "10.000000005", Changed::Before),
            ("10", "10.000000005", Changed::Unclear),
            ("10.000000005", "10.N", Changed::Unclear),
            ("11", "10.%N", Changed::After),
            ("9", "10.", Changed::Before),
        ] {
            assert_eq!(compare_times(changed, started), Some(expected), "{changed} {started}");
        }
    }
}
