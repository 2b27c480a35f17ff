//! From one entry of a profiles file to a profile.

use std::path::{Path, PathBuf};

use serde_json::Value;
use ssh_mcp_protocol::paths::expand_home;

use super::fields::Fields;
use super::secrets::Secrets;
use super::{databases, keys, policy, proxy_env};
use crate::config::profiles::document::Read;
use crate::config::profiles::sources::Sources;
use crate::config::profiles::{Approval, Login, Origin, Profile, UnknownKey};
use crate::support::user_file::open_regular;

/// Reads the entries of one file, and holds what they inherit from it.
pub struct EntryReader<'a> {
    pub file: &'a Path,
    /// A number that differs whenever the file has changed.
    pub file_version: u64,
    pub default_approval: Option<Approval>,
    pub default_secrets_file: Option<&'a str>,
    /// Those of the file's top level.
    pub unknown_keys: Vec<UnknownKey>,
    pub sources: &'a mut Sources,
}

/// How an entry names its host.
#[derive(Clone, Copy)]
enum HostName<'a> {
    /// With `host`. It needs a `username` too.
    Address(&'a str),
    /// With `sshHost`. The ssh config supplies what the entry leaves out.
    Alias(&'a str),
}

impl EntryReader<'_> {
    /// Returns `None` for an entry that says that it is not about an SSH host.
    pub fn read(&mut self, name: &str, entry: &Value) -> Read<Option<Profile>> {
        let entry = entry.as_object().ok_or("it must be an object with `host` and `username`")?;
        let fields = Fields::new(entry);
        if fields.get("mode").is_some_and(|mode| mode == "local") {
            return Ok(None);
        }
        let mut unknown_keys = keys::of_profile(name, fields)?;
        let host = host_name(fields).map_err(|reason| {
            unknown_keys.iter().fold(reason, |reason, key| format!("{reason}; {key}"))
        })?;

        let mut secrets = Secrets::read(fields, self.file_version)?;
        if !secrets.is_empty() {
            tracing::warn!(
                profile = ?name,
                "a secret is written in the profiles file; move it to a secretsFile"
            );
        }
        let mut version = self.file_version;
        if let Some(path) = fields.text("secretsFile")?.or(self.default_secrets_file) {
            let path = self.resolve(path);
            let (from_file, secrets_version) =
                Secrets::from_file(&path, name, self.sources, &mut unknown_keys).map_err(
                    |reason| format!("`secretsFile` {} is unusable: {reason}", path.display()),
                )?;
            secrets = from_file.or(secrets);
            version ^= secrets_version;
        }

        let login = self.login(fields, host, secrets)?;
        if let Some(key) = &login.key {
            self.sources.watch(key);
            // ssh would go on without the key, and the host would count a failed login.
            if let Err(error) = open_regular(key) {
                return Err(format!("its key {} cannot be read: {error}", key.display()));
            }
        }
        unknown_keys.extend_from_slice(&self.unknown_keys);
        let policy = policy::read(fields, &login, self.default_approval)?;
        Ok(Some(Profile {
            name: name.to_owned(),
            source: self.file.to_owned(),
            origin: Origin::File,
            tags: tags(fields)?,
            login,
            policy,
            databases: databases::read(fields)?,
            version,
            unknown_keys,
        }))
    }

    fn login(&self, fields: Fields<'_>, host: HostName<'_>, secrets: Secrets) -> Read<Login> {
        let mut login = Login {
            user: fields.text("username")?.map(str::to_owned),
            port: fields.number("port", 1, 65535)?.map(|port| port as u16),
            key: fields.text("privateKeyPath")?.map(|key| self.resolve(key)),
            password: secrets.password,
            passphrase: secrets.passphrase,
            sudo_password: secrets.sudo_password,
            host_keys: fields.choice("strictHostKeyChecking")?,
            ignore_user_config: fields.flag("ignoreUserConfig")?.unwrap_or(false),
            shell: fields.choice("shell")?.unwrap_or_default(),
            container: None,
            extra_path: fields.list(
                "extraPath",
                "directories that start with / or ~/",
                directory,
            )?,
            proxy_env: proxy_env::read(fields)?,
            ..Login::default()
        };
        let (HostName::Address(name) | HostName::Alias(name)) = host;
        login.host = name.to_owned();
        if login.ignore_user_config {
            login.port = login.port.or(Some(22));
        }
        if matches!(host, HostName::Alias(_)) || login.port.is_none() {
            // The real digest replaces this one when the ssh config is read.
            login.ssh_config = Some(0);
        }
        Ok(login)
    }

    /// Expands `~`, and takes a relative path to start at the directory of the profiles file.
    fn resolve(&self, path: &str) -> PathBuf {
        let directory = self.file.parent().unwrap_or(self.file);
        directory.join(expand_home(Path::new(path)))
    }
}

fn host_name(fields: Fields<'_>) -> Read<HostName<'_>> {
    let alias = fields.text("sshHost")?;
    let has_user = fields.text("username")?.is_some();
    let address = fields.text("host")?;
    match (alias, address) {
        (Some(_), Some(_)) => Err("it has both `host` and `sshHost`; keep one".into()),
        (Some(alias), None) => Ok(HostName::Alias(alias)),
        (None, Some(address)) if has_user => Ok(HostName::Address(address)),
        (None, Some(_)) => Err("it has no `username`".into()),
        (None, None) => Err("it has neither `host` nor `sshHost`".into()),
    }
}

fn directory(path: &str) -> Option<String> {
    let is_valid = path.starts_with('/') || path.starts_with("~/");
    is_valid.then(|| path.to_owned())
}

/// A tag may be written with the `@` that selects it in a call.
pub fn tags(fields: Fields<'_>) -> Read<Vec<String>> {
    fields.list("tags", "words", |tag| match tag.trim_start_matches('@') {
        "" => None,
        tag => Some(tag.to_owned()),
    })
}
