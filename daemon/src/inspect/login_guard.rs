//! Choosing how a plan's changes to the login are guarded.

use ssh_mcp_classify::LoginArea;
use ssh_mcp_protocol::tools::undo::SafeguardArguments;

use super::{Elevator, HostAccess};
use crate::plan::{LoginGuard, RunAs, Step, login_changes};
use crate::ssh::Facts;

impl HostAccess {
    pub(super) async fn login_guard(
        &self,
        steps: &[Step],
        asked: &SafeguardArguments,
        facts: &Facts,
    ) -> anyhow::Result<Option<LoginGuard>> {
        let mut changes = login_changes(steps, &facts.home);
        if changes.is_empty() || self.profile.login.local_home.is_some() {
            return Ok(None);
        }
        let is_privileged = steps.iter().any(Step::changes_as_root);
        if !is_privileged && facts.elevator != Elevator::AlreadyRoot {
            // The login by itself can change nothing else.
            changes.retain(|change| change.area == LoginArea::Keys);
        }
        let mut obstacle = None;
        if changes.iter().any(|change| change.area == LoginArea::Network) {
            obstacle = Some("there is no known way back from a change to the network");
        } else if steps.iter().any(|step| matches!(step, Step::StartJob(_))) {
            obstacle = Some("a job goes on after the call");
        }
        Ok((!changes.is_empty()).then(|| LoginGuard {
            changes,
            run_as: RunAs::from_sudo(is_privileged),
            is_on: asked.guard.unwrap_or(true),
            obstacle,
            proven_by: None,
        }))
    }
}
