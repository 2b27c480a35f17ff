//! The text form of an answer: findings first, then one line or block for each thing measured.

use std::fmt::Display;

use serde::Serialize;
use ssh_mcp_protocol::tools::health::{Filesystem, Findings, Memory};
use ssh_mcp_protocol::wire::Answer;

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
        let mut gaps: Vec<(&String, Vec<&str>)> = Vec::new();
        for field in &findings.unavailable {
            let Some(reason) = findings.reasons.get(field) else { continue };
            match gaps.iter_mut().find(|(known, _)| *known == reason) {
                Some((_, fields)) => fields.push(field),
                None => gaps.push((reason, vec![field])),
            }
        }
        lines.extend(
            gaps.iter().map(|(why, fields)| format!("NOT CHECKED {}: {why}", fields.join(", "))),
        );
        Self(lines)
    }

    /// Nothing for a null, since the findings name it.
    pub fn line(&mut self, label: &str, value: Option<impl Display>) {
        self.0.extend(value.map(|value| format!("{label}: {value}")));
    }

    /// The items on one line.
    pub fn list(&mut self, label: &str, items: impl IntoIterator<Item = impl Display>) {
        let items = joined(items, ", ");
        self.line(label, Some(if items.is_empty() { "none" } else { &items }));
    }

    /// The items on a line each.
    pub fn block(&mut self, label: &str, items: impl IntoIterator<Item = impl Display>) {
        match joined(items, "\n  ") {
            items if items.is_empty() => self.line(label, Some("none")),
            items => self.0.push(format!("{label}:\n  {items}")),
        }
    }

    pub fn filesystems(&mut self, filesystems: &[Filesystem]) {
        let row = |row: &Filesystem| {
            let Filesystem { filesystem, size, used, avail, pct, mount, .. } = row;
            let kind = row.kind.iter().filter(|&kind| kind != filesystem);
            let source = joined([filesystem].into_iter().chain(kind), " ");
            let inodes = row.inodes_pct.map(|pct| format!(", inodes {pct}%")).unwrap_or_default();
            format!("{mount} {pct}%, {used} of {size}, {avail} free{inodes} ({source})")
        };
        self.block("Filesystems", filesystems.iter().map(row));
    }

    pub fn answer(self, fields: &impl Serialize) -> Answer {
        Answer::new(self.0.join("\n")).with_fields(fields)
    }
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

pub fn joined(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// The first few of a list, and how many more there are.
pub fn some_of(items: &[impl Display]) -> String {
    const SHOWN: usize = 20;
    match items.len().saturating_sub(SHOWN) {
        0 => joined(items, ", "),
        more => format!("{} and {more} more", joined(&items[..SHOWN], ", ")),
    }
}

/// The first `limit` lines that are not blank, and how many more there are.
pub fn head(text: &str, limit: usize) -> String {
    let mut lines = text.lines().map(str::trim_end).filter(|line| !line.is_empty());
    let kept = joined(lines.by_ref().take(limit), "\n");
    match lines.count() {
        0 => kept,
        more => format!("{kept}\n… {more} more"),
    }
}

/// As `df -h` and `du -h` write it: rounded up, with one decimal below ten.
pub fn human(kib: u64) -> String {
    let (kib, mut unit) = (u128::from(kib), 1);
    for letter in ['K', 'M', 'G', 'T', 'P', 'E', 'Z'] {
        match ((kib * 10).div_ceil(unit), kib.div_ceil(unit)) {
            (0, _) => break,
            (tenths @ ..100, _) => return format!("{}.{}{letter}", tenths / 10, tenths % 10),
            (_, whole @ ..1024) => return format!("{whole}{letter}"),
            _ => unit *= 1024,
        }
    }
    "0".into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_written_as_coreutils_writes_them() {
        let sizes = [0, 4, 1023, 1024, 1025, 10_239, 1_048_575, 4 << 20, 264_212_084, u64::MAX];
        assert_eq!(joined(sizes.map(human), " "), "0 4.0K 1023K 1.0M 1.1M 10M 1.0G 4.0G 252G 16Z");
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
