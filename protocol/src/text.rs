//! Reads the text that a person saved, and makes text from an agent or a host safe to show.

use std::borrow::Cow;
use std::io::{self, ErrorKind, Read};

use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

/// Reads UTF-8, or UTF-16 that starts with its byte order mark. The mark is left out.
pub fn read_text(mut source: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    source.read_to_end(&mut bytes)?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    // UTF-16 without its mark passes for UTF-8 that is full of NULs.
    if is_malformed || text.contains('\0') {
        return Err(io::Error::new(ErrorKind::InvalidData, "it is not UTF-8; save it as that"));
    }
    Ok(text.into_owned())
}

/// Whether a character could move the cursor, reorder text or pass unseen.
pub fn is_deceptive(character: char) -> bool {
    use GeneralCategory::*;
    if character.is_ascii() {
        return character.is_ascii_control();
    }
    is_blank_letter_or_mark(character)
        || matches!(
            character.general_category(),
            Control
                | Format
                | LineSeparator
                | ParagraphSeparator
                | SpaceSeparator
                | PrivateUse
                | Unassigned
        )
}

/// Fillers, joiners and variation selectors have the category of visible text, but draw nothing.
fn is_blank_letter_or_mark(character: char) -> bool {
    matches!(
        character,
        '\u{34f}' // The combining grapheme joiner.
        | '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}' // Hangul fillers.
        | '\u{17b4}' | '\u{17b5}' // Khmer inherent vowels.
        | '\u{180b}'..='\u{180f}' // Mongolian variation selectors.
        | '\u{2800}' // The blank Braille pattern.
        | '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}' // Variation selectors.
    )
}

/// Escapes each deceptive character. That includes newlines, so the result is one line.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_deceptive) {
        return text.into();
    }
    escape_where(text, is_deceptive).into()
}

/// Like [`printable`], but newlines and tabs stay.
pub fn printable_lines(text: &str) -> String {
    escape_where(text, |character| is_deceptive(character) && !matches!(character, '\n' | '\t'))
}

fn escape_where(text: &str, must_escape: impl Fn(char) -> bool) -> String {
    let mut lines = String::with_capacity(text.len());
    for character in text.chars() {
        if must_escape(character) {
            lines.extend(character.escape_default())
        } else {
            lines.push(character)
        }
    }
    lines
}

/// The same JSON value, with each deceptive character as a `\u` escape. `json` must be one line.
pub fn printable_json(json: &str) -> String {
    let mut line = String::with_capacity(json.len());
    for character in json.chars() {
        if is_deceptive(character) {
            for unit in character.encode_utf16(&mut [0; 2]) {
                line += &format!("\\u{unit:04x}");
            }
        } else {
            line.push(character);
        }
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escaped_json_has_the_same_value() {
        let value = serde_json::json!({"a\u{202e}": "\\\u{9b}\u{e0041}é\n"});
        let json = printable_json(&value.to_string());
        assert!(!json.contains(is_deceptive) && json.contains('é'));
        assert_eq!(serde_json::from_str::<serde_json::Value>(&json).unwrap(), value);
    }

    #[test]
    fn only_deceptive_characters_are_spelled_out() {
        for (text, shown) in [
            ("ls 'é' \\ 日本", "ls 'é' \\ 日本"),
            ("a\x1b[2Jb", "a\\u{1b}[2Jb"),
            ("a\r\n\tb", "a\\r\\n\\tb"),
            ("\u{202e}\u{200b}\u{9b}\u{7f}", "\\u{202e}\\u{200b}\\u{9b}\\u{7f}"),
            ("rm\u{a0}x\u{3164}", "rm\\u{a0}x\\u{3164}"),
        ] {
            assert_eq!(printable(text), shown);
        }
    }
}
