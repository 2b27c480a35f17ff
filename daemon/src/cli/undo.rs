//! `sshmcpd undo`: lists the changes in the audit log, or has one undone through the gate.

use std::process::ExitCode;

use anyhow::ensure;
use itertools::Itertools;
use serde_json::json;
use ssh_mcp_protocol::paths::Paths;
use ssh_mcp_protocol::text::printable;
use ssh_mcp_protocol::wire::Request;

use super::{ask, print};
use crate::audit::entry::{Entry, SavedBy};
use crate::audit::history::{self, Query};
use crate::audit::log;

const LISTED: usize = 30;

#[derive(clap::Args)]
pub struct Undo {
    /// The change to undo, once you have approved its diffs in the window; with none, the latest are listed
    id: Option<String>,
    /// Only the changes of this profile
    #[arg(long, visible_alias = "host")]
    profile: Option<String>,
}

impl Undo {
    pub async fn run(self, paths: &Paths) -> anyhow::Result<ExitCode> {
        let Some(id) = self.id else {
            list(paths, self.profile).await;
            return Ok(ExitCode::SUCCESS);
        };
        let mut lines = log::lines_with(&paths.state, "change_id", &id);
        lines.retain(|line| line.profile.is_some() && line.saved_by != Some(SavedBy::Nobody));
        lines.retain(|line| self.profile.is_none() || line.profile == self.profile);
        let logged = lines.iter().filter_map(|line| line.profile.clone());
        let profiles: Vec<String> = logged.chain(self.profile).unique().collect();
        ensure!(
            !profiles.is_empty(),
            "the audit log has no change {id}; name its host with --profile"
        );
        let sudo = lines.iter().any(|line| line.saved_by == Some(SavedBy::Root));
        let mut arguments = json!({"id": id, "sudo": sudo, "ask": true, "guard": true});
        if let Some(container) = lines.iter().find_map(|line| line.container.as_ref()) {
            arguments["container"] = json!(container);
        }
        let name = if let [only] = &profiles[..] {
            arguments["profile"] = json!(only);
            "ssh_undo"
        } else {
            arguments = json!({"profiles": profiles, "tool": "ssh_undo", "arguments": arguments});
            "ssh_fleet"
        };
        eprintln!("sshmcpd: the window shows what this undoes, and waits for your approval");
        let session = ask::session("sshmcpd undo");
        let request = Request::Tool { name: name.to_owned(), arguments: arguments.to_string() };
        let answer = ask::in_session(paths, session, request).await?;
        answer.text.lines().for_each(|line| print(&printable(line)));
        Ok(if answer.is_error { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

async fn list(paths: &Paths, profile: Option<String>) {
    let is_wanted = move |entry: &Entry| {
        entry.saved_change().is_some() && (profile.is_none() || entry.profile == profile)
    };
    let query = Query { keeps: Box::new(is_wanted), ..Query::latest(LISTED) };
    let open = ask::status(paths).await.ok().flatten().unwrap_or_default().open;
    let items = history::read(&paths.state, &query, &open);
    if items.is_empty() {
        print("No changes have been saved.");
    }
    for item in items.iter().rev() {
        let [id, host] = [&item.entry.change_id, &item.entry.profile]
            .map(|text| text.as_deref().unwrap_or_default());
        print(&printable(&format!("{id}  {host:<10} {}", item.in_one_line())));
    }
}
