//! One shim's connection. Each call gets a task, so that a stall or a panic costs that call alone.

use std::collections::HashMap;
use std::io;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures_util::FutureExt;
use parking_lot::Mutex;
use ssh_mcp_protocol::codec;
use ssh_mcp_protocol::wire::{Answer, Progress, Request, ToDaemon, ToShim};
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::sync::{Notify, mpsc};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::commands::check::check;
use super::commands::{monitor, phone};
use super::context::CallContext;
use super::daemon::Daemon;
use super::handler;
use crate::call::{Call, Caller, Order, Session, Waits};

/// Frames that may queue for a shim that does not read. Its calls then wait, and its progress is dropped.
const OUTBOX_FRAMES: usize = 4;
/// Many clients cancel a call that is silent for a minute, and some wait on while it reports.
const SILENCE_TIME: Duration = Duration::from_secs(6);
const MAX_CALLS: usize = 1024;

struct Shim {
    daemon: Arc<Daemon>,
    session: Option<Arc<Session>>,
    outbox: mpsc::Sender<Vec<u8>>,
    running: Arc<Mutex<HashMap<u64, Call>>>,
}

pub async fn serve(daemon: Arc<Daemon>, socket: UnixStream) -> io::Result<()> {
    let (reader, mut writer) = socket.into_split();
    let (outbox, mut frames) = mpsc::channel::<Vec<u8>>(OUTBOX_FRAMES);
    let _writing = AbortOnDropHandle::new(tokio::spawn(async move {
        while let Some(frame) = frames.recv().await {
            let written = writer.write_all(&frame).await;
            if written.is_err() {
                break;
            }
        }
    }));
    let mut reader = BufReader::new(reader);
    let mut shim = Shim { daemon, session: None, outbox, running: Arc::default() };
    while let Some(message) = codec::receive(&mut reader).await? {
        match message {
            ToDaemon::Open(info) if shim.session.is_none() => {
                shim.session = Some(shim.daemon.open_session(info))
            }
            ToDaemon::Open(_) => return Err(io::Error::other("a session was opened twice")),
            ToDaemon::Cancel { id } => {
                if let Some(call) = shim.running.lock().get(&id) {
                    call.cancel.cancel();
                }
            }
            ToDaemon::Leave { id } => {
                if let Some(call) = shim.running.lock().get(&id) {
                    call.caller.has_left.cancel();
                }
            }
            ToDaemon::Call { id, request } => {
                if let Some(at_once) = shim.start(id, request) {
                    send_answer(&shim.outbox, id, at_once).await;
                }
            }
        }
    }
    Ok(())
}

impl Shim {
    /// Gives the answer, if there is no task to start.
    fn start(&self, id: u64, request: Request) -> Option<Answer> {
        if request == Request::Status {
            return Some(status(&self.daemon));
        }
        if self.daemon.stopping.is_cancelled() {
            return Some(Answer::error(
                "sshmcpd is stopping; nothing ran. Repeat this call shortly",
            ));
        }
        if self.running.lock().len() >= MAX_CALLS {
            return Some(Answer::error("too many calls are under way; nothing ran"));
        }
        let Some(session) = self.session.clone() else {
            return Some(Answer::error("no session is open"));
        };
        session.calls.fetch_add(1, Ordering::Relaxed);
        let daemon = self.daemon.clone();
        let outbox = self.outbox.clone();
        let running = self.running.clone();
        let progress_outbox = outbox.clone();
        let reported = Arc::new(Notify::new());
        let note_report = reported.clone();
        let report = Arc::new(move |progress: Progress| {
            note_report.notify_one();
            if let Ok(frame) = codec::encode(&ToShim::Progress { id, progress }) {
                let _ = progress_outbox.try_send(frame);
            }
        });
        let caller = Arc::new(self.caller(id, &request, &session));
        let call = Call { caller, ..Call::new(session, report) };
        running.lock().insert(id, call.clone());
        self.daemon.calls.spawn(async move {
            let answer = tokio::select! {
                biased;
                answer = catching_panics(answer(&daemon, &call, request)) => answer,
                never = report_while_silent(&call, &reported), if !call.is_patient => never,
            };
            let bytes = answer.bytes();
            call.session.count_as_unread(bytes, send_answer(&outbox, id, answer)).await;
            running.lock().remove(&id);
        });
        None
    }

    fn caller(&self, id: u64, request: &Request, session: &Session) -> Caller {
        let order = match request {
            Request::Tool { name, arguments } | Request::Task { name, arguments } => {
                Order::of(name, arguments)
            }
            _ => None,
        };
        let waits = match request {
            Request::Task { .. } => Waits::AsTask,
            _ if session.info.patient => Waits::Patiently,
            _ => Waits::Briefly,
        };
        // The shim ignores the second answer, which comes when the work has ended.
        let outbox = self.outbox.clone();
        let answer_early = Box::new(move |answer| {
            let outbox = outbox.clone();
            tokio::spawn(async move { send_answer(&outbox, id, answer).await });
        });
        Caller { waits, order, answer_early: Some(answer_early), ..Caller::default() }
    }
}

impl Drop for Shim {
    fn drop(&mut self) {
        if let Some(session) = &self.session {
            self.daemon.close_session(session);
        }
    }
}

/// It never ends.
async fn report_while_silent(call: &Call, reported: &Notify) -> Answer {
    loop {
        if timeout(SILENCE_TIME, reported.notified()).await.is_err() {
            call.say(format!("Still working after {} s", call.arrived.elapsed().as_secs()));
        }
    }
}

async fn catching_panics(answering: impl Future<Output = Answer>) -> Answer {
    let answer = AssertUnwindSafe(answering).catch_unwind().await;
    answer.unwrap_or_else(|_| {
        Answer::error("this call hit a bug in sshmcpd, so its outcome is unknown")
    })
}

async fn answer(daemon: &Daemon, call: &Call, request: Request) -> Answer {
    match request {
        Request::Tool { name, arguments } | Request::Task { name, arguments } => {
            handler::tool(&CallContext::new(daemon, call, &name), &name, arguments).await
        }
        Request::Check { profile, command } => {
            let context = CallContext::new(daemon, call, "check");
            handler::finish(&context, check(&context, &profile, command).await).await
        }
        Request::Answers { forget } => remembered_answers(daemon, &forget).await,
        Request::Phone(request) => phone::answer(daemon, call, request).await,
        Request::Status => status(daemon),
        Request::Profiles => Answer::new(monitor::resource(&*daemon.profiles(&call.session).await)),
    }
}

/// The text is a warning about their file, if there is one.
async fn remembered_answers(daemon: &Daemon, forget: &[u64]) -> Answer {
    let answers = &daemon.gate.answers;
    if !forget.is_empty()
        && let Err(error) = answers.forget(forget).await
    {
        return Answer::error(error);
    }
    daemon.inbox.touch();
    Answer::new(answers.fault().unwrap_or_default()).with_fields(&answers.views())
}

fn status(daemon: &Daemon) -> Answer {
    let status = daemon.status();
    Answer::new(status.to_string()).with_fields(&status)
}

async fn send_answer(outbox: &mpsc::Sender<Vec<u8>>, id: u64, answer: Answer) {
    let frame = codec::encode(&ToShim::Answer { id, answer }).or_else(|error| {
        codec::encode(&ToShim::Answer {
            id,
            answer: Answer::error(format!(
                "the call ran, but its answer cannot be sent: {error}. Ask for less"
            )),
        })
    });
    if let Ok(frame) = frame {
        let _ = outbox.send(frame).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_becomes_its_calls_answer() {
        let answer = catching_panics(async { panic!("a bug") }).await;
        assert!(answer.is_error && answer.text.contains("outcome is unknown"));
    }
}
