//! From a profiles file to profiles. A fault in one entry breaks only that entry.

mod databases;
mod entry;
mod fields;
mod keys;
mod phone;
mod policy;
mod proxy_env;
mod secrets;

use std::time::Duration;

use serde_json::Value;
use ssh_mcp_protocol::names::is_same;
use ssh_mcp_protocol::tools::monitor::Broken;

use self::entry::EntryReader;
use self::fields::Fields;
use self::secrets::SECRETS;
use super::document::{Document, Read};
use super::sources::{self, Sources};
use super::{ProfileSet, Terminal};

/// Adds the file's profiles to `set`. An error means that no part of the file can be trusted.
pub fn fill(set: &mut ProfileSet, sources: &mut Sources) -> Read<()> {
    let file = set.path.clone();
    let file_version = sources.watch(&file);
    let document = sources::read(&file)?;
    if let Some([key]) = document.repeated.iter().map(Vec::as_slice).find(|path| path.len() == 1) {
        return Err(format!("`{key}` stands twice"));
    }

    let settings = Fields::new(&document.root);
    set.unknown_keys = keys::of_top_level(settings)?;
    if let Some(seconds) = settings.number("approvalWait", 0, 600)? {
        set.approval_wait = Duration::from_secs(seconds);
    }
    set.approval = settings.choice("approval")?;
    set.terminal = settings.read("terminal", "a terminal's command line, or false", terminal)?;
    set.notify = settings.text("notify")?.map(str::to_owned);
    set.phone = phone::read(settings)?;
    let mut reader = EntryReader {
        file: &file,
        file_version,
        default_approval: set.approval,
        default_secrets_file: settings.text("secretsFile")?,
        unknown_keys: set.unknown_keys.clone(),
        sources,
    };

    let Some(Value::Object(entries)) = settings.get("profiles") else {
        return Err("it needs a `profiles` object, keyed by name".into());
    };
    let spelling = document.root.keys().find(|key| is_same(key, "profiles"));
    let profiles_key = spelling.map_or("profiles", String::as_str);
    for (name, entry) in entries {
        claim_names(set, name, entry);
        set.holds_secrets |= holds_secrets(entry);
        let profile = match repeated_key_under(&document, &[profiles_key, name]) {
            Some(key) => Err(format!("`{key}` stands twice")),
            None => reader.read(name, entry),
        };
        match profile {
            Ok(Some(profile)) => set.profiles.push(profile.into()),
            Ok(None) => {}
            Err(reason) => add_broken(set, name, entry, reason),
        }
    }
    Ok(())
}

/// The first key that appears twice at the path `parents`, or anywhere below it.
fn repeated_key_under<'a>(document: &'a Document, parents: &[&str]) -> Option<&'a String> {
    let path = document.repeated.iter().find(|path| path.iter().take(parents.len()).eq(parents))?;
    path.last()
}

/// Reserves the entry's name and its host, even if the entry is broken. An alias of the ssh config
/// with either name would otherwise reach the host without the entry's policy.
fn claim_names(set: &mut ProfileSet, name: &str, entry: &Value) {
    set.claimed.insert(name.trim().to_lowercase());
    let Value::Object(entry) = entry else { return };
    for key in ["host", "sshHost"] {
        if let Some(Value::String(host)) = Fields::new(entry).get(key) {
            set.claimed.insert(host.trim().to_lowercase());
        }
    }
}

fn holds_secrets(entry: &Value) -> bool {
    let Value::Object(entry) = entry else { return false };
    SECRETS.iter().any(|key| Fields::new(entry).get(key).is_some())
}

/// The tags of a broken entry are kept, so that a call to one of them fails instead of skipping it.
fn add_broken(set: &mut ProfileSet, name: &str, entry: &Value, reason: String) {
    if let Value::Object(map) = entry {
        for tag in entry::tags(Fields::new(map)).unwrap_or_default() {
            set.broken_tags.push((name.to_owned(), tag));
        }
    }
    set.broken.push(Broken { name: name.to_owned(), reason });
}

fn terminal(value: &Value) -> Option<Terminal> {
    let text = match value {
        Value::Bool(true) => return Some(Terminal::Any),
        Value::Bool(false) => return Some(Terminal::Never),
        Value::String(text) => text,
        _ => return None,
    };
    match text.trim().to_lowercase().as_str() {
        "true" | "" => Some(Terminal::Any),
        "false" => Some(Terminal::Never),
        _ => {
            let words = shlex::split(text)?;
            if words.is_empty() { None } else { Some(Terminal::Command(words)) }
        }
    }
}
