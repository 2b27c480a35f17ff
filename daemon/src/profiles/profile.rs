//! One profile: how to log in, and what may be done there.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::path_rules::PathRules;
use crate::secret::Secret;

#[derive(Clone, Debug)]
pub struct Profile {
    pub name: String,
    /// The file that defines it.
    pub source: PathBuf,
    pub login: Login,
    pub policy: Policy,
    /// Differs whenever one of its files has changed.
    pub edition: u64,
}

impl Profile {
    pub fn label(&self) -> String {
        format!("{} ({})", self.name, self.login)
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
    pub host_keys: Option<HostKeys>,
    pub ignore_user_config: bool,
    /// Send commands as written, without looking for a POSIX shell.
    pub raw: bool,
    pub extra_path: Vec<String>,
    pub forward_agent: bool,
    /// Set for this machine, reached without ssh: the directory in which its shells start.
    pub local_home: Option<PathBuf>,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HostKeys {
    Known,
    AcceptNew,
    Any,
}

impl HostKeys {
    /// By the names that OpenSSH uses.
    pub const NAMES: [(&str, Self); 3] =
        [("yes", Self::Known), ("accept-new", Self::AcceptNew), ("no", Self::Any)];
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Policy {
    /// `None` leaves it to what the host turns out to be.
    pub approval: Option<Approval>,
    pub read_only: bool,
    pub unconfined: bool,
    pub rules: Rules,
    pub paths: PathRules,
}

/// From the loosest to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Approval {
    Never,
    Destructive,
    Changes,
    Always,
}

impl Approval {
    pub const NAMES: [(&str, Self); 4] = [
        ("never", Self::Never),
        ("destructive", Self::Destructive),
        ("changes", Self::Changes),
        ("always", Self::Always),
    ];
}

impl fmt::Display for Approval {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(Self::NAMES[*self as usize].0)
    }
}

/// Each rule is the first words of a command.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rules {
    pub allow: Vec<Vec<String>>,
    pub ask: Vec<Vec<String>>,
    pub deny: Vec<Vec<String>>,
}
