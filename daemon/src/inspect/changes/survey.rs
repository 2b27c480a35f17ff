//! Asking a host beforehand which places of a plan it could save, and what is in them.

use itertools::Itertools;
use ssh_mcp_classify::{Place, Role, Work};
use ssh_mcp_host::reading;

use super::{Gap, SavingMark, record_of, saved_as, with_limits};
use crate::inbox::messages::Stakes;
use crate::inspect::{Elevator, ReadScript, Reader};
use crate::plan::{RunAs, Safeguards, Step};
use crate::ssh::Variable;
use crate::support::quote::quote_all;
use crate::support::wording::count;

/// The login sees less than root will, so what this calls saved may still fail to be.
pub async fn survey(
    reader: &Reader,
    safeguards: &Safeguards,
    steps: &[Step],
) -> anyhow::Result<Stakes> {
    let groups = safeguards.groups_of_places(steps);
    let mut stakes = safeguards.stakes(steps);
    if groups.is_empty() {
        return Ok(stakes);
    }
    stakes.saved.clear();
    let is_root_login = reader.facts().await?.elevator == Elevator::AlreadyRoot;
    survey_assets(reader, &groups, &mut stakes, is_root_login).await?;
    for keeper in [RunAs::Login, RunAs::Root] {
        let own = groups.iter().filter(|group| saved_as(group) == keeper).flatten();
        let places =
            own.filter(|place| !matches!(place.work, Work::Asset(_))).unique().collect_vec();
        if places.is_empty() {
            continue;
        }
        let looker = if keeper.is_root() { reader.clone() } else { reader.as_login() };
        let for_root = keeper.is_root() && !is_root_login && !looker.run_as.is_root();
        let mut script =
            with_limits(ReadScript::new(reading::SURVEY), &reader.access, looker.run_as)
                .set("for_root", for_root)
                .apart();
        for (index, place) in places.iter().enumerate() {
            script = script.record([record_of(index, place), merged_names(place, steps)].concat());
        }
        for mark in looker.query(&script).await?.sections.iter().filter_map(SavingMark::parse) {
            let (place, unsaved) = match mark {
                SavingMark::Kept { place, files, mut gaps } if place < places.len() => {
                    let is_hidden = for_root && (files == 0 || gaps.contains(&Gap::Closed));
                    gaps.retain(|gap| !for_root || !matches!(gap, Gap::Closed | Gap::Owner));
                    let is_refuted = |one: &crate::call::Unsaved| {
                        one.place == places[place].path.text && !one.is_partly_saved
                    };
                    if !stakes.unsaved.iter().any(is_refuted) {
                        stakes.saved.push(describe(places[place], files, is_hidden));
                    }
                    (place, Gap::all_at(&gaps, places[place]))
                }
                SavingMark::Missed { place, obstacle } if place < places.len() => {
                    (place, Some(obstacle.at(places[place])))
                }
                _ => continue,
            };
            if !stakes.unsaved.iter().any(|known| known.place == places[place].path.text) {
                stakes.unsaved.extend(unsaved);
            }
        }
    }
    stakes.saved = stakes.saved.into_iter().unique().collect();
    Ok(stakes)
}

async fn survey_assets(
    reader: &Reader,
    groups: &[Vec<Place>],
    stakes: &mut Stakes,
    is_root_login: bool,
) -> anyhow::Result<()> {
    let mut taken_kb = 0;
    for place in groups.iter().flatten() {
        let Work::Asset(asset) = &place.work else { continue };
        let known = stakes.unsaved.iter().find(|known| known.place == asset.label);
        // Anybody can look at a unit.
        let lacks_root = asset.privileged
            && !is_root_login
            && !reader.run_as.is_root()
            && asset.kind.role != Role::Unit;
        if known.is_some_and(|known| !known.is_partly_saved) {
            continue;
        } else if lacks_root || asset.route.needs_approval {
            let doubt = if asset.kind.holds_data() { ", or else nothing runs" } else { "" };
            stakes.saved.push(format!("{}{doubt}", asset.label));
            continue;
        }
        let is_known = known.is_some();
        let looker = if asset.privileged { reader.clone() } else { reader.as_login() };
        let report = looker.survey_asset(place, asset, taken_kb).await?;
        taken_kb += report.kept.iter().map(|kept| kept.kb).sum::<u64>();
        // A copy with a gap may not be sound, so it is not called saved.
        if report.unsaved.is_none() || report.kept.len() > 1 {
            stakes.saved.extend(report.kept.iter().map(|kept| kept.describe(asset.kind)));
        }
        stakes.unsaved.extend(report.unsaved.filter(|_| !is_known));
    }
    Ok(())
}

/// What a merge will bring is still on this machine.
fn merged_names(place: &Place, steps: &[Step]) -> Vec<Variable> {
    let mut files = steps.iter().flat_map(|step| match step {
        Step::Write(write) => &write.files[..],
        _ => &[],
    });
    let merge = files.find(|file| file.options.merges && file.place() == *place);
    let Some(tree) = merge.and_then(|file| file.content.tree()) else { return Vec::new() };
    vec![("work", "listed".to_owned()), ("origin", format!("'.' {}", quote_all(tree.names())))]
}

/// Continues "Saved: ". With `is_hidden`, root may find more files there.
fn describe(place: &Place, files: u64, is_hidden: bool) -> String {
    let path = &place.path.text;
    let at_least = if is_hidden { "at least " } else { "" };
    let relation = match place.work {
        Work::Repository { .. } => "of the repository at",
        _ if place.path.glob => "of",
        _ => "under",
    };
    let content = match files {
        0 if !is_hidden && place.work != Work::Moved => format!("{path} (no file there yet)"),
        0 | 1 => path.clone(),
        _ => format!("{at_least}{} {relation} {path}", count(files, "file")),
    };
    match place.work {
        Work::Attributes { .. } if files == 0 => format!("the mode and owner of {path}"),
        Work::Attributes { .. } => format!("the modes and owners of {content}"),
        Work::Moved => format!("the name of {content}"),
        Work::Database if files > 0 => format!("the database {path}"),
        _ => content,
    }
}
