//! The checkpoints around one command of the caller's: one for each asset, and one for its files.

use itertools::Itertools;
use ssh_mcp_classify::{Asset, AssetChange, Place, Role};
use ssh_mcp_host::changing;

use super::store::drop_checkpoint;
use super::{CheckpointId, HeldBack, Maker, Saver};
use crate::inspect::changes::{SavingMark, SavingObstacle, record_of, saved_as, with_asset};
use crate::plan::{ClassifiedCommand, Need, RunAs, place_of};
use crate::run::ChangeScript;
use crate::ssh::{Around, Halt, Ran, Section};

/// In the order in which they are kept.
#[derive(Clone, Default)]
pub struct Checkpoints(Vec<Checkpoint>);

#[derive(Clone)]
struct Checkpoint {
    saver: Saver,
    id: CheckpointId,
    run_as: RunAs,
    script: ChangeScript,
    /// The command must not run without it.
    is_needed: bool,
    /// It copies an asset's data, which a cancel must not cut off.
    holds_data: bool,
}

/// Whether nothing of a command can still change its places.
pub fn has_surely_ended(end: Result<i32, Halt>) -> bool {
    matches!(end, Ok(_) | Err(Halt::Cancelled { killed: true } | Halt::TimedOut { killed: true }))
}

impl Saver {
    /// Whether anything is done around it.
    pub fn attends_to(&self, command: &ClassifiedCommand) -> bool {
        !self.safeguards.places_of(command).is_empty()
            || !self.safeguards.assets_of(command).is_empty()
            || command.verdict.may_have_effects()
    }

    /// Leaves out what there is no way to save. `runner` is whose shell starts the command.
    pub fn checkpoints_for(&self, command: &ClassifiedCommand, runner: RunAs) -> Checkpoints {
        let places = self.safeguards.places_of(command);
        let mut all = Vec::new();
        for asset in self.safeguards.assets_of(command) {
            let is_wanted = match asset.kind.role {
                Role::Reload => !places.is_empty() || self.has_files(),
                Role::Database | Role::Data => !self.has_copy_of(&asset),
                Role::Setting | Role::Unit => true,
            };
            if is_wanted {
                all.extend(self.of_asset(asset, command, runner));
            }
        }
        all.extend(self.of_files(places, command, runner));
        Checkpoints(all)
    }

    fn of_asset(
        &self,
        asset: Asset,
        command: &ClassifiedCommand,
        runner: RunAs,
    ) -> Option<Checkpoint> {
        let place = place_of(asset.clone());
        let needs = self.need_of(&place);
        let script =
            with_asset(ChangeScript::new(changing::ASSET_CHECKPOINT), &asset, &self.access)
                .set("needs", needs)
                .set("has_content", asset.kind.has_content())
                .set("shows_changes", asset.change == AssetChange::State);
        let checkpoint = self.checkpoint(script, vec![place], command, runner)?;
        Some(Checkpoint { holds_data: asset.kind.holds_data(), ..checkpoint })
    }

    fn of_files(
        &self,
        places: Vec<Place>,
        command: &ClassifiedCommand,
        runner: RunAs,
    ) -> Option<Checkpoint> {
        let mut script = ChangeScript::new(changing::CHECKPOINT);
        for (index, place) in places.iter().enumerate() {
            let needs = ("needs", self.need_of(place).to_string());
            script = script.record([record_of(index, place), vec![needs]].concat());
        }
        self.checkpoint(script, Some(places).filter(|places| !places.is_empty())?, command, runner)
    }

    fn checkpoint(
        &self,
        script: ChangeScript,
        places: Vec<Place>,
        command: &ClassifiedCommand,
        runner: RunAs,
    ) -> Option<Checkpoint> {
        let run_as = if runner.is_root() { runner } else { saved_as(&places) };
        let is_needed = places.iter().any(|place| self.need_of(place) > Need::Working);
        let id = self.begin(Maker::Command, run_as, places)?;
        if self.safeguards.lacks_root_shell && command.verdict.privileged() {
            self.note_all_missed(id, |place| SavingObstacle::Sudo.at(place));
            return None;
        }
        let script =
            self.with_inputs(script, Some(id)).set("is_left_open", command.verdict.backgrounds);
        Some(Checkpoint { saver: self.clone(), id, run_as, script, is_needed, holds_data: false })
    }

    /// For a write's checkpoint, whose own program was killed.
    pub async fn seal(&self, id: CheckpointId, run_as: RunAs) {
        let script = self.with_inputs(ChangeScript::new(changing::CHECKPOINT), Some(id));
        self.seal_with(script.set("is_left_open", false), id, run_as).await;
    }

    async fn seal_with(&self, script: ChangeScript, id: CheckpointId, run_as: RunAs) {
        if let Ok(output) = self.run_apart(script.set("moment", "after"), run_as).await {
            self.note(id, &output.sections);
        }
    }
}

impl Checkpoints {
    /// Those that can share the round trip of a command in the shell of `runner`, and the others.
    pub fn split(&self, runner: Option<RunAs>) -> (Self, Self) {
        let shares = |one: &Checkpoint| Some(one.run_as) == runner && !one.holds_data;
        let (shared, apart) = self.0.iter().cloned().partition(shares);
        (Self(shared), Self(apart))
    }

    pub fn is_needed(&self) -> bool {
        self.0.iter().any(|one| one.is_needed)
    }

    /// For running them in the command's own round trip.
    pub fn arounds(&self) -> Vec<Around> {
        self.0.iter().map(|one| one.script.clone().into_around(one.is_needed)).collect()
    }

    /// Takes in what [`Self::arounds`] have said.
    pub async fn note_run(&self, ran: &Ran) -> Result<(), HeldBack> {
        let mut held = Ok(());
        for (index, one) in self.0.iter().enumerate() {
            let notes = one.own_notes(&ran.report.notes);
            // One that fails without a word is the last to have started.
            let next_has_started = self
                .0
                .get(index + 1)
                .is_some_and(|next| !next.own_notes(&ran.report.notes).is_empty());
            let has_failed = ran.report.is_held_back && !next_has_started && held.is_ok();
            held = held.and(one.note_keeping(&notes, has_failed));
            match ran.end {
                _ if held.is_err() => {}
                // sudo has run the command by its name, with no shell around it.
                Ok(_) if notes.is_empty() => {
                    one.saver.note_all_missed(one.id, |place| SavingObstacle::Sudo.at(place))
                }
                Err(_) if has_surely_ended(ran.end) => one.seal().await,
                _ => {}
            }
        }
        held
    }

    /// Keeps each in a round trip of its own.
    pub async fn keep(&self) -> Result<(), HeldBack> {
        for (index, one) in self.0.iter().enumerate() {
            if let Err(held) = one.keep().await {
                Self(self.0[..index].to_vec()).abandon().await;
                return Err(held);
            }
        }
        Ok(())
    }

    /// For a command that did not run after all.
    pub async fn abandon(&self) {
        for one in &self.0 {
            drop_checkpoint(&one.saver, one.id).await;
        }
    }

    pub async fn seal(&self) {
        for one in &self.0 {
            one.seal().await;
        }
    }

    /// A program that seals them, for a job of `runner` to run at its end. A job of the login's cannot
    /// seal what root has kept. All of that then stays, and its undo asks.
    pub fn sealing_text(&self, runner: RunAs) -> Option<String> {
        let own = self.0.iter().filter(|one| one.run_as == runner);
        let texts =
            own.map(|one| format!("( {} )", one.script.clone().set("moment", "after").into_text()));
        Some(texts.collect_vec().join("\n")).filter(|text| !text.is_empty())
    }
}

impl Checkpoint {
    /// Each program first names its checkpoint.
    fn own_notes(&self, notes: &[Section]) -> Vec<Section> {
        let heading = format!("saving for {}", self.saver.name_of(self.id));
        let groups = notes.chunk_by(|_, next| !next.label.starts_with("saving for "));
        groups.filter(|group| group[0].label == heading).flatten().cloned().collect()
    }

    async fn keep(&self) -> Result<(), HeldBack> {
        if self.holds_data {
            self.saver.access.call.say("Saving data first");
        }
        match self.saver.run_apart(self.script.clone().set("moment", "before"), self.run_as).await {
            Ok(output) => {
                self.note_keeping(&output.sections, output.exit != Some(0) && self.is_needed)
            }
            Err(_) => {
                self.saver.note_all_missed(self.id, |place| SavingObstacle::Sudo.at(place));
                self.note_keeping(&[], self.is_needed)
            }
        }
    }

    fn note_keeping(&self, sections: &[Section], has_failed: bool) -> Result<(), HeldBack> {
        self.saver.note(self.id, sections);
        let is_held = |section| matches!(SavingMark::parse(section), Some(SavingMark::Held));
        if has_failed || sections.iter().any(is_held) {
            return Err(self.saver.hold_back(self.id, None));
        }
        Ok(())
    }

    async fn seal(&self) {
        self.saver.seal_with(self.script.clone(), self.id, self.run_as).await;
    }
}
