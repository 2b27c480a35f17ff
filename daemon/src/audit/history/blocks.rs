//! Reading a file of lines from its end, a block at a time.

use std::fs::File;
use std::iter;
use std::os::unix::fs::FileExt;

/// Each block holds whole lines, and has about `bytes` unless a line is longer. An error ends it.
pub fn whole_lines_from_end(file: File, bytes: u64) -> impl Iterator<Item = Vec<u8>> {
    let mut end = file.metadata().map_or(0, |about| about.len());
    iter::from_fn(move || {
        let mut wanted = bytes;
        while end > 0 {
            let start = end.saturating_sub(wanted);
            let mut block = vec![0; usize::try_from(end - start).ok()?];
            file.read_exact_at(&mut block, start).ok()?;
            let first_line = match start {
                0 => Some(0),
                _ => memchr::memchr(b'\n', &block[..block.len() - 1]).map(|at| at + 1),
            };
            if let Some(at) = first_line {
                end = start + at as u64;
                block.drain(..at);
                return Some(block);
            }
            wanted *= 2;
        }
        None
    })
}

#[test]
fn blocks_of_any_size_hold_every_line_whole() {
    for text in ["", "\n", "a", "one\n\nthe longest of them\ntwo\n", "one\ncut of"] {
        for bytes in 1..30 {
            let file = tempfile::tempfile().unwrap();
            file.write_all_at(text.as_bytes(), 0).unwrap();
            let mut blocks: Vec<_> = whole_lines_from_end(file, bytes).collect();
            assert!(blocks.iter().skip(1).all(|block| block.ends_with(b"\n")));
            blocks.reverse();
            assert_eq!(blocks.concat(), text.as_bytes());
        }
    }
}
