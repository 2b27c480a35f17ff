//! The rules as `nft list ruleset` prints them.

use super::condition::{Condition, Subject};
use super::ruleset::{Action, ChainName, Fate, Rule, Ruleset, words};
use crate::probe::may_be_cut;

pub fn parse(text: &str) -> Ruleset<'_> {
    let mut ruleset = Ruleset::default();
    // The first lines of the blocks that are open, without their braces.
    let mut blocks: Vec<&str> = Vec::new();
    let mut dormant = Vec::new();
    for whole_line in text.lines() {
        let line = whole_line.trim();
        if line == "}" {
            blocks.pop();
            continue;
        }
        match blocks[..] {
            [table] if line.starts_with("flags ") && line.contains("dormant") => {
                dormant.push(table)
            }
            [table] => {
                if let ["chain", chain, "{"] = words(line)[..] {
                    ruleset.chains.entry((table, chain)).or_default();
                }
            }
            [table, block] => {
                if let Some(chain) = block.strip_prefix("chain ") {
                    add_line(&mut ruleset, (table, chain), whole_line);
                }
            }
            _ => {}
        }
        if let Some(heading) = line.strip_suffix(" {") {
            blocks.push(heading);
        }
    }
    ruleset.entries.retain(|((table, _), _)| !dormant.contains(table));
    ruleset
}

fn add_line<'a>(ruleset: &mut Ruleset<'a>, name: ChainName<'a>, line: &'a str) {
    let words = words(line);
    match words[..] {
        [] | ["comment", _] => {}
        ["type", kind, "hook", hook, ..] => {
            let family = name.0.split(' ').nth(1);
            let sees_ipv4 = matches!(family, Some("ip" | "inet" | "netdev"));
            if kind != "filter" || !sees_ipv4 || !matches!(hook, "input" | "prerouting" | "ingress")
            {
                return;
            }
            let policy = if line.contains("policy drop") { Fate::Filtered } else { Fate::Open };
            ruleset.entries.push((name, policy));
            if hook == "ingress" {
                // The chain sees only its own devices, so traffic on any other passes it.
                let devices = match words[4..] {
                    ["device", list, ..] | ["devices", "=", list, ..] => list,
                    _ => "@unknown",
                };
                let conditions = vec![Condition::new(Subject::Interface, true, devices)];
                let rule = Rule { text: line, conditions, action: Action::Accept };
                ruleset.chains.entry(name).or_default().push(rule);
            }
        }
        _ => {
            ruleset.rule_count += 1;
            ruleset.chains.entry(name).or_default().extend(rules(line, &words));
        }
    }
}

/// A verdict map gives one rule for each of its entries.
fn rules<'a>(text: &'a str, all: &[&'a str]) -> Vec<Rule<'a>> {
    let Some(at) = all.iter().position(|word| *word == "vmap") else {
        let end = (0..all.len()).find(|&index| action(&all[index..]).is_some());
        let otherwise = if may_be_cut(text) { Action::Unknown } else { Action::Continue };
        let (tests, verdict) = all.split_at(end.unwrap_or(all.len()));
        let action = action(verdict).unwrap_or(otherwise);
        return vec![Rule { text, conditions: conditions(tests), action }];
    };
    let rule =
        |key, action| Rule { text, conditions: conditions(&[&all[..at], &[key]].concat()), action };
    let map = all.get(at + 1).and_then(|map| map.strip_prefix('{')?.strip_suffix('}'));
    let Some(map) = map else { return vec![rule("@map", Action::Unknown)] };
    let mut rules = Vec::new();
    for entry in map.split(',') {
        rules.push(match words(entry)[..] {
            [key, ":", ref verdict @ ..] if key != "*" => {
                rule(key, action(verdict).unwrap_or(Action::Unknown))
            }
            _ => Rule { text, conditions: Vec::new(), action: Action::Unknown },
        });
    }
    rules
}

/// The action with which `words` begin, if they do.
fn action<'a>(words: &[&'a str]) -> Option<Action<'a>> {
    Some(match *words {
        ["accept", ..] => Action::Accept,
        ["drop" | "reject", ..] => Action::Drop,
        ["return", ..] => Action::Return,
        ["continue", ..] => Action::Continue,
        ["jump" | "goto", "{"] | ["queue" | "synproxy" | "fwd", ..] => Action::Unknown,
        ["jump", chain, ..] => Action::Jump(chain),
        ["goto", chain, ..] => Action::Goto(chain),
        // These are rules of iptables that nft could not put in its own words.
        ["xt", "target", "\"REJECT\"" | "REJECT", ..] | ["#", "xt_REJECT", ..] => Action::Drop,
        ["xt", "target", "\"LOG\"" | "LOG", ..] => Action::Continue,
        ["xt", "target", ..] => Action::Unknown,
        _ => return None,
    })
}

/// Reads up to the first word that is not understood, since nothing says where that test ends.
fn conditions<'a>(mut words: &[&'a str]) -> Vec<Condition<'a>> {
    let mut conditions = Vec::new();
    loop {
        let (subject, length) = match *words {
            [] | ["log" | "comment", ..] => return conditions,
            ["counter", "packets", _, "bytes", _, ..] => {
                words = &words[5..];
                continue;
            }
            ["counter", "name", _, ..] => {
                words = &words[3..];
                continue;
            }
            ["counter", ..] | ["meta", _, ..] => {
                words = &words[1..];
                continue;
            }
            [protocol @ ("ip6" | "icmp" | "icmpv6" | "igmp" | "udp" | "sctp" | "esp"), ..] => {
                return vec![Condition::new(Subject::Keyword, false, protocol)];
            }
            ["tcp", "flags", ref test @ ..] => {
                let Some((condition, length)) = tcp_flags(test) else { break };
                conditions.push(condition);
                words = &words[2 + length..];
                continue;
            }
            ["iif" | "iifname", ..] => (Subject::Interface, 1),
            ["ip", "saddr", ..] => (Subject::Source, 2),
            ["ip", "daddr", ..] => (Subject::Destination, 2),
            ["tcp" | "th", "dport" | "sport", ..] => (Subject::Port, 2),
            ["l4proto" | "nfproto" | "protocol" | "pkttype", ..] => (Subject::Keyword, 1),
            ["ip", "protocol", ..] | ["ct", "state" | "status", ..] => (Subject::Keyword, 2),
            ["fib", "daddr", "type", ..] => (Subject::Keyword, 3),
            _ => break,
        };
        let is_negated = words.get(length) == Some(&"!=");
        match &words[length + usize::from(is_negated)..] {
            [] | ["." | "&" | "!" | "<" | "<=" | ">" | ">=", ..] => break,
            [list, rest @ ..] => {
                conditions.push(Condition::new(subject, is_negated, list));
                words = rest;
            }
        }
    }
    conditions.push(Condition::unknown());
    conditions
}

/// The test that follows `tcp flags`, and how many words it has.
fn tcp_flags<'a>(words: &[&'a str]) -> Option<(Condition<'a>, usize)> {
    match *words {
        [set, "/", examined, ..] => Some((Condition::tcp_flags(false, examined, set), 3)),
        ["!=", set, "/", examined, ..] => Some((Condition::tcp_flags(true, examined, set), 4)),
        ["&", examined, sign @ ("==" | "!="), set, ..] => {
            Some((Condition::tcp_flags(sign == "!=", examined, set), 4))
        }
        _ => None,
    }
}
