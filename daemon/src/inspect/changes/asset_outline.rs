//! What the person is told about the assets that an undo would restore.

use ssh_mcp_classify::{Class, Role};

use crate::inspect::Reader;
use crate::plan::{AssetVerdict, Outline, Risk, SavedAsset, SavedChange};

impl Reader {
    /// Adds the assets of these checkpoints, or only the `chosen` if anything is.
    pub(super) async fn outline_assets(
        &self,
        outline: &mut Outline,
        changes: &[SavedChange],
        chosen: &[String],
    ) -> anyhow::Result<()> {
        // Only the latest checkpoint of an asset can be judged beforehand, and the earliest has the last word.
        let mut all: Vec<(SavedAsset, AssetVerdict, &SavedChange)> = Vec::new();
        for saved in changes {
            let Some(kind) = saved.kind else { continue };
            for asset in self.for_store_of(saved).saved_assets(saved, kind).await? {
                if !chosen.is_empty() && !chosen.contains(&asset.key()) {
                    continue;
                }
                match all.iter_mut().find(|(later, ..)| later.key() == asset.key()) {
                    Some((later, verdict, _)) if !kind.holds_data() => {
                        later.was = asset.was;
                        if *verdict == AssetVerdict::Back {
                            *verdict = AssetVerdict::Due;
                        }
                    }
                    _ => all.push((asset.clone(), asset.verdict(), saved)),
                }
            }
        }
        all.sort_by_key(|(asset, ..)| asset.kind.role == Role::Reload);
        for (asset, verdict, saved) in all {
            self.add_asset(outline, &asset, verdict, saved);
        }
        Ok(())
    }

    fn add_asset(
        &self,
        outline: &mut Outline,
        asset: &SavedAsset,
        verdict: AssetVerdict,
        saved: &SavedChange,
    ) {
        let (label, role) = (asset.label(), asset.kind.role);
        let (line, must_ask) = match &verdict {
            AssetVerdict::Back => return,
            AssetVerdict::Left(reason) => {
                return outline.asset_lines.push(format!("leaves {label}: {reason}"));
            }
            AssetVerdict::Due => {
                let asks = role == Role::Database && self.asks_before_a_loss();
                (asset.action(), asks.then(|| format!("it restores {label}")))
            }
            AssetVerdict::LosesWrites => (
                format!(
                    "{}, which LOSES ALL LATER WRITES. What is there now is saved first",
                    asset.action()
                ),
                self.asks_before_a_loss()
                    .then(|| format!("restoring {label} loses what was written since")),
            ),
            AssetVerdict::ChangedSince => (
                format!("{}, though it has CHANGED SINCE", asset.action()),
                Some(format!("{label} has changed since")),
            ),
        };
        let may_still_run = asset.became.is_empty() && asset.kind.holds_data();
        let must_ask = may_still_run
            .then(|| format!("the command that changes {label} may still be running"))
            .or(must_ask);
        let stops = role == Role::Unit && !asset.was_active();
        let class =
            if stops || verdict != AssetVerdict::Due { Class::Destructive } else { Class::Change };
        outline
            .risks
            .push(Risk { is_risky: true, ..Risk::new(class, saved.run_as, asset.action()) });
        if role == Role::Unit {
            outline.login_paths.push(format!("/etc/systemd/system/{}", asset.name));
        }
        outline.agreed_assets.extend((verdict != AssetVerdict::Due).then(|| asset.key()));
        outline.asset_lines.push(line);
        outline.must_ask = must_ask.or(outline.must_ask.take());
    }
}
