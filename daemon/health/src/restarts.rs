//! Services and containers that ended and were started again. Between two crashes they look well.

use std::fmt;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use ssh_mcp_protocol::wording::{count, span};

use crate::value;

/// A restart that is older than this is no longer flagged.
const RECENT_SECONDS: i64 = 3600;
/// This many restarts, the last of them this recently, are taken for a loop.
const LOOP_RESTARTS: u64 = 2;
const LOOP_SECONDS: i64 = 300;

/// The automatic restarts of one service or container, of which the last was recent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Restarts {
    count: u64,
    seconds_ago: i64,
}

impl Restarts {
    pub fn recent(count: u64, seconds_ago: i64) -> Option<Self> {
        (count > 0 && seconds_ago <= RECENT_SECONDS).then_some(Self { count, seconds_ago })
    }

    /// From what `show_units` printed for one unit, at the host's time `now`.
    pub fn of_unit(properties: &str, now: i64) -> Option<Self> {
        let count = value(properties, "NRestarts", '=')?.parse().ok()?;
        // A unit that fails in ExecStartPre has only the first, and RestartMode=direct moves only
        // the second.
        let starts = ["InactiveExitTimestamp", "ExecMainStartTimestamp"]
            .map(|key| value(properties, key, '=').and_then(parse_systemd_time));
        Self::since(count, starts.into_iter().max()??, now)
    }

    pub fn since(count: u64, started: Timestamp, now: i64) -> Option<Self> {
        Self::recent(count, now.saturating_sub(started.as_second()))
    }

    pub fn is_loop(self) -> bool {
        self.count >= LOOP_RESTARTS && self.seconds_ago <= LOOP_SECONDS
    }
}

impl fmt::Display for Restarts {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}, the last {} ago", count(self.count, "restart"), span(self.seconds_ago))
    }
}

/// The host's time, which the probe printed, since our own clock may differ from it.
pub fn host_time(text: &str) -> Option<i64> {
    value(text, "Now", '=')?.parse().ok()
}

fn parse_systemd_time(text: &str) -> Option<Timestamp> {
    Offset::UTC.to_timestamp(DateTime::strptime("%a %F %T UTC", text).ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_recent_restarts_count_and_only_repeated_ones_are_a_loop() {
        for (count, now, expected) in [
            (0, 65, None),
            (1, 65, Some(("1 restart, the last 5 s ago", false))),
            (2, 65, Some(("2 restarts, the last 5 s ago", true))),
            (9, 660, Some(("9 restarts, the last 10 min ago", false))),
            (9, 9000, None),
        ] {
            let properties = format!(
                "NRestarts={count}\nExecMainStartTimestamp=\n\
                 InactiveExitTimestamp=Thu 1970-01-01 00:01:00 UTC\n"
            );
            let found = Restarts::of_unit(&properties, now);
            assert_eq!(
                found.map(|restarts| (restarts.to_string(), restarts.is_loop())),
                expected.map(|(words, is_loop)| (words.to_owned(), is_loop))
            );
        }
    }
}
