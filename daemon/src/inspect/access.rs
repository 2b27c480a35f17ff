//! One host, as one call sees it.

use std::path::PathBuf;
use std::sync::Arc;

use super::Reader;
use super::reader::Look;
use crate::audit::{CallRecord, Ending};
use crate::call::{Call, Memory};
use crate::config::profiles::{Approval, Policy, Profile};
use crate::inbox::Inbox;
use crate::masking::Mask;
use crate::plan::{Plan, PlanKind, RemoteFile, RunAs};
use crate::ssh::{
    CallConnection, Facts, Halt, Host, HostError, KeptRootShell, Output, Process, Script,
    ScriptKind,
};

/// It can run anything, so tools never get one. They get a [`Reader`], which keeps it private.
#[derive(Clone)]
pub struct HostAccess {
    pub profile: Arc<Profile>,
    pub call: Call,
    /// A step must pass each of these.
    pub policies: Arc<[Policy]>,
    /// False until the person has agreed to a host that no profiles file names, and to ignore its
    /// profile's unknown keys.
    pub may_log_in: bool,
    /// The level for an ordinary login whose profile names none.
    pub usual_level: Approval,
    /// For `ssh_copy`, the means to read files on other hosts, whose own gates have allowed that.
    pub copy_sources: Arc<[(RemoteFile, Reader)]>,
    /// Local files that hold our settings and credentials.
    pub own_files: Arc<[PathBuf]>,
    pub mask: Mask,
    pub root_shell: KeptRootShell,
    pub host: Arc<Host>,
    pub record: Arc<CallRecord>,
    pub inbox: Arc<Inbox>,
}

impl HostAccess {
    pub fn reader(&self, run_as: RunAs) -> Reader {
        Reader { access: self.clone(), run_as, earlier: Arc::default(), look: Look::Quick }
    }

    /// Whether scripts on the host are fetched, to be judged by what they hold.
    pub fn judges_scripts(&self) -> bool {
        let mut levels =
            self.policies.iter().map(|policy| policy.approval.unwrap_or(self.usual_level));
        levels.any(|level| matches!(level, Approval::Risky | Approval::Changes))
    }

    /// Puts a plan on record.
    pub async fn record_plan(&self, plan: &Plan) {
        let commands = plan.commands().map(|command| command.text.clone()).collect();
        let summary = &plan.description.summary;
        self.record.set_plan(summary, commands, plan.class(), plan.privileged()).await;
        if plan.kind != PlanKind::Call {
            self.record.set_steps(plan.step_lines()).await;
        }
        let options = plan.steps[0].exec_options().filter(|_| plan.kind == PlanKind::Call);
        let cwd = options.and_then(|options| options.cwd.clone());
        let input = options.and_then(|options| options.stdin.clone());
        if cwd.is_some() || input.is_some() || plan.agent_note.is_some() {
            self.record.set_circumstances(cwd, input, plan.agent_note.as_deref()).await;
        }
    }

    /// The same access, for work that must finish once it has begun.
    pub fn uncancellable(&self) -> Self {
        Self { call: self.call.uncancellable(), ..self.clone() }
    }

    /// Logs in if there is no connection.
    pub async fn connection(&self) -> Result<CallConnection, HostError> {
        if !self.may_log_in {
            return Err(HostError::Other("the person has not yet agreed to this host".into()));
        }
        let connection = self.host.connection(&self.profile, &self.call).await?;
        if let Some(container) = connection.facts().ok().and_then(|facts| facts.container.as_ref())
        {
            self.record.set_mounts(container.digest_of_mounts());
        }
        Ok(connection.with_root_shell(&self.root_shell))
    }

    /// A host with no POSIX shell is [`HostError::Limited`].
    pub async fn facts(&self) -> Result<Arc<Facts>, HostError> {
        let connection = self.connection().await?;
        connection.facts().cloned().inspect_err(|_| connection.doubt_device())
    }

    /// Like [`Self::facts`], with `None` for a host with no POSIX shell.
    pub async fn facts_if_posix(&self) -> Result<Option<Arc<Facts>>, HostError> {
        Ok(self.connection().await?.facts().ok().cloned())
    }

    /// Whether sudo or doas may need no password here.
    pub async fn needs_confining(&self) -> Result<bool, HostError> {
        self.connection().await?.needs_confining().await
    }

    /// Starts a script, logging in again once if the link was lost before it could start.
    pub async fn start<Kind: ScriptKind>(
        &self,
        script: &Script<Kind>,
        run_as: RunAs,
    ) -> Result<Process, HostError> {
        match self.connection().await?.start(script, run_as).await {
            Err(HostError::LinkLost) => self.connection().await?.start(script, run_as).await,
            started => started,
        }
    }

    /// Runs a script to its end. After a lost link, a read is tried once more.
    pub async fn run<Kind: ScriptKind>(
        &self,
        script: &Script<Kind>,
        run_as: RunAs,
    ) -> anyhow::Result<Output> {
        let mut output = self.start(script, run_as).await?.output(script.max_output_bytes).await;
        if Kind::IS_READ && matches!(output, Err(Halt::LinkLost)) {
            output = self.start(script, run_as).await?.output(script.max_output_bytes).await;
        }
        Ok(output.inspect_err(|halt| self.record_halt(*halt))?)
    }

    /// Puts on record that work on the host did not reach its end.
    pub fn record_halt(&self, halt: Halt) {
        self.record.set_interruption(match halt {
            Halt::StillRunning => Ending::Running,
            Halt::TimedOut { .. } => Ending::TimedOut,
            Halt::Cancelled { .. } => Ending::Cancelled,
            Halt::ShellEnded | Halt::LinkLost => Ending::Unknown,
        });
    }

    pub fn memory<T>(&self, use_it: impl FnOnce(&mut Memory) -> T) -> T {
        self.call.session.memory(&self.profile.place(), use_it)
    }

    /// Tells the client and the window how far the call is.
    pub fn progress(&self, message: String, done: u64, total: u64) {
        self.record.set_progress(done, total);
        self.call.say_count(message, Some((done, total)));
    }
}

impl Reader {
    /// Whether sudo is known to want a password for every command.
    pub async fn sudo_always_asks(&self) -> Result<bool, HostError> {
        self.access.connection().await?.sudo_always_asks().await
    }
}
