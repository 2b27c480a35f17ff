//! Keeps `hosts.json` current. Each write starts from the file, so that a person's edits survive.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::ensure;
use parking_lot::Mutex;
use serde_json::json;
use ssh_mcp_protocol::notes::Notes;
use ssh_mcp_protocol::text::read_text;
use ssh_mcp_protocol::tools::hosts::UpdateHost;

use crate::support::user_file::open_regular;
use crate::support::{jsonc, store};

const MAX_HOSTS: usize = 2000;
/// A busy host's `last_connected` is written no more often than this.
const STAMP_EVERY: Duration = Duration::from_secs(60);

/// A host, and the fields to set in its note.
type Edit = (String, Vec<(&'static str, String)>);

#[derive(Default)]
pub struct HostNotes {
    path: PathBuf,
    stamped: Mutex<HashMap<String, Instant>>,
    unwritten: Mutex<Vec<Edit>>,
    /// Says where a corrupt file was moved to. Its lock is also held during each read and write.
    set_aside: Mutex<Option<String>>,
}

impl HostNotes {
    pub fn new(path: PathBuf) -> Arc<Self> {
        Arc::new(Self { path, ..Self::default() })
    }

    /// Records, in the background, that the host was reached just now.
    pub fn stamp(self: &Arc<Self>, host: &str) {
        let mut stamped = self.stamped.lock();
        if stamped.get(host).is_some_and(|last| last.elapsed() < STAMP_EVERY) {
            return;
        }
        stamped.insert(host.to_owned(), Instant::now());
        let value = format!("{:.0}", jiff::Timestamp::now());
        let mut unwritten = self.unwritten.lock();
        unwritten.push((host.to_owned(), vec![("last_connected", value)]));
        // A write that is already due takes the later stamps along.
        if unwritten.len() == 1 {
            let this = self.clone();
            tokio::task::spawn_blocking(move || {
                if let Err(error) = this.write(Vec::new()) {
                    tracing::warn!("{} was not updated: {error}", this.path.display());
                }
            });
        }
    }

    /// Gives the host's listing afterwards.
    pub async fn update(self: &Arc<Self>, call: UpdateHost) -> anyhow::Result<String> {
        let UpdateHost { host, description, os } = call;
        let host = host.trim().to_owned();
        ensure!(
            (1..=100).contains(&host.chars().count()),
            "bad argument `host`: it takes 1 to 100 characters"
        );
        let mut fields = Vec::new();
        for (field, value, limit) in [("description", description, 200), ("os", os, 80)] {
            let Some(value) = value else { continue };
            ensure!(
                value.chars().count() <= limit,
                "bad argument `{field}`: it takes at most {limit} characters; nothing was saved"
            );
            fields.push((field, value));
        }
        let this = self.clone();
        tokio::task::spawn_blocking(move || {
            let (notes, _) = this.current(&mut this.set_aside.lock())?;
            let has_room = notes.hosts.len() < MAX_HOSTS || notes.hosts.contains_key(&host);
            ensure!(has_room, "at most {MAX_HOSTS} hosts have notes; nothing was saved");
            this.write(vec![(host.clone(), fields)])?;
            Ok(this.listing(Some(&host)))
        })
        .await?
    }

    /// One host's note, or all. It reads the file, so it must not run on the runtime's thread.
    pub fn listing(&self, only: Option<&str>) -> String {
        let mut set_aside = self.set_aside.lock();
        let listing = match self.current(&mut set_aside) {
            Ok((notes, _)) => notes.listing(only),
            Err(error) => format!("{} cannot be read: {error}", self.path.display()),
        };
        match &*set_aside {
            Some(report) => format!("Warning: {report}\n{listing}"),
            None => listing,
        }
    }

    /// The notes, and the text that a write builds on.
    fn current(&self, set_aside: &mut Option<String>) -> io::Result<(Notes, String)> {
        let parsed = open_regular(&self.path)
            .and_then(read_text)
            .and_then(|text| Ok((Notes::parse(&text)?, text)));
        let notes = match parsed {
            Err(error) if error.kind() == ErrorKind::NotFound => Notes::of_sudo_proxy(),
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                let report = store::set_aside(&self.path, error)?;
                tracing::error!("{report}");
                *set_aside = Some(report);
                Notes::default()
            }
            outcome => return outcome,
        };
        let text = format!("{:#}\n", json!({"version": 1, "hosts": notes.hosts}));
        store::write_text(&self.path, &text)?;
        Ok((notes, text))
    }

    fn write(&self, mut edits: Vec<Edit>) -> io::Result<()> {
        let mut set_aside = self.set_aside.lock();
        edits.append(&mut self.unwritten.lock());
        let (_, text) = self.current(&mut set_aside)?;
        let (root, top) = jsonc::parse(&text).map_err(io::Error::other)?;
        let hosts = top.object_value_or_set("hosts");
        for (host, fields) in edits {
            let note = hosts.object_value_or_set(&host);
            for (field, value) in fields {
                jsonc::set(&note, field, Some(value.into()));
            }
        }
        store::write_text(&self.path, &root.to_string())
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[tokio::test]
    async fn any_text_is_kept_exactly_and_so_is_what_the_person_added() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("hosts.json");
        fs::write(&path, "\u{feff}{\r\n// mine\r\n\"hosts\": {\"a\": {\"rack\": 4,}}}").unwrap();
        let host_notes = HostNotes::new(path.clone());
        for text in ["\"", "a\\", "\\\"", "l1\nl2\t\u{0}\u{1b}", "é 日本 /* x */"] {
            let call = UpdateHost { host: text.into(), description: Some(text.into()), os: None };
            host_notes.update(call).await.unwrap();
            let notes = Notes::read(&path).unwrap();
            assert_eq!(notes.hosts[text].description.as_deref(), Some(text));
        }
        let saved = fs::read_to_string(&path).unwrap();
        assert!(saved.contains("// mine") && saved.contains("\"rack\": 4"), "{saved}");
    }
}
