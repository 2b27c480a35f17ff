//! The questions that wait for the person, and what the person has granted or typed.
//!
//! Replies arrive only through a [`WindowHandle`], which only the window socket takes, or through a
//! [`PhoneHandle`], which only the phone's page takes.

mod activity;
pub mod grants;
mod jobs;
pub mod messages;
mod pending;
mod phone_handle;
mod presence;
mod prompts;
mod window_handle;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use ssh_mcp_protocol::status::WaitingStatus;
use tokio::sync::{Notify, mpsc, watch};

use self::activity::Recent;
use self::grants::{Grants, Scope};
use self::jobs::Jobs;
use self::messages::{
    Activity, Attendance, Block, JobView, Kind, Preview, Protections, Question, now,
};
use self::pending::{AsAnswered, Resolution};
pub use self::pending::{NoReply, PendingQuestion};
pub use self::phone_handle::{PhoneHandle, PhoneReply};
pub use self::presence::Summons;
use self::presence::WindowPresence;
pub use self::prompts::Unanswered;
pub use self::window_handle::WindowHandle;
use crate::call::{PlanJob, Session, Ticket};
use crate::support::secret::Secret;

/// For each session, so that none can keep another from asking.
const MAX_WAITING: usize = 64;

#[derive(Debug, thiserror::Error)]
pub enum NotPosted {
    #[error(
        "{MAX_WAITING} requests already wait for the person from this session; try again once some are answered"
    )]
    Full,
    #[error("sshmcpd is stopping; repeat this call shortly")]
    Closed,
}

#[derive(Default)]
pub struct Inbox {
    state: Mutex<State>,
    changed: watch::Sender<()>,
    pub presence: WindowPresence,
    /// Only the person sets it, and it outlasts the window.
    paused: watch::Sender<bool>,
    /// Gets the id of each new question.
    listener: OnceLock<mpsc::UnboundedSender<u64>>,
}

#[derive(Default)]
struct State {
    queue: Vec<Entry>,
    /// The question that the person has picked from the list.
    chosen: Option<u64>,
    tickets: Vec<Weak<Ticket>>,
    last_id: u64,
    /// Where the phone's page is, while it is served and a phone is paired.
    phone_url: Option<String>,
    is_closed: bool,
    recent: Recent,
    jobs: Jobs,
    /// Grants are dropped when the window closes.
    grants: Grants,
    /// Secrets that the person typed, by purpose. They too are dropped when the window closes.
    typed: HashMap<String, Secret>,
}

struct Entry {
    question: Arc<Question>,
    /// How many questions of its session were waiting when it came.
    rank: usize,
    /// What a grant would be for.
    grantable: Vec<Scope>,
    resolution: watch::Sender<Option<Resolution>>,
    root_preview: Arc<Notify>,
    more_to_save: Arc<Notify>,
    as_answered: Arc<OnceLock<AsAnswered>>,
}

impl State {
    fn entry(&mut self, question: u64) -> Option<&mut Entry> {
        self.queue.iter_mut().find(|entry| entry.question.id == question)
    }

    /// Sessions take turns, so a first request does not wait behind all of another session's. It
    /// never passes the front one, which the person may be reading.
    fn place_for(&self, session: u64, rank: usize) -> usize {
        let comes_before = |entry: &Entry| entry.rank <= rank || entry.question.session == session;
        let last_before = self.queue.iter().rposition(comes_before).unwrap_or(0);
        self.queue.len().min(last_before + 1)
    }

    fn remove(&mut self, question: u64) -> Option<Entry> {
        let index = self.queue.iter().position(|entry| entry.question.id == question)?;
        Some(self.queue.remove(index))
    }
}

impl Question {
    pub fn new(
        session: &Session,
        hosts: Vec<String>,
        summary: String,
        kind: Kind,
        blocks: Vec<Block>,
    ) -> Self {
        let directory = session.info.directory.display().to_string();
        let client = session.info.client.clone();
        Self {
            id: 0,
            session: session.id,
            asked_at: now(),
            client,
            directory,
            hosts,
            summary,
            kind,
            blocks,
            preview: Preview::default(),
            protections: Protections::default(),
            attendance: Attendance::Awaited,
        }
    }
}

impl Inbox {
    fn change<T>(&self, edit: impl FnOnce(&mut State) -> T) -> T {
        let outcome = edit(&mut self.state.lock());
        self.touch();
        outcome
    }

    /// Tells the window that something it shows has changed.
    pub fn touch(&self) {
        self.changed.send_replace(());
    }

    pub fn post(
        self: &Arc<Self>,
        question: Question,
        grantable: Vec<Scope>,
    ) -> Result<PendingQuestion, NotPosted> {
        self.change(|state| {
            if state.is_closed {
                return Err(NotPosted::Closed);
            }
            let is_own = |entry: &&Entry| entry.question.session == question.session;
            let rank = state.queue.iter().filter(is_own).count();
            // A prompt belongs to a call that is already under way, so it is never turned away.
            if rank >= MAX_WAITING && !question.kind.is_prompt() {
                return Err(NotPosted::Full);
            }
            // One that takes the place of a parked one has been announced already.
            let is_news = question.attendance == Attendance::Awaited;
            state.last_id += 1;
            let id = state.last_id;
            let (sender, resolution) = watch::channel(None);
            let root_preview = Arc::<Notify>::default();
            let more_to_save = Arc::<Notify>::default();
            let as_answered = Arc::<OnceLock<AsAnswered>>::default();
            let place = state.place_for(question.session, rank);
            state.queue.insert(
                place,
                Entry {
                    rank,
                    question: Arc::new(Question { id, ..question }),
                    grantable,
                    resolution: sender,
                    root_preview: root_preview.clone(),
                    more_to_save: more_to_save.clone(),
                    as_answered: as_answered.clone(),
                },
            );
            if let Some(listener) = self.listener.get().filter(|_| is_news) {
                let _ = listener.send(id);
            }
            Ok(PendingQuestion {
                id,
                inbox: self.clone(),
                resolution,
                root_preview,
                more_to_save,
                as_answered,
            })
        })
    }

    /// For the one task that tells the person of questions that wait.
    pub fn listen(&self) -> mpsc::UnboundedReceiver<u64> {
        let (sender, receiver) = mpsc::unbounded_channel();
        let _ = self.listener.set(sender);
        receiver
    }

    /// `None` once it is answered or withdrawn.
    pub fn question(&self, id: u64) -> Option<Arc<Question>> {
        self.state.lock().entry(id).map(|entry| entry.question.clone())
    }

    pub fn is_paused(&self) -> bool {
        *self.paused.borrow()
    }

    pub async fn until_resumed(&self) {
        let _ = self.paused.subscribe().wait_for(|is_paused| !is_paused).await;
    }

    /// Withdraws every question, and takes no more.
    pub fn close(&self) {
        self.change(|state| {
            state.queue.clear();
            state.is_closed = true;
        });
    }

    /// `None` if another window is already attached.
    pub fn attach(self: &Arc<Self>) -> Option<WindowHandle> {
        self.presence.arrive().then(|| WindowHandle { inbox: self.clone() })
    }

    pub fn is_attended(&self) -> bool {
        self.presence.is_present()
    }

    pub fn is_granted(&self, scope: &Scope) -> bool {
        self.state.lock().grants.cover(scope, now())
    }

    pub fn end_session(&self, session: u64) {
        self.change(|state| state.grants.end_session(session));
    }

    /// An inbox that no window ever serves, and that knows the secrets typed so far.
    pub fn without_person(&self) -> Arc<Self> {
        let typed = self.state.lock().typed.clone();
        Arc::new(Self { state: State { typed, ..State::default() }.into(), ..Self::default() })
    }

    pub fn typed(&self, purpose: &str) -> Option<Secret> {
        self.state.lock().typed.get(purpose).cloned()
    }

    pub fn keep_typed(&self, purpose: &str, secret: Secret) {
        if self.is_attended() {
            self.state.lock().typed.insert(purpose.to_owned(), secret);
        }
    }

    pub fn forget_typed(&self, purpose: &str) {
        self.state.lock().typed.remove(purpose);
    }

    pub fn add_activity(&self, call: Activity) -> u64 {
        self.change(|state| state.recent.add(call))
    }

    pub fn update_activity(&self, id: u64, edit: impl FnOnce(&mut Activity)) {
        self.change(|state| state.recent.get_mut(id).map(edit));
    }

    pub fn note_job(&self, job: JobView) {
        self.change(|state| state.jobs.note(job));
    }

    pub fn job(&self, host: &str, id: &str) -> Option<JobView> {
        self.state.lock().jobs.find(host, id).cloned()
    }

    /// Lists a plan as a job, or lists it anew once it has ended.
    pub fn note_plan_job(&self, job: &Arc<PlanJob>) {
        self.change(|state| state.jobs.note_plan(job));
    }

    /// Those that work on the host with this address, newest first.
    pub fn plan_jobs(&self, address: &str) -> Vec<Arc<PlanJob>> {
        self.state.lock().jobs.plans_on(address)
    }

    pub fn new_ticket(&self) -> Arc<Ticket> {
        let ticket = Arc::<Ticket>::default();
        let tickets = &mut self.state.lock().tickets;
        tickets.retain(|ticket| ticket.strong_count() > 0);
        tickets.push(Arc::downgrade(&ticket));
        ticket
    }

    /// Those of the requests that may still run.
    pub fn tickets(&self) -> Vec<Arc<Ticket>> {
        self.state.lock().tickets.iter().filter_map(Weak::upgrade).collect()
    }

    /// The ids of those requests, and of the calls that are under way.
    pub fn open_ids(&self) -> Vec<String> {
        let requests = self.tickets().into_iter().map(|ticket| ticket.id.clone());
        requests.chain(self.state.lock().recent.under_way()).collect()
    }

    pub fn waiting(&self) -> Vec<WaitingStatus> {
        let describe = |Entry { question, .. }: &Entry| WaitingStatus {
            host: question.hosts.join(", "),
            summary: question.summary.clone(),
            seconds: now().saturating_sub(question.asked_at).max(0) as u64,
        };
        self.state.lock().queue.iter().map(describe).collect()
    }
}
