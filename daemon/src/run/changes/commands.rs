//! The checkpoint around one command of the caller's.

use ssh_mcp_host::changing;

use super::{CheckpointId, HeldBack, Maker, Saver};
use crate::inspect::changes::{SavingMark, SavingObstacle, record_of, saved_as};
use crate::plan::{ClassifiedCommand, Need, RunAs};
use crate::run::ChangeScript;
use crate::ssh::{Around, Halt, Ran, Section};

#[derive(Clone)]
pub struct CommandCheckpoint {
    saver: Saver,
    id: CheckpointId,
    pub run_as: RunAs,
    script: ChangeScript,
    /// The command must not run without it.
    pub is_needed: bool,
}

/// Whether nothing of a command can still change its places.
pub fn has_surely_ended(end: Result<i32, Halt>) -> bool {
    matches!(end, Ok(_) | Err(Halt::Cancelled { killed: true } | Halt::TimedOut { killed: true }))
}

impl Saver {
    pub fn has_places(&self, command: &ClassifiedCommand) -> bool {
        !self.safeguards.places_of(command).is_empty()
    }

    /// `None` if there is nothing to save, or no way to. `runner` is whose shell starts the command.
    pub fn checkpoint_for(
        &self,
        command: &ClassifiedCommand,
        runner: RunAs,
    ) -> Option<CommandCheckpoint> {
        let places =
            Some(self.safeguards.places_of(command)).filter(|places| !places.is_empty())?;
        let run_as = if runner.is_root() { runner } else { saved_as(&places) };
        let id = self.begin(Maker::Command, run_as, places.clone())?;
        if self.safeguards.lacks_root_shell && command.verdict.privileged() {
            self.note_all_missed(id, |place| SavingObstacle::Sudo.at(place));
            return None;
        }
        let mut script = self.script_for(id).set("is_left_open", command.verdict.backgrounds);
        for (index, place) in places.iter().enumerate() {
            let needs = ("needs", self.need_of(place).to_string());
            script = script.record([record_of(index, place), vec![needs]].concat());
        }
        let is_needed = places.iter().any(|place| self.need_of(place) != Need::Nothing);
        Some(CommandCheckpoint { saver: self.clone(), id, run_as, script, is_needed })
    }

    fn script_for(&self, id: CheckpointId) -> ChangeScript {
        self.with_inputs(ChangeScript::new(changing::CHECKPOINT), Some(id))
            .set("is_left_open", false)
    }

    /// For a checkpoint whose own program was killed.
    pub async fn seal(&self, id: CheckpointId, run_as: RunAs) {
        if let Ok(output) = self.run_apart(self.script_for(id).set("moment", "after"), run_as).await
        {
            self.note(id, &output.sections);
        }
    }
}

impl CommandCheckpoint {
    /// For running it in the command's own round trip.
    pub fn around(&self) -> Around {
        self.script.clone().into_around(self.is_needed)
    }

    /// Takes in what [`Self::around`] has said.
    pub async fn note_run(&self, ran: &Ran) -> Result<(), HeldBack> {
        let notes = &ran.report.notes;
        self.note_keeping(notes, ran.report.is_held_back)?;
        match ran.end {
            // sudo has run the command by its name, with no shell around it.
            Ok(_) if notes.is_empty() => {
                self.saver.note_all_missed(self.id, |place| SavingObstacle::Sudo.at(place))
            }
            Err(_) if has_surely_ended(ran.end) => self.seal().await,
            _ => {}
        }
        Ok(())
    }

    /// Keeps the places in a round trip of its own.
    pub async fn keep(&self) -> Result<(), HeldBack> {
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

    pub async fn seal(&self) {
        if let Ok(output) =
            self.saver.run_apart(self.script.clone().set("moment", "after"), self.run_as).await
        {
            self.saver.note(self.id, &output.sections);
        }
    }

    /// A program that seals it, for a job to run at its end.
    pub fn sealing_text(&self) -> String {
        self.script.clone().set("moment", "after").into_text()
    }
}
