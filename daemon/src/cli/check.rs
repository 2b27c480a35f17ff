//! `sshmcpd check`.

use anyhow::Context as _;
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
            let finding = self.judge(paths, &text).await?;
            super::print(&if self.json { as_json(&finding)? } else { finding.as_list() });
            return Ok(());
        }
        for command in text.lines() {
            let finding = self.judge(paths, command).await?;
            let line = match self.json {
                true => as_json(&finding)?,
                false => format!("{}\t{}", finding.as_line(), printable(command)),
            };
            if !super::try_print(&line) {
                break;
            }
        }
        Ok(())
    }

    async fn judge(&self, paths: &Paths, command: &str) -> anyhow::Result<Finding> {
        let Some(profile) = self.profile.clone() else {
            let verdict = classify(command, &Context::default());
            return Ok(Finding {
                class: verdict.class(),
                risky: verdict.risky(),
                privileged: verdict.privileged(),
                reasons: verdict.reasons(),
                decision: None,
            });
        };
        let session = super::ask::session("sshmcpd check");
        let request = Request::Check { profile, command: command.to_owned() };
        let answer = super::ask::in_session(paths, session, request).await?;
        let fields = answer.fields.context(answer.text)?;
        Ok(serde_json::from_str(&fields)?)
    }
}

fn as_json(finding: &Finding) -> anyhow::Result<String> {
    Ok(printable_json(&serde_json::to_string(finding)?).to_string())
}
