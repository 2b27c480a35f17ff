//! What `sshmcpd check` reports about a command, with or without a host.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use ssh_mcp_classify::Class;
use ssh_mcp_protocol::text::printable;

use crate::gate::ApprovalNeeded;
use crate::plan::{ExecOptions, ExecStep, Plan, RunAs, Step};
use crate::report::Report;
use crate::server::context::CallContext;

#[derive(Serialize, Deserialize)]
pub struct Finding {
    pub class: Class,
    /// It is also true for every class that is stricter than `change`.
    pub risky: bool,
    pub privileged: bool,
    pub reasons: Vec<String>,
    /// Only for a profile.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<WouldDo>,
}

#[derive(Clone, Copy, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum WouldDo {
    Run,
    #[serde(rename = "run confined")]
    #[strum(to_string = "run confined")]
    RunConfined,
    Ask,
    Refuse,
}

impl Finding {
    pub fn as_list(&self) -> String {
        let reasons = self.reasons.iter().map(|reason| format!("\n  - {}", printable(reason)));
        self.title() + &reasons.collect::<String>()
    }

    pub fn as_line(&self) -> String {
        let reasons = self.reasons.iter().map(|reason| printable(reason)).join("; ");
        if reasons.is_empty() { self.title() } else { format!("{}: {reasons}", self.title()) }
    }

    fn title(&self) -> String {
        let privilege = if self.privileged { ", privileged" } else { "" };
        let risk = if self.risky && self.class == Class::Change { ", risky" } else { "" };
        let decision = self.decision.map(|decision| format!(" → {decision}")).unwrap_or_default();
        format!("{}{risk}{privilege}{decision}", self.class)
    }
}

pub async fn check(
    context: &CallContext<'_>,
    profile: &str,
    command: String,
) -> anyhow::Result<Report> {
    let set = context.profiles().await;
    let access = context.agreed_access(set.get(Some(profile))?, &set).await?;
    let options = ExecOptions::default();
    let commands = access
        .reader(RunAs::Login)
        .looking_closely()
        .classify(&[command], &options, Vec::new())
        .await?;
    let plan = Plan::of_step(&access.profile.label(), Step::Exec(ExecStep::new(commands, options)));
    let mut reasons = plan.reasons();
    let decision =
        match context.daemon.gate.decide(&access, &plan).await.map(|decided| decided.ruling) {
            Err(_) => WouldDo::Refuse,
            Ok(ruling) if ruling.need > ApprovalNeeded::Nothing => {
                reasons.extend(ruling.cause);
                WouldDo::Ask
            }
            Ok(ruling) if ruling.confined.contains(&true) => WouldDo::RunConfined,
            Ok(_) => WouldDo::Run,
        };
    let finding = Finding {
        class: plan.class(),
        risky: plan.verdicts().any(|verdict| verdict.risky()),
        privileged: plan.privileged(),
        reasons,
        decision: Some(decision),
    };
    Ok(Report::new(finding.as_list()).with_fields(&finding))
}
