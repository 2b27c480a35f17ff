//! Turns a log search's `since` argument into a point in time, by the host's clock.

use anyhow::{Context, bail, ensure};
use jiff::civil::Date;
use jiff::{Span, ZonedDateTime};

#[derive(Clone, Copy, Debug)]
pub enum Since {
    Today,
    Date(Date),
    Age(Span),
}

pub struct Window {
    /// Files that last changed before this, and lines that are stamped before it, are left out.
    pub start: ZonedDateTime,
    pub now: ZonedDateTime,
}

impl Since {
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        let text = text.trim().to_lowercase();
        if text == "today" {
            return Ok(Self::Today);
        }
        // jiff would take 10:00:00, which is meant as a time of day, for ten hours.
        if let Ok(age) = text.parse::<Span>()
            && age.is_positive()
            && !text.contains(':')
        {
            return Ok(Self::Age(age));
        }
        // jiff would also accept a time after the date, and drop it.
        if text.len() == "YYYY-MM-DD".len()
            && let Ok(date) = text.parse()
        {
            return Ok(Self::Date(date));
        }
        bail!(
            "bad argument `since`: give today, YYYY-MM-DD, or an amount above 0 such as 30m, 2h or 7d"
        )
    }

    pub fn window(self, now: ZonedDateTime) -> anyhow::Result<Window> {
        let today = now.date();
        let zone = now.time_zone().clone();
        let start = match self {
            Self::Today => today.to_zoned_datetime(zone)?,
            Self::Date(date) => {
                ensure!(
                    date <= today,
                    "bad argument `since`: {date} is in the future, since on the host it is {today}"
                );
                date.to_zoned_datetime(zone).context("bad argument `since`")?
            }
            Self::Age(age) => now.checked_sub(age).context("bad argument `since`")?,
        };
        Ok(Window { start, now })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn start(since: &str) -> anyhow::Result<String> {
        let now = "2026-08-02T01:00+09:00[+09:00]".parse().unwrap();
        Ok(Since::parse(since)?.window(now)?.start.strftime("%F %R %z").to_string())
    }

    #[test]
    fn a_window_starts_by_the_hosts_clock() {
        for (since, expected) in [
            ("today", "2026-08-02 00:00 +0900"),
            ("2026-01-01", "2026-01-01 00:00 +0900"),
            ("90m", "2026-08-01 23:30 +0900"),
            ("1h", "2026-08-02 00:00 +0900"),
            ("2 H", "2026-08-01 23:00 +0900"),
            ("1h30m", "2026-08-01 23:30 +0900"),
            ("32d", "2026-07-01 01:00 +0900"),
        ] {
            assert_eq!(start(since).unwrap(), expected);
        }
        assert!(
            ["0d", "-1h", "2026-08-03", "yesterday", "", "10:00:00", "7", "99999y"]
                .iter()
                .all(|since| start(since).is_err())
        );
    }
}
