//! `ssh_undo`.

use std::fmt::Write;

use anyhow::ensure;
use async_trait::async_trait;
use itertools::Itertools;
use ssh_mcp_classify::Kind;
use ssh_mcp_protocol::text::printable;
use ssh_mcp_protocol::tools::undo::{ListedChange, Undo, UndoResult};

use super::Tool;
use crate::inspect::Reader;
use crate::plan::{RunAs, SavedChange, Step, UndoStep};
use crate::report::Report;
use crate::run::outcome::{Outcome, Restored, UndoOutcome};
use crate::support::wording::{count, size};

const MAX_LISTED: usize = 100;
const MAX_NAMED_PATHS: usize = 20;
const MAX_PATHS_IN_FIELDS: usize = 1000;

#[async_trait]
impl Tool for Undo {
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step> {
        let id = self.id.as_deref().map(str::trim).filter(|id| !id.is_empty());
        ensure!(
            id.is_none_or(
                |id| id.len() <= 32 && id.bytes().all(|byte| byte.is_ascii_alphanumeric())
            ),
            "bad argument `id`: it must be a change_id; with no id, ssh_undo lists them"
        );
        ensure!(
            self.paths.is_empty() || (id.is_some() && !self.purge),
            "bad argument `paths`: it needs an `id`, and cannot go with `purge`"
        );
        let step = match id {
            _ if self.purge => {
                let mut changes = host.all_changes(self.sudo).await?;
                changes.retain(|change| id.is_none_or(|id| change.id == id));
                ensure!(!changes.is_empty(), "no such change is saved here, so nothing was purged");
                UndoStep { changes, purges: true, ..UndoStep::default() }
            }
            Some(id) => {
                let changes = host.change_to_undo(id, self.sudo).await?;
                let is_asset = |text: &String| {
                    text.split_once(':').is_some_and(|(kind, _)| Kind::named(kind).is_some())
                };
                let (mut chosen, paths): (Vec<_>, Vec<_>) =
                    self.paths.iter().cloned().partition(is_asset);
                for path in host.paths(&paths).await? {
                    chosen.push(host.real_name(&path).await?);
                }
                let about_packages = host.about_packages(id).await;
                UndoStep { about_packages, ..host.plan_undo(changes, chosen).await? }
            }
            None => {
                return Ok(Step::read("the saved changes".to_owned(), RunAs::from_sudo(self.sudo)));
            }
        };
        Ok(Step::Undo(UndoStep { asks: self.ask, ..step }))
    }

    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report> {
        match outcome {
            Outcome::Read(host) => Ok(list(&host.all_changes(host.run_as().is_root()).await?)),
            Outcome::Undone(outcome) => Ok(report(outcome)),
            other => Err(other.unexpected()),
        }
    }
}

fn list(changes: &[SavedChange]) -> Report {
    let mut text = match changes.len() {
        0 => "No changes are saved. With sudo: true, root's are listed too, and with container, a container's.\n".to_owned(),
        total if total > MAX_LISTED => format!("The latest {MAX_LISTED} of {total} changes:\n"),
        _ => String::new(),
    };
    let mut listed = Vec::new();
    for change in changes.iter().take(MAX_LISTED) {
        let SavedChange { id, summary, bytes, .. } = change.clone();
        let made_at = change.made_at_ms / 1000;
        let time = jiff::Timestamp::from_second(made_at).unwrap_or_default();
        let state = if change.is_undone { "undone".to_owned() } else { size(bytes) };
        let user = if change.run_as.is_root() { ", sudo" } else { "" };
        let _ = writeln!(text, "{id}  {time}  ({state}{user})  {}", printable(&summary));
        let (sudo, undone) = (change.run_as.is_root(), change.is_undone);
        listed.push(ListedChange { id, made_at, summary, bytes, sudo, undone });
    }
    Report::new(text).with_fields(&UndoResult { changes: Some(listed), ..UndoResult::default() })
}

pub fn report(outcome: UndoOutcome) -> Report {
    let restored = match outcome {
        UndoOutcome::Restored(restored) => restored,
        UndoOutcome::Purged { purged, left } => {
            let rest = if left > 0 { format!(", but not {left} more") } else { String::new() };
            let text = format!("Purged {}{rest}.", count(purged as u64, "saved change"));
            return Report::new(text).error_if(left > 0).with_fields(&UndoResult::default());
        }
    };
    let mut text = opening(&restored);
    let is_error = !restored.is_whole();
    let Restored { mut undone, mut left, assets, remarks, can_be_asked, error, .. } = restored;
    let (assets_undone, assets_left): (Vec<_>, Vec<_>) =
        assets.into_iter().partition(|one| one.undone);
    let (undone_count, left_count) =
        (restored.undone_count + assets_undone.len(), restored.left_count + assets_left.len());
    undone.splice(..0, assets_undone);
    left.splice(..0, assets_left);
    if let Some(error) = error {
        let _ = writeln!(text, "✗ {error:#}");
    }
    // A path that is back with a remark comes before those with none.
    let remarkable_first = undone.iter().sorted_by_key(|one| one.reason.is_none());
    for one in left.iter().take(MAX_NAMED_PATHS).chain(remarkable_first.take(MAX_NAMED_PATHS)) {
        let mark = if one.undone { "✓" } else { "✗" };
        let reason = one.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        let _ = writeln!(text, "{}", printable(&format!("{mark} {}{reason}", one.path)));
    }
    if left.len().max(undone.len()) > MAX_NAMED_PATHS {
        let _ = writeln!(text, "Only the first {MAX_NAMED_PATHS} of each are named.");
    }
    for remark in remarks {
        let _ = writeln!(text, "{remark}");
    }
    if can_be_asked {
        text += "To have the person agree to files that have changed or are open, undo again, or name them in `paths`.\n";
    }
    let paths = left.into_iter().chain(undone).take(MAX_PATHS_IN_FIELDS).collect();
    let fields = UndoResult { changes: None, paths, undone: undone_count, left: left_count };
    Report::new(text).error_if(is_error).with_fields(&fields)
}

fn opening(restored: &Restored) -> String {
    let assets = restored.assets.iter().filter(|one| one.undone).count();
    let left = restored.left_count + restored.assets.len() - assets;
    let paths = count(restored.undone_count as u64, "path");
    let undone = match (restored.undone_count, assets) {
        (_, 0) => paths,
        (0, 1) => restored.assets.iter().filter(|one| one.undone).map(|one| &one.path).join(""),
        (0, _) => count(assets as u64, "thing"),
        _ => format!("{paths} and {}", count(assets as u64, "other thing")),
    };
    let reloads = match &restored.repeated[..] {
        [] if restored.undone_count == 0 && assets > 0 => String::new(),
        [] => " No service was reloaded.".to_owned(),
        commands => format!(" Then this ran again: {}.", commands.join("; ")),
    };
    match (restored.undone_count + assets, left) {
        _ if restored.is_empty() && restored.repeated.is_empty() => {
            "The change saved nothing on this host, so nothing was done.\n".to_owned()
        }
        _ if restored.is_whole() && assets == 0 => format!("Undone at {undone}.{reloads}\n"),
        _ if restored.is_whole() => format!("Undone: {undone}.{reloads}\n"),
        (0, 0) => "Error: nothing was undone.\n".to_owned(),
        (0, _) => format!("Error: nothing was undone, and {left} left.\n"),
        (_, 0) => format!("Error: only {undone} could be undone.\n"),
        _ => format!("Error: only {undone} could be undone, and {left} left.\n"),
    }
}
