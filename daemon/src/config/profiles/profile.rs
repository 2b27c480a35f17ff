//! One profile: how to log in, and what may be done there.

use std::fmt;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use ssh_mcp_classify::NamedAsset;

use super::path_rules::PathRules;
use crate::support::secret::Secret;

#[derive(Clone, Debug)]
pub struct Profile {
    pub name: String,
    /// The file that defines it.
    pub source: PathBuf,
    pub origin: Origin,
    pub tags: Vec<String>,
    pub login: Login,
    pub policy: Policy,
    /// They are dumped before a call that changes data or migrates.
    pub databases: Vec<NamedAsset>,
    /// A version number that differs whenever its profiles file or its secrets file has changed.
    pub version: u64,
    /// Those of its entry, of its secrets and of its file's top level.
    pub unknown_keys: Vec<UnknownKey>,
}

/// A key of a profiles or secrets file that is no setting.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct UnknownKey {
    /// Such as `profiles.web.aproval`. The person's yes is stored under it.
    pub path: String,
    /// What may have been meant.
    pub advice: String,
}

impl fmt::Display for UnknownKey {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "`{}` is not a setting ({})", self.path, self.advice)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    /// An entry of a profiles file.
    File,
    /// A `Host` of the person's ssh config.
    Alias,
    /// An address that only the agent has named.
    Destination,
    ThisMachine,
}

impl Profile {
    /// A profile for a host that no file describes. Everything done there needs approval.
    pub fn improvised(name: &str, origin: Origin, login: Login) -> Self {
        Self {
            name: name.to_owned(),
            source: PathBuf::new(),
            origin,
            tags: Vec::new(),
            login,
            policy: Policy { approval: Some(Approval::Always), ..Policy::default() },
            databases: Vec::new(),
            version: 0,
            unknown_keys: Vec::new(),
        }
    }

    /// The same profile, for work inside one of its host's containers. It keeps the policy.
    pub fn entering(self: Arc<Self>, container: Option<&str>) -> Arc<Self> {
        let Some(container) = container else { return self };
        let mut profile = Arc::unwrap_or_clone(self);
        profile.login.container = Some(container.to_owned());
        // They are reached from the host.
        profile.databases.clear();
        Arc::new(profile)
    }

    /// Its name, and that of the container if it has entered one.
    pub fn place(&self) -> String {
        match &self.login.container {
            Some(container) => format!("{}/{container}", self.name),
            None => self.name.clone(),
        }
    }

    pub fn label(&self) -> String {
        let name = self.place();
        match self.origin {
            Origin::File => format!("{name} ({})", self.login),
            Origin::Alias => format!("{name} (from your ssh config)"),
            Origin::Destination => name,
            Origin::ThisMachine => format!("{name} (this machine)"),
        }
    }
}

/// Everything that shapes a connection. Two profiles share one only if all of this is equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Login {
    pub host: String,
    pub user: Option<String>,
    pub port: Option<u16>,
    pub key: Option<PathBuf>,
    pub password: Option<Secret>,
    pub passphrase: Option<Secret>,
    pub sudo_password: Option<Secret>,
    /// With `None`, a new key is accepted unless the ssh config says `yes`, and passwords wait for
    /// the person to confirm it.
    pub host_keys: Option<HostKeys>,
    pub ignore_user_config: bool,
    /// A digest of the ssh config, if that decides the address. Editing the config then leads to a
    /// new login.
    pub ssh_config: Option<u64>,
    pub shell: ShellSetting,
    /// The shells start inside the container of this name.
    pub container: Option<String>,
    /// Directories that are put at the front of `PATH`.
    pub extra_path: Vec<String>,
    /// Variables for ssh on this machine, and so for its proxy command. Sorted by name.
    pub proxy_env: Vec<(String, String)>,
    pub forward_agent: bool,
    /// Set only for this machine, which is reached without ssh. Its shells start in this directory.
    pub local_home: Option<PathBuf>,
}

/// What reads the commands on a host.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum ShellSetting {
    /// A POSIX shell, if the host turns out to have one.
    #[default]
    Auto,
    /// A device's own command line, which gets each command as it is written.
    Raw,
    PowerShell,
}

impl FromStr for Login {
    type Err = anyhow::Error;

    /// Reads `[user@]host[:port]`. An IPv6 address needs brackets only if a port follows it.
    fn from_str(text: &str) -> anyhow::Result<Self> {
        let malformed = || anyhow::anyhow!("{text:?} is not of the form [user@]host[:port]");
        let mut login = Self::default();
        let mut rest = text.strip_prefix("ssh://").unwrap_or(text);
        if let Some((user, after_user)) = rest.rsplit_once('@') {
            if user.is_empty() {
                return Err(malformed());
            }
            login.user = Some(user.to_owned());
            rest = after_user;
        }
        if let Some((host, port)) = rest.rsplit_once(':')
            && (host.ends_with(']') || !host.contains(':'))
        {
            let port: NonZeroU16 = port.parse().map_err(|_| malformed())?;
            login.port = Some(port.get());
            rest = host;
        }
        login.host = rest.trim_matches(['[', ']']).to_owned();
        if login.host.is_empty() {
            return Err(malformed());
        }
        Ok(login)
    }
}

impl Login {
    /// Whether the profile says that there is no POSIX shell to look for.
    pub fn is_raw(&self) -> bool {
        self.shell != ShellSetting::Auto
    }

    pub fn secrets(&self) -> Vec<Secret> {
        let secrets = [&self.password, &self.passphrase, &self.sudo_password];
        secrets.into_iter().flatten().cloned().collect()
    }
}

impl fmt::Display for Login {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(user) = &self.user {
            write!(out, "{user}@")?;
        }
        match self.port {
            None | Some(22) => write!(out, "{}", self.host),
            Some(port) if self.host.contains(':') => write!(out, "[{}]:{port}", self.host),
            Some(port) => write!(out, "{}:{port}", self.host),
        }
    }
}

/// Which host keys are accepted. The names are the values of OpenSSH's `StrictHostKeyChecking`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(ascii_case_insensitive)]
pub enum HostKeys {
    #[strum(serialize = "yes")]
    Known,
    #[strum(serialize = "accept-new")]
    AcceptNew,
    #[strum(serialize = "no")]
    Any,
    #[strum(serialize = "ask")]
    Ask,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Policy {
    /// With `None`, the level is chosen from what is learned about the host.
    pub approval: Option<Approval>,
    pub read_only: bool,
    /// The profile says `"confine": false`, so commands keep their ability to gain privileges.
    pub unconfined: bool,
    /// The host is used without a POSIX shell, so nothing is confined and no path is resolved.
    pub raw: bool,
    pub rules: Rules,
    pub paths: PathRules,
    pub root_reads: RootReads,
    /// With `None`, the defaults hold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undo: Option<UndoLimits>,
    /// The profile says `"maskSecrets": false`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub shows_secrets: bool,
}

/// How much a host keeps for undo.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UndoLimits {
    pub days: u64,
    pub max_bytes: u64,
}

impl UndoLimits {
    /// `"undo": false`.
    pub const NOTHING: Self = Self { days: 0, max_bytes: 0 };

    pub fn wider(self, other: Self) -> Self {
        Self { days: self.days.max(other.days), max_bytes: self.max_bytes.max(other.max_bytes) }
    }
}

impl Default for UndoLimits {
    fn default() -> Self {
        Self { days: 7, max_bytes: 1 << 30 }
    }
}

/// Which reads run as root without asking, from the fewest to the most.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum RootReads {
    #[default]
    Ask,
    Diagnostics,
    All,
}

/// When the person is asked, from the loosest level to the strictest.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Approval {
    Never,
    #[default]
    Destructive,
    Risky,
    Changes,
    Always,
}

/// Each rule is the first words of a command.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rules {
    pub allow: Vec<Vec<String>>,
    /// The allow rules that are all the words of a command.
    pub exact: Vec<Vec<String>>,
    pub ask: Vec<Vec<String>>,
    pub deny: Vec<Vec<String>>,
}
