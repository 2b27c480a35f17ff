//! From a tool's name and arguments to the tool, or to a command of the daemon's own.

use anyhow::{Context, anyhow, bail, ensure};
use itertools::Itertools;
use serde_json::{Map, Value};
use ssh_mcp_protocol::arguments;
use ssh_mcp_protocol::catalogue::{self, ToolCall};
use ssh_mcp_protocol::tools::undo::SafeguardArguments;
use ssh_mcp_protocol::tools::{fleet, history, hosts, jobs, monitor, plan, wait};

use crate::call::PlanJob;
use crate::plan::PlanKind;
use crate::tools::{Calls, CopyTo};

const MAX_STEPS: usize = 50;

pub enum Route {
    /// A tool that works on the host that `profile` names, and so can also run on a fleet.
    OnHost(Calls),
    Fleet(fleet::Fleet),
    Execute(hosts::Execute),
    /// These ask about what the daemon itself knows of a host, so they work while that is down.
    History(history::History),
    PlanStatus(jobs::JobStatus),
    PlanOutput(jobs::JobOutput),
    Decision(wait::Wait),
    Monitor(monitor::Monitor),
    StartServer(hosts::StartServer),
    StopServer(hosts::StopServer),
    Status(hosts::Status),
    UpdateHost(hosts::UpdateHost),
}

impl Route {
    fn of(tool: &catalogue::Tool, arguments: &Value) -> anyhow::Result<Self> {
        let one = |call| Self::OnHost(Calls::one(tool.name, call));
        Ok(match ToolCall::parse(tool, arguments).map_err(|reason| anyhow!(reason))? {
            ToolCall::History(call) => Self::History(call),
            ToolCall::JobStatus(call) if call.id.starts_with(PlanJob::PREFIX) => {
                Self::PlanStatus(call)
            }
            ToolCall::JobOutput(call) if call.id.starts_with(PlanJob::PREFIX) => {
                Self::PlanOutput(call)
            }
            ToolCall::Wait(call) if call.request.as_ref().is_some_and(|id| !id.is_empty()) => {
                Self::Decision(call)
            }
            ToolCall::Exec(call) => one(Box::new(call)),
            ToolCall::FileRead(call) => one(Box::new(call)),
            ToolCall::FileList(call) => one(Box::new(call)),
            ToolCall::FileWrite(call) => one(Box::new(call)),
            ToolCall::FileEdit(call) => one(Box::new(call)),
            ToolCall::FileRestore(call) => one(Box::new(call)),
            ToolCall::Upload(call) => one(Box::new(call)),
            ToolCall::Download(call) => one(Box::new(call)),
            ToolCall::JobStatus(call) => one(Box::new(call)),
            ToolCall::JobOutput(call) => one(Box::new(call)),
            ToolCall::JobList(call) => one(Box::new(call)),
            ToolCall::JobKill(call) => one(Box::new(call)),
            ToolCall::LogTail(call) => one(Box::new(call)),
            ToolCall::LogSearch(call) => one(Box::new(call)),
            ToolCall::Snapshot(call) => one(Box::new(call)),
            ToolCall::Baseline(call) => one(Box::new(call)),
            ToolCall::TlsCheck(call) => one(Box::new(call)),
            ToolCall::DiskBreakdown(call) => one(Box::new(call)),
            ToolCall::ServiceStatus(call) => one(Box::new(call)),
            ToolCall::Tunnel(call) => one(Box::new(call)),
            ToolCall::Undo(call) => one(Box::new(call)),
            ToolCall::Plan(call) => Self::OnHost(sequence(call, arguments)?),
            ToolCall::Wait(call) => one(Box::new(call)),
            ToolCall::Terminal(call) => one(Box::new(call)),
            ToolCall::Copy(call) => one(Box::new(CopyTo::new(call))),
            ToolCall::Fleet(call) => Self::Fleet(call),
            ToolCall::Execute(call) => Self::Execute(call),
            ToolCall::Monitor(call) => Self::Monitor(call),
            ToolCall::StartServer(call) => Self::StartServer(call),
            ToolCall::StopServer(call) => Self::StopServer(call),
            ToolCall::Status(call) => Self::Status(call),
            ToolCall::UpdateHost(call) => Self::UpdateHost(call),
        })
    }
}

/// A call that stands inside another one.
pub struct InnerCall {
    pub entry: &'static catalogue::Tool,
    pub calls: Calls,
    pub safeguards: SafeguardArguments,
    pub container: Option<String>,
}

impl InnerCall {
    pub fn parse(name: &str, arguments: Map<String, Value>) -> anyhow::Result<Self> {
        let host_tools = || catalogue::TOOLS.iter().filter(|tool| tool.is_on_host);
        let Some(entry) = host_tools().find(|tool| tool.name == name) else {
            let names = host_tools().map(|tool| tool.name).join(", ");
            bail!("bad argument `tool`: it must be one of {names}");
        };
        let arguments = Value::Object(arguments);
        let Route::OnHost(calls) = Route::of(entry, &arguments)? else {
            bail!("that use of {name} cannot stand in a plan or a fleet call");
        };
        let container = container_of(entry, &arguments)?;
        Ok(Self { entry, calls, safeguards: safeguards_of(&arguments)?, container })
    }
}

fn safeguards_of(arguments: &Value) -> anyhow::Result<SafeguardArguments> {
    let mut given: SafeguardArguments =
        arguments::parse(arguments).map_err(|reason| anyhow!(reason))?;
    given.dry_run = given.dry_run.filter(|is_dry| *is_dry);
    Ok(given)
}

fn container_of(tool: &catalogue::Tool, arguments: &Value) -> anyhow::Result<Option<String>> {
    let name = match &arguments["container"] {
        _ if !tool.enters_containers() => return Ok(None),
        Value::Null => return Ok(None),
        // `docker inspect` prints a name with a slash before it.
        Value::String(name) => name.trim().trim_start_matches('/'),
        other => bail!("bad argument `container`: {other} is not a name"),
    };
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || "._-".contains(letter);
    ensure!(
        name.chars().all(is_in_name) && !name.starts_with('-'),
        "bad argument `container`: {name:?} is not a container's name or id"
    );
    Ok(Some(name.to_owned()).filter(|name| !name.is_empty()))
}

fn sequence(call: plan::Steps, arguments: &Value) -> anyhow::Result<Calls> {
    let profile = &arguments["profile"];
    ensure!(
        (1..=MAX_STEPS).contains(&call.steps.len()),
        "bad argument `steps`: a plan has 1 to {MAX_STEPS}"
    );
    ensure!(
        !call.rollback || arguments["undo"] != false,
        "bad argument `rollback`: it needs the saving that undo: false switches off"
    );
    let (mut tools, mut also_saved) = (Vec::new(), Vec::new());
    for (number, step) in (1..).zip(call.steps) {
        ensure!(step.tool != "ssh_plan", "step {number}: a plan cannot hold a plan");
        ensure!(
            step.arguments.get("profile").is_none_or(|own| own == profile),
            "step {number}: leave out `profile`, since all steps run on the plan's host"
        );
        let cwd = step.arguments.get("cwd").and_then(Value::as_str).map(str::to_owned);
        let mut inner = InnerCall::parse(&step.tool, step.arguments)
            .with_context(|| format!("step {number}"))?;
        ensure!(
            inner.container.is_none()
                || inner.container.as_deref() == arguments["container"].as_str(),
            "step {number}: all steps run in one place, so give `container` to ssh_plan, or make two calls"
        );
        also_saved.extend(inner.safeguards.save.drain(..).map(|path| match &cwd {
            Some(cwd) if !path.starts_with(['/', '~']) => format!("{}/{path}", from_home(cwd)),
            _ => path,
        }));
        ensure!(
            inner.safeguards == SafeguardArguments::default(),
            "step {number}: undo, guard, guardProfile and dry_run hold for a whole plan; give them to ssh_plan"
        );
        tools.extend(inner.calls.tools);
    }
    Ok(Calls {
        tools,
        kind: PlanKind::Sequence { rolls_back: call.rollback },
        agent_note: call.description,
        also_saved,
        detaches: call.detach,
    })
}

fn from_home(path: &str) -> String {
    if path.starts_with(['/', '~']) { path.to_owned() } else { format!("~/{path}") }
}

pub struct ParsedCall {
    pub route: Route,
    pub profile: Option<String>,
    pub container: Option<String>,
    pub safeguards: SafeguardArguments,
}

/// The arguments, with the names and types of the tool's schema.
pub fn read_arguments(tool: &catalogue::Tool, json: &str) -> anyhow::Result<Value> {
    let members = serde_json::from_str(json).context("the arguments must be one JSON object")?;
    let mut arguments = Value::Object(members);
    arguments::tidy(tool, &mut arguments).map_err(|reason| anyhow!(reason))?;
    Ok(arguments)
}

pub fn parse(tool: &catalogue::Tool, arguments: &Value) -> anyhow::Result<ParsedCall> {
    let route = Route::of(tool, arguments)?;
    let profile = arguments.get("profile").and_then(Value::as_str).map(str::to_owned);
    let container = container_of(tool, arguments)?;
    Ok(ParsedCall { route, profile, container, safeguards: safeguards_of(arguments)? })
}
