//! Finding out whether a command deletes or overwrites only what this session created.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use itertools::Itertools;
use ssh_mcp_classify::{Action, AffectedPath, Class, Found, Verdict, fold, judge_write};
use ssh_mcp_host::reading;

use super::resolve::Resolved;
use super::{Elevator, ReadScript, Reader};
use crate::plan::Step;
use crate::ssh::Facts;

/// Each watched file costs the host a program's start.
const MAX_WATCHED_FILES: usize = 100;

/// What the watch prints in place of a sum for a directory, or for a file that it cannot hash.
pub const NO_SUM: &str = "other";

impl Reader {
    /// The affected paths that hold nothing but such files, each still as the session left it.
    pub(super) async fn scratch_among(
        &self,
        verdicts: &[Verdict],
        resolved: &Resolved,
    ) -> Vec<String> {
        let targets = verdicts.iter().flat_map(|verdict| &verdict.targets);
        // The classifier is told folded paths, and folding `link/..` would name another file.
        let targets = targets.filter(|target| !target.glob && !target.path.contains(".."));
        let removed = targets.clone().filter(|target| target.action != Action::Overwrite);
        let removed: HashSet<String> = removed.map(|target| fold(&target.path)).collect();
        let mut scratch = Vec::new();
        let mut existing: Vec<(String, &str)> = Vec::new();
        // Where a copy may be the only backup of what this same call changes.
        let mut changes_others = self.earlier.iter().any(|step| matches!(step, Step::Write(_)));
        let mut after_a_change = HashSet::new();
        for target in targets {
            let path = fold(&target.path);
            if let Found::At { real, is_dir, .. } = resolved.found(target) {
                changes_others |= !is_dir && self.created_under(real).is_empty();
                after_a_change.extend((!target.is_first_write).then_some(real.as_str()));
            }
            match resolved.found(target) {
                // The call itself makes it, and then deletes or moves it.
                Found::Missing
                    if target.action == Action::Overwrite
                        && target.is_first_write
                        && removed.contains(&path) =>
                {
                    scratch.push(path)
                }
                Found::At { real, is_dir, .. } if may_lose(target, *is_dir) => {
                    existing.push((path, real));
                }
                _ => {}
            }
        }
        let may_be_backup = |real: &str| {
            let is_inside = |copy: &String| Path::new(copy).starts_with(real);
            (changes_others || after_a_change.contains(real))
                && self.memory(|memory| memory.copies.iter().any(is_inside))
        };
        let candidates = existing.iter().map(|(_, real)| *real).filter(|real| !may_be_backup(real));
        let unchanged = self.unchanged_among(candidates.collect()).await;
        // One path can stand both for a link and for what it leads to.
        for (path, reals) in existing.into_iter().into_group_map() {
            if reals.iter().all(|real| unchanged.iter().any(|own| own == real)) {
                scratch.push(path);
            }
        }
        scratch
    }

    /// The real paths at which the command may leave a file that is the session's own.
    pub(super) fn files_to_watch(
        &self,
        verdict: &Verdict,
        resolved: &Resolved,
        facts: &Facts,
    ) -> Vec<String> {
        // After a move or a loss, a new file may be all that is left of something older.
        let may_keep_other_content = verdict.relocates || verdict.class() > Class::Opaque;
        if may_keep_other_content || verdict.privileged() || facts.elevator == Elevator::AlreadyRoot
        {
            return Vec::new();
        }
        let mut paths = Vec::new();
        for target in verdict.targets.iter().filter(|target| target.action == Action::Overwrite) {
            let Some(real) = resolved.real(target) else { continue };
            // A file that is only edited may have been put there by a program earlier in the call.
            let is_new = matches!(resolved.found(target), Found::Missing)
                && (target.is_first_write || target.loses_file());
            if is_new || self.memory(|memory| memory.created.contains_key(real)) {
                paths.push(real.to_owned());
            }
        }
        paths.into_iter().chain(verdict.files_created()).unique().take(MAX_WATCHED_FILES).collect()
    }

    async fn unchanged_among(&self, real_paths: Vec<&str>) -> Vec<String> {
        let mut candidates: Vec<(String, BTreeMap<String, String>)> = Vec::new();
        let mut script = ReadScript::new(reading::SCRATCH);
        for path in real_paths.into_iter().unique().map(String::from) {
            let created = self.created_under(&path);
            if !created.is_empty() {
                let most = created.keys().map(|file| file.matches('/').count()).sum::<usize>();
                script = script.record(vec![("path", path.clone()), ("most", most.to_string())]);
                candidates.push((path, created));
            }
        }
        if candidates.is_empty() {
            return Vec::new();
        }
        let Ok(output) = self.query(&script).await else { return Vec::new() };
        let mut scratch = Vec::new();
        for ((path, created), section) in candidates.into_iter().zip(&output.sections) {
            if section
                .text()
                .strip_suffix("end\n")
                .is_some_and(|listing| is_all_in(listing, &created))
            {
                scratch.push(path);
            }
        }
        scratch
    }

    fn created_under(&self, root: &str) -> BTreeMap<String, String> {
        self.memory(|memory| {
            let inside =
                memory.created.iter().filter(|(path, _)| Path::new(path).starts_with(root));
            let ordinary = inside.filter(|(path, _)| judge_write(path, None).is_none());
            ordinary.map(|(path, sum)| (path.clone(), sum.clone())).collect()
        })
    }
}

/// Whether the verdict can depend on whose it is. For a copy into a directory, it does not.
fn may_lose(target: &AffectedPath, is_dir: bool) -> bool {
    target.action != Action::Overwrite || target.loses_tree() || (target.loses_file() && !is_dir)
}

/// A line is a directory's path, or a file's sum, two characters and its path.
fn is_all_in(listing: &str, created: &BTreeMap<String, String>) -> bool {
    listing.lines().all(|line| {
        if line.starts_with('/') {
            return created.iter().any(|(own, sum)| {
                (own != line || sum == NO_SUM) && Path::new(own).starts_with(line)
            });
        }
        let Some((sum, rest)) = line.split_once(' ') else { return false };
        rest.get(1..).and_then(|path| created.get(path)).is_some_and(|written| written == sum)
    })
}
