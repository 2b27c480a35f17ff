//! Lays out one question as lines.

use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};

use super::page::Page;
use super::steps;
use super::text::{TextKind, wrap};
use super::theme::{CAUTION, FAINT, GOOD, ROOT, STRONG, Theme, colour_of};
use crate::inbox::messages::{Attendance, Kind, Protection, Protections, Question, Time};
use crate::support::wording::span;

pub fn colour(question: &Question) -> Color {
    match &question.kind {
        Kind::Approval(approval) => colour_of(approval.class),
        Kind::Confirm | Kind::FirstUse => CAUTION,
        Kind::Secret | Kind::Notice => ROOT,
    }
}

pub fn title(question: &Question, theme: Theme) -> Line<'static> {
    let label = match &question.kind {
        Kind::Approval(approval) => approval.class.to_string().to_uppercase(),
        Kind::Confirm | Kind::FirstUse => "CONFIRM".into(),
        Kind::Secret | Kind::Notice => "PROMPT".into(),
    };
    let mut title = Line::from_iter([Span::raw("─"), theme.badge(&label, colour(question))]);
    if let Kind::Approval(approval) = &question.kind
        && approval.privileged
    {
        let who = approval.other_user.as_ref().map_or("ROOT".into(), |user| format!("AS {user}"));
        title.extend([Span::raw("─"), theme.badge(&who, ROOT)]);
    }
    title
}

pub fn lines(question: &Question, width: usize, theme: Theme, now: Time) -> Vec<Line<'static>> {
    let mut page = Page::new(width, theme);
    if !matches!(question.kind, Kind::Approval(_)) {
        for row in wrap(&question.summary, width, STRONG, TextKind::Prose) {
            page.lines.push(Line::from(row));
        }
        page.lines.push(Line::default());
    }
    page.field("Parked", what_parked_means(question.attendance), theme.paint(CAUTION));
    let hosts_label = if question.hosts.len() > 1 { "Hosts" } else { "Host" };
    page.field(hosts_label, [question.hosts.join(", ")], STRONG);
    page.field("From", [format!("{} in {}", question.client, question.directory)], Style::new());
    if let Kind::Approval(approval) = &question.kind {
        page.field("Because", &approval.reasons, theme.paint(colour(question)));
        page.field(
            "Agent claims",
            approval.agent_note.iter().map(|note| format!("“{note}”")),
            Style::new().italic(),
        );
        page.protections(question);
        if let Some(time) = approval.last_ran {
            page.field("Last ran", [format!("{} ago", span(now - time))], theme.paint(CAUTION));
        }
    }
    if steps::is_plan(question) {
        steps::lay_out(&mut page, question);
    } else {
        question.blocks_to_show().for_each(|block| page.block(block));
    }
    if question.preview.loading {
        page.lines.extend([Line::default(), Line::styled("Looking at what it would hit…", FAINT)]);
    }
    page.lines
}

fn phrases(all: &[String]) -> String {
    const MAX_SHOWN: usize = 5;
    let mut shown: Vec<String> = all.iter().take(MAX_SHOWN).cloned().collect();
    shown.extend(
        (all.len() > MAX_SHOWN).then(|| crate::support::wording::and_more(all.len() - MAX_SHOWN)),
    );
    shown.join("; ")
}

fn what_parked_means(attendance: Attendance) -> &'static [&'static str] {
    const RUN_NOW: &str = "r plans it afresh, and shows it to you before it runs.";
    match attendance {
        Attendance::Awaited => &[],
        Attendance::Parked => &["Nothing runs on a yes: y only lets the agent repeat it.", RUN_NOW],
        Attendance::Orphaned => &["Its session has ended, and it has not run.", RUN_NOW],
    }
}

/// The keys that would change a protection. With no yes to give, there is nothing to change.
fn key_hints(question: &Question, hints: &[Option<&str>]) -> String {
    let hints: Vec<&str> = hints.iter().flatten().copied().collect();
    if hints.is_empty() || question.attendance == Attendance::Orphaned {
        return String::new();
    }
    format!("  ({})", hints.join(", "))
}

impl Page {
    fn protections(&mut self, question: &Question) {
        let Protections { undo, guard, .. } = &question.protections;
        let style = |protection: &Protection, theme: Theme| {
            theme.paint(if protection.is_in_force() { GOOD } else { CAUTION })
        };
        if let Some(undo) = undo {
            self.stakes(question, undo);
        }
        if let Some(guard) = guard {
            let text = match &guard.obstacle {
                Some(obstacle) => format!("NOT guarded: {obstacle}"),
                None if !guard.is_on => "NOT guarded against a lockout".to_owned(),
                None => "Guarded: reverted unless a new login works".to_owned(),
            };
            let switch = if guard.is_on { "l drops the guard" } else { "l guards it" };
            let keys = key_hints(question, &[guard.can_be_switched.then_some(switch)]);
            self.field("Login", [text + &keys], style(guard, self.theme));
        }
    }

    /// What is not saved comes first, since that is what the person must weigh.
    fn stakes(&mut self, question: &Question, undo: &Protection) {
        let Protections { stakes, .. } = &question.protections;
        let mut not_saved = stakes.not_saved();
        let mut lines = Vec::new();
        if let Some(obstacle) = &undo.obstacle {
            not_saved.insert(0, format!("its files, since {obstacle}"));
        } else if !undo.is_on {
            not_saved.insert(0, "its files, since saving is off".to_owned());
        }
        if !not_saved.is_empty() {
            lines.push((format!("Not saved: {}.", phrases(&not_saved)), CAUTION));
        }
        if undo.is_in_force() && !stakes.saved.is_empty() {
            let saved = match stakes.saved.len() {
                // A long list would push the steps, which name the same places, off the screen.
                many @ 4.. if steps::is_plan(question) => format!("Saved: {many} places."),
                _ => format!("Saved: {}.", phrases(&stakes.saved)),
            };
            lines.push((if question.preview.loading { "…".to_owned() } else { saved }, GOOD));
        }
        let switch = if undo.is_on { "k skips saving" } else { "k saves" };
        let keys = [
            undo.can_be_switched.then_some(switch),
            question.protections.can_save_more().then_some("s adds a path"),
        ];
        if let Some((last, _)) = lines.last_mut() {
            *last += &key_hints(question, &keys);
        }
        for (index, (text, colour)) in lines.into_iter().enumerate() {
            self.field(if index == 0 { "Undo" } else { "" }, [text], self.theme.paint(colour));
        }
    }
}
