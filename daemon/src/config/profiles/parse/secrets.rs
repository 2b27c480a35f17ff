//! Reading a profile's passwords and passphrase, from its entry or from a secrets file.

use std::path::Path;

use serde_json::Value;

use super::fields::Fields;
use super::{keys, repeated_key_under};
use crate::config::profiles::UnknownKey;
use crate::config::profiles::document::Read;
use crate::config::profiles::sources::Sources;
use crate::support::secret::Secret;

/// The keys that hold a secret.
pub const SECRETS: [&str; 3] = ["password", "passphrase", "sudoPassword"];

#[derive(Default)]
pub struct Secrets {
    pub password: Option<Secret>,
    pub passphrase: Option<Secret>,
    pub sudo_password: Option<Secret>,
}

impl Secrets {
    /// `file_version` is the version of the file that holds `fields`.
    pub fn read(fields: Fields<'_>, file_version: u64) -> Read<Self> {
        let secret = |key: &str| -> Read<Option<Secret>> {
            let text = fields.secret(key)?;
            Ok(text.map(|text| Secret::new(text.to_owned(), file_version)))
        };
        let [password_key, passphrase_key, sudo_password_key] = SECRETS;
        Ok(Self {
            password: secret(password_key)?,
            passphrase: secret(passphrase_key)?,
            sudo_password: secret(sudo_password_key)?,
        })
    }

    /// Returns the secrets that the file at `path` holds for one profile, and that file's version.
    /// The other keys of their entry are added to `unknown`.
    pub fn from_file(
        path: &Path,
        profile: &str,
        sources: &mut Sources,
        unknown: &mut Vec<UnknownKey>,
    ) -> Read<(Self, u64)> {
        let (document, version) = sources.secrets(path)?;
        if let Some(key) = repeated_key_under(&document, &[profile]) {
            return Err(format!("`{key}` stands twice"));
        }
        let is_entry = |value: &Value| value.is_object() || value.is_null();
        if !document.root.iter().all(|(key, value)| is_entry(value) || keys::is_remark(key)) {
            return Err(r#"each entry must be an object, like "name": {"password": "…"}"#.into());
        }
        let secrets = match document.root.get(profile) {
            Some(Value::Object(entry)) => {
                unknown.extend(keys::of_secrets(profile, Fields::new(entry))?);
                Self::read(Fields::new(entry), version)?
            }
            _ => Self::default(),
        };
        Ok((secrets, version))
    }

    pub fn is_empty(&self) -> bool {
        self.password.is_none() && self.passphrase.is_none() && self.sudo_password.is_none()
    }

    /// Fills in from `fallback` each secret that is missing here.
    pub fn or(self, fallback: Self) -> Self {
        Self {
            password: self.password.or(fallback.password),
            passphrase: self.passphrase.or(fallback.passphrase),
            sudo_password: self.sudo_password.or(fallback.sudo_password),
        }
    }
}
