//! The row of an item of the history, which the summary and the activity share.

use ratatui::text::Span;

use super::{Row, plain, time_cell};
use crate::audit::history::{Item, Standing};
use crate::inbox::messages::Time;
use crate::view::summary::{call_in_words, look_of};
use crate::window::browsing::Effect;
use crate::window::errand::{Errand, Task};
use crate::window::theme::{FAINT, ROOT, Theme};

pub const COLUMNS: &[&str] = &["Time", "Host", "Result", "By", "As", "Call"];

pub fn row(item: &Item, theme: Theme, now: Time) -> Row {
    let Item { entry, standing, outcome, .. } = item;
    let (sign, tone) = look_of(*standing);
    let has_run = !matches!(standing, Standing::Waiting | Standing::NeverRan);
    let profile = entry.profile.as_deref().unwrap_or("-");
    let call = call_in_words(&entry.tool, &entry.summary);
    let why = entry.description.as_ref().map(|why| format!("  “{why}”")).unwrap_or_default();
    let cells = vec![
        time_cell(entry.time.as_second(), now),
        plain(profile),
        Span::styled(format!("{sign} {standing}"), theme.style(tone)),
        Span::styled(if has_run { entry.decided_by.to_string() } else { "-".into() }, FAINT),
        Span::styled(if entry.privileged { "root" } else { "" }, theme.paint(ROOT)),
        plain(&format!("{call}{why}")),
    ];
    // An older line has no id for its call.
    let id = if entry.call.is_empty() { entry.seq.to_string() } else { entry.call.clone() };
    let mut row =
        Row::new(format!("{id} {profile}"), cells).detail("outcome", outcome).detail("call", call);
    row.details.extend(entry.details());
    let class = entry.class.map(|class| class.to_string()).unwrap_or_default();
    let decision = format!("{} by {}", entry.decision, entry.decided_by);
    let row = row
        .detail("class", class + if entry.privileged { ", privileged" } else { "" })
        .detail("gate", if has_run { decision.as_str() } else { "" })
        .detail("host", format!("{profile} ({})", entry.host.as_deref().unwrap_or_default()))
        .detail("from", format!("{} in {}", entry.client, entry.directory))
        .detail("time", item.local_time());
    let change = entry.saved_change().filter(|_| *standing != Standing::Running);
    with_undo(row, change, entry.profile.clone())
}

pub fn with_undo(row: Row, change: Option<String>, profile: Option<String>) -> Row {
    let Some(change) = change else { return row };
    let errand = Errand { name: format!("Undo of {change}"), task: Task::Undo { change, profile } };
    row.action("u", "undo", Effect::Run(errand))
}
