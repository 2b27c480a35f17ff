//! A connected shim.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use ssh_mcp_protocol::status::{SessionStatus, TunnelStatus};
use ssh_mcp_protocol::wire::{Audience, SessionInfo};
use tokio::sync::{Semaphore, watch};
use tokio_util::sync::CancellationToken;

use super::Memory;
use super::downloads::Downloads;
use super::outputs::Outputs;
use crate::support::digest::Fingerprint;
use crate::support::secret::Secret;

/// While more than this waits for a client to read it, the session starts no further work.
const MAX_UNREAD_BYTES: usize = 8 << 20;
const MOST_LARGE_OUTPUTS: usize = 4;

pub struct Session {
    pub id: u64,
    pub info: SessionInfo,
    pub calls: AtomicU64,
    /// Cancelled when the shim goes away.
    pub ended: CancellationToken,
    pub tunnels: Mutex<Vec<(TunnelStatus, Box<dyn Tunnel>)>>,
    /// A script needs one of these to print much, so that a fleet's outputs are not all held at once.
    pub large_outputs: Semaphore,
    pub outputs: Mutex<Outputs>,
    pub downloads: Mutex<Downloads>,
    /// The value of each `new` and `ask` marker, and the arguments of the call that it was made for.
    pub named_secrets: Mutex<HashMap<String, (Secret, Fingerprint)>>,
    /// The size of the answers that have not reached the shim yet.
    unread_bytes: watch::Sender<usize>,
    by_profile: Mutex<HashMap<String, Memory>>,
}

/// An open port forward. It ends when it is dropped.
pub trait Tunnel: Send {
    fn is_open(&self) -> bool;
    /// The number of connections that were not seen to be this user's.
    fn turned_away(&self) -> u64;
    /// Completes once the port no longer listens.
    fn close(&mut self) -> BoxFuture<'static, ()>;
}

impl Session {
    pub fn new(id: u64, info: SessionInfo, ended: CancellationToken) -> Self {
        Self {
            id,
            info,
            calls: AtomicU64::new(0),
            ended,
            tunnels: Mutex::default(),
            large_outputs: Semaphore::new(MOST_LARGE_OUTPUTS),
            outputs: Mutex::default(),
            downloads: Mutex::default(),
            named_secrets: Mutex::default(),
            unread_bytes: watch::Sender::new(0),
            by_profile: Mutex::default(),
        }
    }

    /// A model makes its calls. It sees markers for secrets, and cannot drop the lockout guard unasked.
    pub fn is_agent(&self) -> bool {
        self.info.audience == Audience::Model
    }

    /// Counts an answer of this size as unread for as long as `sending` takes.
    pub async fn count_as_unread<T>(&self, bytes: usize, sending: impl Future<Output = T>) -> T {
        self.unread_bytes.send_modify(|unread| *unread += bytes);
        let sent = sending.await;
        self.unread_bytes.send_modify(|unread| *unread -= bytes);
        sent
    }

    pub fn has_too_much_unread(&self) -> bool {
        *self.unread_bytes.borrow() > MAX_UNREAD_BYTES
    }

    pub async fn wait_until_answers_are_read(&self) {
        let mut unread_bytes = self.unread_bytes.subscribe();
        let _ = unread_bytes.wait_for(|unread| *unread <= MAX_UNREAD_BYTES).await;
    }

    pub fn memory<T>(&self, profile: &str, use_it: impl FnOnce(&mut Memory) -> T) -> T {
        use_it(self.by_profile.lock().entry(profile.to_owned()).or_default())
    }

    /// A container's memory is kept under `PROFILE/CONTAINER`.
    pub fn container_with_terminal(&self, profile: &str, id: &str) -> Option<String> {
        let all = self.by_profile.lock();
        let mut places = all.iter().filter(|(_, memory)| memory.terminals.contains_key(id));
        places
            .find_map(|(place, _)| Some(place.strip_prefix(profile)?.strip_prefix('/')?.to_owned()))
    }

    /// Tunnels whose connection has died are forgotten.
    pub fn open_tunnels(&self) -> Vec<TunnelStatus> {
        let mut tunnels = self.tunnels.lock();
        tunnels.retain(|(_, forward)| forward.is_open() && !self.ended.is_cancelled());
        tunnels.iter().map(|(status, _)| status.clone()).collect()
    }

    pub fn status(&self) -> SessionStatus {
        SessionStatus {
            id: self.id,
            client: self.info.client.clone(),
            directory: self.info.directory.display().to_string(),
            calls: self.calls.load(Ordering::Relaxed),
        }
    }
}
