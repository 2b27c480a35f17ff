//! Disks, partitions, file systems and mounts.

use super::table::{Program, destructive, dry_run, grave, mild, program, read, risky};

const PARTITIONS: &str = "changes a partition table";

pub const PROGRAMS: &[Program] = &[
    program("mkfs mke2fs mkdosfs mkntfs mkexfatfs newfs", &[grave("", "formats {}")])
        .value_options("-t -L -b -m"),
    program(
        "mkswap",
        &[grave(".. /dev/*|$*", "formats a device as swap"), mild("", "prepares {} as swap")],
    ),
    program(
        "wipefs",
        &[
            dry_run("-n|--no-act"),
            grave("-a|-o|--all|--offset", "erases the signatures on {}"),
            read("!-a|-o|--all|--offset"),
        ],
    )
    .reads_with("-iJp", "-O"),
    program("blkdiscard nwipe scrub", &[grave("", "erases {}")]),
    program(
        "badblocks",
        &[grave("-w", "overwrites {}"), mild("?-s|-v|-b|-c", "searches {} for bad blocks")],
    ),
    program("fdisk gdisk cfdisk", &[read("-l|--list ?-u"), grave("", PARTITIONS)]),
    program("sfdisk", &[read("-l|-d|-J|--list|--dump|--json ?-"), grave("", PARTITIONS)]),
    program(
        "sgdisk",
        &[
            read("-p|--print ?-"),
            mild("-b|--backup ?-", "saves a partition table"),
            grave("", PARTITIONS),
        ],
    ),
    program(
        "parted",
        &[
            grave(".. mklabel|mktable|mkpart|rm|resizepart|mkfs|set", PARTITIONS),
            read("-l|--list $"),
            read("* print $"),
            read("* print free|all $"),
            mild(".. print", "shows a partition table"),
            grave("", PARTITIONS),
        ],
    )
    .reads_with("-msj --script", ""),
    program(
        "growpart resize2fs xfs_growfs",
        &[
            destructive("* *G|*M|*K|*T", "resizes a file system to a fixed size"),
            destructive("-M", "shrinks a file system"),
            risky("", "grows {}"),
        ],
    ),
    program(
        "fsck e2fsck xfs_repair ntfsfix",
        &[mild("-n|-N", "checks {}"), destructive("", "repairs {}, which can drop files")],
    ),
    program("tune2fs", &[read("-l ?-"), destructive("", "changes the file system on {}")]),
    program("debugfs", &[destructive("-w", "edits a file system directly")]),
    program(
        "mdadm",
        &[
            grave("-C|--create|--zero-superblock", "overwrites the RAID metadata on {}"),
            destructive(
                "-S|-f|-r|-G|--stop|--fail|--remove|--grow",
                "degrades or stops a RAID array",
            ),
            read(
                "?-D|-E|-Q|-s|--detail|--examine|--query|--scan|-v|-b|--verbose|--brief|\
                 --detail-platform",
            ),
        ],
    ),
    program(
        "cryptsetup",
        &[
            read("status|luksDump|luksUUID|isLuks|benchmark ?-v"),
            grave(
                "luksFormat|erase|luksErase|luksKillSlot|luksRemoveKey|luksHeaderRestore|\
                 reencrypt",
                "can make {} unreadable",
            ),
            destructive("close|luksClose", "closes {}"),
        ],
    ),
    program(
        "nvme",
        &[
            read(
                "list|list-ns|list-ctrl|list-subsys|smart-log|error-log|fw-log|self-test-log|\
                 id-ctrl|id-ns|version",
            ),
            grave("format|sanitize|delete-ns|write*", "erases {}"),
        ],
    )
    .reads_with("-Hv", "-no --output-format"),
    program(
        "hdparm",
        &[
            grave("--security-*|--trim-*|--write-sector|--make-bad-sector|--dco-*", "can erase {}"),
            read("?-I|-i|-C|-g|-H"),
            mild("-t|-T ?--direct", "measures the speed of {}"),
        ],
    ),
    program(
        "smartctl",
        &[
            risky("-l|--log=*,*,*|*,reset|scttempint*", "changes a disk's settings"),
            read(
                "?-a|-x|-H|-i|-A|--all|--health|--info|--scan|-l|-d|-c|-j|--xall|--attributes|\
                 --capabilities|--json|--device|--log|--scan-open",
            ),
            mild("-t|--test", "starts a disk's self-test"),
        ],
    )
    .value_options("-l -d -t --log --device --test"),
    program(
        "mount",
        &[
            read("?-l|-t|-v|--show-labels $"),
            destructive(
                "-o|--options=*remount*ro|*remount*ro,*|ro,*remount*",
                "makes {} read-only",
            ),
            destructive(".. /|/etc|/usr|/var|/home !-o", "mounts over a system directory"),
            risky("", "mounts {}"),
        ],
    )
    .value_options("-t -o --options"),
    program("fsfreeze xfs_freeze", &[destructive("-f|--freeze", "blocks all writes to {}")]),
    program(
        "iscsiadm",
        &[destructive("-u|-U|--logout|--logoutall", "disconnects a disk"), read("-m ?-P")],
    ),
    program(
        "drbdadm",
        &[
            destructive("secondary|disconnect|detach|invalidate*|create-md", "takes {} out of use"),
            read("status|role|cstate|dstate|dump"),
        ],
    ),
    program("umount", &[destructive("", "unmounts {}")]),
    program("fusermount fusermount3", &[destructive("-u", "unmounts {}")]).runs_unconfined(),
    program("sshfs", &[mild("", "mounts {}")]).runs_unconfined(),
    program(
        "swapon",
        &[read("-s|--show|--summary ?--noheadings|--bytes|--raw $"), mild("", "turns swap on")],
    ),
    program("swapoff", &[destructive("", "turns swap off")]),
    program(
        "losetup",
        &[
            read("?-a|-l|-J|-n|-f|--list|--all|--json|--noheadings|--find $"),
            destructive("-d|-D|--detach|--detach-all", "detaches a loop device"),
            read("-j|--associated ?-"),
        ],
    ),
];

#[test]
fn examples() {
    super::check(
        "read fdisk -l /dev/sda
        read wipefs /dev/sdb
        read mount
        change mkswap /swapfile
        risky lvresize -L +5G vg/data
        destructive umount /mnt/data
        final wipefs -af /dev/sdb
        final btrfs sub del /data/x
        final parted -s /dev/sdb mklabel gpt
        risky smartctl -l scterc,70,70 /dev/sda
        read smartctl -l selftest /dev/sda",
    );
}
