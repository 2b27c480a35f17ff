//! Whether the files that a root read opens are all under `/var/log`.

use std::path::Path;

use ssh_mcp_host::reading;

use super::{ReadScript, Reader};
use crate::plan::Opened;

/// Goes by the names alone.
pub fn seem_to_be_logs(files: &[Opened]) -> bool {
    files
        .iter()
        .all(|file| Path::new(&file.path).starts_with("/var/log") && !file.path.contains(".."))
}

impl Reader {
    /// Follows their links on the host. In doubt, it is false.
    pub async fn are_logs(&self, files: &[Opened]) -> bool {
        let mut script = ReadScript::new(reading::ARE_LOGS);
        for Opened { path, is_glob, follows_links_inside } in files {
            script = script.record(vec![
                ("path", path.clone()),
                ("is_glob", is_glob.to_string()),
                ("follows_links_inside", follows_links_inside.to_string()),
            ]);
        }
        files.is_empty()
            || self.query(&script).await.is_ok_and(|output| output.find("logs").is_some())
    }
}
