//! Passwords that are written together with a user's name.

use crate::Span;
use crate::line::{Line, is_listed, last_run_of, run_of};
use crate::names::{is_name_character, is_property};
use crate::shapes::{Shape, is_hex, shape_of};

/// The name of a setting that holds an account has one of these.
pub const CUES: &str = "user login account auth allow dsn";
/// Before a colon, these say what kind of name follows.
const KINDS: &str = "mailto sip sips xmpp smtp tel acct group serviceaccount system role from to cc \
    email npm env file";

fn is_in_word(letter: char) -> bool {
    !letter.is_whitespace() && !"\"'`,;".contains(letter)
}

/// `user=alice:X` or `allow alice:X`, where the setting's name ends at `name_ends`.
pub fn pair_after(line: &Line<'_>, name_ends: usize) -> Option<Span> {
    let after = line.after(name_ends);
    let value = after.trim_start_matches([' ', '\t', '=', ':', '>', '"', '\'', '[']);
    let user = run_of(value, |letter| is_name_character(letter) || letter == '@');
    let password = value[user.len()..].strip_prefix(':')?.trim_start_matches(['"', '\'']);
    let password = run_of(password, |letter| is_in_word(letter) && letter != '<');
    is_password_of(user, password).then(|| line.span_of(password))
}

/// `alice:X@host` with no scheme before it. `at` is an `@`.
pub fn before_host(line: &Line<'_>, at: usize) -> Option<Span> {
    let before = last_run_of(line.before(at), |letter| is_in_word(letter) && letter != '=');
    let (user, password) = before.split_once(':')?;
    let host = run_of(line.after(at + 1), is_in_word);
    let is_login = user.chars().all(is_name_character)
        && !host.is_empty()
        && !host.contains('@')
        && !host.starts_with("sha256:")
        // In `user:alice@example.com` the word is the start of an address.
        && (user != "user" || host.contains(':') || shape_of(password) == Shape::Generated);
    (is_login && is_password_of(user, password)).then(|| line.span_of(password))
}

/// `-u alice -p X`, for any program. `cue` is the `-p`, which often gives a port or a path.
pub fn after_option(line: &Line<'_>, cue: Span) -> Option<Span> {
    let value = line.after(cue.end).strip_prefix(' ')?.trim_start_matches(['"', '\'']);
    let (before, password) = (line.before(cue.start), run_of(value, is_in_word));
    let has_user = before.ends_with(' ') && (before.contains(" -u") || before.contains(" -U"));
    (has_user && shape_of(password) >= Shape::Chosen).then(|| line.span_of(password))
}

/// Whether the name is that of a setting which starts its line, such as `BasicAuth`.
pub fn is_directive(line: &Line<'_>, name: &Span) -> bool {
    let start = line.span_of(line.uncommented()).start;
    let (text, after) = (&line.whole[name.clone()], line.after(name.end));
    // A setting such as `user` or `auth_url` holds one thing that is no secret, unless a block follows.
    (start..=start + 1).contains(&name.start)
        && (!is_property(text) || after.trim_end().ends_with('{'))
}

fn is_password_of(user: &str, password: &str) -> bool {
    let has_digits = password.len() >= 8
        && password.chars().all(char::is_alphanumeric)
        && password.contains(char::is_numeric)
        && !is_hex(password);
    // An owner is written in the same way, with a group that has the same name.
    !user.is_empty()
        && !password.starts_with(user)
        && !password.starts_with("//")
        && !is_listed(KINDS, user)
        && (has_digits || shape_of(password) >= Shape::Word)
}
