//! The lines under the frame: what the keys would do right now.

use std::time::Instant;

use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};

use super::app::{App, Field, View};
use super::browsing::{Filter, Handle};
use super::text::{TextKind, cut_start, safe, with_margin, wrap};
use super::theme::{ACCENT, CAUTION, DANGER, FAINT, GOOD, STRONG, Theme};
use crate::inbox::messages::{Extra, Kind, Question};

const MAX_NOTICE_ROWS: usize = 4;
/// However long its prompt, a text field shows this many cells of what is typed.
const MIN_FIELD_WIDTH: usize = 8;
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

/// `selected` is the selected row, if a list is shown.
pub fn lines(
    app: &App,
    selected: Option<&Handle>,
    width: usize,
    now: Instant,
) -> Vec<Line<'static>> {
    let text_field = |prompt: &str, typed: &str| text_field(prompt, typed, width);
    if app.field == Some(Field::Filter) {
        let hints = [Hint::new("enter", "keep"), Hint::new("esc", "clear")];
        let mut lines = vec![text_field("Filter: ", &app.filter.words), row(&hints, app.theme)];
        if app.is_holding_back {
            lines.insert(
                0,
                Line::from(app.theme.badge("A request waits until you finish", CAUTION)),
            );
        }
        return lines;
    }
    let Some(question) = app.question() else {
        let mut lines = notice(app, width);
        lines.push(tab_keys(app, selected, width));
        return lines;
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

fn notice(app: &App, width: usize) -> Vec<Line<'static>> {
    let Some(notice) = &app.notice else { return Vec::new() };
    let style = app.theme.paint(if notice.has_failed { DANGER } else { ACCENT });
    let mut rows = wrap(&notice.text, width - 1, style, TextKind::Prose);
    if rows.len() > MAX_NOTICE_ROWS {
        rows.truncate(MAX_NOTICE_ROWS);
        rows[MAX_NOTICE_ROWS - 1].push(Span::styled("…", style));
    }
    rows.into_iter().map(Line::from).collect()
}

/// The keys of a tab that shows no question. Those that do not fit are left to `?`.
fn tab_keys(app: &App, selected: Option<&Handle>, width: usize) -> Line<'static> {
    let actions = selected.into_iter().flat_map(|row| &row.actions);
    let mut hints: Vec<Hint> = actions.map(|action| Hint::new(action.key, action.label)).collect();
    if app.view != View::Usual {
        hints.push(Hint::new("esc", "back"));
    } else if app.filter != Filter::default() {
        hints.push(Hint::new("esc", "show all"));
    } else if app.shows_list() {
        if selected.is_some() && hints.iter().all(|hint| hint.key != "enter") {
            hints.push(Hint::new("enter", "details"));
        }
        hints.push(Hint::new("/", "filter"));
    }
    hints.push(Hint::new("P", if app.overview.is_paused { "resume" } else { "pause all" }));
    hints.push(Hint::new("q", "close"));
    hints.push(Hint::new("?", "keys"));
    while hints.len() > 1 && row(&hints, app.theme).width() > width + HINT_SPACING.len() {
        hints.remove(hints.len() - 2);
    }
    row(&hints, app.theme)
}

/// The lines above the keys: the name that must be typed, or what each further key would allow.
fn decision_help(app: &App, width: usize, now: Instant) -> Vec<Line<'static>> {
    if !app.takes_a_yes() {
        return Vec::new();
    }
    if let Some(name) = app.name_to_type() {
        if !app.arming.is_armed(now) && app.input.is_empty() {
            return vec![Line::styled("Read to the end, then wait a moment…", FAINT)];
        }
        return vec![text_field(
            &format!("To approve, type {name} and Enter: "),
            &app.input,
            width,
        )];
    }
    let mut offers: Vec<(&str, String)> = Vec::new();
    for (extra, covers) in app.approval().into_iter().flat_map(|approval| &approval.offers) {
        offers.push(match extra {
            Extra::Remember => ("a", format!("allows {covers}")),
            Extra::Grant => ("g", format!("grants {covers}")),
            Extra::WideGrant => ("G", format!("grants {covers}")),
            Extra::GrantForAnHour => ("h", format!("grants {covers}")),
            Extra::GrantForEightHours => ("H", "for 8 hours".to_owned()),
        });
    }
    if app.question().is_some_and(|question| question.kind == Kind::FirstUse) {
        offers.push(("d", "approves, and lets risky changes run unasked too".into()));
    }
    let mut lines: Vec<Line<'static>> = Vec::new();
    for (key, text) in offers {
        // `H` covers what `h` does, and continues its line.
        let continues = key == "H";
        let key = if app.arming.is_armed(now) {
            app.theme.badge(key, CAUTION)
        } else {
            Span::styled(format!(" {key} "), FAINT)
        };
        let ending =
            [Span::styled(", ", FAINT), key.clone(), Span::styled(format!(" {text}"), FAINT)];
        if let Some(last) = lines.last_mut().filter(|_| continues)
            && last.width() + ending.iter().map(Span::width).sum::<usize>() <= width
        {
            last.extend(ending);
            continue;
        }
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
    let is_parked = app.is_showing_parked();
    if is_parked {
        hints
            .push(Hint::new(if starts_name("r") { "R" } else { "r" }, "run it now").coloured(GOOD));
    }
    if app.takes_a_yes() && app.name_to_type().is_none() {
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
    let deny_key = if starts_name("n") { "N" } else { "n" };
    hints.push(Hint::new(deny_key, "deny").coloured(DANGER));
    if app.approval().is_some() && !starts_name("m") {
        hints.push(Hint::new("m", "deny with message").coloured(DANGER));
    }
    if question.preview.needs_root {
        hints.push(Hint::new("p", "root preview").enabled_if(is_armed));
    }
    hints.push(if is_parked { Hint::new("esc", "back") } else { Hint::new("?", "keys") });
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

fn text_field(prompt: &str, typed: &str, width: usize) -> Line<'static> {
    let prompt = cut_start(safe(prompt, Style::new()), width.saturating_sub(MIN_FIELD_WIDTH + 1));
    let typed = cut_start(safe(typed, STRONG), width.saturating_sub(prompt.width() + 1));
    Line::from_iter([prompt, typed, Span::raw("▏")])
}
