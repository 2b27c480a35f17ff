//! Finds the secrets in text: by known value, by the name before a value or a word near it, by file
//! format and by a vendor's prefix. It never goes by randomness alone, since digests and ids look just as random.
//!
//! One pass over the text looks for short cues, and only the place of a cue is examined. Nothing
//! here does I/O.

mod accounts;
mod assignments;
mod blocks;
mod commands;
mod formats;
mod known;
mod line;
mod names;
mod nearby;
mod plain;
mod shapes;
mod tables;
mod tokens;
mod values;

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

pub use self::known::KnownValues;
use self::line::Line;
use self::names::Certainty;
use self::nearby::Rows;
use self::plain::Plain;
pub use self::values::is_distinctive;

/// Bytes of the text that was searched. Both ends are between characters.
pub type Span = Range<usize>;

#[derive(Clone, Copy)]
enum Cue {
    Name,
    Account,
    Host,
    PasswordOption,
    Token,
    Hash,
    Url,
    Authorization,
    Command,
    KeyBlock,
    ClusterSecret,
}

struct Cues {
    searcher: AhoCorasick,
    /// For each of the searcher's patterns.
    kinds: Vec<Cue>,
}

static CUES: LazyLock<Cues> = LazyLock::new(|| {
    let lists = [
        (Cue::Name, names::CUES),
        (Cue::Account, accounts::CUES),
        (Cue::Host, "@"),
        (Cue::PasswordOption, "-p"),
        (Cue::Token, tokens::PREFIXES),
        (Cue::Hash, tokens::HASH_PREFIXES),
        (Cue::Url, ":// @tcp( @unix("),
        (Cue::Authorization, "bearer basic authorization"),
        (Cue::Command, commands::CUES),
        (Cue::KeyBlock, "-----begin -----end"),
        (Cue::ClusterSecret, "data: data\":"),
    ];
    let cues = lists.iter().flat_map(|(kind, list)| list.split(' ').map(move |cue| (*kind, cue)));
    let (kinds, patterns): (Vec<Cue>, Vec<&str>) = cues.unzip();
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA));
    Cues { searcher: builder.build(patterns).expect("the cues are few and short"), kinds }
});

/// The secrets in `text`, in order and apart from each other.
pub fn find(text: &str) -> Vec<Span> {
    let mut spans = find_as_written(text);
    let plain = Plain::of(text);
    spans.extend(find_as_written(&plain.text).into_iter().map(|span| plain.in_original(span)));
    merged(spans)
}

fn find_as_written(text: &str) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    let mut line = Line::at(text, 0);
    // Several cues may point to one name, one command line or one block.
    let (mut name_ends, mut command_ends, mut block_ends) = (0, 0, 0);
    let (mut account_ends, mut rows) = (0, Rows::default());
    // These lie ahead of the cues, so they are kept apart from the spans that cues are checked against.
    let mut guessed: Vec<Span> = Vec::new();
    let has_cluster_secret = LazyLock::new(|| blocks::has_cluster_secret(text));
    for found in CUES.searcher.find_overlapping_iter(text) {
        let at = found.start();
        if spans.last().is_some_and(|span| span.contains(&at)) {
            continue;
        }
        if at > line.end {
            line = Line::at(text, at);
        }
        match CUES.kinds[found.pattern()] {
            Cue::Name if at >= name_ends => {
                let name = names::around(&line, at);
                name_ends = name.end;
                let Some(certainty) = names::judge_at(&line, name.clone()) else { continue };
                if let Some(value) = assignments::value_of(&line, name.clone(), certainty) {
                    spans.push(value);
                    continue;
                }
                blocks::named_section(&line, name.clone(), &mut spans);
                if certainty == Certainty::Certain || names::is_plural(&text[name.clone()]) {
                    blocks::listed_values(&line, name.clone(), &mut guessed);
                    nearby::on_same_line(&line, name, &mut guessed);
                }
                if certainty > Certainty::Reference {
                    rows.search_below(&line, &mut guessed);
                }
            }
            Cue::Account if at >= account_ends => {
                let name = names::around(&line, at);
                account_ends = name.end;
                guessed.extend(accounts::pair_after(&line, name.end));
                if accounts::is_directive(&line, &name) {
                    nearby::on_same_line(&line, name, &mut guessed);
                    rows.search_below(&line, &mut guessed);
                }
            }
            Cue::Host => guessed.extend(accounts::before_host(&line, at)),
            Cue::PasswordOption => guessed.extend(accounts::after_option(&line, found.range())),
            Cue::Token => spans.extend(tokens::vendor_token(&line, found.range())),
            Cue::Hash => spans.extend(tokens::password_hash(&line, found.range())),
            Cue::Url => spans.extend(formats::url_password(&line, found.range())),
            Cue::Authorization => spans.extend(formats::authorization(&line, found.range())),
            Cue::Command if at >= command_ends => {
                command_ends = commands::find_near(&line, at, &mut spans);
            }
            Cue::KeyBlock if at >= block_ends => {
                block_ends = blocks::private_key(&line, at, block_ends, &mut spans);
            }
            Cue::ClusterSecret if *has_cluster_secret => {
                blocks::cluster_secret(&line, found.range(), &mut spans);
            }
            Cue::Name | Cue::Account | Cue::Command | Cue::KeyBlock | Cue::ClusterSecret => {}
        }
    }
    spans.extend(Line::all(text).filter_map(|line| tables::password_in_row(&line)));
    spans.append(&mut guessed);
    merged(spans)
}

/// Like [`find`]. Some files hold a secret and nothing to tell it by, apart from their `path`.
pub fn find_in_file(path: &str, text: &str) -> Vec<Span> {
    let mut spans = find(text);
    if !names::is_secret_file(path) {
        return spans;
    }
    if spans.is_empty() || !text.contains('=') {
        spans.extend(tables::bare_secrets(text));
    }
    Line::all(text).for_each(|line| nearby::in_row(&line, &mut spans));
    merged(spans)
}

/// Sorts the spans, and joins those that overlap.
pub fn merged(mut spans: Vec<Span>) -> Vec<Span> {
    spans.retain(|span| !span.is_empty());
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    spans
}
