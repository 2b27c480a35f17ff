//! The rules as `iptables -S` or `iptables-save` prints them.

use super::condition::{Condition, Subject};
use super::ruleset::{Action, Fate, Rule, Ruleset, words};
use crate::probe::may_be_cut;

/// Modules that test nothing but what their options say.
const PLAIN_MODULES: [&str; 10] = [
    "tcp",
    "udp",
    "multiport",
    "conntrack",
    "state",
    "comment",
    "addrtype",
    "pkttype",
    "set",
    "iprange",
];
/// Targets after which the next rule follows.
const PASSING_TARGETS: [&str; 14] = [
    "LOG", "NFLOG", "ULOG", "AUDIT", "TRACE", "MARK", "CONNMARK", "CT", "NOTRACK", "TCPMSS", "TOS",
    "DSCP", "SET", "CHECKSUM",
];

pub fn parse(text: &str) -> Ruleset<'_> {
    let mut ruleset = Ruleset::default();
    let mut table = "filter";
    for line in text.lines() {
        let (chain, policy) = match words(line)[..] {
            ["-A", chain, ref options @ ..] => {
                ruleset.chains.entry((table, chain)).or_default().push(rule(line, options));
                ruleset.rule_count += 1;
                continue;
            }
            [name] if name.starts_with('*') => {
                table = &name[1..];
                continue;
            }
            ["-N", chain] => (chain, "-"),
            ["-P", chain, policy] => (chain, policy),
            [chain, policy, ..] if chain.starts_with(':') => (&chain[1..], policy),
            _ => continue,
        };
        ruleset.chains.entry((table, chain)).or_default();
        if table != "nat" && policy != "-" && matches!(chain, "INPUT" | "PREROUTING") {
            let policy = if policy == "DROP" { Fate::Filtered } else { Fate::Open };
            ruleset.entries.push(((table, chain), policy));
        }
    }
    ruleset
}

fn rule<'a>(text: &'a str, mut options: &[&'a str]) -> Rule<'a> {
    let mut conditions = Vec::new();
    let action = loop {
        let is_negated = options.first() == Some(&"!");
        options = &options[usize::from(is_negated)..];
        match *options {
            [] if may_be_cut(text) => break Action::Unknown,
            [] => break Action::Continue,
            ["-j", target, ..] => break action(target),
            ["-g", chain, ..] => break Action::Goto(chain),
            ["--comment", _, ..] => options = &options[2..],
            ["-m", module, ..] if PLAIN_MODULES.contains(&module) => options = &options[2..],
            ["--tcp-flags", examined, set, ..] => {
                conditions.push(Condition::tcp_flags(is_negated, examined, set));
                options = &options[3..];
            }
            ["--match-set", name, "src", ..] => {
                conditions.push(Condition::new(Subject::Source, is_negated, name));
                options = &options[3..];
            }
            [option, list, ..] if subject(option) != Subject::Unknown => {
                conditions.push(Condition::new(subject(option), is_negated, list));
                options = &options[2..];
            }
            _ => {
                conditions.push(Condition::unknown());
                options = &options[1..];
            }
        }
    };
    Rule { text, conditions, action }
}

fn subject(option: &str) -> Subject {
    match option {
        "-i" => Subject::Interface,
        "-s" | "--src-range" => Subject::Source,
        "-d" => Subject::Destination,
        "--dport" | "--dports" | "--sport" | "--sports" | "--ports" => Subject::Port,
        "-p" | "--ctstate" | "--state" | "--dst-type" | "--pkt-type" => Subject::Keyword,
        _ => Subject::Unknown,
    }
}

fn action(target: &str) -> Action<'_> {
    match target {
        "ACCEPT" => Action::Accept,
        "DROP" | "REJECT" | "TARPIT" => Action::Drop,
        "RETURN" => Action::Return,
        _ if PASSING_TARGETS.contains(&target) => Action::Continue,
        // A target that is no chain either, such as NFQUEUE, is found unknown on the way there.
        chain => Action::Jump(chain),
    }
}
