//! `ssh_disk_breakdown`.

use anyhow::{anyhow, ensure};
use async_trait::async_trait;
use ssh_mcp_health::probe::{Cause, Gap, Readings};
use ssh_mcp_health::{containers, filesystems, head, size_of_kib, usage};
use ssh_mcp_host::reading;
use ssh_mcp_protocol::tools::health::{DiskBreakdown, DiskResult, Findings, Largest, Usage};

use super::text::Text;
use super::{plan_probes, run_probes};
use crate::inspect::{ReadScript, Reader};
use crate::plan::Step;
use crate::report::Report;
use crate::run::outcome::Outcome;
use crate::tools::Tool;

const QUICK_SECONDS: u64 = 10;
/// Clients cut a call at about 60 s.
const SLOW_SECONDS: u64 = 50;
const MAX_PATHS: usize = 16;
const DEFAULT_ENTRIES: usize = 20;
const MAX_ENTRIES: usize = 500;
const MAX_UNREADABLE: usize = 50;
const MUCH_DELETED_KIB: u64 = 100 << 10;

#[async_trait]
impl Tool for DiskBreakdown {
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step> {
        let top = self.top_n.unwrap_or(DEFAULT_ENTRIES);
        ensure!(
            (1..=MAX_ENTRIES).contains(&top),
            "bad argument `top_n`: it must be from 1 to {MAX_ENTRIES}"
        );
        let summary = format!("measure disk use in {:?}", absolute_paths(self, host).await?);
        plan_probes(host, summary, "reads the names and sizes of files", self.sudo).await
    }

    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report> {
        let host = outcome.into_reader()?;
        let paths = absolute_paths(self, &host).await?;
        let top = self.top_n.unwrap_or(DEFAULT_ENTRIES);
        let script = ReadScript::new(reading::DISK)
            .set("quick", QUICK_SECONDS)
            .set("slow", SLOW_SECONDS)
            .set("keep", top)
            .list(&paths);
        let readings = run_probes(&host, script, SLOW_SECONDS, "sudo").await?;
        Ok(answer(&measure(&readings, paths, top)))
    }
}

async fn absolute_paths(call: &DiskBreakdown, host: &Reader) -> anyhow::Result<Vec<String>> {
    let mut paths =
        call.paths.clone().filter(|paths| !paths.is_empty()).unwrap_or_else(|| vec!["/".into()]);
    ensure!(paths.len() <= MAX_PATHS, "bad argument `paths`: at most {MAX_PATHS} in one call");
    if let Some(facts) = host.facts_if_posix().await? {
        for path in &mut paths {
            *path =
                facts.absolute(path).map_err(|reason| anyhow!("bad argument `paths`: {reason}"))?;
        }
    }
    Ok(paths)
}

fn measure(readings: &Readings, paths: Vec<String>, top: usize) -> DiskResult {
    let mut findings = Findings::default();
    let mut unreadable = Vec::new();
    let filesystems = filesystems::check(readings, "filesystems", &mut findings);
    let mut largest = Vec::new();
    for (index, path) in paths.into_iter().enumerate() {
        let tree =
            usage::tree(readings, &format!("du-{index}"), &mut unreadable).and_then(|tree| {
                tree.ok_or_else(|| Gap::new(Cause::Absent, format!("{path} does not exist")))
            });
        largest.push(match findings.keep(&format!("largest[{index}]"), tree) {
            Some(tree) => Largest { path, size: Some(tree.size), entries: Some(tree.entries) },
            None => Largest { path, size: None, entries: None },
        });
    }
    let var_log = findings.keep("var_log", entries_if_any(readings, "du-logs", &mut unreadable));
    let cache = findings.keep("cache", entries_if_any(readings, "du-cache", &mut unreadable));
    unreadable.sort();
    unreadable.dedup();
    if !unreadable.is_empty() {
        let reason = format!("they leave out the unreadable paths, {} in all", unreadable.len());
        findings.lacks("sizes", readings.forbidden(reason));
        unreadable.truncate(MAX_UNREADABLE);
    }
    let deleted_open = measure_deleted(readings, top, &mut findings).map(|deleted| deleted.files);
    let docker = findings.keep("docker", containers::disk_usage(readings)).map(|df| head(df, 8));
    let journald = findings.keep("journald", usage::journal_size(readings));
    DiskResult {
        filesystems,
        largest,
        var_log,
        cache,
        docker,
        journald,
        deleted_open,
        unreadable,
        findings,
    }
}

/// For a directory that the caller did not name. If it does not exist, it counts as empty.
fn entries_if_any(
    readings: &Readings,
    probe: &str,
    unreadable: &mut Vec<String>,
) -> Result<Vec<Usage>, Gap> {
    Ok(usage::tree(readings, probe, unreadable)?.map(|tree| tree.entries).unwrap_or_default())
}

/// The `top` largest deleted files that are still open. It flags them if all together are large.
fn measure_deleted(
    readings: &Readings,
    top: usize,
    findings: &mut Findings,
) -> Option<usage::Deleted> {
    let mut deleted = findings.keep("deleted_open", usage::deleted(readings))?;
    if let Some(gap) = &deleted.unseen {
        findings.lacks("deleted_open", gap);
    }
    if deleted.kib >= MUCH_DELETED_KIB {
        let size = size_of_kib(deleted.kib);
        let flag = format!("deleted files hold {size} until their processes close them");
        findings.red_flags.warning.push(flag);
    }
    deleted.files.truncate(top);
    Some(deleted)
}

fn answer(result: &DiskResult) -> Report {
    let mut text = Text::new("Disk use", &result.findings);
    if let Some(filesystems) = &result.filesystems {
        text.filesystems(filesystems);
    }
    for Largest { path, size, entries } in &result.largest {
        let size = size.as_deref().unwrap_or_default();
        write_entries(&mut text, &format!("Largest in {path} ({size} in all)"), entries.as_deref());
    }
    write_entries(&mut text, "Logs", result.var_log.as_deref());
    write_entries(&mut text, "Cache", result.cache.as_deref());
    text.line("Journal", result.journald.as_ref());
    if let Some(df) = &result.docker {
        text.block("Docker", df.lines());
    }
    if let Some(files) = &result.deleted_open {
        let rows = files.iter().map(|file| {
            format!("{} {} (pid {}, {})", file.size, file.path, file.pid, file.program)
        });
        text.block("Deleted but still open", rows);
    }
    if !result.unreadable.is_empty() {
        text.block("Unreadable", &result.unreadable);
    }
    text.answer(result)
}

fn write_entries(text: &mut Text, label: &str, entries: Option<&[Usage]>) {
    if let Some(entries) = entries {
        text.block(label, entries.iter().map(|entry| format!("{} {}", entry.size, entry.path)));
    }
}
