//! The Jobs tab: each detached job, in the state in which a call last saw it.

use ratatui::text::Span;
use serde_json::json;
use ssh_mcp_protocol::tools::jobs::JobState;

use super::{Listing, Row, Section, date_and_time, plain};
use crate::inbox::messages::{JobView, Time};
use crate::support::wording::span;
use crate::window::app::App;
use crate::window::browsing::Effect;
use crate::window::errand::{Errand, Task};
use crate::window::theme::{ACCENT, DANGER, FAINT, GOOD, Theme};

pub fn listing(app: &App, now: Time) -> Listing {
    let rows = app.overview.jobs.iter().map(|job| row(job, app.theme, now)).collect();
    let section = Section::new(&["Seen", "Host", "State", "Job", "Command"], rows)
        .or_else("No call has met a job yet.");
    Listing::new("Jobs, as they were last seen", vec![section])
}

fn row(job: &JobView, theme: Theme, now: Time) -> Row {
    let (sign, state, colour) = match (job.state, job.exit_code) {
        (JobState::Running, _) => ('»', "running".to_owned(), ACCENT),
        (_, Some(0)) => ('✓', "exit 0".to_owned(), GOOD),
        (_, Some(code)) => ('✗', format!("exit {code}"), DANGER),
        (state, None) => ('✗', state.to_string(), DANGER),
    };
    let seen = format!("{} ago", span(now - job.seen_at));
    let cells = vec![
        Span::styled(seen.clone(), FAINT),
        plain(&job.host),
        Span::styled(format!("{sign} {state}"), theme.paint(colour)),
        plain(&job.id),
        plain(&job.command),
    ];
    let call = |name: &str, tool| {
        let task = Task::Call { tool, arguments: json!({"profile": job.host, "id": job.id}) };
        Effect::Run(Errand { name: format!("{name} of {}", job.id), task })
    };
    let started = Some(job.started_at).filter(|time| *time > 0).map(date_and_time);
    let row = Row::new(format!("{} {}", job.host, job.id), cells)
        .detail("state", format!("{state}, when seen {seen}"))
        .detail("command", &job.command)
        .detail("job", &job.id)
        .detail("host", &job.host)
        .detail("began", started.unwrap_or_default())
        .action("r", "refresh", call("Refresh", "ssh_job_status"));
    match job.state {
        JobState::Running => row.action("X", "stop", call("Stop", "ssh_job_kill")),
        _ => row,
    }
}
