//! Running the caller's own commands. `elevated` has the ways through sudo and doas.

mod elevated;

use std::time::Duration;

use tokio::time::Instant;

use super::capture::Capture;
use super::commands::{Command, Ran};
use super::framing::Marker;
use super::invocation::{InputMethod, NO_DIRECTORY};
use super::process::{Event, Frames, Process, WorkKind};
use super::state_report::StateReport;
use super::{frame, raw};
use crate::plan::{ExecOptions, RunAs};
use crate::ssh::connection::CallConnection;
use crate::ssh::connection::channel::ChannelMode;
use crate::ssh::connection::facts::{Elevator, Facts};
use crate::ssh::connection::pool::Lease;
use crate::ssh::error::{Halt, HostError};
use crate::ssh::sudo::Refusal;

/// Reads are sent together up to this size. It fits in the buffers on the way, so sending cannot
/// block while the shell waits for its output to be read.
const MAX_BATCH_BYTES: usize = 32 << 10;
/// About how much shell text a frame adds to a command.
const FRAME_BYTES: usize = 200;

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
            return Ok(vec![raw::run(self, &first.text, limit).await?]);
        };
        let mode = if options.tty { ChannelMode::Terminal } else { ChannelMode::Pipes };
        let runner = Runner {
            connection: CallConnection { mode, ..self.clone() },
            facts,
            options,
            time_limit: limit,
            lasts_up_to: first.lasts_up_to,
            extra_bytes: first.extra_bytes,
            marker: Marker::random()?,
        };
        let batch = &commands[..batch_length(commands, options)];
        let outcome = if facts.elevator == Elevator::AlreadyRoot {
            runner.run_as_login(batch).await
        } else if options.run_as.is_root() {
            runner.run_as_root(batch).await
        } else if first.calls_sudo {
            runner.run_callers_sudo(first).await
        } else if first.calls_doas() {
            runner.run_callers_doas(first).await
        } else {
            runner.run_as_login(batch).await
        };
        outcome.map_err(|refusal| refusal.explained(self))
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
#[derive(Clone)]
struct Runner<'a> {
    connection: CallConnection,
    facts: &'a Facts,
    options: &'a ExecOptions,
    time_limit: Duration,
    /// See [`Command::lasts_up_to`].
    lasts_up_to: Option<Duration>,
    extra_bytes: usize,
    marker: Marker,
}

impl Runner<'_> {
    /// The same runner on a connection that may have a terminal.
    fn on(&self, connection: CallConnection) -> Self {
        Self { connection, ..self.clone() }
    }

    async fn run_as_login(&self, batch: &[Command]) -> Result<Vec<Ran>, Refusal> {
        let kind = if batch.iter().any(|command| command.is_privileged) {
            WorkKind::Privileged
        } else if batch.iter().all(|command| command.is_read) {
            WorkKind::Read
        } else {
            WorkKind::Change
        };
        let lease = self.connection.shell().await?;
        self.run_in(lease, String::new(), batch, kind).await
    }

    /// Sends `preamble` and the batch. A terminal takes only the first command.
    async fn run_in(
        &self,
        lease: Lease,
        preamble: String,
        mut batch: &[Command],
        kind: WorkKind,
    ) -> Result<Vec<Ran>, Refusal> {
        if self.connection.mode == ChannelMode::Terminal {
            batch = &batch[..1];
        }
        let works = batch.iter().map(|command| self.work(command)).collect();
        let text = preamble + &self.frames(works, batch, kind, lease.shell.user);
        self.collect(self.send(lease, text, batch.len(), kind).await?, batch.len()).await
    }

    /// The text that runs each of `works`, which stand for the commands of `batch`.
    fn frames(&self, works: Vec<String>, batch: &[Command], kind: WorkKind, user: RunAs) -> String {
        let has_pipes = self.connection.mode == ChannelMode::Pipes;
        // A command that names its shell may alter it, as `renice -p $$` does.
        let names_shell = |command: &Command| {
            command.text.contains("$$")
                || command.text.contains("${$}")
                || command.text.contains("PPID")
        };
        let is_checked = has_pipes
            && kind != WorkKind::Read
            && self.facts.counts_pids
            && !batch.iter().any(names_shell);
        let mut text: String = works.iter().map(|work| self.frame(work, is_checked)).collect();
        if kind != WorkKind::Read && self.is_drained() {
            let unless_alone = if is_checked { r#"[ -z "$ssh_mcp_alone" ] && "# } else { "" };
            text += &format!("{unless_alone}{}\n", frame::DRAIN);
        }
        frame::in_bulk(text, has_pipes && self.facts.reads_in_bulk(user))
    }

    fn is_drained(&self) -> bool {
        self.facts.is_drainable && self.connection.mode == ChannelMode::Pipes
    }

    fn work(&self, command: &Command) -> String {
        let work = match command.quotable_words() {
            Some(words) => self.options.wrap_words(words, &self.marker),
            None => self.options.wrap_text(&command.text, &self.marker, InputMethod::Pipe),
        };
        let input = if self.options.tty { "/dev/tty" } else { "/dev/null" };
        let work = if command.confined {
            frame::confined(&work, input, self.facts.shell())
        } else if command.is_inert_builtin() && self.options.is_plain() {
            work
        } else {
            format!("( {work} ) <{input}")
        };
        let scripts = command.watch.iter().chain(&command.around);
        scripts.fold(work, |work, around| around.wrap(&work, &self.marker, self.facts))
    }

    fn frame(&self, work: &str, is_checked: bool) -> String {
        // A shell on a terminal does not notice when we close its input, so it is told to exit.
        match self.connection.mode {
            ChannelMode::Pipes if is_checked => {
                frame::closed_and_checked(work, &self.marker) + "\n"
            }
            ChannelMode::Pipes => frame::closed(work, &self.marker) + "\n",
            ChannelMode::Terminal if self.options.tty => {
                // A Ctrl-C is for the program, and must not end the shell that reports its exit.
                frame::last(&format!("trap : INT QUIT; {}", frame::closed(work, &self.marker)))
            }
            ChannelMode::Terminal => frame::last(&frame::closed_off_terminal(work, &self.marker)),
        }
    }

    /// Sends `text`, which starts `count` commands.
    async fn send(
        &self,
        lease: Lease,
        text: String,
        count: usize,
        kind: WorkKind,
    ) -> Result<Process, Refusal> {
        let marker = self.marker.clone();
        let time_limit = Some(self.lasts_up_to.unwrap_or_default().max(self.time_limit));
        let frames = Frames { text, count, marker, kind, time_limit };
        Ok(Process::start(&self.connection, lease, frames).await?)
    }

    async fn collect(&self, mut process: Process, count: usize) -> Result<Vec<Ran>, Refusal> {
        if self.lasts_up_to.is_some() {
            let leave_at = Instant::now().checked_add(self.time_limit);
            let mut ran = read_result(&mut process, leave_at, self.extra_bytes).await;
            ran.report.is_drained = self.is_drained();
            if ran.end == Err(Halt::StillRunning) {
                ran.report.process.0 = Some(Box::new(process));
            }
            return Ok(vec![ran]);
        }
        let mut results = Vec::new();
        while results.len() < count && !results.last().is_some_and(Ran::stops_batch) {
            let mut ran = read_result(&mut process, None, self.extra_bytes).await;
            ran.report.is_drained = self.is_drained();
            results.push(ran);
        }
        Ok(results)
    }
}

/// Reads the output of one command, up to its exit or until it is time to leave it running.
async fn read_result(process: &mut Process, leave_at: Option<Instant>, extra_bytes: usize) -> Ran {
    let mut stdout = Capture::with_extra(extra_bytes);
    let mut stderr = Capture::with_extra(extra_bytes);
    let mut entered_directory = true;
    let mut report = StateReport::default();
    let end = loop {
        match process.next_until(leave_at).await {
            Ok(Event::Out(data)) if report.expects_data() => report.push_data(&data),
            Ok(Event::Out(data)) => stdout.push(&data),
            Ok(Event::Err(data)) => stderr.push(&data),
            Ok(Event::Mark(label)) if label == NO_DIRECTORY => entered_directory = false,
            Ok(Event::Mark(label)) if label == frame::BEGUN => report.has_passed_sudo = true,
            Ok(Event::Mark(label)) => report.push_mark(&label),
            Ok(Event::Exit(status)) => break Ok(status),
            Err(halt) => break Err(halt),
        }
    };
    report.survivors = std::mem::take(&mut process.survivors);
    Ran { stdout, stderr, end, entered_directory, report }
}
