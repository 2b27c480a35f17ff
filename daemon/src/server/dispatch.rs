//! The one way that a call goes: arguments → plan → gate → permit → run → answer.

use std::sync::Arc;

use anyhow::{Context, anyhow};
use serde_json::Value;
use ssh_mcp_protocol::tools::monitor::{Action, Monitor};
use ssh_mcp_protocol::wire::Answer;
use ssh_mcp_protocol::{arguments, catalogue};

use super::daemon::Daemon;
use crate::audit::Trail;
use crate::check::Finding;
use crate::gate::{self, Admission, Need, Plan, Proposal, Target};
use crate::session::Call;
use crate::tools::{self, Replan, Work, monitor};

pub struct Dispatch<'a> {
    daemon: &'a Daemon,
    call: &'a Call,
    trail: Arc<Trail>,
}

impl<'a> Dispatch<'a> {
    pub fn new(daemon: &'a Daemon, call: &'a Call, tool: &str) -> Self {
        Self { daemon, call, trail: Trail::begin(&daemon.log, &daemon.desk, call, tool) }
    }

    pub async fn tool(self, name: &str, arguments: &str) -> Answer {
        self.finish(self.route(name, arguments).await)
    }

    pub async fn check(self, profile: &str, command: String) -> Answer {
        self.finish(self.judge(profile, command).await)
    }

    fn finish(&self, outcome: anyhow::Result<Answer>) -> Answer {
        let answer = outcome.unwrap_or_else(|error| tools::failure(&error));
        self.trail.finish(&answer);
        answer
    }

    async fn route(&self, name: &str, arguments: &str) -> anyhow::Result<Answer> {
        let names = || catalogue::TOOLS.iter().map(|tool| tool.name).collect::<Vec<_>>().join(", ");
        let tool = catalogue::find(name)
            .ok_or_else(|| anyhow!("there is no tool {name:?}. Tools: {}", names()))?;
        let mut arguments = Value::Object(
            serde_json::from_str(arguments).context("the arguments must be one JSON object")?,
        );
        arguments::coerce(&mut arguments, &tool.arguments);
        match name {
            "ssh_monitor" => self.monitor(tools::parse(&arguments)?).await,
            _ => self.on_host(name, &arguments).await,
        }
    }

    fn target(&self, profile: Option<&str>) -> anyhow::Result<Target> {
        let set = self.daemon.profiles(&self.call.session.info);
        Ok(self.daemon.gate.target(set.get(profile)?, &set, self.call, &self.trail))
    }

    async fn on_host(&self, tool: &str, arguments: &Value) -> anyhow::Result<Answer> {
        let target = self.target(arguments["profile"].as_str())?;
        let attempt = async || {
            let (plan, work) = tools::plan(tool, &target, arguments).await?;
            self.carry_out(Proposal { target: target.clone(), plan }, work).await
        };
        match attempt().await {
            Err(error) if error.is::<Replan>() => attempt().await,
            outcome => outcome,
        }
    }

    async fn carry_out(&self, proposal: Proposal, work: Work) -> anyhow::Result<Answer> {
        let wait = self.daemon.profiles(&self.call.session.info).approval_wait;
        match self.daemon.gate.admit(&[proposal], self.call, wait).await {
            Admission::Joined(answer) => Ok(answer),
            Admission::Decided(mut verdicts, claim) => {
                let outcome =
                    work.finish(verdicts.pop().context("the gate gave no verdict")?).await;
                if let Some(claim) = claim {
                    claim.finish(&outcome.as_ref().map_or_else(tools::failure, Answer::clone));
                }
                outcome
            }
        }
    }

    async fn monitor(&self, Monitor { action, profile }: Monitor) -> anyhow::Result<Answer> {
        self.trail.summarised(&format!("{action:?}").to_lowercase());
        let (session, target) = (&self.call.session.info, || self.target(profile.as_deref()));
        let still_open = || {
            self.daemon.gate.host_statuses().into_iter().flat_map(|host| host.profiles).collect()
        };
        Ok(match action {
            Action::List => monitor::list(action, &self.daemon.profiles(session)),
            Action::Reload => monitor::list(action, &self.daemon.reload_profiles(session)),
            Action::Test => monitor::test(&target()?).await?,
            Action::Stats => monitor::stats(&target()?).await,
            Action::Close => monitor::close(&target()?, still_open),
        })
    }

    async fn judge(&self, profile: &str, command: String) -> anyhow::Result<Answer> {
        let target = self.target(Some(profile))?;
        let plan = Plan {
            commands: gate::judge(&target, vec![command], &Default::default()).await?,
            ..Plan::default()
        };
        let mut finding = Finding {
            class: plan.class(),
            privileged: plan.privileged(),
            reasons: plan.reasons(),
            decision: None,
        };
        let decision = match self.daemon.gate.decide(&Proposal { target, plan }).await {
            Err(_) => "refuse",
            Ok(decision) if decision.need > Need::Nothing => {
                finding.reasons.extend(decision.cause);
                "ask"
            }
            Ok(decision) if decision.confined.contains(&true) => "run confined",
            Ok(_) => "run",
        };
        finding.decision = Some(decision);
        Ok(finding.answer())
    }
}
