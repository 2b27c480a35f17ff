//! `phones.json`: the paired phones, and the `phone` setting as the person confirmed it.

use jiff::Timestamp;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use webauthn_rs::prelude::{CredentialID, Passkey};

use crate::config::profiles::PhoneSetting;

#[derive(Serialize, Deserialize)]
pub struct Paired {
    #[serde(deserialize_with = "known_version")]
    version: u32,
    pub confirmed: Option<PhoneSetting>,
    pub phones: Vec<Phone>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Phone {
    #[serde(flatten)]
    pub view: PhoneView,
    pub passkey: Passkey,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PhoneView {
    pub name: String,
    /// The host name of the page. A passkey works on no other.
    pub site: String,
    pub paired_at: Timestamp,
}

/// A file of a later version is set aside like a damaged one, and so is not written over.
fn known_version<'de, D: Deserializer<'de>>(from: D) -> Result<u32, D::Error> {
    match u32::deserialize(from)? {
        1 => Ok(1),
        other => Err(D::Error::custom(format!("its version {other} is unknown"))),
    }
}

impl Paired {
    pub fn none() -> Self {
        Self { version: 1, confirmed: None, phones: Vec::new() }
    }

    pub fn on(&self, site: &str) -> Vec<Phone> {
        self.phones.iter().filter(|phone| phone.view.site == site).cloned().collect()
    }

    pub fn with_passkey(&self, id: &CredentialID) -> Option<Phone> {
        self.phones.iter().find(|phone| phone.passkey.cred_id() == id).cloned()
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.phones.iter().position(|phone| phone.view.name.to_lowercase() == name.to_lowercase())
    }

    /// The audit log names a phone, so no two share a name.
    pub fn free_name(&self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        let mut number = 1;
        while self.position(&name).is_some() {
            number += 1;
            name = format!("{wanted} {number}");
        }
        name
    }
}
