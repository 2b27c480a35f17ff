//! Running the caller's shell text.

use std::time::Duration;

use ssh_mcp_classify::Class;

use super::StepError;
use super::changes::{Checkpoints, HeldBack, Saver, has_surely_ended};
use super::exec_memory::{remember_commands, remember_created, save_named_shell};
use super::outcome::{CommandRun, ExecOutcome};
use super::{jobs, login_notes, other_user, secret_files};
use crate::call::Waiting;
use crate::gate::Confinement;
use crate::inspect::HostAccess;
use crate::plan::{ClassifiedCommand, ExecOptions, ExecStep};
use crate::ssh::{Command, Halt, HostError, Ran};

/// How long a command may take in all, if it goes on as a job.
const LONGEST_RUN: Duration = Duration::from_secs(3600);

/// The results of the commands that started, in order, and why the next one did not.
pub struct Results {
    pub ran: Vec<Ran>,
    pub error: Option<HostError>,
}

impl Results {
    pub fn held_back(held: HeldBack) -> Self {
        Self { ran: Vec::new(), error: Some(HostError::Other(held.to_string())) }
    }
}

pub async fn run(
    access: &HostAccess,
    step: ExecStep,
    confinement: &Confinement,
    saver: &Saver,
    extra_output_bytes: usize,
) -> Result<ExecOutcome, StepError> {
    let mut sent = step.clone();
    let secret_paths = secret_files::make_private(access, &mut sent.commands, &step.options).await;
    let (mut results, mut checkpoints) =
        run_saved(access, &sent, confinement, saver, extra_output_bytes).await?;
    let mut waited = None;
    if let Some(limit) = step.repeats_for {
        let mut waiting = Waiting::new(limit, step.stable_for);
        loop {
            let has_succeeded = results.ran.last().is_some_and(|ran| ran.end == Ok(0));
            waited =
                waiting.after_look(has_succeeded, &access.call, "the command must succeed").await;
            if waited.is_some() {
                break;
            }
            access.record.forget_results();
            (results, checkpoints) =
                run_saved(access, &sent, confinement, saver, extra_output_bytes).await?;
        }
    }
    let Results { mut ran, error } = results;
    secret_files::name_readable(access, secret_paths).await;
    let mut job = None;
    if let Some(process) = ran.last_mut().and_then(|last| last.report.process.take()) {
        let command = &step.commands[ran.len() - 1];
        job =
            Some(Box::pin(jobs::adopt(access, command, process, step.timeout, checkpoints)).await);
    }
    if let Some(Ok(id)) = &job {
        access.record.set_job(id);
    }
    remember_commands(access, &step.commands[..ran.len()]);
    for (command, ran) in step.commands.iter().zip(&ran) {
        remember_created(access, command, ran);
    }
    if let Some(last) = ran.last() {
        save_named_shell(access, &step.options, last);
    }
    let old_groups = login_notes::renew_if_groups_changed(access, &step.commands, &ran).await;
    if step.lends_agent {
        // The login that forwards the agent was made for this step alone.
        access.host.close();
    }
    let mut ran = ran.into_iter();
    let mut runs = Vec::new();
    for (index, command) in step.commands.into_iter().enumerate() {
        let result = ran.next();
        let is_last = ran.len() == 0;
        runs.push(CommandRun {
            command,
            is_confined: confinement.applies_to(index),
            login_note: result.as_ref().and_then(|result| match old_groups {
                Some(note) if is_last => Some(note),
                _ => login_notes::missing_agent(access, result),
            }),
            ran: result,
        });
    }
    Ok(ExecOutcome { runs, error, timeout: step.timeout, job, waited, mask: access.mask.clone() })
}

/// Runs each command that is saved or watched by itself, and the others together. It also gives the
/// checkpoints of the last command.
async fn run_saved(
    access: &HostAccess,
    step: &ExecStep,
    confinement: &Confinement,
    saver: &Saver,
    extra_output_bytes: usize,
) -> Result<(Results, Checkpoints), StepError> {
    let mut all = Results { ran: Vec::new(), error: None };
    let mut checkpoints = Checkpoints::default();
    let both_unsaved = |one: &ClassifiedCommand, next: &ClassifiedCommand| {
        !saver.attends_to(one) && !saver.attends_to(next) && !step.stops_on_failure
    };
    for group in step.commands.chunk_by(both_unsaved) {
        let mut commands = to_run(group, &step.options, confinement, all.ran.len());
        for (command, ClassifiedCommand { watched, .. }) in commands.iter_mut().zip(group) {
            command.watched = watched.clone();
        }
        let share = extra_output_bytes / step.commands.len();
        commands.iter_mut().for_each(|command| command.extra_bytes = share);
        // The guard can judge only a change that is over.
        if step.goes_on_as_job && !saver.is_guarded() {
            commands.iter_mut().for_each(|command| command.lasts_up_to = Some(LONGEST_RUN));
        }
        checkpoints = saver.checkpoints_for(&group[0], step.options.run_as);
        let ExecStep { options, timeout, .. } = step;
        let running =
            run_inside(&checkpoints, saver, &group[0], access, commands, options, *timeout);
        let results = match Box::pin(running).await {
            Err(held) if held.may_plan_again && all.ran.is_empty() => return Err(held.into_error()),
            results => results.unwrap_or_else(Results::held_back),
        };
        all.ran.extend(results.ran);
        all.error = results.error;
        let stops = |ran: &Ran| ran.stops_batch() || (step.stops_on_failure && ran.end != Ok(0));
        if all.error.is_some() || all.ran.last().is_some_and(stops) {
            break;
        }
    }
    Ok((all, checkpoints))
}

/// Runs the commands between the two halves of the checkpoints, which are those of `first`.
pub async fn run_inside(
    checkpoints: &Checkpoints,
    saver: &Saver,
    first: &ClassifiedCommand,
    access: &HostAccess,
    mut commands: Vec<Command>,
    options: &ExecOptions,
    timeout: Duration,
) -> Result<Results, HeldBack> {
    // The login's shell around a sudo in the text could not save what root changes.
    let calls_sudo = commands[0].calls_sudo || commands[0].calls_doas();
    let can_share = !calls_sudo || options.run_as.is_root();
    let (shared, apart) = checkpoints.split(can_share.then_some(options.run_as));
    apart.keep().await?;
    commands[0].around = shared.arounds();
    commands[0].watch = saver.effects.watch(&first.verdict, access);
    let mut results = run_commands(access, &commands, options, timeout).await;
    let Some(ran) = results.ran.last() else {
        if let Some(HostError::Sudo(reason)) = results.error.as_mut().filter(|_| shared.is_needed())
        {
            *reason += ". Saving needs a root shell; with undo: false a command may not";
        }
        apart.abandon().await;
        return Ok(results);
    };
    saver.effects.note(&ran.report.effects, access);
    if let Err(held) = shared.note_run(ran).await {
        apart.abandon().await;
        return Err(held);
    }
    if has_surely_ended(ran.end) {
        apart.seal().await;
    }
    Ok(results)
}

/// `first` is the index of the first of them in their step.
pub fn to_run(
    commands: &[ClassifiedCommand],
    options: &ExecOptions,
    confinement: &Confinement,
    first: usize,
) -> Vec<Command> {
    let one =
        |(index, ClassifiedCommand { text, verdict, .. }): (usize, &ClassifiedCommand)| Command {
            text: text.clone(),
            is_read: verdict.class() == Class::Read,
            is_privileged: verdict.privileged(),
            calls_sudo: verdict.calls_sudo,
            privileged_parts: verdict
                .parts
                .iter()
                .filter(|part| part.privileged)
                .cloned()
                .collect(),
            confined: confinement.applies_to(index),
            simple: verdict.simple.clone(),
            around: Vec::new(),
            watch: None,
            watched: Vec::new(),
            lasts_up_to: None,
            extra_bytes: 0,
        };
    (first..).zip(commands).map(one).map(|command| other_user::command(command, options)).collect()
}

pub async fn run_commands(
    access: &HostAccess,
    commands: &[Command],
    options: &ExecOptions,
    timeout: Duration,
) -> Results {
    let options = other_user::logins_part(options, commands);
    let results = run_with_one_retry(access, commands, &options, timeout).await;
    for ran in results.ran.iter().filter(|ran| !ran.report.is_held_back) {
        // With no time at all, the command is meant to go on.
        if timeout.is_zero() && ran.end == Err(Halt::StillRunning) {
            continue;
        }
        access.record.add_exit_code(ran.end.ok());
        if let Err(halt) = ran.end {
            access.record_halt(halt);
        }
    }
    results
}

/// After a lost link it logs in again, once, for a command that never started or that is a read.
async fn run_with_one_retry(
    access: &HostAccess,
    commands: &[Command],
    options: &ExecOptions,
    timeout: Duration,
) -> Results {
    let mut ran: Vec<Ran> = Vec::new();
    let mut may_retry = true;
    let mut cut_short: Option<Ran> = None;
    while ran.len() < commands.len() && !ran.last().is_some_and(Ran::stops_batch) {
        let next = match access.connection().await {
            Ok(connection) => connection.run_next(&commands[ran.len()..], options, timeout).await,
            Err(error) => Err(error),
        };
        match next {
            Ok(next) => {
                ran.extend(next);
                cut_short = None;
                let link_lost = ran.last().is_some_and(|last| last.end == Err(Halt::LinkLost));
                // A read is safe to repeat. Its partial result is kept in case the new login fails.
                if link_lost && may_retry && commands[ran.len() - 1].is_read {
                    may_retry = false;
                    cut_short = ran.pop();
                }
            }
            Err(HostError::LinkLost) if may_retry => may_retry = false,
            Err(error) => {
                ran.extend(cut_short);
                return Results { ran, error: Some(error) };
            }
        }
    }
    Results { ran, error: None }
}
