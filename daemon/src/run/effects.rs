//! Noting what a call does to its host's units, ports, containers and packages.
//!
//! The first look shares the round trip of the first command that may have effects, and the second that of
//! the last. Only if more happens after that does the second take a trip of its own.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use ssh_mcp_classify::{Role, Verdict};
use ssh_mcp_health::effects::{Comparison, Packages, Snapshot};
use ssh_mcp_host::reading;

use crate::inspect::{HostAccess, ReadScript};
use crate::plan::{RunAs, Step};
use crate::report::Report;
use crate::ssh::Around;

/// The call may have cut its own connection.
const LOOK_TIME: Duration = Duration::from_secs(8);

#[derive(Clone, Default)]
pub struct Effects(Arc<Mutex<Looks>>);

#[derive(Default)]
struct Looks {
    before: Option<Snapshot>,
    /// It is forgotten when more happens.
    after: Option<Snapshot>,
    /// How many commands of the plan are still to be watched.
    commands_left: usize,
    has_restarts: bool,
    may_change_packages: bool,
    /// The host prints its packages only if they are no longer these.
    known_packages: Option<Packages>,
}

impl Effects {
    pub fn of(steps: &[Step]) -> Self {
        let waited_for = steps.iter().filter(|step| matches!(step, Step::Exec(_) | Step::Write(_)));
        let verdicts =
            || waited_for.clone().flat_map(Step::commands).map(|command| &command.verdict);
        let mut assets = verdicts().flat_map(|verdict| &verdict.assets);
        Self(Arc::new(Mutex::new(Looks {
            commands_left: verdicts().filter(|verdict| verdict.may_have_effects()).count(),
            has_restarts: assets.any(|asset| asset.kind.role == Role::Reload),
            may_change_packages: verdicts().any(Verdict::may_change_packages),
            ..Looks::default()
        })))
    }

    /// The script to run around a command, if it needs one.
    pub fn watch(&self, verdict: &Verdict, access: &HostAccess) -> Option<Around> {
        let looks = &mut *self.0.lock();
        looks.after = None;
        if !verdict.may_have_effects() || access.host.known_facts().is_none() {
            return None;
        }
        looks.commands_left = looks.commands_left.saturating_sub(1);
        let moments = match (looks.before.is_none(), looks.commands_left == 0) {
            (true, true) => "before after",
            (true, false) => "before",
            (false, true) => "after",
            (false, false) => return None,
        };
        Some(looks.script(access, moments).into_around(false))
    }

    /// Takes in what the marks of `effects.sh` say.
    pub fn note(&self, marks: &[String], access: &HostAccess) {
        let looks = &mut *self.0.lock();
        for group in marks.chunk_by(|_, next| !next.starts_with("moment ")) {
            let snapshot = Snapshot::parse(group, looks.known_packages.as_ref());
            if let Some((facts, packages)) =
                access.host.known_facts().zip(snapshot.packages.clone())
            {
                *facts.packages.lock() = Some(packages);
            }
            let slot =
                if group[0] == "moment before" { &mut looks.before } else { &mut looks.after };
            *slot = Some(snapshot);
        }
    }

    pub fn note_more_work(&self) {
        self.0.lock().after = None;
    }

    /// For our own work on services, which no script goes around.
    pub async fn expect_more(&self, access: &HostAccess, run_as: RunAs) {
        if self.0.lock().before.is_none() {
            self.look(access, "before", run_as).await;
        }
        let looks = &mut *self.0.lock();
        (looks.after, looks.has_restarts) = (None, true);
    }

    pub async fn has_changed_packages(&self, access: &HostAccess) -> bool {
        let is_possible = self.0.lock().may_change_packages;
        is_possible
            && self.compare(access).await.is_some_and(|comparison| comparison.has_changed_packages)
    }

    /// Adds the differences to the call's report and record.
    pub async fn report(&self, mut report: Report, access: &HostAccess) -> Report {
        let Some(Comparison { effects, reinstall, .. }) = self.compare(access).await else {
            return report;
        };
        if !effects.is_empty() {
            report.notes.push(format!("Effects: {}.", effects.join("; ")));
        }
        report.notes.extend(reinstall.clone());
        access.record.set_effects(effects.clone(), reinstall);
        if report.fields.is_some() { report.with_field("effects", &effects) } else { report }
    }

    async fn compare(&self, access: &HostAccess) -> Option<Comparison> {
        let run_as = RunAs::from_sudo(self.0.lock().before.as_ref()?.is_roots);
        if self.0.lock().after.is_none() && access.host.is_connected() {
            self.look(access, "after", run_as).await;
        }
        let looks = self.0.lock();
        Some(looks.before.as_ref()?.compare(looks.after.as_ref()?, looks.has_restarts))
    }

    async fn look(&self, access: &HostAccess, moment: &str, run_as: RunAs) {
        let script = self.0.lock().script(access, moment).set("moment", moment).apart();
        // It goes past the audit record, since a look that fails is no failure of the call.
        let looking = async {
            access.start(&script, run_as).await.ok()?.output(script.max_output_bytes).await.ok()
        };
        if let Ok(Some(output)) = tokio::time::timeout(LOOK_TIME, looking).await {
            let labels =
                output.sections.iter().filter_map(|one| one.label.strip_prefix("effects "));
            self.note(&labels.map(str::to_owned).collect::<Vec<_>>(), access);
        }
    }
}

impl Looks {
    fn script(&mut self, access: &HostAccess, moments: &str) -> ReadScript {
        self.known_packages =
            access.host.known_facts().and_then(|facts| facts.packages.lock().clone());
        ReadScript::new(reading::EFFECTS)
            .set("moments", moments)
            .set_optional("known_packages", self.known_packages.as_ref().map(|known| &known.stamp))
    }
}
