//! The five tools that name a `host` rather than a profile.

use anyhow::ensure;
use ssh_mcp_protocol::text::printable;
use ssh_mcp_protocol::tools::hosts::{Execute, StartServer, Status, StopServer, UpdateHost};

use super::monitor::close;
use crate::config::profiles::{Origin, ProfileSet};
use crate::report::Report;
use crate::server::context::CallContext;
use crate::server::pipeline::Batch;
use crate::support::threads::off_thread;
use crate::support::wording::headline;
use crate::tools::{Calls, execute};

fn named(host: &Option<String>) -> Option<&str> {
    host.as_deref().map(str::trim).filter(|host| !host.is_empty())
}

/// `execute` runs a program, so it goes through the pipeline like any other tool on a host.
pub async fn execute_batch(
    context: &CallContext<'_>,
    call: Execute,
    set: &ProfileSet,
) -> anyhow::Result<Batch> {
    let profile = context.daemon.gate.addresses.profile_for(named(&call.host), set).await?;
    context.record.set_profile(&profile);
    execute::check(&call)?;
    ensure!(call.privileged || profile.origin != Origin::ThisMachine, execute::USE_OWN_SHELL);
    Ok(Batch::single(profile, Calls::one("execute", Box::new(call))))
}

pub async fn start_server(
    context: &CallContext<'_>,
    call: StartServer,
    set: &ProfileSet,
) -> anyhow::Result<Report> {
    let profile = context.daemon.gate.addresses.profile_for(named(&call.host), set).await?;
    context.record.set_profile(&profile);
    let presence = &context.daemon.inbox.presence;
    presence.summon(&context.call.session.info, None);
    let has_window = presence.settled().await;
    let mut text = String::from(if has_window {
        "sshmcpd is running, and its approval window is open."
    } else {
        "Error: sshmcpd is running, but no approval window could be opened. Have the person run `sshmcpd` in a terminal."
    });
    if profile.origin != Origin::ThisMachine {
        let access = context.agreed_access(profile, set).await?;
        access.connection().await?;
        context.note_contact(&access);
        text += &format!("\nConnected to {}.", access.profile.label());
    }
    Ok(Report::new(text).error_if(!has_window))
}

pub async fn stop_server(
    context: &CallContext<'_>,
    call: StopServer,
    set: &ProfileSet,
) -> anyhow::Result<Report> {
    if let Some(host) = named(&call.host) {
        let profile = context.daemon.gate.addresses.profile_for(Some(host), set).await?;
        return Ok(Report { fields: None, ..close(context, &context.access(profile, set)) });
    }
    let others: Vec<String> = (context.daemon.status().sessions.iter())
        .filter(|session| session.id != context.call.session.id)
        .map(|session| format!("{} in {}", session.client, session.directory))
        .collect();
    ensure!(
        others.is_empty(),
        "sshmcpd was not stopped, because other sessions use it: {}",
        printable(&others.join("; "))
    );
    ensure!(
        !context.daemon.gate.hosts.holds_rejections(),
        "sshmcpd was not stopped: a password was rejected, and a new daemon would send it again \
         and might lock the account. Have the person correct it"
    );
    context.daemon.stopping.cancel();
    Ok(Report::new("sshmcpd is stopping. The next call that needs it starts it again."))
}

pub async fn status(context: &CallContext<'_>, call: Status) -> Report {
    let mut status = context.daemon.status();
    let host = named(&call.host);
    if let Some(host) = host {
        let is_meant =
            |text: &str| text == host || text.split([' ', '@', ':', ',']).any(|word| word == host);
        status.hosts.retain(|known| {
            known.profiles.iter().chain([&known.address]).any(|name| is_meant(name))
        });
        status.tunnels.retain(|tunnel| tunnel.profile == host);
        status.waiting.retain(|request| is_meant(&request.host));
    }
    let host_notes = context.daemon.host_notes.clone();
    let listing = off_thread(move || host_notes.listing(named(&call.host))).await;
    Report::new(status.to_string() + &listing)
}

pub async fn update_host(context: &CallContext<'_>, call: UpdateHost) -> anyhow::Result<Report> {
    context.record.set_summary(&headline(&call.host, 100));
    Ok(Report::new(format!("Saved.\n{}", context.daemon.host_notes.update(call).await?)))
}
