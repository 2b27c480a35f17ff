//! Whether anything turns away incoming traffic: ufw, firewalld, nftables or iptables.
//!
//! Each tool's output becomes a [`Ruleset`], which is judged once for each address of the host.

mod arrivals;
mod condition;
mod firewalld;
mod iptables;
mod nftables;
mod ruleset;
#[cfg(test)]
mod tests;

use itertools::Itertools;
use ssh_mcp_protocol::tools::Legend;
use ssh_mcp_protocol::tools::health::{Filter, FilterStatus, Findings, Firewall};
use ssh_mcp_protocol::wording::{headline, some_of};

use self::condition::Arrival;
use self::ruleset::{Fate, Ruleset};
use crate::head;
use crate::probe::{Cause, Gap, Measured, Readings};
use crate::value;

/// `firewall-cmd`'s exit status when the daemon is down.
const NOT_RUNNING: i32 = 252;

/// What one tool reported.
struct Report<'a> {
    ruleset: Ruleset<'a>,
    /// The account that ufw or firewalld gives of itself. The others' rules are only counted.
    text: Option<String>,
}

struct Tool<'a> {
    name: &'static str,
    report: Measured<Report<'a>>,
    /// One for each arrival.
    fates: Vec<Fate<'a>>,
}

/// Asks each firewall tool. `max_lines` limits how much of a tool's own output is kept.
pub fn check(readings: &Readings, max_lines: usize, findings: &mut Findings) -> Firewall {
    let reports = [
        ("ufw", read_ufw(readings)),
        ("firewalld", read_firewalld(readings)),
        ("nftables", read_nftables(readings)),
        ("iptables", read_iptables(readings)),
        ("iptables_legacy", read_legacy(readings)),
    ];
    let read = reports.iter().filter_map(|(_, report)| report.as_ref().ok());
    let named = read.flat_map(|report| report.ruleset.interfaces());
    let arrivals = arrivals::find(readings, named, findings);
    let mut tools = reports.map(|(name, report)| Tool::judged(name, report, &arrivals));

    // ufw and firewalld say what they were told to do, and their rules show what happens.
    let [ufw, firewalld, nftables, iptables, _] = &mut tools;
    if readings.stdout("iptables").is_ok_and(|text| text.contains("-N ufw-")) {
        ufw.defer_to(iptables);
    }
    if readings.stdout("nftables").is_ok_and(|text| text.contains("table inet firewalld {")) {
        firewalld.defer_to(nftables);
    }

    let [ufw, firewalld, nftables, iptables, iptables_legacy] =
        tools.each_ref().map(|tool| tool.filter(&arrivals, max_lines, findings));
    flag(&tools, &arrivals, readings, findings);
    Firewall { ufw, firewalld, nftables, iptables, iptables_legacy }
}

impl<'a> Tool<'a> {
    fn judged(name: &'static str, report: Measured<Report<'a>>, arrivals: &[Arrival]) -> Self {
        let fate = |arrival| match &report {
            Ok(report) => report.ruleset.judge(arrival),
            // A tool that is not installed filters nothing, so nothing is left unknown.
            Err(gap) if gap.cause == Cause::Absent => Fate::Open,
            Err(_) => Fate::Unknown(name),
        };
        let fates = arrivals.iter().map(fate).collect();
        Self { name, report, fates }
    }

    /// Wherever the rules that this tool wrote let a connection in, it does not filter.
    fn defer_to(&mut self, rules: &Self) {
        for (own, actual) in self.fates.iter_mut().zip(&rules.fates) {
            if *own == Fate::Filtered && *actual == Fate::Open {
                *own = Fate::Open;
            }
        }
    }

    fn filter(&self, arrivals: &[Arrival], max_lines: usize, findings: &mut Findings) -> Filter {
        let field = format!("firewall.{}", self.name);
        let report = match &self.report {
            Ok(report) => report,
            Err(gap) => return unread(&field, gap, findings),
        };
        let mut filter = Filter::with_status(FilterStatus::Read);
        match &report.text {
            Some(text) => filter.text = Some(head(text, max_lines)),
            None => filter.rules = Some(report.ruleset.rule_count),
        }
        for fate in &self.fates {
            if let Fate::Unknown(rule) = fate {
                let rule = headline(rule, 200);
                let reason = format!(
                    "whether it filters depends on `{rule}`; read its rules through ssh_exec"
                );
                findings.lacks(&field, reason);
                return filter;
            }
        }
        filter.active = Some(!self.fates.contains(&Fate::Open));
        if self.fates.contains(&Fate::Filtered) {
            filter.open_on = interfaces(arrivals, &self.fates, Fate::Open);
        }
        filter
    }
}

/// A filter whose status says why it was not read.
fn unread(field: &str, gap: &Gap, findings: &mut Findings) -> Filter {
    let status = match gap.cause {
        Cause::Absent => return Filter::with_status(FilterStatus::NotInstalled),
        Cause::Forbidden => FilterStatus::NoAccess,
        Cause::TimedOut | Cause::Failed => FilterStatus::NoAnswer,
    };
    findings.lacks(field, gap);
    Filter::with_status(status)
}

/// The interfaces that have the `wanted` fate.
fn interfaces(arrivals: &[Arrival], fates: &[Fate<'_>], wanted: Fate<'_>) -> Vec<String> {
    let found = arrivals.iter().zip(fates).filter(|(_, fate)| **fate == wanted);
    found.map(|(arrival, _)| arrival.interface.clone()).unique().collect()
}

/// Each tool's name, with what it reported.
pub fn filters(firewall: &Firewall) -> [(&'static str, &Filter); 5] {
    [
        ("ufw", &firewall.ufw),
        ("firewalld", &firewall.firewalld),
        ("nftables", &firewall.nftables),
        ("iptables", &firewall.iptables),
        ("iptables_legacy", &firewall.iptables_legacy),
    ]
}

/// One tool's state in words, such as `iptables filtering (12 rules)`.
pub fn summary(name: &str, filter: &Filter) -> String {
    let state = match filter.active {
        Some(true) => "filtering".to_owned(),
        Some(false) if filter.open_on.is_empty() => "not filtering".to_owned(),
        Some(false) => format!("not filtering on {}", filter.open_on.join(" and ")),
        None if filter.status == FilterStatus::Read => "unknown".to_owned(),
        None => filter.status.to_string(),
    };
    match filter.rules {
        Some(rules) => format!("{name} {state} ({rules} rules)"),
        None => format!("{name} {state}"),
    }
}

pub fn legend(firewall: &Firewall) -> Legend {
    let mut legend = Legend::new();
    for (name, filter) in filters(firewall) {
        let meaning = match filter.status {
            FilterStatus::Read if filter.active.is_none() => "read, but it may or may not filter",
            FilterStatus::Read => "active: it turns away incoming traffic by default",
            FilterStatus::NotInstalled => "the host lacks this tool",
            FilterStatus::NoAccess => "not read, so it may or may not filter",
            FilterStatus::NoAnswer => "it failed or hung, so it may or may not filter",
        };
        legend.insert(format!("firewall.{name}.status={}", filter.status), meaning.into());
    }
    legend
}

/// Judges the host as a whole. One tool that filters an interface is enough for it.
fn flag(tools: &[Tool<'_>], arrivals: &[Arrival], readings: &Readings, findings: &mut Findings) {
    if tools.iter().all(|tool| tool.report.as_ref().is_err_and(|gap| gap.cause == Cause::Absent)) {
        findings.lacks("firewall", "none of ufw, firewalld, nft and iptables is installed to ask");
        return;
    }
    let mut fates = vec![Fate::Open; arrivals.len()];
    let mut filtering = Vec::new();
    for tool in tools {
        let before = fates.clone();
        for (fate, own) in fates.iter_mut().zip(&tool.fates) {
            *fate = fate.and(*own);
        }
        if fates.iter().zip(before).any(|(now, before)| *now == Fate::Filtered && *now != before) {
            filtering.push(tool.name);
        }
    }
    let flags = &mut findings.red_flags;
    let name = filtering.join(" with ");
    let open = interfaces(arrivals, &fates, Fate::Open);
    if fates.iter().all(|fate| *fate == Fate::Filtered) {
        flags.ok.push(format!("{name} filters incoming traffic over IPv4"));
    } else if fates.iter().all(|fate| *fate == Fate::Open) {
        flags.warning.push("no firewall turns away incoming traffic by default".into());
    } else if !open.is_empty() {
        flags.warning.push(format!("the firewall lets in all traffic on {}", some_of(&open)));
    }
    let ports = published_ports(readings.stdout("docker-nat").unwrap_or_default());
    if !filtering.is_empty() && !ports.is_empty() {
        flags.warning.push(format!("docker publishes ports past {name}: {}", some_of(&ports)));
    }
}

fn read_ufw(readings: &Readings) -> Measured<Report<'_>> {
    let text = readings.stdout("ufw")?;
    let status = value(text, "Status", ':').ok_or_else(|| Gap::unclear("ufw"))?;
    let is_filtering = status == "active" && !text.contains("allow (incoming)");
    let ruleset = Ruleset::only(if is_filtering { Fate::Filtered } else { Fate::Open });
    Ok(Report { ruleset, text: Some(text.into()) })
}

fn read_firewalld(readings: &Readings) -> Measured<Report<'_>> {
    if readings.finished("firewalld")?.status == Some(NOT_RUNNING) {
        return Ok(Report { ruleset: Ruleset::only(Fate::Open), text: Some("not running".into()) });
    }
    let text = readings.stdout("firewalld")?;
    Ok(Report { ruleset: firewalld::parse(text), text: Some(firewalld::describe(text)) })
}

fn read_nftables(readings: &Readings) -> Measured<Report<'_>> {
    Ok(Report { ruleset: nftables::parse(readings.stdout("nftables")?), text: None })
}

fn read_iptables(readings: &Readings) -> Measured<Report<'_>> {
    let ruleset = iptables::parse(readings.stdout("iptables")?);
    if ruleset.entries.is_empty() {
        return Err(Gap::unclear("iptables"));
    }
    Ok(Report { ruleset, text: None })
}

/// The kernel's older tables, which filter too, and which neither nft nor iptables-nft lists.
fn read_legacy(readings: &Readings) -> Measured<Report<'_>> {
    let text = readings.stdout("iptables-legacy");
    let is_announced = readings
        .finished("iptables")
        .is_ok_and(|reading| reading.stderr.contains("iptables-legacy tables present"));
    let is_missing = match &text {
        Ok(text) => text.is_empty(),
        Err(gap) => gap.cause == Cause::Absent,
    };
    if is_announced && is_missing {
        let reason = "iptables reports legacy tables, and no iptables-legacy-save listed them";
        return Err(Gap::new(Cause::Failed, reason));
    }
    Ok(Report { ruleset: iptables::parse(text?), text: None })
}

/// The ports that docker forwards from outside the host. The input rules never see that traffic.
fn published_ports(nat: &str) -> Vec<&str> {
    nat.lines()
        .filter(|rule| rule.contains("-j DNAT") && !rule.contains("-d 127."))
        .filter_map(|rule| rule.split_once("--dport ")?.1.split(' ').next())
        .collect()
}
