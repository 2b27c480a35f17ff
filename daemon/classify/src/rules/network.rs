//! Interfaces, routes and the tools that probe a network. A change can cut the connection.

use super::{
    table::{
        BY_VERB, Program, change, destructive, judged_by, mild, program, read, risky, routine,
        unlisted,
    },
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
    .value_options("-n -netns -f -family"),
    program(
        "ifconfig",
        &[
            read("$"),
            read("* $"),
            mild("* up $", "brings an interface up"),
            destructive("", NETWORK),
        ],
    ),
    program("route", &[read("$"), destructive("", NETWORK)]),
    program("arp", &[read("?-a|-n|-e|-v|-i|--all|--numeric|--verbose|--device"), unlisted("")]),
    program("ifdown", &[destructive("", "takes {} down")]),
    program("dhclient", &[destructive("-r|-x", "gives up the host's address")]),
    program(
        "netplan",
        &[read("get|status|info"), destructive("apply|try|set", NETWORK), read("ip leases")],
    ),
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
    .value_options("-f -g -m -c -e --fields --get-values --mode --colors --escape"),
    program(
        "networkctl resolvectl",
        &[
            read("$"),
            read("status|list|query|statistics"),
            read("lldp|dns|domain $"),
            mild("flush-caches", "empties the DNS cache"),
            destructive("down|delete|reconfigure", NETWORK),
            read("cat|label|service|openpgp|tlsa|show-cache|show-server-state|monitor"),
            read("dns|domain|default-route|llmnr|mdns|dnssec|dnsovertls|nta * $"),
        ],
    ),
    program(
        "tc bridge brctl",
        &[
            destructive("-b*|--b*", NETWORK),
            read("* $"),
            read("* show|list|ls ?-s|-d|-j|-p"),
            destructive("", NETWORK),
        ],
    )
    .single_dash(),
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
    program("ss", &[destructive("-K|--kill", "closes connections"), read("!-K|--kill|-D|--diag")]),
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
    ),
    program("tcpdump", &[read("!-w|-z|-C|-G"), mild("!-z", "saves network traffic")])
        .value_options("-i -w -c -s -r")
        .output_options("-w"),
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
    program("nstat", &[read("-s ?-a|-z"), mild("", "shows the network's counters")]),
    program("iwconfig", &[read("$"), read("* $")]),
    program(
        "iw",
        &[
            read("dev|list|phy $"),
            read("dev|phy * info|link|channels $"),
            read("dev * station|survey|scan dump $"),
            read("reg get $"),
        ],
    ),
    program(
        "ipvsadm",
        &[read("?-L|-l|-n|-c|--list|--stats|--rate|--numeric|--connection|--timeout")],
    ),
    program(
        "ovs-vsctl ovs-ofctl",
        &[
            read("show|list|list-*|get|dump-* $"),
            read("show|list|list-*|dump-*|br-exists|port-to-br|iface-to-br|get-controller * $"),
        ],
    ),
    program("birdc birdc6 lldpcli", &[read("show")]),
    program(
        "fail2ban-regex systemd-resolve",
        &[read("!--flush-caches|--set-*|--revert|--reset-*")],
    ),
    program("cscli zerotier-cli headscale calicoctl cilium hubble", &[BY_VERB]),
    program(
        "tshark",
        &[
            read("?-r|-i|-Y|-f|-T|-e|-E|-q|-z|-n|-V|-x|-c|-a|-d|-D|-O|-t|-l|-2|-R"),
            mild("", "captures network traffic"),
        ],
    )
    .value_options("-r -i -Y -f -T -e -E -z -c -a -d -O -t -R"),
    program(
        "iwgetid ifquery netstat-nat routel ahost adig dog doggo kdig dnstracer tcping nmblookup \
         avahi-browse avahi-resolve geoiplookup mmdblookup rdap capinfos ndisc6 rdisc6 clockdiff \
         ifdata",
        &[read("")],
    ),
    program(
        "iwlist",
        &[
            read("* frequency|freq|channel|rate|bitrate|txpower|power|retry $"),
            routine("", "looks for wireless networks"),
        ],
    ),
    program("ifstat", &[read("-s ?-a|-j|-p"), routine("", "shows the network's counters")]),
    program("mii-tool", &[read("?-v|-w|--verbose|--watch")]),
    program("lldpctl", &[read("?-f|-d")]),
    program("devlink rdma dcb", &[read("* ?-j|-p|-s $"), read("* show|info ?-j|-p|-s")])
        .single_dash(),
    program(
        "iwctl",
        &[
            read("device|station|adapter|known-networks list $"),
            read("device|station * show|get-networks $"),
        ],
    ),
    program("wpa_cli", &[read("status|list_networks|scan_results|signal_poll ?-i $")])
        .value_options("-i"),
    program("vtysh", &[judged_by("-c|--command ?- $", show_commands)])
        .value_options("-c --command"),
    program(
        "tcpflow tcptrace editcap mergecap termshark iptraf iptraf-ng bandwhich",
        &[routine("", "captures or sorts network traffic")],
    ),
    program("httping", &[read("?-c|-g|-G|-i|-l|-s|-t|-p|-h")]),
    program("smbclient", &[read("-L|--list ?-N|-U|-W|-p|-m|--no-pass|--user")]),
    program("wakeonlan etherwake", &[routine("", "wakes the host {}")]),
    program(
        "ifup",
        &[risky("", "brings {} up with the settings on disk").and_judge(unknown::judge_signs)],
    ),
    program("dnsperf dnsrecon dnsenum whatweb nping", &[routine("", "probes {}")]),
    program("openvpn", &[read("--show-* ?- $")]),
    program("teamdctl", &[read("* state $"), read("* config dump $")]),
    program("ovs-dpctl ovn-nbctl ovn-sbctl", &[read("show|dump-flows|*-list ?- $")]),
    program("mmcli", &[read("?-L|-m|--list-modems|--modem")]),
];

/// Judges the command in `ip netns exec NAME command`.
fn run_in_namespace(call: &mut Call, args: &Args, _: &[Word]) {
    call.spawns(super::words_after(call.words, args, 2), call.input);
}

/// Only `show` looks, and a pipe or a further line could do more.
fn show_commands(call: &mut Call, args: &Args, operands: &[Word]) {
    let only_shows = |command: &Word| {
        command.is_exact()
            && command.text.starts_with("show ")
            && !command.text.contains(['\n', '|'])
    };
    if !args.values("-c|--command").all(only_shows) {
        unknown::judge(call, args, operands);
    }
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
        read iw dev wlan0 station dump
        destructive iw dev wlan0 station del 02:00:00:00:00:01
        read vtysh -c 'show ip route'
        risky vtysh -c 'show version' -c 'clear ip bgp 1'
        read tshark -r a.pcap -Y dns
        change tshark -i eth0 -w a.pcap",
    );
}
