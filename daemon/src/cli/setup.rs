//! `sshmcpd setup`: registers ssh-mcp with MCP clients and installs the systemd units.
//! With `--undo` it removes both.

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::Context;
use clap::ValueEnum;
use ssh_mcp_protocol::paths::Paths;
use ssh_mcp_protocol::service;
use ssh_mcp_protocol::text::printable;
use strum::VariantArray;

use super::clients::extras::{Extra, missing_for_sandbox};
use super::clients::{Client, Edit, Record};
use super::{confirm, print, shim_program, units};

#[derive(clap::Args)]
pub struct Setup {
    /// The clients to register with [default: claude-code; with --undo, all]
    #[arg(long = "client", value_name = "CLIENT", value_delimiter = ',')]
    clients: Vec<Client>,
    /// Add a hook that turns ssh, scp, sftp and remote rsync away in the agent's own shell
    #[arg(long)]
    guard: bool,
    /// Stop the client's own prompt for ssh-mcp's tools, so that only the window asks
    #[arg(long)]
    allow: bool,
    /// Run the agent's shell in Claude Code's sandbox, from which no host can be reached
    #[arg(long)]
    sandbox: bool,
    /// Leave systemd alone
    #[arg(long)]
    no_service: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Remove all that setup added, or only for the named clients or options; profiles and the audit log stay
    #[arg(long)]
    undo: bool,
}

/// What to do to each client's settings.
enum ClientChange {
    Register { command: String },
    Unregister,
}

impl Setup {
    /// A part that fails does not keep the others from being done.
    pub async fn run(self, paths: &Paths) -> anyhow::Result<ExitCode> {
        let change = self.client_change()?;
        let clients = match &self.clients[..] {
            [] if self.undo => Client::value_variants(),
            [] => &[Client::ClaudeCode],
            named => named,
        };
        let mut code = ExitCode::SUCCESS;
        for client in clients {
            if let Err(error) = self.update(*client, &change, paths) {
                say(client.title(), &format!("failed: {error:#}"));
                code = ExitCode::FAILURE;
            }
        }
        // When only some clients are undone, the others may still be using the service.
        let skips_units = self.no_service
            || (self.undo && !(self.clients.is_empty() && self.named_extras().is_empty()));
        if !skips_units {
            let updated = self.update_units(paths).await;
            if let Err(error) = updated {
                say("systemd", &format!("failed: {error:#}"));
                code = ExitCode::FAILURE;
            }
        }
        if !self.undo && !self.dry_run && code == ExitCode::SUCCESS {
            print(
                "Restart the client. `sshmcpd add` adds a host, and `sshmcpd` is the approval window.",
            );
        }
        Ok(code)
    }

    fn client_change(&self) -> anyhow::Result<ClientChange> {
        if self.undo {
            return Ok(ClientChange::Unregister);
        }
        let shim = shim_program()?;
        let command = shim.to_str().context("ssh-mcp's path is not UTF-8")?;
        Ok(ClientChange::Register { command: command.to_owned() })
    }

    fn named_extras(&self) -> Vec<Extra> {
        let flags = [
            (self.guard, Extra::Guard),
            (self.allow, Extra::Allow),
            (self.sandbox, Extra::Sandbox),
        ];
        flags.into_iter().filter_map(|(is_named, extra)| is_named.then_some(extra)).collect()
    }

    fn update(&self, client: Client, change: &ClientChange, paths: &Paths) -> anyhow::Result<()> {
        let named = self.named_extras();
        if !self.undo {
            self.update_client(client, change)?;
            if client == Client::Gemini {
                say(
                    client.title(),
                    "the tools and the hook work only in folders that you trust there",
                );
            }
            return self.add_extras(client, &named, paths);
        }
        let mut record = Record::load(&paths.state)?;
        for &extra in Extra::VARIANTS.iter().rev() {
            if (named.is_empty() || named.contains(&extra)) && client.can_remove(extra, &record)? {
                self.announce(client.title(), &format!("take back --{extra}"));
                if !self.dry_run {
                    client.remove(extra, &mut record)?;
                }
            }
        }
        if named.is_empty() { self.update_client(client, change) } else { Ok(()) }
    }

    /// With none named, each is offered to a person at a terminal.
    fn add_extras(&self, client: Client, named: &[Extra], paths: &Paths) -> anyhow::Result<()> {
        let title = client.title();
        let offers = named.is_empty() && !self.dry_run && io::stdin().is_terminal();
        for &extra in if offers { Extra::VARIANTS } else { named } {
            let missing = missing_for_sandbox().filter(|_| extra == Extra::Sandbox);
            if !extra.exists_in(client) {
                if !offers {
                    say(title, &format!("skipped --{extra}, as it has no such setting"));
                }
                continue;
            } else if client.has(extra)? {
                say(title, &format!("--{extra} is in place"));
                continue;
            } else if offers && let Some(missing) = missing {
                say(title, &format!("--{extra} is not offered until {missing} are installed"));
                continue;
            }
            let question = format!("{title} (--{extra}): {}?", extra.purpose());
            if offers && !confirm(&question, extra == Extra::Guard)? {
                continue;
            }
            self.announce(title, extra.purpose());
            if !self.dry_run {
                client.add(extra, &mut Record::load(&paths.state)?)?;
            }
            if let Some(missing) = missing {
                say(title, &format!("install {missing} NOW, or it will refuse to start"));
            } else if (client, extra) == (Client::Codex, Extra::Guard) {
                say(title, "the hook runs only once you have trusted it in Codex");
            }
        }
        Ok(())
    }

    fn update_client(&self, client: Client, change: &ClientChange) -> anyhow::Result<()> {
        let mut settings = client.open()?;
        let edit = match change {
            ClientChange::Register { command } => settings.register(command)?,
            ClientChange::Unregister => settings.unregister(),
        };
        if edit == Edit::Unchanged {
            say(client.title(), "nothing to do");
            return Ok(());
        }
        let path = settings.path.display();
        let action = match change {
            ClientChange::Register { command } => format!("register {command} in {path}"),
            ClientChange::Unregister => format!("remove ssh-mcp from {path}"),
        };
        self.announce(client.title(), &action);
        if !self.dry_run {
            settings.save()?;
        }
        Ok(())
    }

    async fn update_units(&self, paths: &Paths) -> anyhow::Result<()> {
        // Unit files can be removed even where no service manager runs.
        let steps = if self.undo && service::serves(paths) {
            units::steps_to_uninstall().await?
        } else if let Some(reason) = units::why_unusable(paths) {
            say("systemd", &format!("skipped, as {reason}; ssh-mcp starts the daemon itself"));
            return Ok(());
        } else {
            units::steps_to_install(paths).await?
        };
        if steps.is_empty() {
            say("systemd", "nothing to do");
        }
        for step in steps {
            self.announce("systemd", &step.describe());
            if !self.dry_run {
                step.run().await?;
            }
        }
        Ok(())
    }

    fn announce(&self, part: &str, action: &str) {
        if self.dry_run {
            say(part, &format!("would {action}"));
        } else {
            say(part, action);
        }
    }
}

fn say(part: &str, text: &str) {
    print(&format!("{part}: {}", printable(text)));
}
