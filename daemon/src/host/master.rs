//! A running ControlMaster, reached through its socket: no process is spawned to use it.

use std::borrow::Cow;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream as FarEnd;
use std::path::{Path, PathBuf};
use std::time::Duration;

use openssh_mux_client::{self as mux, NonZeroByteSlice, SessionStatus};
use rustix::process::{Pid, Signal, kill_process};
use tokio::net::UnixStream;
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::error::HostError;
use super::framing::MarkedStream;

/// How long a closed channel may take to report its end.
const LINGER_TIME: Duration = Duration::from_secs(1);

/// Dropping it closes the connection.
pub struct Master {
    control: PathBuf,
    pid: Option<Pid>,
    gone: CancellationToken,
}

/// One remote process. Dropping it closes its streams, which kills nothing.
pub struct Channel {
    pub stdin: UnixStream,
    pub stdout: MarkedStream<UnixStream>,
    pub stderr: MarkedStream<UnixStream>,
    exit: oneshot::Receiver<i32>,
}

impl Channel {
    /// `None` after a signal or a lost link.
    pub async fn exit_status(&mut self) -> Option<i32> {
        timeout(LINGER_TIME, &mut self.exit).await.ok()?.ok()
    }

    pub fn is_open(&mut self) -> bool {
        self.exit.try_recv() == Err(oneshot::error::TryRecvError::Empty)
    }
}

/// Stands for a session in the host's count, from the request to open it until it is dropped.
pub trait Occupant: Send + 'static {
    fn opened(&mut self);
}

pub enum OpenError {
    /// The host is at its session limit.
    Full,
    Failed(HostError),
}

impl From<io::Error> for OpenError {
    fn from(error: io::Error) -> Self {
        Self::Failed(error.into())
    }
}

impl Master {
    pub async fn attach(control: PathBuf) -> Result<Self, HostError> {
        // ssh keeps running while this is open, and closes it by exiting.
        let mut lifeline = UnixStream::connect(&control).await.map_err(|_| HostError::LinkLost)?;
        let pid = pid_behind(&control).await.ok_or(HostError::LinkLost)?;
        let gone = CancellationToken::new();
        let when_gone = gone.clone().drop_guard();
        tokio::spawn(async move {
            let _ = tokio::io::copy(&mut lifeline, &mut tokio::io::sink()).await;
            drop(when_gone);
        });
        Ok(Self { control, pid: Some(pid), gone })
    }

    /// Ends the masters that a daemon which was killed left in `directory`.
    pub async fn sweep(directory: &Path) {
        for entry in std::fs::read_dir(directory).into_iter().flatten().flatten() {
            let name = entry.file_name();
            if name
                .to_str()
                .and_then(|name| name.strip_prefix('m'))
                .is_some_and(|tag| tag.len() == 10 && hex::decode(tag).is_ok())
            {
                drop(Self {
                    pid: pid_behind(&entry.path()).await,
                    control: entry.path(),
                    gone: CancellationToken::new(),
                });
            }
        }
    }

    pub fn is_gone(&self) -> bool {
        self.gone.is_cancelled()
    }

    pub async fn gone(&self) {
        self.gone.cancelled().await;
    }

    /// Asks the master itself, for when its exit may not have been noticed yet.
    pub async fn answers(&self) -> bool {
        if !self.is_gone() && pid_behind(&self.control).await.is_none() {
            self.close();
        }
        !self.is_gone()
    }

    pub fn close(&self) {
        // Once the master is gone, its pid may be another process's.
        if let Some(pid) = self.pid.filter(|_| !self.is_gone()) {
            let _ = kill_process(pid, Signal::TERM);
        }
        self.gone.cancel();
        let _ = std::fs::remove_file(&self.control);
    }

    /// Starts `line` through the login shell. `slot` is kept until the host has let go of the session.
    pub async fn open(&self, line: &str, mut slot: impl Occupant) -> Result<Channel, OpenError> {
        let ((stdin, far_in), (stdout, far_out), (stderr, far_err)) = (pair()?, pair()?, pair()?);
        let request = mux::Session::builder()
            .cmd(
                NonZeroByteSlice::new(line.as_bytes())
                    .map(Cow::Borrowed)
                    .ok_or_else(|| io::Error::other("a command cannot hold NUL"))?,
            )
            .build();
        let descriptors = [&far_in, &far_out, &far_err].map(AsRawFd::as_raw_fd);
        let opening = async {
            mux::Connection::connect(&self.control)
                .await?
                .open_new_session(&request, &descriptors)
                .await
        };
        let session = match opening.await {
            Ok(session) => session,
            Err(mux::Error::RequestFailure(_)) => return Err(OpenError::Full),
            Err(error) if self.answers().await => {
                return Err(io::Error::other(format!("cannot open a channel: {error}")).into());
            }
            Err(_) => return Err(OpenError::Failed(HostError::LinkLost)),
        };
        slot.opened();
        let (mut report, exit) = oneshot::channel();
        tokio::spawn(async move {
            let status = tokio::select! {
                status = exit_of(session) => status,
                () = async { report.closed().await; sleep(LINGER_TIME).await } => None,
            };
            drop(slot);
            if let Some(status) = status {
                let _ = report.send(status);
            }
        });
        Ok(Channel {
            stdin,
            stdout: MarkedStream::new(stdout),
            stderr: MarkedStream::new(stderr),
            exit,
        })
    }
}

impl Drop for Master {
    fn drop(&mut self) {
        self.close();
    }
}

async fn pid_behind(control: &Path) -> Option<Pid> {
    let asking = async { mux::Connection::connect(control).await?.send_alive_check().await };
    Pid::from_raw(timeout(Duration::from_secs(5), asking).await.ok()?.ok()?.get() as i32)
}

async fn exit_of(mut session: mux::EstablishedSession) -> Option<i32> {
    loop {
        match session.wait().await.ok()? {
            SessionStatus::TtyAllocFail(still_running) => session = still_running,
            SessionStatus::Exited { exit_value } => return exit_value.map(|status| status as i32),
        }
    }
}

fn pair() -> io::Result<(UnixStream, FarEnd)> {
    let (ours, theirs) = FarEnd::pair()?;
    ours.set_nonblocking(true)?;
    Ok((UnixStream::from_std(ours)?, theirs))
}
