//! The page's port. It has a thread of its own, so that a flood delays neither calls nor the window.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{AbortHandle, yield_now};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::api::Site;
use super::http;

/// The daemon's calls need file descriptors too, and macOS gives a process only 256.
const MAX_CONNECTIONS: usize = 64;
const MAX_HEAD_BYTES: usize = 16 << 10;
const CONNECTION_TIME: Duration = Duration::from_secs(20);
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(100);

/// Dropping it frees the port.
pub struct Listener {
    stop: CancellationToken,
    thread: Option<JoinHandle<()>>,
}

impl Listener {
    pub fn start(site: Arc<Site>) -> io::Result<Self> {
        let port = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, site.setting.port))?;
        port.set_nonblocking(true)?;
        let stop = CancellationToken::new();
        let stopped = stop.clone();
        let thread = thread::Builder::new().name("phone".into()).spawn(move || {
            if let Err(error) = run(port, site, &stopped) {
                tracing::error!("the phone's page has stopped: {error}");
            }
        })?;
        Ok(Self { stop, thread: Some(thread) })
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.stop.cancel();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn run(port: std::net::TcpListener, site: Arc<Site>, stop: &CancellationToken) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let ended = runtime.block_on(stop.run_until_cancelled(accept(port, site)));
    runtime.shutdown_background();
    ended.unwrap_or(Ok(()))
}

/// A real request is over at once, so the oldest connection is the one to give way.
async fn accept(port: std::net::TcpListener, site: Arc<Site>) -> io::Result<()> {
    let port = TcpListener::from_std(port)?;
    let mut open: VecDeque<AbortHandle> = VecDeque::new();
    loop {
        let Ok((socket, _)) = port.accept().await else {
            sleep(ACCEPT_RETRY_DELAY).await;
            continue;
        };
        open.retain(|connection| !connection.is_finished());
        if open.len() >= MAX_CONNECTIONS
            && let Some(oldest) = open.pop_front()
        {
            oldest.abort();
        }
        open.push_back(tokio::spawn(serve(socket, site.clone())).abort_handle());
        yield_now().await;
    }
}

async fn serve(socket: TcpStream, site: Arc<Site>) {
    let service =
        service_fn(|request| async { Ok::<_, Infallible>(http::answer(&site, request).await) });
    let mut server = http1::Builder::new();
    server.keep_alive(false).max_buf_size(MAX_HEAD_BYTES);
    let _ = timeout(CONNECTION_TIME, server.serve_connection(TokioIo::new(socket), service)).await;
}
