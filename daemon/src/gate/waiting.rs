//! Requests that outlive the call that made them, so that a repeat finds the person's answer.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{Instant, interval, sleep_until, timeout};

use super::refusal::Refusal;
use crate::call::{Call, Session};
use crate::inbox::grants::Scope;
use crate::inbox::messages::{Protections, Question, Reply};
use crate::inbox::{Inbox, NoReply, PendingQuestion};
use crate::report::Report;
use crate::support::digest::Fingerprint;

/// How long a request waits for the person, and then how long their answer waits for a repeat.
const LIFETIME: Duration = Duration::from_secs(600);
/// For this long after a denial, the same call is refused without a question.
const DENIAL_TIME: Duration = Duration::from_secs(60);
const PROGRESS_EVERY: Duration = Duration::from_secs(5);

/// A yes is late if it comes this close to the end of the call's wait, and after at least
/// [`EARLIEST_LATE`]. By default that leaves a command 30 s of a client's minute.
const LATE_MARGIN: Duration = Duration::from_secs(15);
const EARLIEST_LATE: Duration = Duration::from_secs(30);

/// The session, and the hash of what it asks for.
type Key = (u64, Fingerprint);

pub struct Request {
    key: Key,
    host: String,
    pub pending: PendingQuestion,
    /// A yes admits one run. This is set once a call has taken it.
    is_taken: AtomicBool,
    expired: AtomicBool,
    result: watch::Sender<Option<Report>>,
}

impl Request {
    fn meaning_of(&self, reply: Result<Reply, NoReply>) -> Result<(), Refusal> {
        match reply {
            Ok(
                Reply::Yes | Reply::YesAnd(_) | Reply::YesWithFewerQuestions | Reply::YesByName(_),
            ) => Ok(()),
            Ok(Reply::No { message }) => Err(Refusal::Denied(message)),
            Ok(Reply::Text(_)) => Err(Refusal::Denied(None)),
            Err(NoReply::TooLarge) => Err(Refusal::TooLarge),
            Err(NoReply::Withdrawn) if self.expired.load(Ordering::Relaxed) => {
                Err(Refusal::Expired)
            }
            Err(NoReply::Withdrawn) => Err(Refusal::Withdrawn),
        }
    }
}

pub enum Approved {
    /// This call is the one to run the plan.
    Run(RunOnce),
    /// Another call ran it; this is that call's answer.
    Joined(Report),
}

pub struct Waiting {
    inbox: Arc<Inbox>,
    requests: Mutex<HashMap<Key, Arc<Request>>>,
    /// When each was denied, and with what message.
    denials: Mutex<HashMap<Key, (Instant, Option<String>)>>,
}

impl Waiting {
    pub fn new(inbox: Arc<Inbox>) -> Arc<Self> {
        Arc::new(Self { inbox, requests: Mutex::default(), denials: Mutex::default() })
    }

    pub fn find(&self, call: &Call, plan: Fingerprint) -> Option<Arc<Request>> {
        self.requests.lock().get(&(call.session.id, plan)).cloned()
    }

    pub fn recent_denial(&self, call: &Call, plan: Fingerprint) -> Option<Refusal> {
        let mut denials = self.denials.lock();
        denials.retain(|_, (denied_at, _)| denied_at.elapsed() < DENIAL_TIME);
        let (_, message) = denials.get(&(call.session.id, plan))?;
        Some(Refusal::DeniedBefore(message.clone()))
    }

    /// Keeps the request until it is used, withdrawn or too old.
    pub fn add(
        self: &Arc<Self>,
        call: &Call,
        plan: Fingerprint,
        question: Question,
        grantable: Vec<Scope>,
    ) -> Result<Arc<Request>, Refusal> {
        let host = question.hosts.join(", ");
        let pending = self
            .inbox
            .post(question, grantable)
            .map_err(|full| Refusal::Failed(full.to_string()))?;
        let key = (call.session.id, plan);
        let request = Arc::new(Request {
            key,
            host,
            pending,
            is_taken: false.into(),
            expired: false.into(),
            result: watch::Sender::new(None),
        });
        self.requests.lock().insert(key, request.clone());
        tokio::spawn(self.clone().remove_when_over(request.clone(), call.session.clone()));
        Ok(request)
    }

    async fn remove_when_over(self: Arc<Self>, request: Arc<Request>, session: Arc<Session>) {
        let living = async {
            match timeout(LIFETIME, request.pending.reply()).await {
                // The person's answer now waits for a repeat of the call.
                Ok(Ok(reply)) => {
                    if let Reply::No { message } = reply {
                        self.denials.lock().insert(request.key, (Instant::now(), message));
                    }
                    let mut result = request.result.subscribe();
                    let _ = timeout(LIFETIME, result.wait_for(Option::is_some)).await;
                }
                Ok(Err(_)) => {}
                Err(_) => request.expired.store(true, Ordering::Relaxed),
            }
        };
        session.ended.run_until_cancelled(living).await;
        if !request.is_taken.load(Ordering::Relaxed) {
            self.remove(&request);
        }
    }

    pub fn remove(&self, request: &Arc<Request>) {
        request.pending.withdraw();
        let mut requests = self.requests.lock();
        if requests.get(&request.key).is_some_and(|listed| Arc::ptr_eq(listed, request)) {
            requests.remove(&request.key);
        }
    }

    /// Like [`Self::outcome`], for work that a cancellation would stop halfway. A late yes is left
    /// for the repeated call, which has all of the client's time.
    pub async fn outcome_unless_late(
        self: &Arc<Self>,
        request: Arc<Request>,
        call: &Call,
        wait: Duration,
    ) -> Result<Approved, Refusal> {
        if request.pending.is_open() && !call.session.info.patient {
            let answer = self.wait_for_yes(&request, call, wait).await;
            let is_late =
                call.arrived.elapsed() > wait.saturating_sub(LATE_MARGIN).max(EARLIEST_LATE);
            match answer {
                Ok(()) if is_late => return Err(Refusal::ApprovedLate),
                Err(still_waiting @ (Refusal::Pending | Refusal::NoWindow)) => {
                    return Err(still_waiting);
                }
                _ => {}
            }
        }
        self.outcome(request, call, wait).await
    }

    pub async fn outcome(
        self: &Arc<Self>,
        request: Arc<Request>,
        call: &Call,
        wait: Duration,
    ) -> Result<Approved, Refusal> {
        let refusal = match self.wait_for_yes(&request, call, wait).await {
            Ok(()) => {
                let was_taken = request.is_taken.swap(true, Ordering::Relaxed);
                return Ok(if was_taken {
                    Approved::Joined(join(&request, call).await)
                } else {
                    Approved::Run(RunOnce { waiting: self.clone(), request })
                });
            }
            Err(still_waiting @ (Refusal::Pending | Refusal::NoWindow)) => {
                return Err(still_waiting);
            }
            Err(refusal) => refusal,
        };
        if !request.is_taken.load(Ordering::Relaxed) {
            self.remove(&request);
        }
        Err(refusal)
    }

    async fn wait_for_yes(
        &self,
        request: &Request,
        call: &Call,
        wait: Duration,
    ) -> Result<(), Refusal> {
        if request.pending.is_open() {
            self.inbox.presence.summon(&call.session.info, Some(&request.host));
        }
        let mut ticks = interval(PROGRESS_EVERY);
        loop {
            tokio::select! {
                biased;
                () = call.cancel.cancelled() => return Err(Refusal::Withdrawn),
                reply = request.pending.reply() => return request.meaning_of(reply),
                () = self.inbox.presence.until_absent() => return Err(Refusal::NoWindow),
                // The client's clock has run since the call arrived, through any login.
                () = sleep_until(call.arrived + wait), if !call.session.info.patient => return Err(Refusal::Pending),
                _ = ticks.tick() => call.say("Waiting for approval in the sshmcpd window"),
            }
        }
    }
}

async fn join(request: &Request, call: &Call) -> Report {
    call.say("This call is already running; waiting for its result");
    let mut result = request.result.subscribe();
    let answer = call.cancel.run_until_cancelled(result.wait_for(Option::is_some)).await;
    answer
        .and_then(|answer| answer.ok()?.clone())
        .unwrap_or_else(|| Report::error("cancelled; the first call runs on"))
}

/// The one run that a yes admits. Repeats that arrive while it is held get its answer.
pub struct RunOnce {
    waiting: Arc<Waiting>,
    request: Arc<Request>,
}

impl RunOnce {
    pub fn protections(&self) -> Protections {
        self.request.pending.protections()
    }

    /// Keeps further calls from joining, for when the same plan may have to be asked about again.
    pub fn close(&self) {
        self.waiting.remove(&self.request);
    }

    pub fn finish(self, answer: &Report) {
        self.request.result.send_replace(Some(answer.clone()));
    }
}

impl Drop for RunOnce {
    fn drop(&mut self) {
        if self.request.result.borrow().is_none() {
            self.request.result.send_replace(Some(Report::error(
                "the run ended abruptly, so its outcome is unknown",
            )));
        }
        self.waiting.remove(&self.request);
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;
    use crate::inbox::WindowHandle;
    use crate::inbox::messages::{FromWindow, Kind};

    const WAIT: Duration = Duration::from_secs(45);

    fn posted() -> (Arc<Waiting>, WindowHandle, Call, Arc<Request>) {
        let inbox = Arc::<Inbox>::default();
        let call = Call::for_test(1);
        let question = Question::new(&call.session, vec![], String::new(), Kind::Confirm, vec![]);
        let waiting = Waiting::new(inbox.clone());
        let request = waiting.add(&call, [1; 32], question, vec![]).unwrap();
        (waiting, inbox.attach().unwrap(), call, request)
    }

    #[tokio::test(start_paused = true)]
    async fn an_unanswered_request_outlives_its_call_and_then_expires() {
        let (waiting, window, call, request) = posted();
        assert_eq!(
            waiting.outcome(request.clone(), &call, WAIT).await.err(),
            Some(Refusal::Pending)
        );
        assert!(window.front().is_some() && waiting.find(&Call::for_test(2), [1; 32]).is_none());
        assert_eq!(
            waiting.outcome(request, &call, LIFETIME + WAIT).await.err(),
            Some(Refusal::Expired)
        );
        assert!(window.front().is_none() && waiting.find(&call, [1; 32]).is_none());
    }

    #[tokio::test(start_paused = true)]
    async fn a_late_yes_starts_the_command_only_when_the_call_is_repeated() {
        for (seconds, is_late) in [(29, false), (31, true)] {
            let (waiting, window, call, request) = posted();
            let approve = async {
                sleep(Duration::from_secs(seconds)).await;
                let question = window.front().unwrap().id;
                window.handle(FromWindow::Reply { question, reply: Reply::Yes });
            };
            let (first, ()) =
                tokio::join!(waiting.outcome_unless_late(request.clone(), &call, WAIT), approve);
            assert_eq!(matches!(first, Err(Refusal::ApprovedLate)), is_late);
            if is_late {
                let repeat = waiting.outcome_unless_late(request, &call, WAIT).await;
                assert!(matches!(repeat, Ok(Approved::Run(_))));
            }
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_denial_holds_for_a_minute_and_for_its_own_session() {
        let (waiting, window, call, _) = posted();
        let question = window.front().unwrap().id;
        window.handle(FromWindow::Reply { question, reply: Reply::No { message: None } });
        sleep(Duration::from_secs(59)).await;
        assert_eq!(waiting.recent_denial(&call, [1; 32]), Some(Refusal::DeniedBefore(None)));
        assert_eq!(waiting.recent_denial(&Call::for_test(2), [1; 32]), None);
        sleep(Duration::from_secs(2)).await;
        assert_eq!(waiting.recent_denial(&call, [1; 32]), None);
    }

    #[tokio::test(start_paused = true)]
    async fn a_yes_that_nobody_uses_lapses() {
        let (waiting, window, call, _) = posted();
        window
            .handle(FromWindow::Reply { question: window.front().unwrap().id, reply: Reply::Yes });
        sleep(LIFETIME - WAIT).await;
        assert!(waiting.find(&call, [1; 32]).is_some());
        sleep(WAIT * 2).await;
        assert!(waiting.find(&call, [1; 32]).is_none());
    }
}
