//! A fresh account on the lab host, and a fresh installation whose profile `h` leads there.

use std::path::PathBuf;
use std::time::Duration;

use ssh_mcp_tests::{Account, Client, Relay, Rig, json, lab, memory_kib};

use crate::mcp;

pub const ROUND_TRIP: Duration = Duration::from_millis(40);

/// The policy is the default one, and the audit log is on.
pub struct Stage {
    pub rig: Rig,
    pub account: Account,
    pub port: u16,
    _relay: Option<Relay>,
}

impl Stage {
    pub async fn on_loopback() -> Self {
        Self::behind(Account::new().await, None)
    }

    pub async fn at_a_distance() -> Self {
        Self::behind(Account::new().await, Some(Relay::to(22, ROUND_TRIP).await))
    }

    /// At a distance, with the account's sudo password, saving for undo, and no question.
    pub async fn unattended(account: Account) -> Self {
        let stage = Self::behind(account, Some(Relay::to(22, ROUND_TRIP).await));
        let settings = json!({"port": stage.port, "approval": "never", "undo": true});
        stage.rig.set_profiles(json!({"profiles": {"h": stage.account.sudo_profile(settings)}}));
        stage
    }

    fn behind(account: Account, relay: Option<Relay>) -> Self {
        let port = relay.as_ref().map_or(22, |relay| relay.port);
        let mut rig = Rig::with(account.profile(json!({"port": port})));
        rig.environment.retain(|(name, _)| name != "SSH_MCP_LOG_LEVEL");
        Self { rig, account, port, _relay: relay }
    }

    /// Its sessions get a model's answers, as they do when nothing is set.
    pub fn for_model(mut self) -> Self {
        self.rig.environment.retain(|(name, _)| name != "SSH_MCP_AUDIENCE");
        self
    }

    /// A session whose host is logged in.
    pub async fn warm_client(&self) -> Client {
        let client = self.rig.client().await;
        mcp::says(&client, "ssh_exec", json!({"command": "echo ok"}), "ok").await;
        client
    }

    /// In the session's working directory.
    pub fn local(&self, name: &str) -> PathBuf {
        self.rig.path("work").join(name)
    }

    /// In the account's home, as the host names it.
    pub fn remote(&self, name: &str) -> String {
        format!("{}/{name}", self.account.home)
    }

    /// The same file on this machine's disk, to check on it without ssh.
    pub fn backstage(&self, name: &str) -> PathBuf {
        format!("{}/root{}", lab::directory().display(), self.remote(name)).into()
    }

    pub async fn daemon_peak_kib(&self) -> u64 {
        memory_kib(self.rig.daemon_pid().await, "VmHWM")
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(self.backstage(""));
    }
}
