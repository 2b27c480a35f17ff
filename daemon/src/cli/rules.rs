//! `sshmcpd rules`: lists and removes remembered answers. Only the window can add one.

use anyhow::ensure;
use ssh_mcp_protocol::paths::Paths;
use ssh_mcp_protocol::text::{printable, printable_json};
use ssh_mcp_protocol::wire::Request;

use super::{ask, print};
use crate::inbox::messages::AnswerView;
use crate::support::wording::count;

#[derive(clap::Args)]
pub struct Rules {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Forget these answers, so that you are asked again
    #[command(alias = "rm", alias = "forget")]
    Remove {
        #[arg(required = true)]
        ids: Vec<u64>,
    },
}

impl Rules {
    pub async fn run(self, paths: &Paths) -> anyhow::Result<()> {
        let forget = match self.action {
            Some(Action::Remove { ids }) => ids,
            None => Vec::new(),
        };
        let removed = forget.len();
        let session = super::ask::session("sshmcpd rules");
        let answer = ask::in_session(paths, session, Request::Answers { forget }).await?;
        ensure!(!answer.is_error, answer.text);
        if !answer.text.is_empty() {
            eprintln!("sshmcpd: {}", printable(&answer.text));
        }
        let json = answer.fields.unwrap_or_default();
        let answers: Vec<AnswerView> = serde_json::from_str(&json)?;
        if self.json {
            print(&printable_json(&json));
        } else if removed > 0 {
            print(&format!("Removed {}", count(removed as u64, "answer")));
        } else if answers.is_empty() {
            print("No remembered answers. Press a on a request in the window to add one.");
        } else {
            for AnswerView { id, host, covers, uses } in answers {
                print(&printable(&format!("{id:>3}  {host}  {covers}  ({})", count(uses, "use"))));
            }
        }
        Ok(())
    }
}
