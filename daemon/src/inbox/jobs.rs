//! The jobs that the window lists, each as a call last saw it. Their state lives on the hosts, apart from
//! that of plans.

use std::collections::VecDeque;
use std::sync::Arc;

use ssh_mcp_protocol::tools::jobs::{Job, JobState};

use super::messages::{JobView, now};
use crate::call::PlanJob;

const KEPT: usize = 100;
const ENDED_PLANS_KEPT: usize = 30;

#[derive(Default)]
pub struct Jobs {
    views: VecDeque<JobView>,
    /// Newest first.
    plans: VecDeque<Arc<PlanJob>>,
}

impl JobView {
    pub fn of(host: &str, job: &Job) -> Self {
        Self {
            host: host.to_owned(),
            container: None,
            id: job.id.clone(),
            command: job.command.clone().unwrap_or_default(),
            started_at: job.started_at.unwrap_or_default(),
            seen_at: now(),
            state: job.state,
            exit_code: job.exit_code,
        }
    }
}

impl Jobs {
    pub fn note(&mut self, job: JobView) {
        self.views.retain(|listed| listed.host != job.host || listed.id != job.id);
        let place = self.views.partition_point(|listed| listed.started_at > job.started_at);
        self.views.insert(place, job);
        self.views.truncate(KEPT);
    }

    pub fn note_plan(&mut self, plan: &Arc<PlanJob>) {
        let mut ended = 0;
        self.plans.retain(|listed| {
            let has_ended = listed.as_job().state != JobState::Running;
            ended += usize::from(has_ended);
            listed.id != plan.id && (!has_ended || ended < ENDED_PLANS_KEPT)
        });
        self.plans.push_front(plan.clone());
        if let Some((host, _)) = plan.hosts.first() {
            self.note(JobView::of(host, &plan.as_job()));
        }
    }

    pub fn plans_on(&self, address: &str) -> Vec<Arc<PlanJob>> {
        let is_there = |plan: &&Arc<PlanJob>| plan.hosts.iter().any(|(_, own)| own == address);
        self.plans.iter().filter(is_there).cloned().collect()
    }

    pub fn find(&self, host: &str, id: &str) -> Option<&JobView> {
        self.views.iter().find(|job| job.host == host && job.id == id)
    }

    pub fn newest_first(&self) -> Vec<JobView> {
        self.views.iter().cloned().collect()
    }
}
