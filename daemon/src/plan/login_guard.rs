//! What a plan changes of the things that a login depends on, and how that is guarded.

use itertools::Itertools;
use ssh_mcp_classify::{LoginArea, LoginChange};

use super::{RunAs, Step};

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

/// What the steps change of the things that a login depends on, in their order. Of each
/// area, only the last change is given.
pub fn login_changes(steps: &[Step], home: &str) -> Vec<LoginChange> {
    let mut changes = Vec::new();
    for step in steps {
        let paths: Vec<String> = match step {
            Step::Write(write) => write.files.iter().map(|file| file.real_path()).collect(),
            Step::Undo(undo) if !undo.purges => undo.outline.login_paths.clone(),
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
