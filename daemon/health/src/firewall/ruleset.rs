//! Chains of rules in a form that no tool owns, and the way of a stranger's connection through them.

use std::collections::HashMap;

use super::condition::{Arrival, Condition, Holds, Subject};

/// The kernel allows fewer jumps than this from an nftables chain.
const MAX_DEPTH: usize = 32;

/// A chain's table and name.
pub type ChainName<'a> = (&'a str, &'a str);

#[derive(Default)]
pub struct Ruleset<'a> {
    pub chains: HashMap<ChainName<'a>, Vec<Rule<'a>>>,
    /// The chains that incoming traffic enters, each with its policy. It must pass them all.
    pub entries: Vec<(ChainName<'a>, Fate<'a>)>,
    pub rule_count: usize,
}

pub struct Rule<'a> {
    pub text: &'a str,
    pub conditions: Vec<Condition<'a>>,
    pub action: Action<'a>,
}

#[derive(Clone, Copy)]
pub enum Action<'a> {
    Accept,
    Drop,
    Return,
    Jump(&'a str),
    Goto(&'a str),
    /// It only logs, counts or marks.
    Continue,
    Unknown,
}

/// What becomes of the connection.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate<'a> {
    Filtered,
    Open,
    /// It depends on this line, which was not understood.
    Unknown(&'a str),
}

impl Fate<'_> {
    /// The fate of a connection that must pass two filters.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Filtered, _) | (_, Self::Filtered) => Self::Filtered,
            (Self::Open, fate) | (fate, _) => fate,
        }
    }
}

/// Every way in which the connection may leave a chain.
#[derive(Clone, Copy, Default)]
struct Exits<'a> {
    accepted: bool,
    dropped: bool,
    returned: bool,
    /// A rule that may or may not have decided.
    doubt: Option<&'a str>,
}

impl<'a> Exits<'a> {
    fn any(text: &'a str) -> Self {
        Self { accepted: true, dropped: true, returned: true, doubt: Some(text) }
    }
}

impl<'a> Ruleset<'a> {
    /// For a filter that treats every connection alike.
    pub fn only(fate: Fate<'a>) -> Self {
        Self::single(Vec::new(), fate)
    }

    pub fn single(rules: Vec<Rule<'a>>, policy: Fate<'a>) -> Self {
        let name = ("", "");
        Self { chains: [(name, rules)].into(), entries: vec![(name, policy)], rule_count: 0 }
    }

    pub fn judge(&self, arrival: &Arrival) -> Fate<'a> {
        let mut walk = Walk { ruleset: self, arrival, known: HashMap::new() };
        let mut fate = Fate::Open;
        for &(name, policy) in &self.entries {
            let exits = walk.chain(name, 0);
            let accepted = exits.accepted || (exits.returned && policy != Fate::Filtered);
            let dropped = exits.dropped || (exits.returned && policy != Fate::Open);
            fate = fate.and(match (accepted, dropped, exits.doubt) {
                (true, false, _) => Fate::Open,
                (false, _, _) => Fate::Filtered,
                (true, true, Some(rule)) => Fate::Unknown(rule),
                (true, true, None) => policy,
            });
        }
        fate
    }

    /// The interfaces that the rules name.
    pub fn interfaces(&self) -> impl Iterator<Item = &'a str> {
        let conditions = self.chains.values().flatten().flat_map(|rule| &rule.conditions);
        conditions
            .filter(|condition| condition.subject == Subject::Interface)
            .flat_map(|condition| condition.values.iter().copied())
            .filter(|name| !name.starts_with('@'))
    }
}

struct Walk<'a, 'b> {
    ruleset: &'b Ruleset<'a>,
    arrival: &'b Arrival,
    /// Many rules may jump to one chain, which is walked only once.
    known: HashMap<ChainName<'a>, Exits<'a>>,
}

impl<'a> Walk<'a, '_> {
    fn chain(&mut self, name: ChainName<'a>, depth: usize) -> Exits<'a> {
        if let Some(exits) = self.known.get(&name) {
            return *exits;
        }
        let exits = match self.ruleset.chains.get(&name) {
            Some(rules) if depth < MAX_DEPTH => self.rules(name.0, rules, depth),
            _ => Exits::any(name.1),
        };
        self.known.insert(name, exits);
        exits
    }

    fn rules(&mut self, table: &'a str, rules: &[Rule<'a>], depth: usize) -> Exits<'a> {
        let mut exits = Exits::default();
        for rule in rules {
            let each = rule.conditions.iter().map(|condition| condition.holds(self.arrival));
            let holds = each.min().unwrap_or(Holds::Yes);
            if holds == Holds::No {
                continue;
            }
            let mut taken = match rule.action {
                Action::Continue => continue,
                Action::Accept => Exits { accepted: true, ..Exits::default() },
                Action::Drop => Exits { dropped: true, ..Exits::default() },
                Action::Return => Exits { returned: true, ..Exits::default() },
                Action::Jump(chain) | Action::Goto(chain) => self.chain((table, chain), depth + 1),
                Action::Unknown => Exits::any(rule.text),
            };
            // After a jump the next rule follows. After a goto, this chain has ended too.
            let comes_back = taken.returned && matches!(rule.action, Action::Jump(_));
            taken.returned &= !comes_back;
            if holds == Holds::Maybe && (taken.accepted || taken.dropped || taken.returned) {
                taken.doubt = Some(rule.text);
            }
            exits.accepted |= taken.accepted;
            exits.dropped |= taken.dropped;
            exits.returned |= taken.returned;
            exits.doubt = taken.doubt.or(exits.doubt);
            if holds == Holds::Yes && !comes_back {
                return exits;
            }
        }
        Exits { returned: true, ..exits }
    }
}

/// The words of a rule. A text in quotes or braces is one word, and keeps them.
pub fn words(line: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = line.trim();
    while !rest.is_empty() {
        let end = match rest.as_bytes()[0] {
            b'"' => closing_quote(rest).map(|index| index + 1),
            b'{' => rest.find('}').map(|index| index + 1),
            _ => rest.find(' '),
        };
        let (word, after) = rest.split_at(end.unwrap_or(rest.len()));
        words.push(word);
        rest = after.trim_start();
    }
    words
}

fn closing_quote(text: &str) -> Option<usize> {
    let mut quotes = text.match_indices('"').skip(1).map(|(index, _)| index);
    quotes.find(|&index| !text[..index].ends_with('\\'))
}
