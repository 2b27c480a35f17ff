//! One of the caller's own commands, and the result of running it.

use std::time::Duration;

use ssh_mcp_classify::Part;

use super::around::Around;
use super::capture::Capture;
use super::state_report::StateReport;
use crate::ssh::error::Halt;
use crate::ssh::sudo;
use crate::ssh::sudo::sudoers::Sudoers;

/// Shell keywords that can look like the program of a simple command.
const KEYWORDS: [&str; 3] = ["time", "coproc", "[["];

#[derive(Clone, Debug, Default)]
pub struct Command {
    pub text: String,
    /// It changes nothing, so its shell can be reused.
    pub is_read: bool,
    /// It starts processes that only root can kill.
    pub is_privileged: bool,
    /// The text itself runs sudo.
    pub calls_sudo: bool,
    /// The parts of the text that gain privileges.
    pub privileged_parts: Vec<Part>,
    /// It must run where it cannot gain privileges.
    pub confined: bool,
    /// Its words, if it is one simple command and nothing else.
    pub simple: Option<Vec<String>>,
    /// The outermost first. They are left out if the text itself calls sudo or doas.
    pub around: Vec<Around>,
    /// It goes around those, and may run as whoever starts the text.
    pub watch: Option<Around>,
    /// The paths that are looked at before and after it. Only for work of the login's.
    pub watched: Vec<String>,
    /// If this is set, it is not killed at its timeout, but handed over in its report, and has this long.
    pub lasts_up_to: Option<Duration>,
    /// How much more of its output is kept than is usual.
    pub extra_bytes: usize,
}

impl Command {
    /// The words of a simple read, if quoting each of them leaves its meaning unchanged. That is
    /// not so if the text starts with a keyword, or with anything other than its first word.
    pub(super) fn quotable_words(&self) -> Option<&[String]> {
        if !self.is_read {
            return None;
        }
        let words = self.simple.as_deref()?;
        let program = self.text.split_whitespace().next()?;
        if words.first()? != program || KEYWORDS.contains(&program) {
            return None;
        }
        Some(words)
    }

    pub fn calls_doas(&self) -> bool {
        self.privileged_parts.iter().any(|part| part.runs(&["doas".to_owned()]))
    }

    /// Whether no sudo in the text will ask for a password.
    pub(super) fn is_free_under(&self, sudoers: &Sudoers) -> bool {
        if sudoers.never_asks() {
            return true;
        }
        if let Some(words) = self.sudo_arguments() {
            return sudoers.is_free(words);
        }
        let is_free = |part: &Part| {
            let is_as = |user: &str| part.is_spelled(&["sudo", "-u", user].map(str::to_owned));
            if part.is_spelled(&["sudo", "-u"].map(str::to_owned)) {
                sudoers.users().any(|user| is_as(user) && sudoers.frees_all_commands_as(user))
            } else {
                sudoers.frees_all_commands_as("root")
            }
        };
        self.privileged_parts.iter().all(is_free)
    }

    /// The words that follow `sudo`, if this is a simple command that runs sudo.
    fn sudo_arguments(&self) -> Option<&[String]> {
        let words = self.simple.as_deref()?;
        let sudo = words.iter().position(|word| word == "sudo" || word.ends_with("/sudo"))?;
        Some(&words[sudo + 1..])
    }
}

/// The result of one command.
pub struct Ran {
    pub stdout: Capture,
    pub stderr: Capture,
    /// The exit status, or why there is none.
    pub end: Result<i32, Halt>,
    /// False if the working directory could not be entered, in which case the command did not run.
    pub entered_directory: bool,
    /// What the command left behind.
    pub report: StateReport,
}

impl Ran {
    /// Whether the commands after it must not run.
    pub fn stops_batch(&self) -> bool {
        self.end.is_err() || !self.entered_directory || self.report.is_held_back
    }

    /// Whether a sudo inside the command failed because it needed a password.
    pub fn met_password_prompt(&self) -> bool {
        sudo::messages::wants_password(&self.stderr.text())
    }

    /// Whether a sudo inside the command failed because it had no terminal.
    pub fn met_requiretty(&self) -> bool {
        sudo::messages::wants_terminal(&self.stderr.text())
    }
}
