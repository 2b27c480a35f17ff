//! The labelled facts that stand above a question's blocks.

use super::{Tone, steps};
use crate::inbox::messages::{Approval, Attendance, Kind, Protection, Question, Time};
use crate::support::wording::{and_more, span};

const MAX_PHRASES: usize = 5;

#[derive(Clone, Copy, PartialEq, strum::Display)]
pub enum Topic {
    Parked,
    Host,
    Hosts,
    Container,
    From,
    Because,
    #[strum(to_string = "Agent claims")]
    AgentNote,
    Undo,
    Login,
    Password,
    #[strum(to_string = "Last ran")]
    LastRan,
}

pub struct Field {
    pub topic: Topic,
    /// Never empty.
    pub lines: Vec<(String, Tone)>,
}

/// What the keys or buttons are called.
pub struct Controls {
    pub approve: &'static str,
    pub run_now: &'static str,
}

pub fn tone(question: &Question) -> Tone {
    match &question.kind {
        Kind::Approval(approval) => approval.class.into(),
        Kind::Confirm | Kind::FirstUse => Tone::Caution,
        Kind::Secret | Kind::Notice => Tone::Root,
    }
}

/// The risk, and whose rights the request uses.
pub fn badges(question: &Question) -> Vec<(String, Tone)> {
    let label = match &question.kind {
        Kind::Approval(approval) => approval.class.to_string().to_uppercase(),
        Kind::Confirm | Kind::FirstUse => "CONFIRM".into(),
        Kind::Secret | Kind::Notice => "PROMPT".into(),
    };
    let mut badges = vec![(label, tone(question))];
    if let Kind::Approval(Approval { privileged: true, other_user, .. }) = &question.kind {
        let who = other_user.as_ref().map_or("ROOT".into(), |user| format!("AS {user}"));
        badges.push((who, Tone::Root));
    }
    badges
}

pub fn of(question: &Question, controls: &Controls, now: Time) -> Vec<Field> {
    let hosts = if question.hosts.len() > 1 { Topic::Hosts } else { Topic::Host };
    let from = format!("{} in {}", question.client, question.directory);
    let mut fields = vec![
        field(Topic::Parked, what_parked_means(question.attendance, controls), Tone::Caution),
        field(hosts, [question.hosts.join(", ")], Tone::Strong),
        field(Topic::From, [from], Tone::Plain),
    ];
    if let Kind::Approval(approval) = &question.kind {
        let protections = &question.protections;
        let note = approval.agent_note.as_ref().map(|note| format!("“{note}”"));
        let password = approval.lacks_password.then(|| {
            "Its sudo password is not on file. If sudo asks, only the window can answer.".to_owned()
        });
        let last_ran = approval.last_ran.map(|time| format!("{} ago", span(now - time)));
        let container = approval.container.as_ref().map(|name| match protections.undo {
            Some(_) => format!("{name}. What is saved there lasts only until it is recreated, or if it is read-only, restarted."),
            None => name.clone(),
        });
        fields.push(field(Topic::Container, container, Tone::Caution));
        fields.push(field(Topic::Because, approval.reasons.clone(), tone(question)));
        fields.push(field(Topic::AgentNote, note, Tone::Quoted));
        fields.extend(protections.undo.as_ref().map(|undo| stakes(question, undo)));
        fields.extend(protections.guard.as_ref().map(guard));
        fields.push(field(Topic::Password, password, Tone::Caution));
        fields.push(field(Topic::LastRan, last_ran, Tone::Caution));
    }
    fields.retain(|field| !field.lines.is_empty());
    fields
}

/// What stands below the blocks while the preview is being fetched.
pub const LOADING: &str = "Looking at what it would hit…";

fn field(topic: Topic, texts: impl IntoIterator<Item = String>, tone: Tone) -> Field {
    Field { topic, lines: texts.into_iter().map(|text| (text, tone)).collect() }
}

fn what_parked_means(attendance: Attendance, controls: &Controls) -> Vec<String> {
    let Controls { approve, run_now } = controls;
    let state = match attendance {
        Attendance::Awaited => return Vec::new(),
        Attendance::Parked => {
            format!("Nothing runs on a yes: {approve} only lets the agent repeat it.")
        }
        Attendance::Orphaned => "Its session has ended, and it has not run.".to_owned(),
    };
    vec![state, format!("{run_now} plans it afresh, and shows it to you before it runs.")]
}

fn guard(guard: &Protection) -> Field {
    let text = match &guard.obstacle {
        Some(obstacle) => format!("NOT guarded: {obstacle}"),
        None if !guard.is_on => "NOT guarded against a lockout".to_owned(),
        None => "Guarded: reverted unless a new login works".to_owned(),
    };
    field(Topic::Login, [text], if guard.is_in_force() { Tone::Good } else { Tone::Caution })
}

/// What is not saved comes first, since that is what the person must weigh.
fn stakes(question: &Question, undo: &Protection) -> Field {
    let stakes = &question.protections.stakes;
    let mut not_saved = stakes.not_saved();
    let mut lines = Vec::new();
    if let Some(obstacle) = &undo.obstacle {
        not_saved.insert(0, format!("its files, since {obstacle}"));
    } else if !undo.is_on {
        not_saved.insert(0, "its files, since saving is off".to_owned());
    }
    if !not_saved.is_empty() {
        lines.push((format!("Not saved: {}.", phrases(&not_saved)), Tone::Caution));
    }
    if undo.is_in_force() && !stakes.saved.is_empty() {
        let saved = match stakes.saved.len() {
            _ if question.preview.loading => "…".to_owned(),
            // A long list would push the steps, which name the same places, off the screen.
            many @ 4.. if steps::is_plan(question) => format!("Saved: {many} places."),
            _ => format!("Saved: {}.", phrases(&stakes.saved)),
        };
        lines.push((saved, Tone::Good));
    }
    Field { topic: Topic::Undo, lines }
}

fn phrases(all: &[String]) -> String {
    let mut shown: Vec<String> = all.iter().take(MAX_PHRASES).cloned().collect();
    shown.extend((all.len() > MAX_PHRASES).then(|| and_more(all.len() - MAX_PHRASES)));
    shown.join("; ")
}
