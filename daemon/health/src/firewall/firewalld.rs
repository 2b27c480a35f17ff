//! firewalld's zones. The probe prints its state, then the default zone, then every zone.

use itertools::Itertools;

use super::condition::{Condition, Subject};
use super::ruleset::{Action, Fate, Rule, Ruleset};

struct Zone<'a> {
    /// Its name, perhaps followed by "(active)".
    heading: &'a str,
    settings: Vec<&'a str>,
}

impl<'a> Zone<'a> {
    fn values(&self, key: &str) -> Vec<&'a str> {
        let list =
            self.settings.iter().find_map(|line| line.trim().strip_prefix(key)?.strip_prefix(':'));
        list.unwrap_or_default().split_whitespace().collect()
    }

    fn action(&self) -> Action<'a> {
        let opens_every_port = self.values("protocols").contains(&"tcp")
            || self
                .values("ports")
                .iter()
                .any(|ports| matches!(*ports, "0-65535/tcp" | "1-65535/tcp"));
        match self.values("target")[..] {
            _ if opens_every_port => Action::Accept,
            ["ACCEPT"] => Action::Accept,
            ["default" | "DROP" | "REJECT" | "%%REJECT%%"] => Action::Drop,
            _ => Action::Unknown,
        }
    }
}

/// The default zone, and then each other one that has an interface or a source.
fn zones_in_use(text: &str) -> Vec<Zone<'_>> {
    let mut zones: Vec<Zone<'_>> = Vec::new();
    for line in text.lines().skip(1).filter(|line| !line.trim().is_empty()) {
        match zones.last_mut() {
            Some(zone) if line.starts_with([' ', '\t']) => zone.settings.push(line),
            _ => zones.push(Zone { heading: line, settings: Vec::new() }),
        }
    }
    // A warning, such as the one about the default zone being unused, has no settings.
    let mut zones = zones.into_iter().filter(|zone| !zone.settings.is_empty());
    let default = zones.next();
    let active = zones
        .filter(|zone| !zone.values("interfaces").is_empty() || !zone.values("sources").is_empty());
    default.into_iter().chain(active).unique_by(|zone| zone.heading.split(' ').next()).collect()
}

/// A connection belongs to the zone of its source, else of its interface, else to the default one.
pub fn parse(text: &str) -> Ruleset<'_> {
    let zones = zones_in_use(text);
    let mut rules = Vec::new();
    for (key, subject) in [("sources", Subject::Source), ("interfaces", Subject::Interface)] {
        for zone in &zones {
            for value in zone.values(key) {
                let conditions = vec![Condition::new(subject, false, value)];
                rules.push(Rule { text: zone.heading, conditions, action: zone.action() });
            }
        }
    }
    if let Some(zone) = zones.first() {
        rules.push(Rule { text: zone.heading, conditions: Vec::new(), action: zone.action() });
    }
    Ruleset::single(rules, Fate::Unknown("an empty list of zones"))
}

/// The zones in use, without their empty settings.
pub fn describe(text: &str) -> String {
    let mut lines = Vec::from_iter(text.lines().next());
    for zone in zones_in_use(text) {
        lines.push(zone.heading);
        lines.extend(zone.settings.iter().filter(|line| !line.trim_end().ends_with(':')));
    }
    lines.join("\n")
}
