//! The MCP clients that `setup` knows, and ssh-mcp's entry in each one's settings.

pub mod extras;
mod json;
mod record;
mod toml;

use std::path::{Path, PathBuf};

use anyhow::Context;
use directories::BaseDirs;
use serde_json::{Value, json};
use ssh_mcp_protocol::wire::{AUDIENCE_VARIABLE, DESKTOP_VARIABLES};
use ssh_mcp_protocol::{connect, paths};

pub use self::record::Record;
use crate::support::user_file::UserFile;

/// The names for our entry. The second is used if another server already has the first.
const NAMES: [&str; 2] = ["ssh", "ssh-mcp"];

/// It covers the longest wait for a person and the longest wait of a tool together.
const TOOL_TIMEOUT_SECONDS: u64 = 3600;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, strum::IntoStaticStr)]
#[strum(serialize_all = "title_case")]
pub enum Client {
    ClaudeCode,
    ClaudeDesktop,
    Codex,
    Cursor,
    #[strum(serialize = "Gemini CLI")]
    Gemini,
    #[strum(serialize = "VS Code")]
    Vscode,
}

/// A settings file's table of MCP servers, edited in place.
trait Servers {
    fn list(&self) -> Vec<Server>;
    fn add(&mut self, name: &str, entry: Value) -> anyhow::Result<()>;
    /// Sets one of an entry's plain settings, or with `None` removes it.
    fn set(&mut self, name: &str, key: &str, value: Option<Value>) -> anyhow::Result<()>;
    fn remove(&mut self, name: &str);
    fn text(&self) -> String;
}

struct Server {
    name: String,
    entry: Value,
}

impl Server {
    fn command(&self) -> &str {
        self.entry["command"].as_str().unwrap_or_default()
    }

    /// Other projects also have a program called ssh-mcp. Theirs take arguments, or have no
    /// sshmcpd beside them.
    fn is_ours(&self) -> bool {
        if !Path::new(self.command()).ends_with("ssh-mcp") || !self.entry["args"][0].is_null() {
            return false;
        }
        // An entry whose program is gone is taken for ours, so that `setup` can repair it.
        let Some(program) = connect::find_program(self.command()) else { return true };
        program.with_file_name("sshmcpd").exists()
            || Some(program) == connect::find_program("ssh-mcp")
    }
}

impl Client {
    /// The client's name as its makers write it.
    pub fn title(self) -> &'static str {
        self.into()
    }

    fn settings_path(self) -> anyhow::Result<PathBuf> {
        let base = BaseDirs::new().context("this user has no home directory")?;
        let home = base.home_dir();
        let config = base.config_dir();
        Ok(match self {
            Self::ClaudeCode => {
                let directory = paths::from_environment("CLAUDE_CONFIG_DIR");
                directory.unwrap_or(home.to_owned()).join(".claude.json")
            }
            Self::ClaudeDesktop => config.join("Claude/claude_desktop_config.json"),
            Self::Codex => {
                let directory = paths::from_environment("CODEX_HOME");
                directory.unwrap_or(home.join(".codex")).join("config.toml")
            }
            Self::Cursor => home.join(".cursor/mcp.json"),
            Self::Gemini => {
                let directory = paths::from_environment("GEMINI_CLI_HOME");
                directory.unwrap_or(home.to_owned()).join(".gemini/settings.json")
            }
            Self::Vscode => config.join("Code/User/mcp.json"),
        })
    }

    /// Reads the client's settings file.
    pub fn open(self) -> anyhow::Result<ClientSettings> {
        let path = self.settings_path()?;
        let file = UserFile::read(&path)?;
        let servers = match self {
            Self::Codex => toml::parse(&file.text),
            Self::Vscode => json::parse(&file.text, "servers"),
            _ => json::parse(&file.text, "mcpServers"),
        };
        let servers = servers.with_context(|| format!("{} cannot be used", path.display()))?;
        Ok(ClientSettings { client: self, path, file, servers })
    }

    /// The setting without which this client would give up on a call that is still waiting.
    fn time_limit(self) -> Option<(&'static str, Value)> {
        match self {
            Self::Codex => Some(("tool_timeout_sec", TOOL_TIMEOUT_SECONDS.into())),
            Self::Gemini => Some(("timeout", (TOOL_TIMEOUT_SECONDS * 1000).into())),
            _ => None,
        }
    }

    /// Adds what the client would otherwise withhold to an entry's `env`. Gemini CLI strips each
    /// variable with AUTH in its name, unless the entry names it.
    fn pass_variables(self, entry: &mut Value) {
        if self == Self::Gemini && (entry["env"].is_null() || entry["env"].is_object()) {
            for name in ["SSH_AUTH_SOCK", "XAUTHORITY"] {
                if entry["env"][name].is_null() {
                    entry["env"][name] = format!("${name}").into();
                }
            }
        }
    }

    /// A new entry that makes this client start `command`.
    fn entry(self, command: &str) -> Value {
        let mut entry = match self {
            Self::ClaudeCode | Self::Vscode => json!({"type": "stdio", "command": command}),
            Self::ClaudeDesktop | Self::Cursor | Self::Gemini => json!({"command": command}),
            // Codex passes on only the variables that it is told to.
            Self::Codex => {
                let mut variables = vec!["SSH_AUTH_SOCK", "SSH_PROFILES_FILE"];
                variables.extend(DESKTOP_VARIABLES);
                json!({"command": command, "env_vars": variables})
            }
        };
        if let Some((key, limit)) = self.time_limit() {
            entry[key] = limit;
        }
        for (variable, path) in paths::relocations() {
            entry["env"][variable] = path.to_string_lossy().into();
        }
        self.pass_variables(&mut entry);
        entry
    }
}

/// Whether an edit left anything to save.
#[derive(PartialEq)]
pub enum Edit {
    Changed,
    Unchanged,
}

/// One client's settings file. Edits stay in memory until they are saved.
pub struct ClientSettings {
    client: Client,
    pub path: PathBuf,
    file: UserFile,
    servers: Box<dyn Servers>,
}

impl ClientSettings {
    fn our_entries(&self) -> Vec<Server> {
        self.servers.list().into_iter().filter(Server::is_ours).collect()
    }

    /// The program that the client starts for ssh-mcp.
    pub fn command(&self) -> Option<String> {
        self.our_entries().pop().map(|server| server.command().to_owned())
    }

    /// The audience that the client's entry names, if it names one.
    pub fn audience(&self) -> Option<String> {
        Some(self.our_entries().pop()?.entry["env"][AUDIENCE_VARIABLE].as_str()?.trim().to_owned())
    }

    /// Makes the client start `command`. An existing entry keeps its name and its other settings.
    pub fn register(&mut self, command: &str) -> anyhow::Result<Edit> {
        let entries = self.our_entries();
        if entries.is_empty() {
            let name = self.free_name()?;
            self.servers.add(name, self.client.entry(command))?;
            return Ok(Edit::Changed);
        }
        let mut edit = Edit::Unchanged;
        for entry in entries {
            if entry.command() != command {
                self.servers.set(&entry.name, "command", Some(command.into()))?;
                edit = Edit::Changed;
            }
            let mut passing = entry.entry.clone();
            self.client.pass_variables(&mut passing);
            if passing != entry.entry {
                self.servers.set(&entry.name, "env", Some(passing["env"].take()))?;
                edit = Edit::Changed;
            }
        }
        Ok(edit)
    }

    fn free_name(&self) -> anyhow::Result<&'static str> {
        let servers = self.servers.list();
        NAMES
            .into_iter()
            .find(|name| servers.iter().all(|server| server.name != *name))
            .context("other servers are named `ssh` and `ssh-mcp`; rename one")
    }

    pub fn unregister(&mut self) -> Edit {
        let entries = self.our_entries();
        for entry in &entries {
            self.servers.remove(&entry.name);
        }
        if entries.is_empty() { Edit::Unchanged } else { Edit::Changed }
    }

    pub fn save(&self) -> anyhow::Result<()> {
        self.file.write(&self.servers.text())
    }
}
