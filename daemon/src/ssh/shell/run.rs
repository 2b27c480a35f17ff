//! Running the caller's own commands. `elevated` has the ways through sudo and doas.

mod elevated;

use std::time::Duration;

use tokio::time::Instant;

use super::capture::Capture;
use super::commands::{Command, Ran};
use super::frame::{Input, Reuse, Work};
use super::framing::Marker;
use super::invocation::InputMethod;
use super::process::{Event, Process, Ready};
use super::state_report::{Mark, StateReport};
use super::{frame, powershell, raw};
use crate::config::profiles::ShellSetting;
use crate::plan::{ExecOptions, RunAs};
use crate::ssh::connection::CallConnection;
use crate::ssh::connection::channel::ChannelMode;
use crate::ssh::connection::facts::{Elevator, Facts};
use crate::ssh::error::{Halt, HostError};
use crate::ssh::sudo::SudoError;
use crate::support::quote::quote_all;

/// Reads are sent together up to this size. It fits in the buffers on the way, so sending cannot
/// block while the shell waits for its output to be read.
const MAX_BATCH_BYTES: usize = 32 << 10;
/// About how much shell text a frame adds to a command.
const FRAME_BYTES: usize = 200;

const SAVING_STARTED: &str = "saving started";
const SAVING_FINISHED: &str = "saving finished";

type Outcome = Result<Vec<Ran>, SudoError>;

impl CallConnection {
    /// Runs the first of `commands`, together with those that can share its round trip. The caller
    /// repeats this for the rest. `limit` is the time that each command may take.
    pub async fn run_next(
        &self,
        commands: &[Command],
        options: &ExecOptions,
        limit: Duration,
    ) -> Result<Vec<Ran>, HostError> {
        let Some(first) = commands.first() else { return Ok(Vec::new()) };
        let Some(facts) = &self.shared.facts else {
            return Ok(vec![match self.shared.login.shell {
                ShellSetting::PowerShell => powershell::run(self, &first.text, limit).await?,
                _ => raw::run(self, &first.text, limit).await?,
            }]);
        };
        let mode = if options.tty { ChannelMode::Terminal } else { ChannelMode::Pipes };
        let runner = Runner {
            connection: CallConnection { mode, ..self.clone() },
            facts,
            options,
            time_limit: limit,
            first,
            marker: Marker::random()?,
        };
        let batch = &commands[..batch_length(commands, options)];
        let outcome = if facts.elevator == Elevator::AlreadyRoot {
            runner.run_as_login(&runner.connection, batch).await
        } else if facts.elevator == Elevator::Engine {
            runner.run_in_container(batch).await
        } else if options.run_as.is_root() {
            runner.run_as_root(batch).await
        } else if first.calls_sudo {
            runner.run_callers_sudo(first).await
        } else if first.calls_doas() {
            runner.run_callers_doas(first).await
        } else {
            runner.run_as_login(&runner.connection, batch).await
        };
        outcome.map_err(|error| error.explained(self))
    }
}

/// How many commands to send at once: the leading reads, or else the first command alone. A change
/// is never queued behind another command, because it could start just as that one times out.
fn batch_length(commands: &[Command], options: &ExecOptions) -> usize {
    if options.tty {
        return 1;
    }
    let stdin_bytes = options.stdin.as_ref().map_or(0, String::len);
    let overhead = FRAME_BYTES + options.invocation("").len() + stdin_bytes;
    let mut bytes = 0;
    let mut length = 0;
    for command in commands {
        bytes += command.text.len() + overhead;
        if !command.is_read
            || command.lasts_up_to.is_some()
            || command.calls_sudo
            || command.calls_doas()
            || bytes > MAX_BATCH_BYTES
        {
            break;
        }
        length += 1;
    }
    length.max(1)
}

/// Runs one batch, which is never empty.
struct Runner<'a> {
    connection: CallConnection,
    facts: &'a Facts,
    options: &'a ExecOptions,
    time_limit: Duration,
    /// Its limits hold for the whole batch.
    first: &'a Command,
    marker: Marker,
}

impl Runner<'_> {
    async fn run_as_login(&self, connection: &CallConnection, batch: &[Command]) -> Outcome {
        self.run_in(Ready::new(connection, connection.shell().await?), batch).await
    }

    /// A terminal takes only the first command.
    async fn run_in(&self, shell: Ready, mut batch: &[Command]) -> Outcome {
        if shell.connection.mode == ChannelMode::Terminal {
            batch = &batch[..1];
        }
        let work = self.work(batch, shell.lease.shell.user);
        Ok(self.collect(shell.start(work).await?).await)
    }

    fn work(&self, batch: &[Command], run_as: RunAs) -> Work {
        let is_privileged = run_as.is_root() || batch.iter().any(|command| command.is_privileged);
        // A command that names its shell may alter it, as `renice -p $$` does.
        let names_shell = |command: &Command| {
            ["$$", "${$}", "PPID"].iter().any(|name| command.text.contains(name))
        };
        let reuse = if !is_privileged && batch.iter().all(|command| command.is_read) {
            Reuse::Yes
        } else if batch.iter().any(names_shell) {
            Reuse::No
        } else {
            Reuse::IfAlone
        };
        Work {
            pieces: batch.iter().map(|command| self.piece(command)).collect(),
            marker: self.marker.clone(),
            input: if self.options.tty { Input::Keys } else { Input::Nothing },
            reuse,
            owner: RunAs::from_sudo(is_privileged),
            time_limit: Some(self.first.lasts_up_to.unwrap_or_default().max(self.time_limit)),
        }
    }

    fn piece(&self, command: &Command) -> String {
        let text = match command.quotable_words() {
            Some(words) => self.options.wrap_words(words, &self.marker),
            None => self.options.wrap_text(&command.text, &self.marker, InputMethod::Pipe),
        };
        let input = if self.options.tty { "/dev/tty" } else { "/dev/null" };
        let mut text = if command.confined {
            frame::confined(&text, input, self.facts.shell())
        } else {
            format!("( {text} ) <{input}")
        };
        if !command.watched.is_empty() {
            let (marker, mark) = (&self.marker, Mark::Watched.as_ref());
            let paths = quote_all(&command.watched);
            let look = |moment| format!("ssh_mcp_look '{marker} {mark} {moment}' {paths}");
            text = format!("{}; {text}; {}", look("before"), look("after"));
        }
        let from_inside = command.around.iter().rev().chain(&command.watch);
        from_inside.fold(text, |text, around| around.wrap(&text, &self.marker, self.facts))
    }

    async fn collect(&self, mut process: Process) -> Vec<Ran> {
        let leave_after = self.first.lasts_up_to.map(|_| self.time_limit);
        let mut results = Vec::new();
        while process.frames_left > 0 && !results.last().is_some_and(Ran::stops_batch) {
            results.push(read_result(&mut process, leave_after, self.first).await);
        }
        if let Some(last) = results.last_mut().filter(|last| last.end == Err(Halt::StillRunning)) {
            last.report.process = Some(process);
        }
        results
    }
}

/// Reads the output of one command, up to its exit or until it is time to leave it running.
async fn read_result(process: &mut Process, leave_after: Option<Duration>, first: &Command) -> Ran {
    let extra_bytes = first.extra_bytes;
    let from_now = || leave_after.and_then(|time| Instant::now().checked_add(time));
    // The time that saving takes is not the command's.
    let mut leave_at = from_now().filter(|_| first.around.is_empty());
    let mut stdout = Capture::with_extra(extra_bytes);
    let mut stderr = Capture::with_extra(extra_bytes);
    let mut entered_directory = true;
    let mut report = StateReport::default();
    let end = loop {
        match process.next_until(leave_at).await {
            Ok(Event::Out(data)) if report.expects_data() => report.push_data(&data),
            Ok(Event::Out(data)) => stdout.push(&data),
            Ok(Event::Err(data)) => stderr.push(&data),
            Ok(Event::Mark(label)) if label.parse() == Ok(Mark::NoDirectory) => {
                entered_directory = false
            }
            Ok(Event::Mark(label)) if label == SAVING_STARTED => {
                leave_at = None;
                process.allow_for_saving();
            }
            Ok(Event::Mark(label)) if label == SAVING_FINISHED => {
                leave_at = from_now();
                process.reset_deadline();
            }
            Ok(Event::Mark(label)) => report.push_mark(&label),
            Ok(Event::Exit(status)) => break Ok(status),
            Err(halt) => break Err(halt),
        }
    };
    report.survivors = std::mem::take(&mut process.survivors);
    report.is_drained = process.is_drained();
    report.was_refused_by_sudo = process.was_refused_by_sudo;
    Ran { stdout, stderr, end, entered_directory, report }
}
