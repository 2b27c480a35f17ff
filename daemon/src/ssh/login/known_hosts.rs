//! One host's entries in the person's `known_hosts`. Only OpenSSH's own programs touch those files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

use ssh_mcp_protocol::paths::expand_home;
use tokio::process::Command;

use crate::support::programs;

/// Where the ssh config has a host's key looked up.
#[derive(Clone, Debug, PartialEq)]
pub struct KnownHosts {
    /// The host's name in those files, such as `[web]:2222`.
    pub name: String,
    /// ssh also accepts a key that is listed for the host without its port.
    pub name_without_port: String,
    /// The ssh config says `StrictHostKeyChecking yes`.
    pub refuses_new_keys: bool,
    files: Vec<PathBuf>,
}

impl KnownHosts {
    /// `settings` is what `ssh -G` printed.
    pub fn of(settings: &HashMap<String, String>) -> Option<Self> {
        let alias = settings.get("hostkeyalias");
        let host = alias.or(settings.get("hostname"))?;
        let port = settings.get("port")?;
        let has_port = alias.is_none() && port != "22";
        // The paths are printed without quotes, and may hold spaces.
        let files = settings.get("userknownhostsfile").cloned().unwrap_or_default();
        let files = files.replace(" /", "\n/").replace(" ~", "\n~");
        Some(Self {
            name: if has_port { format!("[{host}]:{port}") } else { host.clone() },
            name_without_port: host.clone(),
            refuses_new_keys: settings.get("stricthostkeychecking")? == "true",
            files: files.lines().map(|file| expand_home(Path::new(file))).collect(),
        })
    }

    pub async fn fingerprints(&self, name: &str) -> Vec<String> {
        let mut fingerprints = Vec::new();
        for file in &self.files {
            fingerprints.extend(fingerprints_in(file, name).await);
        }
        fingerprints
    }

    /// Takes the host out of each file that lists this key for it.
    pub async fn remove(&self, name: &str, fingerprint: &str) -> Result<(), String> {
        for file in &self.files {
            if !fingerprints_in(file, name).await.iter().any(|listed| listed == fingerprint) {
                continue;
            }
            // ssh-keygen would put a new file in the place of a link.
            let file = tokio::fs::canonicalize(file).await.unwrap_or_else(|_| file.clone());
            if !keygen(&["-R", name], &file).await.is_some_and(|output| output.status.success()) {
                return Err(format!("`ssh-keygen -R` could not remove it from {}", file.display()));
            }
        }
        Ok(())
    }
}

async fn fingerprints_in(file: &Path, name: &str) -> Vec<String> {
    let Some(output) = keygen(&["-l", "-F", name], file).await else { return Vec::new() };
    String::from_utf8_lossy(&output.stdout).lines().filter_map(fingerprint_in).collect()
}

async fn keygen(arguments: &[&str], file: &Path) -> Option<Output> {
    let mut keygen = Command::new(programs::trusted("ssh-keygen").await.ok()?);
    keygen.args(arguments).arg("-f").arg(file).stdin(Stdio::null());
    keygen.output().await.ok()
}

/// The first fingerprint in a text of ssh or ssh-keygen.
pub fn fingerprint_in(text: &str) -> Option<String> {
    let word = text.split_whitespace().find(|word| word.starts_with("SHA256:"))?;
    Some(word.trim_end_matches('.').to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_and_the_files_are_those_that_ssh_uses() {
        for (port, alias, name) in
            [("22", None, "web"), ("2222", None, "[web]:2222"), ("2222", Some("shop"), "shop")]
        {
            let settings = [
                ("hostname", "web"),
                ("port", port),
                ("stricthostkeychecking", "ask"),
                ("userknownhostsfile", "/Users/A B/known_hosts /other"),
            ];
            let settings = settings.into_iter().chain(alias.map(|alias| ("hostkeyalias", alias)));
            let settings = settings.map(|(key, value)| (key.into(), value.into())).collect();
            let found = KnownHosts::of(&settings).unwrap();
            assert_eq!(found.name, name);
            assert_eq!(found.files, ["/Users/A B/known_hosts", "/other"].map(PathBuf::from));
        }
    }

    #[test]
    fn the_fingerprint_is_found_in_the_prompts_of_old_and_new_clients() {
        for text in ["key fingerprint is SHA256:a+/b.\nAre", "key fingerprint is: SHA256:a+/b\n"] {
            assert_eq!(fingerprint_in(text).as_deref(), Some("SHA256:a+/b"));
        }
    }
}
