//! Starting a command as a job. Expired jobs are removed on the way.

use anyhow::Context;
use ssh_mcp_host::changing;
use ssh_mcp_protocol::tools::jobs::{Job, JobState};

use crate::gate::Confinement;
use crate::inspect::HostAccess;
use crate::inspect::jobs::{Mark, ROOT_PREFIX, show_in_window, with_places};
use crate::plan::{RunAs, StartJobStep};
use crate::run::changes::{HeldBack, Saver};
use crate::run::outcome::StartedJob;
use crate::run::{ChangeScript, StepError, other_user};
use crate::ssh::{Elevator, Facts, Output};
use crate::support::quote::{quote, quote_all};
use crate::support::wording::headline;

pub async fn start(
    access: &HostAccess,
    step: &StartJobStep,
    confinement: &Confinement,
    saver: &Saver,
) -> Result<StartedJob, StepError> {
    let run_as = step.options.run_as;
    let checkpoints = saver.checkpoints_for(&step.command, run_as);
    checkpoints.keep().await.map_err(HeldBack::into_error)?;
    Ok(launch(access, step, confinement, checkpoints.sealing_text(run_as)).await?)
}

async fn launch(
    access: &HostAccess,
    step: &StartJobStep,
    confinement: &Confinement,
    after: Option<String>,
) -> anyhow::Result<StartedJob> {
    let run_as = step.options.run_as;
    let facts = access.facts().await?;
    let (id, root_place) = match run_as {
        RunAs::Login => (new_id()?, None),
        RunAs::Root => {
            (format!("{ROOT_PREFIX}{}", new_id()?), Some(prepare_for_root(access, &facts).await?))
        }
    };
    let script = with_places(ChangeScript::new(changing::JOB_START), &facts)
        .set_optional("root_place", root_place)
        .set_optional("after", after)
        .set("id", &id)
        .set("home", &facts.home)
        .set("shell", facts.shell())
        .set("text", shell_text(step))
        .set_optional("input", step.options.stdin.as_ref())
        .set_optional("confiner", confinement.applies_to(0).then_some("setpriv --no-new-privs"));
    let output = run_to_end(access, &script, run_as)
        .await
        .with_context(|| format!("job {id} was not seen to start"))?;
    let not_started = || output.failure().context("no job was started");
    let started = output.find(Mark::Started).ok_or_else(not_started)?;
    let pid = started.word(0).ok_or_else(not_started)?;
    if !step.command.verdict.privileged() && facts.elevator != Elevator::AlreadyRoot {
        access.memory(|memory| memory.own_jobs.insert(id.clone()));
    }
    let job = Job {
        id: id.clone(),
        state: JobState::Running,
        started_at: started.word(1),
        command: Some(headline(&step.command.text, 200)),
        ..Job::default()
    };
    show_in_window(access, &job);
    access.record.set_job(&id);
    Ok(StartedJob { id, pid, may_die_at_logout: output.find(Mark::DiesAtLogout).is_some() })
}

/// Makes the jobs folder as the login, so that root does not come to own it. Gives its path.
async fn prepare_for_root(access: &HostAccess, facts: &Facts) -> anyhow::Result<String> {
    let script = with_places(ChangeScript::new(changing::JOB_PLACE), facts);
    let output = access.run(&script, RunAs::Login).await?;
    let place =
        output.find(Mark::Place).ok_or_else(|| output.failure().context("no job was started"))?;
    Ok(place.text().into_owned())
}

fn shell_text(step: &StartJobStep) -> String {
    if let Some(user) = &step.options.user {
        // A list of jobs shows the start of this text.
        let label = quote(&format!("as {user}: {}", headline(&step.command.text, 200)));
        let words = other_user::in_shell(user, &step.command.text, &step.options);
        return format!(": {label}\n{}", quote_all(&words));
    }
    let mut text = String::new();
    if let Some(cwd) = &step.options.cwd {
        text += &format!("cd {} || exit 1; ", quote(cwd));
    }
    if step.options.env.is_empty() {
        text + &step.command.text
    } else {
        text + &step.options.invocation(&step.command.text)
    }
}

/// A start that was killed halfway could leave a job running that nobody knows of.
async fn run_to_end(
    access: &HostAccess,
    script: &ChangeScript,
    run_as: RunAs,
) -> anyhow::Result<Output> {
    let mut process = access.start(script, run_as).await?;
    process.ignore_cancellation();
    let output = process.output(script.max_output_bytes).await;
    Ok(output.inspect_err(|halt| access.record_halt(*halt))?)
}

/// The time in base 36, so that ids sort by age, and eight random hex digits.
pub(super) fn new_id() -> anyhow::Result<String> {
    let milliseconds = jiff::Timestamp::now().as_millisecond();
    let digit = |place: u32| char::from_digit((milliseconds / 36_i64.pow(place) % 36) as u32, 36);
    let time: String = (0..10).rev().filter_map(digit).skip_while(|&digit| digit == '0').collect();
    Ok(format!("{time}-{:08x}", getrandom::u32()?))
}
