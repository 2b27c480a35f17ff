//! Opening and closing tunnels. A tunnel belongs to its session, and ends with it.

use ssh_mcp_protocol::status::TunnelStatus;

use super::outcome::{TunnelChange, TunnelsOutcome};
use crate::inspect::HostAccess;
use crate::plan::{Endpoint, TunnelStep, TunnelUsers};
use crate::support::wording::count;

pub async fn run(access: &HostAccess, step: TunnelStep) -> anyhow::Result<TunnelsOutcome> {
    let change = match step {
        TunnelStep::Open { remote, local_port, users } => {
            open(access, &remote, local_port, users).await?
        }
        TunnelStep::Close { remote, local_port } => close(access, remote, local_port).await,
        TunnelStep::List => TunnelChange::None,
    };
    let mut open = access.call.session.open_tunnels();
    open.retain(|tunnel| tunnel.profile == access.profile.name);
    for (status, forward) in access.call.session.tunnels.lock().iter() {
        if open.contains(status) && forward.turned_away() > 0 {
            access.call.note(format!(
                "Port {} turned away {}, from another user or from a program that closed before its \
                 owner was seen. To let those through, open it with shared: true",
                status.local_port,
                count(forward.turned_away(), "connection")
            ));
        }
    }
    Ok(TunnelsOutcome { change, open })
}

async fn open(
    access: &HostAccess,
    remote: &Endpoint,
    local_port: Option<u16>,
    users: TunnelUsers,
) -> anyhow::Result<TunnelChange> {
    let connection = access.connection().await?;
    let forward = connection.forward(local_port.unwrap_or(0), remote, users).await?;
    let local_port = forward.local_port;
    let session = &access.call.session;
    let status = TunnelStatus {
        session: session.id,
        profile: access.profile.name.clone(),
        local_port,
        remote: remote.to_string(),
    };
    session.tunnels.lock().push((status, Box::new(forward)));
    Ok(TunnelChange::Opened { local_port })
}

async fn close(
    access: &HostAccess,
    remote: Option<Endpoint>,
    local_port: Option<u16>,
) -> TunnelChange {
    let is_meant = |status: &TunnelStatus| {
        status.profile == access.profile.name
            && remote.as_ref().is_none_or(|remote| remote.to_string() == status.remote)
            && local_port.is_none_or(|port| port == status.local_port)
    };
    let tunnels = &access.call.session.tunnels;
    let mut closing: Vec<_> =
        tunnels.lock().extract_if(.., |(status, _)| is_meant(status)).collect();
    for (_, forward) in &mut closing {
        forward.close().await;
    }
    TunnelChange::Closed { count: closing.len() }
}
