//! What can be told of an audit line without parsing it. A quote inside a JSON string is escaped, so a key
//! with its quotes is found only where it is one.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::Item;

struct Keys([Finder<'static>; 10]);

static KEYS: LazyLock<Keys> = LazyLock::new(|| {
    let keys = [
        r#""profile":""#,
        r#""host":""#,
        r#""class":""#,
        r#""decision":""#,
        r#""call":""#,
        r#""request":""#,
        r#""step":"#,
        r#""session":"#,
        r#""outcome":"starting""#,
        r#""outcome":"done","exit_codes":["#,
    ];
    Keys(keys.map(Finder::new))
});

pub struct Raw {
    /// These stand for the ids on one host.
    pub call: u64,
    pub request: Option<u64>,
    pub is_step: bool,
    /// It is an older line that ends a call, which may equal a later call in all that names it.
    pub stands_alone: bool,
}

impl Raw {
    /// `None` if the line has no bearing on the history of these hosts.
    pub fn of(line: &[u8], hosts: &[String]) -> Option<Self> {
        let [profile, host, class, decision, call, request, step, session, starting, _] = &KEYS.0;
        let address = text_after(host, line)?;
        if !hosts.is_empty() && !hosts.iter().any(|wanted| wanted.as_bytes() == address) {
            return None;
        }
        let kind = text_after(class, line)?;
        let rest = &line[decision.find(line)?..];
        let number = step.find(rest).and_then(|at| rest.get(at + step.needle().len()));
        let (request, is_step) = (text_after(request, rest), number.is_some());
        // A rollback is told by its plan, and a repeat by the call that it joined.
        let is_idle =
            number == Some(&b'0') || matches!(text_after(decision, rest)?, b"joined" | b"none");
        if is_idle || (kind == b"read" && request.is_none() && !is_step) {
            return None;
        }
        let profile = text_after(profile, line).unwrap_or_default();
        let id = text_after(call, rest);
        // An older line has no id, and its call is known by all from its session to its commands.
        let name = id.or_else(|| line.get(session.find(line)?..class.find(line)?))?;
        Some(Self {
            call: key(name, profile),
            request: request.map(|id| key(id, profile)),
            is_step,
            stands_alone: id.is_none() && starting.find(rest).is_none(),
        })
    }
}

fn text_after<'a>(key: &Finder<'_>, line: &'a [u8]) -> Option<&'a [u8]> {
    let rest = &line[key.find(line)? + key.needle().len()..];
    Some(&rest[..memchr::memchr(b'"', rest)?])
}

fn key(id: &[u8], profile: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    (id, profile).hash(&mut hasher);
    hasher.finish()
}

/// The words of a filter, in lower case.
pub struct Words {
    all: Vec<String>,
    /// For those that a line holds just as its item shows them.
    plain: Vec<Finder<'static>>,
    lowered: Vec<u8>,
}

impl Words {
    pub fn new(text: &str) -> Self {
        let all: Vec<String> = text.split_whitespace().map(str::to_lowercase).collect();
        let plain = all.iter().filter(|word| word.is_ascii() && !word.contains(['"', '\\']));
        let plain = plain.map(|word| Finder::new(word).into_owned()).collect();
        Self { all, plain, lowered: Vec::new() }
    }

    /// An item has words of its own only if its call did not simply succeed.
    pub fn may_be_in(&mut self, line: &[u8]) -> bool {
        if self.plain.is_empty() {
            return true;
        }
        let [.., done] = &KEYS.0;
        let codes = done.find(line).map(|at| &line[at + done.needle().len()..]);
        let has_succeeded = codes.is_some_and(|codes| {
            codes.iter().find(|byte| !b"0,".contains(byte)) == Some(&b']')
                && !codes.windows(7).any(|key| key == br#""job":""# || key == b"everted")
        });
        self.lowered.clear();
        self.lowered.extend(line.iter().map(u8::to_ascii_lowercase));
        !has_succeeded || self.plain.iter().all(|word| word.find(&self.lowered).is_some())
    }

    pub fn are_in(&self, item: &Item) -> bool {
        if self.all.is_empty() {
            return true;
        }
        let entry = &item.entry;
        let mut texts = vec![&entry.summary, &entry.tool, &entry.client, &item.outcome];
        texts.extend(entry.profile.iter().chain(&entry.request).chain(&entry.commands));
        let details = entry.details();
        texts.extend(details.iter().map(|(_, text)| text));
        let whole = itertools::join(texts, "\n").to_lowercase();
        self.all.iter().all(|word| whole.contains(word))
    }
}
