//! The state of jobs, which are commands that outlive their call.
//!
//! All of it is in `~/.ssh-mcp/jobs/ID` on the host, and the login can read it even for a root job.
//! `lib/jobs.sh` names the folders that serve where the home cannot be written.

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::ensure;
use ssh_mcp_host::reading;
use ssh_mcp_protocol::tools::jobs::{Job, JobState};

use super::{HostAccess, ReadScript, Reader};
use crate::call::PlanJob;
use crate::inbox::messages::JobView;
use crate::ssh::{Facts, Output, Script, ScriptKind, Section};
use crate::support::wording::headline;

/// Starts the id of a job that runs as root.
pub const ROOT_PREFIX: &str = "root-";
pub const TAIL_BYTES: usize = 4096;
const MAX_COMMAND_CHARACTERS: usize = 200;

/// The marks of the programs for jobs.
#[derive(Clone, Copy, strum::AsRefStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Mark {
    Job,
    /// Its label holds the whole size if an offset was given.
    Output,
    /// The path of a folder that was made.
    Place,
    /// Its label holds the pid and the time.
    Started,
    DiesAtLogout,
    Signalled,
}

/// Which part of a job's output to fetch along with its state.
#[derive(Clone, Copy)]
pub enum OutputPart {
    Tail,
    From { offset: u64, bytes: usize },
}

/// Gives a script that includes `lib/jobs.sh` what it needs to find the jobs.
pub fn with_places<Kind: ScriptKind>(script: Script<Kind>, facts: &Facts) -> Script<Kind> {
    let home_jobs = format!("{}/.ssh-mcp/jobs", facts.home.trim_end_matches('/'));
    script.set("home_jobs", home_jobs).set("uid", &facts.uid)
}

/// Fails for an id that no job can have, and on a host that can have no jobs.
pub async fn check_id(reader: &Reader, id: &str) -> anyhow::Result<()> {
    let is_valid = (1..=64).contains(&id.len())
        && !id.starts_with('-')
        && id.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-');
    ensure!(is_valid, "bad argument `id`: a job's id is at most 64 letters, digits and dashes");
    reader.facts().await?;
    Ok(())
}

/// The output follows [`Mark::Output`].
pub async fn look(reader: &Reader, id: &str, part: OutputPart) -> anyhow::Result<(Job, Output)> {
    check_id(reader, id).await?;
    let script = ReadScript::new(reading::JOB_STATUS).set("id", id);
    let script = with_places(script, &*reader.facts().await?);
    let script = match part {
        OutputPart::Tail => script.set("offset", "").set("bytes", TAIL_BYTES),
        OutputPart::From { offset, bytes } => script.set("offset", offset).set("bytes", bytes),
    };
    let output = reader.query(&script).await?;
    Ok((described_in(&reader.access, &output)?, output))
}

/// Newest first.
pub async fn list(reader: &Reader) -> anyhow::Result<Vec<Job>> {
    let script = ReadScript::new(reading::JOB_LIST);
    let script = with_places(script, &*reader.facts().await?);
    let mut jobs: Vec<Job> =
        reader.query(&script).await?.sections.iter().filter_map(parse).collect();
    for job in &jobs {
        show_in_window(&reader.access, job);
    }
    jobs.extend(reader.access.plan_jobs().iter().map(|plan| plan.as_job()));
    jobs.sort_by_key(|job| Reverse(job.started_at));
    Ok(jobs)
}

impl HostAccess {
    pub fn plan_jobs(&self) -> Vec<Arc<PlanJob>> {
        self.inbox.plan_jobs(&self.profile.login.to_string())
    }
}

pub fn plan_job(reader: &Reader, id: &str) -> Option<Arc<PlanJob>> {
    reader.access.plan_jobs().into_iter().find(|plan| plan.id == id)
}

/// The one job that a script described. The window's list learns of it too.
pub fn described_in(access: &HostAccess, output: &Output) -> anyhow::Result<Job> {
    let job = output.sections.iter().find_map(parse).ok_or_else(|| output.failure())?;
    show_in_window(access, &job);
    Ok(job)
}

pub fn show_in_window(access: &HostAccess, job: &Job) {
    if job.state == JobState::Missing {
        return;
    }
    let container = access.profile.login.container.clone();
    access.inbox.note_job(JobView { container, ..JobView::of(&access.profile.name, job) });
}

/// Reads what `describe` in `lib/jobs.sh` printed.
fn parse(section: &Section) -> Option<Job> {
    if section.kind() != Mark::Job.as_ref() {
        return None;
    }
    let state: String = section.word(1)?;
    let command = headline(&section.text(), MAX_COMMAND_CHARACTERS);
    let note = match section.word::<String>(6).as_deref() {
        Some("unsaved") => Some(
            "the disk that holds the job's folder was full when it ended, so its output may be cut short",
        ),
        Some("full") => Some(
            "the disk that holds the job's folder is full, so it may have finished without being able to record that",
        ),
        _ => None,
    };
    Some(Job {
        id: section.word(0)?,
        state: serde_json::from_value(state.into()).ok()?,
        exit_code: section.word(2),
        pid: section.word(3),
        started_at: section.word(4),
        killed_by: section.word(5).filter(|signal| signal != "-"),
        command: (!command.is_empty()).then_some(command),
        output_tail: None,
        note: note.map(str::to_owned),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_folder_lacks_is_null() {
        let job =
            parse(&Section { label: "job a-1 lost - - 7 -".into(), data: Vec::new() }).unwrap();
        assert_eq!(
            job,
            Job { id: "a-1".into(), state: JobState::Lost, started_at: Some(7), ..Job::default() }
        );
    }
}
