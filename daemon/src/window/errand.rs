//! What the person asks of a host from a list. The window's socket carries no calls, so our own
//! command line makes each one, and it passes the gate like any other.

use std::io;
use std::process::{Output, Stdio};

use itertools::Itertools;
use serde_json::Value;
use ssh_mcp_protocol::connect::find_program;
use tokio::process::Command;

#[derive(Clone, Debug, PartialEq)]
pub struct Errand {
    /// Such as "Test of web".
    pub name: String,
    pub task: Task,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Task {
    /// With no profile, the change is undone on all its hosts.
    Undo {
        change: String,
        profile: Option<String>,
    },
    Call {
        tool: &'static str,
        arguments: Value,
    },
}

/// How an errand stands, for the line above the keys.
pub struct Notice {
    pub text: String,
    pub has_failed: bool,
}

impl Errand {
    pub fn under_way(&self) -> Notice {
        Notice { text: format!("{} is under way…", self.name), has_failed: false }
    }

    pub async fn run(self) -> Notice {
        let (words, has_failed) = match self.task.run().await {
            Ok(output) => (self.task.gist(&output), !output.status.success()),
            Err(error) => (error.to_string(), true),
        };
        let verb = if has_failed { " failed" } else { "" };
        Notice { text: format!("{}{verb}: {words}", self.name), has_failed }
    }
}

impl Task {
    async fn run(&self) -> io::Result<Output> {
        let (name, arguments) = match self {
            Self::Undo { change, profile } => {
                let mut arguments = vec!["undo".to_owned(), change.clone()];
                arguments.extend(profile.as_ref().map(|name| format!("--profile={name}")));
                ("sshmcpd", arguments)
            }
            Self::Call { tool, arguments } => {
                ("ssh-mcp", vec!["call".to_owned(), (*tool).to_owned(), arguments.to_string()])
            }
        };
        let program =
            find_program(name).ok_or_else(|| io::Error::other(format!("{name} was not found")))?;
        Command::new(program).args(arguments).stdin(Stdio::null()).output().await
    }

    fn gist(&self, output: &Output) -> String {
        let answer = String::from_utf8_lossy(&output.stdout);
        if answer.trim().is_empty() {
            return String::from_utf8_lossy(&output.stderr).lines().last().unwrap_or("").to_owned();
        }
        match self {
            // What was not undone must not be left out.
            Self::Undo { .. } if answer.contains("ndone") => {
                answer.lines().filter(|line| !line.starts_with('✓')).join(" ")
            }
            _ => first_clause(&answer).to_owned(),
        }
    }
}

/// An answer starts with what happened. What follows is advice to an agent.
pub fn first_clause(answer: &str) -> &str {
    let answer = answer.trim_start_matches(|character: char| !character.is_ascii_alphanumeric());
    let end = ["\n", "; ", ". "].iter().filter_map(|stop| answer.find(stop)).min();
    &answer[..end.unwrap_or(answer.len())]
}
