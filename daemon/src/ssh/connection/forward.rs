//! A port on local loopback that leads through a host.
//!
//! ssh would let any local user in. So the daemon holds the port, and passes the connections that it
//! admits to a socket of ssh's that only this user can reach.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::net::{TcpListener, TcpStream, UnixStream};
use tokio_util::task::AbortOnDropHandle;

use super::link::Link;
use super::master::{Master, Route};
use super::{CallConnection, peer};
use crate::call::Tunnel;
use crate::plan::{Endpoint, TunnelUsers};
use crate::ssh::error::HostError;
use crate::support::threads::off_thread;

const BUFFER_BYTES: usize = 64 << 10;
/// The pause after a failed accept, as when no descriptor is free.
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(100);

/// It keeps its connection from being closed as idle. Dropping it closes the port.
pub struct Forward {
    connection: CallConnection,
    /// `None` once it has been closed.
    open: Option<(Route, AbortOnDropHandle<()>)>,
    pub local_port: u16,
    turned_away: Arc<AtomicU64>,
}

impl CallConnection {
    fn master(&self) -> Result<&Master, HostError> {
        match &self.shared.pool.link {
            Link::Ssh(master) => Ok(master),
            Link::Local { .. } => Err(HostError::Other("a tunnel needs an SSH host".into())),
        }
    }

    /// A `local_port` of 0 picks a free one.
    pub async fn forward(
        &self,
        local_port: u16,
        remote: &Endpoint,
        users: TunnelUsers,
    ) -> Result<Forward, HostError> {
        let master = self.master()?;
        let unusable =
            |error| HostError::Other(format!("local port {local_port} cannot be used: {error}"));
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, local_port)).await.map_err(unusable)?;
        let address = listener.local_addr().map_err(unusable)?;
        let nobody = SocketAddr::from((Ipv4Addr::UNSPECIFIED, 0));
        if users == TunnelUsers::Own && !off_thread(move || peer::is_ours(address, nobody)).await {
            let reason =
                "this system does not show who connects to a port; only shared: true can work";
            return Err(HostError::Other(reason.into()));
        }
        let socket = master.socket().with_added_extension(address.port().to_string());
        let _ = std::fs::remove_file(&socket);
        let route = Route { socket: socket.clone(), host: remote.host.clone(), port: remote.port };
        master.open_forward(&route).await?;
        let turned_away = Arc::<AtomicU64>::default();
        let serving = serve(listener, socket, users, turned_away.clone());
        let serving = master.gone.clone().run_until_cancelled_owned(serving);
        let serving =
            AbortOnDropHandle::new(tokio::spawn(async { serving.await.unwrap_or_default() }));
        Ok(Forward {
            connection: self.clone(),
            open: Some((route, serving)),
            local_port: address.port(),
            turned_away,
        })
    }
}

async fn serve(
    listener: TcpListener,
    socket: PathBuf,
    users: TunnelUsers,
    turned_away: Arc<AtomicU64>,
) {
    loop {
        match listener.accept().await {
            Ok((client, _)) => {
                drop(tokio::spawn(relay(client, socket.clone(), users, turned_away.clone())))
            }
            Err(_) => tokio::time::sleep(ACCEPT_RETRY_DELAY).await,
        }
    }
}

async fn relay(
    mut client: TcpStream,
    socket: PathBuf,
    users: TunnelUsers,
    turned_away: Arc<AtomicU64>,
) -> io::Result<()> {
    let (theirs, ours) = (client.peer_addr()?, client.local_addr()?);
    if users == TunnelUsers::Own && !off_thread(move || peer::is_ours(theirs, ours)).await {
        tracing::warn!(
            "reset a connection to {ours}: it is another user's, or closed before its owner was seen"
        );
        turned_away.fetch_add(1, Ordering::Relaxed);
        return client.set_zero_linger();
    }
    client.set_nodelay(true)?;
    let mut ssh = UnixStream::connect(socket).await?;
    tokio::io::copy_bidirectional_with_sizes(&mut client, &mut ssh, BUFFER_BYTES, BUFFER_BYTES)
        .await?;
    Ok(())
}

impl Tunnel for Forward {
    fn is_open(&self) -> bool {
        !self.connection.shared.pool.link.is_gone()
    }

    fn turned_away(&self) -> u64 {
        self.turned_away.load(Ordering::Relaxed)
    }

    fn close(&mut self) -> BoxFuture<'static, ()> {
        let connection = self.connection.clone();
        let open = self.open.take();
        Box::pin(async move {
            let Some((route, serving)) = open else { return };
            // While the port is held, no new tunnel can take the socket's name.
            if let Ok(master) = connection.master() {
                let _ = master.close_forward(&route).await;
            }
            let _ = std::fs::remove_file(&route.socket);
            serving.abort();
            let _ = serving.await;
        })
    }
}

impl Drop for Forward {
    fn drop(&mut self) {
        tokio::spawn(self.close());
    }
}
