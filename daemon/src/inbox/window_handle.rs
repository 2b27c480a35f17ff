//! The attached window's side of the inbox: what it shows, and the replies that it brings.

use std::sync::Arc;

use tokio::sync::watch;

use super::messages::{
    Activity, Attendance, Extra, FromWindow, GrantView, JobView, Kind, Question, QuestionView,
    Reply, now,
};
use super::pending::AsAnswered;
use super::{Inbox, NoReply, State, grants};

/// Dropping it detaches the window, which ends every grant and forgets every typed secret.
pub struct WindowHandle {
    pub(super) inbox: Arc<Inbox>,
}

impl WindowHandle {
    pub fn changes(&self) -> watch::Receiver<()> {
        self.inbox.changed.subscribe()
    }

    /// The question to answer next. Prompts come before requests, because their calls are running. A
    /// parked request is shown only if the person chooses it.
    pub fn front(&self) -> Option<Arc<Question>> {
        let state = self.inbox.state.lock();
        let questions = || state.queue.iter().map(|entry| &entry.question);
        let prompt = questions().find(|question| question.kind.is_prompt());
        let chosen = questions().find(|question| Some(question.id) == state.chosen);
        let awaited = questions().find(|question| question.attendance == Attendance::Awaited);
        prompt.or(chosen).or(awaited).cloned()
    }

    pub fn questions(&self) -> Vec<QuestionView> {
        let view = |question: &Question| QuestionView {
            id: question.id,
            asked_at: question.asked_at,
            hosts: question.hosts.clone(),
            summary: question.summary.clone(),
            agent_note: match &question.kind {
                Kind::Approval(approval) => approval.agent_note.clone(),
                _ => None,
            },
            attendance: question.attendance,
        };
        self.inbox.state.lock().queue.iter().map(|entry| view(&entry.question)).collect()
    }

    pub fn activity(&self) -> Vec<Activity> {
        self.inbox.state.lock().recent.newest_first()
    }

    pub fn jobs(&self) -> Vec<JobView> {
        self.inbox.state.lock().jobs.newest_first()
    }

    pub fn grants(&self) -> Vec<GrantView> {
        self.inbox.state.lock().grants.views()
    }

    pub fn handle(&self, message: FromWindow) {
        self.inbox.change(|state| match message {
            FromWindow::Reply { question, reply } => take_reply(state, question, reply, None),
            FromWindow::Choose { question } => state.chosen = question,
            FromWindow::PreviewAsRoot { question } => {
                // It runs sudo, so it counts only where the preview offered it.
                if let Some(entry) = state.entry(question)
                    && entry.question.preview.needs_root
                {
                    entry.root_preview.notify_one();
                }
            }
            FromWindow::Switch { question, kind } => {
                if let Some(entry) = state.entry(question) {
                    Arc::make_mut(&mut entry.question).protections.switch(kind);
                }
            }
            FromWindow::Save { question, path } => {
                let Some(entry) = state.entry(question) else { return };
                let Question { protections, preview, .. } = Arc::make_mut(&mut entry.question);
                if let Some(paths) = &mut protections.also_saved {
                    paths.push(path);
                    preview.loading = true;
                    entry.more_to_save.notify_one();
                }
            }
            FromWindow::Revoke { grant } => state.grants.revoke(grant),
            FromWindow::SetPaused(is_paused) => drop(self.inbox.paused.send_replace(is_paused)),
            // The gate keeps those, and the window socket tells it.
            FromWindow::Forget { .. } => {}
        });
    }

    pub fn drop_as_too_large(&self, question: u64) {
        if let Some(entry) = self.inbox.change(|state| state.remove(question)) {
            entry.resolution.send_replace(Some(Err(NoReply::TooLarge)));
        }
    }
}

/// A reply that the question did not offer is ignored, and the question goes on waiting.
pub(super) fn take_reply(state: &mut State, question: u64, reply: Reply, phone: Option<String>) {
    if state.entry(question).is_some_and(|entry| !entry.question.accepts(&reply)) {
        tracing::warn!("ignored a reply that its question did not offer");
        return;
    }
    let Some(entry) = state.remove(question) else { return };
    if let Reply::YesAnd(extra) = reply
        && extra != Extra::Remember
    {
        let Question { client, summary, .. } = &*entry.question;
        for scope in grants::offered(entry.grantable, extra) {
            state.grants.add(scope, client, summary, now() + grants::seconds_of(extra));
        }
    }
    let protections = entry.question.protections.clone();
    entry.as_answered.get_or_init(|| AsAnswered { protections, phone });
    entry.resolution.send_replace(Some(Ok(reply)));
}

impl Drop for WindowHandle {
    fn drop(&mut self) {
        self.inbox.change(|state| {
            state.grants = Default::default();
            state.typed.clear();
            state.chosen = None;
        });
        self.inbox.presence.leave();
    }
}

#[cfg(test)]
mod tests {
    use ssh_mcp_classify::Class;

    use super::*;
    use crate::call::Call;
    use crate::inbox::grants::Scope;
    use crate::inbox::messages::Approval;

    fn approval(name_to_type: Option<&str>, grant: Option<&str>) -> Kind {
        Kind::Approval(Approval {
            class: Class::Destructive,
            privileged: false,
            other_user: None,
            reasons: Vec::new(),
            agent_note: None,
            last_ran: None,
            lacks_password: false,
            container: None,
            name_to_type: name_to_type.map(String::from),
            offers: Vec::from_iter(grant.map(|text| (Extra::Grant, text.into()))),
        })
    }

    #[test]
    fn only_a_reply_that_was_offered_counts_or_grants() {
        let by_name = |name: &str| Reply::YesByName(name.into());
        for (kind, reply, counts) in [
            (approval(None, None), Reply::Yes, true),
            (approval(None, None), Reply::YesAnd(Extra::Grant), false),
            (approval(None, Some("all")), Reply::YesAnd(Extra::Grant), true),
            (approval(None, Some("all")), Reply::YesAnd(Extra::Remember), false),
            (approval(None, Some("all")), Reply::YesAnd(Extra::WideGrant), false),
            (approval(None, None), by_name(""), false),
            (approval(None, None), Reply::Text("y".into()), false),
            (approval(Some("web"), Some("all")), Reply::Yes, false),
            (approval(Some("web"), Some("all")), Reply::YesAnd(Extra::Grant), false),
            (approval(Some("web"), None), by_name("we"), false),
            (approval(Some("web"), None), by_name("web"), true),
            (approval(Some("web"), None), Reply::No { message: None }, true),
            (approval(None, None), Reply::RunNow, false),
            (Kind::Confirm, Reply::Yes, true),
            (Kind::Confirm, Reply::YesAnd(Extra::Grant), false),
            (Kind::Secret, Reply::Yes, false),
            (Kind::Secret, Reply::Text("x".into()), true),
            (Kind::Notice, Reply::Yes, false),
        ] {
            let inbox = Arc::<Inbox>::default();
            let window = inbox.attach().unwrap();
            let session = Call::for_test(1).session;
            let question = Question::new(&session, vec![], String::new(), kind.clone(), vec![]);
            let scope = Scope {
                session: 1,
                host: "web".into(),
                class: Class::Destructive,
                privileged: false,
                plan: [1; 32],
                is_exact: false,
                terminal: None,
            };
            let pending = inbox.post(question, vec![scope.clone()]).unwrap();
            window.handle(FromWindow::Reply { question: pending.id, reply: reply.clone() });
            assert_eq!(pending.is_open(), !counts, "{kind:?} {reply:?}");
            assert_eq!(window.front().is_some(), !counts);
            assert_eq!(inbox.is_granted(&scope), counts && reply == Reply::YesAnd(Extra::Grant));
        }
    }
}
