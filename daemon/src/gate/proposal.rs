//! A plan that the policy has ruled on.

use ssh_mcp_classify::Class;

use super::policy::{ApprovalNeeded, Ruling};
use super::refusal::Refusal;
use super::subjects::Offer;
use crate::config::profiles::Approval;
use crate::inbox::grants::Scope;
use crate::inspect::HostAccess;
use crate::plan::{Plan, PlanKind, RunAs, Step};

/// A plan for one host, and what the host's policy makes of it.
pub struct Proposal {
    pub access: HostAccess,
    pub(super) plan: Plan,
    pub(super) ruling: Result<Ruling, Refusal>,
    /// If the plan is held, `a` would remember these. Otherwise it runs because they are remembered.
    pub(super) answers: Vec<Offer>,
    /// Something more that the person should know, if they are asked.
    pub(super) remark: Option<&'static str>,
}

/// A proposal that the policy will not run by itself.
pub struct Held<'a> {
    pub proposal: &'a Proposal,
    pub scope: Scope,
    pub cause: Option<&'a str>,
    /// False where the agent or a rule insists on the person.
    pub is_grantable: bool,
}

impl Proposal {
    /// A download changes nothing on the host, but many at once would crowd this machine.
    pub fn is_read(&self) -> bool {
        let is_download = |step: &Step| matches!(step, Step::Download(_));
        self.plan.class() == Class::Read && !self.plan.steps.iter().any(is_download)
    }

    /// Whether it is held, and the person should see more of it than a quick plan finds out.
    pub fn needs_closer_look(&self) -> bool {
        let runs_unseen_file =
            self.plan.verdicts().any(|verdict| !verdict.unseen_scripts.is_empty());
        self.held().is_some()
            && ((self.plan.kind == PlanKind::Call && matches!(self.plan.steps[0], Step::Write(_)))
                || runs_unseen_file)
    }

    /// Refuses a held plan that is bound to fail.
    pub async fn refuse_if_doomed(&mut self) {
        // Where even reads wait, the reason could tell the agent what a file holds.
        let may_look = self.ruling.as_ref().is_ok_and(|ruling| ruling.level != Approval::Always);
        if may_look
            && self.held().is_some()
            && let Err(error) = self.access.reader(RunAs::Login).check_can_work(&self.plan).await
        {
            self.ruling = Err(Refusal::Doomed(format!("{error:#}")));
        }
    }

    /// For a plan that may differ from what the person has seen. It never runs by itself.
    pub fn ask_again(&mut self, remark: &'static str) {
        self.remark = Some(remark);
        if let Ok(ruling) = &mut self.ruling {
            ruling.need = ApprovalNeeded::Person;
            self.answers.clear();
        }
    }

    pub(super) fn held(&self) -> Option<Held<'_>> {
        let ruling = self.ruling.as_ref().ok()?;
        if ruling.need == ApprovalNeeded::Nothing {
            return None;
        }
        let scope = Scope {
            session: self.access.call.session.id,
            host: self.access.profile.label(),
            class: self.plan.class(),
            privileged: self.plan.privileged(),
            plan: self.plan.hash,
            is_exact: false,
            terminal: self.plan.terminal_typed_into().map(str::to_owned),
        };
        Some(Held {
            proposal: self,
            scope,
            cause: ruling.cause.as_deref(),
            is_grantable: ruling.need == ApprovalNeeded::PersonOrGrant,
        })
    }
}
