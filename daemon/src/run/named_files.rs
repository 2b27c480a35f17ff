//! Learning the secrets in the files that a step's commands name. A command may print one without
//! what shows it to be a secret, as `cut -d= -f2 .env` does.

use std::time::Duration;

use itertools::Itertools;
use ssh_mcp_classify::{Class, OpenedFile, fold, is_virtual};
use ssh_mcp_host::reading;

use super::outcome::{Outcome, StepError};
use crate::inspect::{HostAccess, ReadScript};
use crate::plan::{RunAs, Step};
use crate::ssh::Process;
use crate::support::threads::off_thread_if_large;

const MOST_FILES: usize = 100;
const SMALL_BYTES: usize = 64 << 10;
const TIME_LIMIT: Duration = Duration::from_secs(10);

pub struct NamedFiles {
    access: HostAccess,
    files: Vec<OpenedFile>,
    runs_as_root: bool,
    is_privileged: bool,
    is_change: bool,
}

impl NamedFiles {
    /// `None` if there is nothing to learn, as for a program.
    pub fn of(access: &HostAccess, step: &Step) -> Option<Self> {
        // A login that forwards the agent must not be made again once its step has ended.
        if !access.mask.detects() || matches!(step, Step::Exec(exec) if exec.lends_agent) {
            return None;
        }
        let verdicts = || step.commands().iter().map(|command| &command.verdict);
        let named = verdicts().flat_map(|verdict| &verdict.files_shown);
        let real = named.filter(|file| !is_virtual(&file.path));
        let files = real.unique().take(MOST_FILES).cloned().collect_vec();
        (!files.is_empty()).then(|| Self {
            access: access.clone(),
            files,
            runs_as_root: step.runs_commands_as_root(),
            is_privileged: verdicts().any(|verdict| verdict.privileged()),
            is_change: verdicts().any(|verdict| verdict.class() > Class::Read),
        })
    }

    /// They are read while the step runs, which takes no further round trip. They are read afterwards
    /// if the step may have written them, or if root needs a handshake.
    pub async fn learn_beside(
        self,
        running: impl Future<Output = Result<Outcome, StepError>>,
        is_guarded: bool,
    ) -> Result<Outcome, StepError> {
        let (seen, outcome) = tokio::join!(self.learn_early(), running);
        // Until the guard has judged a change, sudo and new logins may be broken.
        if is_guarded || !outcome.as_ref().is_ok_and(may_have_printed) {
            return outcome;
        }
        let has_unread = seen != Some(Seen::All);
        if self.is_privileged && has_unread && self.may_have_root_shell().await {
            self.learn(RunAs::Root).await;
        } else if self.is_change || (self.runs_as_root && has_unread) {
            self.learn(RunAs::Login).await;
        }
        outcome
    }

    async fn may_have_root_shell(&self) -> bool {
        match self.access.connection().await {
            Ok(connection) => connection.may_have_root_shell().await,
            Err(_) => false,
        }
    }

    async fn learn_early(&self) -> Option<Seen> {
        if self.is_privileged && !self.is_change {
            let script = self.script();
            let starting = async {
                self.access.connection().await.ok()?.start_through_free_sudo(&script).await
            };
            if let Some(seen) = self.learn_from(starting).await {
                return Some(seen);
            }
        }
        // Taking a shell of the login would end the root shell that the call keeps.
        if self.runs_as_root { None } else { self.learn(RunAs::Login).await }
    }

    async fn learn(&self, run_as: RunAs) -> Option<Seen> {
        self.learn_from(async { self.access.start(&self.script(), run_as).await.ok() }).await
    }

    fn script(&self) -> ReadScript {
        let mut script =
            ReadScript::new(reading::SMALL_FILES).set("most", SMALL_BYTES).set("left", MOST_FILES);
        for OpenedFile { path, glob } in &self.files {
            script = script.record(vec![("path", path.clone()), ("is_glob", glob.to_string())]);
        }
        script
    }

    /// `None` if the host did not answer. That is no failure of the step, whose output is then
    /// masked by what it shows itself.
    async fn learn_from(&self, starting: impl Future<Output = Option<Process>>) -> Option<Seen> {
        let reading = async { starting.await?.output(2 * MOST_FILES * SMALL_BYTES).await.ok() };
        let output = tokio::time::timeout(TIME_LIMIT, Box::pin(reading)).await.ok()??;
        if output.exit != Some(0) && output.sections.is_empty() {
            return None;
        }
        let seen = if output.find("closed").is_some() { Seen::NotAll } else { Seen::All };
        let mask = self.access.mask.clone();
        off_thread_if_large(output.bytes(), move || {
            let sections = output.sections.iter().filter(|section| section.kind() != "closed");
            let files =
                sections.tuples().map(|(path, content)| (fold(&path.text()), content.text()));
            mask.learn(files);
        })
        .await;
        Some(seen)
    }
}

#[derive(PartialEq)]
enum Seen {
    All,
    /// The reader was not allowed to open some file.
    NotAll,
}

fn may_have_printed(outcome: &Outcome) -> bool {
    match outcome {
        Outcome::Exec(exec) => {
            let mut results = exec.runs.iter().filter_map(|run| run.ran.as_ref());
            exec.job.is_some() || results.any(|ran| ran.stdout.total + ran.stderr.total > 0)
        }
        Outcome::JobStarted(_) | Outcome::Terminal(..) => true,
        _ => false,
    }
}
