//! `ssh-mcp status` and `ssh-mcp call`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, bail};
use ssh_mcp_protocol::paths::Paths;
use ssh_mcp_protocol::text::printable;
use ssh_mcp_protocol::wire::{Progress, Request, ToDaemon, ToShim};
use ssh_mcp_protocol::{codec, connect};

use crate::link::Link;
use crate::{mcp, offline};

const NOT_RUNNING: u8 = 3;

pub async fn status(paths: &Paths, json: bool) -> anyhow::Result<ExitCode> {
    let Some(mut socket) = connect::if_running(&paths.tool_socket()).await? else {
        print_line(if json { r#"{"running":false}"# } else { "sshmcpd is not running" })?;
        return Ok(NOT_RUNNING.into());
    };
    codec::send(&mut socket, &ToDaemon::Call { id: 0, request: Request::Status }).await?;
    let Some(ToShim::Answer { answer, .. }) = codec::receive(&mut socket).await? else {
        bail!("sshmcpd closed the connection without answering");
    };
    print_line(&answer.fields.filter(|_| json).unwrap_or(answer.text))?;
    Ok(ExitCode::SUCCESS)
}

pub async fn call(
    paths: Paths,
    name: String,
    mut arguments: String,
    json: bool,
) -> anyhow::Result<ExitCode> {
    if arguments == "-" {
        arguments = io::read_to_string(io::stdin()).context("cannot read the arguments")?;
    }
    let mut shown = String::new();
    let report = |progress: Progress| {
        if progress.message != shown {
            eprintln!("{}", printable(&progress.message));
            shown = progress.message;
        }
        std::future::ready(())
    };
    let request = Request::Tool { name, arguments };
    let answer = match offline::answer(&paths, &request).await {
        Some(answer) => answer,
        None => Link::new(paths, true).call(|| "ssh-mcp call".to_owned(), request, report).await,
    };
    let code = if answer.is_error { ExitCode::FAILURE } else { ExitCode::SUCCESS };
    print_line(&if json { serde_json::to_string(&mcp::to_result(answer))? } else { answer.text })?;
    Ok(code)
}

fn print_line(text: &str) -> io::Result<()> {
    match writeln!(io::stdout(), "{}", text.strip_suffix('\n').unwrap_or(text)) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}
