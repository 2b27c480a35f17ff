//! Showing the person what a write would change in a file.

use std::time::Duration;

use anyhow::{Context, anyhow};
use itertools::Itertools;
use similar::TextDiff;
use ssh_mcp_secrets::find_in_file;
use tokio::time::timeout;

use super::Finding;
use crate::inbox::messages::{Block, Role};
use crate::inspect::files::{Moment, Original, original};
use crate::inspect::{Reader, local};
use crate::masking::SHORTEST_MASKED;
use crate::plan::{Content, FileWrite, Step, WriteStep};
use crate::support::secret::Secret;
use crate::support::threads::off_thread;

/// Less than the gate's own deadline, so that the new content is shown even if the old one is not.
const READING_TIME: Duration = Duration::from_secs(3);
const MAX_SHOWN_BYTES: usize = 256 << 10;

pub fn can_show(content: &Content, write: &WriteStep) -> bool {
    match content {
        Content::Bytes(_) | Content::Edits(_) | Content::Append(_) => true,
        // A local file that the person must be asked about may hold credentials.
        Content::Local(listing) => {
            listing.content_bytes() <= MAX_SHOWN_BYTES as u64 && write.must_ask.is_none()
        }
        Content::Remote(_) => false,
    }
}

/// `None` for binary content in the call, which the request describes by its size and hash.
pub async fn finding(reader: &Reader, file: &FileWrite) -> Option<Finding> {
    let path = file.real_path();
    if matches!(file.content, Content::Bytes(_)) && file.content.text(usize::MAX).is_none() {
        return None;
    }
    if file.content.is_edit() && is_written_earlier(reader, file) {
        return None;
    }
    // As root there is no deadline, since the person may first have to type a password.
    let reading = original(reader, file, Moment::Now);
    let current = if reader.run_as().is_root() {
        reading.await
    } else {
        timeout(READING_TIME, reading).await.unwrap_or_else(|late| Err(late.into()))
    };
    let is_closed = matches!(current, Ok(Original::Closed));
    let (old, title) = match current {
        Ok(Original::Content { bytes, .. }) => (Some(bytes), format!("Changes to {path}")),
        Ok(Original::Missing) => {
            (matches!(file.content, Content::Append(_)).then(Vec::new), format!("New file {path}"))
        }
        Ok(Original::Closed) => {
            (None, format!("Changes to {path}, whose old content is closed to the login"))
        }
        Ok(Original::Unusable(_) | Original::Changing) | Err(_) => {
            (None, format!("Changes to {path}, whose old content could not be compared"))
        }
    };
    let content = file.content.clone();
    let role = Role::ChangeTo(file.path.clone());
    let mask = reader.mask().clone();
    let has_phone = reader.access.inbox.has_phone();
    let block = off_thread(move || match new_text(&content, old.as_deref()) {
        Ok(new) => {
            let old = String::from_utf8_lossy(old.as_deref().unwrap_or_default());
            // The few lines of a diff would not show which of them are secrets.
            let [old, new] = [&*old, &*new].map(|text| mask.text(text, Some(&path)));
            let mut block = Block::diff(title, unified(&old, &new));
            if has_phone && !mask.detects() {
                let found = [&*old, &*new].map(|text| secret_lines(&path, text)).concat();
                let shown = found.into_iter().filter(|line| block.text.contains(line)).unique();
                block.secrets = shown.map(|line| Secret::new(line.to_owned(), 0)).collect();
            }
            // A diff that is cut short cannot take the place of the request's own blocks.
            if block.text.len() > MAX_SHOWN_BYTES { block } else { Block { role, ..block } }
        }
        Err(reason) => Block::plain(title, reason.to_string()),
    });
    Some(Finding::new(block.await, is_closed))
}

fn secret_lines<'a>(path: &str, text: &'a str) -> Vec<&'a str> {
    let lines = find_in_file(path, text).into_iter().flat_map(|span| text[span].lines());
    lines.map(str::trim).filter(|line| line.len() >= SHORTEST_MASKED).collect()
}

/// The host cannot show what such a file will hold.
fn is_written_earlier(reader: &Reader, file: &FileWrite) -> bool {
    reader.earlier.iter().any(|step| match step {
        Step::Write(write) => write.files.iter().any(|other| other.real_path() == file.real_path()),
        _ => false,
    })
}

fn new_text(content: &Content, old: Option<&[u8]>) -> anyhow::Result<String> {
    let text = match content {
        Content::Edits(_) | Content::Append(_) => {
            let new = content.applied_to(old.context("only the edits above can be shown")?)?;
            return Ok(String::from_utf8_lossy(&new).into_owned());
        }
        Content::Local(listing) => local::read_listed_text(listing, &listing.entries[0]),
        Content::Bytes(_) | Content::Remote(_) => content.text(usize::MAX).map(str::to_owned),
    };
    text.ok_or_else(|| anyhow!("the new content is not text"))
}

pub fn unified(old: &str, new: &str) -> String {
    let diff = TextDiff::configure().timeout(Duration::from_millis(200)).diff_lines(old, new);
    let mut text = diff.unified_diff().context_radius(2).to_string();
    if text.len() > MAX_SHOWN_BYTES {
        let hidden = text.split_off(text.floor_char_boundary(MAX_SHOWN_BYTES)).lines().count();
        text += &format!("\n@@ {hidden} further lines are NOT SHOWN @@");
    }
    if text.is_empty() { "@@ the content stays as it is @@".into() } else { text }
}
