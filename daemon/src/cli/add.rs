//! `sshmcpd add`: tests a login, and saves it in the profiles file if it works.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use clap::builder::PossibleValuesParser;
use jsonc_parser::cst::CstObject;
use serde_json::{Value, json};
use ssh_mcp_protocol::names::is_same;
use ssh_mcp_protocol::paths::{self, Paths};
use ssh_mcp_protocol::text::{is_deceptive, printable};
use ssh_mcp_protocol::wire::{Request, SessionInfo};
use strum::VariantNames;
use tempfile::NamedTempFile;
use tokio::signal::unix::{SignalKind, signal};

use super::{ask, print};
use crate::config::profiles::{Approval, Login, ProfileSet};
use crate::ssh::{Address, Addresses};
use crate::support::jsonc;
use crate::support::user_file::{self, UserFile};

#[derive(clap::Args)]
pub struct Add {
    /// What agents will call the host
    #[arg(value_parser = parse_name)]
    name: String,
    /// Where to log in; ~/.ssh/config fills in what is left out
    #[arg(value_name = "[USER@]HOST[:PORT]")]
    login: Login,
    /// Log in with this private key, and no other
    #[arg(short = 'i', long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// What waits for you on this host
    #[arg(long, value_parser = PossibleValuesParser::new(Approval::VARIANTS))]
    approval: Option<String>,
    /// Refuse everything but reads
    #[arg(long)]
    read_only: bool,
    /// Save the profile without logging in
    #[arg(long)]
    no_test: bool,
}

impl Add {
    pub async fn run(self, paths: &Paths) -> anyhow::Result<()> {
        let session = ask::session("sshmcpd add");
        let path = session.profiles_file.clone().unwrap_or_else(|| paths.profiles());
        let profile = self.profile().await?;
        let edited = self.text_with_profile(&UserFile::read(&path)?, &path, &profile)?;
        let trial = self.trial_file(&path, &edited)?;
        if !self.no_test {
            let mut interrupt = signal(SignalKind::interrupt())?;
            tokio::select! {
                tested = self.test_login(paths, session, &path, trial.path()) => tested?,
                _ = interrupt.recv() => bail!("interrupted; nothing was saved"),
            }
        }
        drop(trial);
        // A login can take minutes, so the file is read again in case it has changed.
        let _lock = user_file::lock_for_editing(&path)?;
        let file = UserFile::read(&path)?;
        file.write(&self.text_with_profile(&file, &path, &profile)?)?;
        print(&format!("Added {} to {}", self.name, printable(&path.to_string_lossy())));
        Ok(())
    }

    fn text_with_profile(
        &self,
        file: &UserFile,
        path: &Path,
        profile: &Value,
    ) -> anyhow::Result<String> {
        append_profile(&file.text, &self.name, profile)
            .with_context(|| format!("{} was left as it is", path.display()))
    }

    /// The new profile as it will be written.
    async fn profile(&self) -> anyhow::Result<Value> {
        // A profile must name its user. The port is left to ~/.ssh/config unless it was given.
        let Address { user, .. } = Addresses::default().of(&self.login).await?;
        let mut profile = json!({"host": self.login.host, "username": user});
        if let Some(port) = self.login.port {
            profile["port"] = port.into();
        }
        if let Some(key) = &self.key {
            let key = std::path::absolute(paths::expand_home(key))?;
            ensure!(key.is_file(), "there is no key file {}", key.display());
            profile["privateKeyPath"] = key.to_str().context("the key's path is not UTF-8")?.into();
        }
        if let Some(approval) = &self.approval {
            profile["approval"] = approval.as_str().into();
        }
        if self.read_only {
            profile["readOnly"] = true.into();
        }
        Ok(profile)
    }

    /// Writes a temporary profiles file whose only profile is the new one, and checks that it
    /// loads. It goes beside the real file, because a relative `secretsFile` is found from there.
    fn trial_file(&self, path: &Path, edited: &str) -> anyhow::Result<NamedTempFile> {
        if path.exists() {
            let refused = || format!("nothing was saved, as {} cannot be used", path.display());
            user_file::read_trusted(path).with_context(refused)?;
        }
        let (root, top) = jsonc::parse(edited)?;
        let profiles = profiles_key(&top);
        let mut trial = root.to_serde_value().unwrap_or_default();
        trial[&profiles] = json!({&self.name: trial[&profiles][&self.name]});
        let mut file = user_file::stage_beside(path)?;
        file.write_all(trial.to_string().as_bytes())?;
        if let Err(fault) = ProfileSet::load(file.path()).get(Some(&self.name)) {
            bail!("nothing was saved: {}", with_real_path(&fault.to_string(), file.path(), path));
        }
        Ok(file)
    }

    /// Has the daemon log in just as it will for an agent.
    async fn test_login(
        &self,
        paths: &Paths,
        session: SessionInfo,
        path: &Path,
        trial: &Path,
    ) -> anyhow::Result<()> {
        let session = SessionInfo { profiles_file: Some(trial.to_owned()), ..session };
        let arguments = json!({"action": "test", "profile": self.name}).to_string();
        let request = Request::Tool { name: "ssh_monitor".into(), arguments };
        let answer = ask::in_session(paths, session, request).await?;
        let text = with_real_path(&answer.text, trial, path);
        for line in text.lines() {
            print(&printable(line));
        }
        ensure!(!answer.is_error, "nothing was saved; --no-test saves a profile untried");
        Ok(())
    }
}

/// Makes a message name the real profiles file, since the person knows nothing of the trial file.
fn with_real_path(message: &str, trial: &Path, real: &Path) -> String {
    message.replace(&*trial.to_string_lossy(), &real.to_string_lossy())
}

/// The key `profiles` as the file spells it.
fn profiles_key(top: &CstObject) -> String {
    let mut keys = top.properties().into_iter().filter_map(|key| key.name()?.decoded_value().ok());
    keys.find(|key| is_same(key, "profiles")).unwrap_or_else(|| "profiles".to_owned())
}

fn append_profile(text: &str, name: &str, profile: &Value) -> anyhow::Result<String> {
    let (root, top) = jsonc::parse(text)?;
    let profiles = top
        .object_value_or_create(&profiles_key(&top))
        .context("its `profiles` must be an object")?;
    ensure!(profiles.get(name).is_none(), "it already has a profile {name:?}");
    profiles.append(name, jsonc::input(profile.clone()));
    Ok(root.to_string())
}

fn parse_name(name: &str) -> Result<String, &'static str> {
    if name.is_empty() || name.trim() != name || name.contains(is_deceptive) {
        return Err("a name is visible text with no space at either end");
    }
    if name.starts_with('@') {
        return Err("a leading @ marks a tag");
    }
    Ok(name.to_owned())
}
