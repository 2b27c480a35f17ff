//! A line about a parked request, for when no call is there to write one.

use std::sync::Arc;

use super::entry::{DecidedBy, Decision, Entry};
use super::log::Log;
use super::redact::redact;
use crate::support::threads::off_thread;
use crate::support::wording::headline;

const MAX_REMARK_CHARACTERS: usize = 400;

#[derive(Clone)]
pub struct LaterLine {
    pub(super) log: Arc<Log>,
    pub(super) entry: Arc<Entry>,
}

impl LaterLine {
    pub async fn write(
        &self,
        request: &str,
        decision: (Decision, DecidedBy),
        remark: Option<&str>,
        phone: Option<String>,
    ) {
        let entry = Entry {
            request: Some(request.to_owned()),
            decision: decision.0,
            decided_by: decision.1,
            remark: remark.map(|remark| headline(&redact(remark, &[]), MAX_REMARK_CHARACTERS)),
            phone,
            ..Entry::clone(&self.entry)
        };
        let log = self.log.clone();
        if let Err(error) = off_thread(move || log.append(entry)).await {
            tracing::error!("a parked request's end is missing from the audit log: {error}");
        }
    }
}
