//! What a call's arguments and answer go through when a model makes it.

mod budget;
mod output;
mod put_back;
mod secret_uses;
mod texts;

use anyhow::Context;
use ssh_mcp_protocol::catalogue;
use ssh_mcp_protocol::wire::Answer;

pub use self::secret_uses::SecretUses;
use self::texts::Survey;
use super::handler::{Handler, failure};
use super::route::{Route, parse, read_arguments};
use crate::masking::Mask;
use crate::support::threads::{off_thread, off_thread_if_large};

impl Handler<'_> {
    pub(super) async fn answer_model(&self, name: &str, arguments: String) -> Answer {
        let answer = match self.route_for_model(name, arguments).await {
            Ok(answer) => answer,
            Err(error) => {
                // The message may quote an argument that now holds a secret.
                let mut answer = failure(&error);
                let mask = Mask::new(self.daemon.gate.vault.clone(), "", &[], self.call.put_back());
                mask.answer(&mut answer.text).await;
                answer
            }
        };
        self.fit(answer).await
    }

    async fn route_for_model(&self, name: &str, json: String) -> anyhow::Result<Answer> {
        if name == catalogue::OUTPUT_TOOL {
            return self.output(&read_arguments(&catalogue::OUTPUT, &json)?).await;
        }
        let tool = catalogue::find(name).with_context(|| catalogue::no_such_tool(name))?;
        let bytes = json.len();
        let (mut arguments, mut parsed, survey) = off_thread_if_large(bytes, move || {
            let mut arguments = read_arguments(tool, &json)?;
            let parsed = parse(tool, &arguments)?;
            let survey = Survey::of(&mut arguments);
            anyhow::Ok((arguments, parsed, survey))
        })
        .await?;
        let mut secrets = SecretUses { reveals: survey.reveals, ..SecretUses::default() };
        let reaches_host =
            matches!(parsed.route, Route::OnHost(_) | Route::Fleet(_) | Route::Execute(_));
        if survey.has_our_text && reaches_host {
            self.wait_out_pause(&self.record).await?;
            secrets = Box::pin(self.put_back(&mut arguments, &survey)).await?;
            parsed = off_thread_if_large(bytes, move || parse(tool, &arguments)).await?;
        }
        self.serve(parsed, secrets).await
    }

    /// Leaves text alone, within the budget. What is cut stays in the session for `ssh_output`.
    async fn fit(&self, answer: Answer) -> Answer {
        let Answer { mut text, is_error, .. } = answer;
        let limit = if is_error { budget::ERROR_BYTES } else { budget::ANSWER_BYTES };
        if text.len() > limit {
            let session = self.call.session.clone();
            text = off_thread(move || {
                let text = budget::with_failures_first(text, limit);
                let id = session.outputs.lock().keep(text.as_str().into());
                budget::fit(&text, limit, &id)
            })
            .await;
        }
        Answer::new(text).failed(is_error)
    }
}
