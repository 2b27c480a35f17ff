//! The Jobs tab: each detached job, in the state in which a call last saw it.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::Rect;
use ratatui::text::Span;
use ssh_mcp_protocol::tools::jobs::JobState;

use super::{List, plain};
use crate::inbox::messages::{JobView, Time};
use crate::support::wording::span;
use crate::window::app::{App, Extent};
use crate::window::text::safe;
use crate::window::theme::{CAUTION, DANGER, FAINT, GOOD, Theme};

pub fn draw(frame: &mut Frame<'_>, area: Rect, app: &App, now: Time) -> Extent {
    let mut rows = Vec::new();
    for job in &app.overview.jobs {
        rows.push([
            plain(&job.host),
            plain(&job.id),
            plain(&job.command),
            state(job, app.theme),
            Span::styled(format!("{} ago", span(now - job.seen_at)), FAINT),
        ]);
    }
    let columns = [
        ("Host", Length(10)),
        ("Job", Length(13)),
        ("Command", Fill(1)),
        ("State", Length(8)),
        ("Seen", Length(10)),
    ];
    let list = List { columns, rows, if_empty: "No call has met a job yet." };
    list.draw(frame, area, Some(app.position))
}

fn state(job: &JobView, theme: Theme) -> Span<'static> {
    if job.state == JobState::Running {
        return safe("running", theme.paint(CAUTION));
    }
    match job.exit_code {
        Some(0) => safe("exit 0", theme.paint(GOOD)),
        Some(code) => safe(&format!("exit {code}"), theme.paint(DANGER)),
        None => safe(&job.state.to_string(), theme.paint(DANGER)),
    }
}
