//! The Approvals tab with no question in front: what waits, and how the last 24 hours went.

use ratatui::text::Span;

use super::{Listing, Row, Section, date_and_time, past, plain, time_cell};
use crate::audit::history::Item;
use crate::inbox::messages::{Attendance, FromWindow, QuestionView, Time};
use crate::support::wording::count;
use crate::view::summary::{self, Day};
use crate::window::app::App;
use crate::window::browsing::Effect;
use crate::window::theme::{CAUTION, STRONG, Theme};

pub fn listing(app: &App, now: Time) -> Listing {
    let status = &app.overview.status;
    let title = format!(
        "{} · {} connected",
        count(status.sessions.len() as u64, "session"),
        count(status.hosts.len() as u64, "host")
    );
    let Some(items) = &app.history.day else {
        let reading = Section::new(&[], Vec::new()).or_else("Reading the log…");
        return Listing::new(title, vec![waiting(app, false, now), reading]);
    };
    let day = Day::of(items, now);
    Listing::new(title, vec![waiting(app, day.is_all_well(), now), last_day(&day, app.theme, now)])
}

fn waiting(app: &App, is_all_well: bool, now: Time) -> Section {
    let (questions, theme) = (&app.overview.questions, app.theme);
    let (text, tone) = summary::waiting(questions.len(), app.overview.is_paused, is_all_well);
    let heading = Span::styled(text, theme.style(tone).bold());
    // An awaited one is about to come to the front, unless a filter is being typed.
    let stays = |question: &&QuestionView| {
        question.attendance != Attendance::Awaited || app.is_holding_back
    };
    let rows =
        questions.iter().filter(stays).map(|question| question_row(question, theme, now)).collect();
    Section { heading: vec![heading], ..Section::new(&["Time", "Host", "State", "Request"], rows) }
}

fn question_row(question: &QuestionView, theme: Theme, now: Time) -> Row {
    let (state, meaning) = summary::state_of(question.attendance);
    let cells = vec![
        time_cell(question.asked_at, now),
        plain(&summary::hosts_in_short(&question.hosts)),
        Span::styled(format!("● {state}"), theme.paint(CAUTION)),
        plain(&question.summary),
    ];
    Row::new(format!("question {}", question.id), cells)
        .detail("state", format!("{state}: {meaning}"))
        .detail("request", &question.summary)
        .detail("why", question.agent_note.as_deref().unwrap_or_default())
        .detail("host", question.hosts.join(", "))
        .detail("asked", date_and_time(question.asked_at))
        .action("enter", "open", Effect::Send(FromWindow::Choose { question: Some(question.id) }))
}

fn last_day(day: &Day<'_>, theme: Theme, now: Time) -> Section {
    let mut heading = vec![Span::styled(day.title(), STRONG)];
    heading
        .extend(day.counts().into_iter().map(|(text, tone)| Span::styled(text, theme.style(tone))));
    let row = |item: &Item| {
        let style = theme.style(summary::look_of(item.standing).1);
        let says_more = item.outcome != item.standing.to_string();
        Row {
            note: says_more.then(|| (item.outcome.clone(), style)),
            ..past::row(item, theme, now)
        }
    };
    let rows = day.listed().map(row).collect();
    Section { heading, ..Section::new(past::COLUMNS, rows) }
}
