//! `ssh_service_status`.

use anyhow::ensure;
use async_trait::async_trait;
use itertools::Itertools;
use ssh_mcp_host::reading;
use ssh_mcp_protocol::tools::health::{ServiceResult, ServiceStatus, UnitOutcome};

use super::probe::{Cause, Gap, Measured, Readings};
use super::read::restarts::{self, Restarts};
use super::read::user_units::{self, Owner, Search};
use super::read::{journal, value};
use super::text::{Text, head, some_of};
use super::{plan_probes, run_probes};
use crate::inspect::{ReadScript, Reader};
use crate::plan::Step;
use crate::report::Report;
use crate::run::outcome::Outcome;
use crate::tools::Tool;

const PROBE_SECONDS: u64 = 15;
const DEFAULT_LOG_LINES: usize = 50;
const MAX_LOG_LINES: usize = 2000;
/// With the line that counts the rest, 40.
const STATUS_LINES: usize = 39;

#[async_trait]
impl Tool for ServiceStatus {
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step> {
        let unit = &self.unit;
        ensure!(
            (1..=255).contains(&unit.len())
                && unit
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"@._-:\\".contains(&byte)),
            "bad argument `unit`: give one unit's name, such as nginx or getty@tty1.service"
        );
        let lines = self.log_lines.unwrap_or(DEFAULT_LOG_LINES);
        ensure!(
            lines <= MAX_LOG_LINES,
            "bad argument `log_lines`: at most {MAX_LOG_LINES}; search a longer stretch with ssh_log_search"
        );
        let mut summary = format!("status of {unit}, with {lines} journal lines");
        if let Some(since) = self.since.as_ref().filter(|since| !since.is_empty()) {
            summary += &format!(" since {since:?}");
        }
        plan_probes(host, summary, "reads a unit's state and its journal", self.sudo).await
    }

    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report> {
        let host = outcome.into_reader()?;
        let readings = ask_manager(self, &host, "system").await?;
        let mut result = measure(&readings, self.unit.clone());
        if !matches!(result.outcome, UnitOutcome::Checked | UnitOutcome::NoUnit) {
            return Ok(answer(result));
        }
        let search = user_units::search(&readings);
        let system_state = result.active_state.clone();
        let owner = search.as_ref().ok().and_then(|search| search.choose(system_state.as_deref()));
        if let Some(owner) = owner {
            let readings = ask_manager(self, &host, &owner.uid.to_string()).await?;
            result = measure(&readings, self.unit.clone());
            if result.outcome == UnitOutcome::NoSystemd {
                // It answered a moment ago, so only this account's manager is out of reach.
                result.outcome = UnitOutcome::NoAnswer;
            }
            result.user = Some(owner.account.clone());
            if let Some(state) = system_state {
                result.same_name.push(format!("the system's ({state})"));
            }
        }
        record_search(&mut result, &search, owner, &readings);
        Ok(answer(result))
    }
}

/// `manager` is "system", or the uid of the account whose own manager is asked.
async fn ask_manager(
    call: &ServiceStatus,
    host: &Reader,
    manager: &str,
) -> anyhow::Result<Readings> {
    let script = ReadScript::new(reading::SERVICE)
        .set("deadline", PROBE_SECONDS)
        .set("manager", manager)
        .set("unit", &call.unit)
        .set("lines", call.log_lines.unwrap_or(DEFAULT_LOG_LINES))
        .set_optional("since", call.since.as_ref());
    run_probes(host, script, PROBE_SECONDS, "sudo").await
}

/// Names the user units that were not `chosen`, and the managers that could not be asked.
fn record_search(
    result: &mut ServiceResult,
    search: &Measured<Search>,
    chosen: Option<&Owner>,
    readings: &Readings,
) {
    let search = match search {
        Ok(search) => search,
        Err(gap) => return record_unasked(result, gap.to_string()),
    };
    for owner in &search.owners {
        if chosen.is_none_or(|chosen| chosen.uid != owner.uid) {
            result.same_name.push(format!("{}'s ({})", owner.account, owner.active_state));
        }
    }
    if !search.silent.is_empty() {
        let reason = format!("the user manager of {} did not answer", some_of(&search.silent));
        record_unasked(result, reason);
    } else if result.outcome == UnitOutcome::NoUnit && !readings.is_root() {
        let unasked = if search.has_asked_login {
            "other accounts' user units were not looked at"
        } else {
            "this login has no user manager running, and other accounts' were not asked"
        };
        result.findings.lacks("user", readings.forbidden(unasked));
    }
}

/// A unit is not called missing while a manager that may have it is silent.
fn record_unasked(result: &mut ServiceResult, reason: String) {
    if result.outcome == UnitOutcome::NoUnit {
        result.outcome = UnitOutcome::NoAnswer;
        result.findings.lacks("active_state", format!("the system has no such unit, and {reason}"));
    } else {
        result.findings.lacks("same_name", reason);
    }
}

/// Why the unit's state is not known.
struct Unchecked {
    outcome: UnitOutcome,
    gap: Gap,
}

impl Unchecked {
    /// Tells a host without systemd from one whose systemd did not answer.
    fn because_of(gap: Gap) -> Self {
        let reason = gap.to_string();
        let has_no_bus = reason.contains("connect to bus") || reason.contains("chroot");
        let outcome = if gap.cause == Cause::Absent || has_no_bus {
            UnitOutcome::NoSystemd
        } else {
            UnitOutcome::NoAnswer
        };
        Self { outcome, gap }
    }
}

/// The unit's properties, if systemd answered and knows it.
fn properties(readings: &Readings) -> Result<&str, Unchecked> {
    let reading = readings.finished("systemctl").map_err(Unchecked::because_of)?;
    let load_state = value(&reading.stdout, "LoadState", '=');
    let active_state = value(&reading.stdout, "ActiveState", '=');
    let (Some(load_state), Some(active_state)) = (load_state, active_state) else {
        return Err(Unchecked::because_of(readings.complaint("systemctl", reading)));
    };
    if user_units::is_missing(load_state, active_state) {
        let reason = "systemd knows no such unit; ssh_snapshot lists the services that run";
        let gap = Gap::new(Cause::Absent, reason);
        return Err(Unchecked { outcome: UnitOutcome::NoUnit, gap });
    }
    Ok(&reading.stdout)
}

fn outcome_meaning(outcome: UnitOutcome) -> &'static str {
    match outcome {
        UnitOutcome::Checked => "systemd reported the unit's state",
        UnitOutcome::NoSystemd => "no systemd to ask; the service may well be running",
        UnitOutcome::NoUnit => "no unit has this name, which is not the same as stopped",
        UnitOutcome::NoAnswer => "systemd could not be asked, so the state is unknown",
    }
}

fn measure(readings: &Readings, unit: String) -> ServiceResult {
    let mut result = ServiceResult { unit, ..ServiceResult::default() };
    match properties(readings) {
        Ok(properties) => {
            result.outcome = UnitOutcome::Checked;
            record_state(&mut result, properties, readings);
            record_failure(&mut result, properties, readings);
        }
        Err(Unchecked { outcome, gap }) => {
            result.outcome = outcome;
            result.findings.lacks("active_state", gap);
        }
    }
    result
}

fn record_state(result: &mut ServiceResult, properties: &str, readings: &Readings) {
    let property = |key| value(properties, key, '=');
    result.enabled = property("UnitFileState").map(Into::into);
    result.active_state = property("ActiveState").map(Into::into);
    result.sub_state = property("SubState").map(Into::into);
    result.restart = property("Restart").map(Into::into);
    result.restart_after = property("RestartUSec").map(Into::into);
    result.restarts = property("NRestarts").and_then(|count| count.parse().ok());
    result.status_head = result.findings.keep("status_head", status_head(readings));
    let log = result.findings.keep("recent_log", journal::lines(readings, "journal"));
    result.recent_log = log.map(|lines| lines.join("\n"));
}

/// The exit status of `systemctl status` gives the unit's state, so only a lack of output shows
/// that the command itself failed.
fn status_head(readings: &Readings) -> Result<String, Gap> {
    let reading = readings.finished("status")?;
    if reading.stdout.is_empty() {
        return Err(readings.complaint("status", reading));
    }
    Ok(head(&reading.stdout, STATUS_LINES))
}

/// Flags a unit that cannot be loaded, has failed or was restarted, and finds the lines that say why.
fn record_failure(result: &mut ServiceResult, properties: &str, readings: &Readings) {
    let property = |key| value(properties, key, '=');
    let unit = &result.unit;
    let flags = &mut result.findings.red_flags;
    if let Some(state @ ("bad-setting" | "error")) = property("LoadState") {
        flags.critical.push(format!("{unit} cannot be loaded ({state})"));
    }
    let cause = property("Result").unwrap_or("cause unknown");
    let restarts =
        restarts::host_time(properties).and_then(|now| Restarts::of_unit(properties, now));
    let mut lines = journal::lines(readings, "last-run");
    match (property("ActiveState"), property("SubState"), restarts) {
        (Some("failed"), ..) => flags.critical.push(format!("{unit} has failed ({cause})")),
        (_, Some("auto-restart" | "auto-restart-queued"), _) => {
            flags.critical.push(format!("{unit} ended ({cause}) and waits to restart"));
        }
        (Some("inactive"), ..) | (.., None) => return,
        (.., Some(restarts)) => {
            if restarts.is_loop() {
                flags.critical.push(format!("{unit} keeps restarting ({restarts})"));
            } else {
                flags.warning.push(format!("{unit} ended and was restarted ({restarts})"));
            }
            lines = lines.map(|lines| journal::before_last_restart(&lines).to_vec());
        }
    }
    let lines = lines.map(|lines| journal::last_run(&lines));
    result.failure_lines = Some(result.findings.keep("failure_lines", lines));
}

fn answer(mut result: ServiceResult) -> Report {
    let key = format!("outcome={}", result.outcome);
    result.legend.insert(key, outcome_meaning(result.outcome).into());
    let result = &result;
    let mut text = Text::new(title(result), &result.findings);
    let failure_lines = result.failure_lines.as_ref().and_then(Option::as_ref);
    if let Some(lines) = failure_lines {
        let is_up = result.active_state.as_deref() == Some("active");
        text.block(if is_up { "How its last run ended" } else { "Why it failed" }, lines);
    }
    if !result.same_name.is_empty() {
        text.line("Other units of this name", Some(some_of(&result.same_name)));
    }
    text.line("Restart", restart_summary(result));
    if let Some(status) = &result.status_head {
        text.block("Status", status.lines().map(str::trim_start));
    }
    if let Some(log) = &result.recent_log {
        match failure_lines {
            Some(shown) => {
                let others = log.lines().filter(|line| !shown.iter().any(|shown| shown == line));
                text.block("Other journal lines", others);
            }
            None => text.block("Journal", log.lines()),
        }
    }
    text.answer(result)
}

/// For example `nginx: active (running), enabled`.
fn title(result: &ServiceResult) -> String {
    let state = match (&result.active_state, &result.sub_state) {
        (Some(active_state), Some(sub_state)) => format!("{active_state} ({sub_state})"),
        _ => result.outcome.to_string(),
    };
    let name = match &result.user {
        Some(user) => format!("{} (user unit of {user})", result.unit),
        None => result.unit.clone(),
    };
    match &result.enabled {
        Some(enabled) => format!("{name}: {state}, {enabled}"),
        None => format!("{name}: {state}"),
    }
}

/// For example `on-failure, after 100ms, 3 so far`.
fn restart_summary(result: &ServiceResult) -> Option<String> {
    let mut parts = vec![result.restart.clone()?];
    if let Some(delay) = &result.restart_after {
        parts.push(format!("after {delay}"));
    }
    if let Some(count) = result.restarts {
        parts.push(format!("{count} so far"));
    }
    Some(parts.into_iter().join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_unit_is_called_inactive_only_if_systemd_knows_it() {
        use UnitOutcome::*;
        for (status, stdout, stderr, outcome, state) in [
            (0, "LoadState=loaded\nActiveState=inactive\n", "", Checked, Some("inactive")),
            (0, "LoadState=not-found\nActiveState=inactive\n", "", NoUnit, None),
            (0, "LoadState=not-found\nActiveState=failed\n", "", Checked, Some("failed")),
            (127, "", "systemd does not run on this host", NoSystemd, None),
            (1, "", "Failed to connect to bus: No such file or directory", NoSystemd, None),
            (0, "", "Running in chroot, ignoring command 'show'", NoSystemd, None),
            (1, "", "Failed to get properties: Connection timed out", NoAnswer, None),
        ] {
            let result =
                measure(&Readings::sample(&[("systemctl", status, stdout, stderr)]), "a".into());
            assert_eq!(
                (result.outcome, result.active_state.as_deref()),
                (outcome, state),
                "{stdout}{stderr}"
            );
        }
    }
}
