//! Working out what an undo would do, and what the person must agree to.
//!
//! Only the latest checkpoint of a path can be judged beforehand. The undo judges the others as it
//! comes to them, and leaves whatever nobody has agreed to.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{bail, ensure};
use itertools::Itertools;
use ssh_mcp_classify::{Class, LoginChange};
use ssh_mcp_host::reading;
use ssh_mcp_undo::{Action, Difference, PathSet, Permission, Reason, Verdict, path};

use super::{Examined, apart};
use crate::inspect::preview::unified_diff;
use crate::inspect::{ReadScript, Reader};
use crate::plan::{Outline, RunAs, SavedChange, UndoStep, risk_of_undoing};

const MAX_LINES: usize = 1000;
const MAX_DIFFS: usize = 20;
const MAX_RISKS: usize = 10;

/// Why a line needs the person, the gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Concern {
    Changed,
    Open,
    Doubtful,
    Left,
    None,
}

/// An outline in the making.
#[derive(Clone, Default)]
struct Draft {
    outline: Outline,
    home: String,
    listed: PathSet,
    /// Each has at most [`MAX_LINES`], with their paths.
    lines: BTreeMap<Concern, Vec<(String, String)>>,
    /// By path, who can read it and where its old content is.
    to_diff: BTreeMap<String, (RunAs, String)>,
    /// Something other than an empty directory can be put back as things are.
    has_work: bool,
}

impl Reader {
    /// Files that have changed since are left, unless they were chosen by name or nothing else remains.
    pub async fn plan_undo(
        &self,
        changes: Vec<SavedChange>,
        chosen: Vec<String>,
    ) -> anyhow::Result<UndoStep> {
        let _no_other_undo = self.access.host.lock_undo().await;
        let mut sparing = Draft { home: self.facts().await?.home.clone(), ..Draft::default() };
        let mut thorough = sparing.clone();
        let mut permission = Permission {
            chosen: chosen.iter().map(|path| path.clone().into_bytes()).collect(),
            assumes_yes: true,
            ..Permission::default()
        };
        for saved in &changes {
            let store = self.for_store_of(saved);
            let mut examined = store.examine(saved).await?;
            permission.uid = store.uid().await?;
            examined.checkpoint.widen_to_databases(&mut permission.chosen);
            examined.judge(&Arc::new(permission.clone())).await;
            self.check_reachable(&examined)?;
            let run_as = saved.run_as;
            (sparing, thorough, permission) = apart(&mut examined, move |examined| {
                sparing.add(examined, &examined.verdicts, run_as);
                let mut agreed = permission.clone();
                for (difference, verdict) in
                    examined.checkpoint.differences.iter().zip(&examined.verdicts)
                {
                    if matches!(verdict, Verdict::Left(reason) if reason.can_be_agreed()) {
                        agreed.agreed.changed.insert(&difference.path);
                    }
                }
                thorough.add(examined, &examined.checkpoint.judge(&agreed), run_as);
                for path in examined.checkpoint.in_the_way(&examined.verdicts) {
                    permission.behind.insert(path);
                }
                (sparing, thorough, permission)
            })
            .await;
        }
        ensure!(
            chosen.is_empty() || !sparing.listed.is_empty() || changes.is_empty(),
            "the change has nothing left to put back at {}",
            chosen.join(", ")
        );
        let draft = if sparing.has_work && chosen.is_empty() { sparing } else { thorough };
        let outline = self.finish(draft, &changes).await?;
        Ok(UndoStep { changes, chosen, outline, ..UndoStep::default() })
    }

    fn check_reachable(&self, examined: &Examined) -> anyhow::Result<()> {
        let guards_paths = self.guards_paths();
        for (difference, verdict) in examined.checkpoint.differences.iter().zip(&examined.verdicts)
        {
            if *verdict == Verdict::Left(Reason::Redirected) {
                let path = path::text(&difference.path);
                bail!(
                    "a directory above {path} is closed, or is now a link, so nothing was put back"
                );
            } else if guards_paths && *verdict != Verdict::Unchosen && !verdict.is_back() {
                let path = path::text(&difference.path);
                self.check_path(&path, &path)?;
            }
        }
        Ok(())
    }

    async fn finish(&self, draft: Draft, changes: &[SavedChange]) -> anyhow::Result<Outline> {
        let Draft { mut outline, listed, lines, to_diff, .. } = draft;
        outline.must_ask = lines.iter().next().and_then(|(concern, lines)| {
            let (path, _) = lines.first()?;
            match concern {
                Concern::Changed => Some(format!("{path} has changed since")),
                Concern::Open => Some(format!("a process has {path} open for writing")),
                Concern::Doubtful => {
                    Some("other programs may have made some of these changes".to_owned())
                }
                Concern::Left | Concern::None => None,
            }
        });
        outline.paths = listed.len();
        outline.lines =
            lines.into_values().flatten().take(MAX_LINES).map(|(_, line)| line).collect();
        for run_as in changes.iter().map(|change| change.run_as).unique().collect_vec() {
            // Even an undo that finds nothing to do writes to the store.
            if !outline.risks.iter().any(|risk| risk.privileged == run_as.is_root()) {
                outline.risks.push(crate::plan::Risk::new(
                    Class::Change,
                    run_as,
                    "marks the change as undone",
                ));
            }
            let pairs = to_diff.iter().filter(|(_, (user, _))| *user == run_as).collect_vec();
            if pairs.is_empty() {
                continue;
            }
            let list = pairs.iter().flat_map(|(path, (_, copy))| [*path, copy]).collect_vec();
            let output = self
                .access
                .reader(run_as)
                .query(&ReadScript::new(reading::SHORT_TEXTS).list(list))
                .await?;
            for ((path, _), (now, was)) in pairs.into_iter().zip(output.sections.iter().tuples()) {
                let text = |section: &crate::ssh::Section| {
                    let text = String::from_utf8(section.data.clone()).ok()?;
                    (section.kind() == "text" && !text.contains('\0')).then_some(text)
                };
                if let Some((now, was)) = text(now).zip(text(was)).filter(|(now, was)| now != was) {
                    outline.diffs.push((path.clone(), unified_diff(&now, &was)));
                }
            }
        }
        Ok(outline)
    }
}

impl Draft {
    /// `examined` has the verdicts without the person's yes, and `verdicts` those with it.
    fn add(&mut self, examined: &Examined, verdicts: &[Verdict], run_as: RunAs) {
        for (index, difference) in examined.checkpoint.differences.iter().enumerate() {
            let concern = match (examined.verdicts[index], verdicts[index]) {
                (
                    _,
                    Verdict::Back | Verdict::BackButOwner | Verdict::Follows | Verdict::Unchosen,
                ) => continue,
                (_, Verdict::Left(reason)) if reason != Reason::Behind => Concern::Left,
                // A later checkpoint, which is undone first, accounts for the difference.
                (Verdict::Left(Reason::ChangedSince), _)
                    if !self.listed.contains(&difference.path) =>
                {
                    Concern::Changed
                }
                (Verdict::Left(Reason::Open), _) => Concern::Open,
                _ if difference.is_doubtful => Concern::Doubtful,
                _ => Concern::None,
            };
            let agreed = &mut self.outline.agreed;
            match concern {
                Concern::Changed | Concern::Open => drop(agreed.changed.insert(&difference.path)),
                Concern::Doubtful => drop(agreed.doubtful.insert(&difference.path)),
                Concern::Left | Concern::None => {}
            }
            self.has_work |= matches!(verdicts[index], Verdict::Due(action) if action != Action::RemoveDirectory)
                && !difference.path.ends_with(b"-shm")
                && !difference.path.ends_with(b"-wal");
            let path = path::text(&difference.path).into_owned();
            let action = describe(difference, verdicts[index], &path);
            let is_file =
                difference.before.iter().chain(&difference.now).all(|entry| !entry.is_directory());
            let has_room =
                self.to_diff.len() < MAX_DIFFS * if concern == Concern::Changed { 2 } else { 1 };
            if is_file
                && !matches!(concern, Concern::Open | Concern::Left)
                && (has_room || self.to_diff.contains_key(&path))
            {
                // An earlier checkpoint comes later, and has what the path ends up with.
                let copy =
                    examined.checkpoint.copy_path(index).map(|copy| path::text(&copy).into_owned());
                if let Some(copy) = copy.or(difference.before.is_none().then(String::new))
                    && !examined.checkpoint.is_being_written(index)
                {
                    self.to_diff.insert(path.clone(), (run_as, copy));
                }
            }
            if concern != Concern::Left {
                self.weigh(&path, &action, run_as);
            }
            let is_new = self.listed.insert(&difference.path);
            let lines = self.lines.entry(concern).or_default();
            if (is_new || (concern < Concern::Left && lines.is_empty())) && lines.len() < MAX_LINES
            {
                let remark = match concern {
                    Concern::Changed => ", which has CHANGED SINCE",
                    Concern::Open => ", which is OPEN for writing",
                    _ => "",
                };
                lines.push((path, action + remark));
            }
        }
        self.lines.retain(|_, lines| !lines.is_empty());
    }

    /// Keeps the first few risks, and each later one that is worse than those.
    fn weigh(&mut self, path: &str, action: &str, run_as: RunAs) {
        let Outline { risks, login_paths, .. } = &mut self.outline;
        let risk = risk_of_undoing(path, action, run_as, &self.home);
        let is_known = risks.iter().any(|known| {
            known.class >= risk.class
                && known.is_risky >= risk.is_risky
                && known.privileged >= risk.privileged
        });
        if !is_known || (risks.len() < MAX_RISKS && risk.class > Class::Change) {
            risks.push(risk);
        }
        if login_paths.len() < MAX_LINES && LoginChange::of_path(path, &self.home).is_some() {
            login_paths.push(path.to_owned());
        }
    }
}

fn describe(difference: &Difference, verdict: Verdict, path: &str) -> String {
    match verdict {
        Verdict::Left(reason) if reason != Reason::Behind => format!("leaves {path}: {reason}"),
        Verdict::Due(Action::Move) => format!("moves {path} back"),
        Verdict::Due(Action::Attributes) => format!("puts back the mode and owner of {path}"),
        Verdict::Due(Action::Make | Action::Bring | Action::ComeAlong) => {
            format!("brings back {path}")
        }
        _ if difference.before.is_some() => format!("puts back {path}"),
        Verdict::Due(Action::RemoveDirectory) => {
            format!("removes the directory {path}, once it is empty")
        }
        _ => format!("removes {path}"),
    }
}
