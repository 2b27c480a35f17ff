//! `sshmcpd`: the daemon that holds the connections, its approval window, and the commands around them.

mod audit;
mod call;
mod cli;
mod config;
mod gate;
mod inbox;
mod inspect;
#[cfg(test)]
mod layout_tests;
mod masking;
mod phone;
mod plan;
mod report;
mod run;
mod server;
mod ssh;
mod support;
mod tools;
mod view;
mod window;

use std::path::Path;
use std::process::{self, ExitCode};

use clap::Parser;
use ssh_mcp_protocol::connect;
use ssh_mcp_protocol::text::printable;

use crate::ssh::askpass;

async fn run() -> anyhow::Result<ExitCode> {
    let Some(socket) = std::env::var_os(askpass::SOCKET_VARIABLE) else {
        connect::refer_to("ssh-mcp", &["call", "status"]);
        return cli::Cli::parse().run().await;
    };
    let prompt = std::env::args_os().nth(1).unwrap_or_default();
    askpass::relay(Path::new(&socket), prompt.to_string_lossy().into_owned())
        .await
        .map(|()| ExitCode::SUCCESS)
}

fn main() -> std::io::Result<()> {
    // One thread: a call is a few system calls, and handing it between threads would cost more than it does.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime
        .block_on(run())
        .inspect_err(|error| eprintln!("sshmcpd: {}", printable(&format!("{error:#}"))));
    // Tasks that are left have nothing to finish, and some never end.
    let code = outcome.unwrap_or(ExitCode::FAILURE);
    process::exit((0..=u8::MAX).find(|&number| ExitCode::from(number) == code).map_or(1, i32::from))
}
