//! Work that is running in a shell: its output as it comes, its deadline and its end.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::io::AsyncWriteExt;
use tokio::time::{Instant, sleep_until};
use tokio_util::bytes::Bytes;
use tokio_util::sync::CancellationToken;

use super::frame::{Mark, Reuse, Work};
use super::framing::{Marker, Piece};
use super::kill;
use crate::call::Session;
use crate::plan::RunAs;
use crate::ssh::connection::CallConnection;
use crate::ssh::connection::channel::ChannelMode;
use crate::ssh::connection::pool::Lease;
use crate::ssh::error::{Halt, HostError};

/// The time limit of work that can no longer be cancelled.
const FINISH_TIME: Duration = Duration::from_secs(600);
/// In a longer time the host's pids could have come full circle, which `alone.sh` would not notice.
const LONGEST_CHECKED_WORK: Duration = Duration::from_secs(2);

pub enum Event {
    Out(Bytes),
    Err(Bytes),
    /// The label of a mark on stdout.
    Mark(String),
    /// One frame has ended with this status, and all of its output has been delivered.
    Exit(i32),
}

/// A shell that waits for work.
pub struct Ready {
    /// It is on a terminal if the host demands one, even if the caller asked for none.
    pub connection: CallConnection,
    pub lease: Lease,
    /// This must be sent before any work.
    pub start_text: String,
}

impl Ready {
    pub fn new(connection: &CallConnection, lease: Lease) -> Self {
        Self { connection: connection.clone(), lease, start_text: String::new() }
    }

    /// This is how every command and script reaches a host.
    pub async fn start(mut self, work: Work) -> Result<Process, HostError> {
        let Self { connection, lease, start_text } = &mut self;
        *start_text += &work.text(connection.mode, connection.facts()?, lease.shell.user);
        self.release(work).await
    }

    /// For a shell that has received `work` already, and waits only for its start text.
    pub async fn release(self, work: Work) -> Result<Process, HostError> {
        if self.connection.call.cancel.is_cancelled() {
            return Err(HostError::Cancelled);
        }
        let mut process = Process {
            connection: self.connection,
            lease: Some(self.lease),
            marker: work.marker,
            owner: work.owner,
            frames_left: work.pieces.len(),
            time_limit: work.time_limit,
            started: Instant::now(),
            deadline: None,
            was_sent_whole: false,
            reuse: work.reuse,
            frame: FrameProgress::default(),
            survivors: Vec::new(),
            was_refused_by_sudo: false,
        };
        process.reset_deadline();
        // A failed write needs no handling here. The first read fails in the same way and says why.
        process.was_sent_whole = process.write(self.start_text.as_bytes()).await;
        Ok(process)
    }
}

/// Dropping it before its last frame has ended kills the work.
pub struct Process {
    connection: CallConnection,
    /// `None` once the shell has ended or has been killed.
    lease: Option<Lease>,
    marker: Marker,
    owner: RunAs,
    pub(super) frames_left: usize,
    time_limit: Option<Duration>,
    started: Instant,
    deadline: Option<Instant>,
    was_sent_whole: bool,
    reuse: Reuse,
    frame: FrameProgress,
    /// The processes that outlived a kill, each with its name and pid.
    pub(super) survivors: Vec<String>,
    /// The frame ended, and sudo had not let its work start.
    pub(super) was_refused_by_sudo: bool,
}

/// How much of the current frame has been read. A stream is done at its closing mark or its end.
#[derive(Default)]
struct FrameProgress {
    stdout_done: bool,
    stderr_done: bool,
    /// What now comes on a terminal is the work's stderr.
    is_in_errors: bool,
    exit_status: Option<i32>,
    is_alone: bool,
    /// What comes on the stream is still sudo's own, and is dropped.
    stdout_awaits_sudo: bool,
    stderr_awaits_sudo: bool,
}

impl Process {
    /// For work that was framed by [`super::frame::through_sudo`].
    pub(super) fn await_sudo(&mut self) {
        (self.frame.stdout_awaits_sudo, self.frame.stderr_awaits_sudo) = (true, true);
    }

    /// Whether what the work leaves in the background can go on printing.
    pub(super) fn is_drained(&self) -> bool {
        self.connection.mode == ChannelMode::Pipes
            && self.connection.facts().is_ok_and(|facts| facts.is_drainable)
    }

    pub(super) fn allow_for_saving(&mut self) {
        self.deadline = Some(Instant::now() + FINISH_TIME);
    }

    pub(super) fn reset_deadline(&mut self) {
        self.deadline = self.time_limit.and_then(|limit| Instant::now().checked_add(limit));
    }

    pub(super) fn session(&self) -> Arc<Session> {
        self.connection.call.session.clone()
    }

    /// Leaves the output unread until `wait` ends, which does not count towards the time limit.
    /// Gives `None` if the call is cancelled first.
    pub(super) async fn pause_for<T>(&mut self, wait: impl Future<Output = T>) -> Option<T> {
        let start = Instant::now();
        let result = self.connection.call.cancel.run_until_cancelled(wait).await;
        self.deadline = self.deadline.and_then(|deadline| deadline.checked_add(start.elapsed()));
        result
    }

    /// Returns false if not all of `data` could be sent. [`Self::next`] then says why.
    pub async fn write(&mut self, data: &[u8]) -> bool {
        let Some(lease) = &mut self.lease else { return false };
        tokio::select! {
            biased;
            written = lease.shell.channel.stdin.write_all(data) => written.is_ok(),
            () = self.connection.call.cancel.cancelled() => false,
            () = wait_for_deadline(self.deadline) => false,
        }
    }

    /// Lets the work finish even if the call is cancelled from now on. This does nothing if only
    /// part of the script was sent, because such a script would never finish.
    pub fn ignore_cancellation(&mut self) {
        if self.was_sent_whole {
            self.outlast_cancellation();
            self.deadline = Some(Instant::now() + FINISH_TIME);
        }
    }

    /// From now on, only its time limit stops the work.
    pub(in crate::ssh) fn outlast_cancellation(&mut self) {
        self.connection.call = self.connection.call.uncancellable();
    }

    /// From now on, this token stops the work in place of its call.
    pub fn cancel_with(&mut self, token: CancellationToken) {
        self.connection.call.cancel = token;
        // A job counts as running for as long as its shell lives.
        self.reuse = Reuse::No;
    }

    pub fn shell_pid(&self) -> Option<u32> {
        self.lease.as_ref().map(|lease| lease.shell.session)
    }

    /// Waits for the next event. If the call is cancelled or its time runs out, it kills the work.
    pub async fn next(&mut self) -> Result<Event, Halt> {
        self.next_until(None).await
    }

    /// The same, but at `leave_at` it gives [`Halt::StillRunning`] and leaves the work alone.
    pub async fn next_until(&mut self, leave_at: Option<Instant>) -> Result<Event, Halt> {
        while !self.is_frame_done() {
            // Work that sudo may yet refuse is not running.
            let leave_at = leave_at.filter(|_| !self.frame.stdout_awaits_sudo);
            if leave_at.is_some_and(|time| Instant::now() >= time) {
                return Err(Halt::StillRunning);
            }
            let Some(lease) = &mut self.lease else { return Err(Halt::ShellEnded) };
            let channel = &mut lease.shell.channel;
            let event = tokio::select! {
                piece = channel.stdout.next(&self.marker), if !self.frame.stdout_done => {
                    self.frame.read_stdout(piece)
                }
                piece = channel.stderr.next(&self.marker), if !self.frame.stderr_done => {
                    self.frame.read_stderr(piece)
                }
                () = self.connection.call.cancel.cancelled() => {
                    return Err(Halt::Cancelled { killed: self.kill().await });
                }
                () = wait_for_deadline(leave_at) => None,
                () = wait_for_deadline(self.deadline) => {
                    return Err(Halt::TimedOut { killed: self.kill().await });
                }
            };
            if let Some(event) = event {
                return Ok(event);
            }
        }
        self.finish_frame().await
    }

    fn is_frame_done(&self) -> bool {
        match self.connection.mode {
            ChannelMode::Pipes => self.frame.stdout_done && self.frame.stderr_done,
            ChannelMode::Terminal => self.frame.stdout_done,
        }
    }

    async fn finish_frame(&mut self) -> Result<Event, Halt> {
        let finished = std::mem::take(&mut self.frame);
        if let Some(status) = finished.exit_status {
            self.frames_left = self.frames_left.saturating_sub(1);
            let is_alone = finished.is_alone && self.started.elapsed() < LONGEST_CHECKED_WORK;
            if self.reuse == Reuse::IfAlone && !is_alone {
                self.reuse = Reuse::No;
            }
            self.was_refused_by_sudo = finished.stdout_awaits_sudo;
            self.reset_deadline();
            return Ok(Event::Exit(status));
        }
        // The streams ended without a closing mark, so either the shell or the link is gone.
        if let Some(mut lease) = self.lease.take() {
            lease.shell.channel.wait_briefly_for_exit().await;
        }
        Err(self.connection.explain_missing_status().boxed().await)
    }

    /// Returns true if none of the work is left running on the host.
    async fn kill(&mut self) -> bool {
        let Some(lease) = self.lease.take() else { return false };
        let aftermath = kill::kill_shell(&self.connection, lease, self.owner).await;
        self.survivors = aftermath.survivors;
        aftermath.is_session_empty && self.survivors.is_empty()
    }
}

impl FrameProgress {
    /// Turns a piece of stdout into an event, unless it is the frame's own.
    fn read_stdout(&mut self, piece: Option<Piece>) -> Option<Event> {
        match piece {
            Some(Piece::Data(_)) if self.stdout_awaits_sudo => {}
            Some(Piece::Data(data)) if self.is_in_errors => return Some(Event::Err(data)),
            Some(Piece::Data(data)) => return Some(Event::Out(data)),
            Some(Piece::Mark(label)) => {
                let mut words = label.split(' ');
                match words.next()?.parse() {
                    Ok(Mark::Begun) => self.stdout_awaits_sudo = false,
                    Ok(Mark::ErrorStream) => self.is_in_errors = true,
                    Ok(Mark::Exit) => {
                        self.exit_status = words.next().and_then(|status| status.parse().ok());
                        self.is_alone = words.next().is_some();
                        self.stdout_done = true;
                    }
                    Err(_) => return Some(Event::Mark(label)),
                }
            }
            None => self.stdout_done = true,
        }
        None
    }

    /// The same for stderr.
    fn read_stderr(&mut self, piece: Option<Piece>) -> Option<Event> {
        match piece {
            Some(Piece::Data(_)) if self.stderr_awaits_sudo => {}
            Some(Piece::Data(data)) => return Some(Event::Err(data)),
            Some(Piece::Mark(label)) if label.parse() == Ok(Mark::Begun) => {
                self.stderr_awaits_sudo = false
            }
            Some(Piece::Mark(_)) | None => self.stderr_done = true,
        }
        None
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let Some(lease) = self.lease.take() else { return };
        let connection = &self.connection;
        if self.frames_left > 0 {
            tokio::spawn(kill::kill_shell(connection, lease, self.owner));
        } else if self.reuse == Reuse::No || connection.mode == ChannelMode::Terminal {
            connection.close(lease);
        } else if !lease.shell.user.is_root() {
            lease.give_back();
        } else if connection.is_dropbear() || connection.shared.pool.is_wanted() {
            // dropbear's shells must end in a way of their own, and no caller may wait for an idle one.
            connection.close(lease);
        } else {
            connection.root_shell.put(&connection.shared, lease);
        }
    }
}

async fn wait_for_deadline(deadline: Option<Instant>) {
    match deadline {
        Some(deadline) => sleep_until(deadline).await,
        None => std::future::pending().await,
    }
}
