//! `ssh_undo`.

use std::fmt::Write;

use anyhow::ensure;
use async_trait::async_trait;
use ssh_mcp_protocol::text::printable;
use ssh_mcp_protocol::tools::undo::{ListedChange, Undo, UndoResult, UndonePath};

use super::Tool;
use crate::inspect::Reader;
use crate::plan::{RunAs, SavedChange, Step, UndoStep};
use crate::report::Report;
use crate::run::outcome::{Outcome, UndoOutcome};
use crate::support::wording::{count, size};

const MAX_LISTED: usize = 100;
const MAX_NAMED_PATHS: usize = 20;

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
        let changes = match id {
            _ if self.purge => {
                let mut changes = host.all_changes(self.sudo).await?;
                changes.retain(|change| id.is_none_or(|id| change.id == id));
                ensure!(!changes.is_empty(), "no such change is saved here, so nothing was purged");
                changes
            }
            Some(id) => host.change_to_undo(id, self.sudo).await?,
            None => {
                return Ok(Step::read("the saved changes".to_owned(), RunAs::from_sudo(self.sudo)));
            }
        };
        let home = host.facts().await?.home.clone();
        Ok(Step::Undo(UndoStep { changes, purges: self.purge, asks: self.ask, home }))
    }

    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report> {
        match outcome {
            Outcome::Read(host) => Ok(list(&host.list_all_changes().await?)),
            Outcome::Undone(outcome) => Ok(report(outcome)),
            other => Err(other.unexpected()),
        }
    }
}

fn list(changes: &[SavedChange]) -> Report {
    let mut text = match changes.len() {
        0 => "No changes are saved. With sudo: true, root's are listed too.\n".to_owned(),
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
    Report::new(text).with_fields(&UndoResult { changes: Some(listed), paths: Vec::new() })
}

pub fn report(outcome: UndoOutcome) -> Report {
    let (paths, error) = match outcome {
        UndoOutcome::Restored { paths, error } => (paths, error),
        UndoOutcome::Purged { purged, left } => {
            let rest = if left > 0 { format!(", but not {left} more") } else { String::new() };
            let text = format!("Purged {}{rest}.", count(purged as u64, "saved change"));
            return Report::new(text).error_if(left > 0).with_fields(&UndoResult::default());
        }
    };
    let (undone, failed): (Vec<&UndonePath>, Vec<&UndonePath>) =
        paths.iter().partition(|path| path.undone);
    let is_error = error.is_some() || !failed.is_empty();
    let mut text = if is_error {
        format!("Error: only {} could be undone.\n", count(undone.len() as u64, "path"))
    } else if paths.is_empty() {
        "The change saved nothing on this host, so nothing was done.\n".to_owned()
    } else {
        format!("Undone at {}. No service was reloaded.\n", count(undone.len() as u64, "path"))
    };
    if let Some(error) = error {
        let _ = writeln!(text, "✗ {error:#}");
    }
    for UndonePath { path, reason, .. } in failed {
        let _ = writeln!(text, "✗ {path}: {}", reason.as_deref().unwrap_or_default());
    }
    for UndonePath { path, .. } in undone.iter().take(MAX_NAMED_PATHS) {
        let _ = writeln!(text, "✓ {path}");
    }
    Report::new(text).error_if(is_error).with_fields(&UndoResult { changes: None, paths })
}
