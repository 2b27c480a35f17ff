//! Profiles: the named hosts that calls may use, reread whenever their files change.

mod document;
mod parse;
mod path_rules;
mod profile;
mod sources;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::anyhow;
use parking_lot::Mutex;
use ssh_mcp_protocol::tools::monitor::Broken;
use ssh_mcp_protocol::wire::SessionInfo;

pub use self::path_rules::PathRules;
pub use self::profile::{Approval, HostKeys, Login, Policy, Profile, Rules};
use self::sources::Sources;
pub use self::sources::edition_of;

const EXAMPLE: &str = r#"{"profiles": {"web": {"host": "web.example.com", "username": "deploy"}}}"#;

/// What one profiles file holds.
pub struct ProfileSet {
    pub path: PathBuf,
    pub profiles: Vec<Arc<Profile>>,
    pub broken: Vec<Broken>,
    /// Why the file as a whole cannot be used.
    pub fault: Option<String>,
    pub approval_wait: Duration,
    /// The profiles file, its secrets files and its keys.
    pub files: Arc<[PathBuf]>,
    sources: Sources,
}

impl ProfileSet {
    pub fn load(path: &Path) -> Self {
        let mut set = Self {
            path: path.to_owned(),
            profiles: Vec::new(),
            broken: Vec::new(),
            fault: None,
            approval_wait: Duration::from_secs(45),
            files: Arc::default(),
            sources: Sources::default(),
        };
        let mut sources = Sources::default();
        set.fault = parse::fill(&mut set, &mut sources).err().map(|reason| match path.exists() {
            true => format!("the profiles file {} cannot be used: {reason}", path.display()),
            false => format!(
                "there is no profiles file yet. Ask the person to create {}, like {EXAMPLE}",
                path.display()
            ),
        });
        let keys = set.profiles.iter().filter_map(|profile| profile.login.key.clone());
        Self {
            files: sources.files().chain(keys).collect(),
            sources: sources.without_contents(),
            ..set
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
            return Err(anyhow!("{fault}"));
        }
        let problem =
            match (name, self.broken.iter().find(|broken| Some(broken.name.as_str()) == name)) {
                (_, Some(Broken { name, reason })) => {
                    format!("profile {name:?} in {} is broken: {reason}", self.path.display())
                }
                (Some(name), None) => format!("there is no profile {name:?}"),
                (None, None) => "this call needs a `profile`".to_owned(),
            };
        Err(anyhow!("{problem}. {}", self.choices()))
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
            "{} has no usable profile; each needs `host` and `username`.{broken}",
            self.path.display()
        )
    }
}

/// Every profiles file in use.
pub struct Profiles {
    default_file: PathBuf,
    ttl: Duration,
    loaded: Mutex<HashMap<PathBuf, (Arc<ProfileSet>, Instant)>>,
}

impl Profiles {
    pub fn new(default_file: PathBuf, ttl: Duration) -> Self {
        Self { default_file, ttl, loaded: Mutex::default() }
    }

    pub fn file_of<'a>(&'a self, session: &'a SessionInfo) -> &'a Path {
        session.profiles_file.as_deref().unwrap_or(&self.default_file)
    }

    pub fn seen_by(&self, session: &SessionInfo) -> Arc<ProfileSet> {
        let loaded = self.loaded.lock().get(self.file_of(session)).cloned();
        match loaded {
            Some((set, since)) if since.elapsed() < self.ttl || !set.sources.have_changed() => set,
            _ => self.reload(session),
        }
    }

    pub fn reload(&self, session: &SessionInfo) -> Arc<ProfileSet> {
        let set = Arc::new(ProfileSet::load(self.file_of(session)));
        self.loaded.lock().insert(set.path.clone(), (set.clone(), Instant::now()));
        set
    }

    pub fn files(&self) -> Vec<PathBuf> {
        let mut files: Vec<PathBuf> =
            self.loaded.lock().keys().filter(|file| **file != self.default_file).cloned().collect();
        files.sort();
        files.insert(0, self.default_file.clone());
        files
    }
}
