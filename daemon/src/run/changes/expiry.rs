//! Removing a login's expired changes, once for each connection.

use ssh_mcp_host::changing;

use crate::inspect::HostAccess;
use crate::inspect::changes::oldest_kept_ms;
use crate::plan::RunAs;
use crate::run::ChangeScript;

/// Nobody waits for it. It takes a shell only if the login has found something that old.
pub fn remove_expired(access: &HostAccess) {
    let Some(facts) = access.host.known_facts() else { return };
    let oldest = oldest_kept_ms(access);
    if facts.oldest_saved_ms.lock().take_if(|saved| *saved < oldest).is_none() {
        return;
    }
    let access = access.uncancellable();
    tokio::spawn(async move {
        let script = ChangeScript::new(changing::EXPIRE).set("oldest", oldest).within(None);
        if let Err(error) = access.run(&script, RunAs::Login).await {
            tracing::warn!("expired changes were not removed: {error:#}");
        }
    });
}
