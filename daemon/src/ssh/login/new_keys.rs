//! Host keys that were accepted with nobody looking. No password goes to such a host until the
//! person has confirmed its fingerprint.
//!
//! ssh keeps the key in `known_hosts`, and so refuses a changed one. That file cannot say who
//! accepted a key, so `host_keys.json` does.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex as AsyncMutex;

use super::known_hosts::KnownHosts;
use crate::call::Call;
use crate::config::profiles::Login;
use crate::inbox::messages::{Block, Kind, Question};
use crate::inbox::{Inbox, Unanswered};
use crate::support::store::Stored;

const HOW_TO_CHECK: &str =
    "On the host's own console: for key in /etc/ssh/*.pub; do ssh-keygen -lf $key; done";

/// Puts a sentence about a host key in the audit log.
pub type LogKey = Box<dyn Fn(&Call, String) -> BoxFuture<'static, ()> + Send + Sync>;

/// The content of `host_keys.json`.
#[derive(Serialize, Deserialize)]
struct Keys {
    version: u32,
    /// The latest comes last.
    keys: Vec<Entry>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Entry {
    /// As in `known_hosts`.
    name: String,
    fingerprint: String,
    trust: Trust,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Trust {
    Unconfirmed,
    Confirmed,
    Declined,
}

/// The key that a login met, if it did not come from the person's own hand.
#[derive(Clone)]
pub struct NewKey {
    name: String,
    fingerprint: String,
    known_hosts: KnownHosts,
}

impl NewKey {
    pub fn new(known_hosts: KnownHosts, fingerprint: String) -> Self {
        Self { name: known_hosts.name.clone(), fingerprint, known_hosts }
    }

    fn is(&self, entry: &Entry) -> bool {
        entry.name == self.name && entry.fingerprint == self.fingerprint
    }
}

pub struct NewKeys {
    stored: Arc<Stored<Keys>>,
    log: LogKey,
    /// By name. Each is held while the person is asked, so that logins share one question.
    asking: Mutex<HashMap<String, Arc<AsyncMutex<()>>>>,
}

impl NewKeys {
    pub fn load(path: PathBuf, log: LogKey) -> Self {
        let empty = Keys { version: 1, keys: Vec::new() };
        let stored = Stored::load(path, empty, "every key in known_hosts counts as confirmed");
        Self { stored, log, asking: Mutex::default() }
    }

    /// `None` for a key that has not been met before.
    pub fn trust(&self, key: &NewKey) -> Option<Trust> {
        self.stored.get(|stored| Some(stored.keys.iter().find(|entry| key.is(entry))?.trust))
    }

    /// ssh does not notice the change if `known_hosts` is `/dev/null`, or has lost the old key.
    fn has_changed(&self, key: &NewKey) -> bool {
        let is_earlier = |entry: &Entry| {
            entry.name == key.name && !key.is(entry) && entry.trust != Trust::Declined
        };
        self.stored.get(|stored| stored.keys.iter().any(is_earlier))
    }

    async fn set(&self, key: &NewKey, trust: Trust) -> std::io::Result<()> {
        let entry = Entry { name: key.name.clone(), fingerprint: key.fingerprint.clone(), trust };
        let saving = self.stored.change(|stored| {
            stored.keys.retain(|entry| !key.is(entry));
            stored.keys.push(entry);
        });
        saving.await.inspect_err(|error| tracing::error!("a host key is not on record: {error}"))
    }

    /// Whether [`Self::unconfirmed`] can find anything, which spares most logins the search.
    pub fn has_unconfirmed(&self) -> Result<bool, String> {
        if let Some(reason) = self.stored.refusal() {
            return Err(reason.to_owned());
        }
        Ok(self.stored.get(|stored| stored.keys.iter().any(|key| key.trust != Trust::Confirmed)))
    }

    /// For a login whose ssh has found the host's key in `known_hosts`.
    pub async fn unconfirmed(&self, known_hosts: &KnownHosts) -> Option<NewKey> {
        let key = |name: &str, fingerprint: &str| NewKey {
            name: name.to_owned(),
            fingerprint: fingerprint.to_owned(),
            known_hosts: known_hosts.clone(),
        };
        let latest_unconfirmed = |name: &str| {
            let is_it = |entry: &&Entry| entry.name == name && entry.trust != Trust::Confirmed;
            self.stored.get(|stored| Some(key(name, &stored.keys.iter().rfind(is_it)?.fingerprint)))
        };
        let names = [&known_hosts.name, &known_hosts.name_without_port];
        if names.iter().all(|name| latest_unconfirmed(name).is_none()) {
            return None;
        }
        for name in names {
            let listed = known_hosts.fingerprints(name).await;
            let listed: Vec<NewKey> = listed.iter().map(|listed| key(name, listed)).collect();
            // A host can have ssh replace its key by another, which is then no better known.
            let met = listed.iter().find(|key| self.trust(key).is_some()).or(listed.first());
            if let Some(met) = met {
                let is_unconfirmed = self.trust(met) != Some(Trust::Confirmed);
                return (is_unconfirmed && latest_unconfirmed(name).is_some()).then(|| met.clone());
            }
        }
        latest_unconfirmed(&known_hosts.name)
    }

    /// For a key that ssh does not know. After this, ssh may be told to keep it.
    pub async fn accept(
        &self,
        key: &NewKey,
        login: &Login,
        inbox: &Arc<Inbox>,
        call: &Call,
    ) -> Result<(), String> {
        let trust = self.trust(key);
        if trust == Some(Trust::Confirmed) {
            return Ok(());
        }
        let is_suspect = trust == Some(Trust::Declined) || self.has_changed(key);
        // A key that is not on record would pass for confirmed once the daemon has restarted.
        if is_suspect || self.set(key, Trust::Unconfirmed).await.is_err() {
            return self.confirm(key, login, inbox, call).await;
        }
        if trust.is_none() {
            let text = format!("Accepted the new host key of {}, {}", key.name, key.fingerprint);
            call.note(format!("{text} (passwords go there only once the person has confirmed it)"));
            (self.log)(call, text).await;
        }
        Ok(())
    }

    /// Asks the person, unless they have confirmed the key before.
    pub async fn confirm(
        &self,
        key: &NewKey,
        login: &Login,
        inbox: &Arc<Inbox>,
        call: &Call,
    ) -> Result<(), String> {
        let NewKey { name, fingerprint, known_hosts } = key;
        let which = if self.has_changed(key) { "changed" } else { "new" };
        let failure = |reason: Unanswered| {
            format!("the person must first confirm the {which} host key of {name}, and {reason}")
        };
        let before = self.trust(key);
        let asking = self.asking.lock().entry(name.clone()).or_default().clone();
        let _asking = asking.lock().await;
        match self.trust(key) {
            Some(Trust::Confirmed) => return Ok(()),
            now @ Some(Trust::Declined) if now != before => {
                return Err(failure(Unanswered::Declined));
            }
            _ => {}
        }
        match inbox.prompt(question(key, which, login, call), call).await {
            Ok(_) => {
                let _ = self.set(key, Trust::Confirmed).await;
                let text = format!("The person confirmed the host key of {name}, {fingerprint}");
                (self.log)(call, text).await;
                Ok(())
            }
            Err(Unanswered::Declined) => {
                let _ = self.set(key, Trust::Declined).await;
                call.notes.lock().retain(|note| !note.contains(fingerprint));
                let text = format!("The person declined the host key of {name}, {fingerprint}");
                (self.log)(call, text).await;
                let declined = failure(Unanswered::Declined);
                Err(match known_hosts.remove(name, fingerprint).await {
                    Ok(()) => declined,
                    Err(reason) => format!("{declined}; {reason}"),
                })
            }
            Err(reason) => Err(failure(reason)),
        }
    }
}

fn question(key: &NewKey, which: &str, login: &Login, call: &Call) -> Question {
    let blocks = vec![
        Block::code("Fingerprint", &key.fingerprint),
        Block::plain("Why", "Nobody has checked this key. After a yes, passwords go to this host."),
        Block::plain("Compare", HOW_TO_CHECK),
        Block::plain("After a no", "The key leaves known_hosts, and the host is not used."),
    ];
    let summary = format!("Trust the {which} host key of {}?", key.name);
    Question::new(&call.session, vec![login.to_string()], summary, Kind::Confirm, blocks)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_format_is_read() {
        let text = include_str!("../../../../tests/fixtures/host_keys-1.json");
        let stored: Keys = serde_json::from_str(text).unwrap();
        let read: Vec<_> = stored.keys.iter().map(|key| (key.name.as_str(), key.trust)).collect();
        assert_eq!(
            read,
            [("web", Trust::Unconfirmed), ("[db]:2222", Trust::Confirmed), ("x", Trust::Declined)]
        );
    }
}
