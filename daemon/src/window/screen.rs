//! The whole screen: tabs on top, the panes, and the keys below.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Wrap};
use strum::VariantArray;

use super::app::{App, Drawn, Extent, GapReason, Moment, Tab, View};
use super::browsing::Handle;
use super::lists::Listing;
use super::text::{cut, safe};
use super::theme::{ACCENT, CAUTION, FAINT, STRONG};
use super::{help, legend, lists, panes, request};
use crate::inbox::messages::{Attendance, Question, Time};
use crate::support::wording::span;

const MIN_WIDTH: u16 = 40;
const MIN_HEIGHT: u16 = 10;
/// The tab bar, the borders and one line of a request.
const MIN_FRAME_ROWS: usize = 4;

/// Draws everything. Returns `None` if the terminal is too small to show a request.
pub fn draw(frame: &mut Frame<'_>, app: &App, now: Moment) -> Option<Drawn> {
    let area = frame.area();
    if area.width < MIN_WIDTH || area.height < MIN_HEIGHT {
        let advice = format!("Enlarge the terminal to {MIN_WIDTH}×{MIN_HEIGHT} or more.");
        frame.render_widget(Paragraph::new(advice).wrap(Wrap { trim: true }), area);
        return None;
    }
    let width = usize::from(area.width);
    let listing = app.shows_list().then(|| lists::of(app, now.time));
    let rows: Vec<Handle> =
        listing.iter().flat_map(Listing::rows).map(|row| row.handle.clone()).collect();
    let selected = app.cursor.place_in(&rows);
    let legend = legend::lines(app, rows.get(selected), width - 2, now.instant);
    // A key must not work while the line that says what it allows is cut off.
    if legend.len() + MIN_FRAME_ROWS > area.height.into() {
        frame.render_widget(
            Paragraph::new("Enlarge the terminal to see this request.").wrap(Wrap { trim: true }),
            area,
        );
        return None;
    }
    let legend_rows = legend.len() as u16;
    let warnings = warnings(app, width);
    // In a small terminal, the request comes first.
    let warning_rows = (warnings.len() as u16).min(area.height - MIN_HEIGHT);
    let [top, below_top, middle, bottom] =
        Layout::vertical([Length(1), Length(warning_rows), Fill(1), Length(legend_rows)])
            .areas(area);
    frame.render_widget(tab_bar(app, width), top);
    frame.render_widget(Paragraph::new(warnings), below_top);
    frame.render_widget(Paragraph::new(legend), bottom.inner(Margin::new(1, 0)));
    let extent = if let Some(listing) = &listing {
        panes::draw_list(frame, middle, listing, selected, app)
    } else if let Some(question) = app.question() {
        draw_question(frame, middle, app, question, now.time)
    } else if let Some(gap) = app.gap.filter(|_| app.view != View::Keys) {
        draw_gap(frame, middle, app, gap.reason)
    } else {
        let lines = help::lines(panes::inner_width(middle), app.theme);
        panes::draw_page(frame, middle, panes::titled("Keys", middle, app), lines, app)
    };
    Some(Drawn { extent, rows })
}

fn warnings(app: &App, width: usize) -> Vec<Line<'static>> {
    let line = |warning: &String| {
        Line::from(cut(safe(&format!(" ! {warning}"), app.theme.paint(CAUTION)), width))
    };
    app.overview.status.warnings.iter().map(line).collect()
}

/// Where the names do not fit, only the open tab has one.
fn tab_bar(app: &App, width: usize) -> Line<'static> {
    let mut whole = Line::from(Span::styled(" ssh-mcp  ", app.theme.paint(ACCENT).bold()));
    let mut short = Line::default();
    let waiting = app.overview.status.waiting.len();
    let grants = app.overview.grants.len();
    for (index, &tab) in Tab::VARIANTS.iter().enumerate() {
        let style = if tab == app.tab { STRONG.underlined() } else { Style::new() };
        let number = Span::styled(format!(" {} ", index + 1), FAINT);
        let name = [Span::styled(tab.to_string(), style), Span::raw(" ")];
        let tally = match tab {
            Tab::Approvals if waiting > 0 => app.theme.badge(&waiting.to_string(), CAUTION),
            Tab::Grants if grants > 0 => Span::styled(format!("({grants}) "), FAINT),
            _ => Span::default(),
        };
        for (line, has_name) in [(&mut whole, true), (&mut short, tab == app.tab)] {
            line.push_span(number.clone());
            line.extend(name.iter().filter(|_| has_name).cloned());
            line.push_span(tally.clone());
        }
    }
    if whole.width() <= width { whole } else { short }
}

fn draw_question(
    frame: &mut Frame<'_>,
    area: Rect,
    app: &App,
    question: &Question,
    now: Time,
) -> Extent {
    let waiting = app.overview.status.waiting.len().max(1);
    let age = span(now - question.asked_at);
    let place_in_queue = Line::from(match question.attendance {
        Attendance::Awaited => format!(" 1 of {waiting} · waiting {age} ─"),
        Attendance::Parked | Attendance::Orphaned => format!(" asked {age} ago ─"),
    });
    let title = request::title(question, app.theme);
    let has_room = title.width() + place_in_queue.width() + 2 <= area.width.into();
    let mut border =
        panes::border().border_style(app.theme.paint(request::colour(question))).title(title);
    if has_room {
        border = border.title(place_in_queue.right_aligned());
    }
    let lines = request::lines(question, panes::inner_width(area), app.theme, now);
    panes::draw_page(frame, area, border, lines, app)
}

fn draw_gap(frame: &mut Frame<'_>, area: Rect, app: &App, reason: GapReason) -> Extent {
    let still_waits = |id| app.overview.questions.iter().any(|question| question.id == id);
    let [headline, detail] = match reason {
        GapReason::PromptIsNext => ["A prompt comes first", "It shows once you stop typing."],
        GapReason::FilterEnded => ["A request has come", "It shows once you stop typing."],
        GapReason::Gone(id) if still_waits(id) => {
            ["That request was set aside", "It stays in the list."]
        }
        GapReason::Gone(_) => ["That request was withdrawn", "Your keys did not answer it."],
    };
    let lines = vec![
        Line::styled(headline, app.theme.paint(CAUTION).bold()),
        Line::default(),
        Line::styled(detail, FAINT),
    ];
    let middle = panes::border().inner(area).centered_vertically(Length(3));
    frame.render_widget(panes::border(), area);
    frame.render_widget(Paragraph::new(lines).centered(), middle);
    Extent::default()
}
