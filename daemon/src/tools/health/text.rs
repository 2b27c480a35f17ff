//! The text form of an answer: findings first, then one line or block for each thing measured.

use std::fmt::Display;

use itertools::Itertools;
use serde::Serialize;
use ssh_mcp_protocol::tools::health::{Filesystem, Findings, Memory};

use crate::report::Report;

/// The lines of an answer, as they are added.
pub struct Text(Vec<String>);

impl Text {
    pub fn new(title: impl Display, findings: &Findings) -> Self {
        let flags = &findings.red_flags;
        let mut lines = vec![title.to_string()];
        lines.extend(flags.critical.iter().map(|flag| format!("CRITICAL: {flag}")));
        lines.extend(flags.warning.iter().map(|flag| format!("WARNING: {flag}")));
        if !flags.ok.is_empty() {
            lines.push(format!("OK: {}", flags.ok.join("; ")));
        }
        lines.extend(not_checked_lines(findings));
        Self(lines)
    }

    /// Adds nothing for `None`, since the findings already say why the value is missing.
    pub fn line(&mut self, label: &str, value: Option<impl Display>) {
        if let Some(value) = value {
            self.0.push(format!("{label}: {value}"));
        }
    }

    /// Adds the items on one line.
    pub fn list(&mut self, label: &str, items: impl IntoIterator<Item = impl Display>) {
        let items = items.into_iter().join(", ");
        self.line(label, Some(if items.is_empty() { "none" } else { &items }));
    }

    /// Adds the items on a line each.
    pub fn block(&mut self, label: &str, items: impl IntoIterator<Item = impl Display>) {
        let items = items.into_iter().join("\n  ");
        if items.is_empty() {
            self.0.push(format!("{label}: none"));
        } else {
            self.0.push(format!("{label}:\n  {items}"));
        }
    }

    pub fn filesystems(&mut self, filesystems: &[Filesystem]) {
        self.block("Filesystems", filesystems.iter().map(filesystem_line));
    }

    pub fn answer(self, fields: &impl Serialize) -> Report {
        Report::new(self.0.join("\n")).with_fields(fields)
    }
}

/// One line for each reason, naming all the fields that were not measured because of it.
fn not_checked_lines(findings: &Findings) -> Vec<String> {
    let reason_for = |field: &String| findings.reasons.get(field);
    let mut lines = Vec::new();
    for reason in findings.unavailable.iter().filter_map(reason_for).unique() {
        let fields = findings
            .unavailable
            .iter()
            .filter(|field| reason_for(field) == Some(reason))
            .join(", ");
        lines.push(format!("NOT CHECKED {fields}: {reason}"));
    }
    lines
}

fn filesystem_line(row: &Filesystem) -> String {
    let Filesystem { filesystem, size, used, avail, pct, mount, .. } = row;
    let source = match &row.kind {
        Some(kind) if kind != filesystem => format!("{filesystem} {kind}"),
        _ => filesystem.clone(),
    };
    let inodes = row.inodes_pct.map(|pct| format!(", inodes {pct}%")).unwrap_or_default();
    if row.read_only {
        return format!("{mount} read-only, {used} of {size} ({source})");
    }
    format!("{mount} {pct}%, {used} of {size}, {avail} free{inodes} ({source})")
}

pub fn memory(memory: &Memory) -> String {
    let Memory { total, used, free, available, .. } = memory;
    let swap = match memory.swap_used.as_ref().zip(memory.swap_total.as_ref()) {
        Some((_, total)) if total == "0" => ", no swap".to_owned(),
        Some((used, total)) => format!(", swap {used} of {total}"),
        None => String::new(),
    };
    format!("{used} of {total} used, {available} available, {free} free{swap}")
}

/// The first few of a list, and how many more there are.
pub fn some_of(items: &[impl Display]) -> String {
    const SHOWN: usize = 20;
    let shown = items.iter().take(SHOWN).join(", ");
    let more = items.len().saturating_sub(SHOWN);
    if more == 0 { shown } else { format!("{shown} and {more} more") }
}

/// The first `limit` lines that are not blank, and how many more there are.
pub fn head(text: &str, limit: usize) -> String {
    let mut lines = text.lines().map(str::trim_end).filter(|line| !line.is_empty());
    let shown = lines.by_ref().take(limit).join("\n");
    let more = lines.count();
    if more == 0 { shown } else { format!("{shown}\n… {more} more") }
}

/// A size as `df -h` and `du -h` write it: rounded up, with one decimal below ten.
pub fn human(kib: u64) -> String {
    if kib == 0 {
        return "0".into();
    }
    let kib = u128::from(kib);
    let mut power = 0;
    while kib.div_ceil(1 << (10 * power)) >= 1024 {
        power += 1;
    }
    let unit = ['K', 'M', 'G', 'T', 'P', 'E', 'Z'][power];
    let kib_per_unit = 1 << (10 * power);
    let tenths = (kib * 10).div_ceil(kib_per_unit);
    if tenths < 100 {
        format!("{}.{}{unit}", tenths / 10, tenths % 10)
    } else {
        format!("{}{unit}", kib.div_ceil(kib_per_unit))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_written_as_coreutils_writes_them() {
        let sizes = [0, 4, 1023, 1024, 1025, 10_239, 1_048_575, 4 << 20, 264_212_084, u64::MAX];
        assert_eq!(sizes.map(human).join(" "), "0 4.0K 1023K 1.0M 1.1M 10M 1.0G 4.0G 252G 16Z");
    }

    #[test]
    fn fields_that_lack_for_one_reason_share_a_line() {
        let mut findings = Findings::default();
        for (field, reason) in [("a", "no /proc"), ("b", "denied"), ("c", "no /proc")] {
            findings.lacks(field, reason);
        }
        assert_eq!(
            Text::new("Title", &findings).0,
            ["Title", "NOT CHECKED a, c: no /proc", "NOT CHECKED b: denied"]
        );
    }

    #[test]
    fn what_is_cut_is_counted() {
        assert_eq!(head("a\n\nb \nc\nd\n", 2), "a\nb\n… 2 more");
        assert!(some_of(&[7; 23]).ends_with("7 and 3 more"));
    }
}
