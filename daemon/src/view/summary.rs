//! What waits, and how the last 24 hours went.

use jiff::Timestamp;

use super::Tone;
use crate::audit::history::{Item, Query, Standing};
use crate::inbox::messages::{Attendance, Time};
use crate::support::wording::count;

pub const DAY: Time = 24 * 3600;
/// The summary counts at most this many changes, so that a busy day does not slow it.
const MAX_COUNTED: usize = 5000;
pub const MAX_LISTED: usize = 200;

/// What is listed, with the worst first. What simply worked is only counted.
const LISTED: [Standing; 6] = [
    Standing::Failed,
    Standing::CutOff,
    Standing::RolledBack,
    Standing::Running,
    Standing::LeftAsJob,
    Standing::NeverRan,
];

pub struct Day<'a>(Vec<&'a Item>);

impl<'a> Day<'a> {
    pub fn query(now: Time) -> Query {
        Query { since: Timestamp::from_second(now - DAY).ok(), ..Query::latest(MAX_COUNTED) }
    }

    pub fn of(items: &'a [Item], now: Time) -> Self {
        Self(items.iter().filter(|item| now - item.entry.time.as_second() <= DAY).collect())
    }

    pub fn is_all_well(&self) -> bool {
        self.0.len() < MAX_COUNTED && self.0.iter().all(|item| item.standing == Standing::Done)
    }

    pub fn title(&self) -> String {
        match self.0.len() {
            MAX_COUNTED.. => format!("The latest {MAX_COUNTED} changes:"),
            _ => "Last 24 hours:".to_owned(),
        }
    }

    pub fn counts(&self) -> Vec<(String, Tone)> {
        let mut counts = Vec::new();
        for standing in [Standing::Done].into_iter().chain(LISTED) {
            let number = self.those(standing).count();
            counts.extend(
                (number > 0).then(|| (format!("{number} {standing}"), look_of(standing).1)),
            );
        }
        if counts.is_empty() {
            counts.push(("no changes".to_owned(), Tone::Faint));
        }
        counts
    }

    pub fn listed(&self) -> impl Iterator<Item = &'a Item> {
        LISTED.into_iter().flat_map(|standing| self.those(standing)).take(MAX_LISTED)
    }

    fn those(&self, standing: Standing) -> impl Iterator<Item = &'a Item> {
        self.0.iter().copied().filter(move |item| item.standing == standing)
    }
}

pub fn waiting(questions: usize, is_paused: bool, is_all_well: bool) -> (String, Tone) {
    match questions {
        0 if is_paused => ("Calls are held until you resume".into(), Tone::Strong),
        0 if is_all_well => ("✓ Nothing is waiting".into(), Tone::Good),
        0 => ("Nothing is waiting".into(), Tone::Strong),
        number => (format!("{} waiting for you", count(number as u64, "request")), Tone::Caution),
    }
}

/// A word for it, and what that means.
pub fn state_of(attendance: Attendance) -> (&'static str, &'static str) {
    match attendance {
        Attendance::Awaited => ("waiting", "its agent waits for your answer"),
        Attendance::Parked => ("parked", "its agent was told to stop waiting"),
        Attendance::Orphaned => ("parked", "its session has ended"),
    }
}

/// A lone host's name without its address, or else their number.
pub fn hosts_in_short(hosts: &[String]) -> String {
    match hosts {
        [label] => label.split_once(" (").map_or(label.as_str(), |(name, _)| name).to_owned(),
        hosts => count(hosts.len() as u64, "host"),
    }
}

pub fn look_of(standing: Standing) -> (char, Tone) {
    match standing {
        Standing::Done => ('✓', Tone::Good),
        Standing::Failed | Standing::CutOff => ('✗', Tone::Danger),
        Standing::RolledBack => ('↺', Tone::Caution),
        Standing::Running | Standing::LeftAsJob => ('»', Tone::Accent),
        Standing::Waiting => ('●', Tone::Caution),
        Standing::NeverRan => ('○', Tone::Caution),
    }
}

pub fn call_in_words(tool: &str, summary: &str) -> String {
    if tool == "ssh_exec" && !summary.is_empty() {
        return summary.to_owned();
    }
    format!("{tool} {summary}")
}
