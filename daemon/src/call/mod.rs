//! A connected client, one of its calls, and what is remembered between its calls.

mod caller;
mod downloads;
mod memory;
mod outputs;
mod patience;
mod plan_job;
mod screen;
mod session;
mod terminal;

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use ssh_mcp_protocol::wire::Progress;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

pub use self::caller::{Caller, Order, Ticket, Waits};
pub use self::memory::{Memory, PathState, ShellState, Unsaved};
pub use self::patience::{Patience, Waited, Waiting};
pub use self::plan_job::PlanJob;
pub use self::screen::{COLUMNS, ROWS, RowEnd, Screen};
pub use self::session::{Session, Tunnel};
pub use self::terminal::{Terminal, TerminalState};
use crate::support::secret::Secret;

#[derive(Clone)]
pub struct Call {
    pub session: Arc<Session>,
    pub cancel: CancellationToken,
    pub caller: Arc<Caller>,
    /// It is set for every `ssh_plan`, also before that has become a job.
    pub plan_job: Option<Arc<PlanJob>>,
    /// The caller has no deadline, so it waits for a free shell for as long as that takes.
    pub is_patient: bool,
    pub arrived: Instant,
    /// The call runs on many hosts, which must not each ask for the same rejected secret.
    pub in_fleet: bool,
    pub report: Arc<dyn Fn(Progress) + Send + Sync>,
    /// Names what the call saves, on every host and in every step.
    pub change: u64,
    /// The secrets that have been put in place of the markers in its arguments.
    pub put_back: Arc<OnceLock<Vec<Secret>>>,
    /// What its answer must say besides, whichever tool words it.
    pub notes: Arc<Mutex<Vec<String>>>,
}

impl Call {
    pub fn new(session: Arc<Session>, report: Arc<dyn Fn(Progress) + Send + Sync>) -> Self {
        Self {
            cancel: session.ended.child_token(),
            caller: Arc::default(),
            plan_job: None,
            is_patient: session.info.patient,
            arrived: Instant::now(),
            in_fleet: false,
            change: RandomState::new().hash_one(session.id) >> 24,
            put_back: Arc::default(),
            notes: Arc::default(),
            session,
            report,
        }
    }

    pub fn change_id(&self) -> String {
        format!("c{:010x}", self.change)
    }

    /// Names what the rollback of its plan replaces.
    pub fn rollback_id(&self) -> String {
        format!("c{:010x}", self.change ^ 0xff_ffff_ffff)
    }

    pub fn put_back(&self) -> &[Secret] {
        self.put_back.get().map_or(&[], Vec::as_slice)
    }

    pub fn note(&self, note: String) {
        self.notes.lock().push(note);
    }

    pub fn say(&self, message: impl Into<String>) {
        self.say_count(message.into(), None);
    }

    /// `count` is the work done and the work in all.
    pub fn say_count(&self, message: String, count: Option<(u64, u64)>) {
        let is_lasting = self.caller.is_lasting.load(Ordering::Relaxed);
        (self.report)(Progress { message, count, is_lasting });
    }

    /// Says that the call will take long, so that a client with tasks gets one.
    pub fn say_lasting(&self, message: &str) {
        self.caller.is_lasting.store(true, Ordering::Relaxed);
        self.say(message);
    }

    /// The same call, for work that must finish once it has begun.
    pub fn uncancellable(&self) -> Self {
        Self { cancel: CancellationToken::new(), is_patient: true, ..self.clone() }
    }
}

#[cfg(test)]
impl Call {
    pub fn for_test(session: u64) -> Self {
        let session = Arc::new(Session::new(session, Default::default(), CancellationToken::new()));
        Self::new(session, Arc::new(drop))
    }
}
