//! A plan that may outlast its call. Unlike other jobs it lives in the daemon.

use ssh_mcp_protocol::tools::jobs::{Job, JobState};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

const MAX_OUTPUT_BYTES: usize = 1 << 20;

pub struct PlanJob {
    pub id: String,
    /// The name and address of each of its hosts.
    pub hosts: Vec<(String, String)>,
    pub session: u64,
    pub summary: String,
    pub started_at: i64,
    /// It is cancelled once the gate has let the plan start.
    pub has_begun: CancellationToken,
    pub stop: CancellationToken,
    pub progress: watch::Sender<PlanProgress>,
}

#[derive(Default)]
pub struct PlanProgress {
    /// The answers of the steps so far.
    pub output: String,
    /// Where it is, or how it has ended.
    pub state: String,
    pub exit_code: Option<i32>,
}

impl PlanJob {
    /// The rest of its id is that of its call.
    pub const PREFIX: &str = "plan-";

    pub fn add_output(&self, text: &str) {
        self.progress.send_modify(|PlanProgress { output, .. }| {
            let room = MAX_OUTPUT_BYTES.saturating_sub(output.len()).max(200);
            let kept = &text[..text.floor_char_boundary(room)];
            *output += kept.trim_end();
            *output += if kept.len() < text.len() { " […]\n" } else { "\n" };
        });
    }

    pub fn as_job(&self) -> Job {
        let PlanProgress { state, exit_code, .. } = &*self.progress.borrow();
        Job {
            id: self.id.clone(),
            state: if exit_code.is_some() { JobState::Finished } else { JobState::Running },
            exit_code: *exit_code,
            started_at: Some(self.started_at),
            command: Some(self.summary.clone()),
            note: Some(state.clone()).filter(|state| !state.is_empty()),
            ..Job::default()
        }
    }

    pub async fn until_ended(&self) {
        let _ = self.progress.subscribe().wait_for(|progress| progress.exit_code.is_some()).await;
    }
}
