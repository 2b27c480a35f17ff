//! The command line.

mod check;
mod log;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use ssh_mcp_protocol::connect;
use ssh_mcp_protocol::paths::Paths;

use crate::settings::Settings;
use crate::{server, window};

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
    },
    /// Stop the daemon, once its running calls have finished
    Stop,
    /// Show what the gate makes of a command, without running it
    Check(check::Check),
    /// Read or verify the audit log
    Log(log::Log),
}

impl Cli {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let paths = Paths::find()?;
        match self.command {
            None => window::show(&paths).await?,
            Some(Command::Serve { detached }) => serve(paths, detached).await?,
            Some(Command::Stop) => print(if connect::stop(&paths).await? {
                "sshmcpd has stopped"
            } else {
                "sshmcpd is not running"
            }),
            Some(Command::Check(check)) => check.run(&paths).await?,
            Some(Command::Log(log)) => return log.run(&paths).await,
        }
        Ok(ExitCode::SUCCESS)
    }
}

async fn serve(paths: Paths, detached: bool) -> anyhow::Result<()> {
    let settings = Settings::from_environment();
    if detached {
        rustix::process::setsid()?;
        std::env::set_current_dir("/")?;
    }
    // Keeps the passwords in memory from core dumps and debuggers.
    #[cfg(target_os = "linux")]
    rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable)?;
    let logger = tracing_subscriber::fmt()
        .with_writer(io::stderr)
        .with_target(false)
        .with_max_level(settings.log_level)
        .log_internal_errors(false);
    if settings.log_timestamps {
        logger.init()
    } else {
        logger.without_time().init()
    }
    server::serve(paths, settings).await
}

/// A reader that has gone, like `head`, ends the program quietly.
fn print(line: &str) {
    if writeln!(io::stdout(), "{line}").is_err() {
        std::process::exit(0);
    }
}
