//! The one notation that every table uses for names: alternatives with `*` wildcards.

/// Whether `text` matches any of the alternatives, which `|` or white space separate.
pub fn matches(alternatives: &str, text: &str) -> bool {
    alternatives
        .as_bytes()
        .split(|byte| matches!(byte, b'|' | b' ' | b'\n'))
        .any(|pattern| !pattern.is_empty() && wildcard(pattern, text.as_bytes()))
}

/// `*` stands for any run of characters, slashes included.
fn wildcard(pattern: &[u8], text: &[u8]) -> bool {
    let (mut at_pattern, mut at_text) = (0, 0);
    let mut last_star = None;
    while at_text < text.len() {
        match (pattern.get(at_pattern), last_star) {
            (Some(b'*'), _) => {
                at_pattern += 1;
                last_star = Some((at_pattern, at_text));
            }
            (Some(byte), _) if *byte == text[at_text] => {
                at_pattern += 1;
                at_text += 1;
            }
            (_, Some((after_star, taken))) => {
                (at_pattern, at_text) = (after_star, taken + 1);
                last_star = Some((after_star, at_text));
            }
            (_, None) => return false,
        }
    }
    pattern[at_pattern..].iter().all(|byte| *byte == b'*')
}
