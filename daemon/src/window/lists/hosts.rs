//! The Hosts tab: the connected hosts, then any tunnels, then the clients' sessions.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ssh_mcp_protocol::status::{HostState, HostStatus, SessionStatus, TunnelStatus};

use super::{List, plain};
use crate::window::app::{App, Extent};
use crate::window::text::safe;
use crate::window::theme::{CAUTION, GOOD, Theme};

pub fn draw(frame: &mut Frame<'_>, area: Rect, app: &App) -> Extent {
    let status = &app.overview.status;
    let sessions_height = table_height(status.sessions.len()).clamp(2, area.height / 2);
    let [mut hosts_area, sessions_area] = split_off_bottom(area, sessions_height);
    session_list(&status.sessions).draw(frame, sessions_area, None);
    if !status.tunnels.is_empty() {
        let tunnels_height = table_height(status.tunnels.len()).min(hosts_area.height / 2);
        let [rest, tunnels_area] = split_off_bottom(hosts_area, tunnels_height);
        tunnel_list(&status.tunnels).draw(frame, tunnels_area, None);
        hosts_area = rest;
    }
    host_list(&status.hosts, app.theme).draw(frame, hosts_area, Some(app.position))
}

/// The height of a table of `rows`, with its header.
fn table_height(rows: usize) -> u16 {
    (rows as u16).saturating_add(1)
}

fn split_off_bottom(area: Rect, height: u16) -> [Rect; 2] {
    Layout::vertical([Fill(1), Length(height)]).spacing(1).areas(area)
}

fn host_list(hosts: &[HostStatus], theme: Theme) -> List<'static, 4> {
    let mut rows = Vec::new();
    for host in hosts {
        let colour = if host.state == HostState::Ready { GOOD } else { CAUTION };
        rows.push([
            plain(&host.profiles.join(", ")),
            plain(&host.address),
            safe(&host.state.to_string(), theme.paint(colour)),
            plain(&format!("{} busy, {} idle", host.busy_shells, host.idle_shells)),
        ]);
    }
    let columns =
        [("Profile", Fill(2)), ("Address", Fill(3)), ("State", Length(10)), ("Shells", Length(16))];
    List { columns, rows, if_empty: "No host is connected." }
}

fn tunnel_list(tunnels: &[TunnelStatus]) -> List<'static, 2> {
    let mut rows = Vec::new();
    for tunnel in tunnels {
        rows.push([plain(&tunnel.to_string()), plain(&format!("#{}", tunnel.session))]);
    }
    List { columns: [("Tunnel", Fill(1)), ("Session", Length(7))], rows, if_empty: "" }
}

fn session_list(sessions: &[SessionStatus]) -> List<'static, 3> {
    let mut rows = Vec::new();
    for session in sessions {
        rows.push([
            plain(&format!("{} #{}", session.client, session.id)),
            plain(&session.directory),
            plain(&session.calls.to_string()),
        ]);
    }
    let columns = [("Session", Fill(2)), ("Directory", Fill(3)), ("Calls", Length(6))];
    List { columns, rows, if_empty: "No client is connected." }
}
