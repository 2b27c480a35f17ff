//! Each profile's policy as last confirmed, so that editing the file alone cannot loosen it.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio_util::task::AbortOnDropHandle;

use crate::call::Session;
use crate::config::profiles::{Approval, Policy, Profile};
use crate::inbox::Inbox;
use crate::inbox::messages::{Block, Kind, Question, Reply};
use crate::support::store::Stored;
use crate::support::user_file;

/// The content of `policies.json`.
#[derive(Serialize, Deserialize)]
struct Policies {
    version: u32,
    /// By profiles file, then by name.
    policies: BTreeMap<String, BTreeMap<String, Policy>>,
}

pub struct ConfirmedPolicies {
    inbox: Arc<Inbox>,
    stored: Arc<Stored<Policies>>,
    /// By profiles file and name.
    asked: Mutex<HashMap<(PathBuf, String), Asked>>,
}

/// The edit that was last put to the person, so that it is asked about only once.
struct Asked {
    policy: Policy,
    /// Dropping it withdraws the question.
    _waiting: AbortOnDropHandle<()>,
}

impl ConfirmedPolicies {
    pub fn load(path: PathBuf, inbox: Arc<Inbox>) -> Arc<Self> {
        let empty = Policies { version: 1, policies: BTreeMap::new() };
        let stored = Stored::load(path, empty, "remembered policies start afresh");
        Arc::new(Self { inbox, stored, asked: Mutex::default() })
    }

    /// Why the confirmed policies cannot be known, so that no call may run.
    pub fn refusal(&self) -> Option<&str> {
        self.stored.refusal()
    }

    /// A profile that is seen for the first time is taken as it is.
    pub async fn notice(&self, profiles: &[Arc<Profile>]) {
        let mut new = profiles.to_vec();
        new.retain(|profile| {
            !user_file::is_staged(&profile.source) && self.confirmed(profile).is_none()
        });
        if !new.is_empty() {
            self.keep(&new).await;
        }
    }

    async fn keep(&self, profiles: &[Arc<Profile>]) {
        let saved = self.stored.change(|stored| {
            for profile in profiles {
                let of_file =
                    stored.policies.entry(profile.source.display().to_string()).or_default();
                of_file.insert(profile.name.clone(), profile.policy.clone());
            }
        });
        if let Err(error) = saved.await {
            tracing::error!("policies are remembered only until the daemon stops: {error}");
        }
    }

    fn confirmed(&self, profile: &Profile) -> Option<Policy> {
        let file = profile.source.to_string_lossy();
        self.stored.get(|stored| stored.policies.get(&*file)?.get(&profile.name).cloned())
    }

    /// The confirmed policy, if the file now says something else.
    fn before_edit(&self, profile: &Profile) -> Option<Policy> {
        self.confirmed(profile).filter(|policy| *policy != profile.policy)
    }

    /// The policy in the file and, if it differs, the confirmed one. A call must pass both.
    pub fn in_force(&self, profile: &Profile) -> Vec<Policy> {
        let mut policies = vec![profile.policy.clone()];
        if let Some(mut confirmed) = self.before_edit(profile) {
            // The confirmed policy's safeguards need the shell that the edit has taken away.
            if profile.policy.raw && !confirmed.raw {
                confirmed.approval = confirmed.approval.max(Some(Approval::Changes));
            }
            policies.push(confirmed);
        }
        policies
    }

    /// Accepts an edit that only tightens, and puts any other to the person.
    pub async fn review(
        self: &Arc<Self>,
        profile: &Arc<Profile>,
        default: Approval,
        session: &Session,
    ) {
        let key = (profile.source.clone(), profile.name.clone());
        let Some(confirmed) = self.before_edit(profile) else {
            self.asked.lock().remove(&key);
            return;
        };
        if self.asked.lock().get(&key).is_some_and(|asked| asked.policy == profile.policy) {
            return;
        }
        self.asked.lock().remove(&key);
        let changes = loosenings(&confirmed, &profile.policy, default);
        if changes.is_empty() {
            self.keep(std::slice::from_ref(profile)).await;
        } else if let Some(asked) = self.ask(profile, &changes, session) {
            self.asked.lock().insert(key, asked);
        }
    }

    fn ask(
        self: &Arc<Self>,
        profile: &Arc<Profile>,
        changes: &[String],
        session: &Session,
    ) -> Option<Asked> {
        let blocks = vec![
            Block::plain("File", profile.source.display().to_string()),
            Block::code("Changes", changes.join("\n")),
        ];
        let summary = format!("Loosen the policy of {}?", profile.name);
        let question =
            Question::new(session, vec![profile.label()], summary, Kind::Confirm, blocks);
        let pending = self.inbox.post(question, Vec::new()).ok()?;
        self.inbox.presence.summon(&session.info, Some(&profile.name));
        let this = self.clone();
        let edited = profile.clone();
        let waiting = tokio::spawn(async move {
            if pending.reply().await == Ok(Reply::Yes) {
                tracing::info!(profile = ?edited.name, "the person confirmed a looser policy");
                this.keep(&[edited]).await;
            }
        });
        Some(Asked { policy: profile.policy.clone(), _waiting: AbortOnDropHandle::new(waiting) })
    }
}

/// Each way in which `new` permits more than `old`.
fn loosenings(old: &Policy, new: &Policy, default: Approval) -> Vec<String> {
    let before = old.approval.unwrap_or(default);
    let after = new.approval.unwrap_or(default);
    let longest = |policy: &Policy| policy.paths.max_length.unwrap_or(u64::MAX);
    let (kept_before, kept_after) = (old.undo.unwrap_or_default(), new.undo.unwrap_or_default());
    let switches = [
        (
            kept_after.wider(kept_before) != kept_after,
            "undo: less is saved, or for a shorter time".into(),
        ),
        (after < before, format!("approval: {before} → {after}")),
        (
            new.root_reads > old.root_reads,
            format!("rootReads: {} → {}", old.root_reads, new.root_reads),
        ),
        (old.read_only && !new.read_only, "readOnly: true → false".into()),
        (new.unconfined && !old.unconfined, "confine: true → false".into()),
        (new.shows_secrets && !old.shows_secrets, "maskSecrets: true → false".into()),
        (new.raw && !old.raw && after < Approval::Changes, "shell: no longer auto".into()),
        (old.paths.no_traversal && !new.paths.no_traversal, "allowTraversal: false → true".into()),
        (longest(new) > longest(old), "maxPathLength is raised".into()),
        (
            new.paths.allowed.is_empty() && !old.paths.allowed.is_empty(),
            "allowedPaths now allows every path".into(),
        ),
    ];
    let mut changes: Vec<String> =
        switches.into_iter().filter(|(loosens, _)| *loosens).map(|(_, change)| change).collect();
    for (what, from, missing_in) in [
        ("rules.allow gains", &new.rules.allow, &old.rules.allow),
        ("rules.allow gains exactly", &new.rules.exact, &old.rules.exact),
        ("rules.ask loses", &old.rules.ask, &new.rules.ask),
        ("rules.deny loses", &old.rules.deny, &new.rules.deny),
    ] {
        changes.extend(
            from.iter()
                .filter(|rule| !missing_in.contains(rule))
                .map(|rule| format!("{what} `{}`", rule.join(" "))),
        );
    }
    for path in &new.paths.allowed {
        if !old.paths.allowed.is_empty() && !old.paths.allowed.contains(path) {
            changes.push(format!("allowedPaths gains {path}"));
        }
    }
    for path in &old.paths.denied {
        if !new.paths.denied.contains(path) {
            changes.push(format!("deniedPaths loses {path}"));
        }
    }
    changes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_setting_loosens_in_one_direction_only() {
        for (strict, loose) in [
            (r#"{"approval": "changes"}"#, "{}"),
            ("{}", r#"{"approval": "never"}"#),
            (r#"{"readOnly": true}"#, "{}"),
            ("{}", r#"{"unconfined": true}"#),
            ("{}", r#"{"raw": true}"#),
            ("{}", r#"{"undo": {"days": 0, "maxBytes": 0}}"#),
            (r#"{"undo": {"days": 30, "maxBytes": 1073741824}}"#, "{}"),
            ("{}", r#"{"approval": "destructive"}"#),
            ("{}", r#"{"rootReads": "diagnostics"}"#),
            (r#"{"rootReads": "diagnostics"}"#, r#"{"rootReads": "all"}"#),
            ("{}", r#"{"rules": {"exact": [["rm", "a"]]}}"#),
            ("{}", r#"{"rules": {"allow": [["rm"]]}}"#),
            (r#"{"rules": {"ask": [["git"]]}}"#, "{}"),
            (r#"{"rules": {"deny": [["git"]]}}"#, "{}"),
            (r#"{"paths": {"allowed": ["/a"]}}"#, "{}"),
            (r#"{"paths": {"allowed": ["/a"]}}"#, r#"{"paths": {"allowed": ["/a", "/b"]}}"#),
            (r#"{"paths": {"denied": ["/a"]}}"#, "{}"),
            (r#"{"paths": {"noTraversal": true}}"#, "{}"),
            (r#"{"paths": {"maxLength": 9}}"#, "{}"),
        ] {
            let [strict, loose]: [Policy; 2] =
                [strict, loose].map(|text| serde_json::from_str(text).unwrap());
            assert_eq!(loosenings(&strict, &loose, Approval::Risky).len(), 1, "{strict:?}");
            assert_eq!(loosenings(&loose, &strict, Approval::Risky), [""; 0], "{strict:?}");
        }
    }
}
