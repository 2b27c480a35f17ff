//! Secrets of several lines: private keys, sections of tokens, and the data of a Kubernetes secret.

use crate::Span;
use crate::assignments::quoted;
use crate::line::{Line, last_run_of, run_of};
use crate::names;
use crate::shapes::{Shape, shape_of};
use crate::values::{is_placeholder, looks_made_up};

const MOST_ENTRIES: usize = 20;
const LONGEST_KEY: usize = 16 << 10;
/// A key's lines are longer than this, apart from its last.
const FULL_LINE: usize = 32;

fn is_base64(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "+/=".contains(letter)
}

/// `at` is a BEGIN or END line's start. The key's other end may have been cut off. It looks back no
/// further than `earliest`, and gives the position up to which it has looked.
pub fn private_key(line: &Line<'_>, at: usize, earliest: usize, spans: &mut Vec<Span>) -> usize {
    let Some((label, _)) = line.after(at + 5).split_once("-----") else { return at };
    let label_ends = line.span_of(label).end + 5;
    if !label.contains("PRIVATE KEY") && !label.contains("Static key") {
        return label_ends;
    }
    if label.starts_with("END") {
        let above = std::iter::successors(line.previous(), Line::previous);
        spans.extend(key_lines(above.take_while(|line| line.start >= earliest)));
        return label_ends;
    }
    let whole = line.whole;
    let ahead = &whole[label_ends..whole.floor_char_boundary(label_ends + LONGEST_KEY)];
    let Some((body, _)) = ahead.split_once("-----END") else {
        spans.extend(key_lines(line.following()));
        let on_same_line =
            run_of(line.after(label_ends), |letter| is_base64(letter) || letter == '\\');
        spans.extend((on_same_line.len() >= FULL_LINE).then(|| line.span_of_value(on_same_line)));
        return label_ends;
    };
    if !body.split(|letter| !is_base64(letter)).any(|run| run.len() >= FULL_LINE) {
        return label_ends;
    }
    // In JSON, the lines are joined by an escaped newline.
    let is_bare =
        body.chars().all(|letter| is_base64(letter) || letter.is_whitespace() || letter == '\\');
    if is_bare {
        spans.push(line.span_of(body.trim().trim_start_matches("\\n").trim_end_matches("\\n")));
    } else {
        let end = line.span_of(body).end;
        let inside = line.following().take_while(|line| line.end <= end);
        spans.extend(inside.map(|line| line.span_of(base64_end(&line))));
    }
    line.span_of(body).end + 1
}

/// The key's part of a line, which may follow a file's name or stand in quotes.
fn base64_end<'a>(line: &Line<'a>) -> &'a str {
    last_run_of(
        line.text().trim_end_matches(['"', '\'', ',', ' ', '+']).trim_end_matches("\\n"),
        is_base64,
    )
}

/// Takes lines for as long as they are a key's. One at either end may be short.
fn key_lines<'a>(lines: impl Iterator<Item = Line<'a>>) -> Vec<Span> {
    let mut spans = Vec::new();
    let mut has_full_line = false;
    for line in lines.take(LONGEST_KEY / FULL_LINE) {
        let run = base64_end(&line);
        let is_full = run.len() >= FULL_LINE;
        if !is_full && !spans.is_empty() {
            spans.extend((run == line.text().trim()).then(|| line.span_of(run)));
            break;
        }
        has_full_line |= is_full;
        spans.push(line.span_of(run));
    }
    if has_full_line { spans } else { Vec::new() }
}

/// In a section such as `tokens {`, the entries have names of their own that do not say what they are.
pub fn named_section(line: &Line<'_>, name: Span, spans: &mut Vec<Span>) {
    let opens_section =
        line.end - name.end < 6 && line.after(name.end).trim_end().ends_with(['{', ':']);
    if !opens_section {
        return;
    }
    let entries = line.following().take_while(|entry| entry.indentation() > line.indentation());
    for entry in entries.take(MOST_ENTRIES) {
        let Some((name, value)) = entry.after(entry.start).split_once([':', '=']) else { continue };
        let value = quoted(value.trim()).unwrap_or(value.trim());
        let is_one_word = value.len() >= 16 && !value.contains([' ', '(']);
        if is_one_word
            && looks_made_up(value)
            && !is_placeholder(value)
            && !names::is_property(name)
        {
            spans.push(line.span_of(value));
        }
    }
}

/// The values of a secret's name that come as a list, or on the lines below it.
pub fn listed_values(line: &Line<'_>, name: Span, spans: &mut Vec<Span>) {
    let rest = line.after(name.end).trim_start_matches(['"', '\'', ' ']);
    let Some(rest) = rest.strip_prefix([':', '=', '>']) else { return };
    let rest = rest.trim_start_matches('>').trim();
    let mut items: Vec<&str> = Vec::new();
    if ["", "[", "("].contains(&rest) {
        let indentation = |line: &Line<'_>| line.span_of(line.uncommented()).start - line.start;
        let is_inside = |item: &Line<'_>| {
            indentation(item) > indentation(line) || item.text().trim_start().starts_with("- ")
        };
        let below = line.following().take(MOST_ENTRIES).take_while(is_inside);
        items.extend(
            below.map(|item| {
                item.uncommented().trim_start_matches("- ").trim_start_matches("value: ")
            }),
        );
    } else if let Some(list) = rest.strip_prefix('[') {
        items.extend(
            run_of(list, |letter| letter != ']')
                .split(',')
                .filter(|item| item.contains(['"', '\''])),
        );
    }
    for item in items {
        let value = item.trim().trim_end_matches(',').trim_matches(['"', '\'']);
        spans.extend((shape_of(value) >= Shape::Word).then(|| line.span_of(value)));
    }
}

pub fn has_cluster_secret(text: &str) -> bool {
    text.contains("kind: Secret") || text.contains("\"kind\": \"Secret\"")
}

/// `cue` ends the `data:` of a manifest, and every value below it is a secret.
pub fn cluster_secret(line: &Line<'_>, cue: Span, spans: &mut Vec<Span>) {
    let name = line.before(cue.start).trim_start_matches([' ', '"']);
    if !["", "string"].contains(&name) || !["", "{"].contains(&line.after(cue.end).trim()) {
        return;
    }
    for entry in line.following().take_while(|entry| entry.indentation() > line.indentation()) {
        // In plain text, a user's or a database's name can be seen to be no more than that.
        if let Some((key, value)) = entry.text().split_once(": ")
            && !(name == "string" && names::is_property(key) && !looks_made_up(value))
        {
            let value = quoted(value).unwrap_or(value.trim());
            spans.extend((!is_placeholder(value)).then(|| line.span_of(value)));
        }
    }
}
