//! The phone page's side of the inbox. It can do less than the window: no reply of its own covers a later call.

use std::sync::Arc;

use super::Inbox;
use super::messages::{Question, Reply};
use super::window_handle::take_reply;

pub struct PhoneHandle(Arc<Inbox>);

pub enum PhoneReply {
    Approve,
    RunNow,
    Deny(Option<String>),
}

impl Inbox {
    pub fn for_phone(self: &Arc<Self>) -> PhoneHandle {
        PhoneHandle(self.clone())
    }

    pub fn set_phone_url(&self, url: Option<String>) {
        self.state.lock().phone_url = url;
    }

    pub fn has_phone(&self) -> bool {
        self.state.lock().phone_url.is_some()
    }

    /// Leads a paired phone to the question. It carries no authority.
    pub fn phone_link(&self, question: &Question) -> Option<String> {
        let url = self.state.lock().phone_url.clone()?;
        Some(format!("{url}#request={}", question.key()))
    }
}

impl PhoneHandle {
    pub fn questions(&self) -> Vec<Arc<Question>> {
        self.0.state.lock().queue.iter().map(|entry| entry.question.clone()).collect()
    }

    pub fn question(&self, key: &str) -> Option<Arc<Question>> {
        self.questions().into_iter().find(|question| question.key() == key)
    }

    /// False if the question is gone, is no longer as it was `shown`, or takes no such reply from a phone.
    pub fn reply(&self, shown: &Question, reply: PhoneReply, phone: &str) -> bool {
        let reply = match reply {
            PhoneReply::Deny(message) => Reply::No { message },
            _ if !shown.suits_phone() => return false,
            PhoneReply::Approve => Reply::Yes,
            PhoneReply::RunNow => Reply::RunNow,
        };
        self.0.change(|state| {
            let is_as_shown = state.entry(shown.id).is_some_and(|entry| *entry.question == *shown);
            let counts = is_as_shown && shown.accepts(&reply);
            if counts {
                take_reply(state, shown.id, reply, Some(phone.to_owned()));
            }
            counts
        })
    }

    pub fn is_paused(&self) -> bool {
        self.0.is_paused()
    }

    pub fn set_paused(&self, is_paused: bool) {
        self.0.change(|_| self.0.paused.send_replace(is_paused));
    }

    pub fn open_ids(&self) -> Vec<String> {
        self.0.open_ids()
    }
}
