//! Brace expansion: `a{b,c}` becomes `ab ac`.

use crate::{
    syntax::RawWord,
    word::{Spread, Word},
};

const MAX_WORDS: usize = 64;
const MAX_BYTES: usize = 1024;

/// Whether the word may hold a brace expansion.
pub fn has_braces(raw: &RawWord) -> bool {
    let has = |needle: &str| {
        raw.iter().any(|piece| piece.is_unquoted_literal() && piece.text.contains(needle))
    };
    has("{") && has("}") && (has(",") || has(".."))
}

/// Expands the braces in `word`, which came from `raw`. A word that is too intricate for that
/// becomes one of unknown value.
pub fn expand_braces(raw: &RawWord, word: &Word) -> Vec<Word> {
    // The word's text no longer shows which braces and commas were quoted.
    let has_quoted_braces = raw
        .iter()
        .any(|piece| !piece.is_unquoted_literal() && piece.text.contains(['{', '}', ',']));
    let texts = if has_quoted_braces { None } else { expand_text(&word.text) };
    let Some(texts) = texts else { return vec![Word::anything(&word.text)] };
    let may_be_option = word.may_be_option || word.glob;
    let has_range = word.text.split('{').skip(1).any(|after| {
        after.split('}').next().is_some_and(|inside| inside.contains("..") && !inside.contains(','))
    });
    let spread = if has_range { Spread::RangeEnd } else { word.spread };
    texts.into_iter().map(|text| Word { may_be_option, spread, ..word.with_text(text) }).collect()
}

fn expand_text(text: &str) -> Option<Vec<String>> {
    if text.len() > MAX_BYTES {
        return None;
    }
    let mut results = vec![String::new()];
    let mut rest = text;
    while let Some((before, after_opening)) = rest.split_once('{') {
        let Some((inside, after)) = after_opening.split_once('}') else { break };
        let choices = choices(inside)?;
        if results.len() * choices.len() > MAX_WORDS {
            return None;
        }
        let mut longer = Vec::new();
        for start in &results {
            for choice in &choices {
                longer.push(format!("{start}{before}{choice}"));
            }
        }
        results = longer;
        rest = after;
    }
    Some(results.into_iter().map(|start| start + rest).filter(|text| !text.is_empty()).collect())
}

/// What the text between one pair of braces stands for. `None` if that is not understood.
fn choices(inside: &str) -> Option<Vec<String>> {
    if inside.contains('{') {
        return None;
    }
    if inside.contains(',') {
        return Some(inside.split(',').map(String::from).collect());
    }
    let Some((low, high)) = inside.split_once("..") else {
        // Braces with neither a comma nor a range are ordinary text.
        return Some(vec![format!("{{{inside}}}")]);
    };
    // The ends of a range of numbers stand for all of it.
    let is_numeric = low.parse::<u32>().is_ok() && high.parse::<u32>().is_ok();
    if is_numeric { Some(vec![low.into(), high.into()]) } else { None }
}
