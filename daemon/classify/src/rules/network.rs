//! Interfaces, routes and the tools that probe a network. A change can cut the connection.

use super::{
    table::{BY_VERB, Program, change, destructive, mild, program, read, risky, routine, unlisted},
    unknown,
};
use crate::{args::Args, walk::Call, word::Word};

const NETWORK: &str = "changes the network's configuration";

pub const PROGRAMS: &[Program] = &[
    program(
        "ip",
        &[
            destructive("-b|-ba*|--b|--ba*|-force", NETWORK),
            change("netns exec *", run_in_namespace),
            read("$"),
            read("* $"),
            read("* show|sh|list|ls|lst|get !-b|-batch"),
            read("a|addr|address|r|route|n|neigh s !-b|-batch"),
            read("monitor"),
            risky("n|neigh|neighbor|neighbour", "changes the table of neighbours"),
            mild("l|link set .. up $", "brings an interface up"),
            destructive("", NETWORK),
        ],
    )
    .single_dash()
    .reads_with(
        "-a -all -br -brief -c -color -d -details -h -human -j -json -o -oneline -p -pretty -r -s \
         -stats -statistics",
        "-n -netns -f -family",
    ),
    program(
        "ifconfig",
        &[
            read("$"),
            read("* $"),
            mild("* up $", "brings an interface up"),
            destructive("", NETWORK),
        ],
    )
    .reads_with("-asv", ""),
    program("route", &[read("$"), destructive("", NETWORK)]).reads_with("-env", ""),
    program("arp", &[read("?-a|-n|-e|-v|-i|--all|--numeric|--verbose|--device"), unlisted("")]),
    program("ifdown", &[destructive("", "takes {} down")]),
    program("dhclient", &[destructive("-r|-x", "gives up the host's address")]),
    program(
        "netplan",
        &[read("get|status|info"), destructive("apply|try|set", NETWORK), read("ip leases")],
    )
    .reads_with("-a --all", ""),
    program(
        "nmcli",
        &[
            read("$"),
            read("* $"),
            read("* show|sh|status|list|permissions|connectivity|lldp"),
            destructive(".. down|off|delete|del|disconnect|modify|mod|reapply", NETWORK),
            read("d|dev|device wifi $"),
            read("d|dev|device wifi list|show-password"),
            read("r|radio wifi|wwan|all $"),
            read("g|general hostname|logging $"),
            routine("d|dev|device wifi rescan", "looks for wireless networks"),
            routine("c|con|connection reload", "has NetworkManager read its files again"),
        ],
    )
    .reads_with(
        "-pst --terse --pretty --active",
        "-cefgm --fields --get-values --mode --colors --escape",
    ),
    program(
        "networkctl resolvectl",
        &[
            read("$"),
            read("status|list|query|statistics"),
            read("lldp|dns|domain $"),
            mild("flush-caches", "empties the DNS cache"),
            destructive("down|delete|reconfigure", NETWORK),
            read("cat|show-cache|show-server-state"),
            read("dns|domain|default-route|llmnr|mdns|dnssec|dnsovertls|nta * $"),
        ],
    )
    .reads_with("-als --all --full --stats --no-pager --no-legend --json", "-int --type"),
    program(
        "tc bridge brctl",
        &[
            destructive("-b*|--b*", NETWORK),
            read("qdisc|class|filter|link|fdb|vlan|mdb|show $"),
            read("qdisc|class|filter|link|fdb|vlan|mdb show|list|ls"),
            read("show|showmacs|showstp * $"),
            destructive("", NETWORK),
        ],
    )
    .single_dash()
    .reads_with("-s -d -j -p", ""),
    program(
        "ethtool",
        &[
            read(
                "?-i|-S|-k|-g|-l|-a|-c|-m|-P|-T|-x|-n|-u|--module-info|--driver|--statistics|\
                 --show-* * $",
            ),
            destructive("-s|--change|-r", NETWORK),
        ],
    ),
    program("ss", &[destructive("-K|--kill", "closes connections"), read("!-K|--kill|-D|--diag")])
        .reads_with(
            "-abdeEHilmMnoOprsStTuwxzZ --all --listening --numeric --processes --tcp --udp --unix \
             --summary --info --extended --memory --options --no-header",
            "-AfN",
        ),
    program(
        "conntrack",
        &[
            destructive("-F|-D", "drops tracked connections"),
            read(
                "?-L|-C|-S|-E|-G|-p|-s|-d|-n|-o|-f|--dump|--count|--stats|--event|--proto|\
                 --src*|--dst*|--orig-*|--dport|--sport|--state|--output",
            ),
        ],
    ),
    program(
        "wg",
        &[
            read("$"),
            read("show|showconf|genkey|genpsk|pubkey"),
            destructive("set|setconf|syncconf", NETWORK),
        ],
    ),
    program(
        "tailscale",
        &[
            read("status|ip|version|netcheck|ping|whois"),
            destructive("down|logout", NETWORK),
            read("dns|serve|funnel|lock|exit-node status|list ?--json $"),
        ],
    )
    .reads_with("--json --self --peers --active", "-c"),
    program("tcpdump", &[read("!-w|-z|-C|-G"), mild("!-z", "saves network traffic")])
        .output_options("-w")
        .value_options("-w")
        .reads_with("-AdDeKlnNpqStuUvxX --list-interfaces", "-BciQrs"),
    program("ngrep dumpcap", &[mild("", "captures network traffic")]),
    program("nmap arping arp-scan", &[unlisted("--script"), mild("", "probes {}")]),
    program("telnet", &[mild("", "connects to {}")]),
    program(
        "vnstat",
        &[read(
            "?-d|-h|-m|-y|-t|-l|-i|-s|-5|--json|--oneline|--xml|--days|--hours|--months|\
             --years|--top|--live|--iface|--short|--iflist|--begin|--end",
        )],
    ),
    program(
        "ipvsadm",
        &[read("?-L|-l|-n|-c|--list|--stats|--rate|--numeric|--connection|--timeout")],
    ),
    program(
        "ovs-vsctl ovs-ofctl",
        &[read("show|list-br $"), read("show|list|list-ports|dump-flows|dump-ports * $")],
    ),
    program("fail2ban-regex", &[mild("", "tests a filter")]),
    program("systemd-resolve", &[read("?--status|--statistics|--no-pager")]),
    program(
        "cscli",
        &[read("decisions|alerts|bouncers|machines|collections list"), read("metrics $"), BY_VERB],
    ),
    program("zerotier-cli headscale calicoctl cilium hubble", &[BY_VERB]),
    program("tshark", &[routine("", "captures or shows network traffic")]),
    program(
        "ifup",
        &[risky("", "brings {} up with the settings on disk").and_judge(unknown::judge_signs)],
    ),
];

/// Judges the command in `ip netns exec NAME command`.
fn run_in_namespace(call: &mut Call, args: &Args, _: &[Word]) {
    call.spawns(super::words_after(call.words, args, 2), call.input);
}

#[test]
fn examples() {
    super::check(
        "read ip route get 192.0.2.1
        read ss -tlnp
        destructive ip l s eth0 down
        destructive ip addr add 192.0.2.7/24 dev eth0
        read nmcli device wifi list
        risky nmcli device wifi connect home
        change tshark -i eth0 -w a.pcap",
    );
}
