//! The right to carry out one plan on one host. Only the gate makes one, and nothing runs without one.

use std::time::Duration;

use anyhow::{bail, ensure};
use ssh_mcp_classify::{Class, Context, classify};

use super::plan::{Judged, Plan};
use super::target::Target;
use crate::host::{Command, Halt, HostError, Output, Ran, Script, Setting};

#[must_use]
pub struct Permit {
    pub target: Target,
    /// For scripts of ours. The caller's text runs only as it stands in `commands`.
    may_change: bool,
    may_elevate: bool,
    commands: Vec<Command>,
    setting: Setting,
}

/// The results of a plan's commands, in order, and why the next one did not start.
pub struct Batch {
    pub ran: Vec<Ran>,
    pub error: Option<HostError>,
}

impl Permit {
    pub(super) fn new(target: Target, plan: &Plan, confined: &[bool]) -> Self {
        let command = |(index, Judged { text, verdict }): (usize, &Judged)| Command {
            text: text.clone(),
            is_read: verdict.class() == Class::Read,
            is_privileged: verdict.privileged(),
            calls_sudo: verdict.calls_sudo,
            confined: confined.get(index) == Some(&true),
            simple: verdict.simple.clone(),
        };
        Self {
            target,
            may_change: plan.effects.iter().any(|effect| effect.class > Class::Read),
            may_elevate: plan.setting.sudo || plan.effects.iter().any(|effect| effect.privileged),
            commands: plan.commands.iter().enumerate().map(command).collect(),
            setting: plan.setting.clone(),
        }
    }

    pub(super) fn read_only(target: Target, as_root: bool) -> Self {
        Self {
            target,
            may_change: false,
            may_elevate: as_root,
            commands: Vec::new(),
            setting: Setting::default(),
        }
    }

    pub fn may_elevate(&self) -> bool {
        self.may_elevate
    }

    pub fn is_confined(&self, command: usize) -> bool {
        self.commands.get(command).is_some_and(|command| command.confined)
    }

    /// Runs the plan's commands, each within `limit`.
    pub async fn run_commands(&self, limit: Duration) -> Batch {
        let batch = run_batch(&self.target, &self.commands, &self.setting, limit).await;
        self.target.trail.commands_ended(batch.ran.iter().map(|ran| ran.end));
        batch
    }

    /// Runs shell text outside the plan, provided that it is an unprivileged `read`.
    pub async fn read(
        &self,
        text: &str,
        cwd: Option<&str>,
        limit: Duration,
    ) -> anyhow::Result<Ran> {
        let verdict = classify(text, &Context { cwd, ..Context::default() });
        ensure!(verdict.class() == Class::Read && !verdict.privileged(), "it is not a plain read");
        let commands = [Command { text: text.to_owned(), is_read: true, ..Command::default() }];
        let setting = Setting { cwd: cwd.map(str::to_owned), sudo: self.may_elevate };
        let mut batch = run_batch(&self.target, &commands, &setting, limit).await;
        batch.ran.pop().ok_or_else(|| batch.error.unwrap_or(HostError::Cancelled).into())
    }

    fn check(&self, script: &Script) -> anyhow::Result<()> {
        ensure!(
            self.may_change || script.is_read,
            "internal error: this step changes the host, and the plan did not say so"
        );
        ensure!(
            self.may_elevate || !script.sudo,
            "internal error: this step needs root, and the plan did not say so"
        );
        Ok(())
    }

    /// Runs a script to its end. After a lost link, a read is tried once more.
    pub async fn run(&self, script: &Script) -> anyhow::Result<Output> {
        self.check(script)?;
        for is_last in [false, true] {
            match self.target.site().await?.start(script).await {
                Err(HostError::LinkLost) if !is_last => {}
                process => match process?.output().await {
                    Err(Halt::LinkLost) if script.is_read && !is_last => {}
                    output => return Ok(output?),
                },
            }
        }
        bail!(Halt::LinkLost)
    }
}

/// Logs in again, once, for a command that never started or that is a read.
async fn run_batch(
    target: &Target,
    commands: &[Command],
    setting: &Setting,
    limit: Duration,
) -> Batch {
    let (mut ran, mut may_retry) = (Vec::<Ran>::new(), true);
    let mut cut_short = None;
    while ran.len() < commands.len() && !ran.last().is_some_and(Ran::stops_batch) {
        match async { target.site().await?.run_next(&commands[ran.len()..], setting, limit).await }
            .await
        {
            Ok(next) => {
                ran.extend(next);
                let last_is_read =
                    ran.len().checked_sub(1).is_some_and(|last| commands[last].is_read);
                cut_short = ran.pop_if(|last| {
                    last.end == Err(Halt::LinkLost)
                        && last_is_read
                        && std::mem::take(&mut may_retry)
                });
            }
            Err(HostError::LinkLost) if std::mem::take(&mut may_retry) => {}
            Err(error) => {
                return Batch {
                    ran: ran.into_iter().chain(cut_short).collect(),
                    error: Some(error),
                };
            }
        }
    }
    Batch { ran, error: None }
}
