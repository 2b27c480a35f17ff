//! Saying why the shim ends. The MCP library takes a failed read or write for a plain close.

use std::io::{self, Write};
use std::pin::Pin;
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, ready};

use anyhow::bail;
use rmcp::service::QuitReason;
use tokio::io::{AsyncRead, ReadBuf};

/// Holds how the input has ended, once it has.
#[derive(Clone, Default)]
pub struct Ending(Arc<OnceLock<Result<(), String>>>);

impl Ending {
    pub fn watching<Input>(&self, input: Input) -> WatchedInput<Input> {
        WatchedInput { input, ending: self.clone() }
    }

    /// Only a client that has closed the input makes for a success.
    pub fn explain(&self, reason: QuitReason) -> anyhow::Result<ExitCode> {
        match (reason, self.0.get()) {
            (QuitReason::Closed, Some(Ok(()))) => {
                let _ = writeln!(io::stderr(), "ssh-mcp ends, as its client has closed the input");
                Ok(ExitCode::SUCCESS)
            }
            (_, Some(Err(error))) => bail!("ssh-mcp ends, as it cannot read its input: {error}"),
            (QuitReason::Closed, None) => bail!("ssh-mcp ends, as it cannot write to its client"),
            (other, _) => bail!("ssh-mcp ends, as its MCP service has stopped: {other:?}"),
        }
    }
}

pub struct WatchedInput<Input> {
    input: Input,
    ending: Ending,
}

impl<Input: AsyncRead + Unpin> AsyncRead for WatchedInput<Input> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let room = buffer.remaining();
        let read = ready!(Pin::new(&mut self.input).poll_read(context, buffer));
        if read.is_err() || (room > 0 && buffer.remaining() == room) {
            self.ending.0.get_or_init(|| read.as_ref().copied().map_err(io::Error::to_string));
        }
        Poll::Ready(read)
    }
}
