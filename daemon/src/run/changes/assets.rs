//! Putting back the assets of a change, and repeating its reloads once its files are back.

use std::collections::HashSet;

use anyhow::anyhow;
use ssh_mcp_classify::{Kind, Role};
use ssh_mcp_host::changing;

use super::Saver;
use super::store::{Marking, mark_undone, store_of};
use super::tally::{Reach, Tally};
use crate::inspect::changes::with_kind;
use crate::plan::{AssetVerdict, SavedAsset, SavedChange};
use crate::run::ChangeScript;

/// Who wants the assets back.
pub enum Asker {
    /// It has nobody to ask.
    Rollback,
    /// Both lists have the keys of assets. If nothing is chosen, all is.
    Undo { chosen: Vec<String>, agreed: Vec<String> },
}

pub struct AssetUndoing<'a> {
    /// It keeps what is replaced.
    own: &'a Saver,
    asker: Asker,
    /// The checkpoints of reloads, the latest first.
    reloads: Vec<(SavedChange, Kind)>,
    /// The units that were not running before the change.
    stopped: HashSet<String>,
    /// The units that this undo has started since it last put back a file.
    started: HashSet<String>,
}

impl<'a> AssetUndoing<'a> {
    pub fn new(own: &'a Saver, asker: Asker) -> Self {
        Self { own, asker, reloads: Vec::new(), stopped: HashSet::new(), started: HashSet::new() }
    }

    pub fn note_files(&mut self) {
        self.started.clear();
    }

    pub async fn checkpoint(
        &mut self,
        saved: &SavedChange,
        kind: Kind,
        tally: &mut Tally,
    ) -> anyhow::Result<Reach> {
        if kind.role == Role::Reload {
            self.reloads.push((saved.clone(), kind));
            return Ok(Reach::AllOfOurs);
        }
        let mut reach = Reach::Whole;
        for asset in store_of(&self.own.access, saved).saved_assets(saved, kind).await? {
            if matches!(&self.asker, Asker::Undo { chosen, .. } if !chosen.is_empty() && !chosen.contains(&asset.key()))
            {
                reach = Reach::AllOfOurs;
                continue;
            }
            let result = match asset.verdict() {
                AssetVerdict::Back => Ok(()),
                verdict => match self.obstacle(&asset, verdict) {
                    Some(reason) => Err(reason),
                    None => self.restore(saved, &asset).await?,
                },
            };
            if kind.role == Role::Unit && asset.was_active() {
                self.stopped.remove(&asset.name);
            } else if kind.role == Role::Unit {
                self.stopped.insert(asset.name.clone());
            }
            if result.is_err() {
                reach = Reach::AllOfOurs;
            }
            tally.count_asset(asset.label(), result);
        }
        if reach == Reach::Whole {
            mark_undone(self.own, saved, Marking::Whole, String::new()).await?;
        }
        Ok(reach)
    }

    fn obstacle(&self, asset: &SavedAsset, verdict: AssetVerdict) -> Option<String> {
        let reason = match (&self.asker, verdict) {
            (_, AssetVerdict::Left(reason)) => return Some(with_copy(reason, asset)),
            (Asker::Rollback, _) if asset.kind.role == Role::Database => {
                "a rollback never restores a database"
            }
            (_, AssetVerdict::Due | AssetVerdict::Back) => return None,
            (Asker::Undo { agreed, .. }, _) if agreed.contains(&asset.key()) => return None,
            // It has most likely crashed.
            (Asker::Rollback, _) if asset.kind.role == Role::Unit => return None,
            (_, AssetVerdict::LosesWrites) => "restoring it would lose what was written since",
            (_, AssetVerdict::ChangedSince) => "it has changed since",
        };
        Some(reason.to_owned())
    }

    /// Gives what the host said if it failed.
    async fn restore(
        &mut self,
        saved: &SavedChange,
        asset: &SavedAsset,
    ) -> anyhow::Result<Result<(), String>> {
        let (own, role) = (self.own, asset.kind.role);
        if matches!(role, Role::Unit | Role::Reload) {
            own.effects.expect_more(&own.access, saved.run_as).await;
        }
        own.access.call.say(format!("Undoing: {}", asset.action()));
        let id = own.add_asset_checkpoint(asset.kind, saved.run_as);
        let script = own.with_inputs(ChangeScript::new(changing::PUT_BACK_ASSET), Some(id));
        let script = with_kind(script, asset.kind, &own.access)
            .set("has_content", asset.kind.has_content())
            .set("undoing", &saved.name)
            .set("asset", asset.number)
            .set_optional("now", asset.now.as_ref().ok());
        let output = own.run_apart(script, saved.run_as).await?;
        own.note(id, &output.sections);
        if asset.verdict() == AssetVerdict::LosesWrites {
            let kept = format!("what {} held before this undo is saved", asset.label());
            own.so_far.lock().checkpoints[id.0].happened.push(kept);
        }
        if output.find("restored").is_some() {
            let was_stopped = asset.now.as_ref().is_ok_and(|now| now.starts_with("inactive"));
            self.started.extend((role == Role::Unit && was_stopped).then(|| asset.name.clone()));
            Ok(Ok(()))
        } else if let Some(complaint) = output.find("unrestored") {
            Ok(Err(with_copy(
                complaint.text().trim().trim_start_matches("error: ").to_owned(),
                asset,
            )))
        } else if output.find("gone").or(output.find("failed")).is_some() {
            Err(anyhow!("another undo of this change is under way"))
        } else {
            Err(output.failure().context("the undo did not reach its end; repeat it"))
        }
    }

    pub fn has_reloads(&self) -> bool {
        let has_chosen = matches!(&self.asker, Asker::Undo { chosen, .. } if !chosen.is_empty());
        !self.reloads.is_empty() && !has_chosen
    }

    /// In the order in which the change ran them, and each only once. Gives the checkpoints that are done.
    pub async fn repeat_reloads(&mut self, tally: &mut Tally) -> anyhow::Result<Vec<String>> {
        let mut done = Vec::new();
        for (saved, kind) in std::mem::take(&mut self.reloads).into_iter().rev() {
            for asset in store_of(&self.own.access, &saved).saved_assets(&saved, kind).await? {
                let unit = asset.was.split_once(' ').map_or("", |(_, unit)| unit);
                let is_settled = self.stopped.contains(unit) || self.started.contains(unit);
                if is_settled || tally.restored.repeated.contains(&asset.name) {
                    continue;
                }
                if let Err(reason) = self.restore(&saved, &asset).await? {
                    tally.count_asset(
                        format!("`{}`", asset.name),
                        Err(format!("it failed: {reason}")),
                    );
                    return Ok(done);
                }
                tally.restored.repeated.push(asset.name);
            }
            mark_undone(self.own, &saved, Marking::Whole, String::new()).await?;
            done.push(saved.name);
        }
        Ok(done)
    }
}

fn with_copy(reason: String, asset: &SavedAsset) -> String {
    if asset.kind.holds_data() && !asset.was.starts_with("absent") {
        format!("{reason}. Its copy is {}", asset.copy)
    } else {
        reason
    }
}
