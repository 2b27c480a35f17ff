//! Making a job of a command that has outlived its timeout.
//!
//! The command stays in its shell, so the daemon reads its output and copies that to the job's folder.

use std::time::Duration;

use anyhow::Context;
use ssh_mcp_host::changing;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::start::new_id;
use crate::inspect::jobs::{Mark, with_places};
use crate::inspect::{Elevator, HostAccess};
use crate::plan::{ClassifiedCommand, RunAs};
use crate::run::ChangeScript;
use crate::run::changes::{Checkpoints, has_surely_ended};
use crate::ssh::capture::Capture;
use crate::ssh::{Event, Halt, Process};

const COPY_EVERY: Duration = Duration::from_millis(500);
/// Of what is printed between two copies, only both ends are kept beyond this.
const COPY_BYTES: usize = 128 << 10;

/// Gives the job's id. After an error the command runs on all the same, with nobody following it.
pub async fn adopt(
    access: &HostAccess,
    command: &ClassifiedCommand,
    mut process: Process,
    ran_for: Duration,
    checkpoints: Checkpoints,
) -> anyhow::Result<String> {
    let access = access.uncancellable();
    let stop = CancellationToken::new();
    process.cancel_with(stop.clone());
    let made = make_folder(&access, command, process.shell_pid(), ran_for).await;
    let folder = made.as_ref().ok().map(|(_, folder)| folder.clone());
    let has_ended = CancellationToken::new();
    let ending = has_ended.clone().drop_guard();
    let follower = access.clone();
    tokio::spawn(async move {
        follow(&follower, process, folder.as_deref(), checkpoints).await;
        drop(ending);
    });
    let (id, _) = made?;
    let is_root = access.facts().await?.elevator == Elevator::AlreadyRoot;
    access.memory(|memory| {
        memory.adopted_jobs.insert(id.clone(), (stop, has_ended));
        if !is_root && !command.verdict.privileged() {
            memory.own_jobs.insert(id.clone());
        }
    });
    Ok(id)
}

async fn make_folder(
    access: &HostAccess,
    command: &ClassifiedCommand,
    pid: Option<u32>,
    ran_for: Duration,
) -> anyhow::Result<(String, String)> {
    let id = new_id()?;
    let script = ChangeScript::new(changing::JOB_ADOPT)
        .set("id", &id)
        .set("text", &command.text)
        .set("shell_pid", pid.context("its shell has ended")?)
        .set("seconds", ran_for.as_secs());
    let script = with_places(script, &*access.facts().await?);
    let making = tokio::time::timeout(Duration::from_secs(10), access.run(&script, RunAs::Login));
    let output = making.await.context("the host has no further shell")??;
    let folder = output.find(Mark::Place).ok_or_else(|| output.failure())?;
    Ok((id, folder.text().into_owned()))
}

/// The shell is kept until the exit code is written, since the job counts as running while it lives.
async fn follow(
    access: &HostAccess,
    mut process: Process,
    folder: Option<&str>,
    checkpoints: Checkpoints,
) {
    loop {
        let mut output = Capture::default();
        let until = Instant::now() + COPY_EVERY;
        let end = loop {
            match process.next_until(Some(until)).await {
                Ok(Event::Out(data) | Event::Err(data)) => output.push(&data),
                Ok(Event::Mark(_)) => {}
                Ok(Event::Exit(code)) => break Ok(code),
                Err(halt) => break Err(halt),
            }
        };
        let has_ended = end != Err(Halt::StillRunning);
        // Sealing a second time does nothing.
        if has_surely_ended(end) {
            checkpoints.seal().await;
        }
        if let Some(folder) = folder
            && (output.total > 0 || has_ended)
        {
            let was_killed = matches!(end, Err(Halt::Cancelled { .. } | Halt::TimedOut { .. }));
            let script = ChangeScript::new(changing::JOB_APPEND)
                .set("folder", folder)
                .set("output", output.clipped(COPY_BYTES).0.replace('\0', ""))
                .set_optional("exit_code", end.ok())
                .set_optional("killed", was_killed.then_some("KILL"));
            if let Err(error) = access.run(&script, RunAs::Login).await {
                tracing::warn!("part of a job's output was not stored: {error:#}");
            }
        }
        if has_ended {
            return;
        }
    }
}
