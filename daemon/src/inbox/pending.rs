//! The asker's side of a question that waits in the inbox.

use std::sync::{Arc, OnceLock};

use tokio::sync::{Notify, watch};

use super::Inbox;
use super::messages::{Attendance, Preview, Protections, Reply, Stakes};

/// Why a question left the inbox without a word from the person.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NoReply {
    Withdrawn,
    /// It does not fit in one message to the window.
    TooLarge,
}

pub(super) type Resolution = Result<Reply, NoReply>;

pub(super) struct AsAnswered {
    pub protections: Protections,
    pub phone: Option<String>,
}

/// A posted question. Dropping it withdraws the question.
pub struct PendingQuestion {
    pub(super) id: u64,
    pub(super) inbox: Arc<Inbox>,
    pub(super) resolution: watch::Receiver<Option<Resolution>>,
    pub(super) root_preview: Arc<Notify>,
    pub(super) more_to_save: Arc<Notify>,
    pub(super) as_answered: Arc<OnceLock<AsAnswered>>,
}

impl PendingQuestion {
    pub async fn reply(&self) -> Result<Reply, NoReply> {
        let mut resolution = self.resolution.clone();
        // An error here means that the question was withdrawn, which leaves the value empty.
        let _ = resolution.wait_for(Option::is_some).await;
        resolution.borrow().clone().unwrap_or(Err(NoReply::Withdrawn))
    }

    /// Whether it is still unanswered.
    pub fn is_open(&self) -> bool {
        self.resolution.borrow().is_none()
    }

    /// What the question showed when the person answered it.
    pub fn protections(&self) -> Protections {
        self.as_answered.get().map(|answer| answer.protections.clone()).unwrap_or_default()
    }

    /// The name of the phone that answered it, if one did.
    pub fn phone(&self) -> Option<String> {
        self.as_answered.get()?.phone.clone()
    }

    pub fn withdraw(&self) {
        self.inbox.change(|state| state.remove(self.id));
    }

    pub fn set_attendance(&self, attendance: Attendance) {
        self.inbox.change(|state| {
            if let Some(entry) =
                state.entry(self.id).filter(|entry| entry.question.attendance != attendance)
            {
                Arc::make_mut(&mut entry.question).attendance = attendance;
            }
        });
    }

    pub fn show_preview(&self, preview: Preview) {
        self.inbox.change(|state| {
            if let Some(entry) = state.entry(self.id) {
                let question = Arc::make_mut(&mut entry.question);
                if let Some(found) = preview.stakes.clone() {
                    let stakes = &mut question.protections.stakes;
                    *stakes =
                        found.joined(Stakes { beyond: stakes.beyond.clone(), ..Stakes::default() });
                }
                question.preview = preview;
            }
        });
    }

    /// Completes when the person presses `p`.
    pub async fn root_preview_wanted(&self) {
        self.root_preview.notified().await;
    }

    /// Completes when the person adds a path with `s`, and gives all that they have added.
    pub async fn more_to_save(&self) -> Vec<String> {
        self.more_to_save.notified().await;
        let mut state = self.inbox.state.lock();
        state
            .entry(self.id)
            .and_then(|entry| entry.question.protections.also_saved.clone())
            .unwrap_or_default()
    }
}

impl Drop for PendingQuestion {
    fn drop(&mut self) {
        self.withdraw();
    }
}
