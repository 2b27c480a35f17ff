//! `ssh_job_status`, `ssh_job_output` and `ssh_job_list`.

use std::time::Duration;

use anyhow::Context;
use async_trait::async_trait;
use itertools::Itertools;
use ssh_mcp_protocol::tools::jobs::{Job, JobList, JobOutput, JobState, JobStatus};
use tokio::time::{Instant, sleep};

use super::page::Page;
use super::wording;
use crate::inspect::capture::without_broken_line;
use crate::inspect::jobs::{self, Mark, OutputPart};
use crate::inspect::{Output, Reader};
use crate::plan::{RunAs, Step};
use crate::report::{Body, Part, Report};
use crate::run::outcome::Outcome;
use crate::tools::Tool;

const LONGEST_WAIT: Duration = Duration::from_secs(600);
/// The shell's arithmetic must not overflow on it.
const MAX_OFFSET: u64 = 1 << 62;

#[async_trait]
impl Tool for JobStatus {
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step> {
        jobs::check_id(host, &self.id).await?;
        Ok(Step::read(format!("the state of job {}", self.id), RunAs::Login))
    }

    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report> {
        let host = outcome.into_reader()?;
        let (mut job, output) =
            watch(&host, &self.id, OutputPart::Tail, self.wait, |_| false).await?;
        job.output_tail = output.find(Mark::Output).map(|tail| {
            let is_broken = host.mask().is_on() && tail.data.len() == jobs::TAIL_BYTES;
            let tail = if is_broken { without_broken_line(&tail.data) } else { &tail.data };
            wording::last_lines(&host.mask().output(tail, 0..tail.len(), None))
        });
        let mut text = wording::line(&job);
        for line in job.output_tail.iter().flatten() {
            text += &format!("\n  {line}");
        }
        Ok(wording::with_jobs(text, vec![job]))
    }
}

#[async_trait]
impl Tool for JobOutput {
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step> {
        jobs::check_id(host, &self.id).await?;
        Ok(Step::read(format!("the output of job {}", self.id), RunAs::Login))
    }

    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report> {
        let host = outcome.into_reader()?;
        let offset = match &self.offset {
            Some(given) => given.as_u64().filter(|&offset| offset < MAX_OFFSET),
            None => host.memory(|memory| memory.cursors.get(&self.id).copied()),
        };
        let offset = offset.unwrap_or(0);
        let page = Page::at(offset, &host);
        let has_news = |read: &[u8]| !page.shown(read, JobState::Running).is_empty();
        let (job, output) = watch(&host, &self.id, page.to_fetch(), self.wait, has_news).await?;
        if job.state == JobState::Missing {
            return Ok(Report::new(wording::line(&job)));
        }
        let read = output.find(Mark::Output).ok_or_else(|| output.failure())?;
        let data = page.shown(&read.data, job.state);
        let text = host.mask().output(&read.data, data.clone(), None);
        let end = offset + data.len() as u64;
        let mut size: u64 = read.word(0).context("the output's size is unknown")?;
        if !data.is_empty() {
            // The output may have grown between measuring and reading it.
            size = size.max(end);
        }
        let next = end.min(size);
        host.memory(|memory| memory.cursors.insert(job.id.clone(), next));
        let heading = format!(
            "Job {} {}. Output: {size} bytes in all, {} read from offset {offset}{}.\nNext offset: {next}\n\n",
            job.id,
            wording::state_in_words(&job),
            data.len(),
            if next < size { "; more is waiting" } else { "" },
        );
        Ok(Report::of(vec![Part::new(heading, Body::Log(text))]))
    }
}

#[async_trait]
impl Tool for JobList {
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step> {
        // A host with no POSIX shell is turned away before the person is asked.
        host.facts().await?;
        Ok(Step::read("the list of jobs".into(), RunAs::Login))
    }

    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report> {
        let jobs = jobs::list(&outcome.into_reader()?).await?;
        let text = if jobs.is_empty() {
            "This host has no jobs.".into()
        } else {
            jobs.iter().map(wording::line).join("\n")
        };
        Ok(wording::with_jobs(text, jobs))
    }
}

/// Looks until the job ends, the output is news, or `wait_ms` is over.
/// Between looks it holds no shell.
async fn watch(
    host: &Reader,
    id: &str,
    part: OutputPart,
    wait_ms: u64,
    is_news: impl Fn(&[u8]) -> bool,
) -> anyhow::Result<(Job, Output)> {
    let wait = Duration::from_millis(wait_ms).min(LONGEST_WAIT);
    let started = Instant::now();
    loop {
        let (job, output) = jobs::look(host, id, part).await?;
        let has_news = output.find(Mark::Output).is_some_and(|read| is_news(&read.data));
        let left = wait.saturating_sub(started.elapsed());
        if job.state != JobState::Running || has_news || left.is_zero() {
            return Ok((job, output));
        }
        let pause =
            (started.elapsed() / 8).clamp(Duration::from_millis(25), Duration::from_secs(2));
        if pause >= Duration::from_secs(1) {
            host.call().say(format!("Job {} is still running", job.id));
        }
        let paused = host.call().cancel.run_until_cancelled(sleep(pause.min(left))).await;
        paused.context("cancelled; the job runs on")?;
    }
}
