//! Figures and short texts as people read them.

use std::fmt::Display;

const NAMES_SHOWN: usize = 20;

/// From 1K on, as `df -h` and `du -h` write it: rounded up, with one decimal below ten.
pub fn size(bytes: u64) -> String {
    if bytes < 1024 {
        return format!("{bytes} B");
    }
    let mut unit_bytes = 1024;
    let mut units = "KMGTPE".chars();
    while bytes.div_ceil(unit_bytes) >= 1024 {
        unit_bytes *= 1024;
        units.next();
    }
    let unit = units.next().unwrap_or_default();
    match (u128::from(bytes) * 10).div_ceil(unit_bytes.into()) {
        tenths @ ..100 => format!("{}.{}{unit}", tenths / 10, tenths % 10),
        _ => format!("{}{unit}", bytes.div_ceil(unit_bytes)),
    }
}

pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn span(seconds: i64) -> String {
    match seconds.max(0) {
        seconds @ ..60 => format!("{seconds} s"),
        seconds @ ..3600 => format!("{} min", seconds / 60),
        seconds @ ..172_800 => format!("{} h", seconds / 3600),
        seconds => format!("{} d", seconds / 86_400),
    }
}

/// The first line of `text`, cut to `limit` characters, with an ellipsis if anything went.
pub fn headline(text: &str, limit: usize) -> String {
    let text = text.trim();
    let line: String =
        text.chars().take_while(|&character| character != '\n').take(limit).collect();
    if line.len() < text.len() { line + " …" } else { line }
}

/// The first few names, and how many more there are.
pub fn some_of(names: &[impl Display]) -> String {
    some_names(names, names.len())
}

/// Like [`some_of`], where `names` holds only some of `total`.
pub fn some_names(names: &[impl Display], total: usize) -> String {
    let shown: Vec<String> = names.iter().take(NAMES_SHOWN).map(ToString::to_string).collect();
    match total.saturating_sub(shown.len()) {
        0 => shown.join(", "),
        others => format!("{} {}", shown.join(", "), and_more(others)),
    }
}

/// The first `limit` lines, and then one that says how many more there are.
pub fn first_lines(lines: impl IntoIterator<Item = impl Display>, limit: usize) -> String {
    let mut lines = lines.into_iter();
    let shown: Vec<String> = lines.by_ref().take(limit).map(|line| line.to_string()).collect();
    match lines.count() {
        0 => shown.join("\n"),
        others => format!("{}\n… {}", shown.join("\n"), and_more(others)),
    }
}

pub fn and_more(others: usize) -> String {
    format!("and {others} more")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_written_as_coreutils_writes_them() {
        let kib = [4, 1023, 1024, 1025, 10_239, 1_048_575, 4 << 20, 264_212_084];
        assert_eq!(
            kib.map(|kib| size(kib << 10)).join(" "),
            "4.0K 1023K 1.0M 1.1M 10M 1.0G 4.0G 252G"
        );
        assert_eq!([0, 1023, 1025, u64::MAX].map(size), ["0 B", "1023 B", "1.1K", "16E"]);
    }

    #[test]
    fn what_is_cut_is_counted() {
        assert_eq!(first_lines(["a", "b", "c", "d"], 2), "a\nb\n… and 2 more");
        assert_eq!(first_lines(["a", "b"], 2), "a\nb");
        assert!(some_of(&[7; 23]).ends_with("7 and 3 more"));
        assert_eq!(some_names(&["a", "b"], 5), "a, b and 3 more");
    }
}
