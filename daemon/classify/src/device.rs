//! Text for a host with no POSIX shell. Apart from a few plain reads, nothing is known of what it does there.

use crate::device_reads::{Dialect, is_read};
use crate::{Class, Context, Part, Verdict, classify};

const REASON: &str = "goes to a host with no POSIX shell, so what it does is not known";
/// Some command line starts another command at each of these.
const SEPARATORS: [char; 5] = ['\n', '\r', ';', '|', '&'];
/// With these, some command line runs a command inside another, or writes a file.
const NESTING: &str = "$`<>(){}[]";

/// The verdict is `read` or `opaque`. Its parts are there for a profile's rules to match.
pub fn classify_for_device(text: &str, dialect: Dialect) -> Verdict {
    let commands = text.split(SEPARATORS).filter(|command| !command.trim().is_empty());
    let mut parts: Vec<Part> = commands.map(part_of).collect();
    if parts.is_empty() {
        parts.push(part_of(""));
    }
    if !is_read(text, dialect) {
        parts.iter_mut().for_each(|part| part.raise(Class::Opaque, REASON));
    }
    // The host may be like a shell after all, so a deny rule also looks where a shell would.
    let as_shell = classify(text, &Context::default());
    parts[0].other_readings = as_shell.parts;
    Verdict { parts, over_limit: as_shell.over_limit, ..Verdict::default() }
}

fn part_of(command: &str) -> Part {
    let mut part = Part::new(None);
    part.words = words_of(command);
    if !part.words.is_empty() {
        part.program_starts.push(0);
    }
    // A control character can edit the line, and so take back the words that a rule allows.
    let is_unclear = |letter: char| NESTING.contains(letter) || letter.is_control();
    if !command.contains(is_unclear) {
        part.literal_words = part.words.len();
    }
    part
}

/// Splits at white space outside quotes, and drops the quotes.
fn words_of(command: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut open_quote = None;
    for letter in command.chars() {
        match open_quote {
            None if letter == '"' || letter == '\'' => open_quote = Some(letter),
            None if letter.is_whitespace() => words.push(String::new()),
            Some(quote) if quote == letter => open_quote = None,
            _ => words.last_mut().into_iter().for_each(|word| word.push(letter)),
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

#[test]
fn rules_match_the_words_of_text_that_is_opaque() {
    for (text, rule, is_allowed, is_denied) in [
        ("", "show", false, false),
        ("set port 1 disable", "set port", true, true),
        ("reboot", "show", false, false),
        ("show  version\nshow clock\n", "show", true, true),
        ("show \"version\"", "show version", true, true),
        ("show version\rwrite erase", "show", false, true),
        ("show run | redirect flash:a", "show", false, true),
        ("show run > flash:a", "show", false, true),
        ("show [/system reboot]", "show", false, true),
        ("show \u{15}reload", "show", false, true),
        ("banner it's late\nwrite erase", "write erase", false, true),
        ("# a\rreload", "reload", false, true),
        ("sudo sh -c 'nice /sbin/reboot'", "reboot", false, true),
        ("echo $(git -C a push)", "git push", false, true),
        ("doas id", "sudo", false, true),
    ] {
        let verdict = classify_for_device(text, Dialect::Unknown);
        let rule: Vec<String> = rule.split(' ').map(String::from).collect();
        assert_eq!((verdict.class(), verdict.reasons()), (Class::Opaque, vec![REASON.to_owned()]));
        assert_eq!(verdict.parts.iter().all(|part| part.is_spelled(&rule)), is_allowed, "{text}");
        assert_eq!(verdict.parts.iter().any(|part| part.runs(&rule)), is_denied, "{text}");
    }
}
