//! Folding a fleet's reports as they arrive, so that equal ones are kept and read once.

use std::collections::HashMap;

use ssh_mcp_protocol::tools::fleet::{FleetResult, Group};

use crate::report::{Part, Report, Room, State};
use crate::support::digest::{Fingerprint, fingerprint};
use crate::support::wording::count;

/// One distinct report, and the hosts that gave it.
struct Distinct {
    hosts: Vec<usize>,
    report: Report,
}

pub struct Tally {
    names: Vec<String>,
    distinct: HashMap<Fingerprint, Distinct>,
    not_reached: Vec<usize>,
    room: Room,
}

impl Tally {
    pub fn of(names: Vec<String>) -> Self {
        Self { names, distinct: HashMap::new(), not_reached: Vec::new(), room: Room::default() }
    }

    /// Whether the host succeeded. `None` is a host that was not reached.
    pub fn add(&mut self, host: usize, report: Option<Report>) -> bool {
        let Some(report) = report else {
            self.not_reached.push(host);
            return false;
        };
        let entry = self.distinct.entry(fingerprint(&report));
        let entry = entry
            .or_insert_with(|| Distinct { hosts: Vec::new(), report: self.room.admit(report) });
        entry.hosts.push(host);
        entry.report.state == State::Done
    }

    pub fn report(self) -> Report {
        let names = |mut hosts: Vec<usize>| -> Vec<String> {
            hosts.sort_unstable();
            hosts.into_iter().map(|host| self.names[host].clone()).collect()
        };
        let mut distinct: Vec<Distinct> = self.distinct.into_values().collect();
        distinct.sort_by_key(|entry| entry.hosts.iter().min().copied());
        let is_error = !self.not_reached.is_empty()
            || distinct.iter().all(|entry| entry.report.state == State::Error);
        let mut result =
            FleetResult { not_reached: names(self.not_reached), ..FleetResult::default() };
        let mut whole = Report::default();
        for Distinct { hosts, mut report } in distinct {
            let ok = report.state == State::Done;
            let (outcome, total) =
                if ok { ("ok", &mut result.succeeded) } else { ("FAILED", &mut result.failed) };
            *total += hosts.len();
            let profiles = names(hosts);
            let size = count(profiles.len() as u64, "host");
            let heading = format!("\n== {outcome} on {size}: {}\n", profiles.join(", "));
            let fields = report.fields.take();
            let text = (report.state == State::Error || fields.is_none()).then(|| report.text());
            result.results.push(Group { profiles, ok, text, fields });
            whole.nest(heading, report);
        }
        let FleetResult { succeeded, failed, not_reached, .. } = &result;
        let mut opening = format!(
            "{}{succeeded} succeeded, {failed} failed",
            if is_error { "Error: " } else { "" }
        );
        if !not_reached.is_empty() {
            opening += &format!("; stopped, and not reached: {}", not_reached.join(", "));
        }
        whole.parts.insert(0, Part::text(opening + "\n"));
        whole.error_if(is_error).with_fields(&result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thousand_large_answers_fit_one_message_and_none_goes_unmentioned() {
        let mut tally = Tally::of((0..1000).map(|host| format!("h{host}")).collect());
        for host in 0..1000 {
            assert!(tally.add(host, Some(Report::new(format!("{host}{}", "\u{1}".repeat(5000))))));
        }
        let report = tally.report();
        let text = report.text();
        assert!(text.len() + serde_json::to_string(&report.fields).unwrap().len() < 16 << 20);
        assert_eq!(text.matches("== ok on 1 host").count(), 1000);
        assert!(text.contains("cut short"));
    }
}
