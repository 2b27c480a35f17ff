//! `ssh_monitor`. It runs nothing of the caller's, so it needs no approval.

use std::fmt::Write;
use std::time::{Duration, Instant};

use itertools::Itertools;
use serde_json::{Value, json};
use ssh_mcp_protocol::status::HostState;
use ssh_mcp_protocol::tools::monitor::{Action, Broken, Monitor, MonitorResult, State, Stats};

use crate::config::profiles::ProfileSet;
use crate::inspect::HostAccess;
use crate::plan::ExecOptions;
use crate::report::Report;
use crate::server::context::CallContext;
use crate::ssh::{self, Command, Halt, HostError};

const PROBE_TIME: Duration = Duration::from_secs(10);

pub async fn monitor(
    context: &CallContext<'_>,
    call: Monitor,
    set: &ProfileSet,
) -> anyhow::Result<Report> {
    context.record.set_summary(&call.action.to_string());
    let profile = || set.get(call.profile.as_deref());
    Ok(match call.action {
        Action::List => list(call.action, set),
        Action::Reload => {
            list(call.action, &*context.daemon.reload_profiles(&context.call.session).await)
        }
        Action::Test => {
            let access = context.agreed_access(profile()?, set).await?;
            let answer = test(&access).await?;
            context.note_contact(&access);
            answer
        }
        Action::Stats => stats(&context.access(profile()?, set)).await,
        Action::Close => close(context, &context.access(profile()?, set)),
    })
}

/// Lets go of the connection, without cutting a call or a tunnel that uses it.
pub(super) fn close(context: &CallContext<'_>, access: &HostAccess) -> Report {
    let name = &access.profile.name;
    let had_containers = context.daemon.gate.hosts.close_containers_of(&access.profile.login);
    let was_open = access.host.close() || had_containers;
    let outcome = if access.host.is_closing() {
        format!(
            "The connection of {name} closes once the calls and tunnels that use it have ended; new calls log in afresh"
        )
    } else if was_open {
        format!("Closed the connection of {name}")
    } else {
        format!("No connection was open for {name}")
    };
    let others =
        context.daemon.gate.hosts.statuses().into_iter().flat_map(|host| host.profiles).join(", ");
    let detail =
        format!("{outcome}. Still open: {}.", if others.is_empty() { "none" } else { &others });
    Report::new(&detail)
        .with_fields(&MonitorResult { detail: Some(detail), ..result_for(Action::Close, access) })
}

fn list(action: Action, set: &ProfileSet) -> Report {
    if let Some(fault) = &set.fault {
        return Report::error(fault);
    }
    let mut text = format!(
        "{} {}:\n",
        if action == Action::Reload { "Reloaded" } else { "Profiles in" },
        set.path.display()
    );
    for profile in &set.profiles {
        let tags: String = profile.tags.iter().map(|tag| format!(" @{tag}")).collect();
        let _ = writeln!(text, "  {}{tags}", profile.label());
    }
    for Broken { name, reason } in &set.broken {
        let _ = writeln!(text, "  {name} is broken: {reason}");
    }
    let choices = set.profiles.is_empty().then(|| set.choices());
    let detail = choices
        .into_iter()
        .chain(set.unread_includes.clone())
        .reduce(|one, other| one + "\n" + &other);
    text.extend(detail.clone());
    let result = MonitorResult {
        action,
        profiles: Some(set.names()),
        broken: Some(set.broken.clone()),
        detail,
        ..MonitorResult::default()
    };
    Report::new(text).with_fields(&result)
}

/// The `ssh://profiles/current` resource. Null is what the ssh config decides.
pub fn resource(set: &ProfileSet) -> String {
    let profiles = set.profiles.iter().map(|profile| {
        let login = &profile.login;
        let auth = match (&login.key, &login.password) {
            (Some(_), _) => "key",
            (None, Some(_)) => "password",
            (None, None) => "ssh-config",
        };
        json!({"name": profile.name, "host": login.host, "port": login.port.or(set.usual_port), "username": login.user, "auth": auth, "tags": profile.tags})
    });
    let broken =
        set.broken.iter().map(|Broken { name, reason }| json!({"name": name, "problem": reason}));
    let listing = json!({"profiles": Value::from_iter(profiles), "broken": Value::from_iter(broken), "problem": set.fault});
    format!("{listing:#}")
}

fn result_for(action: Action, access: &HostAccess) -> MonitorResult {
    MonitorResult { action, profile: Some(access.profile.name.clone()), ..MonitorResult::default() }
}

/// Runs `true`. A master can outlive its link, so only a command that comes back proves anything.
async fn probe(access: &HostAccess) -> Result<Result<i32, Halt>, HostError> {
    let command = [Command { text: "true".into(), is_read: true, ..Command::default() }];
    let connection = access.connection().await?;
    let ran = connection.run_next(&command, &ExecOptions::default(), PROBE_TIME).await?;
    ran.first().map(|ran| ran.end).ok_or(HostError::Cancelled)
}

/// Gives the state and a sentence about it, and fills in the figures of `result`.
async fn measure(
    access: &HostAccess,
    result: &mut MonitorResult,
) -> Result<(State, String), HostError> {
    // What a login may run is fixed when it logs in, so only a new one shows whether that changed.
    let is_limited = access.host.status().is_some_and(|status| status.state == HostState::Limited);
    if is_limited && !access.profile.login.is_raw() {
        access.host.close();
    }
    let is_posix = match access.facts_if_posix().await {
        Ok(facts) => facts.is_some(),
        Err(HostError::Rejected(reason)) => return Ok((State::Rejected, reason)),
        Err(HostError::NoRoute(reason)) => return Ok((State::NoRoute, reason)),
        Err(error) => return Err(error),
    };
    let started = Instant::now();
    let mut end = probe(access).await;
    if matches!(end, Err(HostError::LinkLost) | Ok(Err(Halt::LinkLost))) {
        // Like any read, it is tried once more on a new login.
        end = probe(access).await;
    }
    let milliseconds = (started.elapsed().as_secs_f64() * 1e4).round() / 10.0;
    let login = &access.profile.login;
    let reason = match end {
        Ok(end) if !is_posix => {
            result.latency_ms = end.is_ok().then_some(milliseconds);
            result.exit_code = end.ok();
            return Ok((
                State::Limited,
                format!("logged in to {login}, which offers no POSIX shell"),
            ));
        }
        Ok(Ok(_)) => {
            result.latency_ms = Some(milliseconds);
            return Ok((State::Ready, format!("{login} ran a command in {milliseconds} ms")));
        }
        Err(HostError::Busy) => return Err(HostError::Busy),
        Err(HostError::Rejected(reason)) => return Ok((State::Rejected, reason)),
        Ok(Err(halt)) => halt.to_string(),
        Err(error) => error.to_string(),
    };
    access.host.close();
    Ok((State::NoRoute, format!("{login} stopped answering: {reason}")))
}

async fn test(access: &HostAccess) -> anyhow::Result<Report> {
    let mut result = result_for(Action::Test, access);
    let was_open = access.host.has_shell() && access.profile.login.local_home.is_none();
    let (mut state, mut detail) = measure(access, &mut result).await?;
    if was_open && state == State::Ready {
        match access.log_in_afresh_unattended(&access.profile).await {
            Some(Ok(_)) => detail += ", and a new login works",
            None => {
                detail += " on the open connection; a new login needs the person, and was not tried"
            }
            Some(Err(error)) => {
                state = if matches!(error, HostError::NoRoute(_)) {
                    State::NoRoute
                } else {
                    State::Rejected
                };
                detail = format!(
                    "A NEW LOGIN FAILS: {error}\nThe open connection still works, so repair it now, and do not close it"
                );
            }
        }
    }
    let (sign, meaning) = match state {
        State::Ready => ("✅", "logged in; every tool works"),
        State::Limited => (
            "⚠️",
            "logged in to a device's own command line; only ssh_exec works, with its commands",
        ),
        State::NoRoute => ("❌", "never reached; the credentials are not at fault"),
        State::Rejected => {
            ("❌", "reached, but the login was refused; the network is not at fault")
        }
    };
    let text = format!("{sign} {state}: {detail}\n({meaning})");
    result.state = Some(state);
    result.detail = Some(detail);
    result.legend.insert(format!("state={state}"), meaning.to_owned());
    Ok(Report::new(text)
        .error_if(matches!(state, State::NoRoute | State::Rejected))
        .with_fields(&result))
}

async fn stats(access: &HostAccess) -> Report {
    let status = access.host.status().filter(|status| status.state != HostState::Connecting);
    let (commands, transfers) = access.memory(|memory| (memory.commands, memory.transfers));
    let stats = Stats {
        backend: "openssh",
        ssh_version: ssh::ssh_version().await.ok(),
        multiplexing: true,
        master_alive: status.is_some(),
        busy_shells: status.as_ref().map_or(0, |status| status.busy_shells),
        idle_shells: status.as_ref().map_or(0, |status| status.idle_shells),
        session_limit: status.as_ref().and_then(|status| status.session_limit),
        commands,
        transfers,
    };
    let text = format!(
        "{}: {}, multiplexed by {}\nShells: {} busy, {} idle; session limit {}\nThis session: {commands} commands, {transfers} transfers",
        access.profile.label(),
        if stats.master_alive { "connected" } else { "not connected" },
        stats.ssh_version.as_deref().unwrap_or("an ssh that did not give its version"),
        stats.busy_shells,
        stats.idle_shells,
        stats.session_limit.map_or_else(|| "not met so far".to_owned(), |limit| limit.to_string()),
    );
    Report::new(text)
        .with_fields(&MonitorResult { stats: Some(stats), ..result_for(Action::Stats, access) })
}
