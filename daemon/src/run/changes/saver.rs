//! Keeps track of the checkpoints that one call makes on one host.

use std::fmt::{self, Write};
use std::sync::Arc;

use itertools::Itertools;
use parking_lot::Mutex;
use ssh_mcp_classify::{Asset, Class, Kind, Place, Role, Work};

use crate::audit::entry::SavedBy;
use crate::call::Unsaved;
use crate::inspect::changes::{AssetReport, Gap, SavingMark, with_limits};
use crate::inspect::{Elevator, HostAccess};
use crate::plan::{Need, Promise, RunAs, Safeguards, SavedChange, Saving, Step};
use crate::report::Report;
use crate::run::effects::Effects;
use crate::run::{ChangeScript, StepError};
use crate::ssh::{Output, Section};
use crate::support::wording::{and_more, size};

/// Below this, the space that saved files take is not worth a word.
const NOTABLE_BYTES: u64 = 1 << 20;
const MAX_NAMED_PLACES: usize = 5;

#[derive(Clone)]
pub struct Saver {
    pub(super) access: HostAccess,
    pub(super) safeguards: Arc<Safeguards>,
    pub(super) change_id: String,
    /// Nothing of the call has run if its first work is held back, so it can be planned again.
    is_single_call: bool,
    pub(super) so_far: Arc<Mutex<SavedSoFar>>,
    pub effects: Effects,
}

#[derive(Clone, Copy)]
pub struct CheckpointId(pub(super) usize);

#[derive(Default)]
pub(super) struct SavedSoFar {
    /// The earliest first.
    pub checkpoints: Vec<Taken>,
    /// What was changed beyond the places.
    pub beyond: Vec<String>,
    /// A command may have destroyed files that nobody can name.
    pub has_unknown_losses: bool,
    pub has_changed_database: bool,
}

#[derive(Clone)]
pub(super) struct Taken {
    pub saved: SavedChange,
    places: Vec<Place>,
    maker: Maker,
    /// The host's store has it.
    pub is_stored: bool,
    /// The host has said that it has not.
    pub is_dropped: bool,
    pub unsaved: Vec<Unsaved>,
    /// What differed at each place, in words.
    pub happened: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Maker {
    Command,
    /// Its own answer says what happened.
    Write,
    Undo,
}

/// Work did not run, because a place could not be saved.
pub struct HeldBack {
    pub unsaved: Unsaved,
    /// A new plan will ask the person.
    pub may_plan_again: bool,
    promise: Promise,
}

impl fmt::Display for HeldBack {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unsaved = &self.unsaved;
        let advice = match self.promise {
            Promise::Nothing => "Mend that, or pass undo: false to run it unsaved",
            _ => "Repeat the call, and the person is asked to approve it unsaved",
        };
        write!(out, "{unsaved} could not be saved, so it did not run. {advice}")
    }
}

impl HeldBack {
    pub fn into_error(self) -> StepError {
        if self.may_plan_again {
            StepError::Stale(self.unsaved.place)
        } else {
            anyhow::anyhow!("{self}").into()
        }
    }
}

impl Saver {
    pub fn new(
        access: &HostAccess,
        safeguards: &Safeguards,
        effects: Effects,
        is_single_call: bool,
    ) -> Self {
        // The next call finds out afresh whether these can be saved.
        access.memory(|memory| memory.unsaved.retain(|old| !safeguards.unsaved.contains(old)));
        Self {
            access: access.clone(),
            safeguards: Arc::new(safeguards.clone()),
            change_id: access.call.change_id(),
            is_single_call,
            so_far: Arc::default(),
            effects,
        }
    }

    /// For what a rollback replaces, which must not become part of the change that it undoes.
    pub(super) fn for_rollback(&self) -> Self {
        Self { change_id: self.access.call.rollback_id(), so_far: Arc::default(), ..self.clone() }
    }

    pub fn is_guarded(&self) -> bool {
        self.safeguards.login.as_ref().is_some_and(|login| login.is_armed())
    }

    pub fn need_of(&self, place: &Place) -> Need {
        self.safeguards.need_of(place)
    }

    pub(super) fn name_of(&self, checkpoint: CheckpointId) -> String {
        self.so_far.lock().checkpoints[checkpoint.0].saved.name.clone()
    }

    /// Whether the call may have changed files by now.
    pub(super) fn has_files(&self) -> bool {
        self.so_far
            .lock()
            .checkpoints
            .iter()
            .any(|taken| taken.saved.kind.is_none() && !taken.is_dropped)
    }

    /// The earliest copy is the one that an undo ends with.
    pub(super) fn has_copy_of(&self, asset: &Asset) -> bool {
        let is_it = |place: &Place| matches!(&place.work, Work::Asset(own) if own.route == asset.route && own.kind == asset.kind);
        self.so_far
            .lock()
            .stored()
            .any(|taken| taken.unsaved.is_empty() && taken.places.iter().any(is_it))
    }

    /// For what an undo of assets replaces.
    pub(super) fn add_asset_checkpoint(&self, kind: Kind, run_as: RunAs) -> CheckpointId {
        let id = self.add_checkpoint(Maker::Undo, run_as, Vec::new());
        self.so_far.lock().checkpoints[id.0].saved.kind = Some(kind);
        id
    }

    /// `None` if saving is off.
    pub fn begin(&self, maker: Maker, run_as: RunAs, places: Vec<Place>) -> Option<CheckpointId> {
        (self.safeguards.saving == Saving::On).then(|| self.add_checkpoint(maker, run_as, places))
    }

    pub(super) fn add_checkpoint(
        &self,
        maker: Maker,
        run_as: RunAs,
        places: Vec<Place>,
    ) -> CheckpointId {
        let is_root_login = self
            .access
            .host
            .known_facts()
            .is_some_and(|facts| facts.elevator == Elevator::AlreadyRoot);
        let checkpoints = &mut self.so_far.lock().checkpoints;
        // The times order the checkpoints of a change, also across the two stores.
        let earliest = checkpoints.last().map_or(0, |last| last.saved.made_at_ms + 1);
        let made_at_ms = jiff::Timestamp::now().as_millisecond().max(earliest);
        let saved = SavedChange {
            id: self.change_id.clone(),
            name: format!("{}.{made_at_ms}", self.change_id),
            run_as: if is_root_login { RunAs::Login } else { run_as },
            made_at_ms,
            is_of_undo: maker == Maker::Undo,
            kind: asset_at(&places).map(|asset| asset.kind),
            ..SavedChange::default()
        };
        checkpoints.push(Taken {
            saved,
            places,
            maker,
            is_stored: false,
            is_dropped: false,
            unsaved: Vec::new(),
            happened: Vec::new(),
        });
        CheckpointId(checkpoints.len() - 1)
    }

    /// Gives a script the inputs of `keep.sh`. With no checkpoint, it keeps nothing.
    pub fn with_inputs(
        &self,
        script: ChangeScript,
        checkpoint: Option<CheckpointId>,
    ) -> ChangeScript {
        let saved = checkpoint
            .map(|id| self.so_far.lock().checkpoints[id.0].saved.clone())
            .unwrap_or_default();
        let words =
            [Some("2"), saved.is_of_undo.then_some("undo"), saved.kind.map(|kind| kind.name)];
        let first_line = words.into_iter().flatten().join(" ");
        with_limits(script, &self.access, saved.run_as).set("checkpoint_name", saved.name).set(
            "about",
            format!("{first_line}\n{}", self.access.record.summary().replace('\n', " ")),
        )
    }

    /// Takes in the marks of the programs that keep and seal.
    pub fn note(&self, checkpoint: CheckpointId, sections: &[Section]) {
        let taken = &mut self.so_far.lock().checkpoints[checkpoint.0];
        taken.note_assets(sections);
        for mark in sections.iter().filter_map(SavingMark::parse) {
            match mark {
                SavingMark::Missed { .. } if taken.saved.kind.is_some() => {}
                SavingMark::Kept { place, gaps, .. } => {
                    taken.is_stored = true;
                    taken.unsaved.extend(
                        taken.places.get(place).and_then(|place| Gap::all_at(&gaps, place)),
                    );
                }
                SavingMark::Missed { place, obstacle } => {
                    taken.unsaved.extend(taken.places.get(place).map(|place| obstacle.at(place)));
                }
                SavingMark::Sealed { .. } if taken.maker != Maker::Command => {}
                SavingMark::Sealed { place, deleted, changed, new } => {
                    let words = taken
                        .places
                        .get(place)
                        .and_then(|place| describe(place, [deleted, changed, new]));
                    taken.happened.extend(words);
                }
                SavingMark::Stored { bytes } => {
                    (taken.is_stored, taken.saved.bytes) = (true, bytes)
                }
                SavingMark::Held | SavingMark::Empty => {
                    (taken.is_stored, taken.is_dropped) = (false, true)
                }
            }
        }
    }

    /// For a checkpoint whose script never ran.
    pub(super) fn note_all_missed(
        &self,
        checkpoint: CheckpointId,
        missed: impl Fn(&Place) -> Unsaved,
    ) {
        let taken = &mut self.so_far.lock().checkpoints[checkpoint.0];
        if taken.role() != Some(Role::Reload) {
            taken.unsaved = taken.places.iter().map(missed).collect();
        }
    }

    /// Says why work at this place, or else at the last that was tried, did not run. The session's
    /// next plan knows of it.
    pub fn hold_back(&self, checkpoint: CheckpointId, place: Option<&Place>) -> HeldBack {
        let mut so_far = self.so_far.lock();
        let is_first_work = so_far.checkpoints.iter().all(|taken| !taken.is_stored);
        let all = &mut so_far.checkpoints[checkpoint.0].unsaved;
        let position =
            all.iter().rposition(|one| place.is_none_or(|place| one.place == place.path.text));
        let unsaved = position.map_or_else(
            || Unsaved {
                place: "a path".to_owned(),
                is_partly_saved: false,
                is_a_loss: true,
                reason: "the host did not say why".to_owned(),
            },
            |position| all.remove(position),
        );
        if place.is_none() {
            all.clear();
        }
        let promise = self.safeguards.promise;
        if promise != Promise::Nothing {
            self.access.memory(|memory| memory.unsaved.push(unsaved.clone()));
        }
        let may_plan_again = self.is_single_call && is_first_work && promise == Promise::Overwrites;
        HeldBack { unsaved, may_plan_again, promise }
    }

    /// Notes what the step does beyond the files that are saved.
    pub fn note_beyond(&self, step: &Step) {
        let mut changing = step.commands().iter().filter(|one| one.verdict.class() > Class::Read);
        let mut so_far = self.so_far.lock();
        so_far.has_unknown_losses |= changing.any(|one| one.verdict.may_lose_unsaved_files());
        so_far.beyond.extend(step.not_saved());
        so_far.has_changed_database |= step.commands().iter().any(|one| {
            let is_database = |asset: &Asset| asset.kind.role == Role::Database;
            one.verdict.changes_unnamed_database()
                || self.safeguards.assets_of(one).iter().any(is_database)
        });
    }

    /// Runs a program to its end, whatever becomes of the call.
    pub(super) async fn run_apart(
        &self,
        script: ChangeScript,
        run_as: RunAs,
    ) -> anyhow::Result<Output> {
        self.access.uncancellable().run(&script.within(None).apart(), run_as).await
    }

    /// Puts the change's id on the record of `access`, if there is a change.
    pub fn record(&self, access: &HostAccess) {
        let so_far = self.so_far.lock();
        let saved_by = if so_far.needs_sudo() {
            SavedBy::Root
        } else if so_far.stored().next().is_some() {
            SavedBy::Login
        } else if so_far.checkpoints.iter().any(|taken| !taken.unsaved.is_empty()) {
            SavedBy::Nobody
        } else {
            return;
        };
        access.record.set_change(self.change_id.clone(), saved_by);
    }

    /// Adds to the call's report what happened, what can be undone, and what cannot.
    pub fn report(&self, mut report: Report) -> Report {
        self.record(&self.access);
        let so_far = self.so_far.lock();
        let unsaved = so_far.unsaved();
        if so_far.stored().next().is_none() {
            if so_far
                .checkpoints
                .iter()
                .flat_map(|taken| &taken.unsaved)
                .any(|one| !one.is_partly_saved)
            {
                report.notes.push(format!(
                    "Nothing was saved, so this cannot be undone: {}.",
                    unsaved.join("; ")
                ));
            }
            return report;
        }
        let sudo = if so_far.needs_sudo() { " with sudo" } else { "" };
        let mut note = format!("change_id {}, for ssh_undo{sudo}.", self.change_id);
        let happened = so_far.stored().flat_map(|taken| &taken.happened).unique().collect_vec();
        if !happened.is_empty() {
            let more =
                happened.len().checked_sub(MAX_NAMED_PLACES + 1).map(|more| and_more(more + 1));
            let _ = write!(
                note,
                " {}.",
                happened.into_iter().take(MAX_NAMED_PLACES).chain(&more).join("; ")
            );
        }
        let not_saved = unsaved.iter().chain(&so_far.beyond).unique().join("; ");
        if !not_saved.is_empty() {
            let _ = write!(note, " That undoes only a part. Not saved: {not_saved}.");
        }
        let bytes: u64 = so_far.stored().map(|taken| taken.saved.bytes).sum();
        if bytes >= NOTABLE_BYTES {
            let _ = write!(
                note,
                " The saved files keep {} of the disk until they expire or are purged.",
                size(bytes)
            );
        }
        report.notes.push(note);
        report.with_field("change_id", &self.change_id)
    }
}

fn asset_at(places: &[Place]) -> Option<&Asset> {
    if let Work::Asset(asset) = &places.first()?.work { Some(asset) } else { None }
}

impl Taken {
    /// `None` if it holds files.
    pub fn role(&self) -> Option<Role> {
        self.saved.kind.map(|kind| kind.role)
    }

    fn note_assets(&mut self, sections: &[Section]) {
        let Some(asset) = asset_at(&self.places).filter(|asset| asset.kind.role != Role::Reload)
        else {
            return;
        };
        let report = AssetReport::read(&self.places[0], asset, sections);
        let phrase = |name: &str| format!("{} is saved", asset.kind.label(name));
        if report.unsaved.is_none() || report.kept.len() > 1 {
            self.happened.extend(report.kept.iter().map(|kept| phrase(&kept.name)));
        }
        self.happened.retain(|words| report.unchanged.iter().all(|name| *words != phrase(name)));
        self.unsaved.extend(report.unsaved);
    }
}

impl SavedSoFar {
    pub fn stored(&self) -> impl Iterator<Item = &Taken> {
        self.checkpoints.iter().filter(|taken| taken.is_stored)
    }

    pub fn needs_sudo(&self) -> bool {
        self.stored().any(|taken| taken.saved.run_as.is_root())
    }

    pub fn unsaved(&self) -> Vec<String> {
        self.checkpoints
            .iter()
            .flat_map(|taken| &taken.unsaved)
            .map(Unsaved::to_string)
            .unique()
            .collect()
    }
}

/// Such as "/srv/media: 40 deleted, 3 changed, 1 new".
fn describe(place: &Place, counts: [u64; 3]) -> Option<String> {
    let gone = if place.work == Work::Moved { "moved" } else { "deleted" };
    let parts = counts.into_iter().zip([gone, "changed", "new"]).filter(|(count, _)| *count > 0);
    let words = parts.map(|(count, word)| format!("{count} {word}")).join(", ");
    (!words.is_empty()).then(|| format!("{}: {words}", place.path.text))
}
