//! One call's wait for the answer to its request.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::time::{interval, sleep_until, timeout_at};

use super::refusal::Refusal;
use super::request::Request;
use super::requests::Requests;
use crate::call::{Call, Waits};
use crate::inbox::messages::Protections;
use crate::report::Report;

const PROGRESS_EVERY: Duration = Duration::from_secs(5);
const WAITING: &str = "Waiting for approval in the sshmcpd window";

/// A yes is late if it comes this close to the end of the call's wait, and after at least
/// [`EARLIEST_LATE`]. By default that leaves a command 30 s of a client's minute.
const LATE_MARGIN: Duration = Duration::from_secs(15);
const EARLIEST_LATE: Duration = Duration::from_secs(30);

pub enum Approved {
    /// This call is the one to run the plan.
    Run(RunOnce),
    /// Another call ran it; this is that call's answer.
    Joined(Report),
}

impl Requests {
    /// Like [`Self::outcome`], for work that a cancellation would stop halfway. A late yes is left
    /// for the repeated call, which has all of the client's time.
    pub async fn outcome_unless_late(
        self: &Arc<Self>,
        request: Arc<Request>,
        call: &Call,
        wait: Duration,
    ) -> Result<Approved, Refusal> {
        let was_open = request.pending.is_open();
        let answer = self.wait_for_yes(&request, call, wait).await;
        let is_late = call.arrived.elapsed() > wait.saturating_sub(LATE_MARGIN).max(EARLIEST_LATE);
        if answer.is_ok() && was_open && is_late && call.caller.waits == Waits::Briefly {
            return Err(Refusal::ApprovedLate);
        }
        self.take(request, call, wait, answer).await
    }

    pub async fn outcome(
        self: &Arc<Self>,
        request: Arc<Request>,
        call: &Call,
        wait: Duration,
    ) -> Result<Approved, Refusal> {
        let answer = self.wait_for_yes(&request, call, wait).await;
        self.take(request, call, wait, answer).await
    }

    async fn take(
        self: &Arc<Self>,
        request: Arc<Request>,
        call: &Call,
        wait: Duration,
        answer: Result<(), Refusal>,
    ) -> Result<Approved, Refusal> {
        if let Err(refusal) = answer {
            if !refusal.leaves_it_open() && !request.is_taken() {
                self.remove(&request);
                // Nothing waits for a repeat any more.
                request.result.send_replace(Some(refusal.report()));
            }
            return Err(refusal);
        }
        if request.is_taken.swap(true, Ordering::Relaxed) {
            return Ok(Approved::Joined(join(&request, call, wait).await));
        }
        request.ticket.is_approved.store(false, Ordering::Relaxed);
        if call.caller.revives.is_some() {
            self.note_late_run(call, &request);
        }
        let _ = call.plan_job.clone().map(|job| request.job.set(job));
        Ok(Approved::Run(RunOnce { requests: self.clone(), request }))
    }

    async fn wait_for_yes(
        &self,
        request: &Request,
        call: &Call,
        wait: Duration,
    ) -> Result<(), Refusal> {
        if request.pending.is_open() {
            self.inbox
                .presence
                .summon(&call.session.info, Some(&request.question.hosts.join(", ")));
        }
        request.waiters.fetch_add(1, Ordering::Relaxed);
        request.show_attendance();
        let answer = match self.wait(request, call, wait).await {
            Err(Refusal::Pending | Refusal::NoWindow)
                if request.unanswered_waits.fetch_add(1, Ordering::Relaxed) > 0
                    || request.is_parked() =>
            {
                Err(self.park(request))
            }
            answer => answer,
        };
        request.waiters.fetch_sub(1, Ordering::Relaxed);
        request.show_attendance();
        answer
    }

    async fn wait(&self, request: &Request, call: &Call, wait: Duration) -> Result<(), Refusal> {
        let is_task = call.caller.waits == Waits::AsTask;
        let mut ticks = interval(PROGRESS_EVERY.min(wait.max(Duration::from_secs(1))));
        let mut has_waited = false;
        let needs_window = || !(self.inbox.has_phone() && request.question.suits_phone());
        loop {
            tokio::select! {
                biased;
                () = call.cancel.cancelled() => {
                    // A client that exits cancels its calls, and only a task is cancelled on purpose.
                    let stays = request.is_parked() && (!is_task || call.session.ended.is_cancelled());
                    return Err(if stays { self.park(request) } else { Refusal::Withdrawn });
                }
                () = call.caller.has_left.cancelled() => return Err(self.park(request)),
                reply = request.pending.reply() => return request.meaning_of(reply),
                () = self.inbox.presence.until_absent(), if needs_window() => return Err(Refusal::NoWindow),
                // The client's clock has run since the call arrived, through any login.
                () = sleep_until(call.arrived + wait), if call.caller.waits == Waits::Briefly => {
                    return Err(Refusal::Pending);
                }
                _ = ticks.tick() => {
                    // A person who is at the desk answers before there is a task.
                    if has_waited { call.say_lasting(WAITING) } else { call.say(WAITING) }
                    has_waited = true;
                    if is_task && call.arrived.elapsed() >= wait * 2 {
                        self.park(request);
                    }
                }
            }
        }
    }
}

async fn join(request: &Request, call: &Call, wait: Duration) -> Report {
    let Some(job) = request.job.get().filter(|_| call.caller.waits == Waits::Briefly) else {
        return result_of(request, call).await;
    };
    timeout_at(call.arrived + wait, result_of(request, call)).await.unwrap_or_else(|_| {
        let id = &job.id;
        Report::error(format_args!(
            "this plan is STILL RUNNING as job {id}, and was not started again"
        ))
    })
}

async fn result_of(request: &Request, call: &Call) -> Report {
    call.say("This call is already running; waiting for its result");
    let mut result = request.result.subscribe();
    let answer = call.cancel.run_until_cancelled(result.wait_for(Option::is_some)).await;
    answer
        .and_then(|answer| answer.ok()?.clone())
        .unwrap_or_else(|| Report::error("cancelled; the first call runs on"))
}

/// The one run that a yes admits. Repeats that arrive while it is held get its answer.
pub struct RunOnce {
    requests: Arc<Requests>,
    request: Arc<Request>,
}

impl RunOnce {
    pub fn protections(&self) -> Protections {
        self.request.pending.protections()
    }

    /// Keeps further calls from joining, for when the same plan may have to be asked about again.
    pub fn close(&self) {
        self.requests.remove(&self.request);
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
        self.requests.remove(&self.request);
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;
    use crate::call::Order;
    use crate::gate::request::Parcel;
    use crate::gate::requests::{LIFETIME, PARKED_LIFETIME};
    use crate::inbox::messages::{FromWindow, Kind, Question, Reply};
    use crate::inbox::{Inbox, WindowHandle};

    const WAIT: Duration = Duration::from_secs(45);

    fn parcel() -> Result<Parcel, &'static str> {
        Ok(Parcel { order: Order::of("ssh_exec", "{}").unwrap(), lines: Vec::new() })
    }

    #[tokio::test(start_paused = true)]
    async fn a_parked_request_outlives_its_session_by_a_day() {
        let (waiting, window, call, request) = posted();
        let wait = async || waiting.outcome(request.clone(), &call, WAIT).await.err();
        assert_eq!(wait().await, Some(Refusal::Pending));
        assert_eq!(wait().await, Some(Refusal::Parked(request.ticket.id.clone())));
        call.session.ended.cancel();
        sleep(PARKED_LIFETIME - WAIT * 2).await;
        let question = window.questions()[0].id;
        window.handle(FromWindow::Reply { question, reply: Reply::Yes });
        assert!(request.pending.is_open() && window.front().is_none());
        sleep(WAIT * 2).await;
        assert!(window.questions().is_empty());
    }

    fn posted() -> (Arc<Requests>, WindowHandle, Call, Arc<Request>) {
        let inbox = Arc::<Inbox>::default();
        let call = Call::for_test(1);
        let question = Question::new(&call.session, vec![], String::new(), Kind::Confirm, vec![]);
        let waiting = Requests::new(inbox.clone());
        let request = waiting.add(&call, [1; 32], question, vec![], parcel()).unwrap();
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
