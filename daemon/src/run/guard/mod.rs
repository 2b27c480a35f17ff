//! The lockout guard: a change that the login depends on is kept only if a new login then works.

mod timer;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{anyhow, ensure};
use itertools::Itertools;
use ssh_mcp_classify::LoginArea;
use ssh_mcp_protocol::tools::undo::GuardResult;
use tokio::time::timeout;

use self::timer::{Timer, TimerOrder, TimerOutcome};
use super::StepError;
use crate::config::profiles::Profile;
use crate::inspect::{HostAccess, HostError, TrialLogin};
use crate::plan::LoginGuard;
use crate::report::{Part, Report, State};

/// The timer is held back while the login is tried, so that must have an end.
const PROOF_TIME: Duration = Duration::from_secs(90);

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

async fn guarded(
    access: &HostAccess,
    guard: &LoginGuard,
    other_profile: Option<&Arc<Profile>>,
    work: impl Future<Output = Result<Report, StepError>>,
) -> Result<(Report, GuardResult, Option<String>), StepError> {
    let not_armed = |reason: anyhow::Error| {
        anyhow!(
            "nothing ran, because the lockout guard could not be armed: {reason:#}. \
             With guard: false the person is asked to approve it unguarded"
        )
    };
    let turn = access.call.cancel.run_until_cancelled(access.host.lock_guarded_change()).await;
    let _turn = turn.ok_or(HostError::Cancelled)?;
    // Another profile may be meant for a port that only the change opens.
    if other_profile.is_none() {
        let trial = access.log_in_afresh(&access.profile).await;
        trial.map_err(|error| not_armed(anyhow!("a new login fails already ({error})")))?;
    }
    let timer = Timer::arm(access, guard).await.map_err(not_armed)?;

    let access = access.uncancellable();
    let change_and_try = async {
        let worked = work.await;
        let proof = timeout(
            PROOF_TIME,
            prove_login(&access, guard, other_profile.unwrap_or(&access.profile), &timer),
        )
        .await;
        (worked, proof.unwrap_or_else(|_| Err(anyhow!("it took too long"))))
    };
    let (worked, trial) = tokio::select! {
        both = change_and_try => both,
        never = timer.keep_waiting(&access) => match never {},
    };
    let has_worked = worked.as_ref().is_ok_and(|report| report.state == State::Done);
    let to_keep = if has_worked { TimerOrder::Keep } else { TimerOrder::Hold };
    let outcome = match &trial {
        Ok(trial) => timer.tell(to_keep, &[&access, &trial.access]).await,
        Err(_) => timer.tell(TimerOrder::Revert, &[&access]).await,
    };
    let (result, note) = conclude(&access, guard, &timer, trial.err(), outcome).await;
    let report = match worked {
        Err(error) if result == GuardResult::Kept => return Err(error),
        Err(StepError::Stale(path)) => Report::error(format_args!("{path} was not as assumed")),
        Err(StepError::Failed(error)) => Report::error(format_args!("{error:#}")),
        Ok(report) => report,
    };
    Ok((report, result, Some(note)))
}

async fn prove_login(
    access: &HostAccess,
    guard: &LoginGuard,
    profile: &Arc<Profile>,
    timer: &Timer,
) -> anyhow::Result<TrialLogin> {
    let trial = access.log_in_afresh(profile).await?;
    let is_same_host =
        profile.login.host == access.profile.login.host || timer.is_seen_by(&trial.access).await;
    ensure!(is_same_host, "{} leads to another host", profile.name);
    if tries_sudo(guard) {
        trial
            .try_sudo()
            .await
            .map_err(|error| error.context("the login works, but sudo does not"))?;
    }
    Ok(trial)
}

fn tries_sudo(guard: &LoginGuard) -> bool {
    guard.run_as.is_root()
        && guard.areas().any(|area| matches!(area, LoginArea::Sudo | LoginArea::Accounts))
}

/// The host's word counts, since its timer may have decided first.
async fn conclude(
    access: &HostAccess,
    guard: &LoginGuard,
    timer: &Timer,
    failure: Option<anyhow::Error>,
    outcome: Option<TimerOutcome>,
) -> (GuardResult, String) {
    let areas = guard.areas().map(area_in_words).join(" and ");
    let cause = match &failure {
        Some(error) => format!("after the change a new login failed ({error:#})"),
        None => "after the change the host could not be reached in time".to_owned(),
    };
    let seconds = timer.seconds();
    match outcome {
        Some(TimerOutcome::Kept) if guard.changes.iter().any(|change| change.awaits_reload) => (
            GuardResult::Kept,
            "a new login works, but the change counts only after a reload, which is guarded too"
                .to_owned(),
        ),
        Some(TimerOutcome::Kept) => (GuardResult::Kept, "a new login works".to_owned()),
        Some(TimerOutcome::Reverted) => match access.log_in_afresh(&access.profile).await {
            Ok(_) => (
                GuardResult::Reverted,
                format!(
                    "{cause}, so {areas} went back to the last state that worked, and logins work again. \
                     Anything else that the call changed stays. The rejected files are in {}",
                    timer.rejected_files()
                ),
            ),
            Err(error) => (
                GuardResult::RevertFailed,
                format!(
                    "{cause}. The saved state of {areas} was put back, but a new login STILL FAILS ({error}). {KEEP_CONNECTION}"
                ),
            ),
        },
        Some(TimerOutcome::Failed(words)) => (
            GuardResult::RevertFailed,
            format!(
                "{cause}, and {areas} COULD NOT BE PUT BACK whole ({words}). {KEEP_CONNECTION}"
            ),
        ),
        None => (
            GuardResult::Unknown,
            format!(
                "{}, and the host has not confirmed what it did. Unless it heard to keep the change, it puts {areas} \
                 back by itself within {seconds} s. Then check with ssh_monitor test",
                if failure.is_some() { &cause } else { "a new login worked" }
            ),
        ),
    }
}

const KEEP_CONNECTION: &str =
    "Tell the person now, and repair it while this connection is still open";

async fn warning(
    access: &HostAccess,
    guard: &LoginGuard,
    profile: &Arc<Profile>,
) -> Option<String> {
    let fault = match access.log_in_afresh_unattended(profile).await? {
        Err(error) => format!("A NEW LOGIN NOW FAILS ({error})"),
        Ok(trial) => {
            // A login that sudo allows only a few commands would be refused the trial anyway.
            let can_try = guard.obstacle.is_none() && guard.areas().contains(&LoginArea::Sudo);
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

fn area_in_words(area: LoginArea) -> &'static str {
    match area {
        LoginArea::Sshd => "sshd's settings",
        LoginArea::Keys => "the login's ~/.ssh",
        LoginArea::Accounts => "the accounts and PAM",
        LoginArea::Sudo => "the sudoers files",
        LoginArea::Firewall => "the firewall",
        LoginArea::Network => "the network",
    }
}
