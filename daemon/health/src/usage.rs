//! What takes up space: directories from `du`, and deleted files that are still open.

use std::cmp::Reverse;

use itertools::Itertools;
use ssh_mcp_protocol::tools::health::{DeletedFile, Usage};

use crate::journal;
use crate::probe::{Cause, Gap, Measured, Readings, is_refusal};
use crate::size_of_kib;

const MISSING: &str = "No such file or directory";

#[derive(Debug, PartialEq)]
pub struct Tree {
    pub size: String,
    /// Its children, the largest first.
    pub entries: Vec<Usage>,
}

/// The size of a directory and of its largest children, or `None` if there is no such path. What du
/// could not enter is added to `unreadable`.
pub fn tree(
    readings: &Readings,
    probe: &str,
    unreadable: &mut Vec<String>,
) -> Measured<Option<Tree>> {
    let advice = "name a smaller directory in paths";
    let reading = readings.finished(probe).map_err(|gap| gap.advise(Cause::TimedOut, advice))?;
    let mut has_unreadable = false;
    for (path, reason) in reading.stderr.lines().filter_map(parse_du_error) {
        // A file that vanished during the walk takes up no space.
        if reason != MISSING {
            unreadable.push(format!("{path}: {reason}"));
            has_unreadable = true;
        }
    }

    let mut rows: Vec<DuRow<'_>> = reading.stdout.lines().filter_map(parse_du_row).collect();
    // The total is found by its path, the shortest, because an only child may be just as large.
    let Some(total_index) = rows.iter().position_min_by_key(|row| row.path.len()) else {
        if !has_unreadable && reading.stderr.contains(MISSING) {
            return Ok(None);
        }
        return Err(readings.complaint(probe, reading));
    };
    let total = rows.remove(total_index);
    if rows.is_empty() && has_unreadable {
        return Err(readings.forbidden(format!("{} cannot be entered", total.path)));
    }
    let entries =
        rows.iter().map(|row| Usage { size: size_of_kib(row.kib), path: row.path.into() });
    Ok(Some(Tree { size: size_of_kib(total.kib), entries: entries.collect() }))
}

struct DuRow<'a> {
    kib: u64,
    path: &'a str,
}

fn parse_du_row(line: &str) -> Option<DuRow<'_>> {
    let (kib, path) = line.split_once('\t')?;
    if !path.starts_with('/') {
        return None;
    }
    Some(DuRow { kib: kib.parse().ok()?, path })
}

/// The path and the reason in a line like `du: cannot read directory '/a': Permission denied`.
fn parse_du_error(line: &str) -> Option<(&str, &str)> {
    let (subject, reason) = line.strip_prefix("du: ")?.rsplit_once(": ")?;
    let path_start = subject.find('/')?;
    let path = subject[path_start..].trim_end_matches(['\'', '"']);
    Some((path, reason))
}

/// Files that were deleted but still take up space, because a process holds them open.
pub struct Deleted {
    /// Each file once, the largest first.
    pub files: Vec<DeletedFile>,
    pub kib: u64,
    /// Why there may be more than these.
    pub unseen: Option<Gap>,
}

pub fn deleted(readings: &Readings) -> Measured<Deleted> {
    let mut held: Vec<HeldFile<'_>> = readings
        .stdout("deleted")?
        .lines()
        .filter_map(parse_held_file)
        .filter(|held| held.kib > 0)
        .unique_by(|held| held.inode)
        .collect();
    held.sort_by_key(|held| Reverse(held.kib));

    // Only root is sure to see every process. With `hidepid`, other users get no error about the
    // processes that they cannot see.
    let mut unseen = None;
    if !readings.is_root() || is_refusal(&readings.finished("deleted")?.stderr) {
        let gap = readings.forbidden("the files that some processes hold are hidden");
        if held.is_empty() {
            return Err(gap);
        }
        unseen = Some(gap);
    }
    Ok(Deleted {
        kib: held.iter().map(|held| held.kib).fold(0, u64::saturating_add),
        files: held.into_iter().map(|held| held.file).collect(),
        unseen,
    })
}

/// One descriptor that is open on a deleted file.
struct HeldFile<'a> {
    /// The device and inode, which are the same for every descriptor on the file.
    inode: &'a str,
    kib: u64,
    file: DeletedFile,
}

/// Reads `DEVICE:INODE BLOCKS BLOCK-SIZE PID PROGRAM<tab>PATH`.
fn parse_held_file(line: &str) -> Option<HeldFile<'_>> {
    let (figures, path) = line.split_once('\t')?;
    let [inode, blocks, block_size, pid, program] = figures.splitn(5, ' ').collect_array()?;
    let blocks: u64 = blocks.parse().ok()?;
    let block_size: u64 = block_size.parse().ok()?;
    let kib = blocks.checked_mul(block_size)?.div_ceil(1024);
    let file = DeletedFile {
        size: size_of_kib(kib),
        path: path.into(),
        pid: pid.parse().ok()?,
        program: program.into(),
    };
    Some(HeldFile { inode, kib, file })
}

/// The size in "Archived and active journals take up 8.0M in the file system."
pub fn journal_size(readings: &Readings) -> Measured<String> {
    for line in journal::lines(readings, "journal")? {
        if let Some((_, rest)) = line.split_once("take up ") {
            return Ok(rest.split(' ').next().unwrap_or(rest).to_owned());
        }
    }
    Err(Gap::unclear("journalctl --disk-usage"))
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
