//! `ssh_download`.

use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use async_trait::async_trait;
use ssh_mcp_protocol::tools::files::Download;

use super::{report, transfer_timeout};
use crate::inspect::Reader;
use crate::inspect::files::download_script;
use crate::inspect::local::{Access, Bounds, mount_inside};
use crate::plan::{DownloadStep, Exclude, Existing, Incoming, RunAs, Step};
use crate::report::Report;
use crate::run::outcome::Outcome;
use crate::support::threads::off_thread;
use crate::tools::Tool;

/// The local path that a download goes to.
struct Destination {
    path: PathBuf,
    existing: Existing,
    /// Replacing it would take the session's directory, the home or the temporary directory with it.
    is_vital: bool,
    concern: Option<String>,
}

#[async_trait]
impl Tool for Download {
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step> {
        let timeout = transfer_timeout(self.timeout)?;
        let reader = host.clone();
        let given = local_path(self, host);
        let to = off_thread(move || look_at_destination(&reader, &given)).await?;
        let found_earlier = host.memory(|memory| memory.download_concerns.get(&to.path).cloned());
        let mut must_ask = found_earlier.or(to.concern);
        if to.existing == Existing::File && host.mask().detects() && host.asks_before_a_loss() {
            must_ask.get_or_insert_with(|| format!("overwrites {}", to.path.display()));
        }
        // One question is enough, so it covers what only the download itself could show.
        if let Some(reason) = must_ask.as_mut().filter(|_| host.mask().detects()) {
            *reason += "; the agent can read any secret in it unmasked";
        }
        let step = DownloadStep {
            from: host.path(&self.remote_path).await?,
            to: to.path,
            replaces: to.existing,
            allows_directory: self.recursive != Some(false),
            exclude: Exclude::parse(self.exclude.as_deref().unwrap_or_default())?,
            run_as: RunAs::from_sudo(self.sudo),
            verify: self.verify,
            timeout,
            must_ask,
        };
        if step.replaces == Existing::Directory {
            // The person is not asked about replacing a directory if the call is bound to fail.
            let seen = host.query(&download_script(host, &step.from)).await?;
            step.check_kind(if seen.find("file").is_some() {
                Incoming::File
            } else {
                Incoming::Directory
            })?;
            ensure!(
                !to.is_vital,
                "a download would replace all of {}; name a new directory inside it",
                step.to.display()
            );
        }
        Ok(Step::Download(step))
    }

    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report> {
        report::of("Downloaded", outcome)
    }
}

/// In a fleet, each host's copy goes into a folder of its own under `local_path`.
fn local_path(call: &Download, host: &Reader) -> String {
    if !host.call().in_fleet {
        return call.local_path.clone();
    }
    let name = Path::new(&call.remote_path).file_name().filter(|name| *name != "~");
    let folder = Path::new(&call.local_path).join(folder(host.profile_name()));
    folder.join(name.unwrap_or("files".as_ref())).to_string_lossy().into_owned()
}

/// A name that is one path component, and differs whenever the profile's does.
fn folder(profile: &str) -> String {
    let name = profile.replace('%', "%25").replace('/', "%2F");
    if name.is_empty() || name.starts_with(['.', '~']) { format!("%{name}") } else { name }
}

fn look_at_destination(host: &Reader, given: &str) -> anyhow::Result<Destination> {
    let bounds = Bounds::of(host);
    let path = bounds.resolve(given)?;
    let existing = match path.metadata() {
        Err(_) => Existing::Nothing,
        Ok(found) if found.is_dir() => Existing::Directory,
        Ok(found) if !found.is_file() => bail!("{} is a device, pipe or socket", path.display()),
        Ok(_) if host.call().session.downloads.lock().has(&path) => Existing::OwnFile,
        Ok(_) => Existing::File,
    };
    let is_vital = bounds.is_vital(&path);
    if existing == Existing::Directory
        && !is_vital
        && let Some(mount) = mount_inside(&path)
    {
        bail!(
            "a filesystem is mounted at {}, which replacing the directory would empty",
            mount.display()
        );
    }
    Ok(Destination { existing, is_vital, concern: bounds.concern(&path, Access::Write), path })
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn a_profile_name_cannot_leave_its_folder_or_share_one() {
        let folders = ["web", "..", ".", "", "a/b", "a%2Fb", "~", "/", "%.."].map(folder);
        assert_eq!(folders.iter().collect::<HashSet<_>>().len(), folders.len());
        for name in folders {
            assert_eq!(Path::new(&name).file_name(), Some(name.as_ref()));
        }
    }
}
