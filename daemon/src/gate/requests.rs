//! The requests that outlive the calls that made them, so that a repeat finds the person's answer.

use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep_until, timeout};

use super::late_runs::LateRuns;
use super::refusal::Refusal;
use super::request::{Asked, Parcel, Request};
use crate::call::Call;
use crate::inbox::Inbox;
use crate::inbox::grants::Scope;
use crate::inbox::messages::{Attendance, Block, Preview, Question, Reply};
use crate::support::digest::Fingerprint;

/// How long a request waits for the person, and then how long their answer waits for a repeat.
pub(super) const LIFETIME: Duration = Duration::from_secs(600);
pub(super) const PARKED_LIFETIME: Duration = Duration::from_secs(24 * 3600);
/// For this long after a denial, the same call is refused without a question.
const DENIAL_TIME: Duration = Duration::from_secs(60);
const MAX_PARKED: usize = 32;

pub struct Requests {
    pub(super) inbox: Arc<Inbox>,
    all: Mutex<Vec<Arc<Request>>>,
    /// By session and plans.
    denials: Mutex<HashMap<(u64, Fingerprint), Denial>>,
    pub late_runs: LateRuns,
    revivals: OnceLock<mpsc::UnboundedSender<Arc<Request>>>,
}

struct Denial {
    at: Instant,
    message: Option<String>,
}

impl Requests {
    pub fn new(inbox: Arc<Inbox>) -> Arc<Self> {
        Arc::new(Self {
            inbox,
            all: Mutex::default(),
            denials: Mutex::default(),
            late_runs: LateRuns::default(),
            revivals: OnceLock::new(),
        })
    }

    /// For the one task that runs parked requests.
    pub fn listen(&self) -> mpsc::UnboundedReceiver<Arc<Request>> {
        let (sender, receiver) = mpsc::unbounded_channel();
        let _ = self.revivals.set(sender);
        receiver
    }

    pub fn find(&self, call: &Call, plans: Fingerprint) -> Option<Arc<Request>> {
        let is_same = |one: &&Arc<Request>| {
            one.session.id == call.session.id && one.plans == plans && !one.is_reposted
        };
        self.all.lock().iter().find(is_same).cloned()
    }

    pub fn recent_denial(&self, call: &Call, plans: Fingerprint) -> Option<Refusal> {
        let mut denials = self.denials.lock();
        denials.retain(|_, denial| denial.at.elapsed() < DENIAL_TIME);
        let denial = denials.get(&(call.session.id, plans))?;
        Some(Refusal::DeniedBefore(denial.message.clone()))
    }

    /// Keeps the request until it is used, withdrawn or too old. It takes the place of an equal parked one.
    pub fn add(
        self: &Arc<Self>,
        call: &Call,
        plans: Fingerprint,
        mut question: Question,
        grantable: Vec<Scope>,
        parcel: Result<Parcel, &'static str>,
    ) -> Result<Arc<Request>, Refusal> {
        let replaced = self.parked_twins(call, plans);
        let inherited = call.caller.revives.as_ref().or(replaced.first().map(|twin| &twin.ticket));
        if inherited.is_some() && parcel.is_ok() {
            question.attendance = Attendance::Parked;
        }
        let ticket = inherited.cloned().unwrap_or_else(|| self.inbox.new_ticket());
        if call.caller.revives.is_none() {
            ticket.askers.lock().push(call.session.id);
        }
        let asked = Asked { session: call.session.clone(), plans, question, ticket, parcel };
        let request = self.post(asked, grantable)?;
        replaced.iter().for_each(|twin| self.remove(twin));
        Ok(request)
    }

    /// Parks a request again that the person has answered and that has not run after all. What it shows
    /// may be out of date, so it can only be denied or planned afresh.
    pub fn repost(self: &Arc<Self>, request: &Request, title: &str, reason: &str) {
        let mut asked = request.asked.clone();
        asked.question.attendance = Attendance::Orphaned;
        asked.question.preview = Preview::default();
        asked.question.blocks.retain(|block| block.title != title);
        asked.question.blocks.insert(0, Block::plain(title, reason));
        asked.ticket.is_approved.store(false, Ordering::Relaxed);
        if let Err(refusal) = self.post(asked, Vec::new()) {
            tracing::warn!("a parked request was dropped: {refusal}");
        }
    }

    fn post(
        self: &Arc<Self>,
        asked: Asked,
        grantable: Vec<Scope>,
    ) -> Result<Arc<Request>, Refusal> {
        let attendance = asked.question.attendance;
        let pending = self.inbox.post(asked.question.clone(), grantable);
        let request = Arc::new(Request {
            asked,
            pending: pending.map_err(|full| Refusal::Failed(full.to_string()))?,
            is_reposted: attendance == Attendance::Orphaned,
            unanswered_waits: 0.into(),
            waiters: 0.into(),
            is_parked: (attendance != Attendance::Awaited).into(),
            is_taken: false.into(),
            expired: false.into(),
            job: OnceLock::new(),
            result: watch::Sender::new(None),
        });
        self.all.lock().push(request.clone());
        tokio::spawn(self.clone().remove_when_over(request.clone()));
        Ok(request)
    }

    /// The unanswered parked requests for the same plans or the same call.
    pub(super) fn parked_twins(&self, call: &Call, plans: Fingerprint) -> Vec<Arc<Request>> {
        let is_twin = |one: &&Arc<Request>| {
            let is_same_call = || {
                one.parcel.as_ref().is_ok_and(|parcel| {
                    call.caller
                        .order
                        .as_ref()
                        .is_some_and(|order| order.is_same_call(&parcel.order))
                        && one.session.info.directory == call.session.info.directory
                })
            };
            one.is_parked() && one.pending.is_open() && (one.plans == plans || is_same_call())
        };
        self.all.lock().iter().filter(is_twin).cloned().collect()
    }

    /// Gives what its caller is told.
    pub(super) fn park(&self, request: &Request) -> Refusal {
        let parked = self.all.lock().iter().filter(|one| one.is_parked()).count();
        match request.parcel {
            Err(reason) => return Refusal::NotParked(reason),
            Ok(_) if parked >= MAX_PARKED && !request.is_parked() => {
                return Refusal::NotParked("32 requests are parked already");
            }
            Ok(_) => request.is_parked.store(true, Ordering::Relaxed),
        }
        Refusal::Parked(request.ticket.id.clone())
    }

    pub(super) fn note_late_run(&self, call: &Call, request: &Request) {
        self.late_runs.add(call, &request.ticket, request.plans);
        let is_twin = |one: &&Arc<Request>| one.plans == request.plans && !one.is_taken();
        let twins: Vec<Arc<Request>> = self.all.lock().iter().filter(is_twin).cloned().collect();
        twins.iter().for_each(|twin| self.remove(twin));
    }

    async fn remove_when_over(self: Arc<Self>, request: Arc<Request>) {
        let posted = Instant::now();
        let mut has_session = true;
        loop {
            let lifetime = if request.is_parked() { PARKED_LIFETIME } else { LIFETIME };
            tokio::select! {
                biased;
                reply = request.pending.reply() => {
                    if let Ok(reply) = reply {
                        self.follow_up(&request, reply).await;
                    }
                    break;
                }
                () = request.session.ended.cancelled(), if has_session => {
                    if !request.is_parked() {
                        break;
                    }
                    has_session = false;
                    request.show_attendance();
                }
                // It may have been parked meanwhile.
                () = sleep_until(posted + lifetime) => if lifetime == PARKED_LIFETIME || !request.is_parked() {
                    request.expired.store(true, Ordering::Relaxed);
                    log_for_absent_caller(&request, &Refusal::Expired).await;
                    break;
                },
            }
        }
        if !request.is_taken() {
            self.remove(&request);
        }
    }

    /// Returns once the person's answer no longer waits for a repeat of the call.
    async fn follow_up(self: &Arc<Self>, request: &Arc<Request>, reply: Reply) {
        let is_yes = !matches!(reply, Reply::No { .. });
        match reply {
            Reply::RunNow => {
                let _ = self.revivals.get().map(|revivals| revivals.send(request.clone()));
                return;
            }
            Reply::No { message } => {
                let key = (request.session.id, request.plans);
                let denial = Denial { at: Instant::now(), message: message.clone() };
                self.denials.lock().insert(key, denial);
                log_for_absent_caller(request, &Refusal::Denied(message)).await;
            }
            _ => request.ticket.is_approved.store(true, Ordering::Relaxed),
        }
        let mut result = request.result.subscribe();
        let used = timeout(LIFETIME, result.wait_for(Option::is_some));
        request.session.ended.run_until_cancelled(used).await;
        if is_yes && request.is_parked() && !request.is_taken() && self.is_listed(request) {
            self.repost(request, "Your yes has lapsed", "The agent did not repeat the call.");
        }
    }

    fn is_listed(&self, request: &Arc<Request>) -> bool {
        self.all.lock().iter().any(|listed| Arc::ptr_eq(listed, request))
    }

    pub fn remove(&self, request: &Arc<Request>) {
        request.pending.withdraw();
        self.all.lock().retain(|listed| !Arc::ptr_eq(listed, request));
    }
}

/// A call that waits logs its own end.
async fn log_for_absent_caller(request: &Request, refusal: &Refusal) {
    let Some(parcel) = request
        .parcel
        .as_ref()
        .ok()
        .filter(|_| !request.is_awaited() && request.result.borrow().is_none())
    else {
        return;
    };
    let remark = match refusal {
        Refusal::Denied(message) => message.as_deref(),
        _ => None,
    };
    for line in &parcel.lines {
        line.write(&request.ticket.id, refusal.decision(), remark, request.pending.phone()).await;
    }
}
