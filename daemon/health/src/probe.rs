//! The results of the probes. A probe is one command that `probes.sh` runs under a deadline.
//!
//! [`Readings`] holds what each probe printed. Asking it for a probe gives either the output or a
//! [`Gap`] that says why there is none, so that a failed probe is never mistaken for an empty one.

use std::collections::HashMap;
use std::fmt;

use anstream::adapter::strip_str;
use itertools::Itertools;
use ssh_mcp_protocol::wording::headline;

/// `probes.sh` cuts each line to this length.
const MAX_LINE_BYTES: usize = 950;

/// The exit status of a probe whose program or subject is not on the host.
const NOT_FOUND: i32 = 127;

pub type Measured<T> = Result<T, Gap>;

/// Why something was not measured.
#[derive(Clone, Debug, PartialEq)]
pub struct Gap {
    pub cause: Cause,
    reason: String,
    /// What the agent could try instead.
    advice: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// The host does not have the program or the subject.
    Absent,
    Forbidden,
    TimedOut,
    Failed,
}

impl Gap {
    pub fn new(cause: Cause, reason: impl ToString) -> Self {
        Self { cause, reason: reason.to_string(), advice: None }
    }

    /// The probe ran, and its output is not in a form that we know.
    pub fn unclear(what: &str) -> Self {
        Self::new(Cause::Failed, format!("{what} gave nothing that could be read"))
            .advise(Cause::Failed, "look for yourself through ssh_exec")
    }

    /// Replaces the advice if the gap has this `cause`, and otherwise changes nothing.
    pub fn advise(self, cause: Cause, advice: &str) -> Self {
        if self.cause == cause { Self { advice: Some(advice.to_owned()), ..self } } else { self }
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.reason.trim_end_matches('.'))?;
        if let Some(advice) = &self.advice {
            write!(out, "; {advice}")?;
        }
        Ok(())
    }
}

/// What one probe printed, and how it ended.
#[derive(Debug, Default)]
pub struct Reading {
    pub stdout: String,
    pub stderr: String,
    pub status: Option<i32>,
    /// How many lines its stdout had on the host. `probes.sh` sends only so many of them.
    lines_printed: Option<usize>,
    /// Its deadline in seconds, if it was killed for missing it.
    killed_after: Option<String>,
}

pub struct Readings {
    probes: HashMap<String, Reading>,
    /// The reason given for a probe that did not report back.
    why_missing: String,
    /// The tool's argument that would run the probes as root. `None` if they did run as root.
    sudo_argument: Option<&'static str>,
}

impl Readings {
    /// For a host on which no probe could run.
    pub fn none(reason: impl ToString) -> Self {
        Self { probes: HashMap::new(), why_missing: reason.to_string(), sudo_argument: None }
    }

    /// From what a program of probes printed.
    pub fn of(stdout: &str, stderr: &str, sudo_argument: Option<&'static str>) -> Self {
        let why_missing = match stderr {
            "" => "the probe did not report back; repeat the call".to_owned(),
            stderr => headline(stderr, 200),
        };
        Self { probes: parse_probes(stdout), why_missing, sudo_argument }
    }

    pub fn is_root(&self) -> bool {
        self.sudo_argument.is_none()
    }

    /// A probe that found its program and ran to its end, with any exit status.
    pub fn finished(&self, name: &str) -> Measured<&Reading> {
        let missing = || Gap::new(Cause::Failed, &self.why_missing);
        let reading = self.probes.get(name).ok_or_else(missing)?;
        if let Some(seconds) = &reading.killed_after {
            let reason = format!("the {name} probe gave no answer in {seconds} s");
            return Err(Gap::new(Cause::TimedOut, reason)
                .advise(Cause::TimedOut, "try it through ssh_exec with a longer timeout"));
        }
        let status = reading.status.ok_or_else(missing)?;
        let printed = reading.lines_printed.ok_or_else(missing)?;
        if status == NOT_FOUND {
            return Err(Gap::new(Cause::Absent, headline(&reading.stderr, 200)));
        }
        if printed != reading.stdout.lines().count() {
            let reason = format!("the {name} probe printed {printed} lines, too many to read");
            return Err(Gap::new(Cause::Failed, reason).advise(Cause::Failed, "use ssh_exec"));
        }
        Ok(reading)
    }

    /// The output of a probe that succeeded.
    pub fn stdout(&self, name: &str) -> Measured<&str> {
        let reading = self.finished(name)?;
        if reading.status != Some(0) {
            return Err(self.complaint(name, reading));
        }
        Ok(&reading.stdout)
    }

    /// A gap that gives the probe's own words for what went wrong.
    pub fn complaint(&self, name: &str, reading: &Reading) -> Gap {
        let text = if reading.stderr.trim().is_empty() { &reading.stdout } else { &reading.stderr };
        if let Some(refusal) = text.lines().find(|line| is_refusal(line)) {
            return self.forbidden(headline(refusal, 200));
        }
        let reason = headline(text, 200);
        if reason.is_empty() { Gap::unclear(name) } else { Gap::new(Cause::Failed, reason) }
    }

    /// A gap for lack of permission. It advises sudo, unless the probes already ran as root.
    pub fn forbidden(&self, reason: impl ToString) -> Gap {
        let advice = self.sudo_argument.map(|argument| format!("repeat with {argument}: true"));
        Gap { advice, ..Gap::new(Cause::Forbidden, reason) }
    }
}

/// Whether the end of this line of a probe's output may be missing.
pub fn may_be_cut(line: &str) -> bool {
    line.len() >= MAX_LINE_BYTES
}

/// Whether an error message says that permission was lacking.
pub fn is_refusal(message: &str) -> bool {
    let message = message.to_lowercase();
    ["denied", "not permitted", "be root", "insufficient permissions", "authorization failed"]
        .iter()
        .any(|words| message.contains(words))
}

/// What a line from `probes.sh` holds.
#[derive(strum::EnumString)]
enum LineKind {
    #[strum(serialize = "o")]
    Stdout,
    #[strum(serialize = "e")]
    Stderr,
    #[strum(serialize = "n")]
    LineCount,
    #[strum(serialize = "x")]
    Status,
    #[strum(serialize = "t")]
    KilledAfter,
}

/// Sorts the lines by probe. Each is `NAME KIND TEXT`.
fn parse_probes(text: &str) -> HashMap<String, Reading> {
    let mut probes = HashMap::<String, Reading>::new();
    for line in text.lines() {
        let Some([name, kind, rest]) = line.splitn(3, ' ').collect_array() else { continue };
        let Ok(kind) = kind.parse() else { continue };
        let reading = probes.entry(name.to_owned()).or_default();
        match kind {
            LineKind::Stdout => reading.stdout += &(without_escapes(rest) + "\n"),
            LineKind::Stderr => reading.stderr += &(without_escapes(rest) + "\n"),
            LineKind::LineCount => reading.lines_printed = rest.parse().ok(),
            LineKind::Status => reading.status = rest.parse().ok(),
            LineKind::KilledAfter => reading.killed_after = Some(rest.to_owned()),
        }
    }
    probes
}

/// Removes terminal escape sequences, and every control character but the tab.
fn without_escapes(line: &str) -> String {
    let visible = strip_str(line).flat_map(str::chars);
    visible.filter(|&character| character == '\t' || !character.is_control()).collect()
}

#[cfg(test)]
impl Readings {
    /// Readings for a login without root. Each probe is a name, an exit status, stdout and stderr.
    pub fn sample(probes: &[(&str, i32, &str, &str)]) -> Self {
        let reading = |&(name, status, stdout, stderr): &(&str, i32, &str, &str)| {
            let reading = Reading {
                stdout: stdout.into(),
                stderr: stderr.into(),
                status: Some(status),
                lines_printed: Some(stdout.lines().count()),
                killed_after: None,
            };
            (name.to_owned(), reading)
        };
        let probes = probes.iter().map(reading).collect();
        Self { probes, why_missing: "silent".into(), sudo_argument: Some("sudo") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn readings(text: &str) -> Readings {
        Readings { probes: parse_probes(text), ..Readings::sample(&[]) }
    }

    #[test]
    fn mixed_lines_are_sorted_by_probe_and_stripped_of_escapes() {
        let readings = readings(
            "a o one\nb o \x1b[1;31mred\x1b[0m\r\na x 0\nb n 1\na o \nb x 0\na o  x\ty\na n 3\n",
        );
        assert_eq!(readings.stdout("a"), Ok("one\n\n x\ty\n"));
        assert_eq!(readings.stdout("b"), Ok("red\n"));
        let line = "● \x1b]8;;file:///é\x1b\\été\x1b]8;;\x07 \x1b(B\x1b[m日本\u{9b}";
        assert_eq!(without_escapes(line), "● été 日本");
    }

    #[test]
    fn a_probe_that_did_not_succeed_has_a_reason_and_no_value() {
        for (text, cause, words) in [
            ("", Cause::Failed, "silent"),
            ("a x 0\n", Cause::Failed, "silent"),
            ("a o 1\na n 1\n", Cause::Failed, "silent"),
            ("a o 1\na n 30000\na x 0\n", Cause::Failed, "30000 lines"),
            ("a o 1\na x 0\na t 5\n", Cause::TimedOut, "no answer in 5 s"),
            ("a e ss is not installed\na n 0\na x 127\n", Cause::Absent, "ss is not installed"),
            ("a e hm\na e Permission denied\na n 0\na x 1\n", Cause::Forbidden, "sudo: true"),
            ("a e broken\na n 0\na x 1\n", Cause::Failed, "broken"),
            ("a n 0\na x 1\n", Cause::Failed, "ssh_exec"),
        ] {
            let gap = readings(text).stdout("a").unwrap_err();
            assert!(gap.cause == cause && gap.to_string().contains(words), "{text:?}: {gap:?}");
        }
    }
}
