//! A tool's only way to a host.

use std::sync::Arc;

use ssh_mcp_classify::Class;

use super::HostAccess;
use crate::call::{Call, Memory};
use crate::config::profiles::Approval;
use crate::masking::Mask;
use crate::plan::{RunAs, Step};
use crate::report::Limits;
use crate::ssh::{Facts, HostError, Output, Process, Script, ScriptKind};

pub struct Reading;

impl ScriptKind for Reading {
    const IS_READ: bool = true;
}

/// A script of ours that changes nothing and leaves nothing running.
pub type ReadScript = Script<Reading>;

/// Runs only [`ReadScript`]s.
///
/// Planning gets one that runs as the login. One that runs as root comes only from a read that the
/// gate has let through, or from a preview that the person asked for.
#[derive(Clone)]
pub struct Reader {
    pub(super) access: HostAccess,
    pub(super) run_as: RunAs,
    /// The steps of the same plan that will have run by the time that this one does.
    pub(super) earlier: Arc<[Step]>,
    pub(super) look: Look,
}

/// How much planning finds out about the host.
#[derive(Clone, Copy, PartialEq)]
pub enum Look {
    /// It assumes what the executor can check, and so saves a round trip.
    Quick,
    /// A write's path is resolved and must stay so, and the files that a command runs are hashed.
    Close,
}

impl Reader {
    pub async fn query(&self, script: &ReadScript) -> anyhow::Result<Output> {
        self.access.run(script, self.run_as).await
    }

    /// For a script whose output is too large to keep.
    pub async fn start(&self, script: &ReadScript) -> Result<Process, HostError> {
        self.access.start(script, self.run_as).await
    }

    /// Has the next query log in afresh, since this connection no longer answers.
    pub fn forget_connection(&self) {
        self.access.host.close();
    }

    pub fn limits(&self) -> Limits {
        Limits::of(&self.access.call.session)
    }

    pub fn mask(&self) -> &Mask {
        &self.access.mask
    }

    /// Logs in if need be. A host with no POSIX shell is [`HostError::Limited`].
    pub async fn facts(&self) -> Result<Arc<Facts>, HostError> {
        self.access.facts().await
    }

    /// Like [`Self::facts`], with `None` for a host with no POSIX shell.
    pub async fn facts_if_posix(&self) -> Result<Option<Arc<Facts>>, HostError> {
        self.access.facts_if_posix().await
    }

    pub fn run_as(&self) -> RunAs {
        self.run_as
    }

    /// For the parts of a root read that do not need root.
    pub fn as_login(&self) -> Self {
        self.access.reader(RunAs::Login)
    }

    /// Whether an earlier step of the sequence may change what is seen now, before this one runs.
    pub fn follows_a_change(&self) -> bool {
        self.earlier.iter().any(|step| match step {
            Step::Read(_) => false,
            Step::Exec(_) => step.commands().iter().any(|one| one.verdict.class() > Class::Read),
            _ => true,
        })
    }

    /// For planning the step of a sequence that follows these.
    pub fn after(&self, earlier: &[Step]) -> Self {
        // Once a step has run, a surprise about a later one's path cannot be planned again.
        Self { earlier: earlier.into(), ..self.looking_closely() }
    }

    /// For planning what the person will be shown.
    pub fn looking_closely(&self) -> Self {
        Self { look: Look::Close, ..self.clone() }
    }

    pub fn asks_before_a_loss(&self) -> bool {
        self.access.profile.policy.approval != Some(Approval::Never)
    }

    pub fn profile_name(&self) -> &str {
        &self.access.profile.name
    }

    pub fn call(&self) -> &Call {
        &self.access.call
    }

    pub fn memory<T>(&self, use_it: impl FnOnce(&mut Memory) -> T) -> T {
        self.access.memory(use_it)
    }
}
