//! Collecting the hosts' answers into the call's one answer.

use super::batch::{Batch, Form};
use super::host::HostCall;
use super::tally::Tally;
use crate::audit::entry::SavedBy;
use crate::audit::{DecidedBy, Decision};
use crate::gate::Refusal;
use crate::report::{Part, Report};
use crate::server::context::CallContext;

pub struct Answers<'a> {
    context: &'a CallContext<'a>,
    form: Form,
    /// Set if one answer stands for the whole call. Otherwise the tally has one for each host.
    whole: Option<Report>,
    tally: Tally,
    done: u64,
    total: u64,
    has_failure: bool,
}

impl<'a> Answers<'a> {
    pub fn new(context: &'a CallContext<'a>, batch: &Batch) -> Self {
        if let Form::Fleet { tool } = batch.form {
            context.record.set_host_count(batch.profiles.len());
            context.record.set_summary(tool);
        }
        Self {
            context,
            form: batch.form,
            whole: None,
            tally: Tally::of(batch.profiles.iter().map(|profile| profile.name.clone()).collect()),
            done: 0,
            total: batch.profiles.len() as u64,
            has_failure: false,
        }
    }

    pub fn has_failure(&self) -> bool {
        self.has_failure
    }

    /// `None` is the answer of a host whose turn never came.
    pub async fn add(&mut self, host: &HostCall, mut answer: Option<Report>) {
        let record = &host.access.record;
        match &mut answer {
            Some(answer) => answer.mask(&host.access.mask).await,
            None => record.set_decision(Decision::Withdrawn, DecidedBy::Caller),
        }
        if let Form::Single = self.form {
            self.whole = answer;
            return;
        }
        record.finish(answer.as_ref().unwrap_or(&Report::default())).await;
        if let Some(id) = record.saved_change() {
            // The hosts' own lines say whose store has it.
            self.context.record.set_change(id, SavedBy::Login);
        }
        let has_succeeded = self.tally.add(host.index, answer);
        self.has_failure |= !has_succeeded;
        self.done += 1;
        self.context.record.set_progress(self.done, self.total);
        let message = format!("{} of {} hosts", self.done, self.total);
        self.context.call.say_count(message, Some((self.done, self.total)));
        // A burst of answers would otherwise fill the outbox, which drops the newest figures.
        tokio::task::yield_now().await;
    }

    /// For what the gate said about all these hosts together.
    pub async fn add_to_all(&mut self, hosts: Vec<HostCall>, mut answer: Report) {
        if self.done == 0 {
            if let Some(host) = hosts.first() {
                answer.mask(&host.access.mask).await;
            }
            for host in &hosts {
                host.access.record.finish(&answer).await;
            }
            self.whole = Some(answer);
            return;
        }
        // Other hosts have run by now, so "nothing ran" must not be taken for the whole call.
        answer.parts.push(Part::text(
            "This holds for these hosts alone. If you repeat the call, name only them.",
        ));
        for host in &hosts {
            self.add(host, Some(answer.clone())).await;
        }
    }

    pub fn combine(self) -> Report {
        match (self.whole, self.form) {
            (Some(answer), _) => answer,
            (None, Form::Single) => Refusal::Withdrawn.report(),
            (None, Form::Fleet { .. }) => {
                let answer = self.tally.report();
                match self.context.record.saved_change() {
                    Some(id) => answer.with_field("change_id", &id),
                    None => answer,
                }
            }
        }
    }
}
