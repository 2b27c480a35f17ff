//! Handing one step to its executor.

use ssh_mcp_classify::Class;
use tokio::time::Instant;

use super::changes::Saver;
use super::named_files::NamedFiles;
use super::outcome::{Outcome, StepError};
use super::{
    changes, download, dry, exec, exec_memory, jobs, secret_files, terminal, tunnel, write,
};
use crate::gate::Confinement;
use crate::inspect::HostAccess;
use crate::plan::{RunAs, Step, TerminalStep};

/// `extra_output_bytes` is how much more of its commands' output is kept than usual.
pub async fn execute(
    access: HostAccess,
    step: Step,
    confinement: Confinement,
    saver: &Saver,
    extra_output_bytes: usize,
) -> Result<Outcome, StepError> {
    let named_files = NamedFiles::of(&access, &step);
    let running = Box::pin(hand_over(access, step, confinement, saver, extra_output_bytes));
    match named_files {
        Some(files) => Box::pin(files.learn_beside(running, saver.is_guarded())).await,
        None => running.await,
    }
}

async fn hand_over(
    access: HostAccess,
    step: Step,
    confinement: Confinement,
    saver: &Saver,
    extra_output_bytes: usize,
) -> Result<Outcome, StepError> {
    saver.note_beyond(&step);
    let runs_change = step.commands().iter().any(|command| command.verdict.class() > Class::Read);
    let is_change = runs_change || matches!(step, Step::Terminal(TerminalStep::Send { .. }));
    if is_change {
        access.memory(|memory| memory.last_change = Some(Instant::now()));
    }
    // A command or a write finds out for itself whether it has changed what a copy backs up.
    if (is_change && !matches!(step, Step::Exec(_))) || matches!(step, Step::Undo(_)) {
        access.memory(|memory| memory.forget_copies(&[]));
    }
    Ok(match step {
        Step::Read(read) => Outcome::Read(access.reader(read.run_as)),
        Step::Exec(step) => {
            Outcome::Exec(exec::run(&access, step, &confinement, saver, extra_output_bytes).await?)
        }
        Step::StartJob(mut step) => {
            let command = std::slice::from_mut(&mut step.command);
            secret_files::make_private(&access, command, &step.options).await;
            exec_memory::remember_commands(&access, std::slice::from_ref(&step.command));
            Outcome::JobStarted(jobs::start(&access, &step, &confinement, saver).await?)
        }
        Step::SignalJob(step) => Outcome::JobSignalled(jobs::signal(&access, &step).await?),
        Step::Write(step) => {
            let secret_paths = secret_files::written_by(&access, &step);
            let outcome = write::run(&access, step, &confinement, saver).await?;
            secret_files::name_readable(&access, secret_paths).await;
            outcome
        }
        Step::Download(step) => Outcome::Files(download::run(&access, &step).await?),
        Step::Tunnel(step) => Outcome::Tunnels(tunnel::run(&access, step).await?),
        Step::DryRun(step) => Outcome::Answered(Box::pin(dry::run(&access, *step)).await),
        Step::Terminal(step) => {
            let terminal = Box::pin(terminal::run(&access, step, &confinement)).await?;
            Outcome::Terminal(terminal, access.reader(RunAs::Login))
        }
        Step::Undo(step) => Outcome::Undone(Box::pin(changes::run(saver, step)).await?),
    })
}
