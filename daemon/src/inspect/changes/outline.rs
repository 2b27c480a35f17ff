//! Working out what an undo would do, and what the person must agree to.
//!
//! Only the latest checkpoint of a path can be judged beforehand. The undo judges the others as it
//! comes to them, and leaves whatever nobody has agreed to.

use std::sync::Arc;

use anyhow::{bail, ensure};
use itertools::Itertools;
use ssh_mcp_classify::Class;
use ssh_mcp_host::reading;
use ssh_mcp_undo::{Permission, Reason, Verdict, path};

use super::draft::Draft;
use super::{Examined, apart};
use crate::inspect::preview::unified_diff;
use crate::inspect::{ReadScript, Reader};
use crate::plan::{Outline, Risk, SavedChange, UndoStep};
use crate::ssh::Section;

impl Reader {
    /// Files that have changed since are left, unless they were chosen by name or nothing else remains.
    pub async fn plan_undo(
        &self,
        changes: Vec<SavedChange>,
        chosen: Vec<String>,
    ) -> anyhow::Result<UndoStep> {
        let _no_other_undo = self.access.host.lock_undo().await;
        let mut sparing = Draft::new(&self.facts().await?.home);
        let mut thorough = sparing.clone();
        let mut permission = Permission {
            chosen: chosen.iter().map(|path| path.clone().into_bytes()).collect(),
            assumes_yes: true,
            ..Permission::default()
        };
        let of_files = changes.iter().filter(|saved| saved.kind.is_none()).collect_vec();
        for (index, saved) in of_files.iter().enumerate() {
            let store = self.for_store_of(saved);
            let mut examined = store.examine(saved).await?;
            permission.uid = store.uid().await?;
            examined.checkpoint.widen_to_databases(&mut permission.chosen);
            examined.judge(&Arc::new(permission.clone())).await;
            self.check_reachable(&examined)?;
            let (run_as, is_last) = (saved.run_as, index + 1 == of_files.len());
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
                for path in examined.checkpoint.in_the_way(&examined.verdicts).filter(|_| !is_last)
                {
                    permission.behind.insert(path);
                }
                (sparing, thorough, permission)
            })
            .await;
        }
        let has_paths = !sparing.is_empty();
        let draft = if sparing.has_work && chosen.is_empty() { sparing } else { thorough };
        let mut outline = self.finish(draft, &changes).await?;
        self.outline_assets(&mut outline, &changes, &chosen).await?;
        ensure!(
            chosen.is_empty() || has_paths || !outline.asset_lines.is_empty() || changes.is_empty(),
            "the change has nothing left to put back at {}",
            chosen.join(", ")
        );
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

    async fn finish(&self, mut draft: Draft, changes: &[SavedChange]) -> anyhow::Result<Outline> {
        let to_diff = std::mem::take(&mut draft.to_diff);
        let mut outline = draft.into_outline();
        for run_as in changes.iter().map(|change| change.run_as).unique().collect_vec() {
            // Even an undo that finds nothing to do writes to the store.
            if !outline.risks.iter().any(|risk| risk.privileged == run_as.is_root()) {
                outline.risks.push(Risk::new(Class::Change, run_as, "marks the change as undone"));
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
                let text = |section: &Section| {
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
