//! The files that are lost when a transfer replaces a whole directory.

use std::collections::HashSet;
use std::path::PathBuf;

use ssh_mcp_protocol::text::printable;
use ssh_mcp_protocol::tools::files::{EntryType, ListResult};
use walkdir::WalkDir;

use super::Finding;
use crate::inbox::messages::Block;
use crate::plan::LocalListing;
use crate::support::threads::off_thread;
use crate::support::wording::{count, first_lines, size};

const TITLE: &str = "Would vanish";
const MAX_NAMED: usize = 12;
const MAX_COUNTED: usize = 100_000;

struct LostFile {
    name: String,
    bytes: u64,
}

/// What is in the `listing` of a directory on the host and not in the tree that is uploaded.
pub fn on_host(listing: &anyhow::Result<ListResult>, uploaded: &LocalListing) -> Finding {
    let listing = match listing {
        Ok(listing) => listing,
        Err(error) => {
            return Finding::new(Block::plain(TITLE, format!("not checked: {error}")), true);
        }
    };
    let sent: HashSet<_> = uploaded.names().collect();
    let mut lost = Vec::new();
    for entry in &listing.entries {
        // An upload holds no links, so one vanishes even if something else takes its name.
        if let Some(target) = &entry.target {
            lost.push(LostFile { name: format!("{}, a link to {target}", entry.name), bytes: 0 });
        } else if entry.r#type != EntryType::Dir && !sent.contains(entry.name.as_str()) {
            lost.push(LostFile { name: entry.name.clone(), bytes: entry.size });
        }
    }
    let is_closed = !listing.unreadable.is_empty();
    Finding::new(block(&lost, !listing.truncated && !is_closed), is_closed)
}

/// What is in a local directory and not in the `listing` of the one that is downloaded over it.
pub async fn on_this_machine(directory: PathBuf, listing: ListResult) -> Finding {
    let incoming: HashSet<String> = listing.entries.into_iter().map(|entry| entry.name).collect();
    let mut lost = off_thread(move || {
        let entries = WalkDir::new(&directory).into_iter().flatten();
        let mut lost = Vec::new();
        for file in entries.filter(|entry| !entry.file_type().is_dir()).take(MAX_COUNTED) {
            let name = file.path().strip_prefix(&directory).unwrap_or(file.path());
            let bytes = file.metadata().map_or(0, |found| found.len());
            lost.push(LostFile { name: name.display().to_string(), bytes });
        }
        lost
    })
    .await;
    let is_complete = lost.len() < MAX_COUNTED;
    lost.retain(|file| !incoming.contains(&file.name));
    Finding::open(block(&lost, is_complete))
}

fn block(lost: &[LostFile], is_complete: bool) -> Block {
    let files = count(lost.len() as u64, "file");
    let bytes = size(lost.iter().map(|file| file.bytes).sum());
    let least = if is_complete { "" } else { "at least " };
    let names = first_lines(lost.iter().map(|file| printable(&file.name)), MAX_NAMED);
    let gap = if lost.is_empty() { "" } else { "\n" };
    Block::plain(TITLE, format!("{least}{files}, {bytes}{gap}{names}"))
}
