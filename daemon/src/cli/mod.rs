//! The command line.

mod add;
mod ask;
mod check;
mod clients;
mod demo;
mod desktop;
mod doctor;
mod hook;
mod log;
mod phone;
mod rules;
mod serve;
mod setup;
mod undo;
mod units;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use ssh_mcp_protocol::connect;
use ssh_mcp_protocol::paths::Paths;

use crate::config::settings::Settings;
use crate::window;

/// Holds ssh-mcp's connections and its gate. With no command, starts the daemon if none runs and shows the approval window.
#[derive(Parser)]
#[command(version)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Run the daemon in the foreground, with no window
    Serve {
        /// Leave the caller's terminal and process session
        #[arg(long, hide = true)]
        detached: bool,
        /// Serve the demo from this scratch folder
        #[arg(long, hide = true, conflicts_with = "detached")]
        demo: Option<PathBuf>,
    },
    /// Stop the daemon, once its running calls have finished or 30 s have passed
    Stop,
    /// Show what the gate makes of a command, without running it
    Check(check::Check),
    /// List or remove the answers that you had remembered
    Rules(rules::Rules),
    /// Pair a phone that can answer requests, or list or remove the paired ones
    Phone(phone::Phone),
    /// Read or verify the audit log
    Log(log::Log),
    /// List the changes that agents have made, or undo one
    Undo(undo::Undo),
    /// Test a login and save it as a profile
    Add(Box<add::Add>),
    /// Register ssh-mcp with MCP clients, and install the systemd user units
    Setup(setup::Setup),
    /// Check this installation and give the fix for each finding; exit 1 if something is broken
    Doctor,
    /// For a client's pre-tool hook: read its event, and exit 2 if the command would run ssh, scp, sftp or a remote rsync
    Hook,
    /// Take a tour in a scratch folder on this machine; needs no server and leaves nothing behind
    Demo,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a directory
    #[command(hide = true)]
    Manual { directory: PathBuf },
}

impl Cli {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let paths = Paths::find()?;
        match self.command {
            None => window::show(&paths).await?,
            Some(Command::Serve { demo: Some(folder), .. }) => {
                let (paths, settings) = demo::stage::daemon_in(&folder)?;
                serve::run(paths, settings).await?
            }
            Some(Command::Serve { detached, .. }) => {
                if detached {
                    serve::detach()?;
                }
                serve::run(paths, Settings::from_environment()).await?
            }
            Some(Command::Stop) => print(if connect::stop(&paths).await? {
                "sshmcpd has stopped"
            } else {
                "sshmcpd is not running"
            }),
            Some(Command::Check(check)) => check.run(&paths).await?,
            Some(Command::Rules(rules)) => rules.run(&paths).await?,
            Some(Command::Phone(phone)) => phone.run(&paths).await?,
            Some(Command::Log(log)) => return log.run(&paths).await,
            Some(Command::Undo(undo)) => return undo.run(&paths).await,
            Some(Command::Add(add)) => add.run(&paths).await?,
            Some(Command::Setup(setup)) => return setup.run(&paths).await,
            Some(Command::Doctor) => return Ok(doctor::run(&paths).await),
            Some(Command::Hook) => return hook::run(),
            Some(Command::Demo) => demo::run().await?,
            Some(Command::Completions { shell }) => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "sshmcpd", &mut script);
                print(String::from_utf8_lossy(&script).trim_end());
            }
            Some(Command::Manual { directory }) => {
                clap_mangen::generate_to(Self::command(), directory)?
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn shim_program() -> anyhow::Result<PathBuf> {
    connect::find_program("ssh-mcp").ok_or_else(|| {
        anyhow::anyhow!(
            "ssh-mcp was not found beside sshmcpd or on PATH. \
             Install it from the ssh-mcp checkout: cargo install --locked --path shim"
        )
    })
}

/// False if the reader has gone, like `head`, which changes neither the work nor the exit status.
fn try_print(line: &str) -> bool {
    match writeln!(io::stdout(), "{line}") {
        Ok(()) => true,
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => false,
        Err(error) => {
            eprintln!("sshmcpd: cannot print: {error}");
            std::process::exit(1)
        }
    }
}

fn print(line: &str) {
    try_print(line);
}

/// Asks a person at the terminal. Enter alone gives the `usual` answer, and the end of input is a no.
fn confirm(question: &str, usual: bool) -> io::Result<bool> {
    print(&format!("{question} {}", if usual { "[Y/n]" } else { "[y/N]" }));
    let mut answer = String::new();
    let is_answered = io::stdin().read_line(&mut answer)? > 0;
    Ok(match answer.trim_start().chars().next() {
        Some('y' | 'Y') => true,
        Some('n' | 'N') => false,
        _ => usual && is_answered,
    })
}
