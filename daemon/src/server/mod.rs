//! Runs the daemon: takes its lock, serves its two sockets, and lets calls finish when it stops.

mod commands;
mod context;
mod copy;
mod daemon;
mod for_model;
mod handler;
mod lasting;
mod notify;
mod pipeline;
mod reviving;
mod route;
mod sockets;
mod tool_socket;
mod window_socket;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use sd_notify::NotifyState;
use ssh_mcp_protocol::connect::{self, DRAIN_TIME, HANDSHAKE_TIME};
use ssh_mcp_protocol::paths::Paths;
use ssh_mcp_protocol::wire::{Hello, WIRE};
use ssh_mcp_protocol::{VERSION, codec};
use tokio::net::UnixStream;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{MissedTickBehavior, interval, sleep, timeout};

pub use self::commands::check::Finding;
use self::daemon::Daemon;
pub use self::sockets::AlreadyRunning;
use self::sockets::{DaemonLock, SocketKind};
use crate::config::profiles::Profiles;
use crate::config::settings::Settings;
use crate::inbox::Inbox;

/// How long cancelled calls get to kill what they started.
const CANCEL_TIME: Duration = Duration::from_secs(6);
/// How often the daemon checks that nothing has deleted its sockets, as a cleaner of /tmp might.
const SOCKET_CHECK_INTERVAL: Duration = Duration::from_secs(2);
/// The pause after a failed accept, which keeps a lasting error from filling the log.
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(100);
/// How long the last answers get to reach their clients before the process exits.
const FLUSH_TIME: Duration = Duration::from_millis(20);

/// `start_desktop` starts whatever opens a window when the person is needed.
pub async fn serve(
    paths: Paths,
    settings: Settings,
    start_desktop: fn(Arc<Inbox>, Arc<Profiles>) -> io::Result<()>,
) -> anyhow::Result<()> {
    let lock = DaemonLock::take(&paths).await?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let daemon = Arc::new(Daemon::new(paths.clone(), settings).await?);
    start_desktop(daemon.inbox.clone(), daemon.profile_files.clone())?;
    notify::start(daemon.clone());
    reviving::start(daemon.clone());
    let mut sockets = lock.listen().await?;
    tracing::info!("sshmcpd {VERSION} is listening in {}", paths.sockets.display());
    let _ = sd_notify::notify(&[NotifyState::Ready]);

    let mut socket_check = interval(SOCKET_CHECK_INTERVAL);
    socket_check.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            accepted = sockets.accept() => match accepted {
                Ok((socket, kind)) => spawn_connection(daemon.clone(), socket, kind),
                Err(error) => {
                    tracing::error!("cannot accept a connection: {error}");
                    sleep(ACCEPT_RETRY_DELAY).await;
                }
            },
            _ = socket_check.tick() => {
                if let Err(error) = sockets.recreate_if_deleted().await {
                    tracing::warn!("no client can reach this daemon any more: {error:#}");
                    break;
                }
                if daemon.phones.is_set() {
                    tokio::spawn(daemon.clone().recheck_phone());
                }
            }
            () = daemon.stopping.cancelled() => break,
            _ = terminate.recv() => break,
            _ = interrupt.recv() => break,
        }
    }

    let _ = sd_notify::notify(&[NotifyState::Stopping]);
    tokio::select! {
        biased;
        never = sockets.refuse_connections() => never,
        () = drain(&daemon) => Ok(()),
    }
}

fn spawn_connection(daemon: Arc<Daemon>, socket: UnixStream, kind: SocketKind) {
    tokio::spawn(async move {
        if let Err(error) = serve_connection(daemon, socket, kind).await {
            tracing::warn!("dropped a connection: {error}");
        }
    });
}

async fn serve_connection(
    daemon: Arc<Daemon>,
    mut socket: UnixStream,
    kind: SocketKind,
) -> io::Result<()> {
    connect::check_peer(&socket)?;
    let received = timeout(HANDSHAKE_TIME, codec::receive::<Hello>(&mut socket)).await?;
    let Some(client) = received? else { return Ok(()) };
    codec::send(&mut socket, &Hello::ours()).await?;
    if client.stop {
        daemon.stopping.cancel();
        // The socket stays open until the process exits, which is what the client waits for.
        return std::future::pending().await;
    }
    if client.wire != WIRE {
        let reason = format!("it speaks the protocol of version {:?}", client.version);
        return Err(io::Error::other(reason));
    }
    match kind {
        SocketKind::Tool => tool_socket::serve(daemon, socket).await,
        SocketKind::Window => window_socket::serve(daemon, socket).await,
    }
}

/// Lets the running calls finish, and cancels those that take too long.
async fn drain(daemon: &Daemon) {
    tracing::info!("stopping");
    daemon.stopping.cancel();
    daemon.inbox.close();
    daemon.calls.close();
    let _ = timeout(DRAIN_TIME, daemon.calls.wait()).await;
    daemon.ending.cancel();
    let _ = timeout(CANCEL_TIME, daemon.calls.wait()).await;
    daemon.gate.hosts.close_all();
    sleep(FLUSH_TIME).await;
}
