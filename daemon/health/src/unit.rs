//! The state of one systemd unit, and why it failed.

use ssh_mcp_protocol::tools::health::{ServiceResult, UnitOutcome};
use ssh_mcp_protocol::wording::some_of;

use crate::probe::{Cause, Gap, Measured, Readings};
use crate::restarts::{self, Restarts};
use crate::user_units::{self, Owner, Search};
use crate::{head, journal, value};

/// With the line that counts the rest, 40.
const STATUS_LINES: usize = 39;

pub fn measure(readings: &Readings, unit: String) -> ServiceResult {
    let mut result = ServiceResult { unit, ..ServiceResult::default() };
    match properties(readings) {
        Ok(properties) => {
            result.outcome = UnitOutcome::Checked;
            record_state(&mut result, properties, readings);
            record_failure(&mut result, properties, readings);
        }
        Err((outcome, gap)) => {
            result.outcome = outcome;
            result.findings.lacks("active_state", gap);
        }
    }
    result
}

/// The unit's properties, if systemd answered and knows it.
fn properties(readings: &Readings) -> Result<&str, (UnitOutcome, Gap)> {
    let reading = readings.finished("systemctl").map_err(|gap| match gap.cause {
        Cause::Absent => (UnitOutcome::NoSystemd, gap),
        _ => (UnitOutcome::NoAnswer, gap),
    })?;
    let load_state = value(&reading.stdout, "LoadState", '=');
    let active_state = value(&reading.stdout, "ActiveState", '=');
    let (Some(load_state), Some(active_state)) = (load_state, active_state) else {
        let said = &reading.stderr;
        let has_no_bus = said.contains("connect to bus") || said.contains("chroot");
        let outcome = if has_no_bus { UnitOutcome::NoSystemd } else { UnitOutcome::NoAnswer };
        return Err((outcome, readings.complaint("systemctl", reading)));
    };
    if user_units::is_missing(load_state, active_state) {
        let reason = "systemd knows no such unit; ssh_snapshot lists the services that run";
        return Err((UnitOutcome::NoUnit, Gap::new(Cause::Absent, reason)));
    }
    Ok(&reading.stdout)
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

/// Names the user units that were not `chosen`, and the managers that could not be asked.
pub fn record_search(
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
