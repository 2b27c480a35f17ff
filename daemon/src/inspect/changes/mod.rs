//! Reading the changes that are saved on a host. `store.sh` describes their format.

mod room;

use anyhow::{bail, ensure};
use ssh_mcp_host::reading;

pub use self::room::{
    SavingObstacle, command_records, find_obstacle, has_paths_to_save, with_limits,
};
use super::preview::unified_diff;
use super::{Elevator, ReadScript, Reader};
use crate::audit::entry::{Entry, SavedBy};
use crate::plan::{RunAs, SavedChange, SavedPath};
use crate::ssh::Section;

const FORMAT: u32 = 1;

impl Reader {
    /// All changes in this reader's store, without their paths.
    async fn list_changes(&self) -> anyhow::Result<Vec<SavedChange>> {
        let sections = self.look_at_store("").await?;
        let changes = sections.iter().filter_map(|section| parse_change(section, self.run_as));
        Ok(changes.collect())
    }

    /// The login's changes, and with `sudo` root's too, the latest first.
    pub async fn all_changes(&self, sudo: bool) -> anyhow::Result<Vec<SavedChange>> {
        let mut changes = Vec::new();
        for store in self.stores(sudo).await? {
            changes.extend(store.list_changes().await?);
        }
        changes.sort_by_key(|change| -change.made_at_ms);
        Ok(changes)
    }

    /// The same for a read that the gate has let through, which has root's if it runs as root.
    pub async fn list_all_changes(&self) -> anyhow::Result<Vec<SavedChange>> {
        self.all_changes(self.run_as.is_root()).await
    }

    /// What the stores hold of a change, the later part first. It is empty if the audit log shows
    /// that the change was made on other hosts only.
    pub async fn change_to_undo(&self, id: &str, sudo: bool) -> anyhow::Result<Vec<SavedChange>> {
        let logged = self.access.record.lines_of_change(id).await;
        let host = Some(self.access.profile.login.to_string());
        let here: Vec<&Entry> = logged.iter().filter(|entry| entry.host == host).collect();
        let was_saved_by = |who: SavedBy| here.iter().any(|entry| entry.saved_by == Some(who));
        ensure!(
            sudo || !was_saved_by(SavedBy::Root),
            "change {id} was made as root; repeat with sudo: true. Nothing was touched"
        );
        let mut parts = Vec::new();
        for store in self.stores(sudo).await? {
            parts.extend(store.saved_change(id).await?);
        }
        if parts.is_empty() && logged.is_empty() {
            let advice = if sudo { "" } else { ", and with sudo: true also root's" };
            bail!("change {id} is unknown here; with no id, ssh_undo lists the changes{advice}");
        } else if parts.is_empty() && was_saved_by(SavedBy::Nobody) {
            bail!("change {id} ran on this host without being saved, so it cannot be undone here");
        } else if parts.is_empty() && !here.is_empty() {
            bail!("change {id} has expired or was purged, so it cannot be undone");
        }
        let was_saved = !parts.is_empty();
        parts.retain(|part| !part.is_undone);
        ensure!(!was_saved || !parts.is_empty(), "change {id} has already been undone");
        for SavedPath { path, .. } in parts.iter().flat_map(|part| &part.paths) {
            self.check_tree(path, path)?;
        }
        parts.sort_by_key(|part| -part.made_at_ms);
        Ok(parts)
    }

    /// This is the one look as root that needs no approval first: the person could not be told what
    /// an undo does without it. It reads root's own store and the paths that are listed there.
    async fn stores(&self, sudo: bool) -> anyhow::Result<Vec<Self>> {
        let mut stores = vec![self.as_login()];
        if sudo && self.facts().await?.elevator != Elevator::AlreadyRoot {
            let is_read_only = self.access.policies.iter().any(|policy| policy.read_only);
            ensure!(!is_read_only || self.run_as.is_root(), "this profile is read-only");
            stores.push(self.access.reader(RunAs::Root));
        }
        Ok(stores)
    }

    async fn look_at_store(&self, id: &str) -> anyhow::Result<Vec<Section>> {
        let script = ReadScript::new(reading::CHANGES);
        let output = self.query(&script.set("id", id)).await?;
        if output.find("end").is_none() {
            return Err(output.failure());
        }
        Ok(output.sections)
    }

    async fn saved_change(&self, id: &str) -> anyhow::Result<Option<SavedChange>> {
        let sections = self.look_at_store(id).await?;
        let Some(head) = sections.iter().find(|section| section.kind() == "change") else {
            return Ok(None);
        };
        let damaged =
            || anyhow::anyhow!("what was saved of change {id} is damaged, so nothing was touched");
        match head.word(1) {
            Some(FORMAT) => {}
            Some(later) if later > FORMAT => {
                bail!("change {id} was saved by a later version of ssh-mcp; undo it with that one")
            }
            _ => return Err(damaged()),
        }
        let mut change = parse_change(head, self.run_as).ok_or_else(damaged)?;
        for group in sections.chunk_by(|_, next| matches!(next.kind(), "now" | "was")) {
            match group[0].kind() {
                "entry" => change.paths.push(parse_path(group).ok_or_else(damaged)?),
                "seen" => change.seen = group[0].text().trim_end_matches('\n').to_owned(),
                _ => {}
            }
        }
        if change.paths.is_empty() && !change.is_undone {
            return Err(damaged());
        }
        Ok(Some(change))
    }
}

fn parse_change(section: &Section, run_as: RunAs) -> Option<SavedChange> {
    if section.kind() != "change" {
        return None;
    }
    Some(SavedChange {
        id: section.word(2)?,
        run_as,
        made_at_ms: section.word(3)?,
        summary: section.text().into_owned(),
        bytes: section.word::<u64>(4)?.saturating_mul(1024),
        is_undone: section.word::<String>(0)? == "undone",
        paths: Vec::new(),
        seen: String::new(),
    })
}

/// `group` is an `entry`, and then its `now` and `was` as far as they are short files.
fn parse_path(group: &[Section]) -> Option<SavedPath> {
    let [entry, contents @ ..] = group else { return None };
    let was_there = match entry.word::<String>(0)?.as_str() {
        "saved" => true,
        "absent" => false,
        _ => return None,
    };
    let text = |section: &Section| String::from_utf8(section.data.clone()).ok();
    let mut diff = None;
    if let [now, was] = contents
        && let (Some(now), Some(was)) = (text(now), text(was))
        && !(now.contains('\0') || was.contains('\0') || now == was)
    {
        diff = Some(unified_diff(&now, &was));
    }
    Some(SavedPath {
        path: Some(entry.text().into_owned()).filter(|path| path.len() > 1)?,
        was_there,
        now: entry.word(1)?,
        has_changed_since: entry.word::<String>(2)? == "changed",
        diff,
    })
}
