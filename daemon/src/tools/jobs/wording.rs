//! A job's state in words. Everything here is pure.

use ssh_mcp_protocol::tools::Legend;
use ssh_mcp_protocol::tools::jobs::{Job, JobState, JobsResult};

use crate::report::Report;

const TAIL_LINES: usize = 5;
const TAIL_CHARACTERS: usize = 200;

/// A progress bar that redraws itself with CR counts as lines too.
pub fn last_lines(output: &str) -> Vec<String> {
    let lines = output.rsplit(['\n', '\r']).filter(|line| !line.trim().is_empty()).take(TAIL_LINES);
    let mut last: Vec<String> =
        lines.map(|line| line.chars().take(TAIL_CHARACTERS).collect()).collect();
    last.reverse();
    last
}

pub fn meaning(state: JobState) -> &'static str {
    match state {
        JobState::Running => "its process is alive",
        JobState::Finished => "it ended by itself, with exit_code",
        JobState::Lost => {
            "it was killed or the host restarted, so how far it got is unknown; its output is still there"
        }
        JobState::Missing => "this host has no such job; ssh_job_list gives the ids",
    }
}

pub fn legend(jobs: &[Job]) -> Legend {
    let mut legend = Legend::new();
    for job in jobs {
        legend.insert(format!("jobs[].state={}", job.state), meaning(job.state).to_owned());
        if job.output_tail.is_some() {
            legend.insert(
                "jobs[].output_tail".into(),
                "the last lines only; ssh_job_output gives all".into(),
            );
        }
    }
    legend
}

pub fn with_jobs(text: String, jobs: Vec<Job>) -> Report {
    Report::new(text).with_fields(&JobsResult { legend: legend(&jobs), jobs })
}

pub fn state_in_words(job: &Job) -> String {
    let state = match (job.state, job.exit_code, &job.killed_by) {
        (JobState::Finished, Some(code), _) => format!("finished with exit {code}"),
        (JobState::Running, _, Some(signal)) => format!("running, despite {signal}"),
        (JobState::Running, ..) => "running".to_owned(),
        (JobState::Lost, _, Some(signal)) => format!("lost (ended by {signal})"),
        (state, ..) => format!("{state} ({})", meaning(state)),
    };
    match &job.note {
        Some(note) => format!("{state} ({note})"),
        None => state,
    }
}

pub fn line(job: &Job) -> String {
    let started = job.started_at.and_then(|seconds| jiff::Timestamp::from_second(seconds).ok());
    let mut line = format!("Job {} {}", job.id, state_in_words(job));
    if let Some(pid) = job.pid {
        line += &format!(", pid {pid}");
    }
    if let Some(time) = started {
        line += &format!(", started {time}");
    }
    if let Some(command) = &job.command {
        line += &format!(": {command}");
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tail_is_five_short_lines_with_no_blanks() {
        let output = format!("a\nb\n\n10%\r20%\r\n  \n{}\nend\n", "é".repeat(300));
        assert_eq!(last_lines(&output), ["b", "10%", "20%", &"é".repeat(200), "end"]);
    }
}
