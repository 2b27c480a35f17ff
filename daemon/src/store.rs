//! Small JSON files of the daemon's own.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use ssh_mcp_protocol::paths;
use tempfile::NamedTempFile;

use crate::desk::messages::now;

/// A file that cannot be parsed is moved aside, so that the next write does not destroy it.
pub fn read<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    let text = fs::read(path)?;
    serde_json::from_slice(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text)).or_else(
        |error| {
            let aside = path.with_added_extension(format!("corrupt-{}", now()));
            fs::rename(path, &aside)?;
            Err(io::Error::other(format!(
                "{} was corrupt ({error}) and is kept as {}",
                path.display(),
                aside.display()
            )))
        },
    )
}

/// Replaces the file in one step, with mode 0600.
pub fn write(path: &Path, value: &impl Serialize) -> io::Result<()> {
    let directory = path.parent().unwrap_or(path);
    paths::create_directory(directory)?;
    let mut staged = NamedTempFile::new_in(directory)?;
    staged.write_all(&serde_json::to_vec_pretty(value)?)?;
    staged.as_file().sync_all()?;
    staged.persist(path).map(drop).map_err(|failure| failure.error)
}
