//! Storage that several hosts share.

use super::table::{BY_VERB, Program, change, destructive, grave, mild, program, read, risky};
use crate::{
    args::Args,
    walk::{Call, WriteMode},
    word::Word,
};

pub const PROGRAMS: &[Program] = &[
    program(
        "ceph rbd rados",
        &[
            grave(".. pool delete|rm", "deletes a storage pool"),
            grave("rm|remove|rmpool|purge", "deletes {}"),
            destructive("osd out", "takes a disk out of the cluster"),
            read("-s|-w ?- $"),
            read("osd|mon|pg|mds|fs tree|df|stat|dump|perf"),
            read(
                "osd|mon|pg|mds|fs|mgr metadata|find|map|utilization|versions|services|\
                 dump_stuck|ok-to-stop|safe-to-destroy",
            ),
            risky("health mute|unmute", "changes which warnings the cluster gives"),
            read("df|du|lspools|versions|health|quorum_status|mon_status|fsid"),
            change("get * * $", write_last),
            read("status|ls|info"),
            read("config|auth|crash|fs|orch|snap dump|get|ls|list|status|ps"),
            read("osd pool ls|get|stats"),
            BY_VERB,
        ],
    )
    .output_options("-o|--out-file")
    .value_options("-o --out-file")
    .reads_with("-l", "-fp --format --pool"),
    program(
        "gluster pcs crm",
        &[read("status $"), read("volume|peer|pool|cluster|resource status|info|list"), BY_VERB],
    ),
    program("radosgw-admin linstor", &[BY_VERB]),
    program("multipath", &[read("-l ?-v")]),
    program("fstrim", &[mild("", "tells a disk which blocks are free")]),
    program("blockdev", &[read("?--get*|--report")]),
    program("lvcreate", &[mild("", "creates a volume")]),
];

fn write_last(call: &mut Call, args: &Args, _: &[Word]) {
    if let Some(file) = args.operands.last().filter(|file| file.text != "-") {
        call.writes(file, WriteMode::Replace);
    }
}

#[test]
fn examples() {
    super::check(
        "read ceph osd tree
        read gluster volume status
        risky ceph osd set noout
        risky pcs resource move web node2
        final rbd rm pool/disk",
    );
}
