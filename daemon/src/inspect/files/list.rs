//! The entries of a directory.

use std::collections::HashMap;

use anyhow::bail;
use ssh_mcp_host::reading;
use ssh_mcp_protocol::tools::files::{Entry, EntryType, ListResult};

use super::{visiting, visits};
use crate::inspect::Reader;
use crate::plan::Exclude;
use crate::ssh::Section;

/// About 8,000 entries.
const MAX_LISTING_BYTES: usize = 1 << 20;

/// The marks of `list.sh`.
#[derive(strum::AsRefStr)]
#[strum(serialize_all = "lowercase")]
enum Mark {
    Entry,
    Link,
}

/// The result has no legend yet.
pub async fn list(
    reader: &Reader,
    path: &str,
    pattern: Option<&str>,
    recursive: bool,
    exclude: &Exclude,
) -> anyhow::Result<ListResult> {
    let script = visiting(reading::LIST, reader)
        .set("directory", path)
        .set_optional("pattern", pattern)
        .set("recursive", recursive)
        .set("excluded", exclude.lines())
        .keeping(MAX_LISTING_BYTES);
    let output = reader.query(&script).await?;
    let visit = visits(&output).next().ok_or_else(|| output.failure())?;
    visit.check(reader)?;
    if let Some(obstacle) = visit.obstacle() {
        bail!("cannot list {path}: {obstacle}");
    }
    let truncated = output.exit.is_none();
    let links: HashMap<String, String> = visit.all(Mark::Link).filter_map(parse_link).collect();
    let mut found: Vec<Entry> = visit.all(Mark::Entry).filter_map(parse_entry).collect();
    if truncated {
        // The last one may be cut short.
        found.pop();
    }
    found.sort_by(|one, other| one.name.cmp(&other.name));

    let is_allowed = |name: &str| {
        reader.allows_path(&under(path, name))
            && reader.allows_path(&under(visit.real_path(), name))
    };
    let mut entries = Vec::new();
    let mut unreadable = Vec::new();
    for entry in found {
        if is_allowed(&entry.name) {
            entries.push(Entry { target: links.get(&entry.name).cloned(), ..entry });
        } else if entry.name.rsplit_once('/').is_none_or(|(parent, _)| is_allowed(parent)) {
            // The names inside a directory that is off limits are off limits too.
            unreadable.push(format!("{}: off limits", under(path, &entry.name)));
        }
    }
    for complaint in output.stderr.lines() {
        match parse_complaint(complaint) {
            Some((name, reason)) if is_allowed(name) => {
                unreadable.push(format!("{}: {reason}", under(path, name)))
            }
            Some(_) => {}
            None if entries.is_empty() => bail!(output.failure()),
            None => unreadable.push(format!("{path}: {complaint}")),
        }
    }
    Ok(ListResult {
        path: path.to_owned(),
        entries,
        unreadable,
        truncated,
        ..ListResult::default()
    })
}

fn under(directory: &str, name: &str) -> String {
    format!("{}/{name}", directory.trim_end_matches('/'))
}

fn parse_entry(section: &Section) -> Option<Entry> {
    let text = section.text();
    let (owner, rest) = text.strip_suffix('\n').unwrap_or(&text).split_once('/')?;
    let (group, name) = rest.split_once("/./")?;
    let r#type = match section.word::<String>(0)?.chars().next()? {
        '-' => EntryType::File,
        'd' => EntryType::Dir,
        'l' => EntryType::Symlink,
        _ => EntryType::Other,
    };
    Some(Entry {
        name: name.to_owned(),
        r#type,
        mode: format!("{:0>3}", section.word::<String>(1)?.trim_start_matches('0')),
        size: section.word(2)?,
        mtime: section.word::<String>(3)?.split('.').next()?.parse().ok()?,
        owner: owner.to_owned(),
        group: group.to_owned(),
        target: None,
    })
}

fn parse_link(section: &Section) -> Option<(String, String)> {
    let text = section.text();
    let (name, target) = text.strip_prefix("./")?.strip_suffix('\n')?.split_once('\0')?;
    Some((name.to_owned(), target.to_owned()))
}

/// From `find: './a': Permission denied`, with or without the quotes.
fn parse_complaint(line: &str) -> Option<(&str, &str)> {
    let (subject, reason) = line.rsplit_once(": ")?;
    let name = subject.split_once("./")?.1;
    Some((name.strip_suffix('\'').unwrap_or(name), reason))
}
