//! Secrets that say what they are: vendors' tokens and password hashes.

use crate::Span;
use crate::line::{Line, is_listed, run_of};
use crate::values::looks_made_up;

/// Their case counts. `eyJ` starts a JSON web token.
pub const PREFIXES: &str = "AKIA ASIA ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- gldt- glsa_ \
    xoxb- xoxp- xoxa- xoxs- xapp- sk_live_ sk_test_ rk_live_ whsec_ sk- AIza GOCSPX- ya29. SG. npm_ \
    pypi- dop_v1_ dckr_pat_ hf_ hvs. hvb. shpat_ tskey- AGE-SECRET-KEY- SWMTKN- xkeysib- sntrys_ eyJ \
    hooks.slack.com/services/ discord.com/api/webhooks/";

pub const HASH_PREFIXES: &str = "$1$ $5$ $6$ $7$ $y$ $gy$ $2a$ $2b$ $2y$ $apr1$ $argon2 $pbkdf2 \
    $scrypt$ $P$ $H$ $S$ $8$ $9$ $sha1$ {CRYPT} {SMD5} {PBKDF2 {SHA {SSHA {MD5} {PLAIN} SCRAM-SHA-256$ pbkdf2_sha256$ grub.pbkdf2.";

const SHORTEST_TOKEN: usize = 16;

pub fn vendor_token(line: &Line<'_>, cue: Span) -> Option<Span> {
    let prefix = &line.whole[cue.clone()];
    let is_in_base64 = line.before(cue.start).ends_with(['+', '-']);
    if !line.starts_word(cue.start)
        || is_in_base64
        || !PREFIXES.split(' ').any(|known| known == prefix)
    {
        return None;
    }
    let is_address = prefix.ends_with('/');
    let belongs = |letter: char| {
        letter.is_ascii_alphanumeric() || "_-.".contains(letter) || (is_address && letter == '/')
    };
    let rest = run_of(line.after(cue.end), belongs).trim_end_matches('.');
    let is_token = match prefix {
        "AKIA" | "ASIA" => rest.len() == 16 && !rest.contains(char::is_lowercase),
        "eyJ" => rest.len() >= 30 && rest.contains(".eyJ"),
        // Key types such as sk-ssh-ed25519 and npm's variables start like tokens.
        "sk-" | "npm_" | "hf_" | "SG." | "pypi-" => {
            rest.len() >= 30 && looks_made_up(rest) && !rest.contains("nistp")
        }
        _ => rest.len() >= SHORTEST_TOKEN,
    };
    let start = if is_address { cue.end } else { cue.start };
    is_token.then(|| start..line.span_of_value(rest).end)
}

pub fn password_hash(line: &Line<'_>, cue: Span) -> Option<Span> {
    let prefix = &line.whole[cue.clone()];
    let after = line.after(cue.end);
    if is_listed("{PLAIN}", prefix) {
        return Some(line.span_of(run_of(after, |letter| !": \t".contains(letter))));
    }
    let belongs = |letter: char| {
        letter.is_ascii_alphanumeric()
            || "./$=+,}".contains(letter)
            || (letter == ':' && prefix.starts_with("SCRAM"))
    };
    let rest = run_of(after, belongs).trim_end_matches([',', '}']);
    (rest.len() >= 20).then(|| cue.start..line.span_of(rest).end)
}
