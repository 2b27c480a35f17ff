//! Adding to the policy's ruling what only the host or the person's earlier answers can say.

use super::policy::{self, ApprovalNeeded, HostTraits, Ruling};
use super::subjects::{self, Offer};
use super::{Gate, Proposal, Refusal};
use crate::config::profiles::{Policy, RootReads};
use crate::inspect::{HostAccess, seem_to_be_logs};
use crate::plan::{Plan, RunAs};

/// A ruling, and the remembered answers that have a part in it.
#[derive(Default)]
pub struct Decided {
    pub ruling: Ruling,
    pub answers: Vec<Offer>,
}

impl Gate {
    /// Puts the plan on record, and applies the policy to it.
    pub async fn propose(&self, access: HostAccess, plan: Plan) -> Proposal {
        access.record_plan(&plan).await;
        let (ruling, answers) = match self.decide(&access, &plan).await {
            Ok(Decided { ruling, answers }) => (Ok(ruling), answers),
            Err(refusal) => (Err(refusal), Vec::new()),
        };
        Proposal { access, plan, ruling, answers, remark: None }
    }

    /// What the policy makes of a plan. It changes nothing, and asks nobody about the plan.
    pub async fn decide(&self, access: &HostAccess, plan: &Plan) -> Result<Decided, Refusal> {
        if plan.leaves_host_alone() {
            return Ok(Decided::default());
        }
        let facts = access.facts_if_posix().await.map_err(failed)?;
        let traits = HostTraits::of(facts.as_deref(), access.usual_level);
        self.confirmed.review(&access.profile, traits.default_approval, &access.call.session).await;
        let ruling = policy::decide_by_all(plan, &access.policies, traits)?;
        let mut decided = Decided { ruling, answers: Vec::new() };
        if decided.ruling.need == ApprovalNeeded::PersonOrGrant {
            decided = self.spare_the_person(access, plan, traits, decided.ruling).await?;
        }
        let confined = &mut decided.ruling.confined;
        if confined.contains(&true) && !access.needs_confining().await.map_err(failed)? {
            confined.fill(false);
        }
        Ok(decided)
    }

    /// Looks for a reason why a plan that is held need not be asked about.
    async fn spare_the_person(
        &self,
        access: &HostAccess,
        plan: &Plan,
        traits: HostTraits,
        mut ruling: Ruling,
    ) -> Result<Decided, Refusal> {
        let mut address = None;
        if !access.policies.iter().any(|policy| policy.read_only) {
            let login = &access.profile.login;
            // An answer about a container holds neither for its host nor for another one.
            let inside =
                login.container.as_ref().map(|name| format!("/{name}")).unwrap_or_default();
            address = self.addresses.of(login).await.ok().map(|found| format!("{found}{inside}"));
        }
        if let Some(files) = plan.opened_as_root().filter(|files| seem_to_be_logs(files)) {
            let as_diagnostics = |policies: &[Policy]| {
                let ruling = policy::decide_by_all(
                    plan,
                    policies,
                    HostTraits { is_diagnosis: true, ..traits },
                );
                ruling.ok().filter(|ruling| ruling.need == ApprovalNeeded::Nothing)
            };
            // Either the setting or the answer allows this look as root, which shows only names.
            let are_logs = async || access.reader(RunAs::Root).are_logs(&files).await;
            if let Some(ruling) = as_diagnostics(&access.policies) {
                if are_logs().await {
                    return Ok(Decided { ruling, answers: Vec::new() });
                }
            } else if let Some(address) = &address
                && let Some(if_allowed) = as_diagnostics(&with_diagnostics(&access.policies))
            {
                let answers = vec![subjects::diagnostics(address)];
                if !self.answers.has(&answers[0].subject) {
                    return Ok(Decided { ruling, answers });
                }
                if are_logs().await {
                    return Ok(Decided { ruling: if_allowed, answers });
                }
            }
        }
        let Some(address) = address else { return Ok(Decided { ruling, answers: Vec::new() }) };
        let answers = subjects::of_commands(plan, &ruling, &address, &access.record);
        if !answers.is_empty() && answers.iter().all(|offer| self.answers.has(&offer.subject)) {
            ruling.need = ApprovalNeeded::Nothing;
        }
        Ok(Decided { ruling, answers })
    }
}

fn with_diagnostics(policies: &[Policy]) -> Vec<Policy> {
    let widened = |policy: &Policy| Policy {
        root_reads: policy.root_reads.max(RootReads::Diagnostics),
        ..policy.clone()
    };
    policies.iter().map(widened).collect()
}

fn failed(error: impl ToString) -> Refusal {
    Refusal::Failed(error.to_string())
}
