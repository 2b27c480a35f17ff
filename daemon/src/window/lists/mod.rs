//! What each tab lists when it shows no question. [`table`] turns it into lines.

mod activity;
mod grants;
mod hosts;
mod jobs;
mod past;
mod rules;
mod summary;
pub mod table;

use itertools::Itertools;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use ratatui::style::Style;
use ratatui::text::Span;

use super::app::{App, Tab};
use super::browsing::{Action, Effect, Handle};
use super::text::safe;
use super::theme::FAINT;
use crate::inbox::messages::Time;
use crate::support::wording::span;
use crate::view::summary::DAY;

pub struct Listing {
    pub title: String,
    pub sections: Vec<Section>,
}

/// One table of a listing.
pub struct Section {
    /// Phrases that stand above it.
    heading: Vec<Span<'static>>,
    columns: &'static [&'static str],
    rows: Vec<Row>,
    /// What is shown in place of a table with no rows.
    if_empty: Option<&'static str>,
}

pub struct Row {
    pub handle: Handle,
    cells: Vec<Span<'static>>,
    /// A further line, which is never cut.
    note: Option<(String, Style)>,
    /// Labels and texts. They are escaped when they are drawn.
    pub details: Vec<(String, String)>,
}

pub fn of(app: &App, now: Time) -> Listing {
    let mut listing = match app.tab {
        Tab::Approvals => summary::listing(app, now),
        Tab::Activity => activity::listing(app, now),
        Tab::Hosts => hosts::listing(app),
        Tab::Grants => grants::listing(app, now),
        Tab::Jobs => jobs::listing(app, now),
        Tab::Rules => rules::listing(app),
    };
    let words = app.filter.words.trim();
    if words.is_empty() {
        return listing;
    }
    listing.title += &format!(" · /{words}");
    for section in &mut listing.sections {
        // The activity is filtered as the log is read.
        if app.tab != Tab::Activity {
            section.rows.retain(|row| row.has(words));
        }
        section.if_empty = None;
    }
    if listing.rows().next().is_none() {
        listing.sections.push(Section::new(&[], Vec::new()).or_else("Nothing matches the filter."));
    }
    listing
}

impl Listing {
    fn new(title: impl Into<String>, sections: Vec<Section>) -> Self {
        Self { title: title.into(), sections }
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.sections.iter().flat_map(|section| &section.rows)
    }
}

impl Section {
    fn new(columns: &'static [&'static str], rows: Vec<Row>) -> Self {
        Self { heading: Vec::new(), columns, rows, if_empty: None }
    }

    fn or_else(self, if_empty: &'static str) -> Self {
        Self { if_empty: Some(if_empty), ..self }
    }
}

impl Row {
    fn new(id: impl ToString, cells: Vec<Span<'static>>) -> Self {
        let handle = Handle { id: id.to_string(), actions: Vec::new() };
        Self { handle, cells, note: None, details: Vec::new() }
    }

    /// An empty text takes no line.
    fn detail(mut self, label: &str, text: impl ToString) -> Self {
        self.details.push((label.to_owned(), text.to_string()));
        self
    }

    fn action(mut self, key: &'static str, label: &'static str, effect: Effect) -> Self {
        self.handle.actions.push(Action { key, label, effect });
        self
    }

    /// Whether each of the words occurs in it, in any letter case.
    fn has(&self, words: &str) -> bool {
        let cells = self.cells.iter().map(|cell| &*cell.content);
        let details = self.details.iter().map(|(_, text)| text.as_str());
        let whole = cells.chain(details).join("\n").to_lowercase();
        words.to_lowercase().split_whitespace().all(|word| whole.contains(word))
    }
}

/// Text from an agent or a host, escaped and in no particular style.
fn plain(text: &str) -> Span<'static> {
    safe(text, Style::new())
}

fn local(time: Time, format: &str) -> String {
    let time = Timestamp::from_second(time).unwrap_or_default();
    time.to_zoned_datetime(TimeZone::system()).strftime(format).to_string()
}

fn date_and_time(time: Time) -> String {
    local(time, "%F %T")
}

/// The time of day, or the age once that would be ambiguous.
fn time_cell(time: Time, now: Time) -> Span<'static> {
    let text = if now - time < DAY { local(time, "%H:%M") } else { span(now - time) };
    Span::styled(text, FAINT)
}
