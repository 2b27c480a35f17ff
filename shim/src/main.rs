//! `ssh-mcp`: speaks MCP on stdio and forwards each call to `sshmcpd`.
//!
//! It holds no secret and decides nothing.

mod answers;
mod backpressure;
mod commands;
mod ending;
mod instructions;
mod link;
mod mcp;
mod offline;
mod resources;
mod tasks;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use ssh_mcp_protocol::connect;
use ssh_mcp_protocol::paths::Paths;

const DAEMON_COMMANDS: [&str; 8] =
    ["add", "check", "demo", "doctor", "log", "serve", "setup", "stop"];

/// An MCP server for operating hosts over SSH. With no command, serves MCP on stdio.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Show the daemon, its sessions, hosts and waiting approvals; exit 3 if none runs
    Status {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Make one tool call, through the same gate as an agent; exit 1 if it fails
    Call {
        /// The tool's name, such as ssh_exec
        tool: String,
        /// Its arguments as a JSON object, or - to read them from standard input
        #[arg(value_name = "JSON", default_value = "{}")]
        arguments: String,
        /// Print the whole MCP result as JSON instead of its text
        #[arg(long)]
        json: bool,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a directory
    #[command(hide = true)]
    Manual { directory: PathBuf },
}

async fn run(command: Option<Command>) -> anyhow::Result<ExitCode> {
    let paths = Paths::find()?;
    match command {
        None => mcp::serve(paths).await,
        Some(Command::Status { json }) => commands::status(&paths, json).await,
        Some(Command::Call { tool, arguments, json }) => {
            commands::call(paths, tool, arguments, json).await
        }
        Some(Command::Completions { shell }) => Ok(print_completions(shell)),
        Some(Command::Manual { directory }) => {
            clap_mangen::generate_to(Cli::command(), directory)?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

fn print_completions(shell: clap_complete::Shell) -> ExitCode {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "ssh-mcp", &mut script);
    // For bash, clap_complete spells a program name with a hyphen in two different ways. Unless
    // they are made the same, the script completes no option.
    let script = String::from_utf8_lossy(&script).replace("ssh__subcmd__mcp", "ssh__mcp");
    match write!(io::stdout(), "{script}") {
        Ok(()) => ExitCode::SUCCESS,
        Err(_) => ExitCode::FAILURE,
    }
}

fn main() -> anyhow::Result<ExitCode> {
    connect::refer_to("sshmcpd", &DAEMON_COMMANDS);
    let command = Cli::parse().command;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(run(command));
    // A blocked read of stdin must not hold up the exit.
    runtime.shutdown_background();
    outcome
}
