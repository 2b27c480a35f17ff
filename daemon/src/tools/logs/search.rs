//! `ssh_log_search`.

use std::time::Duration;

use anyhow::{Context, bail, ensure};
use async_trait::async_trait;
use jiff::fmt::strtime;
use ssh_mcp_host::reading;
use ssh_mcp_protocol::tools::logs::{End, LogSearch};

use super::marks::Mark;
use super::matches::{self, Keep};
use super::since::{Since, Window};
use super::{LogKind, Logs, lines, pattern, report};
use crate::inspect::{ReadScript, Reader};
use crate::plan::{BULK_NOTE, Exclude, RunAs, Step};
use crate::report::Report;
use crate::run::outcome::Outcome;
use crate::support::threads::off_thread_if_large;
use crate::tools::Tool;

#[async_trait]
impl Tool for LogSearch {
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step> {
        let logs = Logs::named(host, &self.path, &self.container, &self.unit).await?;
        ensure!(!self.query.is_empty(), "bad argument `query`: it is empty");
        ensure!(
            !(self.names_only && self.context > 0),
            "namesOnly gives no lines, so it takes no context"
        );
        ensure!(!self.recursive || logs.kind == LogKind::Path, "recursive goes with `path` only");
        ensure!(
            !self.count || (!self.names_only && self.context == 0),
            "count takes neither namesOnly nor context"
        );
        since(self)?;
        exclude(self)?;
        let what = format!("{}, searching for {}", logs.summary(), self.query);
        Ok(Step::read_files(what, RunAs::from_sudo(self.sudo), logs.opened(self.recursive)))
    }

    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report> {
        let host = outcome.into_reader()?;
        let logs = Logs::named(&host, &self.path, &self.container, &self.unit).await?;
        let window = match since(self)? {
            Some(since) => Some(since.window(clock(&host).await?)?),
            None => None,
        };
        let skips_bulk = self.recursive && host.limits().skips_bulk;
        let exclude = if skips_bulk { exclude(self)?.and_bulk() } else { exclude(self)? };
        let script = script(self, &host, &logs, window.as_ref()).set("excluded", exclude.lines());
        let output = host.query(&script).await?;
        if let Some(complaint) = output.find(Mark::BadQuery.as_ref()) {
            bail!("bad argument `query`: {}", complaint.text().trim());
        }
        let (kind, keep, names_only) = (logs.kind, keep(self), self.names_only);
        let gathered = off_thread_if_large(output.bytes(), move || {
            let visited = logs.visited(&host, &output)?;
            matches::gather(kind, &visited, &output, keep, names_only, host.mask())
        });
        let mut result = gathered.await?;
        result.notes.extend(skips_bulk.then(|| BULK_NOTE.to_owned()));
        if self.count {
            matches::take_counts(&mut result);
        }
        if let Some(window) = &window {
            result.notes.push(report::window_note(window, result.matches_too_old));
        }
        Ok(Report::of(report::parts(&result)).with_fields(&result))
    }
}

fn since(call: &LogSearch) -> anyhow::Result<Option<Since>> {
    call.since.as_deref().filter(|since| !since.is_empty()).map(Since::parse).transpose()
}

fn exclude(call: &LogSearch) -> anyhow::Result<Exclude> {
    Exclude::parse(call.exclude.as_deref().unwrap_or_default())
}

fn keep(call: &LogSearch) -> Keep {
    if call.names_only || call.count {
        return Keep { matches: 1, context: 0, from: End::Start };
    }
    Keep {
        matches: call.max_matches.filter(|&most| most > 0).unwrap_or(200).min(100_000) as usize,
        context: call.context.min(100),
        from: call.from.unwrap_or(End::End),
    }
}

async fn clock(host: &Reader) -> anyhow::Result<jiff::ZonedDateTime> {
    let output = host.as_login().query(&ReadScript::new(reading::CLOCK)).await?;
    let said = &output.find("clock").ok_or_else(|| output.failure())?.label;
    strtime::parse("clock %s %z", said)
        .and_then(|time| time.to_zoned_datetime())
        .context("the host's clock could not be read")
}

fn script(call: &LogSearch, host: &Reader, logs: &Logs, window: Option<&Window>) -> ReadScript {
    let keep = keep(call);
    // One match more than is wanted shows that there are more.
    let matches = keep.matches as u64 + 1;
    let mut flags = Vec::new();
    let mut query = call.query.clone();
    if !call.case_sensitive {
        flags.push("-i".to_owned());
        query = pattern::in_either_case(&query);
    }
    if keep.context > 0 {
        flags.push(format!("-C {}", keep.context));
    }
    if keep.from == End::Start && window.is_none() && !call.count {
        flags.push(format!("-m {matches}"));
    }
    let for_each_log =
        Duration::from_millis(call.timeout.filter(|&ms| ms > 0).unwrap_or(30_000).min(86_400_000));
    logs.script(reading::LOG_SEARCH, host)
        .set("recursive", call.recursive)
        .set("counts", call.count)
        .set("needs_utf8", !query.is_ascii())
        .set("query", query)
        .set("flags", flags.join(" "))
        .set("kept_lines", matches * (2 * keep.context + 2))
        .set("keep_from", if keep.from == End::End { "end" } else { "start" })
        .set("edge", lines::edge_bytes(matches::MAX_LINE_CHARACTERS))
        .set("end_lines", matches::END_LINES)
        .set("seconds", for_each_log.as_millis().div_ceil(1000))
        .set("context", keep.context)
        .set_optional("cutoff", window.map(|window| window.start.timestamp().as_second().max(0)))
        .set_optional("now", window.map(|window| window.now.timestamp().as_second()))
        .set_optional("offset", window.map(|window| window.now.offset().seconds()))
        .set_optional("year", window.map(|window| window.now.year()))
        .within(for_each_log * 20 + Duration::from_secs(5))
}
