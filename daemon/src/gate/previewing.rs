//! Filling in a request's preview while it waits: first as the login, then as root if the person asks.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use ssh_mcp_classify::Class;
use tokio::time::timeout;

use super::policy::{self, ApprovalNeeded, HostTraits};
use super::proposal::Held;
use super::shared_blocks::shared_blocks;
use super::waiting::Request;
use crate::audit::{DecidedBy, Decision};
use crate::inbox::messages::{Block, Preview, Role};
use crate::inspect::HostAccess;
use crate::inspect::changes::{find_obstacle, has_paths_to_save};
use crate::inspect::preview::{RunsUnasked, has_preview, preview};
use crate::masking::Mask;
use crate::plan::{ExecStep, Plan, RunAs, Step};
use crate::report::Report;
use crate::support::wording::count;

/// The person cannot approve before the preview is there, so a busy host must not hold it up.
const PREVIEW_TIME: Duration = Duration::from_secs(6);
const MAX_PREVIEWED_HOSTS: usize = 5;

struct Previews {
    hosts: Vec<(HostAccess, Plan)>,
    /// How many hosts have something to preview, including those beyond the limit.
    total: usize,
}

pub fn needs_preview(plan: &Plan) -> bool {
    plan.steps.iter().any(|step| has_preview(step) || has_paths_to_save(step))
}

pub fn start(request: Arc<Request>, all: &[Held<'_>]) {
    let mut previews = Previews { hosts: Vec::new(), total: 0 };
    for Held { proposal, .. } in all.iter().filter(|held| needs_preview(&held.proposal.plan)) {
        previews.total += 1;
        if previews.total <= MAX_PREVIEWED_HOSTS {
            // The request outlives its call, and so must its preview.
            previews.hosts.push((proposal.access.uncancellable(), proposal.plan.clone()));
        }
    }
    if previews.total == 0 {
        return;
    }
    tokio::spawn(async move {
        tokio::select! {
            () = previews.show(&request) => {}
            _ = request.pending.reply() => {}
        }
    });
}

impl Previews {
    async fn show(&self, request: &Request) {
        let as_login = timeout(PREVIEW_TIME, self.gather(RunAs::Login)).await;
        let as_login = as_login.unwrap_or_else(|_| not_checked("the host did not answer in time"));
        request.pending.show_preview(as_login.clone());

        request.pending.root_preview_wanted().await;
        request.pending.show_preview(Preview { loading: true, needs_root: false, ..as_login });
        let as_root = self.gather(RunAs::Root).await;
        request.pending.show_preview(Preview { needs_root: false, ..as_root });
    }

    async fn gather(&self, run_as: RunAs) -> Preview {
        let of_each = self.hosts.iter().map(async |(access, plan)| match run_as {
            RunAs::Login => of_host(access, plan, run_as).await,
            RunAs::Root => of_host_as_root(access, plan).await,
        });
        let parts = join_all(of_each).await;
        let mut whole = Preview {
            needs_root: parts.iter().any(|part| part.needs_root),
            undo_obstacle: parts.iter().find_map(|part| part.undo_obstacle.clone()),
            ..Preview::default()
        };
        let left_out = self.total - self.hosts.len();
        let blocks = self.hosts.iter().zip(parts).map(|((access, _), part)| (access, part.blocks));
        for (mut block, hosts) in shared_blocks(blocks) {
            // The request's own block must stay for the hosts that this one does not speak for.
            if hosts.len() < self.total {
                block.role = Role::Main;
            }
            if self.total > 1 {
                block.title += &format!(" on {}", hosts.join(", "));
            }
            whole.blocks.push(block);
        }
        if left_out > 0 {
            whole
                .blocks
                .push(Block::plain("Not previewed", count(left_out as u64, "further host")));
        }
        whole
    }
}

async fn of_host(access: &HostAccess, plan: &Plan, run_as: RunAs) -> Preview {
    let facts = access.facts_if_posix().await.ok().flatten();
    let traits = HostTraits::of(facts.as_deref(), access.usual_level);
    let policies = access.policies.clone();
    let runs_unasked: RunsUnasked = Arc::new(move |text| {
        let lookup = Plan::of_step("", Step::Exec(ExecStep::of_text(text, RunAs::Login)));
        policy::decide_by_all(&lookup, &policies, traits)
            .is_ok_and(|ruling| ruling.need == ApprovalNeeded::Nothing)
    });
    // The person sees what the host really has.
    let reader = HostAccess { mask: Mask::default(), ..access.clone() }.reader(run_as);
    let (preview, obstacle) =
        tokio::join!(preview(plan, &reader, &runs_unasked), find_obstacle(access, &plan.steps));
    Preview { undo_obstacle: obstacle.map(|obstacle| obstacle.clause().to_owned()), ..preview }
}

/// The person's key runs sudo, so it goes on record like any approval.
async fn of_host_as_root(access: &HostAccess, plan: &Plan) -> Preview {
    let record = access.record.branch("preview");
    record.set_profile(&access.profile);
    record.set_plan("looks at what a request would hit", Vec::new(), Class::Read, true).await;
    record.set_decision(Decision::Approved, DecidedBy::Person);
    let access = HostAccess { record: record.clone(), ..access.clone() };
    let preview = match record.commit().await {
        Ok(()) => of_host(&access, plan, RunAs::Root).await,
        Err(error) => not_checked(&format!("the audit log failed ({error})")),
    };
    record.finish(&Report::default()).await;
    preview
}

fn not_checked(reason: &str) -> Preview {
    Preview {
        blocks: vec![Block::plain("Preview", format!("not checked: {reason}"))],
        ..Preview::default()
    }
}
