//! The content that a write is about to replace.

use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use ssh_mcp_host::reading;

use super::{Seen, Unreadable};
use crate::inspect::{ReadScript, Reader};
use crate::plan::{Content, FileWrite, MAX_FILE_BYTES};

/// Longer than the script waits for other writers.
const READING_TIME: Duration = Duration::from_secs(70);

pub enum Original {
    /// By the stamp, a later write can tell whether the file has changed.
    Content {
        bytes: Vec<u8>,
        stamp: String,
    },
    /// It changed while it was read.
    Changing,
    Missing,
    /// Permission to read it was denied.
    Closed,
    Unusable(anyhow::Error),
}

impl Original {
    /// Why an edit cannot be made, for anything other than content.
    pub fn into_error(self, path: &str) -> anyhow::Error {
        match self {
            Self::Missing => anyhow!("{path} does not exist; create it with ssh_file_write"),
            Self::Closed => {
                anyhow!("cannot read {path}: permission denied; repeat with sudo: true")
            }
            Self::Unusable(reason) => anyhow!("cannot edit {path}: {reason}"),
            Self::Changing | Self::Content { .. } => {
                anyhow!("{path} keeps changing while it is being read, and was not edited")
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    Now,
    /// Once no other write of the file is under way, or waiting for its `validate`.
    BetweenWrites,
}

/// The marks of `original.sh`.
#[derive(Clone, Copy, strum::AsRefStr)]
#[strum(serialize_all = "lowercase")]
enum Mark {
    Seen,
    Busy,
    Unreadable,
    Large,
    Before,
    Content,
    After,
}

pub async fn original(
    reader: &Reader,
    file: &FileWrite,
    moment: Moment,
) -> anyhow::Result<Original> {
    let script = ReadScript::new(reading::ORIGINAL)
        .set("path", &file.path)
        .set("key", file.key())
        .set("waits", moment == Moment::BetweenWrites)
        .set("most", MAX_FILE_BYTES)
        .within(READING_TIME);
    let output = reader.query(&script).await?;
    let seen = output.find(Mark::Seen).and_then(Seen::parse).ok_or_else(|| output.failure())?;
    reader.check_path(&file.path, &seen.state.real)?;
    if let Some(busy) = output.find(Mark::Busy) {
        bail!("{}: {}", file.path, held_by(busy.word(0).unwrap_or_default()));
    }
    if let Some(unreadable) = output.find(Mark::Unreadable) {
        return Ok(match unreadable.word(0) {
            Some(Unreadable::Missing) => Original::Missing,
            Some(Unreadable::Closed) => Original::Closed,
            Some(Unreadable::Directory) => Original::Unusable(anyhow!("it is a directory")),
            _ => Original::Unusable(anyhow!("it is a device, pipe or socket")),
        });
    }
    if output.find(Mark::Large).is_some() {
        return Ok(Original::Unusable(anyhow!("it has over 10 MiB; use ssh_exec or ssh_upload")));
    }
    let section = |mark: Mark| output.find(mark).with_context(|| output.failure());
    let stamp = section(Mark::After)?.text().trim_end().to_owned();
    // An append leaves alone what is there, so that may go on growing.
    let must_be_still = !matches!(file.content, Content::Append(_));
    if must_be_still && section(Mark::Before)?.text().trim_end() != stamp {
        return Ok(Original::Changing);
    }
    let bytes = section(Mark::Content)?.data.clone();
    if bytes.contains(&0) {
        let reason =
            "it holds NUL bytes, as binary and UTF-16 files do; write it with binary: true";
        return Ok(Original::Unusable(anyhow!(reason)));
    }
    Ok(Original::Content { bytes, stamp })
}

/// Why a write gave up waiting for the lock.
pub fn held_by(process: u32) -> String {
    format!(
        "another write of it, or that write's validate, is still under way (process {process} on \
         the host), so nothing was written; repeat this call"
    )
}
