//! Long lines, which lose their middle.

use crate::masking::Mask;

/// How many bytes the host keeps at each end of a long line. They hold more characters than
/// [`shortened`] keeps, so the place where the host joined them is never shown.
pub fn edge_bytes(max_characters: usize) -> usize {
    max_characters / 2 * char::MAX_LEN_UTF8 + 32
}

/// The line with its secrets masked, and whether it is too long and only its two ends are given.
pub fn shortened(line: &str, max_characters: usize, mask: &Mask, file: &str) -> (String, bool) {
    if line.chars().nth(max_characters).is_none() {
        return (mask.text(line, Some(file)).into_owned(), false);
    }
    let head: usize = line.chars().take(max_characters / 2).map(char::len_utf8).sum();
    let tail: usize = line.chars().rev().take(max_characters / 2).map(char::len_utf8).sum();
    let [head, tail] =
        [0..head, line.len() - tail..line.len()].map(|part| mask.part(line, part, Some(file)));
    (format!("{head} … {tail}"), true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_keeps_both_ends() {
        for (line, expected) in [("aéc€", None), ("aéc€e", Some("aé … €e")), ("", None)]
        {
            let (shown, is_cut) = shortened(line, 4, &Mask::default(), "");
            assert_eq!(is_cut.then_some(&*shown), expected);
        }
    }
}
