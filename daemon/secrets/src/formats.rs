//! Secrets that are known by where they stand: in a URL or a header.

use crate::Span;
use crate::line::{Line, is_listed, last_run_of, run_of};
use crate::values::{is_placeholder, looks_made_up};

/// `cue` is the `://` of a URL, or the `@tcp(` of the form that Go's MySQL driver takes.
pub fn url_password(line: &Line<'_>, cue: Span) -> Option<Span> {
    let is_inside = |letter: char| !letter.is_whitespace() && !"\"'`".contains(letter);
    let user_and_password = if line.whole[cue.start..].starts_with('@') {
        last_run_of(line.before(cue.start), is_inside)
    } else {
        let url = run_of(line.after(cue.end), is_inside);
        // A password may hold an @ or a slash, but one of several URLs must not reach into the next.
        let url = url.split("://").next().unwrap_or(url);
        let first_at = url.find('@')?;
        let host_ends =
            url[first_at..].find(['/', '?', ',']).map_or(url.len(), |end| first_at + end);
        url[..host_ends].rsplit_once('@')?.0
    };
    let Some((user, password)) = user_and_password.split_once(':') else {
        let is_token = user_and_password.len() >= 20 && !user_and_password.contains('/');
        return (is_token && looks_made_up(user_and_password))
            .then(|| line.span_of(user_and_password));
    };
    let is_port = password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    // A manual writes the optional parts of a URL in brackets.
    (!user.contains(['/', '[']) && !is_port && !is_placeholder(password))
        .then(|| line.span_of(password))
}

/// `cue` is a scheme such as `Bearer`, or the header's name, which any scheme may follow.
pub fn authorization(line: &Line<'_>, cue: Span) -> Option<Span> {
    let mut rest = line.after(cue.end);
    let is_header = cue.len() > "bearer".len();
    if is_header {
        rest = rest.trim_start_matches(['"', '\'', ':', '=', ' ']);
        let scheme = run_of(rest, char::is_alphabetic);
        rest = is_listed("bearer basic token apikey bot", scheme).then(|| &rest[scheme.len()..])?;
    }
    let belongs = |letter: char| letter.is_ascii_alphanumeric() || "._~+/=-|:".contains(letter);
    let value = run_of(rest.strip_prefix(' ')?, belongs);
    let is_secret =
        if is_header { value.len() >= 8 } else { value.len() >= 12 && looks_made_up(value) };
    (is_secret && !is_placeholder(value)).then(|| line.span_of_value(value))
}
