//! The tools. Each turns its arguments into a plan, and its plan's permit into an answer.

mod exec;
pub mod monitor;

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

    pub async fn finish(self, verdict: Result<Permit, Refusal>) -> Answer {
        match verdict {
            Ok(permit) => (self.run)(permit).await.unwrap_or_else(|error| failure(&error)),
            Err(refusal) => (self.refused)(refusal),
        }
    }
}

fn refusal_text(refusal: &Refusal) -> Answer {
    Answer::new(refusal.to_string()).failed(true)
}

pub fn failure(error: &anyhow::Error) -> Answer {
    Answer::error(format_args!("{error:#}"))
}
