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
        Some(_) if !memory.has_swap => ", no swap".to_owned(),
        Some((used, total)) => format!(", swap {used} of {total}"),
        None => String::new(),
    };
    format!("{used} of {total} used, {available} available, {free} free{swap}")
}

#[cfg(test)]
mod tests {
    use super::*;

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
}
