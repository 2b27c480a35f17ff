//! One request on a socket that carries no other.

use std::io;

use tokio::net::UnixStream;

use crate::codec;
use crate::status::Status;
use crate::text::printable;
use crate::wire::{Answer, Progress, Request, ToDaemon, ToShim};

/// Its progress goes to standard error.
pub async fn once(socket: &mut UnixStream, request: Request) -> io::Result<Answer> {
    codec::send(socket, &ToDaemon::Call { id: 0, request }).await?;
    next_answer(socket).await
}

pub async fn next_answer(socket: &mut UnixStream) -> io::Result<Answer> {
    let mut show = progress_printer();
    while let Some(message) = codec::receive(socket).await? {
        match message {
            ToShim::Answer { answer, .. } => return Ok(answer),
            ToShim::Progress { progress, .. } => show(progress),
        }
    }
    Err(io::Error::other("sshmcpd closed the connection without answering"))
}

pub async fn status(socket: &mut UnixStream) -> io::Result<Status> {
    let fields = once(socket, Request::Status).await?.fields.unwrap_or_default();
    Ok(serde_json::from_str(&fields)?)
}

/// Prints each message that differs from the last.
pub fn progress_printer() -> impl FnMut(Progress) {
    let mut shown = String::new();
    move |progress| {
        if progress.message != shown {
            eprintln!("{}", printable(&progress.message));
            shown = progress.message;
        }
    }
}
