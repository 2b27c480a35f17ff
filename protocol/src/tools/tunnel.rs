//! `ssh_tunnel`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::status::TunnelStatus;

/// Forward a port on local loopback to an address that the host reaches. Opening waits for a
/// person. A tunnel ends with this session.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Tunnel {
    pub action: TunnelAction,
    /// host:port as the host sees it, or a port on the host itself.
    pub remote: Option<String>,
    /// By default a free one.
    pub local_port: Option<u16>,
    /// For other local users too.
    #[serde(default)]
    pub shared: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TunnelAction {
    Open,
    Close,
    List,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct TunnelResult {
    // The port that this call opened.
    pub local_port: Option<u16>,
    // This session's tunnels through the profile, after the call.
    pub tunnels: Vec<TunnelStatus>,
}
