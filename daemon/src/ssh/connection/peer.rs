//! Finding out who has connected to a port on loopback. Only Linux tells.

use std::net::SocketAddr;

use ssh_mcp_protocol::paths::our_uid;

/// A client with an IPv6 socket is in the second table, under a mapped address.
const TABLES: [&str; 2] = ["/proc/self/net/tcp", "/proc/self/net/tcp6"];

/// Whether this user owns the socket at `local` that leads to `remote`, as far as the kernel tells.
pub fn is_ours(local: SocketAddr, remote: SocketAddr) -> bool {
    let mut tables = TABLES.iter().flat_map(std::fs::read_to_string);
    tables.find_map(|table| owner(&table, local, remote)) == Some(our_uid())
}

fn owner(table: &str, local: SocketAddr, remote: SocketAddr) -> Option<u32> {
    let (local, remote) = (as_listed(local)?, as_listed(remote)?);
    table.lines().find_map(|line| match Vec::from_iter(line.split_whitespace())[..] {
        // A closed socket has no inode. Recent kernels list its owner until the close has been
        // acknowledged, some 40 ms later. Otherwise it is listed as root's, whoever made it.
        [_, from, to, _, _, _, _, uid, _, inode, ..]
            if from.ends_with(&local) && to.ends_with(&remote) && (inode, uid) != ("0", "0") =>
        {
            uid.parse().ok()
        }
        _ => None,
    })
}

fn as_listed(address: SocketAddr) -> Option<String> {
    let SocketAddr::V4(address) = address else { return None };
    Some(format!("{:08X}:{:04X}", u32::from_ne_bytes(address.ip().octets()), address.port()))
}

#[cfg(target_endian = "little")]
#[test]
fn the_owner_is_that_of_the_clients_socket() {
    let table = "0: 0100007F:0050 0100007F:9000 01 0:0 00:0 0 1000 0 11 1
                 1: 0100007F:9000 0100007F:0050 01 0:0 00:0 0 1001 0 12 1
                 2: 0000000000000000FFFF00000100007F:9001 0000000000000000FFFF00000100007F:0050 01 0:0 00:0 0 1002 0 13 1
                 3: 0100007F:9002 0100007F:0050 05 0:0 03:0 0 0 0 0 3
                 4: 0100007F:9003 0100007F:0050 04 1:0 01:0 0 1003 0 0 1";
    let at = |port| SocketAddr::from(([127, 0, 0, 1], port));
    for (port, uid) in [
        (0x9000, Some(1001)),
        (0x9001, Some(1002)),
        (0x9002, None),
        (0x9003, Some(1003)),
        (1, None),
    ] {
        assert_eq!(owner(table, at(port), at(80)), uid);
    }
}
