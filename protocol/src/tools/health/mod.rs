//! The health and audit tools, and the fields that they share.

mod baseline;
mod disk;
mod service;
mod snapshot;
mod tls;

use std::collections::BTreeMap;
use std::fmt::Display;

use schemars::JsonSchema;
use serde::Serialize;

pub use self::baseline::*;
pub use self::disk::*;
pub use self::service::*;
pub use self::snapshot::*;
pub use self::tls::*;

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Findings {
    pub red_flags: RedFlags,
    // The fields that were not measured, or only in part. Each has an entry in `reasons`.
    pub unavailable: Vec<String>,
    pub reasons: BTreeMap<String, String>,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct RedFlags {
    pub critical: Vec<String>,
    pub warning: Vec<String>,
    pub ok: Vec<String>,
}

impl Findings {
    /// Names `field` as not measured.
    pub fn lacks(&mut self, field: &str, reason: impl Display) {
        if self.reasons.insert(field.to_owned(), reason.to_string()).is_none() {
            self.unavailable.push(field.to_owned());
        }
    }

    /// The value for `field`; or null, with the reason noted.
    pub fn keep<T>(&mut self, field: &str, measured: Result<T, impl Display>) -> Option<T> {
        measured.map_err(|reason| self.lacks(field, reason)).ok()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Filesystem {
    pub filesystem: String,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub size: String,
    pub used: String,
    pub avail: String,
    pub pct: u32,
    pub inodes_pct: Option<u32>,
    pub mount: String,
    // Nothing is meant to write to it, so it is never flagged.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub read_only: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Memory {
    pub total: String,
    pub used: String,
    pub free: String,
    pub available: String,
    pub swap_total: Option<String>,
    pub swap_used: Option<String>,
    #[serde(skip)]
    pub has_swap: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Named {
    pub name: String,
    pub status: String,
}
