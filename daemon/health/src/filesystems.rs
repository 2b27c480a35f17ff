//! Which filesystems are worth listing, and which of them are running out of space or inodes.

use ssh_mcp_protocol::tools::health::{Filesystem, Findings, RedFlags};

use crate::df::{self, Row};
use crate::mounts::{Access, Mounts};
use crate::probe::Readings;
use crate::size_of_kib;

const WARNING_PCT: u32 = 70;
const CRITICAL_PCT: u32 = 90;
/// Types that are not storage at all.
const NEVER_LISTED: [&str; 3] = ["devtmpfs", "devfs", "efivarfs"];

/// Lists each real filesystem once, and flags those that are filling up.
pub fn check(readings: &Readings, field: &str, findings: &mut Findings) -> Option<Vec<Filesystem>> {
    let mut space = findings.keep(field, df::space(readings))?;
    if let Err(gap) = readings.stdout("df") {
        findings.lacks(field, format_args!("some mounts are left out: {gap}"));
    }
    let inodes = findings.keep("inodes_pct", df::inodes(readings)).unwrap_or_default();
    let mounts = Mounts::read(readings);

    // Of the rows for one filesystem only the first is listed, so the best goes first: `/`, then a
    // device before an overlay, then the shortest path. Of two mounts on the same path the later
    // one is best, because it hides the earlier.
    space.reverse();
    space.sort_by_key(|row| (row.mount != "/", row.has_type("overlay"), row.mount.len()));
    let mut listed: Vec<&Row> = Vec::new();
    let mut filesystems = Vec::new();
    space.dedup_by(|later, earlier| later.mount == "/" && earlier.mount == "/");
    for row in &space {
        let Some(pct) = row.used_pct() else { continue };
        let inodes_row = inodes.iter().rfind(|other| other.mount == row.mount);
        let access = mounts.access(row);
        let filesystem = Filesystem {
            filesystem: row.source.clone(),
            kind: row.kind.clone(),
            size: size_of_kib(row.total),
            used: size_of_kib(row.used),
            avail: size_of_kib(row.available),
            pct,
            inodes_pct: inodes_row.and_then(Row::used_pct),
            mount: row.mount.clone(),
            read_only: access != Access::Writable,
        };
        let is_repeat = listed.iter().any(|other| is_same_filesystem(row, other));
        if !is_repeat && is_worth_listing(row, &filesystem, access) {
            // A read-only overlay must not hide the writable disk under it.
            if access != Access::Image {
                listed.push(row);
            }
            filesystems.push(filesystem);
        }
    }

    filesystems.sort_by(|one, other| one.mount.cmp(&other.mount));
    for filesystem in filesystems.iter().filter(|filesystem| !filesystem.read_only) {
        flag(filesystem, &mut findings.red_flags);
    }
    Some(filesystems)
}

/// A bind mount or a subvolume repeats its device, and a container's overlay repeats the size of
/// the device under it.
fn is_same_filesystem(one: &Row, other: &Row) -> bool {
    if one.mount == other.mount {
        return true;
    }
    let is_same_device = one.source == other.source && one.source.contains('/');
    let is_either_overlay = one.has_type("overlay") || other.has_type("overlay");
    one.total == other.total && (is_same_device || is_either_overlay)
}

fn is_worth_listing(row: &Row, filesystem: &Filesystem, access: Access) -> bool {
    if row.mount == "/" {
        return true;
    }
    if row.has_type("tmpfs") {
        return !has_room(filesystem);
    }
    access != Access::Image && !NEVER_LISTED.iter().any(|kind| row.has_type(kind))
}

fn flag(filesystem: &Filesystem, flags: &mut RedFlags) {
    let Filesystem { mount, pct, inodes_pct, avail, .. } = filesystem;
    flag_if_high(*pct, format!("{mount} is {pct}% full, with {avail} free"), flags);
    if let Some(pct) = inodes_pct {
        flag_if_high(*pct, format!("{mount} has used {pct}% of its inodes"), flags);
    }
}

fn flag_if_high(pct: u32, message: String, flags: &mut RedFlags) {
    if pct >= CRITICAL_PCT {
        flags.critical.push(message);
    } else if pct >= WARNING_PCT {
        flags.warning.push(message);
    }
}

/// The use of the fullest filesystem that can fill up.
pub fn fullest_pct(filesystems: &[Filesystem]) -> Option<u32> {
    filesystems.iter().filter(|row| !row.read_only).map(|row| row.pct).max()
}

/// Whether at least one filesystem can fill up, and none was flagged.
pub fn have_room(filesystems: &[Filesystem]) -> bool {
    fullest_pct(filesystems).is_some() && filesystems.iter().all(has_room)
}

fn has_room(filesystem: &Filesystem) -> bool {
    filesystem.read_only || filesystem.pct.max(filesystem.inodes_pct.unwrap_or(0)) < WARNING_PCT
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
    fn only_what_is_meant_to_be_written_is_flagged() {
        for (root, mounts, is_flagged) in [
            (
                "composefs overlay",
                "/proc/mounts composefs / overlay ro\n/etc/fstab UUID=1 / xfs rw",
                false,
            ),
            ("/dev/root squashfs", "", false),
            (
                "/dev/dm-0 ext4",
                "/proc/mounts rootfs / rootfs rw\n/proc/mounts /dev/dm-0 / ext4 ro",
                false,
            ),
            ("overlay overlay", "/proc/mounts overlay / overlay rw", true),
            ("/dev/a ext4", "/proc/mounts /dev/a / ext4 ro\n/etc/fstab UUID=1 / ext4 rw", true),
            (
                "/dev/a ext4",
                "/proc/mounts /dev/a / ext4 ro\n/proc/mounts /dev/a /home ext4 rw",
                true,
            ),
            ("/dev/a ext4", "", true),
        ] {
            let df = format!(
                "Filesystem Type 1024-blocks Used Available Capacity Mounted on\n\
                 {root} 500 500 0 100% /\n/dev/b xfs 1000 100 900 10% /var\n"
            );
            let readings = Readings::sample(&[("df", 0, &df, ""), ("mounts", 0, mounts, "")]);
            let mut findings = Findings::default();
            let rows = check(&readings, "disk", &mut findings).unwrap();
            assert_eq!(findings.red_flags.critical.len(), usize::from(is_flagged), "{mounts}");
            assert_eq!(fullest_pct(&rows), Some(if is_flagged { 100 } else { 10 }), "{mounts}");
            assert_eq!(have_room(&rows), !is_flagged);
        }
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
