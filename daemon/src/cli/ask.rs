//! Sends one request to the daemon on behalf of a command.

use ssh_mcp_protocol::paths::Paths;
use ssh_mcp_protocol::status::Status;
use ssh_mcp_protocol::wire::{Answer, Audience, Request, SessionInfo, ToDaemon};
use ssh_mcp_protocol::{ask, codec, connect};
use tokio::net::UnixStream;

/// A command's answers are read by this program, whatever the environment says.
pub fn session(command: &str) -> SessionInfo {
    SessionInfo {
        patient: true,
        ..SessionInfo::of_this_process(command.to_owned(), Audience::Program)
    }
}

/// Opens a session and sends `request` in it. Starts the daemon if none runs.
pub async fn in_session(
    paths: &Paths,
    session: SessionInfo,
    request: Request,
) -> anyhow::Result<Answer> {
    Ok(ask::once(&mut open(paths, session).await?, request).await?)
}

/// The session lasts for as long as its socket.
pub async fn open(paths: &Paths, session: SessionInfo) -> anyhow::Result<UnixStream> {
    let mut socket = connect::or_start(paths, &paths.tool_socket()).await?;
    codec::send(&mut socket, &ToDaemon::Open(session)).await?;
    Ok(socket)
}

/// The daemon's status, or `None` if no daemon runs.
pub async fn status(paths: &Paths) -> anyhow::Result<Option<Status>> {
    let Some(mut socket) = connect::if_running(&paths.tool_socket()).await? else {
        return Ok(None);
    };
    Ok(Some(ask::status(&mut socket).await?))
}
