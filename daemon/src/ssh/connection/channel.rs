//! One process at the far end of a link, and its streams.

use std::io;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::net::UnixStream;
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};

use super::pool::Slot;
use crate::ssh::error::HostError;
use crate::ssh::shell::framing::{MarkedStream, Marker};
use crate::ssh::shell::{LOGIN_LINE, TERMINAL_LINE};

/// How long a closed channel may take to report its exit.
const EXIT_WAIT: Duration = Duration::from_secs(1);

/// Dropping it closes its streams, but does not kill its process.
pub struct Channel {
    pub stdin: UnixStream,
    pub stdout: MarkedStream<UnixStream>,
    pub stderr: MarkedStream<UnixStream>,
    pub mode: ChannelMode,
    /// Dropping this tells the channel's task that no more output is wanted.
    still_reading: Option<oneshot::Sender<()>>,
    exit_status: oneshot::Receiver<i32>,
}

/// The end of a socket pair that the channel's process reads or writes. We hold the other end.
pub type ProcessEnd = std::os::unix::net::UnixStream;

/// What a channel runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Program<'a> {
    Shell,
    TerminalShell,
    /// The caller's text as it is written, for a host without a POSIX shell.
    Raw(&'a str),
    /// A line that starts one of the two shells inside a container.
    Entering(&'a str, ChannelMode),
}

impl<'a> Program<'a> {
    /// The text that the login shell is given.
    pub fn command_line(self) -> &'a str {
        match self {
            Self::Shell => LOGIN_LINE,
            Self::TerminalShell => TERMINAL_LINE,
            Self::Raw(text) | Self::Entering(text, _) => text,
        }
    }

    pub fn mode(self) -> ChannelMode {
        match self {
            Self::Shell | Self::Raw(_) => ChannelMode::Pipes,
            Self::TerminalShell => ChannelMode::Terminal,
            Self::Entering(_, mode) => mode,
        }
    }
}

/// What the process's streams are connected to on the host.
#[derive(Clone, Copy, PartialEq)]
pub enum ChannelMode {
    Pipes,
    /// All output arrives on stdout.
    Terminal,
}

pub enum OpenError {
    /// The host allows no more sessions on this connection.
    SessionLimit,
    Failed(HostError),
}

impl From<io::Error> for OpenError {
    fn from(error: io::Error) -> Self {
        Self::Failed(error.into())
    }
}

impl Channel {
    /// `start` receives the process's ends of stdin, stdout and stderr. It starts the process and
    /// returns a future of its exit status. `slot` is held until the host has ended the session.
    pub async fn open<Started, Exit>(
        mode: ChannelMode,
        mut slot: Slot,
        start: impl FnOnce([ProcessEnd; 3]) -> Started,
    ) -> Result<Self, OpenError>
    where
        Started: Future<Output = Result<Exit, OpenError>>,
        Exit: Future<Output = Option<i32>> + Send + 'static,
    {
        let (stdin, process_stdin) = socket_pair()?;
        let (stdout, process_stdout) = socket_pair()?;
        let (stderr, process_stderr) = socket_pair()?;
        let exit = start([process_stdin, process_stdout, process_stderr]).await?;
        slot.mark_opened();

        let (mut status_sender, exit_status) = oneshot::channel();
        let (still_reading, done_reading) = oneshot::channel();
        tokio::spawn(async move {
            // The status can arrive before the last output, and the master discards that output
            // once the status has been taken. So the status is left alone until reading is over.
            let _ = done_reading.await;
            let abandoned = async {
                status_sender.closed().await;
                sleep(EXIT_WAIT).await;
            };
            let status = tokio::select! {
                status = exit => status,
                () = abandoned => None,
            };
            drop(slot);
            if let Some(status) = status {
                let _ = status_sender.send(status);
            }
        });
        Ok(Self {
            stdin,
            stdout: MarkedStream::new(stdout),
            stderr: MarkedStream::new(stderr),
            mode,
            still_reading: Some(still_reading),
            exit_status,
        })
    }

    /// Call this only after the output has ended. There is no status after a signal or a lost link.
    pub async fn exit_status(&mut self) -> Option<i32> {
        self.still_reading = None;
        (&mut self.exit_status).await.ok()
    }

    pub async fn wait_briefly_for_exit(&mut self) {
        let _ = timeout(EXIT_WAIT, self.exit_status()).await;
    }

    /// Whether it is still open and has no unread output, as an idle shell should be.
    pub fn is_quiet(&mut self) -> bool {
        // Any marker will do, since all that matters is whether a read would have to wait.
        self.stdout.next(&Marker::fixed("@")).now_or_never().is_none()
    }
}

fn socket_pair() -> io::Result<(UnixStream, ProcessEnd)> {
    let (ours, theirs) = ProcessEnd::pair()?;
    ours.set_nonblocking(true)?;
    Ok((UnixStream::from_std(ours)?, theirs))
}
