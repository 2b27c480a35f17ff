//! The window's connection: the only way that a reply reaches the desk.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use ssh_mcp_protocol::codec;
use tokio::net::UnixStream;
use tokio::net::unix::{ReadHalf, WriteHalf};
use tokio::time::sleep;

use super::daemon::Daemon;
use crate::desk::Seat;
use crate::desk::messages::{FromWindow, Overview, Reply, ToWindow};

/// However busy the daemon is, the window hears from it no more often than this.
const UPDATE_GAP: Duration = Duration::from_millis(50);

pub async fn serve(daemon: Arc<Daemon>, mut socket: UnixStream) -> io::Result<()> {
    let Some(seat) = daemon.desk.attach() else {
        return codec::send(&mut socket, &ToWindow::Occupied).await;
    };
    let (reader, writer) = socket.split();
    tokio::select! {
        ended = take_replies(&seat, reader) => ended,
        ended = send_updates(&daemon, &seat, writer) => ended,
    }
}

async fn take_replies(seat: &Seat, mut reader: ReadHalf<'_>) -> io::Result<()> {
    while let Some(message) = codec::receive(&mut reader).await? {
        seat.handle(message);
    }
    Ok(())
}

async fn send_updates(daemon: &Daemon, seat: &Seat, mut writer: WriteHalf<'_>) -> io::Result<()> {
    let (mut changes, mut shown) = (seat.changes(), None);
    loop {
        let overview = Overview {
            status: daemon.status(),
            activity: seat.activity(),
            jobs: seat.jobs(),
            grants: seat.grants(),
        };
        codec::send(&mut writer, &ToWindow::Overview(Box::new(overview))).await?;
        let front = seat.front();
        if front != shown {
            match (
                codec::send(&mut writer, &ToWindow::Front(front.as_deref().cloned().map(Box::new)))
                    .await,
                &front,
            ) {
                // What cannot be shown whole cannot be approved, and must not hold up the rest.
                (Err(error), Some(question)) if error.kind() == io::ErrorKind::FileTooLarge => {
                    let reply =
                        Reply::No { message: Some("this is too large to show; split it".into()) };
                    seat.handle(FromWindow::Reply { question: question.id, reply });
                }
                (sent, _) => sent?,
            }
            shown = front;
        }
        sleep(UPDATE_GAP).await;
        changes.changed().await.map_err(io::Error::other)?;
    }
}
