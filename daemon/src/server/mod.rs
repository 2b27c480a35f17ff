//! The daemon's life: one instance, two sockets, and a stop that lets calls finish.

mod daemon;
mod dispatch;
mod tool_socket;
mod window_socket;

use std::fs::{self, File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use ssh_mcp_protocol::connect::{self, DRAIN_TIME, HANDSHAKE_TIME};
use ssh_mcp_protocol::paths::{self, Paths};
use ssh_mcp_protocol::wire::{Hello, WIRE};
use ssh_mcp_protocol::{VERSION, codec};
use tokio::net::{UnixListener, UnixStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{sleep, timeout};

use self::daemon::Daemon;
use crate::settings::Settings;

/// How long cancelled calls get to kill what they started.
const CANCEL_TIME: Duration = Duration::from_secs(6);

#[derive(Clone, Copy)]
enum Door {
    Tool,
    Window,
}

pub async fn serve(paths: Paths, settings: Settings) -> anyhow::Result<()> {
    paths::claim_directory(&paths.sockets)?;
    let _lock = take_lock(&paths).await?;
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let daemon = Arc::new(Daemon::new(paths.clone(), settings).await?);
    let (windows, tools) = (listen(&paths.window_socket())?, listen(&paths.tool_socket())?);
    tracing::info!("sshmcpd {VERSION} is listening in {}", paths.sockets.display());
    loop {
        let (accepted, door) = tokio::select! {
            accepted = tools.accept() => (accepted, Door::Tool),
            accepted = windows.accept() => (accepted, Door::Window),
            () = daemon.stopping.cancelled() => break,
            _ = terminate.recv() => break,
            _ = interrupt.recv() => break,
        };
        match accepted {
            Ok((socket, _)) => drop(tokio::spawn(welcome(daemon.clone(), socket, door))),
            Err(error) => {
                tracing::error!("cannot accept a connection: {error}");
                sleep(Duration::from_millis(100)).await;
            }
        }
    }
    drop((tools, windows));
    let _ = (fs::remove_file(paths.tool_socket()), fs::remove_file(paths.window_socket()));
    drain(&daemon).await;
    Ok(())
}

async fn take_lock(paths: &Paths) -> anyhow::Result<File> {
    let lock = File::create(paths.lock())
        .with_context(|| format!("cannot create {}", paths.lock().display()))?;
    // A client that is checking for a daemon holds the lock for an instant.
    for _ in 0..20 {
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => sleep(Duration::from_millis(5)).await,
            outcome => return Ok(outcome.map(|()| lock)?),
        }
    }
    bail!("sshmcpd is already running; `sshmcpd stop` stops it")
}

/// With the lock held, a socket that is there is a dead daemon's.
fn listen(path: &Path) -> anyhow::Result<UnixListener> {
    let _ = fs::remove_file(path);
    let listener =
        UnixListener::bind(path).with_context(|| format!("cannot listen on {}", path.display()))?;
    fs::set_permissions(path, Permissions::from_mode(0o600))?;
    Ok(listener)
}

async fn welcome(daemon: Arc<Daemon>, mut socket: UnixStream, door: Door) {
    let served = async {
        connect::check_peer(&socket)?;
        let Some(hello) = timeout(HANDSHAKE_TIME, codec::receive::<Hello>(&mut socket)).await??
        else {
            return Ok(());
        };
        codec::send(&mut socket, &Hello::ours()).await?;
        match door {
            _ if hello.stop => {
                daemon.stopping.cancel();
                // The socket closes with the process, which tells the caller that it is over.
                std::future::pending().await
            }
            _ if hello.wire != WIRE => Err(io::Error::other(format!(
                "it speaks the protocol of version {:?}",
                hello.version
            ))),
            Door::Tool => tool_socket::serve(daemon, socket).await,
            Door::Window => window_socket::serve(daemon, socket).await,
        }
    };
    if let Err(error) = served.await {
        tracing::warn!("dropped a connection: {error}");
    }
}

async fn drain(daemon: &Daemon) {
    tracing::info!("stopping");
    daemon.stopping.cancel();
    daemon.desk.close();
    daemon.calls.close();
    let _ = timeout(DRAIN_TIME, daemon.calls.wait()).await;
    daemon.ending.cancel();
    let _ = timeout(CANCEL_TIME, daemon.calls.wait()).await;
    daemon.gate.disconnect_all();
    // Lets the last answers out.
    sleep(Duration::from_millis(20)).await;
}
