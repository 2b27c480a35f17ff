//! Managers of virtual machines and system containers.

use super::table::{
    BY_VERB, Program, change, destructive, grave, mild, opaque, program, read, routine, unlisted,
};
use crate::{Class, args::Args, walk::Call, word::Word};

pub const PROGRAMS: &[Program] = &[
    program(
        "lxc incus",
        &[
            read("list|ls|info"),
            change("exec *", run_inside),
            destructive("restore", "rolls back {}"),
            mild("launch", "starts a container of {}"),
            BY_VERB,
        ],
    ),
    program(
        "virsh",
        &[
            opaque(".. *;*", "runs several commands of virsh"),
            read(
                "list|dominfo|domstate|domstats|dumpxml|domblklist|domiflist|domifaddr|nodeinfo|\
                 capabilities|domcapabilities|domblkinfo|domblkstat|domifstat|dommemstat|domid|\
                 domname|domuuid|domdisplay|vncdisplay|vcpuinfo|vcpucount|nodememstats|\
                 nodecpustats|freecell|sysinfo|hostname|uri|help|version|*-list|*-info|*-dumpxml|\
                 net-dhcp-leases",
            )
            .and_judge(judge_virsh_line),
            grave("vol-delete|vol-wipe|pool-delete", "deletes volumes and the data in them"),
            destructive("undefine|snapshot-revert|suspend", "removes, reverts or stops {}"),
            mild("start|create|resume|autostart|snapshot-create*", "starts or saves {}"),
        ],
    )
    .value_options("-c -l --connect --log")
    .output_options("-l|--log"),
    program(
        "qm pct pvesh pvesm pvecm",
        &[
            read("config|listsnapshot|pending|showcmd|nodes"),
            routine("snapshot", "makes a snapshot of {}"),
            BY_VERB,
        ],
    ),
    program(
        "vagrant multipass vboxmanage VBoxManage govc xe",
        &[
            read("showvminfo|global-status !--prune"),
            read("*.info|ssh-config|port ?-json|--json"),
            BY_VERB,
        ],
    ),
    program(
        "qemu-img",
        &[
            read("info|measure|compare"),
            read("check !-r"),
            mild("create|convert", "creates a disk image"),
        ],
    ),
    program(
        "vzdump",
        &[unlisted("--mode=stop|suspend"), mild("!--remove|--prune-backups", "backs up {}")],
    ),
    program("lxc-ls lxc-info lxc-checkconfig pveversion", &[read("")]),
];

fn run_inside(call: &mut Call, _: &Args, command: &[Word]) {
    call.on_other_system(|call| call.spawns(command, call.input));
}

/// One argument may be a whole command line, of which only the end looks like a read.
fn judge_virsh_line(call: &mut Call, args: &Args, _: &[Word]) {
    if args.operand(0).contains(char::is_whitespace) || !args.operands[0].is_exact() {
        call.mark(Class::Opaque, "runs a command line of virsh");
    }
}

#[test]
fn examples() {
    super::check(
        "read virsh list --all
        change virsh start web
        risky qm set 100 --memory 512
        destructive lxc exec web -- rm /srv/a
        read govc vm.info web1
        risky govc vm.power -off web1",
    );
}
