//! Lays out one question as lines.

use ratatui::style::Color;
use ratatui::text::{Line, Span};

use super::page::Page;
use super::steps;
use super::text::{TextKind, wrap};
use super::theme::{FAINT, STRONG, Theme, colour_of};
use crate::inbox::messages::{Attendance, Kind, ProtectionKind, Question, Time};
use crate::view::fields::{self, Controls, Field, Topic};

const KEYS: Controls = Controls { approve: "y", run_now: "r" };

pub fn colour(question: &Question) -> Color {
    colour_of(fields::tone(question))
}

pub fn title(question: &Question, theme: Theme) -> Line<'static> {
    let badge = |(text, tone): (String, _)| [Span::raw("─"), theme.badge(&text, colour_of(tone))];
    fields::badges(question).into_iter().flat_map(badge).collect()
}

pub fn lines(question: &Question, width: usize, theme: Theme, now: Time) -> Vec<Line<'static>> {
    let mut page = Page::new(width, theme);
    if !matches!(question.kind, Kind::Approval(_)) {
        for row in wrap(&question.summary, width, STRONG, TextKind::Prose) {
            page.lines.push(Line::from(row));
        }
        page.lines.push(Line::default());
    }
    for Field { topic, mut lines } in fields::of(question, &KEYS, now) {
        if let Some((last, _)) = lines.last_mut() {
            *last += &key_hints(question, topic);
        }
        let mut label = topic.to_string();
        for (text, tone) in lines {
            page.field(&std::mem::take(&mut label), [text], theme.style(tone));
        }
    }
    steps::lay_out(&mut page, question);
    if question.preview.loading {
        page.lines.extend([Line::default(), Line::styled(fields::LOADING, FAINT)]);
    }
    page.lines
}

/// The keys that would change a protection. With no yes to give, there is nothing to change.
fn key_hints(question: &Question, topic: Topic) -> String {
    let protections = &question.protections;
    let switch = |kind, to_drop, to_take| {
        protections.switchable(kind).map(|one| if one.is_on { to_drop } else { to_take })
    };
    let hints = match topic {
        Topic::Undo => vec![
            switch(ProtectionKind::Undo, "k skips saving", "k saves"),
            protections.can_save_more().then_some("s adds a path"),
        ],
        Topic::Login => vec![switch(ProtectionKind::Guard, "l drops the guard", "l guards it")],
        _ => Vec::new(),
    };
    let hints: Vec<&str> = hints.into_iter().flatten().collect();
    if hints.is_empty() || question.attendance == Attendance::Orphaned {
        return String::new();
    }
    format!("  ({})", hints.join(", "))
}
