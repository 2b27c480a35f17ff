//! Output that was meant for a terminal, as plain text. A colour in the midst of a line would hide its secret.

use std::borrow::Cow;

use anstream::adapter::strip_str;

/// A line with fewer is no progress bar.
const LEAST_FRAMES: usize = 4;

/// Drops escape sequences, and of a line that is drawn again and again keeps the last frame.
pub fn plain(text: &str) -> Cow<'_, str> {
    if memchr::memchr2(b'\x1b', b'\r', text.as_bytes()).is_none() {
        return text.into();
    }
    let mut plain = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let line: Cow<'_, str> =
            if line.contains('\x1b') { strip_str(line).to_string().into() } else { line.into() };
        let frames: Vec<&str> = line.split('\r').filter(|frame| !frame.trim().is_empty()).collect();
        match frames[..] {
            [.., last] if frames.len() >= LEAST_FRAMES => {
                let end = if line.ends_with('\n') { "\n" } else { "" };
                let overwritten = frames.len() - 1;
                plain += &format!("[… {overwritten} times overwritten …] {}{end}", last.trim_end());
            }
            _ => plain += &line,
        }
    }
    plain.into()
}

#[test]
fn only_escapes_and_overwritten_frames_go() {
    for (text, expected) in [
        ("a\r\nb\0c\n", "a\r\nb\0c\n"),
        ("\x1b[1;31ma\x1b[K\x1b]0;title\x07\tb\r\n", "a\tb\r\n"),
        ("a\rb\n", "a\rb\n"),
        ("x\n1%\r2%\r3%\r\x1b[K100%\r\ny", "x\n[… 3 times overwritten …] 100%\ny"),
    ] {
        assert_eq!(plain(text), expected);
    }
}
