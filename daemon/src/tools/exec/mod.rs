//! `ssh_exec`.

pub mod report;

use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use async_trait::async_trait;
use ssh_mcp_classify::{Class, MAX_COMMAND_BYTES};
use ssh_mcp_protocol::tools::exec::{Exec, OnTimeout};

use super::Tool;
use crate::call::ShellState;
use crate::gate::Refusal;
use crate::inspect::{Reader, check_limits};
use crate::plan::{
    DEFAULT_EXEC_TIMEOUT, ExecOptions, ExecStep, PLANNED_CHANGE_TIMEOUT, PLANNED_READ_TIMEOUT,
    RunAs, StartJobStep, Step, is_variable_name,
};
use crate::report::Report;
use crate::run::outcome::Outcome;

const MAX_NAMED_SHELLS: usize = 64;

#[async_trait]
impl Tool for Exec {
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step> {
        check(self)?;
        let options = options(self, host).await?;
        let mut commands =
            host.classify_list(&self.command, &options, Vec::new(), self.stop_on_failure).await?;
        let must_ask = self.ask.then(|| "the agent asked for your approval".to_owned());
        if !self.detach {
            let is_change = commands.iter().any(|command| command.verdict.class() > Class::Read);
            let is_waited_for = host.call().plan_job.is_some() && self.on_timeout.is_none();
            let timeout = match self.timeout {
                None | Some(0) if is_waited_for && is_change => PLANNED_CHANGE_TIMEOUT,
                None | Some(0) if is_waited_for => PLANNED_READ_TIMEOUT,
                None | Some(0) => DEFAULT_EXEC_TIMEOUT,
                Some(milliseconds) => Duration::from_millis(milliseconds),
            };
            let can_go_on =
                !self.tty && self.shell.is_none() && host.facts_if_posix().await?.is_some();
            ensure!(
                can_go_on || self.on_timeout != Some(OnTimeout::Job),
                "a command with tty or shell, or on a host with no POSIX shell, cannot go on as a job"
            );
            let goes_on_as_job = match self.on_timeout {
                Some(choice) => choice == OnTimeout::Job,
                None => can_go_on && is_change && self.timeout.is_none() && !is_waited_for,
            };
            return Ok(Step::Exec(ExecStep {
                timeout,
                goes_on_as_job,
                stops_on_failure: self.stop_on_failure,
                must_ask,
                ..ExecStep::new(commands, options)
            }));
        }
        let command = commands.pop().context("a job needs a command")?;
        if command.verdict.calls_sudo
            && !options.run_as.is_root()
            && host.sudo_always_asks().await?
        {
            bail!(
                "a sudo inside a job cannot be given the password; drop it from the text and pass sudo: true"
            );
        }
        Ok(Step::StartJob(StartJobStep { command, options, must_ask }))
    }

    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report> {
        match outcome {
            Outcome::Exec(outcome) => Ok(report::ran(outcome).await),
            Outcome::JobStarted(job) => Ok(report::detached(&self.command[0], job)),
            other => Err(other.unexpected()),
        }
    }

    fn refused(&self, refusal: &Refusal) -> Report {
        report::refused(&self.command, refusal)
    }

    fn agent_note(&self) -> Option<&str> {
        self.description.as_deref()
    }
}

/// All that can be refused before a login.
fn check(call: &Exec) -> anyhow::Result<()> {
    check_limits(&call.command)?;
    let is_batch = call.command.len() > 1;
    ensure!(
        !(call.detach && is_batch),
        "a job is one command, not an array; join the steps with &&"
    );
    ensure!(!(call.detach && call.tty), "a job has no terminal; drop tty or detach");
    // The second command would run in a state that the gate has not seen.
    ensure!(
        !(call.shell.is_some() && is_batch),
        "a named shell takes one command, not an array; join the steps with newlines"
    );
    let (_, user) = runner(call.sudo, call.user.as_deref())?;
    ensure!(
        user.is_none() || call.shell.is_none(),
        "`user` does not go with `shell`; pass cwd and env"
    );
    if let Some(name) = call.env.keys().find(|name| !is_variable_name(name)) {
        bail!("bad argument `env`: {name:?} is not a variable's name");
    }
    check_texts("env", call.env.values().collect())?;
    check_texts("stdin", call.stdin.iter().collect())
}

/// Who the arguments `sudo` and `user` ask for. Root is no other user, since `sudo` says that.
pub(super) fn runner(sudo: bool, user: Option<&str>) -> anyhow::Result<(RunAs, Option<String>)> {
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || "._-".contains(letter);
    match user.unwrap_or_default() {
        "" => Ok((RunAs::from_sudo(sudo), None)),
        "root" => Ok((RunAs::Root, None)),
        user if user.chars().all(is_in_name) && !user.starts_with('-') => {
            Ok((RunAs::Login, Some(user.to_owned())))
        }
        user => bail!("bad argument `user`: {user:?} is not a name"),
    }
}

fn check_texts(argument: &str, texts: Vec<&String>) -> anyhow::Result<()> {
    let bytes: usize = texts.iter().map(|text| text.len()).sum();
    ensure!(
        bytes <= MAX_COMMAND_BYTES,
        "`{argument}` holds at most 256 KiB; send large content as a file"
    );
    ensure!(!texts.iter().any(|text| text.contains('\0')), "`{argument}` cannot hold a NUL byte");
    Ok(())
}

async fn options(call: &Exec, host: &Reader) -> anyhow::Result<ExecOptions> {
    let given_cwd = call.cwd.as_deref().filter(|cwd| !cwd.is_empty());
    let (run_as, user) = runner(call.sudo, call.user.as_deref())?;
    let Some(facts) = host.facts_if_posix().await? else {
        let is_bare = given_cwd.is_none()
            && call.user.as_ref().is_none_or(String::is_empty)
            && call.env.is_empty()
            && call.stdin.is_none()
            && call.shell.is_none();
        ensure!(
            is_bare && !(call.sudo || call.detach || call.tty),
            "this host has no POSIX shell, so it takes a bare command: no cwd, sudo, detach, env, stdin, tty or shell"
        );
        return Ok(ExecOptions::default());
    };
    let mut state = match &call.shell {
        Some(name) => named_shell(host, name)?,
        None => ShellState::default(),
    };
    state.env.extend(call.env.clone());
    if let Some(cwd) = given_cwd {
        let cwd = match &state.cwd {
            Some(base) if !cwd.starts_with(['/', '~']) => format!("{base}/{cwd}"),
            _ if user.is_some() && (cwd == "~" || cwd.starts_with("~/")) => {
                let home = host.start_of(user.as_deref(), &[]).await?.filter(|home| home != "/");
                home.context("bad argument `cwd`: that user has no home")? + &cwd[1..]
            }
            _ => cwd.to_owned(),
        };
        state.cwd =
            Some(facts.absolute(&cwd).map_err(|reason| anyhow!("bad argument `cwd`: {reason}"))?);
    }
    if state.cwd.is_none() {
        state.cwd = host.start_of(user.as_deref(), &call.command).await?;
    }
    Ok(ExecOptions {
        cwd: state.cwd,
        // The login could neither give a job's sudo the password, nor stop another user's processes.
        run_as: if call.detach && user.is_some() { RunAs::Root } else { run_as },
        user,
        env: state.env.into_iter().collect(),
        stdin: call.stdin.clone(),
        tty: call.tty,
        shell: call.shell.clone(),
        signals_guard: false,
    })
}

/// What the shell's last command left, or nothing for a new shell.
fn named_shell(host: &Reader, name: &str) -> anyhow::Result<ShellState> {
    host.memory(|memory| match memory.shells.get(name) {
        Some(state) => Ok(state.clone()),
        None if memory.shells.len() < MAX_NAMED_SHELLS => Ok(ShellState::default()),
        None => bail!("a session keeps at most {MAX_NAMED_SHELLS} named shells on a host; use one of them again"),
    })
}
