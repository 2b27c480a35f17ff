//! What runs and what failed, from systemd or OpenRC.

use jiff::civil::Time;
use ssh_mcp_protocol::tools::health::{Findings, Named};
use ssh_mcp_protocol::wording::some_of;

use crate::probe::{Cause, Gap, Measured, Readings};
use crate::restarts::{self, Restarts};
use crate::value;

// The values of `status` in a result.
pub const RUNNING: &str = "active";
const FAILED: &str = "failed";
const RESTARTING: &str = "restarting";

/// Lists the system's running services and its failed units of any type, and flags those that
/// failed or were restarted.
pub fn check(readings: &Readings, field: &str, findings: &mut Findings) -> Option<Vec<Named>> {
    check_manager(readings, "services", field, "units", findings)
}

/// The same for the login's own manager, if it has one running.
pub fn check_login(readings: &Readings, findings: &mut Findings) -> Option<Vec<Named>> {
    if readings.finished("user-services").is_err_and(|gap| gap.cause == Cause::Absent) {
        return None;
    }
    check_manager(readings, "user-services", "user_services", "user units", findings)
}

/// `noun` is what the flags call this manager's units.
fn check_manager(
    readings: &Readings,
    probe: &str,
    field: &str,
    noun: &str,
    findings: &mut Findings,
) -> Option<Vec<Named>> {
    let mut units = findings.keep(field, units(readings, probe))?;
    let failed = names(&units, |status| status == FAILED);
    let mut waiting = names(&units, |status| status == RESTARTING);
    let mut looping = Vec::new();
    let mut restarted = Vec::new();
    let found = findings.keep(&format!("{field}.restarts"), recent_restarts(readings, probe));
    for (name, restarts) in found.unwrap_or_default() {
        if failed.iter().any(|other| other == name) {
            continue;
        }
        let entry = format!("{name} ({restarts})");
        if !restarts.is_loop() {
            restarted.push(entry);
            continue;
        }
        looping.push(entry);
        waiting.retain(|other| other != name);
        // One that never gets as far as running is not in the list yet.
        match units.iter_mut().find(|unit| unit.name == name) {
            Some(unit) => unit.status = RESTARTING.into(),
            None => units.push(named(name, RESTARTING)),
        }
    }
    for (flag, names) in [
        (format!("failed {noun}"), failed),
        (format!("{noun} waiting to restart"), waiting),
        (format!("{noun} that keep restarting"), looping),
        (format!("{noun} that ended and were restarted"), restarted),
    ] {
        if !names.is_empty() {
            findings.red_flags.warning.push(format!("{flag}: {}", some_of(&names)));
        }
    }
    Some(units)
}

fn recent_restarts<'a>(readings: &'a Readings, probe: &str) -> Measured<Vec<(&'a str, Restarts)>> {
    if let Some(list) = readings.stdout(probe)?.strip_prefix("openrc\n") {
        return Ok(list.lines().filter_map(openrc_restarts).collect());
    }
    let text = readings.stdout(&format!("{probe}-restarts"))?;
    let now = restarts::host_time(text).ok_or_else(|| Gap::unclear("date"))?;
    if value(text, "Id", '=').is_some() && value(text, "NRestarts", '=').is_none() {
        return Err(Gap::new(Cause::Absent, "systemd counts restarts only since version 235"));
    }
    let restarts = |unit| {
        let name = value(unit, "Id", '=')?.strip_suffix(".service")?;
        Some((name, Restarts::of_unit(unit, now)?))
    };
    Ok(text.split("\n\n").filter_map(restarts).collect())
}

/// A supervised service is listed as `app [ started 00:00:05 (3) ]`, with its uptime and restarts.
fn openrc_restarts(line: &str) -> Option<(&str, Restarts)> {
    let words: Vec<&str> = line.split_whitespace().collect();
    let [name, "[", "started", uptime, count, "]"] = words[..] else { return None };
    let uptime = uptime.parse::<Time>().ok()?.duration_since(Time::MIN);
    let count = count.trim_matches(['(', ')']).parse().ok()?;
    Some((name, Restarts::recent(count, uptime.as_secs())?))
}

/// The names of the units whose status `wanted` accepts.
pub fn names(units: &[Named], wanted: impl Fn(&str) -> bool) -> Vec<String> {
    units.iter().filter(|unit| wanted(&unit.status)).map(|unit| unit.name.clone()).collect()
}

fn units(readings: &Readings, probe: &str) -> Measured<Vec<Named>> {
    let mut lines = readings.stdout(probe)?.lines();
    // The probe first prints which service manager it asked.
    let units: Vec<Named> = match lines.next() {
        Some("openrc") => lines.filter_map(parse_openrc).collect(),
        _ => lines.filter_map(parse_systemd).collect(),
    };
    // In a chroot systemctl ignores the request, says so on stderr and still succeeds.
    let reading = readings.finished(probe)?;
    if units.is_empty() && !reading.stderr.is_empty() {
        return Err(readings.complaint(probe, reading));
    }
    Ok(units)
}

fn parse_systemd(line: &str) -> Option<Named> {
    // Older versions mark a failed unit with a bullet even under --plain.
    let words: Vec<&str> = line.trim_start_matches(['*', '●', ' ']).split_whitespace().collect();
    let [unit, _load_state, active_state, sub_state, ..] = words[..] else { return None };
    let service = unit.strip_suffix(".service");
    if active_state == "failed" {
        return Some(named(service.unwrap_or(unit), FAILED));
    }
    match sub_state {
        "auto-restart" | "auto-restart-queued" => Some(named(service?, RESTARTING)),
        "running" => Some(named(service?, RUNNING)),
        _ => None,
    }
}

fn parse_openrc(line: &str) -> Option<Named> {
    let (name, state) = line.split_once('[')?;
    match state.split_whitespace().next()? {
        "started" => Some(named(name.trim(), RUNNING)),
        "crashed" | "failed" | "unsupervised" => Some(named(name.trim(), FAILED)),
        _ => None,
    }
}

fn named(name: &str, status: &str) -> Named {
    Named { name: name.into(), status: status.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn running_and_failed_units_are_told_apart() {
        let systemd = "systemd\ncron.service loaded active running Regular jobs\n\
                       * app.service loaded failed failed App\ndata.mount loaded failed failed /data\n\
                       loop.service loaded activating auto-restart Loop\n\
                       init.scope loaded active running Manager\n";
        let openrc = "openrc\n sshd   [  started  ]\n nginx   [  crashed  ]\n ntpd   [  stopped  ]\n \
                      app   [  started 01:02:03 (0) ]\n";
        for (text, running, warnings) in [
            (systemd, "cron", "failed units: app, data.mount; units waiting to restart: loop"),
            (openrc, "sshd app", "failed units: nginx"),
        ] {
            let readings = Readings::sample(&[("services", 0, text, "")]);
            let mut findings = Findings::default();
            let units = check(&readings, "services", &mut findings).unwrap();
            assert_eq!(names(&units, |status| status == RUNNING).join(" "), running);
            assert_eq!(findings.red_flags.warning.join("; "), warnings);
        }
    }

    #[test]
    fn a_unit_between_two_crashes_is_not_listed_as_running() {
        let list =
            "systemd\napp.service loaded active running A\nonce.service loaded active running B\n";
        let shown = |name, count| {
            format!(
                "NRestarts={count}\nId={name}.service\nInactiveExitTimestamp=Thu 1970-01-01 00:01:00 UTC\n"
            )
        };
        let restarts =
            format!("Now=63\n{}\n{}\n{}", shown("app", 7), shown("once", 1), shown("early", 2));
        for (list, restarts, running, warnings, unavailable) in [
            (
                list,
                restarts.as_str(),
                "once",
                "units that keep restarting: app (7 restarts, the last 3 s ago), early (2 restarts, the last 3 s ago); \
              units that ended and were restarted: once (1 restart, the last 3 s ago)",
                "",
            ),
            (list, "Now=63\nId=app.service\n", "app once", "", "services.restarts"),
            (
                "openrc\n app   [  started 00:00:04 (9) ]\n",
                "",
                "",
                "units that keep restarting: app (9 restarts, the last 4 s ago)",
                "",
            ),
        ] {
            let readings = Readings::sample(&[
                ("services", 0, list, ""),
                ("services-restarts", 0, restarts, ""),
            ]);
            let mut findings = Findings::default();
            let units = check(&readings, "services", &mut findings).unwrap();
            assert_eq!(names(&units, |status| status == RUNNING).join(" "), running);
            assert_eq!(findings.red_flags.warning.join("; "), warnings);
            assert_eq!(findings.unavailable.concat(), unavailable);
        }
    }

    #[test]
    fn a_systemctl_that_does_not_answer_is_not_an_empty_list() {
        for (status, said) in
            [(0, "Running in chroot, ignoring command"), (1, "Failed to connect to bus")]
        {
            let gap =
                units(&Readings::sample(&[("services", status, "systemd\n", said)]), "services");
            assert_eq!(gap.unwrap_err().to_string(), said);
        }
    }
}
