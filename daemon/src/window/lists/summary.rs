//! The Approvals tab with no question in front: what waits, and how the last 24 hours went.

use ratatui::text::Span;

use super::{Listing, Row, Section, date_and_time, past, plain, time_cell};
use crate::audit::history::{Item, Standing};
use crate::inbox::messages::{Attendance, FromWindow, QuestionView, Time};
use crate::support::wording::count;
use crate::window::app::App;
use crate::window::browsing::Effect;
use crate::window::history::{DAY, MAX_COUNTED, MAX_LISTED};
use crate::window::theme::{CAUTION, FAINT, GOOD, STRONG, Theme};

/// What is listed, with the worst first. What simply worked is only counted.
const LISTED: [Standing; 6] = [
    Standing::Failed,
    Standing::CutOff,
    Standing::RolledBack,
    Standing::Running,
    Standing::LeftAsJob,
    Standing::NeverRan,
];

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
    let items: Vec<&Item> =
        items.iter().filter(|item| now - item.entry.time.as_second() <= DAY).collect();
    let is_all_well =
        items.len() < MAX_COUNTED && items.iter().all(|item| item.standing == Standing::Done);
    Listing::new(title, vec![waiting(app, is_all_well, now), last_day(&items, app.theme, now)])
}

fn waiting(app: &App, is_all_well: bool, now: Time) -> Section {
    let (questions, theme) = (&app.overview.questions, app.theme);
    let heading = match questions.len() {
        0 if app.overview.is_paused => Span::styled("Calls are held until you resume", STRONG),
        0 if is_all_well => Span::styled("✓ Nothing is waiting", theme.paint(GOOD).bold()),
        0 => Span::styled("Nothing is waiting", STRONG),
        number => Span::styled(
            format!("{} waiting for you", count(number as u64, "request")),
            theme.paint(CAUTION).bold(),
        ),
    };
    // An awaited one is about to come to the front, unless a filter is being typed.
    let stays = |question: &&QuestionView| {
        question.attendance != Attendance::Awaited || app.is_holding_back
    };
    let rows =
        questions.iter().filter(stays).map(|question| question_row(question, theme, now)).collect();
    Section { heading: vec![heading], ..Section::new(&["Time", "Host", "State", "Request"], rows) }
}

fn question_row(question: &QuestionView, theme: Theme, now: Time) -> Row {
    let (state, meaning) = match question.attendance {
        Attendance::Awaited => ("waiting", "its agent waits for your answer"),
        Attendance::Parked => ("parked", "its agent was told to stop waiting"),
        Attendance::Orphaned => ("parked", "its session has ended"),
    };
    let host = match &question.hosts[..] {
        [label] => label.split_once(" (").map_or(label.as_str(), |(name, _)| name).to_owned(),
        hosts => count(hosts.len() as u64, "host"),
    };
    let cells = vec![
        time_cell(question.asked_at, now),
        plain(&host),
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

fn last_day(items: &[&Item], theme: Theme, now: Time) -> Section {
    let those = |standing: Standing| items.iter().filter(move |item| item.standing == standing);
    let mut heading = vec![match items.len() {
        MAX_COUNTED.. => Span::styled(format!("The latest {MAX_COUNTED} changes:"), STRONG),
        _ => Span::styled("Last 24 hours:", STRONG),
    }];
    for standing in [Standing::Done].into_iter().chain(LISTED) {
        let number = those(standing).count();
        let style = theme.paint(past::look_of(standing).1);
        heading.extend((number > 0).then(|| Span::styled(format!("{number} {standing}"), style)));
    }
    if heading.len() == 1 {
        heading.push(Span::styled("no changes", FAINT));
    }
    let row = |item: &&Item| {
        let style = theme.paint(past::look_of(item.standing).1);
        let says_more = item.outcome != item.standing.to_string();
        Row {
            note: says_more.then(|| (item.outcome.clone(), style)),
            ..past::row(item, theme, now)
        }
    };
    let rows = LISTED.into_iter().flat_map(those).take(MAX_LISTED).map(row).collect();
    Section { heading, ..Section::new(past::COLUMNS, rows) }
}
