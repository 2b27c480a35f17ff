//! The interfaces and addresses at which a stranger's connection is judged.

use itertools::Itertools;
use ssh_mcp_protocol::tools::health::Findings;

use super::condition::Arrival;
use crate::probe::Readings;

/// Each one costs a walk through all the rules.
const MAX_ARRIVALS: usize = 64;
/// The usual names of interfaces that lead only to the host's own containers and guests.
const INNER_PREFIXES: [&str; 13] = [
    "docker",
    "podman",
    "veth",
    "virbr",
    "lxcbr",
    "lxdbr",
    "incusbr",
    "cni",
    "flannel",
    "cali",
    "cilium",
    "kube-",
    "nodelocaldns",
];

/// Each IPv4 address that can be reached from outside. Where none is known, the interfaces that are
/// `named` in the rules stand in for them, with one more for all that are not.
pub fn find<'a>(
    readings: &Readings,
    named: impl Iterator<Item = &'a str>,
    findings: &mut Findings,
) -> Vec<Arrival> {
    let mut arrivals = Vec::new();
    for line in readings.stdout("interfaces").unwrap_or_default().lines() {
        let words: Vec<&str> = line.split_whitespace().collect();
        let [_, interface, family, address, ..] = words[..] else { continue };
        if is_inner(interface) {
            continue;
        }
        if family == "inet" {
            let address = address.split('/').next().and_then(|address| address.parse().ok());
            arrivals.push(Arrival { interface: interface.into(), address });
        } else if family == "inet6" && line.contains(" scope global") {
            findings
                .lacks("firewall.ipv6", "the host has an IPv6 address, and only IPv4 is judged");
        }
    }
    if arrivals.is_empty() {
        let names = named.filter(|name| !is_inner(name)).sorted().dedup();
        for name in names.chain(["other interfaces"]) {
            arrivals.push(Arrival { interface: name.into(), address: None });
        }
    }
    if arrivals.len() > MAX_ARRIVALS {
        let reason = format!("only {MAX_ARRIVALS} of {} addresses were judged", arrivals.len());
        findings.lacks("firewall.addresses", reason);
        arrivals.truncate(MAX_ARRIVALS);
    }
    arrivals
}

fn is_inner(interface: &str) -> bool {
    // Docker's bridges end in 12 hex digits. Another bridge, such as br-wan, may face outward.
    let is_docker_bridge = interface.strip_prefix("br-").is_some_and(|id| id.len() == 12);
    interface == "lo"
        || is_docker_bridge
        || INNER_PREFIXES.iter().any(|prefix| interface.starts_with(prefix))
}
