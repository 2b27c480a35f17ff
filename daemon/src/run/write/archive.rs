//! The bytes that an upload sends: a file as it is, or a tree as a tar archive.

use std::io::{self, Read, Write};
use std::mem;

use crate::inspect::local::read_listed;
use crate::plan::{LocalEntry, LocalListing};
use crate::run::stream;
use crate::support::digest::Sum;

const TAR_BLOCK: u64 = 512;

/// The host reads exactly this much, so that a cut link is never taken for the end.
pub fn stream_bytes(listing: &LocalListing) -> io::Result<u64> {
    if !listing.is_tree() {
        return Ok(listing.content_bytes());
    }
    let mut headers = tar::Builder::new(Vec::new());
    // Two empty blocks end an archive.
    let mut bytes = 2 * TAR_BLOCK;
    for entry in &listing.entries[1..] {
        headers.append_data(&mut header(entry), &entry.name, io::empty())?;
        bytes += mem::take(headers.get_mut()).len() as u64;
        bytes += entry.bytes().next_multiple_of(TAR_BLOCK);
    }
    Ok(bytes)
}

/// Writes [`stream_bytes`] bytes, and gives the sum of each file. In a tree, names start at its top.
pub fn send(listing: &LocalListing, sink: &mut dyn Write) -> io::Result<Vec<Sum>> {
    if !listing.is_tree() {
        let file = &listing.entries[0];
        let copy = |content: &mut dyn Read| stream::copy(content, sink, file.bytes()).map(drop);
        return Ok(vec![read_listed(listing, file, copy)?]);
    }
    let mut archive = tar::Builder::new(sink);
    let mut sums = Vec::new();
    for entry in &listing.entries[1..] {
        let mut append =
            |content: &mut dyn Read| archive.append_data(&mut header(entry), &entry.name, content);
        match entry.file {
            Some(_) => {
                let (_, hash) = read_listed(listing, entry, append)?;
                sums.push((entry.name.display().to_string(), hash));
            }
            None => append(&mut io::empty())?,
        }
    }
    archive.finish()?;
    Ok(sums)
}

fn header(entry: &LocalEntry) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.set_entry_type(match entry.file {
        Some(_) => tar::EntryType::Regular,
        None => tar::EntryType::Directory,
    });
    header.set_size(entry.bytes());
    header.set_mode(entry.mode);
    header.set_mtime(entry.modified_at.max(0) as u64);
    header.set_uid(0);
    header.set_gid(0);
    header
}
