//! Filling in a request's preview while it waits: first as the login, then as root if the person asks.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use ssh_mcp_classify::Class;
use tokio::time::timeout;

use super::policy::{self, ApprovalNeeded, HostTraits};
use super::proposal::Held;
use super::request::Request;
use super::shared_blocks::shared_blocks;
use crate::audit::{DecidedBy, Decision};
use crate::call::Unsaved;
use crate::inbox::messages::{Block, Preview, Role, Stakes};
use crate::inspect::HostAccess;
use crate::inspect::changes::survey;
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
    /// The paths that the person has added with `s`.
    added: Vec<String>,
}

pub fn needs_preview(plan: &Plan) -> bool {
    plan.steps.iter().any(has_preview) || !plan.safeguards.groups_of_places(&plan.steps).is_empty()
}

/// The person may add a path to save for any changing command.
fn may_have_preview(plan: &Plan) -> bool {
    needs_preview(plan) || plan.verdicts().any(|verdict| verdict.class() > Class::Read)
}

pub fn start(request: Arc<Request>, all: &[Held<'_>]) {
    let mut previews = Previews { hosts: Vec::new(), total: 0, added: Vec::new() };
    for Held { proposal, .. } in all.iter().filter(|held| may_have_preview(&held.proposal.plan)) {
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
    async fn show(&mut self, request: &Request) {
        let mut run_as = RunAs::Login;
        loop {
            let preview = match run_as {
                RunAs::Root => Preview { needs_root: false, ..self.gather(run_as).await },
                RunAs::Login => {
                    let gathered = timeout(PREVIEW_TIME, self.gather(run_as)).await;
                    gathered.unwrap_or_else(|_| not_checked("the host did not answer in time"))
                }
            };
            request.pending.show_preview(preview.clone());
            tokio::select! {
                added = request.pending.more_to_save() => self.added = added,
                () = request.pending.root_preview_wanted() => {
                    request.pending.show_preview(Preview { loading: true, needs_root: false, ..preview });
                    run_as = RunAs::Root;
                }
            }
        }
    }

    async fn gather(&self, run_as: RunAs) -> Preview {
        let of_each = self.hosts.iter().map(async |(access, plan)| match run_as {
            RunAs::Login => of_host(access, plan, &self.added, run_as).await,
            RunAs::Root => of_host_as_root(access, plan, &self.added).await,
        });
        let parts = join_all(of_each).await;
        let mut whole = Preview {
            needs_root: parts.iter().any(|part| part.needs_root),
            stakes: parts.iter().filter_map(|part| part.stakes.clone()).reduce(Stakes::joined),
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

async fn of_host(access: &HostAccess, plan: &Plan, added: &[String], run_as: RunAs) -> Preview {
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
    let mut safeguards = plan.safeguards.clone();
    let (usable, refused) = usable_paths(access, added, &plan.steps).await;
    safeguards.also_saved.extend(usable);
    safeguards.unsaved.extend(refused);
    let (preview, stakes) = tokio::join!(
        preview(plan, &reader, &runs_unasked),
        survey(&reader, &safeguards, &plan.steps)
    );
    let assets = safeguards.assets_in(&plan.steps);
    let dumps_as_root = assets.iter().any(|asset| asset.privileged && asset.kind.holds_data());
    Preview {
        stakes: Some(stakes.unwrap_or_else(|_| safeguards.stakes(&plan.steps))),
        needs_root: preview.needs_root || dumps_as_root,
        ..preview
    }
}

/// The absolute form of the paths that the person has typed, and those that the profile rules out.
pub async fn usable_paths(
    access: &HostAccess,
    typed: &[String],
    steps: &[Step],
) -> (Vec<String>, Vec<Unsaved>) {
    let (mut usable, mut refused) = (Vec::new(), Vec::new());
    for path in typed {
        match access.reader(RunAs::Login).paths_to_save(std::slice::from_ref(path), steps).await {
            Ok(paths) => usable.extend(paths),
            Err(error) => refused.push(Unsaved {
                place: path.clone(),
                is_partly_saved: false,
                is_a_loss: true,
                reason: error.to_string(),
            }),
        }
    }
    (usable, refused)
}

/// The person's key runs sudo, so it goes on record like any approval.
async fn of_host_as_root(access: &HostAccess, plan: &Plan, added: &[String]) -> Preview {
    let record = access.record.branch("preview");
    record.set_profile(&access.profile);
    record.set_plan("looks at what a request would hit", Vec::new(), Class::Read, true).await;
    record.set_decision(Decision::Approved, DecidedBy::Person);
    let access = HostAccess { record: record.clone(), ..access.clone() };
    let preview = match record.commit().await {
        Ok(()) => of_host(&access, plan, added, RunAs::Root).await,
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
