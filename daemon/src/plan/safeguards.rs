//! What is done so that a plan can be taken back: saving its files, and guarding the login.

use itertools::Itertools;
use ssh_mcp_classify::{Class, LoginArea, LoginChange};

use super::{ClassifiedCommand, Plan, RunAs, Step};
use crate::inbox::messages::{Protection, Protections};

#[derive(Clone, Default, Hash)]
pub struct Safeguards {
    pub saving: Saving,
    /// The window has said that it can be undone, so what cannot be saved must not run.
    pub is_promised: bool,
    /// sudo allows its commands by name, so none of our scripts can run as root beside them.
    pub lacks_root_shell: bool,
    /// It is set if the plan changes something that the login depends on.
    pub login: Option<LoginGuard>,
    /// Its answer is not masked.
    pub reveals: bool,
    /// What only the person can allow, such as moving a secret, each as a clause.
    pub must_ask: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Hash)]
pub enum Saving {
    /// The profile rules it out, or the host cannot do it.
    Ruled,
    #[default]
    Off,
    On,
}

#[derive(Clone, Hash)]
pub struct LoginGuard {
    pub changes: Vec<LoginChange>,
    /// Who saves the state and puts it back.
    pub run_as: RunAs,
    pub is_on: bool,
    /// Why there is no known way back.
    pub obstacle: Option<&'static str>,
    /// The label of the profile that proves the login, if it is not the call's own.
    pub proven_by: Option<String>,
}

impl LoginGuard {
    pub fn is_armed(&self) -> bool {
        self.is_on && self.obstacle.is_none()
    }

    pub fn areas(&self) -> impl Iterator<Item = LoginArea> {
        self.changes.iter().map(|change| change.area).unique()
    }
}

impl Safeguards {
    /// Takes over what the window showed when the person said yes.
    pub fn adopt(&mut self, shown: &Protections) {
        if let Some(undo) = &shown.undo {
            if undo.is_switched && self.saving != Saving::Ruled {
                self.saving = if undo.is_on { Saving::On } else { Saving::Off };
            }
            self.is_promised = undo.is_in_force();
        }
        if let (Some(guard), Some(login)) = (&shown.guard, &mut self.login)
            && guard.is_switched
        {
            login.is_on = guard.is_on;
        }
    }
}

/// What the steps change of the things that a login depends on, in their order. Of each
/// area, only the last change is given.
pub fn login_changes(steps: &[Step], home: &str) -> Vec<LoginChange> {
    let mut changes = Vec::new();
    for step in steps {
        let paths: Vec<String> = match step {
            Step::Write(write) => write.files.iter().map(|file| file.real_path()).collect(),
            Step::Undo(undo) if !undo.purges => undo.paths().map(|one| one.path.clone()).collect(),
            _ => Vec::new(),
        };
        let real_paths = step.commands().iter().flat_map(|command| &command.real_paths);
        let paths = paths.iter().chain(real_paths);
        changes.extend(paths.filter_map(|path| LoginChange::of_path(path, home)));
        for command in step.commands() {
            changes.extend(command.verdict.login_changes());
        }
    }
    changes.into_iter().rev().unique_by(|change| change.area).sorted().collect()
}

impl Step {
    /// Why saved files could not undo all of this step, as a clause.
    pub fn beyond_undo(&self) -> Option<String> {
        match self {
            Self::Exec(step) => step.commands.iter().find_map(|one| one.verdict.beyond_undo()),
            Self::StartJob(_) => Some("nothing is saved for a job".to_owned()),
            Self::Terminal(_) => Some("nothing is saved for a terminal".to_owned()),
            Self::SignalJob(_) => Some("it stops a job".to_owned()),
            Self::Download(_) => Some("files on this machine are not saved".to_owned()),
            Self::Undo(step) if step.purges => Some("it drops saved files".to_owned()),
            // A validate is taken for a check, unless it is known to do harm.
            Self::Write(step) => step
                .validate
                .as_ref()
                .filter(|validate| validate.command.verdict.risky())
                .map(|_| "what its validate changes is not saved".to_owned()),
            Self::Read(_) | Self::Tunnel(_) | Self::Undo(_) | Self::DryRun(_) => None,
        }
    }

    /// Whether it changes files that can be saved.
    fn changes_files(&self) -> bool {
        match self {
            Self::Exec(step) => step.commands.iter().any(ClassifiedCommand::has_paths_to_save),
            Self::Write(_) | Self::Undo(_) => true,
            _ => false,
        }
    }
}

impl Plan {
    /// What the window says about taking it back, before the host has been asked for room.
    pub fn protections(&self) -> Protections {
        let Safeguards { saving, lacks_root_shell, login, .. } = &self.safeguards;
        let steps = &self.steps;
        let mut obstacle = (1..).zip(steps).find_map(|(number, step)| {
            let reason = step.beyond_undo()?;
            Some(if steps.len() > 1 { format!("step {number}: {reason}") } else { reason })
        });
        if *saving == Saving::Ruled {
            obstacle = Some("nothing is saved on this host".to_owned());
        } else if *lacks_root_shell {
            obstacle = Some("sudo allows only the command itself, and no saving".to_owned());
        }
        let changes_files = steps.iter().any(Step::changes_files);
        let undo = Protection {
            is_on: *saving == Saving::On,
            can_be_switched: changes_files && *saving != Saving::Ruled,
            is_switched: false,
            obstacle,
        };
        let is_relevant = self.class() > Class::Read && (changes_files || undo.obstacle.is_some());
        Protections {
            undo: is_relevant.then_some(undo),
            guard: login.as_ref().map(|login| Protection {
                is_on: login.is_on,
                can_be_switched: login.obstacle.is_none(),
                is_switched: false,
                obstacle: login.obstacle.map(str::to_owned),
            }),
        }
    }
}
