//! A TCP relay in front of the lab's sshd, for a link that is slow, silent or cut.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{broadcast, mpsc};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until};

use crate::lab;

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    Cut,
    Silence,
    /// Nothing more goes to the host once it has answered.
    OneRoundTrip,
}

/// What may pass, both ways together, before the link is cut once.
#[derive(Default)]
struct Allowance {
    bytes: Mutex<Option<usize>>,
    chunks: Mutex<Option<usize>>,
}

impl Allowance {
    fn admits(&self, chunk: &[u8]) -> bool {
        let spend = |left: &mut Option<usize>, cost| {
            let Some(before) = *left else { return true };
            *left = before.checked_sub(cost);
            left.is_some()
        };
        spend(&mut self.bytes.lock(), chunk.len()) && spend(&mut self.chunks.lock(), 1)
    }
}

pub struct Relay {
    pub port: u16,
    faults: broadcast::Sender<Fault>,
    allowance: Arc<Allowance>,
    accepting: JoinHandle<()>,
}

impl Relay {
    pub async fn to(port: u16, round_trip: Duration) -> Self {
        lab::directory();
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a port");
        let (faults, allowance) = (broadcast::Sender::new(4), Arc::<Allowance>::default());
        let (own_port, subscribe, shared) =
            (listener.local_addr().expect("an address").port(), faults.clone(), allowance.clone());
        let accepting = tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                if let Ok(host) = TcpStream::connect(("127.0.0.1", port)).await {
                    tokio::spawn(link(
                        client,
                        host,
                        round_trip / 2,
                        subscribe.subscribe(),
                        shared.clone(),
                    ));
                }
            }
        });
        Self { port: own_port, faults, allowance, accepting }
    }

    /// Each fault hits the connections that are open now. Later ones are healthy.
    pub fn cut(&self) {
        let _ = self.faults.send(Fault::Cut);
    }

    pub fn silence(&self) {
        let _ = self.faults.send(Fault::Silence);
    }

    pub fn allow_one_round_trip(&self) {
        let _ = self.faults.send(Fault::OneRoundTrip);
    }

    pub fn cut_after(&self, bytes: usize) {
        *self.allowance.bytes.lock() = Some(bytes);
    }

    /// A chunk is what one read gives, so each step of an exchange is at least one.
    pub fn cut_after_chunks(&self, chunks: usize) {
        *self.allowance.chunks.lock() = Some(chunks);
    }

    /// Calls off that cut. False if it has happened.
    pub fn spare(&self) -> bool {
        self.allowance.chunks.lock().take().is_some()
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.accepting.abort();
    }
}

async fn link(
    client: TcpStream,
    host: TcpStream,
    delay: Duration,
    mut faults: broadcast::Receiver<Fault>,
    allowance: Arc<Allowance>,
) {
    let _ = (client.set_nodelay(true), host.set_nodelay(true));
    let ((from_client, to_client), (from_host, to_host)) = (client.into_split(), host.into_split());
    let (up_passed, down_passed) = (AtomicI64::new(0), AtomicI64::new(0));
    let up = pump(from_client, to_host, delay, &allowance, &up_passed);
    let down = pump(from_host, to_client, delay, &allowance, &down_passed);
    tokio::pin!(up, down);
    let fault = tokio::select! { biased; fault = faults.recv() => fault, () = &mut up => return, () = &mut down => return };
    match fault {
        Ok(Fault::Silence) => drop(faults.recv().await),
        Ok(Fault::OneRoundTrip) => {
            let before = down_passed.load(Ordering::Relaxed);
            let up_until_answered = std::future::poll_fn(|context| {
                match down_passed.load(Ordering::Relaxed) == before {
                    true => up.as_mut().poll(context),
                    false => std::task::Poll::Pending,
                }
            });
            tokio::select! { () = up_until_answered => {}, () = down => {}, _ = faults.recv() => {} }
        }
        Ok(Fault::Cut) | Err(_) => {}
    }
}

async fn pump(
    mut from: OwnedReadHalf,
    mut to: OwnedWriteHalf,
    delay: Duration,
    allowance: &Allowance,
    passed: &AtomicI64,
) {
    let (queue, mut in_flight) = mpsc::channel(256);
    let reading = async move {
        let mut chunk = vec![0; 64 << 10];
        while let Ok(length @ 1..) = from.read(&mut chunk).await
            && queue.send((Instant::now() + delay, chunk[..length].to_vec())).await.is_ok()
        {
        }
    };
    let writing = async {
        while let Some((due, data)) = in_flight.recv().await {
            if !delay.is_zero() {
                sleep_until(due).await;
            }
            if !allowance.admits(&data) || to.write_all(&data).await.is_err() {
                return;
            }
            passed.fetch_add(1, Ordering::Relaxed);
        }
    };
    tokio::select! { () = async { reading.await; std::future::pending().await } => {}, () = writing => {} }
}
