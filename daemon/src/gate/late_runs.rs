//! The parked calls that the person has run. Their agents may still repeat them, not knowing that.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::call::{Call, Order, Ticket};
use crate::support::digest::Fingerprint;

const KEPT: usize = 64;
const MAX_ANSWER_BYTES: usize = 16 << 10;

#[derive(Default)]
pub struct LateRuns(Mutex<Vec<LateRun>>);

struct LateRun {
    request: String,
    plans: Fingerprint,
    order: Option<Arc<Order>>,
    askers: Vec<u64>,
    /// Those of them whose repeat has been held back once.
    told: Vec<u64>,
    /// `None` while it runs.
    answer: Option<String>,
}

impl LateRuns {
    pub(super) fn add(&self, call: &Call, ticket: &Ticket, plans: Fingerprint) {
        let mut all = self.0.lock();
        all.truncate(KEPT);
        let run = LateRun {
            request: ticket.id.clone(),
            plans,
            order: call.caller.order.clone(),
            askers: ticket.askers.lock().clone(),
            told: Vec::new(),
            answer: None,
        };
        all.insert(0, run);
    }

    /// True once for each session that asked for the call.
    pub(super) fn is_first_repeat(&self, call: &Call, plans: Fingerprint) -> bool {
        let session = call.session.id;
        let is_repeated = |run: &&mut LateRun| {
            let orders = run.order.as_ref().zip(call.caller.order.as_ref());
            run.askers.contains(&session)
                && !run.told.contains(&session)
                && (run.plans == plans
                    || orders.is_some_and(|(one, other)| one.is_same_call(other)))
        };
        self.0.lock().iter_mut().find(is_repeated).map(|run| run.told.push(session)).is_some()
    }

    pub fn note_answer(&self, request: &str, text: &str) {
        for run in self.0.lock().iter_mut().filter(|run| run.request == request) {
            run.answer = Some(text[..text.floor_char_boundary(MAX_ANSWER_BYTES)].to_owned());
        }
    }

    /// `None` while it runs. A session that did not ask for it gets no text.
    pub fn answer(&self, request: &str, session: u64) -> Option<String> {
        let all = self.0.lock();
        let is_own = |run: &&LateRun| run.request == request && run.askers.contains(&session);
        all.iter().find(is_own).map_or(Some(String::new()), |run| run.answer.clone())
    }
}
