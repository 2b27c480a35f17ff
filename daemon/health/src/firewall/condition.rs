//! Whether one condition of a rule holds for a stranger's connection.
//!
//! That connection is the first packet of TCP over IPv4, from an address and to a port that no rule
//! names. What a firewall does with it is what it does "by default".

use std::net::Ipv4Addr;

/// Where the connection arrives.
#[derive(Clone, PartialEq)]
pub struct Arrival {
    pub interface: String,
    pub address: Option<Ipv4Addr>,
}

/// In this order, so that "and" is the least of several and "or" the greatest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holds {
    No,
    Maybe,
    Yes,
}

impl From<bool> for Holds {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

/// The part of a packet that a condition looks at.
#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    Interface,
    Source,
    Destination,
    Port,
    /// A protocol, a connection state or a kind of address, all of which go by a keyword.
    Keyword,
    Unknown,
}

#[derive(Clone)]
pub struct Condition<'a> {
    pub subject: Subject,
    pub is_negated: bool,
    /// Any one of these may match.
    pub values: Vec<&'a str>,
}

/// The keywords that describe the connection, in either tool's spelling.
const KEYWORDS: [&str; 9] = ["tcp", "6", "all", "ip", "ipv4", "new", "local", "unicast", "host"];

impl<'a> Condition<'a> {
    /// `list` is one value, or several with commas between them and perhaps braces around them.
    pub fn new(subject: Subject, is_negated: bool, list: &'a str) -> Self {
        let values =
            list.split(',').map(|value| value.trim_matches(['{', '}', '"', ' '])).collect();
        Self { subject, is_negated, values }
    }

    pub fn unknown() -> Self {
        Self::new(Subject::Unknown, false, "")
    }

    /// Of the TCP flags in `examined`, exactly those in `set` are on. A first packet has only SYN.
    pub fn tcp_flags(is_negated: bool, examined: &str, set: &str) -> Self {
        let examines_syn = examined.to_lowercase().contains("syn");
        let holds = if examines_syn {
            set.eq_ignore_ascii_case("syn")
        } else {
            matches!(set, "NONE" | "0x0")
        };
        Self::new(Subject::Keyword, is_negated, if holds { "new" } else { "other" })
    }

    pub fn holds(&self, arrival: &Arrival) -> Holds {
        let any = self.values.iter().map(|value| matches(self.subject, value, arrival)).max();
        match (any.unwrap_or(Holds::Maybe), self.is_negated) {
            (Holds::Yes, true) => Holds::No,
            (Holds::No, true) => Holds::Yes,
            (holds, _) => holds,
        }
    }
}

fn matches(subject: Subject, value: &str, arrival: &Arrival) -> Holds {
    // The members of a named set are not looked up.
    let is_set = value.starts_with('@');
    match subject {
        Subject::Source => match network(value) {
            Some((_, 0)) => Holds::Yes,
            // Two such halves are a common way to write "everyone".
            Some((_, 1)) => Holds::Maybe,
            _ => Holds::No,
        },
        Subject::Port => port_matches(value),
        Subject::Unknown => Holds::Maybe,
        _ if is_set => Holds::Maybe,
        Subject::Interface => match value.strip_suffix(['+', '*']) {
            Some(prefix) => arrival.interface.starts_with(prefix).into(),
            None => (arrival.interface == value).into(),
        },
        Subject::Destination => destination_matches(value, arrival.address),
        Subject::Keyword => KEYWORDS.iter().any(|word| value.eq_ignore_ascii_case(word)).into(),
    }
}

/// A range of half of all ports or more is no longer an exception to the default.
fn port_matches(value: &str) -> Holds {
    let Some((first, last)) = value.split_once([':', '-']) else { return Holds::No };
    let (Ok(first), Ok(last)) = (first.parse::<u16>(), last.parse::<u16>()) else {
        return Holds::No;
    };
    match last.saturating_sub(first) {
        65_534.. => Holds::Yes,
        32_768.. => Holds::Maybe,
        _ => Holds::No,
    }
}

fn destination_matches(value: &str, address: Option<Ipv4Addr>) -> Holds {
    match (network(value), address) {
        (Some((_, 0)), _) => Holds::Yes,
        (Some((start, bits)), Some(address)) => {
            ((start.to_bits() ^ address.to_bits()).leading_zeros() >= bits).into()
        }
        (Some((start, _)), None) if start.is_loopback() || start.is_multicast() => Holds::No,
        _ => Holds::Maybe,
    }
}

/// An address, and how many of its bits count.
fn network(value: &str) -> Option<(Ipv4Addr, u32)> {
    let (address, bits) = value.split_once('/').unwrap_or((value, "32"));
    Some((address.parse().ok()?, bits.parse().ok()?))
}
