//! Whether anything turns away incoming traffic: ufw, firewalld, nftables or iptables.

use ssh_mcp_protocol::tools::Legend;
use ssh_mcp_protocol::tools::health::{Filter, FilterStatus, Findings, Firewall};

use super::value;
use crate::tools::health::probe::{Cause, Gap, Measured, Readings};
use crate::tools::health::text::{head, some_of};

/// `firewall-cmd`'s exit status when the daemon is down.
const NOT_RUNNING: i32 = 252;

/// `lines` caps each tool's own text.
pub fn check(readings: &Readings, lines: usize, findings: &mut Findings) -> Firewall {
    let mut settle = |name: &str, measured: Measured<Filter>| {
        measured.unwrap_or_else(|gap| {
            let status = match gap.cause {
                Cause::Absent => FilterStatus::NotInstalled,
                Cause::Forbidden => FilterStatus::NoAccess,
                Cause::TimedOut | Cause::Failed => FilterStatus::NoAnswer,
            };
            if gap.cause != Cause::Absent {
                findings.lacks(&format!("firewall.{name}"), gap);
            }
            Filter { status, active: None, rules: None, text: None }
        })
    };
    let firewall = Firewall {
        ufw: settle("ufw", readings.stdout("ufw").and_then(|text| ufw(text, lines))),
        firewalld: settle("firewalld", firewalld(readings, lines)),
        nftables: settle("nftables", readings.stdout("nftables").map(nftables)),
        iptables: settle("iptables", readings.stdout("iptables").and_then(iptables)),
    };
    flag(&firewall, readings, findings);
    firewall
}

pub fn filters(firewall: &Firewall) -> [(&'static str, &Filter); 4] {
    let Firewall { ufw, firewalld, nftables, iptables } = firewall;
    [("ufw", ufw), ("firewalld", firewalld), ("nftables", nftables), ("iptables", iptables)]
}

/// The status as the fields spell it, and what it means.
pub fn describe(status: FilterStatus) -> (&'static str, &'static str) {
    match status {
        FilterStatus::Read => ("read", "active: it turns away incoming traffic by default"),
        FilterStatus::NotInstalled => ("not_installed", "the host lacks this tool"),
        FilterStatus::NoAccess => ("no_access", "not read, so it may or may not filter"),
        FilterStatus::NoAnswer => ("no_answer", "it failed or hung, so it may or may not filter"),
    }
}

pub fn legend(firewall: &Firewall) -> Legend {
    let entry = |(name, filter): (&str, &Filter)| {
        let (status, meaning) = describe(filter.status);
        (format!("firewall.{name}.status={status}"), meaning.to_owned())
    };
    filters(firewall).into_iter().map(entry).collect()
}

fn flag(firewall: &Firewall, readings: &Readings, findings: &mut Findings) {
    let mut installed = filters(firewall).to_vec();
    installed.retain(|(_, filter)| filter.status != FilterStatus::NotInstalled);
    if let Some((name, _)) = installed.iter().find(|(_, filter)| filter.active == Some(true)) {
        findings.red_flags.ok.push(format!("{name} filters incoming traffic"));
        let ports = published(readings.stdout("docker-nat").unwrap_or_default());
        if !ports.is_empty() {
            let flag = format!("docker publishes ports past {name}: {}", some_of(&ports));
            findings.red_flags.warning.push(flag);
        }
    } else if installed.is_empty() {
        findings.lacks("firewall", "none of ufw, firewalld, nft and iptables is installed to ask");
    } else if installed.iter().all(|(_, filter)| filter.active == Some(false)) {
        findings
            .red_flags
            .warning
            .push("no firewall turns away incoming traffic by default".into());
    }
}

fn read(active: bool, rules: Option<usize>, text: Option<String>) -> Filter {
    Filter { status: FilterStatus::Read, active: Some(active), rules, text }
}

fn ufw(text: &str, lines: usize) -> Measured<Filter> {
    let status = value(text, "Status", ':').ok_or_else(|| Gap::unclear("ufw"))?;
    let active = status == "active" && !text.contains("allow (incoming)");
    Ok(read(active, None, Some(head(text, lines))))
}

fn firewalld(readings: &Readings, lines: usize) -> Measured<Filter> {
    if readings.finished("firewalld")?.status == Some(NOT_RUNNING) {
        return Ok(read(false, None, Some("not running".into())));
    }
    let text = readings.stdout("firewalld")?;
    Ok(read(!text.contains("target: ACCEPT"), None, Some(head(text, lines))))
}

fn iptables(text: &str) -> Measured<Filter> {
    let policy = value(text, "-P INPUT", ' ').ok_or_else(|| Gap::unclear("iptables"))?;
    let turns_all_away = |line: &str| {
        ["-A INPUT -j DROP", "-A INPUT -j REJECT"].iter().any(|rule| line.starts_with(rule))
    };
    let rules = text.lines().filter(|line| line.starts_with("-A ")).count();
    Ok(read(policy == "DROP" || text.lines().any(turns_all_away), Some(rules), None))
}

fn nftables(text: &str) -> Filter {
    let (mut in_chain, mut is_input, mut active, mut rules) = (false, false, false, 0);
    let mut sees_ipv4 = false;
    for line in text.lines().map(str::trim) {
        if let Some(table) = line.strip_prefix("table ") {
            sees_ipv4 = table.starts_with("ip ") || table.starts_with("inet ");
        } else if line.starts_with("chain ") || line == "}" {
            (in_chain, is_input) = (line != "}", false);
        } else if in_chain && line.starts_with("type ") {
            is_input = sees_ipv4 && line.contains(" hook input ");
            active |= is_input && line.contains("policy drop");
        } else if in_chain && !line.is_empty() {
            rules += 1;
            let is_bookkeeping = |word: &&str| {
                ["counter", "packets", "bytes"].contains(word) || word.parse::<u64>().is_ok()
            };
            let first = line.split(' ').find(|word| !is_bookkeeping(word));
            active |= is_input && matches!(first, Some("drop" | "reject"));
        }
    }
    read(active, Some(rules), None)
}

/// Ports that docker forwards from beyond loopback. That traffic never meets the input rules.
fn published(nat: &str) -> Vec<&str> {
    nat.lines()
        .filter(|rule| rule.contains("-j DNAT") && !rule.contains("-d 127."))
        .filter_map(|rule| rule.split_once("--dport ")?.1.split(' ').next())
        .collect()
}

#[cfg(test)]
mod tests {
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
        let absent = ["ufw", "firewalld", "nftables", "iptables"].map(|name| (name, 127, "", ""));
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
        assert_eq!(nftables(&nft("input", "drop", "reject")).rules, Some(2));
    }

    #[test]
    fn no_verdict_is_given_while_one_tool_is_unread() {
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
}
