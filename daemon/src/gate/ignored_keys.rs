//! Keys of a profiles file that mean nothing to us. One may be a misspelt safety setting, so the
//! profile is not used until the person has agreed to ignore it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::call::Call;
use crate::config::profiles::{Profile, UnknownKey};
use crate::inbox::messages::{Block, Kind, Question};
use crate::support::store::Stored;
use crate::support::user_file::is_staged;
use crate::support::wording::count;

/// The content of `ignored_keys.json`.
#[derive(Serialize, Deserialize)]
struct Ignored {
    version: u32,
    /// By profiles file, the paths of its keys.
    ignored: BTreeMap<String, BTreeSet<String>>,
}

pub struct IgnoredKeys(Arc<Stored<Ignored>>);

impl IgnoredKeys {
    pub fn load(path: PathBuf) -> Self {
        let empty = Ignored { version: 1, ignored: BTreeMap::new() };
        Self(Stored::load(path, empty, "unknown keys are asked about afresh"))
    }

    /// The profile's unknown keys that the person has not agreed to ignore.
    pub fn undecided<'a>(&self, profile: &'a Profile) -> Vec<&'a UnknownKey> {
        // The trial file of `sshmcpd add` only tests a login, and is gone a moment later.
        if is_staged(&profile.source) {
            return Vec::new();
        }
        self.0.get(|stored| {
            let ignored = stored.ignored.get(&*profile.source.to_string_lossy());
            let is_ignored = |key: &UnknownKey| ignored.is_some_and(|set| set.contains(&key.path));
            profile.unknown_keys.iter().filter(|key| !is_ignored(key)).collect()
        })
    }

    pub async fn keep(&self, file: String, keys: &[UnknownKey]) {
        let paths = keys.iter().map(|key| key.path.clone());
        let saved = self.0.change(|stored| stored.ignored.entry(file).or_default().extend(paths));
        if let Err(error) = saved.await {
            tracing::error!("the person's yes holds only until the daemon stops: {error}");
        }
    }
}

pub fn question(file: &str, keys: &[UnknownKey], hosts: Vec<String>, call: &Call) -> Question {
    let blocks = vec![
        Block::plain("File", file),
        Block::code("Keys", keys.iter().join("\n")),
        Block::plain(
            "Mind",
            "An ignored key limits nothing. To correct it, say no and edit the file.",
        ),
    ];
    let summary = format!("Ignore {}?", count(keys.len() as u64, "unknown key"));
    Question::new(&call.session, hosts, summary, Kind::Confirm, blocks)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_format_is_read() {
        let text = include_str!("../../../tests/fixtures/ignored_keys-1.json");
        let stored: Ignored = serde_json::from_str(text).unwrap();
        let keys = &stored.ignored["/home/me/.config/ssh-mcp/profiles.json"];
        assert_eq!(Vec::from_iter(keys), ["owner", "profiles.web.mode=ssh", "profiles.web.rack"]);
    }
}
