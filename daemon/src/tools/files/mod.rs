//! The tools that read, list, write and move files.

mod diff;
mod digest;
mod edit;
mod list;
mod place;
mod read;
mod report;
mod transfer;
mod validate;
mod write;

pub use self::edit::edit;
pub use self::list::list;
pub use self::read::read;
pub use self::transfer::{download, upload};
pub use self::write::{restore, write};

/// The most that is read as text, and the largest file of which a version is saved.
const MAX_FILE_BYTES: usize = 10 << 20;
