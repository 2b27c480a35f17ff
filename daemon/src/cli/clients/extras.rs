//! The optional parts of `setup`, and which settings make each of them in each client.

use std::path::PathBuf;

use anyhow::Context;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ssh_mcp_protocol::{connect, paths};

use super::record::Setting;
use super::{Client, ClientSettings, Record};
use crate::support::jsonc;
use crate::support::quote::quote;
use crate::support::user_file::UserFile;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Extra {
    Guard,
    Allow,
    Sandbox,
}

impl Extra {
    /// It continues "would …".
    pub fn purpose(self) -> &'static str {
        match self {
            Self::Guard => "turn ssh, scp and rsync in the agent's own shell away with a hook",
            Self::Allow => "stop the client's own prompt for ssh-mcp, so that only the window asks",
            Self::Sandbox => "run all of the agent's shell commands in the client's sandbox",
        }
    }

    pub fn exists_in(self, client: Client) -> bool {
        match self {
            Self::Guard | Self::Allow => client.extras_file().is_some(),
            Self::Sandbox => client == Client::ClaudeCode,
        }
    }
}

/// The programs that Claude Code's sandbox needs on Linux, and that are not installed.
pub fn missing_for_sandbox() -> Option<&'static str> {
    let is_missing = |program| connect::find_program(program).is_none();
    (cfg!(target_os = "linux") && (is_missing("bwrap") || is_missing("socat")))
        .then_some("bubblewrap and socat")
}

impl Client {
    /// The JSON file that holds its hooks.
    fn extras_file(self) -> Option<PathBuf> {
        let servers_file = self.settings_path().ok()?;
        match self {
            Self::ClaudeCode if paths::from_environment("CLAUDE_CONFIG_DIR").is_some() => {
                Some(servers_file.with_file_name("settings.json"))
            }
            Self::ClaudeCode => Some(servers_file.with_file_name(".claude").join("settings.json")),
            Self::Codex => Some(servers_file.with_file_name("hooks.json")),
            Self::Gemini => Some(servers_file),
            Self::ClaudeDesktop | Self::Cursor | Self::Vscode => None,
        }
    }

    /// The setting in our own entry that stops this client's prompt, if that is where it goes.
    fn allowing_setting(self, extra: Extra) -> Option<(&'static str, Value)> {
        match (self, extra) {
            (Self::Codex, Extra::Allow) => Some(("default_tools_approval_mode", "approve".into())),
            (Self::Gemini, Extra::Allow) => Some(("trust", true.into())),
            _ => None,
        }
    }

    fn settings_for(self, extra: Extra) -> anyhow::Result<Vec<Setting>> {
        Ok(match extra {
            Extra::Guard => {
                let program = std::env::current_exe()?;
                let command = format!("{} hook", quote(&program.to_string_lossy()));
                let (event, matcher) = match self {
                    Self::Gemini => ("BeforeTool", "run_shell_command"),
                    // Its Monitor tool runs shell commands too.
                    Self::ClaudeCode => ("PreToolUse", "Bash|Monitor"),
                    _ => ("PreToolUse", "Bash"),
                };
                let hook =
                    json!({"matcher": matcher, "hooks": [{"type": "command", "command": command}]});
                vec![Setting::item("hooks", event, hook)]
            }
            Extra::Allow => {
                let rule = |server: &super::Server| format!("mcp__{}", server.name);
                let entries = self.open()?.our_entries();
                entries
                    .iter()
                    .map(|one| Setting::item("permissions", "allow", rule(one).into()))
                    .collect()
            }
            Extra::Sandbox => {
                let flags = [
                    ("enabled", true),
                    ("allowUnsandboxedCommands", false),
                    ("failIfUnavailable", true),
                ];
                flags.map(|(key, flag)| Setting::member("sandbox", key, flag.into())).into()
            }
        })
    }

    /// Whether the client's settings have it, whoever put it there.
    pub fn has(self, extra: Extra) -> anyhow::Result<bool> {
        if let Some((key, value)) = self.allowing_setting(extra) {
            return Ok(self.open()?.our_entries().iter().any(|server| server.entry[key] == value));
        }
        let Some(path) = self.extras_file().filter(|_| extra.exists_in(self)) else {
            return Ok(false);
        };
        let parsed = jsonc::parse(&UserFile::read(&path)?.text);
        let (_root, top) = parsed.with_context(|| format!("{} cannot be used", path.display()))?;
        let settings = self.settings_for(extra)?;
        Ok(!settings.is_empty() && settings.iter().all(|setting| setting.is_in(&top)))
    }

    pub fn add(self, extra: Extra, record: &mut Record) -> anyhow::Result<()> {
        if let Some((key, value)) = self.allowing_setting(extra) {
            let mut servers = self.open()?;
            let previous =
                servers.our_entries().pop().and_then(|ours| ours.entry.get(key).cloned());
            record.note(&servers.path, extra, Setting::member("", key, value.clone()), previous)?;
            return servers.save_with(key, Some(value));
        }
        let path = self.extras_file().context("it has no such setting")?;
        // A hook of an earlier installation names another program.
        record.take_back(&path, extra)?;
        record.make(&path, extra, self.settings_for(extra)?)
    }

    /// Whether [`Self::remove`] has anything to do.
    pub fn can_remove(self, extra: Extra, record: &Record) -> anyhow::Result<bool> {
        if self.allowing_setting(extra).is_some() {
            return Ok(record.has(&self.settings_path()?, extra));
        }
        Ok(self.extras_file().is_some_and(|path| record.has(&path, extra)))
    }

    pub fn remove(self, extra: Extra, record: &mut Record) -> anyhow::Result<()> {
        match (self.allowing_setting(extra), self.extras_file()) {
            (Some((key, _)), _) => {
                let mut servers = self.open()?;
                if self.has(extra)? {
                    servers.save_with(key, record.previous(&servers.path, extra))?;
                }
                record.forget(&servers.path, extra)
            }
            (None, Some(path)) => record.take_back(&path, extra),
            (None, None) => Ok(()),
        }
    }
}

impl ClientSettings {
    fn save_with(&mut self, key: &str, value: Option<Value>) -> anyhow::Result<()> {
        for entry in self.our_entries() {
            self.servers.set(&entry.name, key, value.clone())?;
        }
        self.save()
    }
}
