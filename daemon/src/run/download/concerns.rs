//! What only the downloaded copy can show, and the person must agree to: its names and its secrets.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;

use super::unpack::Staged;
use crate::inspect::Reader;
use crate::inspect::local::{Access, Bounds};
use crate::masking::Mask;
use crate::plan::DownloadStep;
use crate::support::wording::some_of;

const CHUNK_BYTES: u64 = 1 << 20;
/// Each chunk starts with this much of the one before, which is more than the longest private key.
const OVERLAP_BYTES: usize = 16 << 10;
/// Each file in a tar archive starts at a multiple of this, and so does each chunk.
const TAR_BLOCK_BYTES: usize = 512;
const GZIP: &[u8] = b"\x1f\x8b";
/// A few bytes of gzip can stand for any amount of text.
const MAX_INFLATED_BYTES: u64 = 1 << 30;
/// How zip, xz, zstd and bzip2 start.
const COMPRESSED: [&[u8]; 4] = [b"PK\x03\x04", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"BZh"];
const UTF_16_MARKS: [&[u8]; 2] = [b"\xff\xfe", b"\xfe\xff"];

/// Why the person must be asked before the copy is put in place, if they must.
pub fn find(reader: &Reader, step: &DownloadStep, staged: &Staged) -> io::Result<Option<String>> {
    let bounds = Bounds::of(reader);
    let of_name =
        staged.names.iter().find_map(|name| bounds.concern(&step.to.join(name), Access::Write));
    if of_name.is_some() || !reader.mask().detects() {
        return Ok(of_name);
    }
    let mut compressed = Vec::new();
    for name in staged.files.keys() {
        let source = below(Path::new(&step.from), name).display().to_string();
        let mut file = BufReader::new(File::open(below(&staged.holder.new_copy(), name))?);
        let start = file.fill_buf()?;
        let is_utf_16 = UTF_16_MARKS.iter().any(|mark| start.starts_with(mark));
        let mut is_searched = !COMPRESSED.iter().any(|magic| start.starts_with(magic));
        let has_secret = if start.starts_with(GZIP) {
            let mut text = MultiGzDecoder::new(file).take(MAX_INFLATED_BYTES);
            let found = holds_secret(&mut text, false, &source, reader.mask());
            is_searched = found.is_ok() && text.limit() > 0;
            found.unwrap_or(false)
        } else {
            holds_secret(file, is_utf_16, &source, reader.mask())?
        };
        compressed.extend((!is_searched).then(|| source.clone()));
        if has_secret {
            return Ok(Some(format!("{source} holds a password or a key")));
        }
    }
    if !compressed.is_empty() {
        let names = some_of(&compressed);
        reader.call().note(format!("Compressed, and so not searched for secrets: {names}"));
    }
    Ok(None)
}

/// Unlike `join`, it adds no slash for the empty name of a single file.
fn below(root: &Path, name: &Path) -> PathBuf {
    root.components().chain(name.components()).collect()
}

fn holds_secret(
    mut file: impl Read,
    is_utf_16: bool,
    source: &str,
    mask: &Mask,
) -> io::Result<bool> {
    let has_one = |text: &[u8]| !mask.secrets_in(&String::from_utf8_lossy(text), source).is_empty();
    let mut chunk = Vec::new();
    while file.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk)? > 0 {
        if is_utf_16 {
            // That leaves its ASCII, in which secrets and their names are written.
            chunk.retain(|byte| byte.is_ascii() && *byte != 0);
        }
        let mut offset = 0;
        // Between NUL bytes lie the text files of a plain archive, and the variables of a process.
        for piece in chunk.split(|byte| *byte == 0) {
            if (piece.len() == chunk.len() || is_text(piece, offset)) && has_one(piece) {
                return Ok(true);
            }
            offset += piece.len() + 1;
        }
        chunk.drain(..chunk.len().saturating_sub(OVERLAP_BYTES));
    }
    Ok(false)
}

/// Programs are full of short strings that look like settings. So a piece of a binary file counts
/// only if it has lines, starts where an archive's file would, or is `NAME=value`.
fn is_text(piece: &[u8], offset: usize) -> bool {
    let is_control = |byte: &u8| byte.is_ascii_control() && !b"\t\n\r\x1b".contains(byte);
    let after_name =
        piece.iter().find(|byte| !byte.is_ascii_alphanumeric() && !b"_-".contains(byte));
    let starts_a_file = offset.is_multiple_of(TAR_BLOCK_BYTES) && !piece.is_empty();
    !piece.iter().any(is_control)
        && (piece.contains(&b'\n') || starts_a_file || after_name == Some(&b'='))
}
