//! Text without what programs add when they print it: colours, line numbers and file names.

use anstream::adapter::strip_str;
use memchr::memchr;

use crate::Span;
use crate::line::Line;

const ESCAPE: u8 = 0x1b;

pub struct Plain {
    pub text: String,
    /// For each piece that was kept, where it starts here and where in the original.
    pieces: Vec<(usize, usize)>,
}

impl Plain {
    /// Only the lines that have something to take out.
    pub fn of(original: &str) -> Self {
        let has_colours = memchr(ESCAPE, original.as_bytes()).is_some();
        let mut plain = Self { text: String::new(), pieces: Vec::new() };
        for line in Line::all(original) {
            let prefix = prefix_length(line.text());
            if prefix == 0 && !has_colours {
                continue;
            }
            let end = memchr(b'\n', &original.as_bytes()[line.end..])
                .map_or(original.len(), |gap| line.end + gap + 1);
            for kept in strip_str(&original[line.start + prefix..end]) {
                plain.pieces.push((plain.text.len(), line.span_of(kept).start));
                plain.text += kept;
            }
        }
        plain
    }

    /// Where a span of the plain text lies in the original.
    pub fn in_original(&self, span: Span) -> Span {
        let original = |position: usize| {
            let (here, there) =
                self.pieces[self.pieces.partition_point(|piece| piece.0 <= position) - 1];
            there + position - here
        };
        original(span.start)..original(span.end - 1) + 1
    }
}

/// The length of the `12:`, `12-` or `path:12:` of grep, or of the number and tab of `cat -n`.
fn prefix_length(line: &str) -> usize {
    let bytes = line.as_bytes();
    let after_number = |start: usize| {
        let digits = bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        bytes.get(start + digits).filter(|_| digits > 0).map(|sign| (*sign, start + digits + 1))
    };
    let indentation = bytes.iter().take_while(|byte| **byte == b' ').count();
    match after_number(indentation) {
        Some((b'\t', end)) => return end,
        // A date or a time starts in the same way.
        Some((sign @ (b':' | b'-'), end)) if indentation == 0 => {
            return if after_number(end).is_some_and(|(next, _)| next == sign) { 0 } else { end };
        }
        _ if indentation > 0 => return 0,
        _ => {}
    }
    let mut is_path = false;
    for (index, &byte) in bytes
        .iter()
        .enumerate()
        .take_while(|(_, byte)| !matches!(byte, b' ' | b'\t' | b'=' | b'"' | b'#'))
    {
        is_path |= byte == b'/' || byte == b'.';
        if is_path
            && (byte == b':' || byte == b'-')
            && let Some((_, end)) = after_number(index + 1).filter(|(sign, _)| *sign == byte)
        {
            return end;
        }
    }
    0
}
