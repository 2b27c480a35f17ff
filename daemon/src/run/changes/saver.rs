//! Saving what a step is about to change, so that it can be undone.

use std::fmt::Write;
use std::sync::Arc;

use parking_lot::Mutex;
use ssh_mcp_classify::Touch;
use ssh_mcp_host::changing;

use crate::audit::entry::SavedBy;
use crate::inspect::changes::{SavingObstacle, command_records, with_limits};
use crate::inspect::{Elevator, HostAccess};
use crate::plan::{ClassifiedCommand, RunAs, Safeguards, Saving};
use crate::report::Report;
use crate::run::ChangeScript;
use crate::ssh::{Output, Section};
use crate::support::wording::size;

/// Below this, the space that saved files take is not worth a word.
const NOTABLE_BYTES: u64 = 1 << 20;

/// Saves for all steps of one call on one host, and keeps track of what was saved.
#[derive(Clone)]
pub struct Saver {
    pub(super) access: HostAccess,
    safeguards: Safeguards,
    pub(super) so_far: Arc<Mutex<SavedSoFar>>,
}

#[derive(Default)]
pub(super) struct SavedSoFar {
    /// Whose stores hold a part of the change, and how many bytes, the earlier first.
    pub stores: Vec<(RunAs, u64)>,
    /// Why something was changed without being saved, as a clause.
    pub beyond_undo: Option<String>,
    pub obstacle: Option<SavingObstacle>,
}

impl Saver {
    pub fn new(access: &HostAccess, safeguards: &Safeguards) -> Self {
        Self { access: access.clone(), safeguards: safeguards.clone(), so_far: Arc::default() }
    }

    pub fn is_guarded(&self) -> bool {
        self.safeguards.login.as_ref().is_some_and(|login| login.is_armed())
    }

    pub fn is_promised(&self) -> bool {
        self.safeguards.is_promised
    }

    pub fn is_on(&self) -> bool {
        self.safeguards.saving == Saving::On
    }

    /// Gives a script the inputs of `save.sh`. Unless `saves` is true, the script saves nothing.
    pub fn with_inputs(&self, script: ChangeScript, saves: bool) -> ChangeScript {
        with_limits(script, &self.access)
            .set_optional("change_id", saves.then(|| self.access.call.change_id()))
            .set("summary", self.access.record.summary())
            .set("is_promised", self.is_promised())
    }

    /// The script that runs before and after the command, if it has anything to save.
    pub fn around(&self, command: &ClassifiedCommand) -> Option<ChangeScript> {
        let is_out_of_reach = self.safeguards.lacks_root_shell && command.verdict.privileged();
        if !self.is_on() || !command.has_paths_to_save() {
            return None;
        } else if is_out_of_reach {
            self.note_obstacle(SavingObstacle::Sudo);
            return None;
        }
        let mut ways = command.verdict.paths_to_save().map(|touched| touched.how);
        let may_link = !ways.any(|how| matches!(how, Touch::Written | Touch::Appended));
        let script =
            self.with_inputs(ChangeScript::new(changing::SAVE), true).set("may_link", may_link);
        Some(command_records(command).into_iter().fold(script, ChangeScript::record))
    }

    /// Takes in the marks of `save.sh`, and gives what kept it from saving.
    pub fn note(&self, run_as: RunAs, sections: &[Section]) -> Option<SavingObstacle> {
        let is_root_login = |facts: Arc<crate::ssh::Facts>| facts.elevator == Elevator::AlreadyRoot;
        let is_own_store =
            run_as.is_root() && self.access.host.known_facts().is_some_and(is_root_login);
        let run_as = if is_own_store { RunAs::Login } else { run_as };
        let mut obstacle = None;
        let stores = &mut self.so_far.lock().stores;
        for section in sections.iter().filter(|section| section.kind() == "saving") {
            let position = stores.iter().position(|(user, _)| *user == run_as);
            match (section.word::<String>(0).as_deref(), position) {
                (Some("begun"), None) => stores.push((run_as, 0)),
                (Some("sealed"), Some(index)) => {
                    stores[index].1 = section.word::<u64>(1).unwrap_or(0).saturating_mul(1024);
                }
                (Some("empty"), Some(index)) => drop(stores.remove(index)),
                (Some("hindered"), _) => {
                    obstacle = section.word(1).or(Some(SavingObstacle::Failed))
                }
                _ => {}
            }
        }
        obstacle
    }

    /// For work that went ahead without being saved.
    pub fn note_obstacle(&self, obstacle: SavingObstacle) {
        self.so_far.lock().obstacle.get_or_insert(obstacle);
    }

    /// For work that does more than change the files that are saved.
    pub fn note_beyond_undo(&self, reason: Option<String>) {
        let beyond_undo = &mut self.so_far.lock().beyond_undo;
        *beyond_undo = beyond_undo.take().or(reason);
    }

    /// Runs one half of [`Self::around`] by itself.
    pub async fn run_apart(&self, script: ChangeScript, run_as: RunAs) -> anyhow::Result<Output> {
        self.access.uncancellable().run(&script.within(None), run_as).await
    }

    /// Forgets the paths that are as they were, since a write has failed or has been reverted.
    pub async fn forget_unchanged(&self) {
        let stores = self.so_far.lock().stores.clone();
        for (run_as, _) in stores {
            let script = self.with_inputs(ChangeScript::new(changing::SAVE), true);
            let script = script.set("moment", "after").set("exit_status", 1);
            if let Ok(output) = self.run_apart(script, run_as).await {
                self.note(run_as, &output.sections);
            }
        }
    }

    /// Puts the change's id on the record of `access`, if there is a change.
    pub fn record(&self, access: &HostAccess) {
        let so_far = self.so_far.lock();
        let saved_by = if so_far.stores.iter().any(|(user, _)| user.is_root()) {
            SavedBy::Root
        } else if !so_far.stores.is_empty() {
            SavedBy::Login
        } else if so_far.obstacle.is_some() {
            SavedBy::Nobody
        } else {
            return;
        };
        access.record.set_change(access.call.change_id(), saved_by);
    }

    /// Adds to the call's report what can be undone, and what cannot.
    pub fn report(&self, mut report: Report) -> Report {
        self.record(&self.access);
        let SavedSoFar { stores, beyond_undo, obstacle } = &*self.so_far.lock();
        let mut note = String::new();
        if !stores.is_empty() {
            let id = self.access.call.change_id();
            let sudo =
                if stores.iter().any(|(user, _)| user.is_root()) { " with sudo" } else { "" };
            note = format!("change_id {id}, for ssh_undo{sudo}.");
            if let Some(reason) = obstacle.map(SavingObstacle::clause).or(beyond_undo.as_deref()) {
                let _ = write!(note, " That undoes only a part: {reason}.");
            }
            let bytes: u64 = stores.iter().map(|(_, bytes)| bytes).sum();
            if bytes >= NOTABLE_BYTES {
                let _ = write!(
                    note,
                    " The saved files keep {} of the disk until they expire or are purged.",
                    size(bytes)
                );
            }
            report = report.with_field("change_id", &id);
        } else if let Some(obstacle) = obstacle {
            note = format!("Nothing was saved, so this cannot be undone: {}.", obstacle.clause());
        }
        if !note.is_empty() {
            report.notes.push(note);
        }
        report
    }
}

/// For work that was held back because it could not be saved.
pub fn broken_promise(obstacle: SavingObstacle) -> String {
    format!(
        "the person was told that this can be undone, but {}, so it did not run. \
         With undo: false they are asked to approve it unsaved",
        obstacle.clause()
    )
}
