//! `ssh_history`, and `ssh_wait` for a parked request.

use std::sync::atomic::Ordering;

use anyhow::Context;
use ssh_mcp_protocol::text::printable;
use ssh_mcp_protocol::tools::history::{History, HistoryEntry, HistoryResult};
use ssh_mcp_protocol::tools::wait::{Wait, WaitResult};

use crate::audit::entry::{Entry, SavedBy};
use crate::audit::history::{Item, Query, Standing, parse_since};
use crate::call::Patience;
use crate::config::profiles::ProfileSet;
use crate::report::Report;
use crate::server::context::CallContext;
use crate::support::wording::headline;
use crate::tools::wait::limit;

const LISTED: usize = 50;

pub async fn list(
    context: &CallContext<'_>,
    call: History,
    set: &ProfileSet,
) -> anyhow::Result<Report> {
    let access = context.access(set.get(Some(&call.profile))?, set);
    let since = call.since.as_deref().map(str::trim).filter(|since| !since.is_empty());
    let since = since.map(parse_since).transpose().ok();
    let query = Query {
        since: since
            .context("bad argument `since`: give today, a date, or an age such as 12h or 7d")?,
        hosts: vec![access.profile.login.to_string()],
        words: call.query.unwrap_or_default(),
        ..Query::latest(LISTED + 1)
    };
    let mut items = context.record.history(query).await;
    let truncated = items.len() > LISTED;
    items.truncate(LISTED);
    let mut text: String = items.iter().map(describe).collect();
    if items.is_empty() {
        text += "The log has no such change on this host.";
    } else if truncated {
        text += "There are older entries; `query` narrows the list.";
    }
    let entries = items.into_iter().map(entry_of).collect();
    let mut report = Report::new(text).with_fields(&HistoryResult { entries, truncated });
    report.mask(&access.mask).await;
    Ok(report)
}

fn describe(item: &Item) -> String {
    let entry = &item.entry;
    let mut text = printable(&item.in_one_line()).into_owned();
    let request = entry.request.clone().filter(|_| item.standing == Standing::Waiting);
    let details = entry.details().into_iter().chain(request.map(|id| ("request".to_owned(), id)));
    for (label, detail) in details.filter(|(label, _)| label != "why") {
        let needs_sudo = label == "change" && entry.saved_by == Some(SavedBy::Root);
        let label = if label == "change" { "change_id" } else { &label };
        let detail = headline(&detail, 300);
        text += &format!(
            "\n  {label} {}{}",
            printable(&detail),
            if needs_sudo { ", with sudo" } else { "" }
        );
    }
    text + "\n"
}

fn entry_of(item: Item) -> HistoryEntry {
    let Item { entry, standing, outcome, .. } = item;
    HistoryEntry {
        time: entry.time.to_string(),
        change_id: entry.saved_change(),
        steps: entry.step_lines(),
        tool: entry.tool,
        summary: entry.summary,
        description: entry.description,
        standing,
        outcome,
        effects: entry.effects,
        request: entry.request,
    }
}

pub async fn wait_for_decision(context: &CallContext<'_>, call: Wait) -> anyhow::Result<Report> {
    let id = call.request.clone().unwrap_or_default();
    let mut patience = Patience::since(context.call.arrived, limit(&call));
    let late_runs = &context.daemon.gate.requests.late_runs;
    let (met, detail) = loop {
        let own = id.clone();
        let keeps = Box::new(move |entry: &Entry| entry.request.as_ref() == Some(&own));
        let query = Query { words: id.clone(), keeps, has_reads: true, ..Query::latest(1) };
        let item = context.record.history(query).await.pop();
        let item = item.with_context(|| format!("the log has no request {id:?}"))?;
        let tickets = context.daemon.inbox.tickets();
        let ticket = tickets.into_iter().find(|ticket| ticket.id == id);
        let is_approved = ticket.is_some_and(|ticket| ticket.is_approved.load(Ordering::Relaxed));
        if is_approved && item.standing == Standing::Waiting {
            break (
                true,
                "The person has approved it. Repeat the call within 10 minutes to run it."
                    .to_owned(),
            );
        } else if !matches!(item.standing, Standing::Waiting | Standing::Running)
            && let Some(answer) = late_runs.answer(&id, context.call.session.id)
        {
            break (true, describe(&item) + &answer);
        } else if !patience.pause(context.call, "Waiting for the person's decision").await {
            break (false, describe(&item));
        }
    };
    let opening = if met { "Decided." } else { "NOT decided in time." };
    let mut report = Report::new(format!("{opening} {detail}"))
        .failed_if(!met)
        .with_fields(&WaitResult { met, detail });
    report.mask(&context.daemon.gate.mask_for_no_host(context.call)).await;
    Ok(report)
}
