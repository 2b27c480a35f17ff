//! Running a parked request that the person has chosen, in a session of the daemon's own.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use ssh_mcp_protocol::wire::SessionInfo;

use super::context::CallContext;
use super::daemon::Daemon;
use super::handler;
use crate::audit::{DecidedBy, Decision};
use crate::call::{Call, Caller, Waits};
use crate::gate::Request;

pub fn start(daemon: Arc<Daemon>) {
    let mut revivals = daemon.gate.requests.listen();
    tokio::spawn(async move {
        while let Some(request) = revivals.recv().await {
            daemon.calls.spawn(revive(daemon.clone(), request));
        }
    });
}

/// The call is planned afresh and goes through the gate, which asks about it whatever the policy.
async fn revive(daemon: Arc<Daemon>, request: Arc<Request>) {
    let (ticket, original) = (&request.ticket, &request.session);
    let Ok(parcel) = &request.parcel else { return };
    let session = daemon.open_session(SessionInfo { patient: true, ..original.info.clone() });
    *session.named_secrets.lock() = original.named_secrets.lock().clone();
    let caller = Caller {
        waits: Waits::Patiently,
        order: Some(parcel.order.clone()),
        revives: Some(ticket.clone()),
        ..Caller::default()
    };
    let call = Call { caller: Arc::new(caller), ..Call::new(session.clone(), Arc::new(drop)) };
    let context = CallContext::new(&daemon, &call, &parcel.order.tool);
    let answer = handler::tool(&context, &parcel.order.tool, parcel.order.arguments.clone()).await;
    let requests = &daemon.gate.requests;
    requests.late_runs.note_answer(&ticket.id, &answer.text);
    // The cause may pass, as when the host is down.
    if !call.caller.has_asked.load(Ordering::Relaxed) {
        let reason = answer.text.trim_start_matches("Error: ");
        requests.repost(&request, "It was refused when you chose to run it", reason);
        for line in &parcel.lines {
            line.write(&ticket.id, (Decision::Parked, DecidedBy::Nobody), Some(reason), None).await;
        }
    }
    daemon.close_session(&session);
}
