//! What is done so that a plan can be taken back: saving its files, and guarding the login.

use ssh_mcp_classify::{Class, NamedAsset};

use super::{LoginGuard, Plan, Promise, Saving, Step};
use crate::inbox::messages::{Protection, Protections, Unsaved};

#[derive(Clone, Default, Hash)]
pub struct Safeguards {
    pub saving: Saving,
    pub promise: Promise,
    /// The absolute paths and the assets that the caller or the person wants saved around each changing command.
    pub also_saved: Vec<String>,
    /// Those of the profile.
    pub databases: Vec<NamedAsset>,
    /// The places that are known beforehand not to be saved.
    pub unsaved: Vec<Unsaved>,
    /// sudo allows its commands by name, so none of our scripts can run as root beside them.
    pub lacks_root_shell: bool,
    /// It is set if the plan changes something that the login depends on.
    pub login: Option<LoginGuard>,
    /// Its answer is not masked.
    pub reveals: bool,
    /// What only the person can allow, such as moving a secret, each as a clause.
    pub must_ask: Vec<String>,
}

impl Safeguards {
    /// Takes over what the window showed when the person said yes.
    pub fn adopt(&mut self, shown: &Protections) {
        if let Some(undo) = &shown.undo {
            if undo.is_switched && self.saving != Saving::Ruled {
                self.saving = if undo.is_on { Saving::On } else { Saving::Off };
            }
            if undo.is_in_force() {
                self.promise = Promise::Shown;
                self.unsaved = shown.stakes.unsaved.clone();
            }
        }
        if let (Some(guard), Some(login)) = (&shown.guard, &mut self.login)
            && guard.is_switched
        {
            login.is_on = guard.is_on;
        }
    }
}

impl Plan {
    /// What the window says about taking it back, before the host has been asked for room.
    pub fn protections(&self) -> Protections {
        let Safeguards { saving, lacks_root_shell, login, .. } = &self.safeguards;
        let stakes = self.safeguards.stakes(&self.steps);
        let has_places = !self.safeguards.groups_of_places(&self.steps).is_empty();
        let is_undo = self.steps.iter().any(|step| matches!(step, Step::Undo(_)));
        let has_command = self.steps.iter().any(|step| {
            !matches!(step, Step::Terminal(_))
                && step.commands().iter().any(|one| one.verdict.class() > Class::Read)
        });
        let obstacle = match saving {
            Saving::Ruled if !is_undo => Some("nothing is saved on this host"),
            _ if *lacks_root_shell => Some("sudo allows only the command itself"),
            _ => None,
        };
        let undo = Protection {
            is_on: *saving == Saving::On || !(has_places || has_command),
            can_be_switched: has_places && *saving != Saving::Ruled,
            is_switched: false,
            obstacle: obstacle.map(str::to_owned),
        };
        Protections {
            undo: (self.class() > Class::Read).then_some(undo),
            stakes,
            also_saved: has_command.then(Vec::new),
            guard: login.as_ref().map(|login| Protection {
                is_on: login.is_on,
                can_be_switched: login.obstacle.is_none(),
                is_switched: false,
                obstacle: login.obstacle.map(str::to_owned),
            }),
        }
    }
}
