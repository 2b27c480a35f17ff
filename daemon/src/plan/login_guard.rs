//! What a plan changes of the things that a login depends on, and how that is guarded.

use ssh_mcp_classify::{LoginArea, LoginWork};

use super::{Content, RunAs, Step};

#[derive(Clone, Hash)]
pub struct LoginGuard {
    pub work: LoginWork,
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

    /// Whether the caller has switched off a guard that would have watched the call, or refused it.
    pub fn was_dropped(&self) -> bool {
        !self.is_on && (self.obstacle.is_none() || self.work.reboots)
    }

    pub fn guards_any(&self, areas: &[LoginArea]) -> bool {
        self.work.areas().iter().any(|area| areas.contains(area))
    }
}

/// Adds what the steps do to `work`, in their order.
pub fn login_changes(steps: &[Step], mut work: LoginWork) -> LoginWork {
    for step in steps {
        match step {
            Step::Write(write) => {
                for file in &write.files {
                    for path in [&file.path, &file.real_path()] {
                        match file.content {
                            Content::Local(_) => work.add_tree(path),
                            _ => work.add_file(path),
                        }
                    }
                }
            }
            Step::Undo(undo) if !undo.purges => {
                undo.outline.login_paths.iter().for_each(|path| work.add_file(path));
                work.widen();
            }
            _ => {}
        }
        for command in step.commands() {
            work.add_verdict(&command.verdict, &command.real_paths);
        }
    }
    work
}
