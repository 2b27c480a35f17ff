//! The text that stands for a secret.

use std::ops::Range;

pub const MARKER_START: &str = "[[secret:";
const MAX_NAME_BYTES: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Marker<'a> {
    /// `[[secret:ID]]`, for a secret that was found on a host.
    Found(&'a str),
    /// `[[secret:new:NAME]]`, for a random password.
    New(&'a str),
    /// `[[secret:ask:NAME]]`, for one that the person types.
    Ask(&'a str),
    /// It has no end, so writing it would destroy the secret that it stood for.
    Broken,
}

/// The text for a person, with a sign that stands for no value in place of each of the ordered `secrets`.
pub fn hidden(text: &str, secrets: &[Range<usize>]) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut copied = 0;
    for secret in secrets {
        shown.extend([&text[copied..secret.start], "[[secret]]"]);
        copied = secret.end;
    }
    shown + &text[copied..]
}

/// Each marker in `text`, with its place.
pub fn markers(text: &str) -> impl Iterator<Item = (Range<usize>, Marker<'_>)> {
    text.match_indices(MARKER_START).filter_map(|(start, _)| {
        let rest = &text[start + MARKER_START.len()..];
        let is_inside = |byte: &u8| byte.is_ascii_alphanumeric() || b":_-.".contains(byte);
        let inside = &rest[..rest.bytes().take(MAX_NAME_BYTES).take_while(is_inside).count()];
        let end = start + MARKER_START.len() + inside.len();
        if inside.is_empty() {
            // A search for markers, such as grep's, is none itself.
            return None;
        } else if !text[end..].starts_with("]]") {
            return Some((start..end, Marker::Broken));
        }
        let marker = match inside.split_once(':') {
            Some(("new", name)) if !name.is_empty() => Marker::New(name),
            Some(("ask", name)) if !name.is_empty() => Marker::Ask(name),
            _ => Marker::Found(inside),
        };
        Some((start..end + 2, marker))
    })
}

#[test]
fn each_kind_is_told_apart() {
    let text = "[[secret:ab]] [[secret:new:db]] [[secret:ask:k]] [[secret:ab] '[[secret:'";
    let found: Vec<Marker<'_>> = markers(text).map(|(_, marker)| marker).collect();
    assert_eq!(found, [Marker::Found("ab"), Marker::New("db"), Marker::Ask("k"), Marker::Broken]);
}
