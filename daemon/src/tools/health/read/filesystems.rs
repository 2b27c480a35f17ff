//! Space and inodes, from `df`.

use ssh_mcp_protocol::tools::health::{Filesystem, Findings};

use crate::tools::health::probe::{Cause, Gap, Measured, Readings};
use crate::tools::health::text::human;

const WARNING_PCT: u32 = 70;
const CRITICAL_PCT: u32 = 90;
/// Full by nature, or not storage at all.
const NEVER_LISTED: [&str; 7] =
    ["devtmpfs", "devfs", "squashfs", "erofs", "iso9660", "efivarfs", "fuse.snapfuse"];

struct Row {
    source: String,
    kind: Option<String>,
    /// Total, used and available: KiB or inodes.
    figures: [u64; 3],
    pct: Option<u32>,
    mount: String,
}

impl Row {
    fn is(&self, kind: &str) -> bool {
        self.kind.as_ref().unwrap_or(&self.source) == kind
    }

    /// A bind mount or subvolume of `other`, or one of a container's overlay and the device under it.
    fn repeats(&self, other: &Self) -> bool {
        let same_device = self.source == other.source && self.source.contains('/');
        self.mount == other.mount
            || self.figures[0] == other.figures[0]
                && (same_device || self.is("overlay") || other.is("overlay"))
    }
}

/// The filesystems worth listing, with those that are filling up flagged. `field` holds them.
pub fn check(readings: &Readings, field: &str, findings: &mut Findings) -> Option<Vec<Filesystem>> {
    let mut space = findings.keep(field, table(readings, "df", "blocks"))?;
    if let Err(gap) = readings.stdout("df") {
        findings.lacks(field, format_args!("some mounts are left out: {gap}"));
    }
    let inodes = findings.keep("inodes_pct", table(readings, "inodes", "Inodes"));
    // Of two mounts in one place, the later hides the earlier.
    space.reverse();
    space.sort_by_key(|row| (row.mount != "/", row.is("overlay"), row.mount.len()));
    let (mut seen, mut filesystems) = (Vec::<&Row>::new(), Vec::new());
    for row in &space {
        let Some(pct) = row.pct.filter(|_| row.figures[0] > 0) else { continue };
        let inodes = inodes.iter().flatten().rfind(|inodes| inodes.mount == row.mount);
        // btrfs and vfat have no fixed number of inodes, and report none.
        let inodes_pct = inodes.filter(|inodes| inodes.figures[0] > 0).and_then(|row| row.pct);
        let is_noise = NEVER_LISTED.iter().any(|kind| row.is(kind))
            || row.is("tmpfs") && pct.max(inodes_pct.unwrap_or(0)) < WARNING_PCT;
        if is_noise && row.mount != "/" || seen.iter().any(|other| row.repeats(other)) {
            continue;
        }
        seen.push(row);
        let [size, used, avail] = row.figures.map(human);
        let (filesystem, kind, mount) = (row.source.clone(), row.kind.clone(), row.mount.clone());
        filesystems.push(Filesystem {
            filesystem,
            kind,
            size,
            used,
            avail,
            pct,
            inodes_pct,
            mount,
        });
    }
    filesystems.sort_by(|one, other| one.mount.cmp(&other.mount));
    flag(&filesystems, findings);
    Some(filesystems)
}

fn flag(filesystems: &[Filesystem], findings: &mut Findings) {
    let flags = &mut findings.red_flags;
    for Filesystem { mount, pct, inodes_pct, avail, .. } in filesystems {
        let space = (*pct, format!("{mount} is {pct}% full, with {avail} free"));
        let inodes = inodes_pct.map(|pct| (pct, format!("{mount} has used {pct}% of its inodes")));
        for (pct, flag) in [space].into_iter().chain(inodes) {
            match pct {
                CRITICAL_PCT.. => flags.critical.push(flag),
                WARNING_PCT.. => flags.warning.push(flag),
                _ => {}
            }
        }
    }
}

/// Whether nothing was flagged.
pub fn have_room(filesystems: &[Filesystem]) -> bool {
    !filesystems.is_empty()
        && filesystems.iter().all(|row| row.pct.max(row.inodes_pct.unwrap_or(0)) < WARNING_PCT)
}

/// df fails if one mount refuses it, and still prints the others.
fn table(readings: &Readings, probe: &str, heading: &str) -> Measured<Vec<Row>> {
    let advice = "a dead network mount is the usual cause, so read /proc/mounts";
    let reading = readings.finished(probe).map_err(|gap| gap.advise(Cause::TimedOut, advice))?;
    let mut lines = reading.stdout.lines();
    let header = lines.next().filter(|header| header.contains(heading));
    let (mut rows, mut pending) = (Vec::new(), String::new());
    for line in lines.filter(|_| header.is_some()) {
        // A long source may stand alone, with its figures on the next line.
        pending.push_str(line);
        if line.contains(' ') {
            rows.extend(row(&pending, header.is_some_and(|header| header.contains(" Type "))));
            pending.clear();
        }
    }
    match rows.is_empty() {
        true if reading.status == Some(0) => Err(Gap::unclear("df")),
        true => Err(readings.complaint(probe, reading)),
        false => Ok(rows),
    }
}

/// Both the source and the mount may hold spaces, so the percentage anchors the row.
fn row(line: &str, has_type: bool) -> Option<Row> {
    let (start, mount) = ["% ", "- "].iter().find_map(|end| {
        line.match_indices(end).find_map(|(at, _)| {
            let mount = line[at + 1..].trim_start();
            mount.starts_with('/').then(|| (&line[..=at], mount))
        })
    })?;
    let mut words: Vec<&str> = start.split_whitespace().collect();
    let pct = words.pop()?.trim_end_matches('%').parse().ok();
    // BSD shows space taken from root's reserve as negative.
    let mut figure = || Some(u64::try_from(words.pop()?.parse::<i128>().ok()?).unwrap_or(0));
    let (available, used, total) = (figure()?, figure()?, figure()?);
    let kind = if has_type { words.pop().map(str::to_owned) } else { None };
    let figures = [total, used, available];
    Some(Row { source: words.join(" "), kind, figures, pct, mount: mount.to_owned() })
}

#[cfg(test)]
mod tests {
    use super::*;

    const UBUNTU: &str = "\
Filesystem Type 1024-blocks Used Available Capacity Mounted on
udev devtmpfs 4000 0 4000 0% /dev
tmpfs tmpfs 8000 80 7920 1% /run
tmpfs tmpfs 1024 1024 0 100% /tmp
/dev/sda1 ext4 1048576 734004 314572 70% /
/dev/loop0 squashfs 500 500 0 100% /snap/core/1
/dev/sda1 ext4 1048576 734004 314572 70% /srv/bound
overlay overlay 1048576 734004 314572 70% /var/lib/docker/overlay2/ab/merged
/dev/mapper/a-very-long-name
             xfs 2097152 2048 2095104 1% /mail
//nas/our files cifs 4096 1024 3072 25% /mnt/our files
/dev/sdc btrfs 4096 1024 3072 25% /pool
";
    const INODES: &str = "\
Filesystem Inodes IUsed IFree IUse% Mounted on
/dev/sda1 100 10 90 10% /
/dev/mapper/a-very-long-name 100 90 10 90% /mail
/dev/sdc 0 0 0 - /pool
";

    fn checked(probes: &[(&str, i32, &str, &str)]) -> (Vec<String>, Findings) {
        let mut findings = Findings::default();
        let rows = check(&Readings::sample(probes), "disk", &mut findings).unwrap_or_default();
        let brief = |row: Filesystem| format!("{} {} {:?}", row.mount, row.pct, row.inodes_pct);
        (rows.into_iter().map(brief).collect(), findings)
    }

    #[test]
    fn each_device_is_listed_once_and_flagged_for_space_or_inodes() {
        let (rows, findings) = checked(&[("df", 0, UBUNTU, ""), ("inodes", 0, INODES, "")]);
        assert_eq!(
            rows,
            [
                "/ 70 Some(10)",
                "/mail 1 Some(90)",
                "/mnt/our files 25 None",
                "/pool 25 None",
                "/tmp 100 None"
            ]
        );
        assert_eq!(
            findings.red_flags.critical,
            ["/mail has used 90% of its inodes", "/tmp is 100% full, with 0 free"]
        );
        assert_eq!(findings.red_flags.warning, ["/ is 70% full, with 308M free"]);
        assert!(findings.unavailable.is_empty());
    }

    #[test]
    fn bsd_has_space_without_types_or_inodes() {
        let space = "Filesystem 1024-blocks Used Avail Capacity  Mounted on\n\
                     /dev/ada0p2 1000 990 -70 108%    /\ndevfs 1 1 0 100%    /dev\n";
        let inodes = "Filesystem 512-blocks Used Avail Capacity iused ifree %iused  Mounted on\n\
                      /dev/ada0p2 2000 1980 -140 108% 5 5 50% /\n";
        let (rows, findings) = checked(&[("df", 0, space, ""), ("inodes", 0, inodes, "")]);
        assert_eq!(
            (rows, findings.unavailable),
            (vec!["/ 108 None".into()], vec!["inodes_pct".into()])
        );
    }

    #[test]
    fn a_mount_that_refuses_is_named_and_the_rest_are_kept() {
        let (rows, findings) = checked(&[("df", 1, UBUNTU, "df: /mnt/x: Stale file handle")]);
        assert!(rows.len() == 5 && findings.reasons["disk"].contains("/mnt/x"));
        let (rows, findings) = checked(&[("df", 0, "", "")]);
        assert!(rows.is_empty() && findings.unavailable == ["disk"]);
    }
}
