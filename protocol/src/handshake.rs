//! The client's side of the first exchange on a socket, in which both ends give their versions.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use tokio::net::UnixStream;
use tokio::time::timeout;

use crate::socket::{check_peer, open_socket};
use crate::wire::{Hello, WIRE};
use crate::{VERSION, codec, paths};

pub const HANDSHAKE_TIME: Duration = Duration::from_secs(5);

/// A connection on which the daemon has answered the hello.
pub struct Greeted {
    pub socket: UnixStream,
    pub daemon: Hello,
}

impl Greeted {
    /// Gives the socket if the daemon speaks this program's wire version.
    pub fn into_compatible(self) -> io::Result<UnixStream> {
        if self.daemon.wire == WIRE {
            return Ok(self.socket);
        }
        let running = &self.daemon.version;
        Err(io::Error::other(if self.daemon.wire > WIRE {
            format!(
                "the running sshmcpd {running} is newer than this program ({VERSION}). Restart the \
                 MCP client or the window, so that it starts the new program"
            )
        } else {
            format!(
                "the running sshmcpd {running} is too old for this program ({VERSION}). Install the \
                 same version of both programs, and run `sshmcpd stop`"
            )
        }))
    }
}

/// Connects and exchanges hellos. `None` means that no daemon listens.
pub async fn greet(path: &Path, hello: &Hello) -> io::Result<Option<Greeted>> {
    match timeout(HANDSHAKE_TIME, exchange(path, hello)).await {
        Ok(Err(error)) if means_no_daemon(&error) => Ok(None),
        Ok(outcome) => outcome,
        Err(_) => Err(io::Error::new(
            ErrorKind::TimedOut,
            "sshmcpd does not answer; end its process and try again, or run `sshmcpd doctor`",
        )),
    }
}

/// Like [`greet`], but does not connect to a socket that only systemd holds, because that would
/// start the daemon.
pub async fn greet_if_running(path: &Path, hello: &Hello) -> io::Result<Option<Greeted>> {
    let standard = paths::standard_sockets();
    if path.starts_with(&standard) && !is_locked(&standard.join(paths::LOCK)) {
        return Ok(None);
    }
    greet(path, hello).await
}

/// Whether a daemon holds this lock file.
pub fn is_locked(lock: &Path) -> bool {
    match File::open(lock) {
        Ok(file) => file.try_lock_shared().is_err(),
        Err(_) => false,
    }
}

async fn exchange(path: &Path, hello: &Hello) -> io::Result<Option<Greeted>> {
    let mut socket = open_socket(path).await?;
    check_peer(&socket)?;
    codec::send(&mut socket, hello).await?;
    let Some(daemon) = codec::receive(&mut socket).await? else { return Ok(None) };
    Ok(Some(Greeted { socket, daemon }))
}

fn means_no_daemon(error: &io::Error) -> bool {
    use ErrorKind::{BrokenPipe, ConnectionRefused, ConnectionReset, NotFound};
    matches!(error.kind(), NotFound | ConnectionRefused | ConnectionReset | BrokenPipe)
}
