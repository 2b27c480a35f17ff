//! The lockout guard: a change that the login depends on is kept only if a new login then works.
//!
//! The timer looks at each area before the call, as each command ends, and when it reverts. It takes back only
//! the difference between the first two. Beside an unknown program, and in the firewall's rules, every
//! difference counts as the call's. The classifier's `login_areas/` lists what each area holds.

mod account;
mod proof;
mod timer;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{anyhow, bail};
use itertools::Itertools;
use ssh_mcp_classify::LoginArea;
use ssh_mcp_protocol::tools::undo::GuardResult;
use tokio::time::timeout;

use self::account::{Account, Ending, Finding};
use self::proof::Proof;
use self::timer::{Line, Timer, Word};
use super::StepError;
use crate::config::profiles::Profile;
use crate::config::settings::guard_time;
use crate::inspect::{HostAccess, HostError, TrialLogin};
use crate::plan::{LoginGuard, Step, WriteStep};
use crate::report::{Part, Report, State};

/// The timer is held back while the login is tried, so that must have an end.
const PROOF_TIME: Duration = Duration::from_secs(90);
/// For a command that would otherwise go on as a job.
const LONGEST_CHANGE: Duration = Duration::from_secs(3600);

const KEEP_CONNECTION: &str =
    "Tell the person now, and repair it while this connection is still open";
const NEW_PASSWORD: &str = "If that is because the login's own password was changed: the guard \
    tries the one in the profile. Have the person add a second profile for this host with the new \
    password and name it in guardProfile, or pass guard: false and have them update the profile";

/// Has each command run to its end, since only that can be judged, and tell the timer when it has.
pub fn prepare(access: &HostAccess, steps: &mut [Step], guard: Option<&LoginGuard>) {
    let Some(guard) = guard.filter(|guard| guard.is_armed()) else { return };
    // Only root can cut the connection, over which the daemon would tell the timer.
    let is_roots =
        guard.run_as.is_root() || access.host.known_facts().is_some_and(|facts| facts.uid == "0");
    for step in steps {
        let options = match step {
            Step::Exec(exec) => {
                if std::mem::take(&mut exec.goes_on_as_job) {
                    exec.timeout = exec.timeout.max(LONGEST_CHANGE);
                }
                &mut exec.options
            }
            Step::Write(WriteStep { validate: Some(validate), .. }) => &mut validate.options,
            _ => continue,
        };
        options.signals_guard = is_roots;
    }
}

/// Gives the report of `work`, with what the guard made of it.
pub async fn around(
    access: &HostAccess,
    guard: &LoginGuard,
    other_profile: Option<&Arc<Profile>>,
    work: impl Future<Output = Result<Report, StepError>>,
) -> Result<(Report, GuardResult), StepError> {
    // The connection that made the change may be the only way left to revert it.
    let _connection = access.connection().await?;
    let (report, result, note) = if guard.is_armed() {
        guarded(access, guard, other_profile, work).await?
    } else {
        let report = work.await?;
        (
            report,
            GuardResult::Unguarded,
            warning(access, guard, other_profile.unwrap_or(&access.profile)).await,
        )
    };
    access.record.set_guard(result.to_string());
    Ok((add_result(report, result, note), result))
}

/// A guard whose timer runs.
struct Armed {
    timer: Timer,
    line: Line,
    proof: Proof,
    /// The login that carries the line. It is apart from the work's, whose sessions may all be taken.
    _carrier: Option<TrialLogin>,
}

async fn arm(access: &HostAccess, guard: &LoginGuard) -> anyhow::Result<Armed> {
    let carrier = match access.log_in_afresh(&access.profile).await {
        Ok(trial) => Some(trial),
        // Another profile may be all that is still let in.
        Err(_) if guard.proven_by.is_some() => None,
        Err(error) => bail!("a new login fails already ({error})"),
    };
    let way = carrier.as_ref().map_or(access, |trial| &trial.access).uncancellable();
    let proof = Proof::before_change(&way, guard).await?;
    let timer = Timer::arm(access, guard, carrier.is_some()).await?;
    let line = timer.line_over(&way).await?;
    Ok(Armed { timer, line, proof, _carrier: carrier })
}

async fn guarded(
    access: &HostAccess,
    guard: &LoginGuard,
    other_profile: Option<&Arc<Profile>>,
    work: impl Future<Output = Result<Report, StepError>>,
) -> Result<(Report, GuardResult, Option<String>), StepError> {
    let turn = access.call.cancel.run_until_cancelled(access.host.lock_guarded_change()).await;
    let _turn = turn.ok_or(HostError::Cancelled)?;
    let Armed { timer, mut line, proof, _carrier } =
        arm(access, guard).await.map_err(|reason| {
            anyhow!(
                "nothing ran, because the lockout guard could not be armed: {reason:#}. \
             With guard: false the person is asked to approve it unguarded"
            )
        })?;

    let access = access.uncancellable();
    let worked = meanwhile(&mut line, work).await;
    line.let_settle().await;
    let profile = other_profile.unwrap_or(&access.profile);
    let trying = timeout(PROOF_TIME, prove(&access, profile, &proof, &timer));
    let trial = meanwhile(&mut line, trying).await;
    let trial = trial.unwrap_or_else(|_| Err(anyhow!("a new login took too long")));

    let has_worked = worked.as_ref().is_ok_and(|report| report.state == State::Done);
    let verdict = match &trial {
        Ok(_) if has_worked => Word::Keep,
        Ok(_) => Word::Hold,
        Err(_) => Word::Revert,
    };
    let mut account = line.give_verdict(verdict).await;
    let other_way = trial.as_ref().map_or(&access, |trial| &trial.access);
    if account.is_none()
        && let Ok(line) = timer.line_over(other_way).await
    {
        account = line.give_verdict(verdict).await;
    }
    let (result, note) = match account {
        Some(account) if account.ending == Ending::Kept => (GuardResult::Kept, kept(&account)),
        Some(account) => after_revert(&access, guard, &proof, &timer, trial.err(), &account).await,
        None => (GuardResult::Unknown, unconfirmed(&timer, trial.err())),
    };
    let report = match worked {
        Err(error) if result == GuardResult::Kept => return Err(error),
        Err(StepError::Stale(path)) => Report::error(format_args!("{path} was not as assumed")),
        Err(StepError::Failed(error)) => Report::error(format_args!("{error:#}")),
        Ok(report) => report,
    };
    Ok((report, result, Some(note)))
}

/// Holds the timer back until `work` is done.
async fn meanwhile<T>(line: &mut Line, work: impl Future<Output = T>) -> T {
    tokio::select! {
        done = work => done,
        never = line.keep_waiting() => match never {},
    }
}

async fn prove(
    access: &HostAccess,
    profile: &Arc<Profile>,
    proof: &Proof,
    timer: &Timer,
) -> anyhow::Result<TrialLogin> {
    let trial = proof.give(access, profile).await?;
    if profile.login.host != access.profile.login.host
        && timer.line_over(&trial.access).await.is_err()
    {
        bail!("{} leads to another host", profile.name);
    }
    Ok(trial)
}

fn kept(account: &Account) -> String {
    let commands = account.subjects(Finding::Untested);
    if commands.is_empty() {
        return "a new login works".to_owned();
    }
    let commands = commands.iter().map(|command| format!("`{command}`")).join(" and ");
    format!(
        "a new login works, but changed files count only after a reload, and are untested until \
         then. To test them run {commands}, which is guarded too"
    )
}

/// The host's word counts, since its timer may have decided first.
async fn after_revert(
    access: &HostAccess,
    guard: &LoginGuard,
    proof: &Proof,
    timer: &Timer,
    failure: Option<anyhow::Error>,
    account: &Account,
) -> (GuardResult, String) {
    let cause = match failure {
        Some(error) => format!("after the change {error:#}").trim_end_matches('.').to_owned(),
        None => "after the change the host could not be reached in time".to_owned(),
    };
    let (done, directory) = (account.revert_in_words(), &timer.directory);
    let again = proof.give(access, &access.profile).await;
    if again.is_ok() && guard.guards_any(&[LoginArea::Accounts]) {
        // A later step of the plan may have logged in with the rejected groups.
        access.host.close();
    }
    let logins = match &again {
        Ok(_) => "Logins work again".to_owned(),
        Err(error) => format!("It is STILL NOT RIGHT: {error:#}"),
    };
    if again.is_ok() && account.ending == Ending::Reverted {
        let mut note = format!(
            "{cause}, so the change went back. {done}. {logins}. Anything else that the call \
             changed stays. What was replaced is in {directory}/rejected"
        );
        if guard.work.sets_password {
            note += &format!(". {NEW_PASSWORD}");
        }
        return (GuardResult::Reverted, note);
    }
    let mut note = format!("{cause}, and it COULD NOT BE PUT BACK whole. {done}. {logins}");
    if account.ending == Ending::Failed {
        note += &format!(". The saved state is in {directory}");
    }
    if !account.last_words.is_empty() {
        note += &format!(". The host said: {}", account.last_words.trim_end_matches('.'));
    }
    (GuardResult::RevertFailed, format!("{note}. {KEEP_CONNECTION}"))
}

fn unconfirmed(timer: &Timer, failure: Option<anyhow::Error>) -> String {
    let cause = failure.map_or("a new login worked".to_owned(), |error| format!("{error:#}"));
    format!(
        "after the change {cause}, and the host has not confirmed what it did. Unless it heard to \
         keep the change, its timer starts to take it back within {} s. Then check with \
         ssh_monitor test, and read `outcome` and `report` in {}",
        guard_time().as_secs(),
        timer.directory
    )
}

async fn warning(
    access: &HostAccess,
    guard: &LoginGuard,
    profile: &Arc<Profile>,
) -> Option<String> {
    let fault = match access.log_in_afresh_unattended(profile).await? {
        Err(error) => format!("A NEW LOGIN NOW FAILS ({error})"),
        Ok(trial) => {
            // A login that sudo allows only a few commands would be refused the trial anyway.
            let can_try = guard.obstacle.is_none() && guard.guards_any(&[LoginArea::Sudo]);
            if !can_try {
                return None;
            }
            format!("SUDO NOW FAILS ({:#})", trial.try_sudo().await.err()?)
        }
    };
    Some(format!("{fault}, and nothing was put back. {KEEP_CONNECTION}"))
}

fn add_result(mut report: Report, result: GuardResult, note: Option<String>) -> Report {
    report = report.with_field("guard", &result);
    let Some(note) = note else { return report };
    let line = format!("guard: {result}: {note}.");
    match result {
        GuardResult::Kept | GuardResult::Unguarded => report.notes.push(line),
        GuardResult::Reverted | GuardResult::RevertFailed | GuardResult::Unknown => {
            let opening =
                Part::failure(format!("Error: {line}\n"), "Before that, the call itself gave:");
            report.parts.insert(0, opening);
            report.state = State::Error;
        }
    }
    report.with_field("guard_detail", &note)
}
