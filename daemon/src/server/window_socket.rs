//! The window's connection: the only way that a reply reaches the inbox.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use ssh_mcp_protocol::codec;
use tokio::net::UnixStream;
use tokio::net::unix::{ReadHalf, WriteHalf};
use tokio::time::sleep;

use super::daemon::Daemon;
use crate::inbox::WindowHandle;
use crate::inbox::messages::{FromWindow, Overview, ToWindow};

/// However busy the daemon is, the window hears from it no more often than this.
const UPDATE_GAP: Duration = Duration::from_millis(50);

pub async fn serve(daemon: Arc<Daemon>, mut socket: UnixStream) -> io::Result<()> {
    let Some(window) = daemon.inbox.attach() else {
        return codec::send(&mut socket, &ToWindow::Occupied).await;
    };
    let (reader, writer) = socket.split();
    tokio::select! {
        ended = take_replies(&daemon, &window, reader) => ended,
        ended = send_updates(&daemon, &window, writer) => ended,
    }
}

async fn take_replies(
    daemon: &Daemon,
    window: &WindowHandle,
    mut reader: ReadHalf<'_>,
) -> io::Result<()> {
    while let Some(message) = codec::receive(&mut reader).await? {
        if let FromWindow::Forget { answer } = message
            && let Err(error) = daemon.gate.answers.forget(&[answer]).await
        {
            tracing::error!("{error}");
        }
        window.handle(message);
    }
    Ok(())
}

async fn send_updates(
    daemon: &Daemon,
    window: &WindowHandle,
    mut writer: WriteHalf<'_>,
) -> io::Result<()> {
    let mut changes = window.changes();
    let mut shown = None;
    loop {
        let overview = Overview {
            status: daemon.status(),
            questions: window.questions(),
            activity: window.activity(),
            jobs: window.jobs(),
            grants: window.grants(),
            answers: daemon.gate.answers.views(),
            is_paused: daemon.inbox.is_paused(),
        };
        codec::send(&mut writer, &ToWindow::Overview(Box::new(overview))).await?;
        let front = window.front();
        if front != shown {
            let message = ToWindow::Front(front.as_deref().cloned().map(Box::new));
            match (codec::send(&mut writer, &message).await, &front) {
                // What cannot be shown whole cannot be approved, and must not hold up the rest.
                (Err(error), Some(question)) if error.kind() == io::ErrorKind::FileTooLarge => {
                    window.drop_as_too_large(question.id);
                }
                (sent, _) => sent?,
            }
            shown = front;
        }
        sleep(UPDATE_GAP).await;
        changes.changed().await.map_err(io::Error::other)?;
    }
}
