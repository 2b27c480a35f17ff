//! What the person agrees to before a first login: unknown keys in a profile, and new hosts.

use itertools::Itertools;

use super::first_use::{self, NewHost};
use super::waiting::Approved;
use super::{Gate, Refusal, ignored_keys};
use crate::call::Call;
use crate::config::profiles::{Origin, ProfileSet, UnknownKey};
use crate::inbox::messages::{Question, Reply};
use crate::inspect::HostAccess;
use crate::report::Report;
use crate::support::digest::fingerprint;
use crate::support::wording::some_of;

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
        let keep = async |reply| self.first_use.keep(&new_hosts, reply == Reply::Yes).await;
        let agreed = self.ask_once(first_use::question(&new_hosts, call), call, set, keep).await;
        agreed.inspect_err(|refusal| {
            new_hosts.iter().for_each(|host| refusal.put_on(&host.access.record));
        })?;
        for host in new_hosts {
            host.access.may_log_in = true;
            host.access.usual_level = self.first_use.usual_level(&host.access.profile);
        }
        Ok(())
    }

    /// Puts the undecided keys of all these hosts to the person as one question.
    async fn agree_to_ignore_keys(
        &self,
        hosts: &[&mut HostAccess],
        call: &Call,
        set: &ProfileSet,
    ) -> Result<(), Refusal> {
        let mut keys: Vec<UnknownKey> = Vec::new();
        for access in hosts {
            keys.extend(self.ignored_keys.undecided(&access.profile).into_iter().cloned());
        }
        let keys: Vec<UnknownKey> = keys.into_iter().unique().collect();
        if keys.is_empty() {
            return Ok(());
        }
        let file = set.path.display().to_string();
        let labels = hosts.iter().map(|access| access.profile.label()).collect();
        let question = ignored_keys::question(&file, &keys, labels, call);
        let keep = async |_| self.ignored_keys.keep(file.clone(), &keys).await;
        self.ask_once(question, call, set, keep).await.inspect_err(|refusal| {
            let faults: Vec<String> = keys.iter().map(ToString::to_string).collect();
            let faults = some_of(&faults);
            call.note(format!("The person must correct {file}, or agree to ignore: {faults}"));
            hosts.iter().for_each(|access| refusal.put_on(&access.record));
        })
    }

    /// Calls that ask the same share one question. One of them keeps the yes, before any goes on.
    async fn ask_once(
        &self,
        question: Question,
        call: &Call,
        set: &ProfileSet,
        keep: impl AsyncFnOnce(Reply),
    ) -> Result<(), Refusal> {
        let hash = fingerprint(&question.blocks);
        let request = match self.requests.find(call, hash) {
            Some(earlier) => earlier,
            None => self.requests.add(
                call,
                hash,
                question,
                Vec::new(),
                Err("the person must first agree to its host"),
            )?,
        };
        let approved = self.requests.outcome(request.clone(), call, set.approval_wait).await?;
        if let (Approved::Run(once), Ok(reply)) = (approved, request.pending.reply().await) {
            keep(reply).await;
            once.finish(&Report::default());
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
