//! The table that `df` prints, of space or of inodes.

use crate::probe::{Cause, Gap, Measured, Readings};

/// One mounted filesystem. Its figures count KiB or inodes, depending on the table.
pub struct Row {
    pub source: String,
    /// The filesystem's type, if this `df` prints one.
    pub kind: Option<String>,
    pub total: u64,
    pub used: u64,
    pub available: u64,
    pct: Option<u32>,
    pub mount: String,
}

impl Row {
    /// `None` if there is nothing to use up. btrfs and vfat, for example, report no inodes.
    pub fn used_pct(&self) -> Option<u32> {
        if self.total == 0 { None } else { self.pct }
    }

    /// Where `df` prints no types the source is used, since a virtual filesystem goes by its type.
    pub fn has_type(&self, kind: &str) -> bool {
        self.kind.as_ref().unwrap_or(&self.source) == kind
    }
}

pub fn space(readings: &Readings) -> Measured<Vec<Row>> {
    table(readings, "df", "blocks")
}

pub fn inodes(readings: &Readings) -> Measured<Vec<Row>> {
    table(readings, "inodes", "Inodes")
}

/// Any rows count whatever the exit status is: `df` fails if one mount refuses it, but still prints
/// the others.
fn table(readings: &Readings, probe: &str, heading: &str) -> Measured<Vec<Row>> {
    let advice = "a dead network mount is the usual cause, so read /proc/mounts";
    let reading = readings.finished(probe).map_err(|gap| gap.advise(Cause::TimedOut, advice))?;
    let rows = parse_rows(&reading.stdout, heading);
    if !rows.is_empty() {
        Ok(rows)
    } else if reading.status == Some(0) {
        Err(Gap::unclear("df"))
    } else {
        Err(readings.complaint(probe, reading))
    }
}

/// Finds no rows unless the header contains `heading`, since the columns would be different ones.
fn parse_rows(text: &str, heading: &str) -> Vec<Row> {
    let mut lines = text.lines();
    let header = lines.next().unwrap_or_default();
    if !header.contains(heading) {
        return Vec::new();
    }
    let has_type_column = header.contains(" Type ");
    let mut rows = Vec::new();
    let mut pending = String::new();
    for line in lines {
        // A long source may stand alone, with its figures on the next line.
        pending.push_str(line);
        if line.contains(' ') {
            if let Some(row) = parse_row(&pending, has_type_column) {
                rows.push(row);
            }
            pending.clear();
        }
    }
    rows
}

/// The source may contain spaces, so the columns are read from right to left.
fn parse_row(line: &str, has_type_column: bool) -> Option<Row> {
    let (before_mount, mount) = split_off_mount(line)?;
    let mut words: Vec<&str> = before_mount.split_whitespace().collect();
    let pct = words.pop()?.trim_end_matches('%').parse().ok();
    let available = parse_figure(words.pop()?)?;
    let used = parse_figure(words.pop()?)?;
    let total = parse_figure(words.pop()?)?;
    let kind = if has_type_column { words.pop().map(str::to_owned) } else { None };
    Some(Row {
        source: words.join(" "),
        kind,
        total,
        used,
        available,
        pct,
        mount: mount.to_owned(),
    })
}

/// The mount may contain spaces too. It is the path after the percentage, or after the `-` that
/// stands for none.
fn split_off_mount(line: &str) -> Option<(&str, &str)> {
    for end_of_percentage in ["% ", "- "] {
        for (index, _) in line.match_indices(end_of_percentage) {
            let (before, after) = line.split_at(index + 1);
            let mount = after.trim_start();
            if mount.starts_with('/') {
                return Some((before, mount));
            }
        }
    }
    None
}

/// BSD shows space taken from root's reserve as a negative figure, which counts as 0 here.
fn parse_figure(word: &str) -> Option<u64> {
    let figure: i128 = word.parse().ok()?;
    Some(u64::try_from(figure).unwrap_or(0))
}
