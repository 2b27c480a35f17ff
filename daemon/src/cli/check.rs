//! `sshmcpd check`.

use anyhow::{Context as _, bail, ensure};
use ssh_mcp_classify::{Context, classify};
use ssh_mcp_protocol::paths::Paths;
use ssh_mcp_protocol::wire::{Answer, Request, SessionInfo, ToDaemon, ToShim};
use ssh_mcp_protocol::{codec, connect};

use crate::check::Finding;

#[derive(clap::Args)]
pub struct Check {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Also resolve paths on this profile's host and apply its policy
    #[arg(long)]
    profile: Option<String>,
    /// Shell text, or - to read it from standard input
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<String>,
}

impl Check {
    pub async fn run(self, paths: &Paths) -> anyhow::Result<()> {
        let command = match &self.command[..] {
            [dash] if dash == "-" => {
                std::io::read_to_string(std::io::stdin()).context("cannot read the command")?
            }
            words => words.join(" "),
        };
        let answer = match self.profile {
            Some(profile) => ask_daemon(paths, Request::Check { profile, command }).await?,
            None => {
                let verdict = classify(&command, &Context::default());
                Finding {
                    class: verdict.class(),
                    privileged: verdict.privileged(),
                    reasons: verdict.reasons(),
                    decision: None,
                }
                .answer()
            }
        };
        ensure!(!answer.is_error, "{}", answer.text.trim_start_matches("Error: "));
        super::print(&answer.fields.filter(|_| self.json).unwrap_or(answer.text));
        Ok(())
    }
}

async fn ask_daemon(paths: &Paths, request: Request) -> anyhow::Result<Answer> {
    let mut socket = connect::or_start(paths, &paths.tool_socket()).await?;
    codec::send(
        &mut socket,
        &ToDaemon::Open(SessionInfo::of_this_process("sshmcpd check".into(), true)),
    )
    .await?;
    codec::send(&mut socket, &ToDaemon::Call { id: 0, request }).await?;
    while let Some(message) = codec::receive(&mut socket).await? {
        if let ToShim::Answer { answer, .. } = message {
            return Ok(answer);
        }
    }
    bail!("the daemon closed the connection without answering")
}
