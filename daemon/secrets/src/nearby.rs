//! Passwords that no name is assigned, but that stand near a word which announces one.
//!
//! Neither sign is enough alone: the word must be there, and the value must look like a password.

use crate::Span;
use crate::line::{Line, is_listed, run_of};
use crate::names::{self, Certainty};
use crate::shapes::{Shape, is_prose, shape_of};

/// How many lines a comment or a heading speaks for. Each password that is found renews that.
const LINES_BELOW: usize = 10;
const LONGEST_LINE: usize = 300;
/// A label that ends in one of these, or holds one of the next, is that of something public.
const PUBLIC_ENDINGS: &str = "id name user login account host sha256 sum commit rev image tag";
const PUBLIC_PARTS: &str = "pub cert tenant serial cipher bucket region thumbprint existing";

/// The words after a name, as in `password 7 X`, `secret = decode("X")` or "the password is X".
pub fn on_same_line(line: &Line<'_>, name: Span, spans: &mut Vec<Span>) {
    if !is_setting(line) {
        return;
    }
    let reach = if is_prose(line.text()) { 2 } else { 12 };
    let words = labelled(&line.whole[name.start..line.end]).skip(1).take(reach);
    for (label, word) in words {
        let between = &line.whole[line.span_of(label).end..line.span_of(word).start];
        let is_other_setting = between.contains(['=', ':'])
            && line.span_of(label).start > name.start
            && !is_listed("value default", label)
            && !line.whole[name.end..line.span_of(label).start].contains('{');
        if !is_other_setting && is_password(label, word) {
            spans.push(line.span_of(word));
        }
    }
}

/// Searches the lines below headings, each of them once.
#[derive(Default)]
pub struct Rows {
    /// Where the last heading and the last searched line end.
    heading_ends: usize,
    searched: usize,
}

impl Rows {
    /// `line` mentions a password. It speaks for what follows if it is a comment or opens a block.
    pub fn search_below(&mut self, line: &Line<'_>, spans: &mut Vec<Span>) {
        if line.end <= self.heading_ends {
            return;
        }
        self.heading_ends = line.end;
        if !line.is_comment() && !line.text().trim_end().ends_with(['>', '{', '[', '(', ':', '=']) {
            return;
        }
        let columns = Columns::named_by(line);
        let mut lines_left = LINES_BELOW;
        for row in std::iter::once(*line).chain(line.following()) {
            let found_before = spans.len();
            let is_new = row.end > self.searched;
            if is_new {
                in_row(&row, spans);
                self.searched = row.end;
            }
            spans.extend(
                columns.filter(|_| is_setting(&row)).and_then(|columns| columns.password_in(&row)),
            );
            lines_left =
                if is_new && spans.len() > found_before { LINES_BELOW } else { lines_left - 1 };
            if lines_left == 0 {
                break;
            }
        }
    }
}

/// A table whose heading names its columns, as `# user:password` or `# server secret timeout` do.
#[derive(Clone, Copy)]
struct Columns {
    is_by_colon: bool,
    count: usize,
    password: usize,
}

impl Columns {
    fn named_by(heading: &Line<'_>) -> Option<Self> {
        let text = heading.uncommented();
        let is_password = |name: &str| {
            let name = &name.trim_matches(|letter: char| !letter.is_alphabetic()).to_lowercase();
            (name.contains("pass") || name.contains("secret"))
                && names::judge(name) == Some(Certainty::Certain)
        };
        let joined = text.split_whitespace().find(|word| word.split(':').skip(1).any(is_password));
        if joined.is_none() && is_prose(text) {
            return None;
        }
        let names = cells(joined.unwrap_or(text), joined.is_some());
        let password = names.iter().position(|name| is_password(name))?;
        let is_table =
            heading.is_comment() && password > 0 && (joined.is_some() || names.len() > 2);
        is_table.then_some(Self { is_by_colon: joined.is_some(), count: names.len(), password })
    }

    fn password_in(self, line: &Line<'_>) -> Option<Span> {
        let row = line.uncommented().trim_end();
        let is_other = row.contains(if self.is_by_colon { ' ' } else { '=' })
            || (line.is_comment() && !self.is_by_colon && !row.contains(char::is_numeric));
        let cells = cells(row, self.is_by_colon);
        let cell = cells.get(self.password)?.trim_matches('"');
        (!is_other && cells.len() == self.count && shape_of(cell) >= Shape::Word)
            .then(|| line.span_of(cell))
    }
}

fn cells(row: &str, is_by_colon: bool) -> Vec<&str> {
    if is_by_colon { row.split(':').collect() } else { row.split_whitespace().collect() }
}

pub fn in_row(line: &Line<'_>, spans: &mut Vec<Span>) {
    if !is_setting(line) {
        return;
    }
    let row = line.uncommented();
    for (label, word) in labelled(row).filter(|(label, word)| is_password(label, word)) {
        let is_long = row.split_whitespace().count() > 4;
        let is_sentence = line.is_comment() && is_long && (is_prose(row) || !row.contains('='));
        let span = line.span_of(word);
        // A line starts with a name, unless it is an item of a list.
        let is_set_apart = line.before(span.start).ends_with(['"', '\'', ':']);
        let is_name = (label.is_empty() && !is_set_apart)
            || line.after(span.end).trim_start_matches(['"', ' ']).starts_with(['=', '(']);
        let stands_out =
            shape_of(word) == Shape::Generated || (is_set_apart && word.contains(char::is_numeric));
        if !is_name && (stands_out || !is_sentence) {
            spans.push(span);
        }
    }
}

/// Logs have ids on every line, and a public key starts with `AAAA`.
fn is_setting(line: &Line<'_>) -> bool {
    let is_time = |part: &[u8]| part[0] == b':' && part[3] == b':' && part[1].is_ascii_digit();
    line.text().len() <= LONGEST_LINE
        && !line.text().as_bytes().windows(4).any(is_time)
        && !line.text().contains(" AAAA")
}

fn is_password(label: &str, word: &str) -> bool {
    // Most words are plain, and this tells so quickly.
    let is_plain = word.len() < 7 || word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
    if is_plain || shape_of(word) < Shape::Chosen || word.starts_with('-') {
        return false;
    }
    let small = label.to_ascii_lowercase();
    !names::is_property(label)
        && !PUBLIC_ENDINGS.split(' ').any(|ending| small.ends_with(ending))
        && !PUBLIC_PARTS.split(' ').any(|part| small.contains(part))
}

/// Each word, after the one before it. Addresses are left out.
fn labelled(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let pieces =
        text.split(|letter: char| letter.is_whitespace() || "\"'`,;()[]{}<>".contains(letter));
    let fields = pieces.filter(|piece| !piece.contains("://")).flat_map(|piece| piece.split(':'));
    let words = fields.flat_map(|field| {
        // Base64 ends in equals signs of its own.
        let name = run_of(field, |letter| letter != '=');
        let value = field[name.len()..].trim_start_matches('=');
        let is_padded = value.is_empty() && name.len() >= 16;
        if is_padded { [field, value] } else { [name, value] }
    });
    let words = words.map(|word| word.trim_end_matches('.')).filter(|word| !word.is_empty());
    words.scan(&text[..0], |label, word| Some((std::mem::replace(label, word), word)))
}
