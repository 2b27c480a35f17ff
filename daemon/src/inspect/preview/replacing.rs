//! What an upload would change besides content: modes, and what containers see.

use std::collections::HashSet;

use ssh_mcp_host::reading;
use ssh_mcp_protocol::text::printable;
use ssh_mcp_protocol::tools::files::{Entry, EntryType};

use super::Finding;
use crate::inbox::messages::Block;
use crate::inspect::files::{Occupant, look_at};
use crate::inspect::{ReadScript, Reader};
use crate::plan::{FileWrite, LocalListing};
use crate::support::wording::first_lines;

const MODE_TITLE: &str = "Mode changes";
const MOUNT_TITLE: &str = "Mounted elsewhere, as by a container";
const MAX_NAMED: usize = 12;

/// `None` if the file is new, or keeps its mode.
pub async fn mode_of_file(reader: &Reader, file: &FileWrite) -> Option<Finding> {
    let wanted = file.options.mode.as_deref()?;
    let seen = look_at(reader, &file.path, file.options.run_as).await.map(|seen| seen.occupant);
    let (text, is_closed) = match seen {
        Ok(Occupant::File { mode }) => (mode_change(&mode, wanted)?, false),
        Ok(Occupant::Closed) | Err(_) => (format!("to {wanted}; the old mode was not seen"), true),
        Ok(_) => return None,
    };
    Some(Finding::new(Block::plain(MODE_TITLE, text), is_closed))
}

/// `existing` is what the directory holds now.
pub fn modes_in_tree(
    file: &FileWrite,
    uploaded: &LocalListing,
    existing: &[Entry],
) -> Option<Finding> {
    let wanted = file.options.mode.as_deref()?;
    let sent: HashSet<_> = uploaded.names().collect();
    let mut changes = Vec::new();
    for old in existing {
        if old.r#type == EntryType::File
            && sent.contains(old.name.as_str())
            && let Some(change) = mode_change(&old.mode, wanted)
        {
            changes.push(format!("{} {change}", printable(&old.name)));
        }
    }
    named(MODE_TITLE, &changes)
}

fn mode_change(old: &str, wanted: &str) -> Option<String> {
    let new = match u32::from_str_radix(wanted, 8) {
        Ok(mode) => format!("{mode:03o}"),
        Err(_) => format!("{old} with {wanted}"),
    };
    (new != old).then(|| format!("from {old} to {new}"))
}

/// `None` if nothing mounts the directory or any part of it.
pub async fn mounts(reader: &Reader, file: &FileWrite, uploaded: &LocalListing) -> Option<Finding> {
    let script = ReadScript::new(reading::MOUNTS).set("path", file.real_path());
    let output = reader.query(&script).await.ok().filter(|output| output.exit == Some(0));
    let Some(section) = output.as_ref().and_then(|output| output.find("mounts")) else {
        let text = "not checked. A container that mounts this directory may see it empty";
        return Some(Finding::new(Block::plain(MOUNT_TITLE, text), true));
    };
    let mut lines = Vec::new();
    for mounted in section.text().lines() {
        let below = mounted.strip_prefix('.').unwrap_or(mounted);
        let name = below.trim_start_matches('/');
        let fate = if uploaded.entries.iter().any(|entry| entry.name.as_os_str() == name) {
            "refilled in place, which is not atomic"
        } else {
            "NOT IN THE UPLOAD, so its mount breaks"
        };
        lines.push(format!("{}: {fate}", printable(&(file.real_path() + below))));
    }
    named(MOUNT_TITLE, &lines)
}

fn named(title: &str, lines: &[String]) -> Option<Finding> {
    if lines.is_empty() {
        return None;
    }
    Some(Finding::open(Block::plain(title, first_lines(lines, MAX_NAMED))))
}
