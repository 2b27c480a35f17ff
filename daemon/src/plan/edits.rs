//! Applying the replacements of `ssh_file_edit` to a file's bytes.

use std::ops::Range;

use anyhow::{bail, ensure};
use memchr::{memchr, memmem, memrchr};
use ssh_mcp_protocol::tools::files::Edit;

/// The most that is read or edited as text, and the largest file of which a version is saved.
pub const MAX_FILE_BYTES: usize = 10 << 20;
const MAX_COMPARED_LINES: usize = 20_000;

/// Each edit works on the result of the one before. Bytes that no edit matches are left alone.
pub fn apply_edits(content: &[u8], edits: &[Edit]) -> anyhow::Result<Vec<u8>> {
    let is_utf8 = str::from_utf8(content).is_ok();
    let mut content = content.to_vec();
    for (number, edit) in (1..).zip(edits) {
        let matches = find(&content, &edit.old);
        match matches.len() {
            0 if !is_utf8 && !edit.old.is_ascii() => bail!(
                "edit {number}: `old` was not found, and the file is not UTF-8; match only ASCII text"
            ),
            0 => bail!(
                "edit {number}: `old` was not found; it must match exactly, whitespace included{}",
                nearest_match(&content, &edit.old).unwrap_or_default()
            ),
            count @ 2.. if !edit.all => bail!(
                "edit {number}: `old` occurs {count} times; add lines around it, or pass all: true"
            ),
            _ => {}
        }
        ensure!(
            is_utf8 || edit.new.is_ascii() || !edit.old.is_ascii(),
            "edit {number}: the file is not UTF-8, so `new` would mix two encodings; keep to ASCII, \
             or write the whole file with binary: true"
        );
        ensure!(
            is_utf8 || !matches.iter().any(|found| may_split_character(&content, found.start)),
            "edit {number}: the file is not UTF-8, and `old` matches what may be the second byte \
             of a character; start it with more of its line"
        );
        let Some(edited) = replace(&content, &matches, edit) else {
            bail!("edit {number}: the result would be over 10 MiB; use ssh_upload");
        };
        content = edited;
    }
    Ok(content)
}

/// Text that ends in a newline is whole lines. They start on a line of their own, and end like the
/// file's last one. Any other text is added as it is.
pub fn append(content: &[u8], text: &str) -> anyhow::Result<Vec<u8>> {
    ensure!(
        text.is_ascii() || str::from_utf8(content).is_ok(),
        "the file is not UTF-8, so this would mix two encodings; keep to ASCII"
    );
    let mut added = text.to_owned();
    if !content.is_empty() && text.ends_with('\n') {
        if !content.ends_with(b"\n") && !text.starts_with('\n') && !text.starts_with("\r\n") {
            added.insert(0, '\n');
        }
        if memrchr(b'\n', content).is_some_and(|end| content[..end].ends_with(b"\r")) {
            added = with_crlf(&added);
        }
    }
    let whole = [content, added.as_bytes()].concat();
    ensure!(whole.len() <= MAX_FILE_BYTES, "the result would be over 10 MiB; use ssh_exec with >>");
    Ok(whole)
}

fn with_crlf(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', "\r\n")
}

/// A sentence with the line that is most like the first line of `old` that the file lacks.
fn nearest_match(content: &[u8], old: &str) -> Option<String> {
    let text = String::from_utf8_lossy(content);
    let missing = old.lines().find(|line| !text.contains(line)).or(old.lines().next())?;
    let likeness = |line: &str| (strsim::sorensen_dice(line, missing) * 1000.0) as u32;
    let lines =
        text.lines().zip(1..).take(MAX_COMPARED_LINES).filter(|(line, _)| line.len() <= 300);
    let (line, number) =
        lines.filter(|_| missing.len() <= 300).min_by_key(|(line, _)| 1000 - likeness(line))?;
    (likeness(line) >= 600).then(|| format!(". The nearest is line {number}: {line:?}"))
}

/// In Shift JIS, GBK and Big5, an ASCII letter or sign can be the second byte of a character.
fn may_split_character(content: &[u8], start: usize) -> bool {
    start > 0 && matches!(content[start - 1..], [0x81..=0xff, 0x40..=0x7e, ..])
}

/// Unless `old` spells out a `\r`, each of its `\n` also stands for `\r\n`.
fn find(content: &[u8], old: &str) -> Vec<Range<usize>> {
    let places = |text: &str| -> Vec<Range<usize>> {
        memmem::find_iter(content, text).map(|start| start..start + text.len()).collect()
    };
    let mut matches = places(old);
    if old.contains('\n') && !old.contains('\r') {
        matches.extend(places(&old.replace('\n', "\r\n")));
        matches.sort_by_key(|found| found.start);
        matches.dedup_by(|later, earlier| later.start < earlier.end);
    }
    matches
}

/// `None` if the result is too large. New lines end like the line in which their match starts, unless
/// `old` spells out a `\r`, as it does to convert a file's endings.
fn replace(content: &[u8], matches: &[Range<usize>], edit: &Edit) -> Option<Vec<u8>> {
    let with_crlf = with_crlf(&edit.new);
    let last_line_end = memrchr(b'\n', content).unwrap_or(0);
    let mut edited = Vec::new();
    let mut copied = 0;
    let mut line_end = 0;
    for found in matches {
        if line_end <= found.start && line_end < last_line_end {
            let ahead = memchr(b'\n', &content[found.start..]);
            line_end = ahead.map_or(last_line_end, |distance| found.start + distance);
        }
        let uses_crlf = content[..line_end].ends_with(b"\r") && !edit.old.contains('\r');
        edited.extend(&content[copied..found.start]);
        edited.extend(if uses_crlf { with_crlf.as_bytes() } else { edit.new.as_bytes() });
        copied = found.end;
        if edited.len() > MAX_FILE_BYTES {
            return None;
        }
    }
    edited.extend(&content[copied..]);
    (edited.len() <= MAX_FILE_BYTES).then_some(edited)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn apply(content: &[u8], edits: &[(&str, &str, bool)]) -> anyhow::Result<Vec<u8>> {
        let edit =
            |&(old, new, all): &(&str, &str, bool)| Edit { old: old.into(), new: new.into(), all };
        apply_edits(content, &edits.iter().map(edit).collect::<Vec<_>>())
    }

    #[test]
    fn edits_apply_in_order_and_keep_line_endings() {
        for (text, edits, expected) in [
            ("a b", &[("a", "b", false), ("b", "c", true)][..], "c c"),
            ("\u{feff}a\r\nb\r\n", &[("b", "$0", false)], "\u{feff}a\r\n$0\r\n"),
            ("a\r\nb", &[("a\nb", "c", false)], "c"),
            ("a\r\nb\r\n", &[("a", "x\ny", false)], "x\r\ny\r\nb\r\n"),
            ("a\r\nb", &[("b", "x\r\ny\nz", false)], "a\r\nx\r\ny\r\nz"),
            ("a\r\nb\r\n", &[("\nb", "", false)], "a\r\n"),
            ("a\r\na\na\r\n", &[("a", "x\ny", true)], "x\r\ny\r\nx\ny\nx\r\ny\r\n"),
            ("a\r\nb\r\n", &[("\r\n", "\n", true)], "a\nb\n"),
            ("a\nb\n", &[("\n", "\r\n", true)], "a\r\nb\r\n"),
            ("a", &[("a", "x\ny", false)], "x\ny"),
        ] {
            assert_eq!(apply(text.as_bytes(), edits).unwrap(), expected.as_bytes(), "{text:?}");
        }
        assert_eq!(apply(b"caf\xe9=1", &[("=1", "=2", false)]).unwrap(), b"caf\xe9=2");
    }

    #[test]
    fn appended_lines_stand_by_themselves() {
        for (text, added, expected) in [
            ("", "b\n", "b\n"),
            ("a\n", "b\n", "a\nb\n"),
            ("a", "b\n", "a\nb\n"),
            ("a", "\nb\n", "a\nb\n"),
            ("a", "b", "ab"),
            ("a\r\nb", "c\nd\r\n", "a\r\nb\r\nc\r\nd\r\n"),
            ("a\r\n", "b\n", "a\r\nb\r\n"),
        ] {
            let appended = append(text.as_bytes(), added).unwrap();
            assert_eq!(appended, expected.as_bytes(), "{text:?} {added:?}");
        }
        assert!(append(b"caf\xe9\n", "é\n").unwrap_err().to_string().contains("two encodings"));
    }

    #[test]
    fn an_edit_that_cannot_apply_says_why() {
        let large = "x".repeat(MAX_FILE_BYTES);
        for (content, edits, expected) in [
            (&b"a a"[..], &[("a", "b", false)][..], "occurs 2 times"),
            (b"a\nb a\r\nb", &[("a\nb", "c", false)], "occurs 2 times"),
            (b"a", &[("a", "b", false), ("a", "c", true)], "edit 2: `old` was not found;"),
            (b"caf\xe9", &[("café", "tea", false)], "not UTF-8"),
            (b"caf\xe9=1", &[("1", "é", false)], "two encodings"),
            (b"\x95\\ a\\b", &[("\\", "/", true)], "second byte"),
            (b"a b", &[("a", &large, false)], "over 10 MiB"),
        ] {
            let error = apply(content, edits).unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }
}
