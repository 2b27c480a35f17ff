//! One request to the person, through all the repeats of its call.

use std::ops::Deref;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use tokio::sync::watch;

use super::refusal::Refusal;
use crate::audit::LaterLine;
use crate::call::{Order, PlanJob, Session, Ticket};
use crate::inbox::messages::{Attendance, Question, Reply};
use crate::inbox::{NoReply, PendingQuestion};
use crate::report::Report;
use crate::support::digest::Fingerprint;

#[derive(Clone)]
pub struct Asked {
    pub session: Arc<Session>,
    /// The hash of what it asks for.
    pub(super) plans: Fingerprint,
    pub(super) question: Question,
    pub ticket: Arc<Ticket>,
    /// What would run it with no caller, or why nothing can.
    pub parcel: Result<Parcel, &'static str>,
}

pub struct Request {
    pub(super) asked: Asked,
    pub pending: PendingQuestion,
    /// It has come back after an answer, and no call waits for it again.
    pub(super) is_reposted: bool,
    pub(super) unanswered_waits: AtomicU32,
    /// How many calls wait for it now.
    pub(super) waiters: AtomicU32,
    /// It stays for a day, also without its session.
    pub(super) is_parked: AtomicBool,
    /// A yes admits one run. This is set once a call has taken it.
    pub(super) is_taken: AtomicBool,
    pub(super) expired: AtomicBool,
    /// The plan that its yes has started.
    pub(super) job: OnceLock<Arc<PlanJob>>,
    pub(super) result: watch::Sender<Option<Report>>,
}

/// All that is kept of a parked call.
#[derive(Clone)]
pub struct Parcel {
    pub order: Arc<Order>,
    /// One for each host.
    pub lines: Vec<LaterLine>,
}

impl Deref for Request {
    type Target = Asked;

    fn deref(&self) -> &Asked {
        &self.asked
    }
}

impl Request {
    pub(super) fn is_parked(&self) -> bool {
        self.is_parked.load(Ordering::Relaxed)
    }

    pub(super) fn is_taken(&self) -> bool {
        self.is_taken.load(Ordering::Relaxed)
    }

    pub(super) fn is_awaited(&self) -> bool {
        self.waiters.load(Ordering::Relaxed) > 0
    }

    pub(super) fn show_attendance(&self) {
        self.pending.set_attendance(if self.session.ended.is_cancelled() || self.is_reposted {
            Attendance::Orphaned
        } else if self.is_parked() && !self.is_awaited() {
            Attendance::Parked
        } else {
            Attendance::Awaited
        });
    }

    pub(super) fn meaning_of(&self, reply: Result<Reply, NoReply>) -> Result<(), Refusal> {
        match reply {
            Ok(
                Reply::Yes | Reply::YesAnd(_) | Reply::YesWithFewerQuestions | Reply::YesByName(_),
            ) => Ok(()),
            Ok(Reply::No { message }) => Err(Refusal::Denied(message)),
            Ok(Reply::RunNow) => Err(Refusal::Parked(self.ticket.id.clone())),
            Ok(Reply::Text(_)) => Err(Refusal::Denied(None)),
            Err(NoReply::TooLarge) => Err(Refusal::TooLarge),
            Err(NoReply::Withdrawn) if self.expired.load(Ordering::Relaxed) => {
                Err(Refusal::Expired)
            }
            Err(NoReply::Withdrawn) => Err(Refusal::Withdrawn),
        }
    }
}
