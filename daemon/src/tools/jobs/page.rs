//! Which bytes of a job's output one call fetches and shows.

use std::ops::Range;

use ssh_mcp_protocol::tools::jobs::JobState;

use crate::inspect::Reader;
use crate::inspect::capture::whole_characters;
use crate::inspect::jobs::OutputPart;

/// The bytes on either side show whether a page starts or ends inside a secret.
const MARGIN_BYTES: usize = 8 << 10;

pub struct Page {
    offset: u64,
    bytes: usize,
    margin: usize,
}

impl Page {
    pub fn at(offset: u64, host: &Reader) -> Self {
        let margin = if host.mask().is_on() { MARGIN_BYTES } else { 0 };
        Self { offset, bytes: host.limits().page_bytes, margin }
    }

    fn bytes_before(&self) -> usize {
        self.offset.min(self.margin as u64) as usize
    }

    pub fn to_fetch(&self) -> OutputPart {
        let before = self.bytes_before();
        OutputPart::From {
            offset: self.offset - before as u64,
            bytes: before + self.bytes + self.margin,
        }
    }

    /// The part of what was fetched that the answer shows.
    pub fn shown(&self, fetched: &[u8], state: JobState) -> Range<usize> {
        let start = self.bytes_before().min(fetched.len());
        let mut page = &fetched[start..];
        if page.len() >= self.bytes {
            page = whole_characters(&page[..self.bytes]);
        } else if state == JobState::Running {
            if self.margin > 0 {
                // A word that is still being written may turn out to be a secret.
                let is_in_word =
                    |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-+/".contains(byte);
                page = &page[..page.len() - page.iter().rev().take_while(is_in_word).count()];
            }
            page = whole_characters(page);
        }
        start..start + page.len()
    }
}
