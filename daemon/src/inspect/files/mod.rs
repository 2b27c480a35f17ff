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
pub use self::visits::{Visit, visiting, visits};
use super::{ReadScript, Reader};

/// Says whether `path` is a file or a tree. With `send` set to true, it then prints its content.
pub fn download_script(reader: &Reader, path: &str) -> ReadScript {
    visiting(reading::DOWNLOAD, reader).set("path", path).set("send", false)
}

/// Enough output for the sums of a very large tree.
pub const MAX_SUMS_BYTES: usize = 256 << 20;
