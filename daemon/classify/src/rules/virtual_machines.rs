//! Managers of virtual machines and system containers.

use super::table::{
    BY_VERB, Program, change, destructive, grave, judged_by, mild, opaque, program, read, reader,
    routine, unlisted,
};
use crate::{args::Args, walk::Call, word::Word};

pub const PROGRAMS: &[Program] = &[
    program(
        "lxc incus",
        &[
            read("list|ls|info|version"),
            read("config|image|network|profile|storage|remote|snapshot list|show|get|info"),
            judged_by("exec * ?-", run_inside),
            change("exec *", run_inside),
            destructive("restore", "rolls back {}"),
            mild("launch", "starts a container of {}"),
            BY_VERB,
        ],
    )
    .reads_with("--expanded --show-log --all-projects", "-cf --format --columns --project"),
    program(
        "virsh",
        &[
            opaque(".. *;*", "runs several commands of virsh"),
            read(
                "list|dominfo|domstate|domstats|dumpxml|domblklist|domiflist|domifaddr|nodeinfo|\
                capabilities|domcapabilities|domblkinfo|domblkstat|domifstat|dommemstat|domid|\
                domname|domuuid|domdisplay|vncdisplay|vcpuinfo|vcpucount|nodememstats|\
                nodecpustats|freecell|sysinfo|hostname|uri|help|version|net-list|net-info|\
                net-dumpxml|net-dhcp-leases|pool-list|pool-info|pool-dumpxml|vol-list|vol-info|\
                snapshot-list|snapshot-info",
            ),
            grave("vol-delete|vol-wipe|pool-delete", "deletes volumes and the data in them"),
            destructive("undefine|snapshot-revert|suspend", "removes, reverts or stops {}"),
            mild("start|create|resume|autostart|snapshot-create*", "starts or saves {}"),
        ],
    )
    .output_options("-l|--log")
    .value_options("-l --log")
    .reads_with(
        "-qr --all --inactive --name --uuid --details --title --tree",
        "-c --connect --domain --pool --source",
    ),
    program(
        "qm pct pvesh pvesm pvecm pveam",
        &[
            read("list|ls|get|status|config|listsnapshot|pending|showcmd|nodes|available"),
            judged_by("exec * ?-", run_inside),
            change("exec *", run_inside),
            judged_by("guest exec * ?-", run_inside),
            routine("snapshot", "makes a snapshot of {}"),
            BY_VERB,
        ],
    )
    .reads_with(
        "--verbose --current --full --pretty",
        "--output-format --type --content --section",
    ),
    program(
        "vagrant multipass vboxmanage VBoxManage govc xe",
        &[read("list|showvminfo|global-status ?-"), BY_VERB],
    ),
    program(
        "qemu-img",
        &[
            read("info|measure|compare"),
            read("check !-r"),
            mild("create|convert", "creates a disk image"),
        ],
    )
    .reads_with("-U --backing-chain", "-f --output"),
    program(
        "vzdump",
        &[unlisted("--mode=stop|suspend"), mild("!--remove|--prune-backups", "backs up {}")],
    ),
    reader(
        "lxc-ls lxc-info pveversion",
        "-fipsSv --fancy --running --active --verbose",
        "-n --name",
    ),
];

/// Without `--`, the command's own options are mixed with the manager's.
fn run_inside(call: &mut Call, args: &Args, operands: &[Word]) {
    let start = args.indices.get(args.operands.len() - operands.len());
    let Some(command) = start.map(|start| &call.words[*start..]) else { return call.mark_change() };
    call.on_other_system(|call| call.spawns(command, call.input));
}

#[test]
fn examples() {
    super::check(
        "read virsh list --all
        change virsh start web
        risky qm set 100 --memory 512
        destructive lxc exec web -- rm /srv/a
        risky govc vm.power -off web1
        read pct exec 103 -- cat /etc/hosts
        read qm guest exec 100 -- df -h
        read lxc exec web -- sh -c 'ls /srv'
        destructive pct exec 103 rm -r /srv/a",
    );
}
