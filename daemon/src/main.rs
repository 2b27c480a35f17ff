//! `sshmcpd`: the daemon that holds the connections, its approval window, and the commands around them.
//!
//! | Folder | Holds |
//! |---|---|
//! | `support`, `config` | Quoting, digests, files and threads; profiles and settings |
//! | `call`, `masking` | A session, a call and their memory; markers and the secrets behind them |
//! | `plan`, `report` | Steps and their descriptions, with no I/O; reports, and answers of the right size |
//! | `inbox`, `audit` | Questions, replies and grants; the log and the history |
//! | `ssh` | Logins, connections, warm shells and sudo |
//! | `inspect`, `gate`, `run` | Looking at a host; policy and waiting; carrying out steps |
//! | `tools`, `server` | Arguments to step, and outcome to report; the sockets and the pipeline |
//! | `view`, `window`, `phone` | What the person is shown; the terminal; the page |
//! | `cli` | The commands |
//!
//! `layout_tests.rs` says which may use which.
//!
//! | Word | Means |
//! |---|---|
//! | Verdict, class | What the classifier finds in shell text; its grade, from `read` to `final` |
//! | Step, plan | What one tool call does on one host; the steps for one host, with their hash |
//! | Batch | One call and its hosts |
//! | Proposal, ruling | A plan for one host; whether its policy says run, ask or refuse |
//! | Consent, permit | The plans that were agreed to for a call; the right to run one of them once |
//! | Request, ticket | A question that outlives its call; its id through all repeats |
//! | Place, checkpoint | A path where a command works; what one command has saved of its places |
//! | Asset, route | Something saved that is no file; the shell text that reaches it |
//! | Safeguards | Whether files are saved, and whether the login is guarded |
//! | Watcher | The process on the host that takes a write back unless `validate` passes |
//! | Outcome, report, answer | What came of a step; what its tool says, in parts; what the client gets |
//! | Program, mark | Our shell code for one job on a host; a line that starts a section of its output |
//! | Reader | A tool's only handle on a host, which runs nothing but our reading programs |
//! | Master, warm shell | The `ssh` process that holds a login open; a shell on it that waits for work |
//! | Facts | What a login learns about its host once |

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
