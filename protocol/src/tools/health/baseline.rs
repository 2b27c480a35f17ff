//! `ssh_audit_baseline`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Filesystem, Findings, Memory};
use crate::tools::Legend;

/// Audit how a host is set up (sshd, firewall, updates, services, docker, listeners, disks), with
/// critical, warning and ok findings in `red_flags`.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Baseline {
    /// Default: all.
    pub include: Option<Vec<Section>>,
    /// As root, which sshd's settings and the firewall need.
    #[serde(default)]
    pub include_sudo_sections: bool,
    /// Trim long lists; default true.
    pub compact: Option<bool>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, strum::Display, strum::EnumIter,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Section {
    System,
    Disk,
    Mem,
    Net,
    Ssh,
    Services,
    Docker,
    Firewall,
    Updates,
}

// A section is absent if it was not asked for, and null if it could not be measured.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct BaselineResult {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hostname: Option<Option<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uptime: Option<Option<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date_utc: Option<Option<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub os: Option<Option<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernel: Option<Option<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub load: Option<Option<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disk: Option<Option<Vec<Filesystem>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<Option<Memory>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub net: Option<Net>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ssh: Option<Option<Sshd>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub services: Option<Option<Services>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub docker: Option<Option<Docker>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub firewall: Option<Firewall>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updates: Option<Updates>,
    #[serde(flatten)]
    pub findings: Findings,
    pub legend: Legend,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Net {
    pub listeners: Option<Vec<Listener>>,
    pub interfaces: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Listener {
    pub proto: String,
    pub address: String,
    pub pid_program: Option<String>,
}

#[derive(Debug, PartialEq, Serialize, JsonSchema)]
pub struct Sshd {
    pub port: String,
    pub permit_root_login: String,
    pub password_auth: String,
    pub pubkey_auth: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub socket_port: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Services {
    pub failed: Vec<String>,
    pub running_count: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Docker {
    pub containers: Vec<Container>,
    pub df: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Container {
    pub id: String,
    pub image: String,
    pub status: String,
    pub names: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Firewall {
    pub ufw: Filter,
    pub firewalld: Filter,
    pub nftables: Filter,
    pub iptables: Filter,
    pub iptables_legacy: Filter,
}

#[derive(Debug, PartialEq, Serialize, JsonSchema)]
pub struct Filter {
    pub status: FilterStatus,
    // Whether it turns away incoming traffic that no rule admits. Absent if that is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub active: Option<bool>,
    // If it filters only some interfaces, the others.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub open_on: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rules: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

impl Filter {
    pub fn with_status(status: FilterStatus) -> Self {
        Self { status, active: None, open_on: Vec::new(), rules: None, text: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FilterStatus {
    Read,
    NotInstalled,
    NoAccess,
    NoAnswer,
}

#[derive(Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Updates {
    pub manager: Option<String>,
    pub upgradable: Option<usize>,
    pub reboot_required: Option<bool>,
}
