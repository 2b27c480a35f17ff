//! A search's `since`, by the host's clock. Everything here is pure.

use anyhow::{Context, bail, ensure};
use jiff::civil::Date;
use jiff::{ToSpan, ZonedDateTime};

/// A window that is longer than this filters files only.
const MAX_DAYS: usize = 32;
/// Matches a line with a date in any spelling that [`Window::days`] knows.
pub const ANY_DAY: &str = "[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}|(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)( +[0-9]{1,2} |/[0-9]{4})";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Since {
    Today,
    Date(Date),
    Days(i64),
    Seconds(i64),
}

#[derive(Debug, PartialEq)]
pub struct Window {
    /// Files last changed before this time are skipped.
    pub cutoff: i64,
    /// Matches a line dated within the window.
    pub days: Option<String>,
}

impl Since {
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        let text = text.trim().to_lowercase();
        let amount = |unit: char| {
            text.strip_suffix(unit)?
                .trim()
                .parse::<u16>()
                .ok()
                .filter(|&amount| amount > 0)
                .map(i64::from)
        };
        Ok(match (amount('m'), amount('h'), amount('d'), text.parse()) {
            _ if text == "today" => Self::Today,
            (Some(minutes), ..) => Self::Seconds(minutes * 60),
            (_, Some(hours), ..) => Self::Seconds(hours * 3600),
            (_, _, Some(days), _) => Self::Days(days),
            (.., Ok(date)) if text.len() == 10 => Self::Date(date),
            _ => bail!(
                "bad argument `since`: give today, YYYY-MM-DD, or an amount above 0 such as 30m, 2h or 7d"
            ),
        })
    }

    pub fn window(self, now: &ZonedDateTime) -> anyhow::Result<Window> {
        let (today, seconds) = (now.date(), now.timestamp().as_second());
        let (cutoff, first_day) = match self {
            Self::Seconds(span) => (seconds - span, None),
            Self::Today => (seconds - 86_400, Some(today)),
            Self::Days(days) => (seconds - days * 86_400, Some(today.checked_sub(days.days())?)),
            Self::Date(date) => {
                ensure!(
                    date <= today,
                    "bad argument `since`: {date} is in the future, since on the host it is {today}"
                );
                (
                    date.to_zoned_datetime(now.time_zone().clone())
                        .context("bad argument `since`")?
                        .timestamp()
                        .as_second(),
                    Some(date),
                )
            }
        };
        let days = first_day
            .iter()
            .flat_map(|first| first.series(1.day()))
            .take_while(|day| *day <= today);
        let spellings: Vec<String> = days
            .take(MAX_DAYS + 1)
            .map(|day| day.strftime("%Y[-/]%m[-/]%d|%b +0?%-d |%d/%b/%Y").to_string())
            .collect();
        Ok(Window {
            cutoff: cutoff.max(0),
            days: (1..=MAX_DAYS).contains(&spellings.len()).then(|| spellings.join("|")),
        })
    }
}

#[cfg(test)]
mod tests {
    use regex_lite::Regex;

    use super::*;

    fn window(since: &str) -> anyhow::Result<Window> {
        Since::parse(since)?.window(&"2026-08-02T01:00+09:00[+09:00]".parse().unwrap())
    }

    #[test]
    fn a_window_of_days_filters_lines_in_each_spelling() {
        let (days, any) = (
            Regex::new(&window("1d").unwrap().days.unwrap()).unwrap(),
            Regex::new(ANY_DAY).unwrap(),
        );
        for (line, is_within) in [
            ("2026-08-01T10:00", true),
            ("2026/08/02 10:00", true),
            ("Aug  2 10:00", true),
            ("[01/Aug/2026:10", true),
            ("Aug 21 10:00", false),
            ("2026-07-31", false),
        ] {
            assert!(any.is_match(line));
            assert_eq!(days.is_match(line), is_within, "{line}");
        }
    }

    #[test]
    fn short_and_long_windows_filter_files_only() {
        assert_eq!(window("2026-08-02").unwrap().cutoff, window("1h").unwrap().cutoff);
        assert_eq!(
            ["90m", "2026-01-01", "32d"].map(|since| window(since).unwrap().days),
            [None, None, None]
        );
        assert!(window("31d").unwrap().days.is_some());
        assert!(
            ["0d", "-1h", "2026-08-03", "yesterday", ""].iter().all(|since| window(since).is_err())
        );
    }
}
