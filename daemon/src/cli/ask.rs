//! One question to the daemon, from a command.

use anyhow::{Context, bail};
use ssh_mcp_protocol::paths::Paths;
use ssh_mcp_protocol::status::Status;
use ssh_mcp_protocol::text::printable;
use ssh_mcp_protocol::wire::{Answer, Request, SessionInfo, ToDaemon, ToShim};
use ssh_mcp_protocol::{codec, connect};
use tokio::net::UnixStream;

/// Starts the daemon if none runs.
pub async fn in_session(
    paths: &Paths,
    session: SessionInfo,
    request: Request,
) -> anyhow::Result<Answer> {
    let mut socket = connect::or_start(paths, &paths.tool_socket()).await?;
    codec::send(&mut socket, &ToDaemon::Open(session)).await?;
    call(socket, request).await
}

/// `None` if no daemon runs.
pub async fn status(paths: &Paths) -> anyhow::Result<Option<Status>> {
    let Some(socket) = connect::if_running(&paths.tool_socket()).await? else { return Ok(None) };
    let fields =
        call(socket, Request::Status).await?.fields.context("the daemon gave no status")?;
    Ok(Some(serde_json::from_str(&fields)?))
}

async fn call(mut socket: UnixStream, request: Request) -> anyhow::Result<Answer> {
    codec::send(&mut socket, &ToDaemon::Call { id: 0, request }).await?;
    let mut shown = String::new();
    while let Some(message) = codec::receive(&mut socket).await? {
        match message {
            ToShim::Answer { answer, .. } => return Ok(answer),
            ToShim::Progress { progress, .. } if progress.message != shown => {
                shown = progress.message;
                eprintln!("{}", printable(&shown));
            }
            ToShim::Progress { .. } => {}
        }
    }
    bail!("the daemon closed the connection without answering")
}
