//! `sshmcpd setup`.

use std::process::ExitCode;

use anyhow::Context;
use clap::ValueEnum;
use ssh_mcp_protocol::paths::Paths;
use ssh_mcp_protocol::service;
use ssh_mcp_protocol::text::printable;

use super::clients::Client;
use super::{print, shim_program, units};

#[derive(clap::Args)]
pub struct Setup {
    /// The clients to register with [default: claude-code; with --undo, all]
    #[arg(long = "client", value_name = "CLIENT", value_delimiter = ',')]
    clients: Vec<Client>,
    /// Leave systemd alone
    #[arg(long)]
    no_service: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Remove the entries and, unless clients are named, the units; profiles and the audit log stay
    #[arg(long)]
    undo: bool,
}

impl Setup {
    /// A part that fails does not keep the others from being done.
    pub async fn run(self, paths: &Paths) -> anyhow::Result<ExitCode> {
        let shim = (!self.undo).then(shim_program).transpose()?;
        let command =
            shim.as_ref().map(|shim| shim.to_str().context("ssh-mcp's path is not UTF-8"));
        let command = command.transpose()?;
        let clients = match &self.clients[..] {
            [] if self.undo => Client::value_variants(),
            [] => &[Client::ClaudeCode],
            named => named,
        };
        let mut code = ExitCode::SUCCESS;
        let mut note = |part: &str, outcome: anyhow::Result<()>| {
            if let Err(error) = outcome {
                say(part, &format!("failed: {error:#}"));
                code = ExitCode::FAILURE;
            }
        };
        for client in clients {
            note(client.title(), self.settle_client(*client, command));
        }
        // Other clients may still be using the service.
        let spares_service = self.no_service || (self.undo && !self.clients.is_empty());
        if !spares_service {
            note("systemd", self.settle_units(paths).await);
        }
        if !self.undo && !self.dry_run && code == ExitCode::SUCCESS {
            print(
                "Restart the client. `sshmcpd add` adds a host, and `sshmcpd` is the approval window.",
            );
        }
        Ok(code)
    }

    /// With no `command`, takes the entry out.
    fn settle_client(&self, client: Client, command: Option<&str>) -> anyhow::Result<()> {
        let mut registry = client.open()?;
        let (has_changed, action) = match command {
            Some(command) => (registry.register(command)?, format!("register {command} in")),
            None => (registry.unregister(), "remove ssh-mcp from".to_owned()),
        };
        if !has_changed {
            say(client.title(), "nothing to do");
            return Ok(());
        }
        self.announce(client.title(), &format!("{action} {}", registry.path.display()));
        if self.dry_run { Ok(()) } else { registry.save() }
    }

    async fn settle_units(&self, paths: &Paths) -> anyhow::Result<()> {
        let steps = match units::obstacle(paths) {
            _ if self.undo && service::serves(paths) => units::removal().await?,
            None => units::installation(paths).await?,
            Some(obstacle) => {
                say(
                    "systemd",
                    &format!("skipped, as {obstacle}; ssh-mcp starts the daemon itself"),
                );
                return Ok(());
            }
        };
        if steps.is_empty() {
            say("systemd", "nothing to do");
        }
        for step in steps {
            self.announce("systemd", &step.describe());
            if !self.dry_run {
                step.take().await?;
            }
        }
        Ok(())
    }

    fn announce(&self, part: &str, action: &str) {
        say(part, &format!("{}{action}", if self.dry_run { "would " } else { "" }));
    }
}

fn say(part: &str, text: &str) {
    print(&format!("{part}: {}", printable(text)));
}
