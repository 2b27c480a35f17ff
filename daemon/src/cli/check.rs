//! `sshmcpd check`.

use anyhow::{Context as _, ensure};
use ssh_mcp_classify::{Context, classify};
use ssh_mcp_protocol::paths::Paths;
use ssh_mcp_protocol::text::{printable, printable_json, read_text};
use ssh_mcp_protocol::wire::Request;

use crate::server::Finding;

#[derive(clap::Args)]
pub struct Check {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Also resolve paths on this profile's host and apply its policy
    #[arg(long)]
    profile: Option<String>,
    /// Judge each line as a command of its own, and print one line for each
    #[arg(long)]
    lines: bool,
    /// Shell text, or - to read it from standard input
    #[arg(required_unless_present = "lines", trailing_var_arg = true)]
    command: Vec<String>,
}

impl Check {
    pub async fn run(self, paths: &Paths) -> anyhow::Result<()> {
        let mut text = self.command.join(" ");
        if text == "-" || self.command.is_empty() {
            text = read_text(std::io::stdin()).context("cannot read the command")?;
        }
        if !self.lines {
            super::print(&self.judge(paths, &text).await?);
            return Ok(());
        }
        for command in text.lines() {
            let finding = self.judge(paths, command).await?;
            let mut line = finding.replacen("\n  - ", ": ", 1).replace("\n  - ", "; ");
            if !self.json {
                line += &format!("\t{}", printable(command));
            }
            if !super::try_print(&line) {
                break;
            }
        }
        Ok(())
    }

    async fn judge(&self, paths: &Paths, command: &str) -> anyhow::Result<String> {
        let answer = match &self.profile {
            Some(profile) => {
                let session = super::ask::session("sshmcpd check");
                let request =
                    Request::Check { profile: profile.clone(), command: command.to_owned() };
                super::ask::in_session(paths, session, request).await?
            }
            None => {
                let verdict = classify(command, &Context::default());
                Finding {
                    class: verdict.class(),
                    risky: verdict.risky(),
                    privileged: verdict.privileged(),
                    reasons: verdict.reasons(),
                    decision: None,
                }
                .answer()
            }
        };
        ensure!(!answer.is_error, "{}", answer.text.trim_start_matches("Error: "));
        Ok(match answer.fields {
            Some(fields) if self.json => printable_json(&fields).to_string(),
            _ => answer.text,
        })
    }
}
