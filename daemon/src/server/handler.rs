//! Serving one call, from its arguments to its answer and its line in the audit log.

use std::sync::Arc;

use anyhow::Context;
use ssh_mcp_protocol::wire::Answer;
use ssh_mcp_protocol::{arguments, catalogue};

use super::daemon::Daemon;
use super::for_model::{SecretUses, Survey};
use super::pipeline::Batch;
use super::route::{ParsedCall, Route, parse, read_arguments};
use crate::audit::CallRecord;
use crate::call::Call;
use crate::config::profiles::ProfileSet;
use crate::gate::{Refusal, wait_out_pause};
use crate::report::{Report, render, rest_of_answer};
use crate::support::threads::off_thread_if_large;
use crate::support::wording::some_names;

pub struct Handler<'a> {
    pub daemon: &'a Daemon,
    pub call: &'a Call,
    pub record: Arc<CallRecord>,
}

impl<'a> Handler<'a> {
    pub fn new(daemon: &'a Daemon, call: &'a Call, tool: &str) -> Self {
        Self { daemon, call, record: CallRecord::begin(&daemon.log, &daemon.inbox, call, tool) }
    }

    pub async fn tool(self, name: &str, arguments: String) -> Answer {
        self.finish(self.route(name, arguments).await).await
    }

    pub async fn finish(&self, outcome: anyhow::Result<Report>) -> Answer {
        let session = &self.call.session;
        let mut report = match outcome {
            Ok(report) => report,
            Err(error) => {
                // The message may quote an argument that now holds a secret.
                let mut report = failure(&error);
                report.mask(&self.daemon.gate.mask_for_no_host(self.call)).await;
                report
            }
        };
        let notes = std::mem::take(&mut *self.call.notes.lock());
        report.notes.extend((!notes.is_empty()).then(|| some_names(&notes, notes.len())));
        // Further work must not start in the moment between the answer and its sending.
        let bytes = report.bytes();
        let answering = async {
            self.record.finish(&report).await;
            render(report, session.clone()).await
        };
        session.count_as_unread(bytes, answering).await
    }

    async fn route(&self, name: &str, json: String) -> anyhow::Result<Report> {
        let has_markers = self.call.session.masks_secrets();
        if has_markers && name == catalogue::OUTPUT_TOOL {
            let arguments = read_arguments(&catalogue::OUTPUT, &json)?;
            let call = arguments::parse(&arguments).map_err(anyhow::Error::msg)?;
            return rest_of_answer(call, &self.call.session).await;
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
            self.wait_out_pause(&self.record).await?;
        }
        let mut secrets = SecretUses::revealing(survey.reveals);
        let reaches_host =
            matches!(parsed.route, Route::OnHost(_) | Route::Fleet(_) | Route::Execute(_));
        if survey.has_our_text && reaches_host {
            secrets = Box::pin(self.put_back(&mut arguments, &survey)).await?;
            parsed = off_thread_if_large(bytes, move || parse(tool, &arguments)).await?;
        }
        self.serve(parsed, secrets).await
    }

    async fn serve(&self, call: ParsedCall, secrets: SecretUses) -> anyhow::Result<Report> {
        let ParsedCall { route, profile, safeguards } = call;
        let set = self.profiles().await;
        let mut batch = match route {
            Route::OnHost(calls) => {
                Batch::single(set.get(profile.as_deref())?, calls).with(safeguards, &set)?
            }
            Route::Fleet(call) => Batch::of_fleet(call, &set)?,
            Route::Execute(call) => self.execute_batch(call, &set).await?,
            Route::Monitor(call) => return self.monitor(call, &set).await,
            Route::StartServer(call) => return self.start_server(call, &set).await,
            Route::StopServer(call) => return self.stop_server(call, &set).await,
            Route::Status(call) => return Ok(self.status(call).await),
            Route::UpdateHost(call) => return self.update_host(call).await,
        };
        batch.secrets = secrets;
        if let Some(answer) = self.admit_sources(&mut batch, &set).await? {
            return Ok(answer);
        }
        Ok(self.run_batch(batch, set).await)
    }

    /// True if there was a pause.
    pub async fn wait_out_pause(&self, record: &CallRecord) -> Result<bool, Refusal> {
        if !self.daemon.inbox.is_paused() {
            return Ok(false);
        }
        let wait = self.profiles().await.approval_wait;
        wait_out_pause(&self.daemon.inbox, self.call, wait, record).await.map(|()| true)
    }

    pub async fn profiles(&self) -> Arc<ProfileSet> {
        self.daemon.profiles(&self.call.session).await
    }
}

pub fn failure(error: &anyhow::Error) -> Report {
    match error.downcast_ref::<Refusal>() {
        Some(refusal) => refusal.report(),
        None => Report::error(format_args!("{error:#}")),
    }
}
