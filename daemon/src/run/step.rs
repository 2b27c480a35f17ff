//! Handing one step to its executor.

use ssh_mcp_classify::Class;
use tokio::time::Instant;

use super::changes::Saver;
use super::outcome::{Outcome, StepError};
use super::{changes, download, dry, exec, jobs, terminal, tunnel, write};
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
    saver.note_shortfall(step.beyond_undo());
    let runs_change = step.commands().iter().any(|command| command.verdict.class() > Class::Read);
    if runs_change || matches!(step, Step::Terminal(TerminalStep::Send { .. })) {
        access.memory(|memory| memory.last_change = Some(Instant::now()));
    }
    Ok(match step {
        Step::Read(read) => Outcome::Read(access.reader(read.run_as)),
        Step::Exec(step) => {
            Outcome::Exec(exec::run(&access, step, &confinement, saver, extra_output_bytes).await)
        }
        Step::StartJob(step) => {
            exec::remember_commands(&access, std::slice::from_ref(&step.command));
            Outcome::JobStarted(jobs::start(&access, &step, &confinement).await?)
        }
        Step::SignalJob(step) => Outcome::JobSignalled(jobs::signal(&access, &step).await?),
        Step::Write(step) => write::run(&access, step, &confinement, saver).await?,
        Step::Download(step) => Outcome::Files(download::run(&access, &step).await?),
        Step::Tunnel(step) => Outcome::Tunnels(tunnel::run(&access, step).await?),
        Step::DryRun(step) => Outcome::Answered(Box::pin(dry::run(&access, *step)).await),
        Step::Terminal(step) => {
            let terminal = Box::pin(terminal::run(&access, step, &confinement)).await?;
            Outcome::Terminal(terminal, access.reader(RunAs::Login))
        }
        Step::Undo(step) => Outcome::Undone(changes::run(saver, step).await?),
    })
}
