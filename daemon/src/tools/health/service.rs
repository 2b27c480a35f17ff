//! `ssh_service_status`.

use anyhow::ensure;
use async_trait::async_trait;
use ssh_mcp_health::probe::Readings;
use ssh_mcp_health::unit::{measure, record_search};
use ssh_mcp_health::user_units;
use ssh_mcp_host::reading;
use ssh_mcp_protocol::tools::health::{ServiceResult, ServiceStatus, UnitOutcome};
use ssh_mcp_protocol::wording::some_of;

use super::text::Text;
use super::{plan_probes, run_probes};
use crate::inspect::{ReadScript, Reader};
use crate::plan::Step;
use crate::report::Report;
use crate::run::outcome::Outcome;
use crate::tools::Tool;

const PROBE_SECONDS: u64 = 15;
const DEFAULT_LOG_LINES: usize = 50;
const MAX_LOG_LINES: usize = 2000;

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

fn outcome_meaning(outcome: UnitOutcome) -> &'static str {
    match outcome {
        UnitOutcome::Checked => "systemd reported the unit's state",
        UnitOutcome::NoSystemd => "no systemd to ask; the service may well be running",
        UnitOutcome::NoUnit => "no unit has this name, which is not the same as stopped",
        UnitOutcome::NoAnswer => "systemd could not be asked, so the state is unknown",
    }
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
    Some(parts.join(", "))
}
