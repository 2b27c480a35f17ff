//! Tables of passwords, whose columns have no names.

use std::net::Ipv4Addr;

use memchr::{memchr, memchr2};

use crate::Span;
use crate::assignments::quoted;
use crate::line::{Line, is_listed, run_of};
use crate::shapes::{Shape, is_hex, shape_of};
use crate::values::{is_distinctive, is_placeholder};

const LONGEST_ROW: usize = 300;

pub fn password_in_row(line: &Line<'_>) -> Option<Span> {
    if line.text().len() > LONGEST_ROW {
        return None;
    }
    mail_or_database_row(line).or_else(|| {
        let row = line.uncommented().trim_end();
        let password = colon_row(row)
            .or_else(|| dial_in_row(row))
            .or_else(|| numbered_row(row))
            .or_else(|| method_row(row))?;
        Some(line.span_of(password))
    })
}

/// `user:password` or `host:user:password`. Images and grep's matches are written alike, so only a
/// value that can be little else counts.
fn colon_row(row: &str) -> Option<&str> {
    if memchr2(b' ', b'\t', row.as_bytes()).is_some() {
        return None;
    }
    let (first, rest) = row.split_once(':')?;
    let is_name = !first.contains(['/', '"', '=']) && !is_listed("sha256 sha512 md5 h1", first);
    let is_password = |field: &&str| match shape_of(field) {
        Shape::Generated => !is_hex(field),
        Shape::Chosen => field.starts_with(char::is_uppercase),
        Shape::Word | Shape::Ordinary => false,
    };
    (is_name && rest.matches(':').count() <= 1).then(|| rest.split(':').find(is_password))?
}

/// `client server secret address`, of PPP and L2TP, in which a star stands for any.
fn dial_in_row(row: &str) -> Option<&str> {
    memchr(b'*', row.as_bytes())?;
    let words: Vec<&str> = row.split_whitespace().take(5).collect();
    let ([_, "*", secret] | [_, "*", secret, _] | [_, _, secret, "*"]) = words[..] else {
        return None;
    };
    // An item of a list has three words too.
    let least = if words.len() == 3 && words[0] != "*" { Shape::Chosen } else { Shape::Word };
    Some(secret.trim_matches('"')).filter(|secret| shape_of(secret) >= least)
}

/// `"user" METHOD "password"` of hostapd, and `http address port user password` of proxychains.
fn method_row(row: &str) -> Option<&str> {
    if !row.starts_with(['"', 'h', 's']) {
        return None;
    }
    let words: Vec<&str> = row.split_whitespace().take(6).collect();
    let password = match words[..] {
        ["http" | "socks4" | "socks5", _, port, _, password] if port.parse::<u16>().is_ok() => {
            password
        }
        [user, methods, password, ..] if user.ends_with('"') => {
            let is_method =
                |method| is_listed("md5 peap ttls gtc mschapv2 pwd ttls-pap ttls-mschapv2", method);
            quoted(password).filter(|_| methods.split(',').any(is_method))?
        }
        _ => return None,
    };
    (!is_placeholder(password)).then_some(password)
}

/// `1 SHA1 key` of NTP, chrony and Heartbeat, `100 => 4242,Name` of Asterisk's mailboxes, and
/// `address secret` of RADIUS clients.
fn numbered_row(row: &str) -> Option<&str> {
    if !row.starts_with(|letter: char| letter.is_ascii_digit()) {
        return None;
    }
    let mut words = row.split_whitespace();
    let first = words.next()?;
    if run_of(first, |letter| letter != ':').parse::<Ipv4Addr>().is_ok() {
        return words
            .next()
            .filter(|word| shape_of(word) == Shape::Generated && words.count() <= 1);
    }
    first.parse::<u16>().ok()?;
    let (algorithm, key) = (words.next()?, words.next()?);
    if algorithm == "=>" {
        let (code, name) = key.split_once(',')?;
        return (code.len() >= 4
            && code.parse::<u32>().is_ok()
            && name.starts_with(char::is_uppercase))
        .then_some(code);
    }
    let key = key.trim_start_matches("HEX:").trim_start_matches("ASCII:");
    let is_key = is_listed("m md5 sha1 sha256 sha512 aes128 aes256 aes128cmac", algorithm)
        && words.next().is_none_or(|word| word.starts_with('#'));
    (is_key && shape_of(key) >= Shape::Word).then_some(key)
}

/// A row of `.pgpass`, of PgBouncer's user list or of Postfix's `sasl_passwd`.
fn mail_or_database_row(line: &Line<'_>) -> Option<Span> {
    let text = line.text().trim_start_matches('#');
    if text.starts_with([' ', '\t']) || memchr2(b':', b'"', text.as_bytes()).is_none() {
        return None;
    }
    let password = if let Some(row) = text.strip_prefix('"') {
        let (user, password) = row.trim_end().strip_suffix('"')?.split_once("\" \"")?;
        Some(password).filter(|password| {
            !user.contains(' ') && !password.contains(['"', ' ']) && is_distinctive(password)
        })
    } else if text.starts_with('[')
        || run_of(text, |letter| !matches!(letter, ' ' | '\t' | ':' | '=')).contains('@')
    {
        let (relay, login) = text.split_once([' ', '\t'])?;
        let login = login.trim();
        let is_relay = relay.contains('.')
            && relay.contains([']', '@'])
            && !relay.contains(['$', '='])
            && !login.contains(' ');
        login
            .split_once(':')
            .filter(|(user, _)| {
                is_relay
                    && !user.is_empty()
                    && !is_listed("smtp relay lmtp error local virtual", user)
            })
            .map(|(_, password)| password)
    } else {
        postgres_password(text)
    };
    password.filter(|password| !is_placeholder(password)).map(|password| line.span_of(password))
}

/// The row is `host:port:database:user:password`, perhaps after what grep puts before it.
fn postgres_password(row: &str) -> Option<&str> {
    let is_name = |field: &str| {
        let is_plain =
            field.chars().all(|letter| letter.is_alphanumeric() || "_-.@".contains(letter));
        field == "*"
            || (is_plain
                && field
                    .contains(|letter: char| letter.is_alphabetic() && !letter.is_ascii_hexdigit()))
    };
    let is_port = |field: &str| field == "*" || field.parse::<u16>().is_ok_and(|port| port >= 1024);
    let mut row = row;
    if let Some((file, rest)) = row.split_once(':').filter(|(file, _)| file.ends_with("pgpass")) {
        let is_numbered =
            rest.split(':').next().is_some_and(|number| number.parse::<u32>().is_ok());
        row = if is_numbered { rest.split_once(':')?.1 } else { &row[file.len() + 1..] };
    }
    let mut fields = row.splitn(5, ':');
    let (host, port) = (fields.next()?, fields.next()?);
    if !is_port(port) || host.contains(' ') {
        return None;
    }
    let (database, user, password) = (fields.next()?, fields.next()?, fields.next()?);
    let has_more_fields = password.replace("\\:", "").contains(':');
    ((is_name(database) || database == "db") && is_name(user) && !has_more_fields)
        .then_some(password)
}

/// For a file that is named as a secret: its one value, or the passwords of its `user:password` rows.
pub fn bare_secrets(text: &str) -> Vec<Span> {
    let is_row = |line: &Line<'_>| !line.text().trim().is_empty() && !line.text().starts_with('#');
    let mut spans = Vec::new();
    for line in Line::all(text).filter(is_row) {
        let row = line.text().trim();
        if row.contains([' ', '\t'])
            || row.matches(':').count() > 1
            || row.starts_with(['-', '{', '[', '<'])
        {
            return Vec::new();
        }
        spans.push(line.span_of(row.split_once(':').map_or(row, |(_, password)| password)));
    }
    spans
}
