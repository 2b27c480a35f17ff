//! Hosts that no profiles file names. The person agrees to each once, before the first login.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::waiting::Approved;
use super::{Gate, Refusal};
use crate::call::Call;
use crate::config::profiles::{Approval, Origin, Profile, ProfileSet};
use crate::inbox::messages::{Block, Kind, Question, Reply};
use crate::inspect::HostAccess;
use crate::report::Report;
use crate::support::digest::fingerprint;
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

struct NewHost<'a> {
    access: &'a mut HostAccess,
    address: String,
}

impl FirstUse {
    pub fn load(path: PathBuf) -> Self {
        let empty = Destinations { version: 1, agreed: BTreeMap::new(), risky: BTreeSet::new() };
        Self(Stored::load(path, empty, "each host is asked about afresh"))
    }

    fn is_agreed(&self, name: &str, address: &str) -> bool {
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

    async fn keep(&self, hosts: &[NewHost<'_>], prefers_risky: bool) {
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

impl Gate {
    /// Lets the hosts be logged in to, after putting those that are new to the person as one question.
    pub async fn agree_to_hosts(
        &self,
        mut hosts: Vec<&mut HostAccess>,
        call: &Call,
        set: &ProfileSet,
    ) -> Result<(), Refusal> {
        if let Some(reason) = self.confirmed.refusal() {
            return Err(Refusal::Failed(reason.to_owned()));
        }
        self.agree_to_ignore_keys(&hosts, call, set).await?;
        for access in &mut hosts {
            access.may_log_in |= access.profile.origin == Origin::File;
        }
        let new_hosts = self.new_hosts(hosts, set).await?;
        if new_hosts.is_empty() {
            return Ok(());
        }
        let question = question(&new_hosts, call);
        let hash = fingerprint(&question.blocks);
        let request = match self.waiting.find(call, hash) {
            Some(earlier) => earlier,
            None => self.waiting.add(call, hash, question, Vec::new())?,
        };
        match self.waiting.outcome(request.clone(), call, set.approval_wait).await {
            Ok(Approved::Run(once)) => {
                let prefers_risky = request.pending.reply().await == Ok(Reply::Yes);
                self.first_use.keep(&new_hosts, prefers_risky).await;
                once.finish(&Report::default());
            }
            Ok(Approved::Joined(_)) => {}
            Err(refusal) => {
                for host in &new_hosts {
                    refusal.put_on(&host.access.record);
                }
                return Err(refusal);
            }
        }
        for host in new_hosts {
            host.access.may_log_in = true;
            host.access.usual_level = self.first_use.usual_level(&host.access.profile);
        }
        Ok(())
    }

    /// Those that the person has agreed to before are let through at once.
    async fn new_hosts<'a>(
        &self,
        mut hosts: Vec<&'a mut HostAccess>,
        set: &ProfileSet,
    ) -> Result<Vec<NewHost<'a>>, Refusal> {
        hosts.retain(|access| !access.may_log_in);
        if hosts.is_empty() {
            return Ok(Vec::new());
        }
        let listed = self.addresses.listed(set).await;
        let mut new_hosts = Vec::new();
        for access in hosts {
            let name = &access.profile.name;
            let address = self.addresses.of(&access.profile.login).await;
            let address = address.map_err(|error| Refusal::Failed(error.to_string()))?;
            // A second name must not get round the entry's policy.
            if let Some((entry, _)) = listed.iter().find(|(_, theirs)| *theirs == address) {
                let entry = &entry.name;
                return Err(Refusal::Failed(format!(
                    "{name} is the same login as the profile {entry:?}; use that"
                )));
            }
            let address = address.to_string();
            if self.first_use.is_agreed(name, &address) {
                access.may_log_in = true;
            } else {
                new_hosts.push(NewHost { access, address });
            }
        }
        Ok(new_hosts)
    }
}

fn question(hosts: &[NewHost<'_>], call: &Call) -> Question {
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
