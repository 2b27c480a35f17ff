//! Serving one call, from its arguments to its answer and its line in the audit log.

use std::sync::Arc;

use anyhow::Context;
use ssh_mcp_protocol::catalogue;
use ssh_mcp_protocol::wire::Answer;

use super::daemon::Daemon;
use super::for_model::SecretUses;
use super::pipeline::Batch;
use super::route::{ParsedCall, Route, parse, read_arguments};
use crate::audit::CallRecord;
use crate::call::Call;
use crate::config::profiles::ProfileSet;
use crate::gate::{Refusal, wait_out_pause};
use crate::support::fields::add_note;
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
        if self.call.session.is_for_model() {
            self.finish(Ok(self.answer_model(name, arguments).await)).await
        } else {
            self.finish(self.route(name, arguments).await).await
        }
    }

    pub async fn finish(&self, outcome: anyhow::Result<Answer>) -> Answer {
        let mut answer = outcome.unwrap_or_else(|error| failure(&error));
        let notes = std::mem::take(&mut *self.call.notes.lock());
        if !notes.is_empty() {
            add_note(&mut answer, &some_names(&notes, notes.len()));
        }
        // Further work must not start in the moment between the answer and its sending.
        self.call.session.count_as_unread(answer.bytes(), self.record.finish(&answer)).await;
        answer
    }

    async fn route(&self, name: &str, arguments: String) -> anyhow::Result<Answer> {
        let tool = catalogue::find(name).with_context(|| catalogue::no_such_tool(name))?;
        let bytes = arguments.len();
        let parsing = move || parse(tool, &read_arguments(tool, &arguments)?);
        self.serve(off_thread_if_large(bytes, parsing).await?, SecretUses::default()).await
    }

    pub async fn serve(&self, call: ParsedCall, secrets: SecretUses) -> anyhow::Result<Answer> {
        let ParsedCall { route, profile, safeguards } = call;
        if !matches!(route, Route::Status(_)) {
            self.wait_out_pause(&self.record).await?;
        }
        let set = self.profiles().await;
        let mut batch = match route {
            Route::OnHost(tool) => {
                Batch::single(set.get(profile.as_deref())?, tool).with(safeguards, &set)?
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

pub fn failure(error: &anyhow::Error) -> Answer {
    match error.downcast_ref::<Refusal>() {
        Some(refusal) => refusal.answer(),
        None => Answer::error(format_args!("{error:#}")),
    }
}
