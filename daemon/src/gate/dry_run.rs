//! Turning a plan into a read that only tells what the plan would do.

use ssh_mcp_protocol::tools::undo::{DryRun, DryRunDecision};

use super::{ApprovalNeeded, Gate};
use crate::inspect::HostAccess;
use crate::plan::{DryRunStep, Plan, RunAs, Step};

impl Gate {
    pub async fn dry_run_of(&self, access: &HostAccess, plan: Plan) -> Plan {
        let mut reasons = plan.reasons();
        let decision = match self.decide(access, &plan).await.map(|decided| decided.ruling) {
            Ok(ruling) if ruling.need == ApprovalNeeded::Nothing => DryRunDecision::Run,
            Ok(ruling) => {
                reasons.extend(ruling.cause);
                DryRunDecision::Ask
            }
            Err(refusal) => {
                reasons.push(refusal.to_string());
                DryRunDecision::Refuse
            }
        };
        let run_as = RunAs::from_sudo(plan.privileged());
        let finding = DryRun {
            class: plan.class().to_string(),
            privileged: plan.privileged(),
            decision,
            reasons,
        };
        // The preview of a transfer shows what is on this machine.
        let must_ask = plan.steps.iter().find_map(|step| match step {
            Step::Write(write) => write.must_ask.clone(),
            Step::Download(download) => download.must_ask.clone(),
            _ => None,
        });
        let agent_note = plan.agent_note.clone();
        let step = Step::DryRun(Box::new(DryRunStep { plan, run_as, finding }));
        let mut dry = Plan { agent_note, ..Plan::of_step(&access.profile.label(), step) };
        dry.description.must_ask = must_ask;
        dry
    }
}
