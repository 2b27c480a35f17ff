//! The shim's connection to the daemon, made on first use and again after it breaks.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use ssh_mcp_protocol::paths::Paths;
use ssh_mcp_protocol::wire::{Answer, Progress, Request, SessionInfo, ToDaemon, ToShim};
use ssh_mcp_protocol::{codec, connect};
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::sync::{Mutex, mpsc};

use crate::backpressure::Backpressure;

const LOST: &str = "sshmcpd went away during this call, so its outcome is unknown. \
    Check the host's state before repeating anything but a read.";

type Calls = Arc<Mutex<Option<HashMap<u64, mpsc::UnboundedSender<ToShim>>>>>;

/// One socket. `calls` becomes `None` when the daemon closes it.
struct Connection {
    frames: mpsc::UnboundedSender<Vec<u8>>,
    calls: Calls,
    last_id: u64,
}

impl Connection {
    fn open(
        socket: UnixStream,
        session: SessionInfo,
        backpressure: Backpressure,
    ) -> io::Result<Self> {
        let (reader, writer) = socket.into_split();
        let (frames, outbox) = mpsc::unbounded_channel();
        let calls = Arc::new(Mutex::new(Some(HashMap::new())));
        let _ = frames.send(codec::encode(&ToDaemon::Open(session))?);
        tokio::spawn(write_frames(writer, outbox));
        tokio::spawn(route_replies(reader, calls.clone(), backpressure));
        Ok(Self { frames, calls, last_id: 0 })
    }

    async fn is_open(&self) -> bool {
        // The daemon's end may have arrived together with the call, and its reader must see it first.
        tokio::task::yield_now().await;
        self.calls.lock().await.is_some()
    }
}

async fn write_frames(mut writer: OwnedWriteHalf, mut outbox: mpsc::UnboundedReceiver<Vec<u8>>) {
    while let Some(frame) = outbox.recv().await
        && writer.write_all(&frame).await.is_ok()
    {}
}

async fn route_replies(reader: OwnedReadHalf, calls: Calls, backpressure: Backpressure) {
    let mut reader = BufReader::new(reader);
    while let Ok(Some(message)) = codec::receive(&mut reader).await {
        backpressure.wait_until_clear().await;
        let mut calls = calls.lock().await;
        let caller = calls.as_mut().and_then(|calls| match &message {
            ToShim::Progress { id, .. } => calls.get(id).cloned(),
            ToShim::Answer { id, .. } => calls.remove(id),
        });
        if let Some(caller) = caller {
            let _ = caller.send(message);
        }
    }
    *calls.lock().await = None;
}

pub struct Link {
    paths: Paths,
    backpressure: Backpressure,
    connection: Mutex<Option<Connection>>,
}

impl Link {
    pub fn new(paths: Paths, backpressure: Backpressure) -> Self {
        Self { paths, backpressure, connection: Mutex::new(None) }
    }

    /// Makes one call. Dropping the future cancels it in the daemon.
    pub async fn call<Reported: Future<Output = ()>>(
        &self,
        session: impl FnOnce() -> SessionInfo,
        request: Request,
        mut report: impl FnMut(Progress) -> Reported,
    ) -> Answer {
        let mut call = match self.send(session, request).await {
            Ok(call) => call,
            Err(error) => return Answer::error(format!("nothing ran: {error}")),
        };
        loop {
            match call.replies.recv().await {
                Some(ToShim::Progress { progress, .. }) => report(progress).await,
                Some(ToShim::Answer { answer, .. }) => {
                    call.answered = true;
                    return answer;
                }
                None => return Answer::error(LOST),
            }
        }
    }

    async fn send(
        &self,
        session: impl FnOnce() -> SessionInfo,
        request: Request,
    ) -> io::Result<Call> {
        let mut slot = self.connection.lock().await;
        let connection = match &mut *slot {
            Some(connection) if connection.is_open().await => connection,
            slot => {
                let socket = connect::or_start(&self.paths, &self.paths.tool_socket()).await?;
                slot.insert(Connection::open(socket, session(), self.backpressure.clone())?)
            }
        };
        connection.last_id += 1;
        let id = connection.last_id;
        let frame = codec::encode(&ToDaemon::Call { id, request })?;
        let (sender, replies) = mpsc::unbounded_channel();
        if let Some(calls) = connection.calls.lock().await.as_mut() {
            calls.insert(id, sender);
        }
        let _ = connection.frames.send(frame);
        Ok(Call { id, replies, frames: connection.frames.clone(), answered: false })
    }
}

struct Call {
    id: u64,
    replies: mpsc::UnboundedReceiver<ToShim>,
    frames: mpsc::UnboundedSender<Vec<u8>>,
    answered: bool,
}

impl Drop for Call {
    fn drop(&mut self) {
        if !self.answered
            && let Ok(frame) = codec::encode(&ToDaemon::Cancel { id: self.id })
        {
            let _ = self.frames.send(frame);
        }
    }
}
