//! Which files of a local tree the host does not have yet.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::FutureExt;
use ssh_mcp_host::reading;

use super::MAX_SUMS_BYTES;
use crate::inspect::local::read_listed;
use crate::inspect::{ReadScript, Reader};
use crate::plan::{LocalEntry, LocalListing, WriteOptions};
use crate::support::threads::off_thread;

/// A larger file is not hashed before the host is known to have one of its name.
const MAX_EARLY_BYTES: u64 = 1 << 20;

/// The marks of `tree_sums.sh`.
#[derive(strum::AsRefStr)]
#[strum(serialize_all = "lowercase")]
enum Mark {
    Directories,
    Sums,
}

/// Leaves in the listing the files that differ in content or lack the wanted mode or owner, and the
/// directories that they need or that the host lacks. A file that the login cannot read differs.
pub async fn keep_differing(
    reader: &Reader,
    listing: Arc<LocalListing>,
    path: &str,
    options: &WriteOptions,
) -> anyhow::Result<LocalListing> {
    // What a symbolic mode makes of each file is known only to the host's chmod.
    if options.mode.as_ref().is_some_and(|mode| u32::from_str_radix(mode, 8).is_err()) {
        return Ok(Arc::unwrap_or_clone(listing));
    }
    let script = ReadScript::new(reading::TREE_SUMS)
        .set("path", path)
        .set("excluded", options.exclude.lines())
        .set_optional("wanted_mode", options.mode.as_ref())
        .set_optional("owner", options.owner.as_ref())
        .set("bytes", listing.content_bytes())
        .keeping(MAX_SUMS_BYTES)
        .within(None);
    // Our side is hashed for as long as the host takes for its own, and the rest only if need be.
    let has_answered = Arc::new(AtomicBool::new(false));
    let must_stop = has_answered.clone();
    let hash_meanwhile = off_thread(move || {
        let small_files = listing.files().filter(|file| file.bytes() <= MAX_EARLY_BYTES);
        let sums: HashMap<PathBuf, String> = small_files
            .take_while(|_| !must_stop.load(Ordering::Relaxed))
            .filter_map(|file| Some((file.name.clone(), sum_of(&listing, file).ok()?)))
            .collect();
        (listing, sums)
    });
    let query = reader.query(&script).inspect(|_| has_answered.store(true, Ordering::Relaxed));
    let (output, (listing, our_sums)) = tokio::join!(query, hash_meanwhile);
    let output = output?;
    off_thread(move || {
        let text = |mark: Mark| output.find(mark).map(|section| section.text()).unwrap_or_default();
        let (sums, directories) = (text(Mark::Sums), text(Mark::Directories));
        // A name that the hasher had to escape matches nothing here, so that file is sent.
        let sums: HashMap<&Path, &str> = sums.lines().filter_map(parse_sum).collect();
        let directories: HashSet<&Path> = directories
            .split('\0')
            .filter_map(|name| name.strip_prefix("./"))
            .map(Path::new)
            .collect();
        let mut needed: HashSet<PathBuf> = HashSet::new();
        for entry in &listing.entries[1..] {
            let is_there = match (entry.file, sums.get(&*entry.name)) {
                (None, _) => directories.contains(&*entry.name),
                (Some(_), None) => false,
                (Some(_), Some(theirs)) => match our_sums.get(&entry.name) {
                    Some(ours) => ours == theirs,
                    None => sum_of(&listing, entry)? == *theirs,
                },
            };
            if !is_there {
                needed.extend(entry.name.ancestors().map(Path::to_owned));
            }
        }
        let mut listing = Arc::unwrap_or_clone(listing);
        listing
            .entries
            .retain(|entry| entry.name.as_os_str().is_empty() || needed.contains(&entry.name));
        Ok(listing)
    })
    .await
}

fn sum_of(listing: &LocalListing, file: &LocalEntry) -> io::Result<String> {
    let discard = |content: &mut dyn io::Read| io::copy(content, &mut io::sink()).map(drop);
    Ok(read_listed(listing, file, discard)?.1)
}

fn parse_sum(line: &str) -> Option<(&Path, &str)> {
    let (sum, name) = line.split_once(' ')?;
    Some((Path::new(name.get(1..)?.strip_prefix("./")?), sum))
}
