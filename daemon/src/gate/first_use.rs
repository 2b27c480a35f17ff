//! Hosts that no profiles file names. The person agrees to each once, before the first login.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::call::Call;
use crate::config::profiles::{Approval, Origin, Profile};
use crate::inbox::messages::{Block, Kind, Question};
use crate::inspect::HostAccess;
use crate::support::store::Stored;
use crate::support::wording::count;

/// The content of `destinations.json`.
#[derive(Serialize, Deserialize)]
struct Destinations {
    version: u32,
    /// Where each name led when the person agreed. If it leads elsewhere, they are asked again.
    agreed: BTreeMap<String, String>,
    /// The names for which the person chose that risky changes wait.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    risky: BTreeSet<String>,
}

pub struct FirstUse(Arc<Stored<Destinations>>);

pub struct NewHost<'a> {
    pub access: &'a mut HostAccess,
    pub address: String,
}

impl FirstUse {
    pub fn load(path: PathBuf) -> Self {
        let empty = Destinations { version: 1, agreed: BTreeMap::new(), risky: BTreeSet::new() };
        Self(Stored::load(path, empty, "each host is asked about afresh"))
    }

    pub fn is_agreed(&self, name: &str, address: &str) -> bool {
        self.0.get(|stored| stored.agreed.get(name).is_some_and(|agreed| agreed == address))
    }

    /// It is `risky`, unless the person agreed to an alias on looser terms.
    pub fn usual_level(&self, profile: &Profile) -> Approval {
        let name = &profile.name;
        let is_loose =
            self.0.get(|stored| stored.agreed.contains_key(name) && !stored.risky.contains(name));
        if profile.origin == Origin::Alias && is_loose {
            Approval::Destructive
        } else {
            Approval::Risky
        }
    }

    pub async fn keep(&self, hosts: &[NewHost<'_>], prefers_risky: bool) {
        let saved = self.0.change(|stored| {
            for host in hosts {
                stored.agreed.insert(host.access.profile.name.clone(), host.address.clone());
                if prefers_risky {
                    stored.risky.insert(host.access.profile.name.clone());
                } else {
                    stored.risky.remove(&host.access.profile.name);
                }
            }
        });
        if let Err(error) = saved.await {
            tracing::error!("the person's yes holds only until the daemon stops: {error}");
        }
    }
}

pub fn question(hosts: &[NewHost<'_>], call: &Call) -> Question {
    let profiles = || hosts.iter().map(|host| &host.access.profile);
    let subject = match hosts {
        [only] => only.access.profile.name.clone(),
        all => count(all.len() as u64, "host"),
    };
    let routes = hosts
        .iter()
        .map(|host| format!("{} → {}", host.access.profile.name, host.address))
        .join("\n");
    let level = profiles().map(|profile| profile.policy.approval).min().flatten();
    let terms = match level {
        Some(Approval::Always) => "Every call waits for you.",
        Some(Approval::Changes) => "Reads run by themselves. Every change waits for you.",
        _ => {
            "Reads run by themselves, and so do mild changes unless the login is root. Risky changes, such as a restart or an unknown program, wait for you, as do destructive and sudo calls."
        }
    };
    let kind = if level.is_none() { Kind::FirstUse } else { Kind::Confirm };
    let mut blocks = vec![Block::code("Logs in as", routes), Block::plain("From now on", terms)];
    if profiles().any(|profile| profile.origin == Origin::Destination) {
        blocks.push(Block::plain(
            "Mind",
            "The agent chose this address; no profile of yours names it.",
        ));
    }
    let hosts = profiles().map(|profile| profile.label()).collect();
    Question::new(&call.session, hosts, format!("Let agents use {subject}?"), kind, blocks)
}
