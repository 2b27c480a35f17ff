//! Choosing how a plan's changes to the login are guarded, and refusing a reboot that would outrun the guard.

use anyhow::{bail, ensure};
use itertools::Itertools;
use ssh_mcp_classify::{LoginArea, LoginWork};
use ssh_mcp_host::reading;
use ssh_mcp_protocol::tools::undo::SafeguardArguments;

use super::{Elevator, HostAccess, ReadScript};
use crate::plan::{LoginGuard, RunAs, Step, login_changes};
use crate::ssh::Facts;

/// The marks of `untested.sh`.
#[derive(strum::AsRefStr)]
#[strum(serialize_all = "lowercase")]
enum Mark {
    Pending,
    Untested,
    End,
}

impl HostAccess {
    pub(super) async fn login_guard(
        &self,
        steps: &[Step],
        asked: &SafeguardArguments,
        facts: &Facts,
    ) -> anyhow::Result<Option<LoginGuard>> {
        if self.profile.login.local_home.is_some() || facts.container.is_some() {
            return Ok(None);
        }
        let mut work = login_changes(steps, LoginWork::new(&facts.home, &facts.login_files));
        let is_privileged = steps.iter().any(Step::changes_as_root);
        if !is_privileged && facts.elevator != Elevator::AlreadyRoot {
            // The login by itself can change nothing else.
            work.keep_only(LoginArea::Home);
        }
        let (areas, is_on) = (work.areas(), asked.guard.unwrap_or(true));
        let untested = if work.reboots { self.why_not_reboot(&work).await? } else { None };
        if let Some(reason) = untested.as_ref().filter(|_| is_on) {
            bail!(
                "nothing ran, because the lockout guard cannot take a change back across a reboot, \
                 and {reason}. With guard: false the person is asked to approve the reboot as it is"
            );
        }
        if areas.is_empty() && untested.is_none() {
            return Ok(None);
        }
        let obstacle = if untested.is_some() {
            Some("it reboots with a change to the login that is untested")
        } else if areas.contains(&LoginArea::Network) {
            Some("there is no known way back from a change to the network")
        } else if areas.contains(&LoginArea::Unsaved) {
            Some("address sets, bans and packages are not saved")
        } else if steps.iter().any(|step| matches!(step, Step::StartJob(_))) {
            Some("a job goes on after the call")
        } else {
            None
        };
        let run_as = RunAs::from_sudo(is_privileged);
        Ok(Some(LoginGuard { work, run_as, is_on, obstacle, proven_by: None }))
    }

    /// A clause that names what is untested, and says how to test it.
    async fn why_not_reboot(&self, work: &LoginWork) -> anyhow::Result<Option<String>> {
        if !work.areas().is_empty() {
            return Ok(Some(
                "this call also changes what a login depends on. Make that change in a call of its \
                 own, with the reload that puts it in force, and reboot once a new login has worked"
                    .to_owned(),
            ));
        }
        let output = self.run(&ReadScript::new(reading::UNTESTED), RunAs::Login).await?;
        ensure!(output.find(Mark::End).is_some(), output.failure());
        if output.find(Mark::Pending).is_some() {
            return Ok(Some("a guarded change is still being tested. Wait for its end".to_owned()));
        }
        let untested = output.sections.iter().filter(|one| one.kind() == Mark::Untested.as_ref());
        let clauses = untested.map(|section| {
            let text = section.text();
            let mut lines = text.lines();
            let command = lines.next().unwrap_or_default();
            let paths = Some(lines.take(10).join(", ")).filter(|paths| !paths.is_empty());
            let subject = paths.as_deref().unwrap_or("what starts at boot");
            format!(
                "the change to {subject} is untested. To test it, run `{command}` with sudo, \
                 which is guarded"
            )
        });
        Ok(Some(clauses.collect_vec().join("; also, ")).filter(|text| !text.is_empty()))
    }
}
