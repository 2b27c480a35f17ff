//! Reaching the daemon, and starting, stopping or replacing it when needed.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use semver::Version;
use tokio::io::AsyncReadExt;
use tokio::net::UnixStream;
use tokio::process::Child;
use tokio::time::{Instant, sleep, timeout};

pub use crate::handshake::HANDSHAKE_TIME;
use crate::handshake::{Greeted, greet, greet_if_running, is_locked};
use crate::paths::{self, Paths};
use crate::programs::spawn_daemon;
pub use crate::programs::{
    INSTALL_ADVICE, daemon_program, find_program, installed_version, refer_to,
};
pub use crate::socket::{check_peer, open_socket};
use crate::status::Status;
use crate::wire::{Hello, WIRE};
use crate::{VERSION, ask, launchd, service};

/// How long a stopping daemon lets its calls run on.
pub const DRAIN_TIME: Duration = Duration::from_secs(30);
pub const STOP_TIME: Duration = Duration::from_secs(DRAIN_TIME.as_secs() + 15);
/// How often a client tries to connect while the daemon starts.
const RETRY_INTERVAL: Duration = Duration::from_millis(4);

/// Gives the hello of the daemon, if one runs. It starts nothing.
pub async fn running_daemon(paths: &Paths) -> io::Result<Option<Hello>> {
    let greeted = greet_if_running(&paths.tool_socket(), &Hello::ours()).await?;
    Ok(greeted.map(|greeted| greeted.daemon))
}

/// Connects to the tool socket if a daemon runs. It starts nothing.
pub async fn if_running(socket: &Path) -> io::Result<Option<UnixStream>> {
    greet_if_running(socket, &Hello::ours()).await?.map(Greeted::into_compatible).transpose()
}

/// Stops a daemon of any version and waits until it is gone. Gives false if none was running.
pub async fn stop(paths: &Paths) -> io::Result<bool> {
    let hello = Hello { stop: true, ..Hello::ours() };
    let Some(mut greeted) = greet_if_running(&paths.tool_socket(), &hello).await? else {
        return Ok(false);
    };
    // The daemon holds this socket open until it exits.
    match timeout(STOP_TIME, greeted.socket.read_u8()).await {
        Ok(_) => Ok(true),
        Err(_) => Err(io::Error::new(
            ErrorKind::TimedOut,
            "sshmcpd did not stop in time; end its process",
        )),
    }
}

/// Connects to a daemon of this program's wire version. It first starts the daemon if none runs,
/// or replaces an idle one that was upgraded on disk.
pub async fn or_start(paths: &Paths, socket: &Path) -> io::Result<UnixStream> {
    if let Some(greeted) = greet(socket, &Hello::ours()).await? {
        let running = &greeted.daemon;
        if !was_upgraded(&running.version).await {
            return greeted.into_compatible();
        }
        match activity(paths, running).await {
            Activity::Gone => {}
            Activity::Idle => {
                stop(paths).await?;
            }
            Activity::Busy(_) if running.wire == WIRE => return Ok(greeted.socket),
            Activity::Busy(reason) => return Err(not_replaced(&running.version, reason)),
        }
    }
    start(paths, socket).await
}

/// Starts the daemon, unless another client does so first, and connects to it.
async fn start(paths: &Paths, socket: &Path) -> io::Result<UnixStream> {
    paths::claim_directory(&paths.sockets)?;
    let deadline = Instant::now() + STOP_TIME;
    let mut child: Option<Child> = None;
    let mut service_was_tried = false;
    while Instant::now() < deadline {
        // This comes before the greeting, because our child also exits when another daemon won.
        let exit_status = match &mut child {
            Some(child) => child.try_wait()?,
            None => None,
        };
        if let Some(greeted) = greet(socket, &Hello::ours()).await? {
            return greeted.into_compatible();
        }
        if child.is_some() && exit_status.is_none() {
            // Our child is still starting.
        } else if is_locked(&paths.lock()) {
            // Another daemon is starting or stopping.
            child = None;
        } else if let Some(status) = exit_status {
            return Err(io::Error::other(format!(
                "sshmcpd did not start ({status}); run `sshmcpd serve` to see why"
            )));
        } else {
            if !service_was_tried {
                service_was_tried = true;
                if service::start(paths).await || launchd::start(paths).await {
                    continue;
                }
            }
            child = Some(spawn_daemon(paths)?);
        }
        sleep(RETRY_INTERVAL).await;
    }
    Err(io::Error::other(format!(
        "sshmcpd did not start in time; see {}",
        paths.daemon_log().display()
    )))
}

/// Whether both this program and the sshmcpd on disk are newer than the running daemon.
async fn was_upgraded(running: &str) -> bool {
    if !is_newer(VERSION, running) {
        return false;
    }
    match installed_version("sshmcpd").await {
        Some(installed) => is_newer(&installed, running),
        None => false,
    }
}

fn is_newer(one: &str, other: &str) -> bool {
    match (Version::parse(one), Version::parse(other)) {
        (Ok(one), Ok(other)) => one > other,
        _ => false,
    }
}

/// What an outdated daemon is doing.
enum Activity {
    /// It has exited, or another client has already replaced it.
    Gone,
    Idle,
    /// A stop could cut someone's work short, for this reason.
    Busy(&'static str),
}

async fn activity(paths: &Paths, running: &Hello) -> Activity {
    let version = running.version.as_str();
    let status = match timeout(HANDSHAKE_TIME, status(paths, running.wire)).await {
        Ok(Ok(Some(status))) => status,
        Ok(Ok(None)) => return Activity::Gone,
        // The daemon may have exited in the middle of the question.
        Ok(Err(_)) if has_left(paths, version).await => return Activity::Gone,
        Ok(Err(_)) | Err(_) => return Activity::Busy("it did not say whether it is idle"),
    };
    if status.version != version {
        Activity::Gone
    } else if status.hosts.iter().any(|host| host.busy_shells > 0) {
        Activity::Busy("it is running a command")
    } else if !status.waiting.is_empty() {
        Activity::Busy("a request in it waits for approval")
    } else if !status.open.is_empty() {
        Activity::Busy("a call in it is under way")
    } else if !status.tunnels.is_empty() {
        Activity::Busy("it holds a tunnel open")
    } else {
        Activity::Idle
    }
}

/// A daemon hangs up on any wire version but its own, so the hello names that one.
async fn status(paths: &Paths, wire: u32) -> io::Result<Option<Status>> {
    let hello = Hello { wire, ..Hello::ours() };
    let Some(mut greeted) = greet_if_running(&paths.tool_socket(), &hello).await? else {
        return Ok(None);
    };
    ask::status(&mut greeted.socket).await.map(Some)
}

/// Whether the daemon of this version no longer listens.
async fn has_left(paths: &Paths, version: &str) -> bool {
    match running_daemon(paths).await {
        Ok(Some(running)) => running.version != version,
        Ok(None) => true,
        Err(_) => false,
    }
}

fn not_replaced(version: &str, reason: &str) -> io::Error {
    io::Error::other(format!(
        "the running sshmcpd {version} is too old for this program ({VERSION}), and was not \
         replaced because {reason}. Try again once it is idle. \
         Or have the person run `sshmcpd stop`, which ends its tunnels and waiting requests, and \
         gives running commands {} s to finish",
        DRAIN_TIME.as_secs()
    ))
}
