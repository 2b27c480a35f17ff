//! Running the person's `notify` command for a question that has been waiting.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use ssh_mcp_protocol::text::printable;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::time::{sleep, timeout};

use super::daemon::Daemon;
use crate::call::Session;
use crate::inbox::messages::Kind;
use crate::support::wording::headline;

const PATIENCE: Duration = Duration::from_secs(20);
const COMMAND_TIME: Duration = Duration::from_secs(30);

pub fn start(daemon: Arc<Daemon>) {
    let mut questions = daemon.inbox.listen();
    tokio::spawn(async move {
        while let Some(id) = questions.recv().await {
            let daemon = daemon.clone();
            tokio::spawn(async move {
                // With no window, nobody at the desk is about to answer.
                let suits_phone = daemon.inbox.question(id).is_some_and(|one| one.suits_phone());
                if daemon.inbox.is_attended() || !(suits_phone && daemon.inbox.has_phone()) {
                    sleep(PATIENCE).await;
                }
                if let Err(error) = notify(&daemon, id).await {
                    tracing::warn!("the notify command failed: {error:#}");
                }
            });
        }
    });
}

async fn notify(daemon: &Daemon, id: u64) -> anyhow::Result<()> {
    let Some(question) = daemon.inbox.question(id) else { return Ok(()) };
    // A parked request outlives its session.
    let without_session = || Arc::new(Session::new(0, Default::default(), Default::default()));
    let session = daemon.session(question.session).unwrap_or_else(without_session);
    let Some(command) = daemon.profiles(&session).await.notify.clone() else { return Ok(()) };
    let summary = daemon.gate.vault.hide(&question.summary, &[]);
    let risk = match &question.kind {
        Kind::Approval(approval) => format!(" ({})", approval.class),
        _ => String::new(),
    };
    let hosts = headline(&question.hosts.join(", "), 200);
    let link = daemon.inbox.phone_link(&question).unwrap_or_default();
    let line = format!("ssh-mcp waits for you on {hosts}: {summary}{risk} {link}");
    let mut child = Command::new("sh")
        .args(["-c", &command])
        .env("SSH_MCP_LINK", &link)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .kill_on_drop(true)
        .spawn()?;
    let mut input = child.stdin.take().context("it has no input")?;
    // A command may have no use for the line.
    let _ = input.write_all(format!("{}\n", printable(line.trim_end())).as_bytes()).await;
    drop(input);
    let status = timeout(COMMAND_TIME, child.wait()).await.context("it took over 30 s")??;
    ensure!(status.success(), "{status}");
    Ok(())
}
