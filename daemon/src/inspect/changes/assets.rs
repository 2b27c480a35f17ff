//! What the programs that save and restore assets are told, and what they answer.

use anyhow::bail;
use itertools::Itertools;
use ssh_mcp_classify::{Asset, AssetChange, Kind, Place, Route};
use ssh_mcp_host::{KINDS, kinds, reading};
use ssh_mcp_undo::LoadError;

use super::{SavingObstacle, with_limits};
use crate::call::Unsaved;
use crate::inspect::{HostAccess, ReadScript, Reader};
use crate::plan::{SavedAsset, SavedChange};
use crate::ssh::{Script, ScriptKind, Section};
use crate::support::quote::quote;
use crate::support::wording::size;

/// A large database must not be dumped for each row that is added to it.
const ADDITION_KB: u64 = 64 << 10;

/// What the marks of `lib/assets.sh` say about the assets of one route.
#[derive(Default)]
pub struct AssetReport {
    pub kept: Vec<KeptAsset>,
    /// The names of those that were dropped again, since they have not changed.
    pub unchanged: Vec<String>,
    pub unsaved: Option<Unsaved>,
}

pub struct KeptAsset {
    pub name: String,
    pub kb: u64,
    pub is_absent: bool,
    pub remark: String,
}

/// Gives a script the inputs of `lib/assets.sh`.
pub fn with_kind<Use: ScriptKind>(
    script: Script<Use>,
    kind: Kind,
    access: &HostAccess,
) -> Script<Use> {
    let functions = KINDS.iter().find(|(name, _)| *name == kind.name).map(|(_, own)| own.text);
    script
        .set("route_functions", kinds::ROUTE.text)
        .set_optional("kind_functions", functions)
        .set_optional("login", access.host.known_facts().map(|facts| facts.uid.clone()))
}

/// The same, with the way to the asset.
pub fn with_asset<Use: ScriptKind>(
    script: Script<Use>,
    asset: &Asset,
    access: &HostAccess,
) -> Script<Use> {
    let Route { earlier, earlier_user, user, text, .. } = &asset.route;
    let [user, earlier_user] =
        [user, earlier_user].map(|user| quote(user.as_deref().unwrap_or_default()));
    let (earlier, route) = (quote(earlier), quote(text));
    with_kind(script, asset.kind, access)
        .set(
            "way",
            format!("user={user} earlier_user={earlier_user} earlier={earlier} route={route}"),
        )
        .set_optional("limit_kb", (asset.change == AssetChange::Addition).then_some(ADDITION_KB))
}

impl AssetReport {
    pub fn read(place: &Place, asset: &Asset, sections: &[Section]) -> Self {
        let mut report = Self::default();
        let mut gaps = Vec::new();
        for (stage, rest) in sections
            .iter()
            .filter_map(|section| section.label.strip_prefix("saving ")?.split_once(' '))
        {
            let fields = rest.split('\t').map(str::trim).collect_vec();
            match (stage, &fields[..]) {
                ("named", [start, remark @ ..]) => {
                    report.kept.extend(KeptAsset::parse(start, &remark.join(" ")))
                }
                ("same", [name]) => report.unchanged.push((*name).to_owned()),
                ("gap", [_, "gap", clause]) => gaps.push((*clause).to_owned()),
                ("gap", [name, obstacle, said @ ..]) => {
                    gaps.push(format!("{name}: {}", reason(asset, obstacle, &said.join(" "))));
                }
                ("missed", [start, said @ ..]) => {
                    let reason = reason(asset, start.trim_start_matches("0 "), &said.join(" "));
                    report.unsaved = Some(Unsaved { reason, ..SavingObstacle::Failed.at(place) });
                }
                _ => {}
            }
        }
        if report.unsaved.is_none() && !gaps.is_empty() {
            let reason = gaps.iter().unique().take(5).join("; ");
            report.unsaved =
                Some(Unsaved { reason, is_partly_saved: true, ..SavingObstacle::Failed.at(place) });
        }
        report
    }
}

fn reason(asset: &Asset, obstacle: &str, said: &str) -> String {
    match obstacle.parse().unwrap_or(SavingObstacle::Failed) {
        SavingObstacle::Large if asset.change == AssetChange::Addition => {
            "it is only added to, and has over 64 MiB or what is left of the budget".to_owned()
        }
        SavingObstacle::Unable if !said.is_empty() => said.to_owned(),
        obstacle if said.is_empty() => obstacle.to_string(),
        obstacle => format!("{obstacle}: {said}"),
    }
}

impl KeptAsset {
    fn parse(start: &str, remark: &str) -> Option<Self> {
        let (kb, state, name) = start.splitn(3, ' ').collect_tuple()?;
        let (name, remark) = (name.to_owned(), remark.to_owned());
        Some(Self { name, kb: kb.parse().ok()?, is_absent: state == "absent", remark })
    }

    /// Continues "Saved: ".
    pub fn describe(&self, kind: Kind) -> String {
        let details = [
            self.is_absent.then(|| "there is none yet".to_owned()),
            (self.kb >= 1024).then(|| size(self.kb * 1024)),
            Some(self.remark.clone()).filter(|remark| !remark.is_empty()),
        ];
        match details.into_iter().flatten().join(", ") {
            details if details.is_empty() => kind.label(&self.name),
            details => format!("{} ({details})", kind.label(&self.name)),
        }
    }
}

impl Reader {
    /// `taken_kb` is what the same call saves before it.
    pub(super) async fn survey_asset(
        &self,
        place: &Place,
        asset: &Asset,
        taken_kb: u64,
    ) -> anyhow::Result<AssetReport> {
        let script = with_limits(ReadScript::new(reading::ASSET_SURVEY), &self.access, self.run_as);
        let script = with_asset(script, asset, &self.access).set("taken_kb", taken_kb).apart();
        Ok(AssetReport::read(place, asset, &self.query(&script).await?.sections))
    }

    /// The assets of a checkpoint in this reader's store that are not back yet.
    pub async fn saved_assets(
        &self,
        saved: &SavedChange,
        kind: Kind,
    ) -> anyhow::Result<Vec<SavedAsset>> {
        let script = with_kind(ReadScript::new(reading::ASSET_STATES), kind, &self.access);
        let output = self.query(&script.set("checkpoint_name", &saved.name).apart()).await?;
        if output.find("gone").is_some() {
            bail!(LoadError::Gone);
        } else if output.find("end").is_none() {
            bail!(LoadError::Damaged);
        }
        let parse = |section: &Section| {
            let text = section.text();
            let (name, was, became, now, copy) = text.lines().map(str::to_owned).collect_tuple()?;
            let now = if section.kind() == "asset" { Ok(now) } else { Err(now) };
            Some(SavedAsset { kind, number: section.word(0)?, name, was, became, now, copy })
        };
        let assets = output.sections.iter().filter(|section| section.kind() != "end");
        Ok(assets.map(parse).collect::<Option<_>>().ok_or(LoadError::Damaged)?)
    }
}
