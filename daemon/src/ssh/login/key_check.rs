//! One login's host key: whether a new one is accepted, and whether passwords may go to the host.

use super::address;
use super::environment::Environment;
use super::known_hosts::{KnownHosts, fingerprint_in};
use super::launch::Launcher;
use super::new_keys::{NewKey, Trust};
use crate::call::Call;
use crate::config::profiles::{HostKeys, Login};

pub struct KeyCheck<'a> {
    launcher: &'a Launcher,
    environment: &'a Environment,
    login: &'a Login,
    call: &'a Call,
    key: Option<NewKey>,
}

impl<'a> KeyCheck<'a> {
    pub fn new(
        launcher: &'a Launcher,
        environment: &'a Environment,
        login: &'a Login,
        call: &'a Call,
    ) -> Self {
        Self { launcher, environment, login, call, key: None }
    }

    /// Decides on ssh's question about a key that it does not know.
    pub async fn accept(&mut self, prompt: &str) -> Result<(), String> {
        let known_hosts = self.known_hosts().await?;
        let name = &known_hosts.name;
        if known_hosts.refuses_new_keys {
            return Err(format!(
                "the host key of {name} is not known, and the ssh config accepts no new one; \
                 have the person add it to known_hosts"
            ));
        }
        // ssh also asks if the host has another key on file, of another type or under its address.
        let is_new = prompt.contains("can't be established") && !prompt.contains("different type");
        let Some(fingerprint) = fingerprint_in(prompt).filter(|_| is_new) else {
            return Err(format!(
                "the host key of {name} differs from one in known_hosts, as it would under an \
                 attack; have the person connect once with ssh"
            ));
        };
        let key = self.key.insert(NewKey::new(known_hosts, fingerprint));
        let Launcher { new_keys, password_attempts, .. } = self.launcher;
        new_keys.accept(key, self.login, &password_attempts.inbox, self.call).await
    }

    /// Has the person confirm the key, if it is one that nobody has checked.
    pub async fn confirm(&mut self) -> Result<(), String> {
        self.find_key().await?;
        let Some(key) = &self.key else { return Ok(()) };
        let Launcher { new_keys, password_attempts, .. } = self.launcher;
        new_keys.confirm(key, self.login, &password_attempts.inbox, self.call).await
    }

    /// For a login that has succeeded. Gives the key, if sudo may yet have to wait for it.
    pub async fn finish(mut self) -> Result<Option<NewKey>, String> {
        self.find_key().await?;
        let trust = self.key.as_ref().and_then(|key| self.launcher.new_keys.trust(key));
        if trust == Some(Trust::Declined) {
            self.confirm().await?;
        }
        Ok(self.key)
    }

    /// It must run after ssh's own check, because another login may be adding the key just then.
    async fn find_key(&mut self) -> Result<(), String> {
        let new_keys = &self.launcher.new_keys;
        let trusts_any = matches!(self.login.host_keys, Some(HostKeys::AcceptNew | HostKeys::Any));
        if self.key.is_none() && !trusts_any && new_keys.has_unconfirmed()? {
            self.key = new_keys.unconfirmed(&self.known_hosts().await?).await;
        }
        Ok(())
    }

    async fn known_hosts(&self) -> Result<KnownHosts, String> {
        let reading = async {
            address::settings(self.login, self.environment.command(self.login, &["-G"])?).await
        };
        let settings = reading.await.map_err(|error| error.to_string())?;
        KnownHosts::of(&settings).ok_or_else(|| "ssh does not say where its host keys are".into())
    }
}
