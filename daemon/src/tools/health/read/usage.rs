//! What takes up space: directories from `du`, and deleted files that are still open.

use std::cmp::Reverse;
use std::collections::HashSet;

use ssh_mcp_protocol::tools::health::{DeletedFile, Usage};

use super::journal;
use crate::tools::health::probe::{Cause, Gap, Measured, Readings, is_refusal};
use crate::tools::health::text::human;

const MISSING: &str = "No such file or directory";

#[derive(Debug, PartialEq)]
pub struct Tree {
    pub size: String,
    /// Its children, the largest first.
    pub entries: Vec<Usage>,
}

/// `None` if there is no such path. What du could not enter is added to `unreadable`.
pub fn tree(
    readings: &Readings,
    probe: &str,
    unreadable: &mut Vec<String>,
) -> Measured<Option<Tree>> {
    let advice = "name a smaller directory in paths";
    let reading = readings.finished(probe).map_err(|gap| gap.advise(Cause::TimedOut, advice))?;
    // Files that vanish during the walk are no longer anyone's space.
    let complaints: Vec<(&str, &str)> =
        reading.stderr.lines().filter_map(complaint).filter(|(_, why)| *why != MISSING).collect();
    unreadable.extend(complaints.iter().map(|(path, why)| format!("{path}: {why}")));
    let mut rows: Vec<(u64, &str)> = reading.stdout.lines().filter_map(row).collect();
    // The total is the row with the shortest path; a lone child may equal it in size.
    let total = rows.iter().enumerate().min_by_key(|(_, (_, path))| path.len());
    let Some((kib, top)) = total.map(|(index, _)| index).map(|index| rows.remove(index)) else {
        let is_missing = complaints.is_empty() && reading.stderr.contains(MISSING);
        return if is_missing { Ok(None) } else { Err(readings.complaint(probe, reading)) };
    };
    if rows.is_empty() && !complaints.is_empty() {
        return Err(readings.forbidden(format!("{top} cannot be entered")));
    }
    let entry = |(kib, path): (u64, &str)| Usage { size: human(kib), path: path.into() };
    Ok(Some(Tree { size: human(kib), entries: rows.into_iter().map(entry).collect() }))
}

fn row(line: &str) -> Option<(u64, &str)> {
    let (kib, path) = line.split_once('\t')?;
    path.starts_with('/').then_some((kib.parse().ok()?, path))
}

/// The path and the reason in one of du's complaints.
fn complaint(line: &str) -> Option<(&str, &str)> {
    let (about, why) = line.strip_prefix("du: ")?.rsplit_once(": ")?;
    Some((about[about.find('/')?..].trim_end_matches(['\'', '"']), why))
}

pub struct Deleted {
    /// Each file once, the largest first.
    pub files: Vec<DeletedFile>,
    pub kib: u64,
    /// Why there may be more.
    pub unseen: Option<Gap>,
}

pub fn deleted(readings: &Readings) -> Measured<Deleted> {
    let mut seen = HashSet::new();
    let file = |line: &str| {
        let (figures, path) = line.split_once('\t')?;
        let [inode, blocks, block_size, pid, program] =
            figures.splitn(5, ' ').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let kib = blocks.parse::<u64>().ok()?.checked_mul(block_size.parse().ok()?)?.div_ceil(1024);
        let file = DeletedFile {
            size: human(kib),
            path: path.into(),
            pid: pid.parse().ok()?,
            program: program.into(),
        };
        (kib > 0 && seen.insert(inode.to_owned())).then_some((kib, file))
    };
    let mut files: Vec<_> = readings.stdout("deleted")?.lines().filter_map(file).collect();
    files.sort_by_key(|(kib, _)| Reverse(*kib));
    // With hidepid, the processes of others are not refused but invisible.
    let is_partial = !readings.is_root() || is_refusal(&readings.finished("deleted")?.stderr);
    match is_partial.then(|| readings.forbidden("the files that some processes hold are hidden")) {
        Some(gap) if files.is_empty() => Err(gap),
        unseen => Ok(Deleted {
            kib: files.iter().fold(0, |sum, (kib, _)| kib.saturating_add(sum)),
            files: files.into_iter().map(|(_, file)| file).collect(),
            unseen,
        }),
    }
}

/// The size in "Archived and active journals take up 8.0M in the file system."
pub fn journal_size(readings: &Readings) -> Measured<String> {
    let lines = journal::lines(readings, "journal")?;
    let size = lines.iter().find_map(|line| line.split_once("take up ")?.1.split(' ').next());
    size.map(str::to_owned).ok_or_else(|| Gap::unclear("journalctl --disk-usage"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn walked(stdout: &str, stderr: &str) -> (Measured<Option<Tree>>, Vec<String>) {
        let mut unreadable = Vec::new();
        (tree(&Readings::sample(&[("du", 0, stdout, stderr)]), "du", &mut unreadable), unreadable)
    }

    #[test]
    fn closed_directories_are_named_in_each_dialect() {
        for said in [
            "du: cannot read directory '/srv/a: b': Permission denied",
            "du: can't open '/srv/a: b': Permission denied",
            "du: /srv/a: b: Permission denied",
        ] {
            let stderr = format!("{said}\ndu: cannot access '/srv/gone': {MISSING}\n");
            let (tree, unreadable) = walked("2048\t/srv/big\n2048\t/srv/\n", &stderr);
            let entries = vec![Usage { size: "2.0M".into(), path: "/srv/big".into() }];
            assert_eq!(tree, Ok(Some(Tree { size: "2.0M".into(), entries })));
            assert_eq!(unreadable, ["/srv/a: b: Permission denied"]);
        }
    }

    #[test]
    fn missing_closed_and_empty_differ() {
        assert_eq!(walked("", &format!("du: cannot access '/x': {MISSING}")), (Ok(None), vec![]));
        assert!(
            walked("4\t/x/\n", "du: cannot read directory '/x/': Permission denied").0.is_err()
        );
        assert!(walked("", "du: invalid option -- d").0.is_err());
        assert!(walked("4\t/x/\n", "").0.unwrap().unwrap().entries.is_empty());
    }

    #[test]
    fn a_deleted_file_counts_once_however_many_hold_it() {
        let text = "8:1 8 512 7 sh\t/tmp/a b\n8:2 4096 512 8 php fpm\t/log\n8:2 4096 512 9 php fpm\t/log\n8:3 0 512 9 x\t/e\n";
        let found = deleted(&Readings::sample(&[("deleted", 0, text, "")])).unwrap();
        let paths: Vec<_> = found.files.iter().map(|file| file.path.as_str()).collect();
        assert_eq!(
            (found.kib, paths, found.unseen.is_some()),
            (2052, vec!["/log", "/tmp/a b"], true)
        );
        assert!(deleted(&Readings::sample(&[("deleted", 0, "", "")])).is_err());
    }
}
