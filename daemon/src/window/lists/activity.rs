//! The Activity tab: the history from the audit log, with the recent reads and the calls under way.

use std::cmp::Reverse;

use ratatui::style::Style;
use ratatui::text::Span;
use ssh_mcp_classify::Class;

use super::{Listing, Row, Section, date_and_time, past, plain, time_cell};
use crate::audit::history::Item;
use crate::inbox::messages::{Activity, Time};
use crate::view::summary::{MAX_LISTED, call_in_words};
use crate::window::app::App;
use crate::window::history::spans_hosts;
use crate::window::text::safe;
use crate::window::theme::{ACCENT, DANGER, FAINT, GOOD, Theme};

const PROGRESS_BAR_CELLS: usize = 8;

pub fn listing(app: &App, now: Time) -> Listing {
    let (calls, items) = (&app.overview.activity, &app.history.listed);
    let host = app.filter.host.as_ref();
    // Each row with its second, and the number that orders the calls within a second.
    let mut rows: Vec<(Time, u64, Row)> = Vec::new();
    for call in calls {
        let own_items: Vec<&Item> =
            items.iter().filter(|item| item.entry.call == call.call).collect();
        // The history tells a change once, however often its call was repeated.
        let is_told = own_items.iter().any(|item| item.entry.profile.as_ref() == Some(&call.host))
            || (call.class > Some(Class::Read) && app.history.covers(call) && !spans_hosts(call));
        if is_told || host.is_some_and(|host| !host.profiles.contains(&call.host)) {
            continue;
        }
        let seconds = call.ending.as_ref().map_or(0, |ending| ending.milliseconds / 1000);
        let times = own_items.iter().map(|item| item.entry.time.as_second());
        let time = times.fold(call.started_at + seconds as Time, Time::max);
        rows.push((time, call.id, row(call, time, app.theme, now)));
    }
    rows.retain(|(.., row)| row.has(&app.filter.words));
    for item in items {
        let call = calls.iter().find(|call| call.call == item.entry.call);
        let number = call.map_or(0, |call| call.id);
        rows.push((item.entry.time.as_second(), number, past::row(item, app.theme, now)));
    }
    rows.sort_by_key(|(time, number, _)| Reverse((*time, *number)));
    let mut title = match host {
        Some(host) => format!("Activity on {}", host.profiles.join(", ")),
        None => "Activity".to_owned(),
    };
    if items.len() >= MAX_LISTED {
        title += &format!(" · the latest {MAX_LISTED} changes");
    }
    let rows = rows.into_iter().map(|(.., row)| row).collect();
    Listing::new(title, vec![Section::new(past::COLUMNS, rows).or_else("No calls yet.")])
}

fn row(call: &Activity, time: Time, theme: Theme, now: Time) -> Row {
    let words = call_in_words(&call.tool, &call.summary);
    let cells = vec![
        time_cell(time, now),
        plain(if call.host.is_empty() { "-" } else { &call.host }),
        result(call, theme),
        Span::default(),
        Span::default(),
        safe(&words, if call.class == Some(Class::Read) { FAINT } else { Style::new() }),
    ];
    let outcome = match &call.ending {
        Some(ending) => format!("{}, after {} ms", ending.outcome, ending.milliseconds),
        None => "under way".to_owned(),
    };
    let mut row = Row::new(format!("{} {}", call.call, call.host), cells)
        .detail("outcome", outcome)
        .detail("call", words);
    row.details.extend(call.details.iter().cloned());
    let row = row
        .detail("class", call.class.map(|class| class.to_string()).unwrap_or_default())
        .detail("host", &call.host)
        .detail("from", &call.client)
        .detail("began", date_and_time(call.started_at));
    past::with_undo(row, call.change_id.clone(), None)
}

fn result(call: &Activity, theme: Theme) -> Span<'static> {
    match (&call.ending, call.count) {
        (Some(ending), _) if ending.good => {
            safe(&format!("✓ {}", ending.outcome), theme.paint(GOOD))
        }
        (Some(ending), _) => safe(&format!("✗ {}", ending.outcome), theme.paint(DANGER)),
        (None, Some((done, total))) => Span::styled(progress_bar(done, total), theme.paint(ACCENT)),
        (None, None) => Span::styled("» under way", theme.paint(ACCENT)),
    }
}

fn progress_bar(done: u64, total: u64) -> String {
    // The counts may be bytes, so the products below need more than 64 bits.
    let done = u128::from(done.min(total));
    let total = u128::from(total.max(1));
    let percent = done * 100 / total;
    let filled = (done * PROGRESS_BAR_CELLS as u128 / total) as usize;
    format!("{}{} {percent}%", "█".repeat(filled), "░".repeat(PROGRESS_BAR_CELLS - filled))
}
