//! `ssh_file_restore`: an undo of the newest change of one path, answered like a write.

use anyhow::Context;
use async_trait::async_trait;
use ssh_mcp_protocol::tools::files::{Delivery, FileRestore, Placement, Verified};

use super::report;
use crate::inspect::Reader;
use crate::plan::Step;
use crate::report::Report;
use crate::run::outcome::{FilesOutcome, Outcome, Restored, UndoOutcome};
use crate::tools::Tool;

#[async_trait]
impl Tool for FileRestore {
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step> {
        let path = host.path(&self.path).await?;
        // A write goes through a link, and a command may have replaced the link itself.
        let (target, name) = (host.real_path(&path).await?, host.real_name(&path).await?);
        host.check_path(&path, &target)?;
        let mut newest =
            host.last_change_of(&target, self.sudo).await?.map(|change| (change, target.clone()));
        if name != target
            && let Some(of_link) = host.last_change_of(&name, self.sudo).await?
            && newest.as_ref().is_none_or(|(change, _)| change.made_at_ms < of_link.made_at_ms)
        {
            newest = Some((of_link, name));
        }
        let advice = if self.sudo { "" } else { ". What root changed needs sudo: true" };
        let (change, chosen) =
            newest.with_context(|| format!("{path}: no saved version is left{advice}"))?;
        Ok(Step::Undo(host.plan_undo(vec![change], vec![chosen]).await?))
    }

    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report> {
        let Outcome::Undone(UndoOutcome::Restored(restored)) = outcome else {
            return Err(outcome.unexpected());
        };
        let Restored { undone, left, error, last_file, .. } = restored;
        let written = left.is_empty() && error.is_none();
        let first = left.into_iter().chain(undone).next();
        let target = first.as_ref().map_or(&self.path, |first| &first.path).clone();
        let path = if self.path.starts_with('/') { self.path.clone() } else { target.clone() };
        let reason =
            error.map(|error| format!("{error:#}")).or(first.and_then(|first| first.reason));
        let reason = reason.or((written && last_file.is_none()).then(|| {
            "its last change left the content alone; repeat to go further back".to_owned()
        }));
        let bytes = last_file.map(|(bytes, _)| bytes);
        let delivery =
            Delivery { path: path.clone(), written, verified: Verified::Skipped, reason, bytes };
        let placements =
            last_file.filter(|_| written).map(|(_, method)| Placement { path, target, method });
        let files = FilesOutcome { deliveries: vec![delivery], validation: None };
        report::of("Restored", Outcome::Written(files, Vec::from_iter(placements)))
    }
}
