//! Secrets in a command's text: where one ends, and how to put one in so that the shell reads it as it is.

use ssh_mcp_secrets::Span;

use crate::support::quote::quote;

const QUOTES: [char; 2] = ['"', '\''];
/// After one of these, the quoting in force cannot be told from the quotes alone.
const UNCLEAR: [&str; 6] = ["<<", "`", "$(", "$'", "${", "#"];

/// `value` as it must be written after the shell text `before`. `None` if that is not certain.
pub fn quoted_after(before: &str, value: &str) -> Option<String> {
    if value.chars().all(|letter| letter.is_alphanumeric() || "_-.,:/@%+=".contains(letter)) {
        return Some(value.to_owned());
    }
    let mut open_quote: Option<char> = None;
    let mut letters = before.char_indices();
    while let Some((index, letter)) = letters.next() {
        match (open_quote, letter) {
            (Some(open), _) if open == letter => open_quote = None,
            (Some('\''), _) | (Some(_), '#' | '<') => {}
            _ if UNCLEAR.iter().any(|sign| before[index..].starts_with(sign)) => return None,
            (_, '\\') => drop(letters.next()?),
            (None, '\'' | '"') => open_quote = Some(letter),
            _ => {}
        }
    }
    Some(match open_quote {
        None if before.ends_with('$') => return None,
        None => quote(value),
        Some('\'') => value.replace('\'', r"'\''"),
        Some(_) => format!("\"{}\"", quote(value)),
    })
}

/// In a file, a value may run to the end of its line. In a command it is one word, and what
/// follows it must stay in sight.
pub fn as_shell_word(text: &str, span: Span) -> Span {
    let (before, value, after) = (&text[..span.start], &text[span.clone()], &text[span.end..]);
    if QUOTES.iter().any(|&quote| before.ends_with(quote) && after.starts_with(quote)) {
        return span.start - 1..span.end + 1;
    }
    let is_in_quotes = QUOTES.iter().any(|&quote| before.matches(quote).count() % 2 == 1);
    let is_bare = before.ends_with('=') && !is_in_quotes && !value.contains(['"', '\'', '\\']);
    match value.find([' ', '\t']) {
        Some(space) if is_bare => span.start..span.start + space,
        _ => span,
    }
}

#[test]
fn a_value_stays_one_literal_word_or_is_refused() {
    let value = "a'b\"c $x `y` \\";
    for (before, after) in [("x=", ""), ("'x=", "'"), ("\"x=", "\""), ("'\"'\"'\"x=", "")] {
        let text = format!("{before}{}{after}", quoted_after(before, value).unwrap());
        let words = shlex::split(&text).unwrap();
        assert!(words.len() == 1 && words[0].ends_with(&format!("x={value}")), "{text}");
    }
    for before in ["cat <<END\n", "echo \"$(echo ", "echo \\", "a # it's\nb "] {
        assert_eq!(quoted_after(before, value), None, "{before}");
        assert!(quoted_after(before, "plain-1").is_some());
    }
}
