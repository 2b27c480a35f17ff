//! The person's desk: the questions that wait for them, and what they have granted or typed.
//!
//! Replies arrive only through a [`Seat`], which only the window socket takes.

mod activity;
mod attendance;
pub mod grants;
mod jobs;
pub mod messages;
mod prompts;

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use ssh_mcp_protocol::status::WaitingStatus;
use tokio::sync::{Notify, watch};

use self::activity::Recent;
use self::attendance::Attendance;
pub use self::attendance::Summons;
use self::grants::{Grants, Scope};
use self::jobs::Jobs;
use self::messages::{
    Activity, Block, FromWindow, GrantView, JobView, Kind, Preview, Question, Reply, now,
};
pub use self::prompts::Unanswered;
use crate::secret::Secret;
use crate::session::Session;

const MAX_WAITING: usize = 64;

#[derive(Debug, thiserror::Error)]
pub enum NotPosted {
    #[error("{MAX_WAITING} requests already wait for the person; try again once some are answered")]
    Full,
    #[error("sshmcpd is stopping; repeat this call shortly")]
    Closed,
}

#[derive(Default)]
pub struct Desk {
    state: Mutex<State>,
    changed: watch::Sender<()>,
    pub attendance: Attendance,
}

#[derive(Default)]
struct State {
    queue: Vec<Entry>,
    last_id: u64,
    is_closed: bool,
    recent: Recent,
    jobs: Jobs,
    /// These two die with the window.
    grants: Grants,
    typed: HashMap<String, Secret>,
}

struct Entry {
    question: Arc<Question>,
    grantable: Vec<Scope>,
    reply: watch::Sender<Option<Reply>>,
    root_preview: Arc<Notify>,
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
            asked_at: now(),
            client,
            directory,
            hosts,
            summary,
            kind,
            blocks,
            preview: Preview::default(),
        }
    }
}

impl Desk {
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
    ) -> Result<Ticket, NotPosted> {
        self.change(|state| {
            if state.is_closed {
                return Err(NotPosted::Closed);
            }
            // A prompt belongs to a call that is already under way, so it is never turned away.
            if state.queue.len() >= MAX_WAITING && !question.kind.is_prompt() {
                return Err(NotPosted::Full);
            }
            state.last_id += 1;
            let (id, (sender, reply), root_preview) =
                (state.last_id, watch::channel(None), Arc::<Notify>::default());
            let question = Arc::new(Question { id, ..question });
            state.queue.push(Entry {
                question,
                grantable,
                reply: sender,
                root_preview: root_preview.clone(),
            });
            Ok(Ticket { id, desk: self.clone(), reply, root_preview })
        })
    }

    /// Withdraws every question, and takes no more.
    pub fn close(&self) {
        self.change(|state| (state.queue, state.is_closed) = (Vec::new(), true));
    }

    /// The window's seat, unless another window has it.
    pub fn attach(self: &Arc<Self>) -> Option<Seat> {
        self.attendance.arrive().then(|| Seat { desk: self.clone() })
    }

    pub fn is_attended(&self) -> bool {
        self.attendance.is_present()
    }

    pub fn is_granted(&self, scope: &Scope) -> bool {
        self.state.lock().grants.cover(scope, now())
    }

    pub fn end_session(&self, session: u64) {
        self.change(|state| state.grants.end_session(session));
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

    pub fn waiting(&self) -> Vec<WaitingStatus> {
        let describe = |Entry { question, .. }: &Entry| WaitingStatus {
            host: question.hosts.join(", "),
            summary: question.summary.clone(),
            seconds: now().saturating_sub(question.asked_at).max(0) as u64,
        };
        self.state.lock().queue.iter().map(describe).collect()
    }
}

/// A posted question. Dropping it withdraws the question.
pub struct Ticket {
    id: u64,
    desk: Arc<Desk>,
    reply: watch::Receiver<Option<Reply>>,
    root_preview: Arc<Notify>,
}

impl Ticket {
    /// The person's reply, or `None` if the question was withdrawn first.
    pub async fn reply(&self) -> Option<Reply> {
        self.reply.clone().wait_for(Option::is_some).await.ok().and_then(|reply| reply.clone())
    }

    pub fn reply_so_far(&self) -> Option<Reply> {
        self.reply.borrow().clone()
    }

    pub fn withdraw(&self) {
        self.desk.change(|state| state.queue.retain(|entry| entry.question.id != self.id));
    }

    pub fn show_preview(&self, preview: Preview) {
        self.desk.change(|state| {
            if let Some(entry) = state.queue.iter_mut().find(|entry| entry.question.id == self.id) {
                Arc::make_mut(&mut entry.question).preview = preview;
            }
        });
    }

    /// Completes when the person presses `p`.
    pub async fn root_preview_wanted(&self) {
        self.root_preview.notified().await;
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.withdraw();
    }
}

/// The attached window's access to the desk.
pub struct Seat {
    desk: Arc<Desk>,
}

impl Seat {
    pub fn changes(&self) -> watch::Receiver<()> {
        self.desk.changed.subscribe()
    }

    /// The oldest prompt, since its call is under way; else the oldest request.
    pub fn front(&self) -> Option<Arc<Question>> {
        let state = self.desk.state.lock();
        let prompt = state.queue.iter().find(|entry| entry.question.kind.is_prompt());
        prompt.or(state.queue.first()).map(|entry| entry.question.clone())
    }

    pub fn activity(&self) -> Vec<Activity> {
        self.desk.state.lock().recent.newest_first()
    }

    pub fn jobs(&self) -> Vec<JobView> {
        self.desk.state.lock().jobs.newest_first()
    }

    pub fn grants(&self) -> Vec<GrantView> {
        self.desk.state.lock().grants.views()
    }

    pub fn handle(&self, message: FromWindow) {
        self.desk.change(|state| match message {
            FromWindow::Reply { question, reply } => {
                let Some(index) =
                    state.queue.iter().position(|entry| entry.question.id == question)
                else {
                    return;
                };
                let entry = state.queue.remove(index);
                if reply == Reply::YesAndGrant {
                    for scope in entry.grantable {
                        state.grants.add(
                            scope,
                            &entry.question.client,
                            &entry.question.summary,
                            now(),
                        );
                    }
                }
                entry.reply.send_replace(Some(reply));
            }
            FromWindow::PreviewAsRoot { question } => {
                if let Some(entry) = state.queue.iter().find(|entry| entry.question.id == question)
                {
                    entry.root_preview.notify_one();
                }
            }
            FromWindow::Revoke { grant } => state.grants.revoke(grant),
        });
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.desk.change(|state| (state.grants, state.typed) = Default::default());
        self.desk.attendance.leave();
    }
}
