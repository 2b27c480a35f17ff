//! Which names say that their value is a secret.

use crate::Span;
use crate::line::{Line, is_listed, last_run_of, run_of};

/// Every name that matters holds one of these.
pub const CUES: &str = "pass pw secret token key salt psk credential creds auth community cookie encrypt pepper hmac totp";

/// A word that ends in one of these names a secret, as `requirepass` and `clientsecret` do.
const ENDINGS: &str = "password passwd passphrase passcode passkey secret token masterauth authtok \
    authphrase community community6 pass pw pwd psk";
const WORDS: &str = "requirepass credential credentials creds";
/// These name a secret only if the value looks like one.
const VAGUE_WORDS: &str =
    "keys salt auth cookie encrypt secrets tokens passwords sig pepper hmac totp";
/// What makes the `key` after it a secret.
const KEY_KINDS: &str = "secret api access private priv privacy encryption signing master app auth \
    authentication license preshared shared session account hmac jwt crypt crypto enc admin tls \
    client des aes cipher stream write wep";
/// After one of these, a secret's name is that of a switch or of something public.
const SWITCHES: &str = "public pub has is no use ask show allow require expired";
/// After one of these, `pass`, `key` and `token` have another meaning.
const OTHER_SENSES: &str = "host fastcgi uwsgi scgi grpc memcached by com sur first second single \
    multi next page continuation cancel cancellation primary foreign sort partition cache \
    idempotency gpg low high band";
/// Kubernetes calls its stores secrets, and their entries keys. These say which one is meant.
const STORE_KINDS: &str = "password credentials tls cert certificate pull env";
/// Words that may follow without changing what a name means.
const FORMS: &str = "hash hashed b64 base64 base data value string sha2 sha256 sha512 hex plain \
    encrypted prod production staging old new v1 v2 again confirm confirmation repeat in out ro rw \
    read write phrase word";
/// A name that goes on with one of these describes a secret, and does not hold it.
const PROPERTIES: &str = "file files filename path dir directory url uri endpoint id ids name names \
    length len size bits ttl type types algorithm algorithms alg method methods mode format policy \
    timeout lifetime expiry expires expiration age min max count env var cmd command helper ref \
    header field param prefix prompt query regex pattern authentication encryption user username \
    host server port realm provider backend store location label fingerprint digest checksum \
    version time date interval scheme mechanism mechanisms class module socket domain arn email \
    enabled required database db table column attr attribute filter exchange usage binding map code";

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Certainty {
    /// The value is usually the name of a secret that is kept elsewhere.
    Reference,
    /// Only a value that looks like a password is a secret.
    Vague,
    Certain,
}

pub fn is_name_character(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '-' | '.')
}

/// The whole name that a cue at `position` is part of.
pub fn around(line: &Line<'_>, position: usize) -> Span {
    let start = position - last_run_of(line.before(position), is_name_character).len();
    start..position + run_of(line.after(position), is_name_character).len()
}

/// Like [`judge`], for a name whose surroundings may give it another meaning.
pub fn judge_at(line: &Line<'_>, name: Span) -> Option<Certainty> {
    let (before, after) = (line.before(name.start), line.after(name.end));
    let name = &line.whole[name];
    let is_in_path = before.ends_with('/') && before.trim_start() != "//" && !name.starts_with('_');
    let is_assigned = after.trim_start_matches([' ', '\t', '"', '\'', ']']).starts_with(['=', ':']);
    // Test programs print `PASS` before a test's name, and web servers pass requests to a proxy.
    let is_verb = (name == "PASS" && !after.starts_with('=') && !before.ends_with('#'))
        || (is_listed("proxy_pass proxypass", name) && !is_assigned);
    if is_in_path || is_verb || before.ends_with("[[") {
        return None;
    }
    let is_entry = name == "key" && after.trim_start_matches('"').starts_with(':');
    if is_entry { Some(Certainty::Reference) } else { judge(name) }
}

/// Whether a vague name is more likely to hold a secret than to choose a method or a mode.
pub fn is_nearly_certain(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["pass", "secret"].iter().any(|word| name.contains(word))
        || ["key", "key-string", "salt", "cookie"].iter().any(|word| name.ends_with(word))
}

/// Such a name holds no one secret, but says that some follow.
pub fn is_plural(name: &str) -> bool {
    words_of(name).last().is_some_and(|word| is_listed("passwords secrets tokens", word))
}

/// `None` if the name's value is no secret.
pub fn judge(name: &str) -> Option<Certainty> {
    // The shell's own variables, a file that tools often name before a colon, and gpg's public keys.
    if name.len() > 100 || ["PWD", "OLDPWD", "passwd-", "--recv-keys", "--recv-key"].contains(&name)
    {
        return None;
    }
    let words = words_of(name);
    for (index, word) in words.iter().enumerate().rev() {
        let previous = index.checked_sub(1).map_or("", |previous| &words[previous]);
        if is_listed(PROPERTIES, word) {
            let may_hold_one = (previous.starts_with("pass") && is_listed("db user server", word))
                || (is_listed("secret auth", previous) && is_listed("id code", word));
            return may_hold_one.then_some(Certainty::Reference);
        }
        let Some(certainty) = judge_word(word, previous) else { continue };
        if is_disarmed(previous, word) {
            return None;
        }
        let names_store = is_listed("secret key", word) && is_listed(STORE_KINDS, previous);
        if words.iter().any(|word| word == "existing")
            || (names_store && name.contains(char::is_lowercase) && !name.contains('_'))
        {
            return Some(Certainty::Reference);
        }
        let is_form = |word: &String| is_listed(FORMS, word) || word.parse::<u32>().is_ok();
        return Some(if words[index + 1..].iter().all(is_form) {
            certainty
        } else {
            Certainty::Vague
        });
    }
    None
}

fn is_disarmed(previous: &str, word: &str) -> bool {
    (is_listed(SWITCHES, previous) && !word.starts_with("passw"))
        || (is_listed(OTHER_SENSES, previous) && is_listed("pass key keys token tokens", word))
}

fn judge_word(word: &str, previous: &str) -> Option<Certainty> {
    let word = word.trim_end_matches(|letter: char| letter.is_ascii_digit());
    if let Some(start) = word.strip_suffix("key").filter(|_| word != "passkey") {
        let is_secret = match start {
            "" => is_listed(KEY_KINDS, previous),
            _ => KEY_KINDS.split(' ').any(|kind| start.ends_with(kind)),
        };
        let certainty = if is_secret { Certainty::Certain } else { Certainty::Vague };
        return (!is_disarmed(start, "key")).then_some(certainty);
    }
    let has_ending =
        |ending: &str| word.strip_suffix(ending).is_some_and(|start| !is_disarmed(start, ending));
    if is_listed(WORDS, word) || ENDINGS.split(' ').any(has_ending) {
        return Some(Certainty::Certain);
    }
    // Words are also joined with nothing between them, as in `passwordagain` and `passwordfile`.
    match ["password", "passwd", "secret"].iter().find_map(|name| word.split_once(name)) {
        Some((_, rest)) if is_listed(FORMS, rest) => Some(Certainty::Certain),
        Some((_, rest)) => (!is_listed(PROPERTIES, rest)).then_some(Certainty::Vague),
        None => {
            let is_vague = VAGUE_WORDS.split(' ').any(|vague| word.ends_with(vague));
            is_vague.then_some(Certainty::Vague)
        }
    }
}

/// Splits at signs and where camel case starts a word. The words are in lower case.
fn words_of(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = '_';
    for letter in name.chars() {
        let goes_on =
            previous.is_alphanumeric() && !(previous.is_lowercase() && letter.is_uppercase());
        match words.last_mut() {
            _ if !letter.is_alphanumeric() => {}
            Some(word) if goes_on => word.push(letter.to_ascii_lowercase()),
            _ => words.push(letter.to_ascii_lowercase().to_string()),
        }
        previous = letter;
    }
    words
}

/// Whether the name ends like one that describes a secret, and does not hold it.
pub fn is_property(name: &str) -> bool {
    words_of(name).last().is_some_and(|word| is_listed(PROPERTIES, word))
}

pub fn is_secret_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let name = name.trim_end_matches(".txt").replace("keyfile", "key");
    let is_in_secrets = path.split('/').rev().skip(1).any(|folder| folder == "secrets");
    !name.ends_with(".pub")
        && (is_in_secrets
            || name.starts_with("id_")
            || name.starts_with("privkey")
            || judge(&name).is_some())
}
