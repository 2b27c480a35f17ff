//! fast-mcp-ssh with its default settings, in a scratch home that names only the lab.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use ssh_mcp_tests::{Client, Value, assert_has, json, lab};

use crate::mcp;
use crate::stage::Stage;

pub const NAME: &str = "fast-mcp-ssh";

pub fn program() -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|directory| directory.join(NAME))
        .find(|program| program.is_file())
}

/// `None` if it is not installed.
pub fn command(stage: &Stage) -> Option<Command> {
    let (user, port, key) = (&stage.account.name, stage.port, lab::key());
    let hosts = format!(
        "[defaults]\ndefault_host = 'h'\n\n\
         [host.h]\naddr = '127.0.0.1'\nport = {port}\nuser = '{user}'\nauth = 'key'\nkey = {key:?}\n"
    );
    let mut command = Command::new(program()?);
    stage.rig.write("peer/.fast-mcp-ssh/hosts.toml", hosts);
    let home = stage.rig.path("peer");
    command.env_clear().env("HOME", &home).current_dir(home).stderr(Stdio::null());
    Some(command)
}

/// Every figure is `None` if it is not installed.
pub struct Peer(pub Option<Client>);

impl Peer {
    pub async fn start(command: Option<Command>) -> Self {
        let Some(command) = command else { return Self(None) };
        Self(Some(Client::start(command, false).await))
    }

    /// A call whose answer must hold each of `parts`.
    pub async fn call(
        &self,
        tool: &str,
        arguments: Value,
        parts: &[impl AsRef<str>],
    ) -> Option<Duration> {
        let (time, reply) = mcp::call(self.0.as_ref()?, tool, arguments).await;
        parts.iter().for_each(|part| assert_has(&reply.text, part.as_ref()));
        Some(time)
    }

    pub async fn exec(&self, command: &str, expected: &str) -> Option<Duration> {
        let parts = ["exit_code: 0\n", &format!("stdout: |\n  {expected}\n")];
        self.call("exec", json!({"cmd": command}), &parts).await
    }
}
