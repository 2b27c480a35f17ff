//! `ssh_tls_check`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Findings;

/// Shake hands with a TLS server from the host: days until the certificate expires, whether it
/// covers the name, whether the host trusts it, and certbot's renewal hook.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct TlsCheck {
    /// A name or an IP address.
    pub domain: String,
    /// Default 443.
    pub port: Option<u16>,
    /// Connect here instead, still asking for `domain`.
    pub address: Option<String>,
    /// Default true.
    pub check_renew_hook: Option<bool>,
    /// To read certbot's files.
    #[serde(default)]
    pub sudo: bool,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct TlsResult {
    pub domain: String,
    pub port: u16,
    pub subject: Option<String>,
    pub issuer: Option<String>,
    pub not_before: Option<String>,
    pub not_after: Option<String>,
    pub days_until_expiry: Option<i64>,
    pub san_includes_hostname: Option<bool>,
    pub san_text: Option<String>,
    pub self_signed: Option<bool>,
    pub trusted: Option<bool>,
    pub renew_hook_configured: Option<bool>,
    pub renew_hook_evidence: Option<String>,
    #[serde(flatten)]
    pub findings: Findings,
}
