//! The tools. Each turns its arguments into a plan, and its plan's permit into an answer.

mod exec;
pub mod execute;
mod files;
pub mod fleet;
mod health;
mod jobs;
mod logs;
pub mod monitor;
mod paths;
mod tunnel;

use anyhow::{anyhow, bail};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde_json::Value;
use ssh_mcp_protocol::arguments;
use ssh_mcp_protocol::wire::Answer;

use crate::gate::{Permit, Plan, Refusal, Target};

/// Plans a call to a tool that works on one host.
pub async fn plan(tool: &str, target: &Target, arguments: &Value) -> anyhow::Result<(Plan, Work)> {
    match tool {
        "ssh_exec" => exec::plan(target, parse(arguments)?).await,
        "ssh_file_read" => files::read(target, parse(arguments)?).await,
        "ssh_file_list" => files::list(target, parse(arguments)?).await,
        "ssh_file_write" => files::write(target, parse(arguments)?).await,
        "ssh_file_edit" => files::edit(target, parse(arguments)?).await,
        "ssh_file_restore" => files::restore(target, parse(arguments)?).await,
        "ssh_upload" => files::upload(target, parse(arguments)?).await,
        "ssh_download" => files::download(target, parse(arguments)?).await,
        "ssh_job_status" => jobs::status(target, parse(arguments)?).await,
        "ssh_job_output" => jobs::output(target, parse(arguments)?).await,
        "ssh_job_list" => jobs::list(target).await,
        "ssh_job_kill" => jobs::kill(target, parse(arguments)?).await,
        "ssh_log_tail" => logs::tail(target, parse(arguments)?).await,
        "ssh_log_search" => logs::search(target, parse(arguments)?).await,
        "ssh_snapshot" => health::snapshot(target, parse(arguments)?).await,
        "ssh_audit_baseline" => health::baseline(target, parse(arguments)?).await,
        "ssh_tls_check" => health::tls(target, parse(arguments)?).await,
        "ssh_disk_breakdown" => health::disk(target, parse(arguments)?).await,
        "ssh_service_status" => health::service(target, parse(arguments)?).await,
        "ssh_tunnel" => tunnel::plan(target, parse(arguments)?),
        _ => bail!("{tool} does not work on a host"),
    }
}

pub fn parse<Arguments: DeserializeOwned>(arguments: &Value) -> anyhow::Result<Arguments> {
    arguments::parse(arguments).map_err(|reason| anyhow!(reason))
}

/// What a tool does once the gate has decided.
pub struct Work {
    run: Box<dyn FnOnce(Permit) -> BoxFuture<'static, anyhow::Result<Answer>> + Send>,
    refused: Box<dyn FnOnce(Refusal) -> Answer + Send>,
}

impl Work {
    fn new<Running>(run: impl FnOnce(Permit) -> Running + Send + 'static) -> Self
    where
        Running: Future<Output = anyhow::Result<Answer>> + Send + 'static,
    {
        Self {
            run: Box::new(|permit| run(permit).boxed()),
            refused: Box::new(|refusal| refusal_text(&refusal)),
        }
    }

    /// For a tool whose refusals carry fields too.
    fn if_refused(self, refused: impl FnOnce(Refusal) -> Answer + Send + 'static) -> Self {
        Self { refused: Box::new(refused), ..self }
    }

    pub async fn finish(self, verdict: Result<Permit, Refusal>) -> anyhow::Result<Answer> {
        match verdict {
            Ok(permit) => (self.run)(permit).await,
            Err(refusal) => Ok((self.refused)(refusal)),
        }
    }
}

/// The host was not as the plan assumed, so nothing was done. A fresh plan will know better.
#[derive(Debug, thiserror::Error)]
#[error("{0} is not as it was assumed to be, and nothing was written; repeat this call")]
pub struct Replan(String);

fn refusal_text(refusal: &Refusal) -> Answer {
    Answer::new(refusal.to_string()).failed(true)
}

pub fn failure(error: &anyhow::Error) -> Answer {
    error.downcast_ref().map_or_else(|| Answer::error(format_args!("{error:#}")), refusal_text)
}
