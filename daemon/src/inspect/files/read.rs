//! The content of files.

use anyhow::{Context, anyhow, bail};
use ssh_mcp_host::reading;

use super::{Visit, visiting, visits};
use crate::inspect::{ReadScript, Reader};
use crate::plan::MAX_FILE_BYTES;
use crate::ssh::Output;
use crate::support::wording::size;

const TOO_MUCH: &str = "one answer holds 10 MiB at most; read a range of lines with offset and limit, or use ssh_download";

#[derive(Clone, Copy, PartialEq)]
pub enum ReadPart {
    Whole,
    /// Counted from 1. With no `last`, up to the end.
    Lines {
        first: u64,
        last: Option<u64>,
    },
}

/// The marks of `read.sh`.
#[derive(strum::AsRefStr)]
#[strum(serialize_all = "lowercase")]
enum Mark {
    Large,
    Content,
    Whole,
}

pub fn read_script(reader: &Reader, paths: &[String], part: ReadPart) -> ReadScript {
    let sed_range = match part {
        ReadPart::Lines { first, last: Some(last) } => format!("{first},{last}p;{last}q"),
        ReadPart::Lines { first, last: None } => format!("{first},$p"),
        ReadPart::Whole => String::new(),
    };
    visiting(reading::READ, reader)
        .set("most", MAX_FILE_BYTES)
        .set("range", sed_range)
        .list(paths)
        .keeping(MAX_FILE_BYTES + (64 << 10))
}

/// `visit` is `None` for a file that the script did not get to.
pub fn content<'a>(visit: Option<&Visit<'a>>, output: &Output) -> anyhow::Result<&'a [u8]> {
    if let Some(visit) = visit {
        if let Some(obstacle) = visit.obstacle() {
            bail!(obstacle);
        }
        if let Some(large) = visit.find(Mark::Large) {
            bail!("it has {}, and {TOO_MUCH}", size(large.word(0).unwrap_or_default()));
        }
        if let Some(content) = visit.find(Mark::Content)
            && visit.find(Mark::Whole).is_some()
        {
            return Ok(&content.data);
        }
    }
    Err(if output.exit.is_none() { anyhow!(TOO_MUCH) } else { output.failure() })
}

pub fn as_text(bytes: &[u8]) -> anyhow::Result<&str> {
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    text.context("it is not UTF-8 text; read it with binary: true, or use ssh_download")
}

/// `None` if the reader cannot see it.
pub async fn text_of(reader: &Reader, path: &str) -> Option<String> {
    let output =
        reader.query(&read_script(reader, &[path.to_owned()], ReadPart::Whole)).await.ok()?;
    let visit = visits(&output).next().filter(|visit| visit.check(reader).is_ok());
    Some(String::from_utf8_lossy(content(visit.as_ref(), &output).ok()?).into_owned())
}
