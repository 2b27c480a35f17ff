//! What only the downloaded copy can show, and the person must agree to: its names and its secrets.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::unpack::Staged;
use crate::inspect::Reader;
use crate::inspect::local::{Access, Bounds};
use crate::masking::Mask;
use crate::plan::DownloadStep;

const CHUNK_BYTES: u64 = 1 << 20;
/// Each chunk starts with this much of the one before, which is more than the longest private key.
const OVERLAP_BYTES: usize = 16 << 10;

/// Why the person must be asked before the copy is put in place, if they must.
pub fn find(reader: &Reader, step: &DownloadStep, staged: &Staged) -> io::Result<Option<String>> {
    let bounds = Bounds::of(reader);
    let of_name =
        staged.names.iter().find_map(|name| bounds.concern(&step.to.join(name), Access::Write));
    if of_name.is_some() || !reader.mask().detects() {
        return Ok(of_name);
    }
    for name in staged.files.keys() {
        let source = below(Path::new(&step.from), name).display().to_string();
        if holds_secret(
            File::open(below(&staged.holder.new_copy(), name))?,
            &source,
            reader.mask(),
        )? {
            return Ok(Some(format!("{source} holds a password or a key")));
        }
    }
    Ok(None)
}

/// Unlike `join`, it adds no slash for the empty name of a single file.
fn below(root: &Path, name: &Path) -> PathBuf {
    root.components().chain(name.components()).collect()
}

fn holds_secret(mut file: File, source: &str, mask: &Mask) -> io::Result<bool> {
    let mut chunk = Vec::new();
    while file.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk)? > 0 {
        // Between NUL bytes lie the text files of a plain archive.
        let mut texts = chunk.split(|byte| *byte == 0).filter(|piece| is_text(piece, chunk.len()));
        if texts.any(|text| !mask.secrets_in(&String::from_utf8_lossy(text), source).is_empty()) {
            return Ok(true);
        }
        chunk.drain(..chunk.len().saturating_sub(OVERLAP_BYTES));
    }
    Ok(false)
}

/// A piece of a binary file counts only if it has lines and no control bytes.
fn is_text(piece: &[u8], chunk_bytes: usize) -> bool {
    let is_control = |byte: &u8| byte.is_ascii_control() && !b"\t\n\r\x1b".contains(byte);
    piece.len() == chunk_bytes || (!piece.iter().any(is_control) && piece.contains(&b'\n'))
}
