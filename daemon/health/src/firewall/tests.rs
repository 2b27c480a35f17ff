//! What each tool's output says of incoming traffic.

use super::*;

const OPEN: &str = "-P INPUT ACCEPT\n-P FORWARD DROP\n-A INPUT -s 10.0.0.9/32 -j DROP\n";
const UFW: &str = "Status: active\nDefault: deny (incoming), allow (outgoing)\n";

fn nft(hook: &str, policy: &str, rule: &str) -> String {
    format!(
        "table inet f {{\n\tset s {{\n\t\ttype ipv4_addr\n\t}}\n\n\tchain c {{\n\t\ttype filter hook \
         {hook} priority filter; policy {policy};\n\t\ttcp dport {{ 22, 80 }} accept\n\t\t{rule}\n\t}}\n}}\n"
    )
}

/// With the other tools not installed.
fn checked(probes: &[(&str, i32, &str, &str)]) -> (Firewall, Findings) {
    let absent = ["ufw", "firewalld", "nftables", "iptables", "iptables-legacy"]
        .map(|name| (name, 127, "", ""));
    let mut findings = Findings::default();
    (check(&Readings::sample(&[&absent, probes].concat()), 12, &mut findings), findings)
}

#[test]
fn each_tool_is_judged_by_what_it_does_with_unmatched_traffic() {
    for (tool, status, text, active) in [
        ("ufw", 0, UFW.into(), true),
        ("ufw", 0, UFW.replace("deny", "allow"), false),
        ("ufw", 0, "Status: inactive\n".into(), false),
        ("firewalld", 0, "running\npublic (active)\n  target: default\n".into(), true),
        ("firewalld", 0, "running\ntrusted (active)\n  target: ACCEPT\n".into(), false),
        ("firewalld", NOT_RUNNING, String::new(), false),
        ("iptables", 0, OPEN.into(), false),
        ("iptables", 0, "-P INPUT DROP\n".into(), true),
        ("iptables", 0, format!("{OPEN}-A INPUT -j REJECT --reject-with tcp-reset\n"), true),
        ("nftables", 0, String::new(), false),
        ("nftables", 0, nft("input", "drop", ""), true),
        ("nftables", 0, nft("input", "drop", "").replace("inet", "ip6"), false),
        ("nftables", 0, nft("forward", "drop", "drop"), false),
        ("nftables", 0, nft("input", "accept", "ip saddr @s drop"), false),
        ("nftables", 0, nft("input", "accept", "counter packets 1 bytes 9 drop"), true),
    ] {
        let flags = checked(&[(tool, status, &text, "")]).1.red_flags;
        assert_eq!((flags.ok.len() == 1, flags.warning.is_empty()), (active, active), "{text}");
    }
    assert_eq!(nftables::parse(&nft("input", "drop", "reject")).rule_count, 2);
}

#[test]
fn no_fate_is_given_while_one_tool_is_unread() {
    let denied = ("ufw", 1, "", "ERROR: You need to be root to run this script");
    let (firewall, findings) = checked(&[("iptables", 0, OPEN, ""), denied]);
    assert_eq!(firewall.ufw.status, FilterStatus::NoAccess);
    assert!(findings.red_flags.warning.is_empty() && findings.unavailable == ["firewall.ufw"]);
    assert_eq!(checked(&[]).1.unavailable, ["firewall"]);
}

#[test]
fn ports_that_docker_publishes_past_the_firewall_are_flagged() {
    let nat = "-A DOCKER -i docker0 -j RETURN\n\
               -A DOCKER ! -i docker0 -p tcp -m tcp --dport 5432 -j DNAT --to-destination 172.17.0.2:5432\n\
               -A DOCKER -d 127.0.0.1/32 -p tcp -m tcp --dport 81 -j DNAT --to-destination 172.17.0.3:80\n";
    let findings = checked(&[("ufw", 0, UFW, ""), ("docker-nat", 0, nat, "")]).1;
    assert_eq!(findings.red_flags.warning, ["docker publishes ports past ufw: 5432"]);
}

const ONE_CARD: &str = "1: lo    inet 127.0.0.1/8 scope host lo\n\
                        2: eth0    inet 192.0.2.7/24 brd 192.0.2.255 scope global eth0\n\
                        3: docker0    inet 172.17.0.1/16 scope global docker0\n";
const FILTERED: &str = "filtered";
const OPEN_HOST: &str = "no firewall turns away incoming traffic by default";
const UNKNOWN: &str = "unknown";

/// The fate on a host with these `interfaces`: one of the three above, or another warning.
fn fate(interfaces: &str, outputs: &[(&str, &str)]) -> String {
    let mut probes = vec![("interfaces", 0, interfaces, "")];
    probes.extend(outputs.iter().map(|&(tool, text)| (tool, 0, text, "")));
    let findings = checked(&probes).1;
    match (&findings.red_flags.ok[..], &findings.red_flags.warning[..]) {
        ([_], []) => FILTERED.into(),
        ([], [warning]) => warning.clone(),
        ([], []) if !findings.unavailable.is_empty() => UNKNOWN.into(),
        _ => panic!("{findings:?}"),
    }
}

#[test]
fn iptables_rules_are_followed_in_order_and_through_chains() {
    let cut = format!("INPUT -m comment --comment {}", "x".repeat(950));
    for (policy, rules, expected) in [
        (
            "ACCEPT",
            "INPUT -j a; a -i lo -j ACCEPT; a -p tcp -m tcp --dport 22 -j ACCEPT; a -j b; b -j LOG --log-prefix \"no: \"; b -j DROP",
            FILTERED,
        ),
        ("ACCEPT", "INPUT -j a; a -j RETURN; a -j DROP", OPEN_HOST),
        ("ACCEPT", "INPUT -g a; INPUT -j DROP", OPEN_HOST),
        ("ACCEPT", "INPUT -j a; INPUT -j DROP", FILTERED),
        ("ACCEPT", "a -j DROP", OPEN_HOST),
        ("ACCEPT", "INPUT -p tcp -m multiport --dports 22,80 -j a; a -j DROP", OPEN_HOST),
        ("ACCEPT", "INPUT -m comment --comment \"not -j ACCEPT\" -j DROP", FILTERED),
        ("ACCEPT", "INPUT -i eth+ -m conntrack --ctstate INVALID,NEW -j DROP", FILTERED),
        (
            "ACCEPT",
            "INPUT ! -i lo -p tcp -m tcp --tcp-flags FIN,SYN,RST,ACK SYN -j REJECT",
            FILTERED,
        ),
        ("ACCEPT", "INPUT -p tcp -m tcp ! --tcp-flags FIN,SYN,RST,ACK SYN -j DROP", OPEN_HOST),
        ("ACCEPT", "INPUT -m set ! --match-set home src -j DROP", FILTERED),
        ("ACCEPT", "INPUT -m set --match-set banned src -j DROP", OPEN_HOST),
        ("ACCEPT", "INPUT -d 192.0.2.0/24 -j DROP", FILTERED),
        ("ACCEPT", "INPUT -d 172.17.0.2/32 ! -i docker0 -j DROP", OPEN_HOST),
        ("ACCEPT", "INPUT -j ACCEPT; INPUT -j DROP", OPEN_HOST),
        ("ACCEPT", "INPUT -m geoip ! --source-country NL -j DROP", UNKNOWN),
        ("ACCEPT", "INPUT -j NFQUEUE --queue-num 0", UNKNOWN),
        ("ACCEPT", "INPUT -j a; a -j b; b -j a", UNKNOWN),
        ("ACCEPT", &cut, UNKNOWN),
        ("DROP", "INPUT -j a; a -j ACCEPT", OPEN_HOST),
        ("DROP", "INPUT -i eth0 -j ACCEPT", OPEN_HOST),
        ("DROP", "INPUT -p tcp -m tcp --dport 1:65535 -j ACCEPT", OPEN_HOST),
        (
            "DROP",
            "INPUT -i docker0 -j ACCEPT; INPUT -m state --state RELATED,ESTABLISHED -j ACCEPT",
            FILTERED,
        ),
        (
            "DROP",
            "INPUT -m recent --rcheck -j DROP; INPUT -p icmp -m limit --limit 1/sec -j ACCEPT",
            FILTERED,
        ),
        ("DROP", "INPUT -m mark --mark 0x1 -j ACCEPT", UNKNOWN),
    ] {
        let lines = rules.split("; ").map(|rule| format!("-A {rule}\n")).join("");
        let listed = format!("-P INPUT {policy}\n-N a\n-N b\n{lines}");
        assert_eq!(fate(ONE_CARD, &[("iptables", &listed)]), expected, "{rules}");
        let saved =
            format!("*filter\n:INPUT {policy} [0:0]\n:a - [0:0]\n:b - [0:0]\n{lines}COMMIT\n");
        let outputs = [("iptables", OPEN), ("iptables-legacy", &saved)];
        assert_eq!(fate(ONE_CARD, &outputs), expected, "{rules}");
    }
}

#[test]
fn nftables_rules_are_followed_through_chains_and_maps() {
    let others = "\tchain no {\n\t\treject with icmpx admin-prohibited\n\t}\n\
                  \tchain yes {\n\t\taccept\n\t}\n\tchain empty {\n\t}\n\tchain c {";
    for (hook, policy, rules, expected) in [
        ("input", "accept", "jump empty; jump no", FILTERED),
        ("input", "accept", "goto empty; drop", OPEN_HOST),
        ("input", "accept", "iifname \"eth0\" goto yes; reject", OPEN_HOST),
        ("input", "accept", "iifname { \"docker0\", \"lo\" } goto yes; goto no", FILTERED),
        ("input", "accept", "iifname vmap { \"lo\" : accept, \"eth0\" : jump no }", FILTERED),
        ("input", "accept", "ct state vmap { invalid : drop, established : accept }", OPEN_HOST),
        ("input", "accept", "log prefix \"accept \" level info drop comment \"a b\"", FILTERED),
        ("input", "accept", "meta l4proto tcp ip saddr != @home drop", FILTERED),
        ("input", "accept", "tcp flags syn / fin,syn,rst,ack drop", FILTERED),
        ("input", "accept", "tcp flags & (fin|syn|rst|ack) != syn ct state new drop", OPEN_HOST),
        ("input", "accept", "meta nfproto ipv6 drop; ip6 saddr != ::1 drop", OPEN_HOST),
        ("input", "accept", "ip saddr . tcp dport != @allowed drop", UNKNOWN),
        ("input", "accept", "iifname vmap @zones", UNKNOWN),
        ("input", "accept", "iifname \"eth0\" jump {; \tdrop; }", UNKNOWN),
        ("input", "drop", "udp dport 53 jump {; \taccept; }; accept", OPEN_HOST),
        ("input", "drop", "ct state vmap { invalid : drop, new : jump yes }", OPEN_HOST),
        ("input", "drop", "ct state established,related accept; ct status dnat accept", FILTERED),
        ("input", "drop", "ip saddr 0.0.0.0/0 accept", OPEN_HOST),
        ("input", "drop", "xt match \"conntrack\" counter packets 0 bytes 0 accept", UNKNOWN),
        ("prerouting", "drop", "fib saddr . mark . iif oif exists accept", UNKNOWN),
        ("prerouting", "accept", "fib daddr type local drop", FILTERED),
        ("ingress device \"eth0\"", "drop", "", FILTERED),
        ("ingress devices = { eth1, eth2 }", "drop", "", OPEN_HOST),
    ] {
        let text = nft(hook, policy, &rules.replace("; ", "\n\t\t")).replace("\tchain c {", others);
        assert_eq!(fate(ONE_CARD, &[("nftables", &text)]), expected, "{rules}");
    }
    let dormant = nft("input", "drop", "").replace("\tset s", "\tflags dormant\n\tset s");
    assert_eq!(fate(ONE_CARD, &[("nftables", &dormant)]), OPEN_HOST);
}

#[test]
fn every_zone_in_use_is_judged() {
    let zone = |name: &str, target: &str, interfaces: &str, sources: &str| {
        format!(
            "{name}\n  target: {target}\n  icmp-block-inversion: no\n  interfaces: {interfaces}\n  \
             sources: {sources}\n  services: ssh\n  ports: \n  rich rules: \n\n"
        )
    };
    let two_cards = format!("{ONE_CARD}4: eth1    inet 10.0.0.7/8 scope global eth1\n");
    for (cards, default, other, interfaces, sources, expected) in [
        (ONE_CARD, "default", "ACCEPT", "eth0", "", OPEN_HOST),
        (ONE_CARD, "default", "ACCEPT", "docker0", "10.0.0.0/8", FILTERED),
        (ONE_CARD, "default", "ACCEPT", "", "0.0.0.0/0", OPEN_HOST),
        (ONE_CARD, "default", "ACCEPT", "", "", FILTERED),
        (ONE_CARD, "ACCEPT", "%%REJECT%%", "eth0", "", FILTERED),
        (ONE_CARD, "", "DROP", "", "", UNKNOWN),
        (&two_cards, "default", "ACCEPT", "eth1", "", "the firewall lets in all traffic on eth1"),
        ("", "default", "ACCEPT", "eth0", "", "the firewall lets in all traffic on eth0"),
    ] {
        let public = zone("public (default)", default, "", "");
        let other = zone("other (active)", other, interfaces, sources);
        let text = format!("running\n{public}{other}{public}");
        assert_eq!(fate(cards, &[("firewalld", &text)]), expected, "{text}");
    }
}

#[test]
fn ufw_and_firewalld_are_not_believed_against_their_own_rules() {
    let rules = "-P INPUT DROP\n-N ufw-user-input\n-A INPUT -j ufw-user-input\n";
    assert_eq!(fate(ONE_CARD, &[("ufw", UFW), ("iptables", rules)]), FILTERED);
    let allow_all = format!("{rules}-A ufw-user-input -j ACCEPT\n");
    assert_eq!(fate(ONE_CARD, &[("ufw", UFW), ("iptables", &allow_all)]), OPEN_HOST);
    let table = nft("input", "drop", "accept").replace("inet f", "inet firewalld");
    let zones = "running\npublic\n  target: default\n";
    assert_eq!(fate(ONE_CARD, &[("firewalld", zones), ("nftables", &table)]), OPEN_HOST);
}

#[test]
fn legacy_tables_that_cannot_be_listed_and_ipv6_are_named() {
    let warning = "# Warning: iptables-legacy tables present, use iptables-legacy to see them";
    let findings = checked(&[("iptables", 0, OPEN, warning)]).1;
    assert!(findings.red_flags.warning.is_empty());
    assert_eq!(findings.unavailable, ["firewall.iptables_legacy"]);
    let cards = "2: eth0    inet6 2001:db8::7/64 scope global \n";
    let findings = checked(&[("ufw", 0, UFW, ""), ("interfaces", 0, cards, "")]).1;
    assert_eq!(findings.unavailable, ["firewall.ipv6"]);
}
