//! Routing one call, from its arguments to the code that serves it, and answering it.

use anyhow::Context;
use ssh_mcp_protocol::wire::Answer;
use ssh_mcp_protocol::{arguments, catalogue};

use super::commands::{history, hosts, monitor, plan_jobs};
use super::context::CallContext;
use super::copy::admit_and_run;
use super::for_model::{SecretUses, Survey, put_back};
use super::lasting;
use super::pipeline::Batch;
use super::route::{ParsedCall, Route, parse, read_arguments};
use crate::gate::failure;
use crate::plan::PlanKind;
use crate::report::{Report, render, rest_of_answer};
use crate::support::threads::off_thread_if_large;
use crate::support::wording::some_of;

pub async fn tool(context: &CallContext<'_>, name: &str, arguments: String) -> Answer {
    finish(context, route(context, name, arguments).await).await
}

/// Logs the call, and renders its answer.
pub async fn finish(context: &CallContext<'_>, outcome: anyhow::Result<Report>) -> Answer {
    let session = &context.call.session;
    let mut report = match outcome {
        Ok(report) => report,
        Err(error) => {
            // The message may quote an argument that now holds a secret.
            let mut report = failure(&error);
            report.mask(&context.daemon.gate.mask_for_no_host(context.call)).await;
            report
        }
    };
    let notes = std::mem::take(&mut *context.call.notes.lock());
    if !notes.is_empty() {
        // A note may name a path, into which a secret has been put.
        let mask = context.daemon.gate.mask_for_no_host(context.call);
        report.notes.extend(mask.all(vec![some_of(&notes)]).await);
    }
    // Further work must not start in the moment between the answer and its sending.
    let bytes = report.bytes();
    let answering = async {
        context.record.finish(&report).await;
        render(report, session.clone()).await
    };
    session.count_as_unread(bytes, answering).await
}

async fn route(context: &CallContext<'_>, name: &str, json: String) -> anyhow::Result<Report> {
    let has_markers = context.call.session.is_agent();
    if has_markers && name == catalogue::OUTPUT_TOOL {
        let arguments = read_arguments(&catalogue::OUTPUT, &json)?;
        let call = arguments::parse(&arguments).map_err(anyhow::Error::msg)?;
        return rest_of_answer(call, &context.call.session).await;
    }
    let tool = catalogue::find(name).with_context(|| catalogue::no_such_tool(name))?;
    let bytes = json.len();
    let (mut arguments, mut parsed, survey) = off_thread_if_large(bytes, move || {
        let mut arguments = read_arguments(tool, &json)?;
        let parsed = parse(tool, &arguments)?;
        let survey = if has_markers { Survey::of(&mut arguments) } else { Survey::default() };
        anyhow::Ok((arguments, parsed, survey))
    })
    .await?;
    if !matches!(parsed.route, Route::Status(_)) {
        context.wait_out_pause(&context.record).await?;
    }
    let id = arguments["id"].as_str().map(str::to_owned);
    let mut secrets = SecretUses::revealing(survey.reveals);
    let reaches_host =
        matches!(parsed.route, Route::OnHost(_) | Route::Fleet(_) | Route::Execute(_));
    if survey.has_our_text && reaches_host {
        secrets = Box::pin(put_back(context, &mut arguments, &survey)).await?;
        parsed = off_thread_if_large(bytes, move || parse(tool, &arguments)).await?;
    }
    if let (None, Some(profile), Some(id)) = (&parsed.container, &parsed.profile, id) {
        parsed.container = container_with(context, tool.name, profile, id.trim()).await;
    }
    serve(context, parsed, secrets).await
}

/// The id of a change, a job or a terminal is enough to find the container that has it.
async fn container_with(
    context: &CallContext<'_>,
    tool: &str,
    profile: &str,
    id: &str,
) -> Option<String> {
    let field = match tool {
        "ssh_undo" => "change_id",
        "ssh_job_status" | "ssh_job_output" | "ssh_job_kill" => {
            if let Some(job) = context.daemon.inbox.job(profile, id) {
                return job.container;
            }
            "job"
        }
        "ssh_terminal" => return context.call.session.container_with_terminal(profile, id),
        _ => return None,
    };
    let lines = context.record.lines_with(field, id).await;
    // Another profile may lead to the same login.
    let address = context.profiles().await.get(Some(profile)).ok()?.login.to_string();
    lines.into_iter().find(|line| line.host.as_ref() == Some(&address))?.container
}

async fn serve(
    context: &CallContext<'_>,
    call: ParsedCall,
    secrets: SecretUses,
) -> anyhow::Result<Report> {
    let ParsedCall { route, profile, container, safeguards } = call;
    let set = context.profiles().await;
    let mut batch = match route {
        Route::OnHost(calls) => {
            let profile = set.get(profile.as_deref())?.entering(container.as_deref());
            Batch::single(profile, calls).with(safeguards, &set)?
        }
        Route::Fleet(call) => Batch::of_fleet(call, &set)?,
        Route::Execute(call) => hosts::execute_batch(context, call, &set).await?,
        Route::History(call) => return history::list(context, call, &set).await,
        Route::Decision(call) => return history::wait_for_decision(context, call).await,
        Route::PlanStatus(call) => {
            return plan_jobs::status(context, call, set.get(profile.as_deref())?, &set).await;
        }
        Route::PlanOutput(call) => {
            return plan_jobs::output(context, call, set.get(profile.as_deref())?, &set).await;
        }
        Route::Monitor(call) => return monitor::monitor(context, call, &set).await,
        Route::StartServer(call) => return hosts::start_server(context, call, &set).await,
        Route::StopServer(call) => return hosts::stop_server(context, call, &set).await,
        Route::Status(call) => return Ok(hosts::status(context, call).await),
        Route::UpdateHost(call) => return hosts::update_host(context, call).await,
    };
    batch.secrets = secrets;
    match batch.calls.kind {
        PlanKind::Call => admit_and_run(context, batch, set).await,
        PlanKind::Sequence { .. } => Box::pin(lasting::run(context, batch, set)).await,
    }
}
