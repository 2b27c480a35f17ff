//! The Hosts tab: the connected hosts, then any tunnels, then the clients' sessions.

use serde_json::json;
use ssh_mcp_protocol::status::{HostState, HostStatus, SessionStatus, TunnelStatus};

use super::{Listing, Row, Section, plain};
use crate::window::app::App;
use crate::window::browsing::Effect;
use crate::window::errand::{Errand, Task};
use crate::window::text::safe;
use crate::window::theme::{CAUTION, GOOD, Theme};

pub fn listing(app: &App) -> Listing {
    let status = &app.overview.status;
    let hosts = status.hosts.iter().map(|host| host_row(host, app.theme)).collect();
    let tunnels = status.tunnels.iter().map(tunnel_row).collect();
    let sessions = status.sessions.iter().map(session_row).collect();
    let sections = vec![
        Section::new(&["Profile", "Address", "State", "Shells"], hosts)
            .or_else("No host is connected."),
        Section::new(&["Tunnel", "Session"], tunnels),
        Section::new(&["Session", "Calls", "Directory"], sessions)
            .or_else("No client is connected."),
    ];
    Listing::new("Hosts and sessions", sections)
}

fn host_row(host: &HostStatus, theme: Theme) -> Row {
    let colour = if host.state == HostState::Ready { GOOD } else { CAUTION };
    let profiles = host.profiles.join(", ");
    let shells = format!("{} busy, {} idle", host.busy_shells, host.idle_shells);
    let cells = vec![
        plain(&profiles),
        plain(&host.address),
        safe(&host.state.to_string(), theme.paint(colour)),
        plain(&shells),
    ];
    let limit = host.session_limit.map(|limit| format!("{limit} sessions at once"));
    let row = Row::new(format!("host {profiles} {}", host.address), cells)
        .detail("profile", &profiles)
        .detail("address", &host.address)
        .detail("state", host.state)
        .detail("shells", shells)
        .detail("limit", limit.unwrap_or_default());
    let Some(profile) = host.profiles.first() else { return row };
    let monitor = |name: &str, action: &str| {
        let arguments = json!({"action": action, "profile": profile});
        let task = Task::Call { tool: "ssh_monitor", arguments };
        Effect::Run(Errand { name: format!("{name} of {profile}"), task })
    };
    row.action("t", "test", monitor("Test", "test"))
        .action("D", "disconnect", monitor("Disconnection", "close"))
        .action("h", "history", Effect::ShowHistory(host.clone()))
}

fn tunnel_row(tunnel: &TunnelStatus) -> Row {
    let session = format!("#{}", tunnel.session);
    let cells = vec![plain(&tunnel.to_string()), plain(&session)];
    Row::new(format!("tunnel {}", tunnel.local_port), cells)
        .detail("tunnel", tunnel)
        .detail("session", session)
}

fn session_row(session: &SessionStatus) -> Row {
    let name = format!("{} #{}", session.client, session.id);
    let cells = vec![plain(&name), plain(&session.calls.to_string()), plain(&session.directory)];
    Row::new(format!("session {}", session.id), cells)
        .detail("session", name)
        .detail("in", &session.directory)
        .detail("calls", session.calls)
}
