//! The number of lines that the log has lost since its last one.
//!
//! It must outlast the daemon on a disk that takes no more data, so it is the name of an empty file.

use std::fs::{self, File};
use std::path::PathBuf;

use ssh_mcp_protocol::paths::Paths;

const PREFIX: &str = "audit.gap-";

pub struct Gap {
    pub lines: u64,
    marker: Option<PathBuf>,
    /// The socket directory serves where the state directory takes not even an empty file.
    folders: [PathBuf; 2],
}

impl Gap {
    pub fn find(paths: &Paths) -> Self {
        let folders = [paths.state.clone(), paths.sockets.clone()];
        let entries = folders.iter().flat_map(fs::read_dir).flatten().flatten();
        let markers = entries.filter_map(|entry| {
            let lines: u64 = entry.file_name().to_str()?.strip_prefix(PREFIX)?.parse().ok()?;
            Some((lines, Some(entry.path())))
        });
        let (lines, marker) = markers.max().unwrap_or_default();
        Self { lines, marker, folders }
    }

    pub fn widen(&mut self) {
        self.lines += 1;
        let mut places =
            self.folders.iter().map(|folder| folder.join(format!("{PREFIX}{}", self.lines)));
        if let Some(marker) = places.find(|place| File::create(place).is_ok()) {
            self.remove_marker();
            self.marker = Some(marker);
        }
    }

    /// For when a line of the log has recorded it.
    pub fn close(&mut self) {
        self.lines = 0;
        self.remove_marker();
    }

    fn remove_marker(&mut self) {
        if let Some(marker) = self.marker.take() {
            let _ = fs::remove_file(marker);
        }
    }
}
