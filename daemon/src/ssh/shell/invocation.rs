//! The shell text that runs the caller's command with its directory, variables and input.

use super::framing::Marker;
use super::state_report::{self, Mark};
use crate::plan::ExecOptions;
use crate::support::quote::{quote, quote_all};

/// Where the timer of root's lockout guard looks for signs, which reach it with no connection.
const GUARD_SIGNS: &str = "/var/run/ssh-mcp-guard/pending/verdicts";

/// How the caller's `stdin` reaches the command.
#[derive(Clone, Copy)]
pub enum InputMethod {
    /// This works in every shell, but puts the command in a subshell.
    Pipe,
    /// This needs bash, and leaves the command in the current process.
    ProcessSubstitution,
}

impl ExecOptions {
    /// Shell text that sets the variables, then runs `text`.
    pub fn invocation(&self, text: &str) -> String {
        self.exports() + &eval(text)
    }

    fn exports(&self) -> String {
        let mut exports = String::new();
        for (name, value) in &self.env {
            exports += &format!("export {}; ", quote(&format!("{name}={value}")));
        }
        exports
    }

    /// Shell text that enters the directory, then runs `text` with the variables and the input.
    pub(super) fn wrap_text(&self, text: &str, marker: &Marker, input: InputMethod) -> String {
        self.wrap(&eval(text), marker, input)
    }

    /// The same for the words of one command. Without `eval`, the program replaces its subshell,
    /// which saves a fork.
    pub(super) fn wrap_words(&self, words: &[String], marker: &Marker) -> String {
        self.wrap(&quote_all(words), marker, InputMethod::Pipe)
    }

    fn wrap(&self, command: &str, marker: &Marker, input: InputMethod) -> String {
        let mut work = self.exports() + command;
        if self.shell.is_some() {
            work = state_report::with_reports(&work, marker);
        }
        if let Some(stdin) = &self.stdin {
            let print = format!("printf %s {}", quote(stdin));
            work = match input {
                InputMethod::Pipe => format!("{print} 2>/dev/null | {{ {work}; }}"),
                InputMethod::ProcessSubstitution => format!("exec < <({print}); {work}"),
            };
        }
        if self.signals_guard {
            // A subshell outlasts an `exit` in the text, but would hide a cached password from its sudo.
            let (open, close) = if self.run_as.is_root() { ("(", ")") } else { ("{", "; }") };
            let sign = |program, name| {
                format!("command -p {program} {GUARD_SIGNS}/{name} 2>/dev/null || :")
            };
            let (start, end, clear) =
                (sign("mkdir", "running"), sign("mkdir", "ended"), sign("rmdir", "running"));
            work =
                format!("{start}; {open} {work} {close}; set -- $?; {end}; {clear}; exit \"$1\"");
        }
        if let Some(cwd) = &self.cwd {
            let report_failure = marker.print(Mark::NoDirectory.as_ref());
            work = format!("cd {} || {{ {report_failure}; exit 1; }}; {work}", quote(cwd));
        }
        work
    }
}

/// `text` is passed to `eval` as one quoted word, so an unclosed quote in it cannot swallow the
/// shell text that follows.
fn eval(text: &str) -> String {
    format!("eval {}", quote(text))
}
