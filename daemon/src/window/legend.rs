//! The lines under the frame: what the keys would do right now.

use std::time::Instant;

use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};

use super::app::{App, Field, Tab};
use super::text::{TextKind, safe, with_margin, wrap};
use super::theme::{ACCENT, CAUTION, DANGER, FAINT, GOOD, STRONG, Theme};
use crate::inbox::messages::{Extra, Kind, Question};

/// A text field shows only this many of the last characters typed.
const FIELD_CHARACTERS: usize = 50;
/// What follows each hint in a row.
const HINT_SPACING: &str = "  ";
const KEY_WIDTH: usize = 3;

/// A key and what it does.
#[derive(Clone, Copy)]
struct Hint {
    key: &'static str,
    action: &'static str,
    colour: Color,
    /// A key that would do nothing yet is drawn faint.
    is_enabled: bool,
}

impl Hint {
    fn new(key: &'static str, action: &'static str) -> Self {
        Self { key, action, colour: ACCENT, is_enabled: true }
    }

    fn coloured(self, colour: Color) -> Self {
        Self { colour, ..self }
    }

    fn enabled_if(self, is_enabled: bool) -> Self {
        Self { is_enabled, ..self }
    }
}

pub fn lines(app: &App, width: usize, now: Instant) -> Vec<Line<'static>> {
    let Some(question) = app.question() else {
        return vec![row(&tab_hints(app), app.theme)];
    };
    if app.field == Some(Field::PathToSave) {
        let hints = [Hint::new("enter", "save it too"), Hint::new("esc", "back")];
        return vec![text_field("Path to save: ", &app.input), row(&hints, app.theme)];
    }
    if app.field == Some(Field::Message) {
        let hints = [Hint::new("enter", "deny and send"), Hint::new("esc", "back")];
        return vec![text_field("Message to the agent: ", &app.input), row(&hints, app.theme)];
    }
    if app.is_asking_secret() {
        let masked = "•".repeat(app.input.chars().count());
        let hints = [Hint::new("enter", "send"), Hint::new("esc", "decline")];
        return vec![text_field("> ", &masked), row(&hints, app.theme)];
    }
    if app.is_showing_notice() {
        return vec![row(&[Hint::new("esc", "dismiss")], app.theme)];
    }
    let mut lines = decision_help(app, width, now);
    lines.extend(rows_within(width, &decision_hints(app, question, now), app.theme));
    lines
}

/// The keys of a tab that shows no question.
fn tab_hints(app: &App) -> Vec<Hint> {
    let mut hints = match app.tab {
        Tab::Approvals => Vec::new(),
        Tab::Grants => vec![Hint::new("r", "revoke"), Hint::new("↑↓", "select")],
        Tab::Rules => vec![Hint::new("r", "forget"), Hint::new("↑↓", "select")],
        Tab::Activity => {
            let selected = app.overview.activity.get(app.position);
            let has_change = selected.is_some_and(|call| call.change_id.is_some());
            vec![Hint::new("enter", "details"), Hint::new("u", "undo").enabled_if(has_change)]
        }
        Tab::Hosts | Tab::Jobs => vec![Hint::new("↑↓", "move")],
    };
    hints.push(Hint::new("P", if app.overview.is_paused { "resume" } else { "pause all" }));
    hints.push(Hint::new("tab", "next tab"));
    hints.push(Hint::new("q", "close window"));
    hints
}

/// The lines above the keys: the name that must be typed, or what each further key would allow.
fn decision_help(app: &App, width: usize, now: Instant) -> Vec<Line<'static>> {
    if let Some(name) = app.name_to_type() {
        if !app.arming.is_armed(now) && app.input.is_empty() {
            return vec![Line::styled("Read to the end, then wait a moment…", FAINT)];
        }
        return vec![text_field(&format!("To approve, type {name} and Enter: "), &app.input)];
    }
    let mut offers: Vec<(&str, String)> = Vec::new();
    for (extra, covers) in app.approval().into_iter().flat_map(|approval| &approval.offers) {
        offers.push(match extra {
            Extra::Remember => ("a", format!("allows {covers}")),
            Extra::Grant => ("g", format!("grants {covers}")),
            Extra::WideGrant => ("G", format!("grants {covers}")),
        });
    }
    if app.question().is_some_and(|question| question.kind == Kind::FirstUse) {
        offers.push(("d", "approves, and lets risky changes run unasked too".into()));
    }
    let mut lines = Vec::new();
    for (key, text) in offers {
        let key = if app.arming.is_armed(now) {
            app.theme.badge(key, CAUTION)
        } else {
            Span::styled(format!(" {key} "), FAINT)
        };
        let rows = wrap(&text, width.saturating_sub(KEY_WIDTH + 1), FAINT, TextKind::Prose);
        for mut line in with_margin(key, Span::raw(" ".repeat(KEY_WIDTH)), rows) {
            line.spans.insert(1, Span::raw(" "));
            lines.push(line);
        }
    }
    lines
}

/// The keys of an approval or a confirmation.
fn decision_hints(app: &App, question: &Question, now: Instant) -> Vec<Hint> {
    let is_armed = app.arming.is_armed(now);
    // The first letter of a name that must be typed loses its usual meaning.
    let starts_name = |key: &str| app.name_to_type().is_some_and(|name| name.starts_with(key));
    let mut hints = Vec::new();
    if app.name_to_type().is_none() {
        // The three labels are equally wide, so that the other keys do not move.
        let action = if is_armed {
            "approve"
        } else if app.pending_approval.is_some() {
            "pressed"
        } else {
            "wait…  "
        };
        hints.push(Hint::new("y", action).coloured(GOOD).enabled_if(is_armed));
    }
    let deny_key = if starts_name("n") { "esc" } else { "n" };
    hints.push(Hint::new(deny_key, "deny").coloured(DANGER));
    if app.approval().is_some() && !starts_name("m") {
        hints.push(Hint::new("m", "deny with message").coloured(DANGER));
    }
    if question.preview.needs_root {
        hints.push(Hint::new("p", "root preview").enabled_if(is_armed));
    } else if !starts_name("q") {
        hints.push(Hint::new("q", "close window"));
    }
    hints
}

/// Puts as many hints in each row as will fit, and at least one.
fn rows_within(width: usize, hints: &[Hint], theme: Theme) -> Vec<Line<'static>> {
    // The spacing after a row's last hint may be cut off.
    let limit = width + HINT_SPACING.len();
    let mut rows = Vec::new();
    for per_row in (1..=hints.len()).rev() {
        rows = hints.chunks(per_row).map(|chunk| row(chunk, theme)).collect();
        if rows.iter().all(|row| row.width() <= limit) {
            break;
        }
    }
    rows
}

fn row(hints: &[Hint], theme: Theme) -> Line<'static> {
    let mut line = Line::default();
    for hint in hints {
        let action = format!(" {}{HINT_SPACING}", hint.action);
        if hint.is_enabled {
            line.push_span(theme.badge(hint.key, hint.colour));
            line.push_span(Span::raw(action));
        } else {
            line.push_span(Span::styled(format!(" {} ", hint.key), FAINT));
            line.push_span(Span::styled(action, FAINT));
        }
    }
    line
}

fn text_field(prompt: &str, typed: &str) -> Line<'static> {
    let hidden = typed.chars().count().saturating_sub(FIELD_CHARACTERS);
    let shown: String = typed.chars().skip(hidden).collect();
    Line::from_iter([safe(prompt, Style::new()), safe(&shown, STRONG), Span::raw("▏")])
}
