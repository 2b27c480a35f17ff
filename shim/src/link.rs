//! The shim's connection to the daemon, made on first use and again after it breaks.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::sync::Arc;

use ssh_mcp_protocol::paths::Paths;
use ssh_mcp_protocol::wire::{Answer, Progress, Request, SessionInfo, ToDaemon, ToShim};
use ssh_mcp_protocol::{codec, connect};
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::sync::{Mutex, Notify, mpsc};

use crate::backpressure::Backpressure;

const LOST: &str = "sshmcpd went away during this call, so its outcome is unknown. \
    Check the host's state before repeating anything but a read.";
/// A call that no daemon has read is sent again, up to this many times in all.
const MAX_SENDS: usize = 3;

/// What a call hears from its connection. It hears no more if the daemon goes away during it.
enum Reply {
    Message(ToShim),
    /// The daemon went away before it had read the call.
    Unread,
}

type Calls = Arc<Mutex<Option<HashMap<u64, mpsc::UnboundedSender<Reply>>>>>;

struct Frame {
    bytes: Vec<u8>,
    /// The call that it starts, if any.
    call: Option<u64>,
}

/// How far the frames have got. Calls are written in the order of their ids.
#[derive(Default)]
struct Written {
    last_call: u64,
    /// No other frame has followed that call's.
    ends_with_call: bool,
}

/// One socket. `calls` becomes `None` when the daemon closes it.
struct Connection {
    frames: mpsc::UnboundedSender<Frame>,
    calls: Calls,
    last_id: u64,
    /// The names of the `new` markers that were sent over this socket or an earlier one.
    new_secrets: BTreeSet<String>,
}

impl Connection {
    fn open(
        socket: UnixStream,
        session: SessionInfo,
        backpressure: Backpressure,
    ) -> io::Result<Self> {
        let new_secrets = session.lost_secrets.clone();
        let (frames, outbox) = mpsc::unbounded_channel();
        let calls = Arc::new(Mutex::new(Some(HashMap::new())));
        let _ = frames.send(Frame { bytes: codec::encode(&ToDaemon::Open(session))?, call: None });
        tokio::spawn(carry(socket, outbox, calls.clone(), backpressure));
        Ok(Self { frames, calls, last_id: 0, new_secrets })
    }
}

/// Serves the socket to its end, and then tells each call that the daemon cannot have read.
async fn carry(
    socket: UnixStream,
    outbox: mpsc::UnboundedReceiver<Frame>,
    calls: Calls,
    backpressure: Backpressure,
) {
    let (reader, writer) = socket.into_split();
    let mut written = Written::default();
    let end = tokio::select! {
        end = route_replies(reader, &calls, backpressure) => end,
        never = write_frames(writer, outbox, &mut written) => never,
    };
    // A reset means that the daemon left bytes unread, so at least the last frame is among them.
    let was_reset = end.is_err_and(|error| error.kind() == io::ErrorKind::ConnectionReset);
    let last_read = written.last_call - u64::from(was_reset && written.ends_with_call);
    for (id, caller) in calls.lock().await.take().unwrap_or_default() {
        if id > last_read {
            let _ = caller.send(Reply::Unread);
        }
    }
}

/// It never ends, since replies may still arrive after a write has failed.
async fn write_frames(
    mut writer: OwnedWriteHalf,
    mut outbox: mpsc::UnboundedReceiver<Frame>,
    written: &mut Written,
) -> io::Result<()> {
    while let Some(frame) = outbox.recv().await {
        written.ends_with_call = false;
        if writer.write_all(&frame.bytes).await.is_err() {
            break;
        }
        if let Some(id) = frame.call {
            *written = Written { last_call: id, ends_with_call: true };
        }
    }
    drop(writer);
    std::future::pending().await
}

async fn route_replies(
    reader: OwnedReadHalf,
    calls: &Calls,
    backpressure: Backpressure,
) -> io::Result<()> {
    let mut reader = BufReader::new(reader);
    while let Some(message) = codec::receive(&mut reader).await? {
        backpressure.wait_until_clear().await;
        let mut calls = calls.lock().await;
        let caller = calls.as_mut().and_then(|calls| match &message {
            ToShim::Progress { id, .. } => calls.get(id).cloned(),
            ToShim::Answer { id, .. } => calls.remove(id),
        });
        if let Some(caller) = caller {
            let _ = caller.send(Reply::Message(message));
        }
    }
    Ok(())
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
    pub async fn call(
        &self,
        session: impl Fn() -> SessionInfo,
        request: Request,
        mut report: impl FnMut(Progress),
        has_left: &Notify,
    ) -> Answer {
        for _ in 0..MAX_SENDS {
            let mut call = match self.send(&session, request.clone()).await {
                Ok(call) => call,
                Err(error) => return Answer::error(format!("nothing ran: {error}")),
            };
            loop {
                let reply = tokio::select! {
                    reply = call.replies.recv() => reply,
                    () = has_left.notified() => {
                        call.tell(&ToDaemon::Leave { id: call.id });
                        continue;
                    }
                };
                match reply {
                    Some(Reply::Message(ToShim::Progress { progress, .. })) => report(progress),
                    Some(Reply::Message(ToShim::Answer { answer, .. })) => {
                        call.answered = true;
                        return answer;
                    }
                    Some(Reply::Unread) => break,
                    None => return Answer::error(LOST),
                }
            }
        }
        Answer::error("nothing ran: sshmcpd keeps stopping before it reads this call")
    }

    async fn send(&self, session: impl Fn() -> SessionInfo, request: Request) -> io::Result<Call> {
        let mut slot = self.connection.lock().await;
        let connection = match &mut *slot {
            Some(connection) if connection.calls.lock().await.is_some() => connection,
            slot => {
                let socket = connect::or_start(&self.paths, &self.paths.tool_socket()).await?;
                let lost_secrets = slot.as_ref().map(|old| old.new_secrets.clone());
                let session =
                    SessionInfo { lost_secrets: lost_secrets.unwrap_or_default(), ..session() };
                slot.insert(Connection::open(socket, session, self.backpressure.clone())?)
            }
        };
        connection.new_secrets.extend(request.new_secrets());
        connection.last_id += 1;
        let id = connection.last_id;
        let bytes = codec::encode(&ToDaemon::Call { id, request })?;
        let (sender, replies) = mpsc::unbounded_channel();
        match connection.calls.lock().await.as_mut() {
            Some(calls) => drop(calls.insert(id, sender)),
            None => drop(sender.send(Reply::Unread)),
        }
        let _ = connection.frames.send(Frame { bytes, call: Some(id) });
        Ok(Call { id, replies, frames: connection.frames.clone(), answered: false })
    }
}

struct Call {
    id: u64,
    replies: mpsc::UnboundedReceiver<Reply>,
    frames: mpsc::UnboundedSender<Frame>,
    answered: bool,
}

impl Call {
    fn tell(&self, message: &ToDaemon) {
        if let Ok(bytes) = codec::encode(message) {
            let _ = self.frames.send(Frame { bytes, call: None });
        }
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        if !self.answered {
            self.tell(&ToDaemon::Cancel { id: self.id });
        }
    }
}
