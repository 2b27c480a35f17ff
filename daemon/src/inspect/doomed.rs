//! Finding out that a step is bound to fail, so that nobody is asked about it.
//!
//! It looks as the login, and what it cannot see counts as fine.

use anyhow::{Context, bail, ensure};
use ssh_mcp_host::reading;

use super::files::{Moment, Occupant, Original, Unreadable, look_at, original};
use super::{Elevator, ReadScript, Reader};
use crate::plan::{Content, FileWrite, Plan, Step};
use crate::ssh::NO_WAY_TO_ROOT;
use crate::support::threads::off_thread;

impl Reader {
    /// The error is the one that running the plan would end in.
    pub async fn check_can_work(&self, plan: &Plan) -> anyhow::Result<()> {
        let Some(facts) = self.facts_if_posix().await? else { return Ok(()) };
        let needs_root = plan.steps.iter().any(Step::runs_commands_as_root)
            || plan.description.risks.iter().any(|risk| risk.privileged);
        ensure!(!needs_root || facts.elevator != Elevator::None, NO_WAY_TO_ROOT);
        let mut written: Vec<String> = Vec::new();
        for step in &plan.steps {
            if let Step::Write(write) = step {
                for file in &write.files {
                    let path = file.real_path();
                    if !written
                        .iter()
                        .any(|earlier| path.starts_with(earlier) || earlier.starts_with(&path))
                    {
                        self.check_can_write(file).await?;
                    }
                    written.push(path);
                }
            } else if let Some(cwd) = step.exec_options().and_then(|options| options.cwd.as_ref())
                && written.is_empty()
            {
                self.check_can_enter(cwd).await?;
            }
            // What a command leaves behind for the later steps is not known.
            if !step.commands().is_empty() {
                break;
            }
        }
        Ok(())
    }

    async fn check_can_enter(&self, directory: &str) -> anyhow::Result<()> {
        let script = ReadScript::new(reading::CAN_ENTER);
        let output = self.query(&script.set("path", directory)).await?;
        let fault = output.find("unreadable").and_then(|section| section.word::<Unreadable>(0));
        ensure!(
            fault.is_none_or(|fault| fault == Unreadable::Closed),
            "there is no directory {directory}, so nothing ran"
        );
        Ok(())
    }

    async fn check_can_write(&self, file: &FileWrite) -> anyhow::Result<()> {
        let path = &file.path;
        if file.content.is_edit() {
            return match original(self, file, Moment::Now).await? {
                Original::Content { bytes, .. } => {
                    let content = file.content.clone();
                    let edited = off_thread(move || content.applied_to(&bytes)).await;
                    edited.map(drop).with_context(|| format!("{path} is unchanged"))
                }
                Original::Missing if matches!(file.content, Content::Append(_)) => Ok(()),
                Original::Closed if file.options.run_as.is_root() => Ok(()),
                Original::Changing => Ok(()),
                other => Err(other.into_error(path)),
            };
        }
        let is_tree = file.content.tree().is_some();
        match look_at(self, path, file.options.run_as).await?.occupant {
            Occupant::File { .. } | Occupant::Directory if !file.options.overwrite => {
                bail!("{path} exists, and overwrite is false")
            }
            Occupant::Directory if !is_tree => {
                bail!("{path} is a directory; give the file's full path")
            }
            Occupant::File { .. } if is_tree => {
                bail!("{path} is a file, which a directory does not replace")
            }
            _ => Ok(()),
        }
    }
}
