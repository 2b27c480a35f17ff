//! The right to carry out one plan on one host.

use std::sync::Arc;

use ssh_mcp_classify::Class;

use super::admission::Approver;
use super::answers::Subject;
use super::policy::ApprovalNeeded;
use super::previewing::usable_paths;
use super::{Consent, Gate, Proposal, Refusal};
use crate::audit::{DecidedBy, Decision};
use crate::inspect::HostAccess;
use crate::masking::Mask;
use crate::plan::{Plan, Promise, Step};

/// It cannot be cloned, and only the gate can build one. `run::execute` uses it up.
#[must_use]
pub struct Permit {
    access: HostAccess,
    plan: Plan,
    confinement: Confinement,
}

impl Permit {
    pub fn mask(&self) -> Mask {
        self.access.mask.clone()
    }

    pub fn into_parts(self) -> (HostAccess, Plan, Confinement) {
        (self.access, self.plan, self.confinement)
    }
}

/// Which of a plan's commands run where no setuid program can gain privileges.
#[derive(Default)]
pub struct Confinement(Vec<bool>);

impl Confinement {
    pub fn applies_to(&self, command: usize) -> bool {
        self.0.get(command) == Some(&true)
    }

    /// Takes off the part for the next step, which has this many commands.
    pub fn take(&mut self, commands: usize) -> Self {
        Self(self.0.drain(..commands.min(self.0.len())).collect())
    }
}

pub enum NotPermitted {
    Refused(Refusal),
    /// The plan needs an approval, and is not the one that was approved.
    NotApproved,
}

impl Gate {
    pub async fn permit(
        &self,
        proposal: Proposal,
        consent: &Consent,
    ) -> Result<Permit, NotPermitted> {
        let Proposal { mut access, mut plan, ruling, answers, .. } = proposal;
        let refuse = |refusal: Refusal| {
            refusal.put_on(&access.record);
            NotPermitted::Refused(refusal)
        };
        let ruling = ruling.map_err(refuse)?;
        let mut confinement = Confinement(ruling.confined);
        let by = match (ruling.need, consent.approver_of(&plan)) {
            (ApprovalNeeded::Nothing, None) if answers.is_empty() => {
                if ruling.by_rule {
                    DecidedBy::Rule
                } else {
                    DecidedBy::Policy
                }
            }
            (ApprovalNeeded::Nothing, None) => {
                let subjects: Vec<Subject> =
                    answers.into_iter().map(|offer| offer.subject).collect();
                if !self.answers.count_use(&subjects).await {
                    return Err(NotPermitted::NotApproved);
                }
                DecidedBy::Remembered
            }
            (_, None) | (ApprovalNeeded::Person, Some(Approver::Grant)) => {
                return Err(NotPermitted::NotApproved);
            }
            (_, Some(Approver::Grant)) => DecidedBy::Grant,
            (_, Some(Approver::Person)) => DecidedBy::Person,
        };
        if by == DecidedBy::Person {
            let added = consent.protections.also_saved.as_deref().unwrap_or_default();
            plan.safeguards.also_saved.extend(usable_paths(&access, added, &plan.steps).await.0);
        }
        let not_logged = |error: std::io::Error| refuse(Refusal::NotLogged(error.to_string()));
        if matches!(by, DecidedBy::Rule | DecidedBy::Policy) {
            access.record.set_decision(Decision::Allowed, by);
            if plan.class() > Class::Read {
                access.record.announce().await.map_err(not_logged)?;
            }
        } else {
            access.record.set_decision(Decision::Approved, by);
            access.record.commit().await.map_err(not_logged)?;
            self.note_run(consent.request);
        }
        // A grant for a whole class has shown the person no command, so it lifts no confinement. Nor
        // does a remembered answer, since what the command's programs do may have changed.
        if by == DecidedBy::Person || (by == DecidedBy::Grant && plan.class() > Class::Change) {
            confinement = Confinement::default();
        }
        if matches!(&plan.steps[..], [Step::Exec(exec)] if exec.lends_agent) {
            // The agent is forwarded on a login of its own, which no other call gets.
            Arc::make_mut(&mut access.profile).login.forward_agent = true;
            access.host = self.hosts.get(&access.profile, &access.call);
        }
        if by == DecidedBy::Person {
            plan.safeguards.adopt(&consent.protections);
            if plan.safeguards.reveals {
                access.mask = access.mask.revealing();
            }
        } else if ruling.relies_on_saving {
            plan.safeguards.promise = Promise::Overwrites;
        }
        Ok(Permit { access, plan, confinement })
    }
}
