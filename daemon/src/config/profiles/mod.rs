//! Profiles: the named hosts that calls may use, reread whenever their files change.

mod aliases;
mod document;
mod include_path;
mod parse;
mod path_rules;
mod profile;
mod sources;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::bail;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use ssh_mcp_protocol::paths::expand_home;
use ssh_mcp_protocol::tools::monitor::Broken;
use ssh_mcp_protocol::wire::SessionInfo;
use url::Url;

pub use self::aliases::SshConfig;
pub use self::path_rules::PathRules;
pub use self::profile::{
    Approval, HostKeys, Login, Origin, Policy, Profile, RootReads, Rules, ShellSetting, UndoLimits,
    UnknownKey,
};
use self::sources::Sources;
pub use self::sources::file_version;
use crate::support::user_file::{hide_from_others, is_staged};

const EXAMPLE: &str = r#"{"profiles": {"web": {"host": "web.example.com", "username": "deploy"}}}"#;

/// Where the window opens by itself.
#[derive(Clone, Debug, PartialEq)]
pub enum Terminal {
    Any,
    Command(Vec<String>),
    Never,
}

/// Where a phone reaches its page, and the port on loopback that serves it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PhoneSetting {
    pub url: Url,
    pub port: u16,
}

/// What one profiles file holds.
#[derive(Default)]
pub struct ProfileSet {
    pub path: PathBuf,
    /// Whether there was a file at `path` when it was loaded.
    pub exists: bool,
    pub profiles: Vec<Arc<Profile>>,
    pub broken: Vec<Broken>,
    /// Why the file as a whole cannot be used.
    pub fault: Option<String>,
    pub approval_wait: Duration,
    pub terminal: Option<Terminal>,
    /// Shell text that tells the person of a request that has waited.
    pub notify: Option<String>,
    pub phone: Option<PhoneSetting>,
    /// A digest of the person's ssh config.
    pub ssh_config: u64,
    /// The port of a login that names none. `None` if the ssh config may decide it.
    pub usual_port: Option<u16>,
    /// Says which of the ssh config's `Include`s were not followed, if any.
    pub unread_includes: Option<String>,
    /// The level that the file sets for all of its profiles.
    pub approval: Option<Approval>,
    /// A password or a passphrase is written in the profiles file itself.
    pub holds_secrets: bool,
    /// Those of the top level. Each profile of the set has them too.
    pub unknown_keys: Vec<UnknownKey>,
    /// The names and hosts of the file's entries, usable or not, in lower case.
    claimed: HashSet<String>,
    /// A broken profile's name with each of its tags.
    broken_tags: Vec<(String, String)>,
    /// The profiles file, its secrets files and its keys.
    pub files: Arc<[PathBuf]>,
    sources: Sources,
}

impl ProfileSet {
    pub fn load(path: &Path) -> Self {
        let mut set = Self {
            path: path.to_owned(),
            exists: path.exists(),
            approval_wait: Duration::from_secs(45),
            ..Self::default()
        };
        let mut sources = Sources::default();
        set.fault = match parse::fill(&mut set, &mut sources) {
            Ok(()) => None,
            Err(reason) if set.exists => {
                Some(format!("the profiles file {} cannot be used: {reason}", path.display()))
            }
            Err(_) => Some(format!(
                "there is no profiles file yet. Ask the person to run `sshmcpd add NAME USER@HOST`, \
                 or to create {}, like {EXAMPLE}",
                path.display()
            )),
        };
        Self { files: sources.files().collect(), sources: sources.without_contents(), ..set }
    }

    /// Adds the ssh config's aliases, except those that would get round an entry of the file.
    fn add_aliases(&mut self, config: &Path, may_stand_alone: bool) {
        let SshConfig { names: aliases, digest, unread, .. } =
            aliases::read(config, &mut self.sources);
        if !unread.is_empty() {
            self.unread_includes = Some(format!(
                "Hosts are not listed from the ssh config's {}. A profile with `sshHost` can name one.",
                unread.join("; ")
            ));
        }
        self.ssh_config = digest;
        for profile in self.profiles.iter_mut().filter(|profile| profile.login.ssh_config.is_some())
        {
            Arc::make_mut(profile).login.ssh_config = Some(digest);
        }
        if may_stand_alone && !aliases.is_empty() && !self.exists {
            self.fault = None;
        }
        if let Some(fault) = &mut self.fault {
            fault.extend(self.unread_includes.iter().map(|note| format!("\n{note}")));
            return;
        }
        // A loose default was meant for the hosts that the file lists.
        let approval = self.approval.filter(|approval| *approval > Approval::Destructive);
        for name in aliases {
            let is_new = self.claimed.insert(name.to_lowercase());
            if !is_new {
                continue;
            }
            let login = Login { host: name.clone(), ssh_config: Some(digest), ..Login::default() };
            self.profiles.push(Arc::new(Profile {
                source: self.path.clone(),
                unknown_keys: self.unknown_keys.clone(),
                policy: Policy { approval, ..Policy::default() },
                ..Profile::improvised(&name, Origin::Alias, login)
            }));
        }
    }

    pub fn names(&self) -> Vec<String> {
        self.profiles.iter().map(|profile| profile.name.clone()).collect()
    }

    pub fn get(&self, name: Option<&str>) -> anyhow::Result<Arc<Profile>> {
        if let Some(profile) =
            self.profiles.iter().find(|profile| Some(profile.name.as_str()) == name)
        {
            return Ok(profile.clone());
        }
        if let Some(fault) = &self.fault {
            bail!("{fault}");
        }
        let choices = self.choices();
        let Some(name) = name else { bail!("this call needs a `profile`. {choices}") };
        if let Some(Broken { reason, .. }) = self.broken.iter().find(|broken| broken.name == name) {
            bail!("profile {name:?} in {} is broken: {reason}. {choices}", self.path.display());
        }
        match &self.unread_includes {
            Some(note) => bail!("there is no profile {name:?}. {note} {choices}"),
            None => bail!("there is no profile {name:?}. {choices}"),
        }
    }

    /// `None` if no entry, usable or broken, has this name.
    pub fn named(&self, name: &str) -> Option<anyhow::Result<Arc<Profile>>> {
        let profile = self.get(Some(name));
        (profile.is_ok() || self.broken.iter().any(|broken| broken.name == name)).then_some(profile)
    }

    /// A broken profile fails the whole selection: left out, it would pass for done.
    pub fn tagged(&self, tag: &str) -> anyhow::Result<Vec<Arc<Profile>>> {
        if let Some(fault) = &self.fault {
            bail!("{fault}");
        }
        if let Some((name, _)) = self.broken_tags.iter().find(|(_, of_broken)| of_broken == tag) {
            self.get(Some(name))?;
        }
        let has_it = |profile: &&Arc<Profile>| profile.tags.iter().any(|own| own == tag);
        let tagged: Vec<_> = self.profiles.iter().filter(has_it).cloned().collect();
        if tagged.is_empty() {
            let tags: BTreeSet<_> =
                self.profiles.iter().flat_map(|profile| &profile.tags).collect();
            bail!("no profile has the tag {tag:?}. Tags: {:?}", Vec::from_iter(tags));
        }
        Ok(tagged)
    }

    pub fn choices(&self) -> String {
        if !self.profiles.is_empty() {
            return format!("Profiles: {}", self.names().join(", "));
        }
        let broken: String = self
            .broken
            .iter()
            .map(|Broken { name, reason }| format!(" {name:?} is broken: {reason}."))
            .collect();
        format!(
            "{} has no usable profile; each needs `host` and `username`, or `sshHost`.{broken}",
            self.path.display()
        )
    }
}

/// Every profiles file in use.
pub struct Profiles {
    default_file: PathBuf,
    ttl: Duration,
    demo: Option<Arc<Profile>>,
    loaded: Mutex<HashMap<PathBuf, (Arc<ProfileSet>, Instant)>>,
}

impl Profiles {
    pub fn new(default_file: PathBuf, ttl: Duration, demo: Option<Arc<Profile>>) -> Self {
        Self { default_file, ttl, demo, loaded: Mutex::default() }
    }

    pub fn file_of<'a>(&'a self, session: &'a SessionInfo) -> &'a Path {
        session.profiles_file.as_deref().unwrap_or(&self.default_file)
    }

    /// The loaded set, if it is certain without any I/O that its files are unchanged.
    pub fn if_current(&self, session: &SessionInfo) -> Option<Arc<ProfileSet>> {
        let (set, _) = self.loaded.lock().get(self.file_of(session)).cloned()?;
        set.sources.are_known_unchanged().then_some(set)
    }

    /// Looks at the files, so it must not run on the runtime's thread.
    pub fn seen_by(&self, session: &SessionInfo) -> Arc<ProfileSet> {
        let loaded = self.loaded.lock().get(self.file_of(session)).cloned();
        match loaded {
            Some((set, since)) if since.elapsed() < self.ttl || !set.sources.have_changed() => set,
            _ => {
                let set = self.reload(session);
                if set.holds_secrets {
                    hide_from_others(&set.path);
                }
                set
            }
        }
    }

    pub fn reload(&self, session: &SessionInfo) -> Arc<ProfileSet> {
        let mut set = ProfileSet::load(self.file_of(session));
        set.add_aliases(
            &expand_home(Path::new(aliases::USER_CONFIG)),
            set.path == self.default_file,
        );
        set.usual_port = (!SshConfig::read().may_name_port).then_some(22);
        set.profiles.extend(self.demo.clone());
        let set = Arc::new(set);
        self.loaded.lock().insert(set.path.clone(), (set.clone(), Instant::now()));
        set
    }

    pub fn files(&self) -> Vec<PathBuf> {
        let mut files: Vec<PathBuf> = Vec::new();
        for (set, _) in self.loaded.lock().values() {
            // A staged file is the trial of `sshmcpd add`, and is gone a moment later.
            if set.exists && set.path != self.default_file && !is_staged(&set.path) {
                files.push(set.path.clone());
            }
        }
        files.sort();
        files.insert(0, self.default_file.clone());
        files
    }
}
