//! Logical volumes, and the file systems that manage their own.

use super::table::{
    ANY, Program, destructive, dry_run, grave, mild, opaque, program, read, reader, risky, routine,
};

pub const PROGRAMS: &[Program] = &[
    reader(
        "lvs vgs pvs lvdisplay vgdisplay pvdisplay lvscan vgscan pvscan",
        "-amvC --all --maps --noheadings --nosuffix --segments",
        "-oOS --options --sort --select --units --separator --reportformat",
    ),
    reader("dumpe2fs xfs_info filefrag", ANY, ""),
    program("lvremove vgremove pvremove", &[grave("", "removes the volume {}")]),
    program("lvreduce vgreduce", &[grave("", "shrinks a volume")]),
    program(
        "lvresize",
        &[risky("-L|-l|--size|--extents=+*", "grows {}"), grave("", "may shrink a volume")],
    )
    .value_options("-L -l --size --extents"),
    program("pvcreate", &[grave("", "overwrites the start of {}")]),
    program("lvchange vgchange", &[destructive("-a|--activate=n", "deactivates {}")])
        .value_options("-a --activate"),
    program("lvconvert", &[destructive("--merge", "rolls {} back to a snapshot")]),
    program(
        "lvm",
        &[
            grave("lvremove|vgremove|pvremove|lvreduce|pvcreate", "removes or shrinks {}"),
            read("lvs|vgs|pvs|lvdisplay|vgdisplay|pvdisplay|lvscan|version|fullreport"),
        ],
    ),
    program(
        "dmsetup",
        &[
            opaque("--exec", "runs a command for each device"),
            read("ls|info|status|table|deps|targets|version !--exec"),
            grave("remove*|wipe_table|clear", "removes the mapped device {}"),
        ],
    )
    .reads_with("-cv --tree --noheadings", "-o"),
    program(
        "zfs",
        &[
            read("list|get|diff|holds|version|userspace|groupspace|projectspace"),
            dry_run("destroy -n"),
            mild("snapshot|snap|create|clone|hold|bookmark|send", "creates or sends {}"),
            grave("destroy", "destroys {}"),
            grave("rollback", "rolls back to {}"),
            destructive("receive|recv -F", "overwrites {}"),
            destructive("unmount|umount", "unmounts {}"),
            destructive(
                "set .. *quota=*|readonly=on|mountpoint=*|volsize=*",
                "can make {} unusable",
            ),
            read("mount ?- $"),
            read("allow * ?- $"),
        ],
    )
    .reads_with("-Hpr", "-dosSt"),
    program(
        "zpool",
        &[
            read("list|status|get|iostat|history|events !-c"),
            grave("destroy|labelclear|create", "erases the pool or disks {}"),
            destructive("export|offline|detach|remove|split", "takes {} out of use"),
            read("version"),
            read("import|upgrade ?-v $"),
            mild("scrub", "checks {}"),
        ],
    )
    .reads_with("-DgHLlPpvx", "-o"),
    program(
        "btrfs",
        &[
            grave("su* d*", "deletes the subvolume {}"),
            destructive("d* d*|rem*", "removes the device {}"),
            destructive("check --repair", "repairs {}, which can drop files"),
            read("fi|filesystem|sub|subvolume show|df|du|usage|list|get-default|find-new"),
            read("device|scrub|balance|qgroup stats|status|show|usage !-z|--reset"),
            read("property get|list"),
            read("version"),
            read("replace status"),
            mild("su* snapshot|create", "creates {}"),
            mild("scrub start", "checks {}"),
        ],
    )
    .reads_with("-adhHopqstT --si --raw --human-readable", ""),
    program("vgcfgbackup", &[routine("", "saves the description of a volume group")]),
];

#[test]
fn examples() {
    super::check(
        "read lvm vgs
        read zpool import
        risky zpool import tank
        read btrfs property get /data
        risky btrfs property set /data ro true",
    );
}
