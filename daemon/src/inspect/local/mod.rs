//! Looking at this machine's files, for uploads and downloads.
//!
//! All of it blocks, so callers run it off the runtime's thread.

mod listing;
mod paths;

pub use self::listing::{list, read_listed, read_listed_text};
pub use self::paths::{Access, Bounds, may_hold_credentials, mount_inside};
