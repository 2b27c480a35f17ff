//! `ssh-mcp status` and `ssh-mcp call`.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::Context;
use ssh_mcp_protocol::paths::Paths;
use ssh_mcp_protocol::text::{printable_json, printable_lines};
use ssh_mcp_protocol::wire::{Audience, Request, SessionInfo};
use ssh_mcp_protocol::{ask, connect};

use crate::backpressure::Backpressure;
use crate::link::Link;
use crate::{answers, offline};

const NOT_RUNNING: u8 = 3;

pub async fn status(paths: &Paths, json: bool) -> anyhow::Result<ExitCode> {
    let Some(mut socket) = connect::if_running(&paths.tool_socket()).await? else {
        print_line(if json { r#"{"running":false}"# } else { "sshmcpd is not running" })?;
        return Ok(NOT_RUNNING.into());
    };
    let answer = ask::once(&mut socket, Request::Status).await?;
    match answer.fields {
        Some(fields) if json => print_line(&printable_json(&fields))?,
        _ => print_line(&answer.text)?,
    }
    Ok(ExitCode::SUCCESS)
}

pub async fn call(
    paths: Paths,
    name: String,
    mut arguments: String,
    json: bool,
) -> anyhow::Result<ExitCode> {
    let audience = Audience::from_environment()?.unwrap_or(Audience::Program);
    if arguments == "-" {
        arguments = io::read_to_string(io::stdin()).context("cannot read the arguments")?;
    }
    let answer = match offline::answer(&paths, &name, &arguments).await {
        Some(answer) => answer,
        None => {
            let session = || SessionInfo {
                patient: true,
                ..SessionInfo::of_this_process("ssh-mcp call".to_owned(), audience)
            };
            let (link, request) =
                (Link::new(paths, Backpressure::default()), Request::Tool { name, arguments });
            link.call(session, request, ask::progress_printer(), &Default::default()).await
        }
    };
    let code = if answer.is_error { ExitCode::FAILURE } else { ExitCode::SUCCESS };
    let text = if json {
        printable_json(&serde_json::to_string(&answers::to_result(answer))?)
    } else if io::stdout().is_terminal() {
        printable_lines(&answer.text)
    } else {
        // A pipe or a file gets the host's text as it is.
        answer.text
    };
    print_line(&text)?;
    Ok(code)
}

fn print_line(text: &str) -> io::Result<()> {
    match writeln!(io::stdout(), "{}", text.strip_suffix('\n').unwrap_or(text)) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}
