//! `ssh_upload`.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, ensure};
use async_trait::async_trait;
use ssh_mcp_protocol::tools::files::Upload;

use super::{parse_mode, parse_owner, report, transfer_timeout};
use crate::inspect::Reader;
use crate::inspect::files::{keep_differing, plan_write};
use crate::inspect::local::{self, Access, Bounds};
use crate::plan::{Content, Exclude, LocalListing, RunAs, Step, WriteOptions, WriteStep};
use crate::report::Report;
use crate::run::outcome::Outcome;
use crate::support::threads::off_thread;
use crate::tools::Tool;

#[async_trait]
impl Tool for Upload {
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step> {
        let timeout = transfer_timeout(self.timeout)?;
        let exclude = Exclude::parse(self.exclude.as_deref().unwrap_or_default())?;
        let mut options = WriteOptions {
            mode: parse_mode(self.mode.as_deref())?,
            owner: parse_owner(self.owner.as_deref())?,
            run_as: RunAs::from_sudo(self.sudo),
            verify: self.verify,
            overwrite: self.overwrite,
            exclude: exclude.clone(),
            ..WriteOptions::default()
        };
        let reader = host.clone();
        let given = self.local_path.clone();
        let (mut listing, bounds) =
            off_thread(move || list_source(Bounds::of(&reader), &given, &exclude)).await?;
        let whole = listing.clone();
        let finding_concern = off_thread(move || reason_to_ask(&bounds, &whole));
        if listing.is_tree() {
            ensure!(
                self.recursive != Some(false),
                "{} is a directory, and recursive is false",
                listing.root.display()
            );
        }
        if self.merge && listing.is_tree() {
            ensure!(
                self.overwrite,
                "merge writes over files that differ, so it does not go with overwrite: false"
            );
            options.merges = true;
        }
        // A file that the host has now may be gone or different once the earlier steps have run.
        let must_ask = if options.merges && !host.follows_a_change() {
            let path = host.path(&self.remote_path).await?;
            let comparing = keep_differing(host, listing, &path, &options);
            let (differing, concern) = tokio::join!(comparing, finding_concern);
            listing = Arc::new(differing?);
            concern
        } else {
            finding_concern.await
        };
        let mut remote_path = self.remote_path.clone();
        if remote_path.ends_with('/') && !listing.is_tree() {
            let name = Path::new(&self.local_path).file_name().unwrap_or_default();
            remote_path += &name.to_string_lossy();
        }
        let file = plan_write(host, &remote_path, Content::Local(listing), options).await?;
        Ok(Step::Write(WriteStep { timeout, must_ask, ..WriteStep::of(vec![file]) }))
    }

    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report> {
        report::of("Uploaded to", outcome)
    }
}

fn list_source(
    bounds: Bounds,
    given: &str,
    exclude: &Exclude,
) -> anyhow::Result<(Arc<LocalListing>, Bounds)> {
    let root = bounds.resolve(given)?;
    ensure!(root.exists(), "{} does not exist on this machine", root.display());
    let listing =
        local::list(&root, exclude).with_context(|| format!("cannot send {}", root.display()))?;
    Ok((Arc::new(listing), bounds))
}

fn reason_to_ask(bounds: &Bounds, listing: &LocalListing) -> Option<String> {
    let mut paths = vec![listing.root.clone()];
    paths.extend(listing.link_targets.iter().cloned());
    paths.extend(listing.files().map(|file| listing.path_of(file)));
    paths.iter().find_map(|path| bounds.concern(path, Access::Read))
}
