//! What a step would hit, found by reading the host while the person looks at the request.

mod commands;
mod contents;
mod diff;
mod finding;
mod git;
mod lookup;
mod packages;
mod replacing;
mod stakes;
mod trees;
mod vanishing;

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;

pub use self::diff::unified as unified_diff;
use self::finding::Finding;
use super::{Reader, files};
use crate::inbox::messages::{Block, Preview};
use crate::plan::{Content, Existing, FileWrite, Plan, PlanKind, Step, WriteStep};
use crate::support::wording::some_names;

const MAX_NAMES: usize = 30;
/// For one probe. It is less than the gate allows the whole preview.
const DEADLINE: Duration = Duration::from_secs(4);
const MAX_LINES: usize = 12;

/// Says whether the policy would run this shell text without asking.
pub type RunsUnasked = Arc<dyn Fn(&str) -> bool + Send + Sync>;

pub fn has_preview(step: &Step) -> bool {
    match step {
        Step::Exec(_) | Step::StartJob(_) => commands::has_probes(step.commands()),
        Step::Write(write) => write.files.iter().any(|file| match &file.content {
            Content::Local(listing) if listing.is_tree() => {
                file.expected.is_lossy || file.options.merges
            }
            Content::Local(_) => true,
            content => diff::can_show(content, write),
        }),
        Step::Download(download) => download.replaces == Existing::Directory,
        Step::Read(_)
        | Step::SignalJob(_)
        | Step::Tunnel(_)
        | Step::Undo(_)
        | Step::Terminal(_)
        | Step::DryRun(_) => false,
    }
}

pub async fn preview(plan: &Plan, reader: &Reader, runs_unasked: &RunsUnasked) -> Preview {
    let steps = &plan.steps;
    let of_each = (0..steps.len()).map(|index| {
        let reader = reader.after(&steps[..index]);
        async move { findings(&steps[index], &reader, runs_unasked).await }
    });
    let mut preview = Preview::default();
    for (index, findings) in join_all(of_each).await.into_iter().enumerate() {
        for Finding { block, is_closed, .. } in findings {
            preview.needs_root |= is_closed;
            preview.blocks.push(if plan.kind != PlanKind::Call {
                block.of_step(index)
            } else {
                block
            });
        }
    }
    preview
}

async fn findings(step: &Step, reader: &Reader, runs_unasked: &RunsUnasked) -> Vec<Finding> {
    match step {
        _ if !has_preview(step) => Vec::new(),
        Step::Exec(_) | Step::StartJob(_) => {
            let cwd = step.exec_options().and_then(|options| options.cwd.as_deref());
            commands::findings(step.commands(), cwd, reader, runs_unasked).await
        }
        Step::Write(write) => write_findings(write, reader).await,
        Step::Download(download) => {
            let listing = files::list(reader, &download.from, None, true, &download.exclude).await;
            vec![vanishing::on_this_machine(download.to.clone(), listing.unwrap_or_default()).await]
        }
        Step::Read(_)
        | Step::SignalJob(_)
        | Step::Tunnel(_)
        | Step::Undo(_)
        | Step::Terminal(_)
        | Step::DryRun(_) => Vec::new(),
    }
}

async fn write_findings(write: &WriteStep, reader: &Reader) -> Vec<Finding> {
    let of_each = write.files.iter().map(|file| file_findings(file, write, reader));
    join_all(of_each).await.into_iter().flatten().collect()
}

async fn file_findings(file: &FileWrite, write: &WriteStep, reader: &Reader) -> Vec<Finding> {
    let mut findings = Vec::new();
    if let Some(tree) = file.content.tree() {
        if file.options.merges {
            let names: Vec<String> = tree.names().take(MAX_NAMES).map(Into::into).collect();
            let block = Block::plain("Files that differ", some_names(&names, tree.files().count()));
            return vec![Finding::open(block)];
        }
        let real_path = file.real_path();
        let (mounts, listing) = tokio::join!(
            replacing::mounts(reader, file, tree),
            files::list(reader, &real_path, None, true, &file.options.exclude)
        );
        findings.extend(mounts);
        findings.push(vanishing::on_host(&listing, tree));
        if let Ok(listing) = &listing {
            findings.extend(replacing::modes_in_tree(file, tree, &listing.entries));
        }
        return findings;
    }
    if let Content::Local(_) = &file.content {
        findings.extend(replacing::mode_of_file(reader, file).await);
    }
    if diff::can_show(&file.content, write) {
        findings.extend(diff::finding(reader, file).await);
    }
    findings
}
