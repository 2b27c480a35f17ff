//! How much a word looks like a password. This never finds a secret by itself.

use crate::line::is_listed;
use crate::names;
use crate::values::is_placeholder;

/// Sentences have these, and settings do not.
const SMALL_WORDS: &str = "a an the to of for is are was be been if in on at as by and or not with \
    from your you this that it its must should can will may use used when which";
/// Most long English words end in one of these.
const SUFFIXES: &str = "ed ing ion ly ment able ible ity ance ence ive ure al ness ism ous ary \
    ory ize ise ent ant ic less ful ters ers ies ions ings ments";
/// Those that do not, and that often follow a secret's name.
const COMMON_WORDS: &str = "mismatch strength plaintext cleartext standard somewhere elsewhere \
    anywhere provider manager handler callback checker generator parameter character whatever \
    together keychain keystore keyboard overrides contains requires supports specifies matches \
    certificate separate validate generate template duplicate identifier verifier \
    username usernames hostname localhost postmaster webmaster hostmaster administrator";
const SYMBOLS: [char; 9] = ['!', '@', '#', '%', '*', '^', '&', '$', '?'];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    Ordinary,
    /// Lower-case letters that do not look like one English word.
    Word,
    /// What a person might choose, as `Harbor82` or `four-plain-words-joined`. Names look so too.
    Chosen,
    /// Random characters, or a mixture with symbols. Digests look so too.
    Generated,
}

pub fn shape_of(value: &str) -> Shape {
    let is_foreign = |byte: u8| !byte.is_ascii_graphic() || b"\\|()[]{}<>\"'`".contains(&byte);
    if value.len() < 7 || value.bytes().any(is_foreign) {
        return Shape::Ordinary;
    }
    let shape = if is_random(value) || is_mixture(value) {
        Shape::Generated
    } else if is_word_and_number(value) || is_passphrase(value) {
        Shape::Chosen
    } else if is_unusual_word(value) {
        Shape::Word
    } else {
        return Shape::Ordinary;
    };
    if is_placeholder(value) { Shape::Ordinary } else { shape }
}

pub fn is_prose(text: &str) -> bool {
    text.split_whitespace().any(|word| is_listed(SMALL_WORDS, word))
}

pub fn is_hex(value: &str) -> bool {
    value.trim_start_matches("0x").bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn has_both_cases(value: &str) -> bool {
    value.contains(char::is_lowercase) && value.contains(char::is_uppercase)
}

/// It changes between capitals, small letters and digits more often than a name in camel case.
fn is_random(value: &str) -> bool {
    let kind = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_lowercase());
    let pairs = value.as_bytes().windows(2);
    let changes = pairs
        .filter(|pair| pair.iter().all(u8::is_ascii_alphanumeric))
        .filter(|pair| kind(&pair[0]) != kind(&pair[1]))
        .count();
    if is_hex(value) {
        return value.len() >= 16 && changes >= 2;
    }
    let is_changing = changes >= 5 && changes * 3 >= value.len();
    if !has_both_cases(value) {
        return is_changing && value.len() >= 12 && value.chars().all(char::is_alphanumeric);
    }
    let is_camel_case = !value.contains(|letter: char| letter.is_ascii_digit())
        && !value.as_bytes().windows(2).any(|pair| pair.iter().all(u8::is_ascii_uppercase));
    let runs = value.split(|letter: char| !letter.is_ascii_lowercase());
    let is_word = |run: &&str| {
        let vowels = run.matches(['a', 'e', 'i', 'o', 'u', 'y']).count();
        run.len() >= 3 && vowels * 5 >= run.len() && !run.contains(['j', 'q', 'x', 'z'])
    };
    let words = runs.filter(is_word);
    let in_words: usize = words.map(|word| word.len() + 1).sum();
    is_changing && !is_camel_case && in_words * 2 <= value.len() && !value.contains([':', ','])
}

fn is_mixture(value: &str) -> bool {
    let is_address = value.split_once('@').is_some_and(|(_, host)| host.contains('.'));
    value.starts_with(char::is_alphanumeric)
        && value.contains(SYMBOLS)
        && value.contains(|letter: char| letter.is_ascii_digit())
        && has_both_cases(value)
        && !value.contains(['/', ':', '=', ','])
        && !is_address
}

fn is_word_and_number(value: &str) -> bool {
    let value = value.trim_end_matches(SYMBOLS);
    let word = value.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let number = &value[word.len()..];
    let small_letters = word.chars().filter(char::is_ascii_lowercase).count();
    if !word.chars().all(char::is_alphabetic) {
        // Digits stand for letters, as in `Wint3r.Pirate9`.
        return word.starts_with(char::is_uppercase)
            && word.contains(['0', '1', '3', '4', '5'])
            && !word.contains(['/', ':', '=', ','])
            && word.ends_with(char::is_lowercase)
            && small_letters >= 6
            && !number.is_empty();
    }
    // These end the names of algorithms and of numbered machines.
    let is_technical = is_listed("16 32 64 128 192 256 384 512 1024 2048 4096", number)
        || (number.len() == 2 && word.starts_with(char::is_lowercase) && number < "20");
    small_letters >= 4 && (2..=4).contains(&number.len()) && !is_technical
}

fn is_passphrase(value: &str) -> bool {
    let is_plain = |word: &str| {
        word.len() >= 3
            && word.chars().all(char::is_lowercase)
            && !names::is_property(word)
            && !is_placeholder(word)
    };
    value.split('-').count() >= 4 && value.split('-').all(is_plain)
}

fn is_unusual_word(value: &str) -> bool {
    value.len() >= 8
        && value.chars().all(char::is_lowercase)
        && !SUFFIXES.split(' ').any(|suffix| value.ends_with(suffix))
        && !is_listed(COMMON_WORDS, value)
        && !names::is_property(value)
        && !names::is_property(value.trim_end_matches('s'))
        && names::judge(value).is_none()
}
