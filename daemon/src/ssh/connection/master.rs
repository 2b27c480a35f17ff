//! A running ControlMaster. Every request goes through its socket, so none spawns a process.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use openssh::{ForwardType, Socket};
use openssh_mux_client as mux;
use rustix::process::Pid;
use tokio::net::UnixStream;
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::channel::{Channel, OpenError, Program};
use super::master_process::{self, ANSWER_TIME};
use super::pool::Slot;
use super::remote_process::RemoteProcess;
use crate::ssh::error::HostError;
use crate::ssh::login::new_keys::NewKey;

/// The socket refuses connections when too many arrive at once, which would look like a dead
/// master.
const MAX_PARALLEL_CHECKS: usize = 8;
/// A master that exits removes its socket up to this long before its process ends.
const EXIT_TIME: Duration = Duration::from_millis(250);

/// Dropping it closes the connection.
pub struct Master {
    /// A resumed session does not own the master, so dropping it sends nothing. Its `close` is not
    /// used, because that only stops the master from listening.
    control: Arc<openssh::Session>,
    pid: Pid,
    forwards_agent: bool,
    /// The login took something that only the person could give.
    pub needed_person: bool,
    /// The host's key, if it was accepted with nobody looking.
    pub new_key: Option<NewKey>,
    /// Cancelled once the master has exited or has been told to.
    pub(super) gone: CancellationToken,
    check_permits: Semaphore,
}

/// A forward from a socket in our own directory to an address as the host sees it.
pub struct Route {
    pub socket: PathBuf,
    pub host: String,
    pub port: u16,
}

impl Route {
    fn local_end(&self) -> Socket<'_> {
        Socket::from(self.socket.as_path())
    }

    fn remote_end(&self) -> Socket<'_> {
        Socket::new(&self.host, self.port)
    }
}

impl Master {
    /// Takes charge of the master that listens on `socket`.
    pub async fn attach(socket: PathBuf, forwards_agent: bool) -> Result<Self, HostError> {
        // ssh keeps running while a client is connected, so this one stays connected and sends
        // nothing. The end of its stream also tells us that ssh has exited.
        let mut idle_client =
            UnixStream::connect(&socket).await.map_err(|_| HostError::LinkLost)?;
        let pid = master_process::pid_of(&socket).await.ok_or(HostError::LinkLost)?;
        let gone = CancellationToken::new();
        let cancel_on_exit = gone.clone().drop_guard();
        let watchdog = master_process::spawn_watchdog(pid);
        if let Err(error) = &watchdog {
            tracing::warn!("cannot run sh: {error}");
        }
        tokio::spawn(async move {
            let _ = tokio::io::copy(&mut idle_client, &mut tokio::io::sink()).await;
            drop(cancel_on_exit);
            if let Ok(mut watchdog) = watchdog {
                let _ = watchdog.kill().await;
            }
        });
        Ok(Self {
            control: Arc::new(openssh::Session::resume_mux(socket.into_boxed_path(), None)),
            pid,
            forwards_agent,
            needed_person: false,
            new_key: None,
            gone,
            check_permits: Semaphore::new(MAX_PARALLEL_CHECKS),
        })
    }

    pub(super) fn socket(&self) -> &Path {
        self.control.control_socket()
    }

    fn is_gone(&self) -> bool {
        self.gone.is_cancelled()
    }

    /// Whether its socket was deleted. Its open channels then keep working, but no new one opens.
    pub fn has_lost_socket(&self) -> bool {
        !self.socket().exists()
    }

    /// Asks the master itself, in case its exit has not been noticed yet. A master that has its
    /// socket but does not answer is closed.
    pub async fn check_alive(&self) -> bool {
        let _permit = self.check_permits.acquire().await;
        if self.is_gone() {
            return false;
        }
        match timeout(ANSWER_TIME, self.control.check()).await {
            Ok(Ok(())) => {}
            _ if self.has_lost_socket() => {
                // Either it is exiting, or someone deleted the socket and its channels still work.
                let _ = timeout(EXIT_TIME, self.gone.cancelled()).await;
            }
            _ => self.close(),
        }
        !self.is_gone()
    }

    /// A master that is stopped or stuck sends no keepalives, so it would never end by itself.
    pub async fn close_if_frozen(&self) {
        let timed_out = timeout(ANSWER_TIME, self.control.check()).await.is_err();
        if timed_out {
            self.close();
        }
    }

    pub fn close(&self) {
        // Once the master is gone, its pid may belong to another process.
        if !self.is_gone() {
            master_process::terminate(self.pid);
        }
        self.gone.cancel();
        let _ = std::fs::remove_file(self.socket());
    }

    pub async fn open(&self, program: Program<'_>, slot: Slot) -> Result<Channel, OpenError> {
        Channel::open(program.mode(), slot, |streams| async move {
            match RemoteProcess::start(&self.control, program, self.forwards_agent, streams).await {
                Ok(process) => Ok(process.exit_status()),
                Err(error) => Err(self.explain_open_failure(error).await),
            }
        })
        .await
    }

    async fn explain_open_failure(&self, error: openssh::Error) -> OpenError {
        let failed = |reason: String| OpenError::Failed(HostError::Other(reason));
        match error {
            openssh::Error::SshMux(mux::Error::RequestFailure(_)) => OpenError::SessionLimit,
            openssh::Error::InvalidCommand => failed("a command cannot hold NUL".into()),
            error => {
                let is_alive = self.check_alive().await;
                if !is_alive || self.has_lost_socket() {
                    return OpenError::Failed(HostError::LinkLost);
                }
                failed(format!("cannot open a channel: {}", describe(error)))
            }
        }
    }

    pub async fn open_forward(&self, route: &Route) -> Result<(), HostError> {
        self.control
            .request_port_forward(ForwardType::Local, route.local_end(), route.remote_end())
            .await
            .map_err(forward_error)
    }

    pub async fn close_forward(&self, route: &Route) -> Result<(), HostError> {
        self.control
            .close_port_forward(ForwardType::Local, route.local_end(), route.remote_end())
            .await
            .map_err(forward_error)
    }
}

impl Drop for Master {
    fn drop(&mut self) {
        self.close();
    }
}

fn forward_error(error: openssh::Error) -> HostError {
    HostError::Other(format!("ssh refused the forward: {}", describe(error)))
}

fn describe(error: openssh::Error) -> String {
    match error {
        // The outer message says "failed to connect" even for a refusal. The inner one is exact.
        openssh::Error::SshMux(cause) => cause.to_string(),
        other => other.to_string(),
    }
}
