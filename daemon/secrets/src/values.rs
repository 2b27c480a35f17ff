//! Telling a secret from what else may follow a secret's name.

use crate::line::{is_listed, run_of};
use crate::names::is_name_character;

/// Settings and types, which say something about a secret and are none.
const KEYWORDS: &str = "yes no true false on off none null nil undefined required requisite optional \
    sufficient include substack enabled disabled enable disable default auto always never ask prompt \
    string str text bool boolean int integer number bytes any object md5 sha256 sha512 scram-sha-256 \
    plain bcrypt files compat systemd sss db nis ldap env file unset empty redacted hidden masked \
    same-origin omit self 0 1 -1 all read write";

/// What programs are shipped with. Everyone knows them, and a reader should notice one.
const DEFAULTS: &str = "changeit changeme changethis admin guest root postgres public private \
    example test minioadmin raspberry 1234 0000";
/// A value that has one of these and otherwise only fillers describes a secret, as `your-api-key` does.
const DESCRIBING: &str = "password passwd passphrase pass pwd secret token key change replace";
const FILLERS: &str = "my your the a no some new old db database admin root user app api client \
    access shared example sample dummy here goes me it this please with insert enter put mysql \
    postgres redis smtp ldap";

/// Whether the value stands in for a secret, or says where one is.
pub fn is_placeholder(value: &str) -> bool {
    is_listed(KEYWORDS, value)
        || !value.contains(char::is_alphanumeric)
        || (value.len() > 2 && value.chars().all(|letter| letter == 'x' || letter == 'X'))
        || is_listed(DEFAULTS, value)
        || is_description(value)
        || is_reference(value)
        || is_path(value)
        || value.ends_with("/tcp")
        || value.ends_with("/udp")
}

fn is_description(value: &str) -> bool {
    let is_describing = |word: &str| {
        let is_joined = |start: &str| {
            word.split_at_checked(start.len()).is_some_and(|(first, rest)| {
                first.eq_ignore_ascii_case(start) && is_listed(DESCRIBING, rest)
            })
        };
        is_listed(DESCRIBING, word) || ["my", "your", "no"].into_iter().any(is_joined)
    };
    let words = || value.split(['_', '-', ' ']);
    words().all(|word| is_listed(FILLERS, word) || is_describing(word))
        && words().any(is_describing)
}

fn is_reference(value: &str) -> bool {
    if let Some(name) = value.strip_prefix('$') {
        let is_word =
            name.chars().all(|letter| is_name_character(letter) || "/:#".contains(letter));
        let is_one_case = !name.contains(char::is_lowercase) || !name.contains(char::is_uppercase);
        let is_in_directory = name.split_once('/').is_some_and(|(variable, path)| {
            variable.chars().all(char::is_lowercase) && path.starts_with(char::is_lowercase)
        });
        return is_in_directory
            || name.starts_with(['{', '('])
            || name.starts_with("__")
            || (is_word && is_one_case);
    }
    let starts = [
        "{{",
        "[[secret:",
        "<%",
        "%(",
        "%{",
        "#{",
        "`",
        "env:",
        "file:",
        "vault:",
        "op://",
        "!secret ",
        "!env",
        "os.environ/",
    ];
    let pairs = [('<', '>'), ('{', '}'), ('%', '%'), ('@', '@'), ('[', ']')];
    starts.iter().any(|start| value.starts_with(start))
        || pairs.iter().any(|&(open, close)| value.starts_with(open) && value.ends_with(close))
        || (value.len() == 2 && value.starts_with('%'))
        || value.starts_with("http://")
        || value.starts_with("https://")
}

/// Base64 may start with a slash too, but its first part is seldom a plain word.
fn is_path(value: &str) -> bool {
    let is_plain =
        |name: &str| name.chars().all(|letter| letter.is_lowercase() || "._-".contains(letter));
    let endings = [
        ".pem", ".key", ".crt", ".conf", ".json", ".txt", ".gpg", ".jks", ".p12", ".keytab",
        ".pub", ".crl", ".pfx", ".cnf", ".yml", ".yaml",
    ];
    match value.trim_start_matches(['~', '.']).strip_prefix('/') {
        Some(rest) => rest.split('/').next().is_some_and(is_plain),
        None => endings.iter().any(|ending| value.ends_with(ending)),
    }
}

/// Whether a value without quotes is an expression of a programming language.
pub fn is_code(value: &str) -> bool {
    if value.starts_with("${") {
        return false;
    }
    let value = value.trim_start_matches(['&', '*', '!', '$', '@', ':']);
    let name = run_of(value, is_name_character);
    let rest = &value[name.len()..];
    let is_name = !name.contains(|letter: char| letter.is_ascii_digit());
    let goes_on = rest.starts_with(['(', '[', '<', '{', '|'])
        || ["::", "->", "!("].iter().any(|sign| rest.starts_with(sign));
    let ends_like_code = value.ends_with([')', ';', ',', '{', '(', ']', '[', '>', '?', '}', ':']);
    (goes_on && (ends_like_code || value.contains(' ')))
        || (is_name
            && rest.starts_with([',', ';', ')', '?'])
            && (rest.len() == 1 || ends_like_code || rest.contains(' ')))
        || (is_name && name.contains('.') && !name.ends_with('.') && rest.is_empty())
}

/// Whether it is unlike a word, a name or a number. This never finds a secret by itself.
pub fn looks_made_up(value: &str) -> bool {
    let parts = value.split(['_', '-', '.', '/', ':', ',', '=', '@', '+']);
    let is_mixed = |part: &str| {
        let pairs = || part.as_bytes().windows(2);
        let leaves_digit =
            pairs().any(|pair| pair[0].is_ascii_digit() && !pair[1].is_ascii_digit());
        let case_changes =
            pairs().filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
        part.len() >= 6 && (leaves_digit || case_changes.count() * 5 > part.len())
    };
    value.len() >= 8 && parts.into_iter().any(is_mixed)
}

/// Whether the value is unlikely to occur in text by chance, and so can be masked wherever it is.
pub fn is_distinctive(value: &str) -> bool {
    let has_letter = value.contains(char::is_alphabetic);
    let has_other =
        value.contains(|letter: char| !letter.is_alphabetic() && !" _-./".contains(letter));
    looks_made_up(value) || (value.len() >= 8 && has_letter && has_other) || value.len() >= 20
}
