//! Reading files and directories on a host.

mod differences;
mod list;
mod original;
mod read;
mod state;
mod visits;

use ssh_mcp_host::reading;

pub use self::differences::keep_differing;
pub use self::list::list;
pub use self::original::{Moment, Original, held_by, original};
pub use self::read::{ReadPart, as_text, content, read_script, text_of};
pub use self::state::{Occupant, Seen, UNFOLLOWED_LINK, look_at, plan_write};
pub use self::visits::{Unreadable, Visit, visiting, visits};
use super::{ReadScript, Reader};

/// The marks of `download.sh`.
#[derive(Clone, Copy, PartialEq, strum::AsRefStr, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum DownloadMark {
    /// The content follows this or the next.
    File,
    Tree,
    Whole,
    Sums,
    Afterwards,
}

impl DownloadMark {
    pub fn starts_content(label: &str) -> bool {
        label
            .split_once(' ')
            .is_some_and(|(kind, _)| matches!(kind.parse(), Ok(Self::File | Self::Tree)))
    }
}

/// Says whether `path` is a file or a tree. With `send` set to true, it then prints its content.
pub fn download_script(reader: &Reader, path: &str) -> ReadScript {
    visiting(reading::DOWNLOAD, reader)
        .set("path", path)
        .set("send", false)
        .set("verify", true)
        .set("excluded", "")
}

/// Enough output for the sums of a very large tree.
pub const MAX_SUMS_BYTES: usize = 256 << 20;
