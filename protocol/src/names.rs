//! Matching the names that people and models write for arguments and settings.

/// Whether two names differ at most in letter case, `_` and `-`.
pub fn is_same(one: &str, other: &str) -> bool {
    letters(one).eq(letters(other))
}

/// The known name that is most like the given one. `None` if none is close.
pub fn nearest<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const MAX_LETTERS: usize = 100;
    const LEAST_LIKENESS: f64 = 0.8;
    let given: String = letters(given).take(MAX_LETTERS).collect();
    let likeness = |name: &str| strsim::jaro_winkler(&given, &letters(name).collect::<String>());
    let close = known.into_iter().filter(|name| likeness(name) >= LEAST_LIKENESS);
    close.min_by(|one, other| likeness(other).total_cmp(&likeness(one)))
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars()
        .filter(|letter| !matches!(letter, '_' | '-'))
        .map(|letter| letter.to_ascii_lowercase())
}

#[test]
fn spellings_match_and_slips_find_their_name() {
    assert!(is_same("stop_on_failure", "stopOnFailure") && is_same("Dry-Run", "dry_run"));
    assert!(!is_same("path", "paths"));
    assert_eq!(nearest("aproval", ["host", "approval", "allow"]), Some("approval"));
    assert_eq!(nearest("//", ["host", "port"]), None);
}
