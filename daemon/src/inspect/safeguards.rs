//! Choosing a plan's safeguards from the call's arguments and its profile.

use ssh_mcp_classify::{Class, LoginArea};
use ssh_mcp_protocol::tools::undo::SafeguardArguments;

use super::{Elevator, HostAccess};
use crate::config::profiles::UndoLimits;
use crate::plan::{LoginGuard, RunAs, Safeguards, Saving, Step, login_changes};
use crate::ssh::Facts;

impl HostAccess {
    pub async fn safeguards(
        &self,
        steps: &[Step],
        asked: &SafeguardArguments,
    ) -> anyhow::Result<Safeguards> {
        let may_change = |step: &Step| match step {
            Step::Exec(exec) => exec.commands.iter().any(|one| one.verdict.class() > Class::Read),
            Step::Read(_) | Step::Tunnel(_) | Step::Terminal(_) => false,
            _ => true,
        };
        if !steps.iter().any(may_change) {
            return Ok(Safeguards::default());
        }
        let Some(facts) = self.facts_if_posix().await? else {
            return Ok(Safeguards { saving: Saving::Ruled, ..Safeguards::default() });
        };
        let saving = self.saving(asked);
        let mut login = self.login_guard(steps, asked, &facts);
        let commands = || steps.iter().flat_map(Step::commands);
        let saves_as_root = saving == Saving::On && commands().any(|one| one.saved_as().is_root());
        let mut lacks_root_shell = false;
        if saves_as_root || login.as_ref().is_some_and(|login| login.run_as.is_root()) {
            let privileged = commands().filter(|command| command.verdict.privileged());
            let words = privileged.filter_map(|command| command.verdict.simple.clone()).collect();
            lacks_root_shell = self.connection().await?.lacks_root_shell_beside(words).await?;
        }
        if let Some(login) =
            login.as_mut().filter(|login| lacks_root_shell && login.run_as.is_root())
        {
            login.obstacle = Some("sudo allows only the command itself");
        }
        Ok(Safeguards { saving, lacks_root_shell, login, ..Safeguards::default() })
    }

    fn saving(&self, asked: &SafeguardArguments) -> Saving {
        // An edit that switches saving off counts only once it is confirmed.
        if self.policies.iter().all(|policy| policy.undo == Some(UndoLimits::NOTHING)) {
            Saving::Ruled
        } else if asked.undo == Some(false) {
            Saving::Off
        } else {
            Saving::On
        }
    }

    fn login_guard(
        &self,
        steps: &[Step],
        asked: &SafeguardArguments,
        facts: &Facts,
    ) -> Option<LoginGuard> {
        let mut changes = login_changes(steps, &facts.home);
        if changes.is_empty() || self.profile.login.local_home.is_some() {
            return None;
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
        (!changes.is_empty()).then(|| LoginGuard {
            changes,
            run_as: RunAs::from_sudo(is_privileged),
            is_on: asked.guard.unwrap_or(true),
            obstacle,
            proven_by: None,
        })
    }
}
