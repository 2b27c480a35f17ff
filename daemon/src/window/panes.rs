//! The framed parts of the screen: a page that scrolls, and a list with its details.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Padding, Paragraph};

use super::app::{App, Extent, View};
use super::lists::{Listing, table};
use super::text::{TextKind, cut, safe, with_margin, wrap};
use super::theme::{ACCENT, CAUTION, FAINT};
use crate::support::wording::count;

/// The details stand beside a list only if the list keeps this width.
const LIST_WIDTH: u16 = 80;
const MIN_DETAILS_WIDTH: u16 = 40;
/// In less height than this, only Enter shows the details.
const MIN_HEIGHT_FOR_TWO: u16 = 12;
const LABEL_WIDTH: usize = 7;

pub fn border() -> Block<'static> {
    Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(FAINT)
        .padding(Padding::horizontal(1))
}

pub fn titled(title: &str, area: Rect, app: &App) -> Block<'static> {
    let style = app.theme.paint(ACCENT).not_dim();
    let title = cut(safe(title, style), inner_width(area).saturating_sub(2));
    border().title(Line::from_iter([Span::raw("─ "), title, Span::raw(" ")]))
}

pub fn inner_width(area: Rect) -> usize {
    border().inner(area).width.into()
}

pub fn draw_page(
    frame: &mut Frame<'_>,
    area: Rect,
    mut border: Block<'_>,
    lines: Vec<Line<'_>>,
    app: &App,
) -> Extent {
    let extent = Extent { lines: lines.len(), visible: border.inner(area).height.into() };
    let offset = app.position.min(extent.last_offset());
    let lines_below = extent.last_offset() - offset;
    if lines_below > 0 {
        let more = format!("↓ {} below: space or End", count(lines_below as u64, "line"));
        border = border.title_bottom(Line::from(app.theme.badge(&more, CAUTION)).centered());
    }
    let shown: Vec<Line<'_>> = lines.into_iter().skip(offset).take(extent.visible).collect();
    frame.render_widget(Paragraph::new(shown).block(border), area);
    extent
}

/// `selected` counts the rows of all sections.
pub fn draw_list(
    frame: &mut Frame<'_>,
    area: Rect,
    listing: &Listing,
    selected: usize,
    app: &App,
) -> Extent {
    let mut list_area = area;
    let mut place = String::new();
    if let Some(row) = listing.rows().nth(selected) {
        if app.view == View::Details {
            let lines = detail_lines(&row.details, inner_width(area));
            return draw_page(frame, area, titled("Details", area, app), lines, app);
        }
        if let Some([rest, details_area]) = split(area) {
            draw_first_details(frame, details_area, &row.details, app);
            list_area = rest;
        }
        place = format!(" {} of {} ─", selected + 1, listing.rows().count());
    }
    let border =
        titled(&listing.title, list_area, app).title_bottom(Line::from(place).right_aligned());
    let inside = border.inner(list_area);
    let lines = table::lines(&listing.sections, selected, inside.as_size(), app.theme);
    frame.render_widget(Paragraph::new(lines).block(border), list_area);
    Extent { lines: 0, visible: inside.height.into() }
}

/// The places of a list and of its details.
fn split(area: Rect) -> Option<[Rect; 2]> {
    if area.width >= LIST_WIDTH + MIN_DETAILS_WIDTH {
        let width = (area.width - LIST_WIDTH).min(area.width / 5 * 2);
        return Some(Layout::horizontal([Fill(1), Length(width)]).areas(area));
    }
    let layout = Layout::vertical([Fill(1), Length(area.height / 5 * 2)]);
    (area.height >= MIN_HEIGHT_FOR_TWO).then(|| layout.areas(area))
}

fn draw_first_details(frame: &mut Frame<'_>, area: Rect, details: &[(String, String)], app: &App) {
    let mut border = titled("Details", area, app);
    let lines = detail_lines(details, inner_width(area));
    let hidden = lines.len().saturating_sub(border.inner(area).height.into());
    if hidden > 0 {
        let more = format!(" … {}: enter ─", count(hidden as u64, "more line"));
        border = border.title_bottom(Line::from(more).right_aligned());
    }
    frame.render_widget(Paragraph::new(lines).block(border), area);
}

fn detail_lines(details: &[(String, String)], width: usize) -> Vec<Line<'static>> {
    let margin = |label: &str| safe(&format!("{label:>LABEL_WIDTH$} "), FAINT);
    let room = width.saturating_sub(LABEL_WIDTH + 1);
    let mut lines = Vec::new();
    for (label, text) in details {
        let rows =
            text.lines().flat_map(|line| wrap(line, room, Default::default(), TextKind::Prose));
        lines.extend(with_margin(margin(label), margin(""), rows.collect()));
    }
    lines
}
