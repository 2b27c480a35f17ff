//! The journal and syslog: recent errors, and the lines that explain a unit's failure.

use itertools::Itertools;
use ssh_mcp_protocol::tools::health::ErrorLine;
use ssh_mcp_protocol::wording::headline;

use crate::probe::{Cause, Gap, Measured, Readings};

/// The most journal entries that a snapshot reads.
pub const JOURNAL_ERRORS: usize = 500;
/// How many of the last lines of a syslog file a snapshot reads.
pub const SYSLOG_LINES: usize = 100;
const ERRORS_SHOWN: usize = 5;
/// The most lines shown of a failed run.
const FAILURE_LINES: usize = 20;
/// How many of those come from the end of a longer run. The rest are for earlier errors.
const END_LINES: usize = 15;

pub struct Errors {
    pub count: usize,
    /// What was searched.
    pub window: String,
    /// The latest few distinct errors, oldest first.
    pub lines: Vec<ErrorLine>,
}

/// The lines of a journalctl probe. journalctl succeeds even if it may read only part of the
/// journal. That would look like a host with few errors, so it counts as not read.
pub fn lines<'a>(readings: &'a Readings, probe: &str) -> Measured<Vec<&'a str>> {
    let stderr = &readings.finished(probe)?.stderr;
    if stderr.contains("not seeing messages") || stderr.contains("insufficient permissions") {
        return Err(readings.forbidden("this login may read only part of the journal"));
    }
    if stderr.contains("No journal files were found") {
        return Err(Gap::new(Cause::Absent, "this host keeps no journal; try ssh_log_tail"));
    }
    Ok(readings.stdout(probe)?.lines().filter(|line| !line.starts_with("-- ")).collect())
}

/// The errors in the journal or, on a host that has none, in a syslog file.
pub fn recent_errors(readings: &Readings) -> Measured<Errors> {
    match journal_errors(readings) {
        // On a host with a journal, a syslog file may be a leftover that nothing writes to.
        Err(gap) if gap.cause == Cause::Absent => syslog_errors(readings),
        errors => errors,
    }
}

fn journal_errors(readings: &Readings) -> Measured<Errors> {
    let mut entries = lines(readings, "journal")?;
    entries.retain(|line| starts_entry(line));
    let mut window = "the journal's last 24 h".to_owned();
    if entries.len() >= JOURNAL_ERRORS {
        window += ", counting stopped there";
    }
    Ok(Errors { count: entries.len(), window, lines: latest_distinct("journal", &entries) })
}

fn syslog_errors(readings: &Readings) -> Measured<Errors> {
    let mut lines = readings.stdout("syslog")?.lines();
    // The probe prints the file's path first.
    let file = lines.next().unwrap_or("syslog");
    let entries: Vec<&str> = lines.filter(|line| looks_like_error(line)).collect();
    Ok(Errors {
        count: entries.len(),
        window: format!("the last {SYSLOG_LINES} lines of {file}"),
        lines: latest_distinct("syslog", &entries),
    })
}

fn latest_distinct(source: &str, entries: &[&str]) -> Vec<ErrorLine> {
    let mut lines = Vec::new();
    for entry in entries.iter().rev().unique_by(|entry| message(entry)).take(ERRORS_SHOWN) {
        lines.push(ErrorLine { source: source.into(), message: headline(entry, 200) });
    }
    lines.reverse();
    lines
}

/// The later lines of a message that has several are indented.
fn starts_entry(line: &str) -> bool {
    line.starts_with(|first: char| !first.is_whitespace())
}

/// What follows the time, the host and the program.
fn message(line: &str) -> &str {
    line.split_once(": ").map_or(line, |(_, message)| message)
}

fn looks_like_error(line: &str) -> bool {
    let line = line.to_lowercase();
    ["error", ".err ", "fatal", "critical", ".crit ", "emerg", "panic"]
        .iter()
        .any(|word| line.contains(word))
}

/// The lines of a unit's last run. A long run is cut to its end and the last errors before that.
pub fn last_run(lines: &[&str]) -> Vec<String> {
    let run = &lines[start_of_last_run(lines)..];
    if run.len() <= FAILURE_LINES {
        return run.iter().map(|line| line.to_string()).collect();
    }
    let (earlier, end) = run.split_at(run.len() - END_LINES);
    let errors = earlier.iter().filter(|line| looks_like_error(line));
    errors.tail(FAILURE_LINES - END_LINES).chain(end).map(|line| line.to_string()).collect()
}

/// The lines up to the last automatic restart, which end with the run that caused it.
pub fn before_last_restart<'a, 'b>(lines: &'a [&'b str]) -> &'a [&'b str] {
    match lines.iter().rposition(|line| line.contains("Scheduled restart job")) {
        Some(restart) => &lines[..restart],
        None => lines,
    }
}

/// A quick program's output can be logged before systemd's "Started". So the last run is taken to
/// begin after systemd's last line about the run before it.
fn start_of_last_run(lines: &[&str]) -> usize {
    let is_systemd = |line: &str| line.contains(" systemd[");
    let is_start = |line: &str| is_systemd(line) && message(line).starts_with("Start");
    // "Start request repeated too quickly" means that no run began.
    let last_start =
        lines.iter().rposition(|line| is_start(line) && !line.contains("Start request"));
    let Some(last_start) = last_start else { return 0 };
    match lines[..last_start].iter().rposition(|line| is_systemd(line) && !is_start(line)) {
        Some(end_of_previous_run) => end_of_previous_run + 1,
        None => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SYSLOG: &str = "/var/log/messages\nMay  1 10:00:00 box daemon.info ntpd: synced\n\
                          May  1 10:00:01 box daemon.err app[3]: no space\n";

    #[test]
    fn errors_are_counted_by_entry_and_shown_once_each() {
        let text = "-- Logs begin at Mon. --\nT1 web app[1]: boom\n      at main.rs\n\
                    T2 web cron[2]: no MTA\n-- Boot 1f --\nT3 web app[9]: boom\n";
        let errors = recent_errors(&Readings::sample(&[("journal", 0, text, "")])).unwrap();
        let shown: Vec<_> = errors.lines.iter().map(|line| line.message.as_str()).collect();
        assert_eq!(
            (errors.count, shown),
            (3, vec!["T2 web cron[2]: no MTA", "T3 web app[9]: boom"])
        );
    }

    #[test]
    fn only_a_log_that_was_read_whole_gives_a_count() {
        let hint = "Hint: You are currently not seeing messages from other users and the system.";
        for (status, stdout, stderr, count) in [
            (0, "-- No entries --\n", "", Some(0)),
            (0, "-- No entries --\n", hint, None),
            (0, "T1 web mine[1]: boom\n", hint, None),
            (1, "", "No journal files were opened due to insufficient permissions.", None),
            (0, "-- No entries --\n", "No journal files were found.", Some(1)),
            (127, "", "journalctl is not installed", Some(1)),
        ] {
            let readings =
                Readings::sample(&[("journal", status, stdout, stderr), ("syslog", 0, SYSLOG, "")]);
            assert_eq!(recent_errors(&readings).ok().map(|errors| errors.count), count, "{stderr}");
        }
    }

    #[test]
    fn the_last_run_leaves_out_earlier_ones() {
        let journal = [
            "T h systemd[1]: Started app.service.",
            "T h app[5]: old trouble",
            "T h systemd[1]: Stopped app.service.",
            "T h app[6]: cannot bind",
            "T h systemd[1]: Started app.service.",
            "T h systemd[1]: app.service: Failed with result 'exit-code'.",
            "T h systemd[1]: Stopped app.service.",
            "T h systemd[1]: Start request repeated too quickly.",
        ];
        assert_eq!(last_run(&journal), journal[3..]);
        assert!(last_run(&[]).is_empty());
    }

    #[test]
    fn an_error_survives_the_noise_that_follows_it() {
        let mut journal = vec!["T h systemd[1]: Started app.", "T h app[6]: FATAL: no database"];
        journal.extend(["T h app[6]: closing a worker"; 100]);
        let lines = last_run(&journal);
        assert!(lines[0].ends_with("no database") && lines.len() <= FAILURE_LINES);
    }
}
