//! What came of a step, for its tool to turn into a report.

use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use async_trait::async_trait;
use ssh_mcp_protocol::status::TunnelStatus;
use ssh_mcp_protocol::tools::files::{Delivery, Method, Placement, Validation};
use ssh_mcp_protocol::tools::jobs::Job;
use ssh_mcp_protocol::tools::undo::UndonePath;

use crate::call::{Terminal, Waited};
use crate::inspect::Reader;
use crate::masking::Mask;
use crate::plan::ClassifiedCommand;
use crate::report::{Report, State};
pub use crate::ssh::{Halt, HostError, Ran};

/// The tools of a call, as the loop that runs its plan sees them.
#[async_trait]
pub trait Reporter: Send + Sync {
    fn tool_name(&self, step: usize) -> &'static str;
    async fn report_step(&self, step: usize, outcome: Outcome) -> anyhow::Result<Report>;
    fn report_sequence(&self, outcome: SequenceOutcome) -> Report;
}

#[derive(Default)]
pub struct SequenceOutcome {
    /// One for each step that was begun.
    pub reports: Vec<Report>,
    /// Why the next step was not, although the last one was done.
    pub stopped_by: Option<String>,
    pub rollback: Option<Rollback>,
}

impl SequenceOutcome {
    /// How many steps are done.
    pub fn done(&self) -> usize {
        self.reports.iter().take_while(|report| report.state == State::Done).count()
    }
}

pub struct Rollback {
    pub restored: Restored,
    /// The id of the change that holds what it replaced or removed.
    pub kept_as: Option<String>,
    /// The arguments of `ssh_undo` for what it left.
    pub call_for_rest: Option<String>,
    /// What the steps changed beyond their saved files.
    pub not_undone: Vec<String>,
}

pub enum StepError {
    /// The path that this names was not as planned, and nothing was changed. A new plan will know better.
    Stale(String),
    Failed(anyhow::Error),
}

impl<Cause: Into<anyhow::Error>> From<Cause> for StepError {
    fn from(cause: Cause) -> Self {
        Self::Failed(cause.into())
    }
}

pub enum Outcome {
    /// The tool may now run its queries, as the user that its step named.
    Read(Reader),
    Exec(ExecOutcome),
    JobStarted(StartedJob),
    JobSignalled(SignalOutcome),
    Files(FilesOutcome),
    /// Files that were written on the host, and how each of those was put in place.
    Written(FilesOutcome, Vec<Placement>),
    Tunnels(TunnelsOutcome),
    Undone(UndoOutcome),
    /// The tool may go on to wait for the screen.
    Terminal(Arc<Terminal>, Reader),
    /// A dry run, which is answered alike for every tool.
    Answered(Report),
}

impl Outcome {
    pub fn into_reader(self) -> anyhow::Result<Reader> {
        match self {
            Self::Read(reader) => Ok(reader),
            other => Err(other.unexpected()),
        }
    }

    /// For a tool that is handed the outcome of a kind of step that it never plans.
    pub fn unexpected(&self) -> anyhow::Error {
        anyhow!("internal error: the call ran, but its outcome does not fit its tool")
    }
}

pub struct ExecOutcome {
    /// One for each command of the step.
    pub runs: Vec<CommandRun>,
    /// Why the first command that has no result could not be started.
    pub error: Option<HostError>,
    pub timeout: Duration,
    /// The job that the last command goes on as, or why it has none although it runs on.
    pub job: Option<anyhow::Result<String>>,
    /// For a command that was repeated.
    pub waited: Option<Waited>,
    pub mask: Mask,
}

pub struct CommandRun {
    pub command: ClassifiedCommand,
    pub is_confined: bool,
    /// `None` if it never started.
    pub ran: Option<Ran>,
    /// What the login itself has to do with the result.
    pub login_note: Option<&'static str>,
}

pub struct StartedJob {
    pub id: String,
    pub pid: u32,
    /// The host's logind ends a user's processes when their last connection closes.
    pub may_die_at_logout: bool,
}

pub enum SignalOutcome {
    /// The job is as it was a moment after the signal.
    Sent(Job),
    /// The job was not running, so nothing was sent.
    NotRunning(Job),
    NoAnswer(Halt),
}

pub enum UndoOutcome {
    Restored(Restored),
    Purged { purged: usize, left: usize },
}

/// What came of an undo's paths. A path counts as undone only if it was seen to be as before.
#[derive(Default)]
pub struct Restored {
    /// The first of each.
    pub undone: Vec<UndonePath>,
    pub left: Vec<UndonePath>,
    pub undone_count: usize,
    pub left_count: usize,
    /// Each asset, whether it is back or left.
    pub assets: Vec<UndonePath>,
    /// The reloads and restarts that were run again.
    pub repeated: Vec<String>,
    /// What else the caller should know.
    pub remarks: Vec<String>,
    /// The person's yes would put back some of what is left.
    pub can_be_asked: bool,
    /// Why the rest of the change was not tried.
    pub error: Option<anyhow::Error>,
    /// The size of the last file that was put back, and how that was done.
    pub last_file: Option<(u64, Method)>,
}

impl Restored {
    pub fn is_empty(&self) -> bool {
        self.undone_count + self.left_count + self.assets.len() == 0 && self.error.is_none()
    }

    pub fn is_whole(&self) -> bool {
        self.error.is_none() && self.left_count == 0 && self.assets.iter().all(|one| one.undone)
    }
}

pub struct FilesOutcome {
    pub deliveries: Vec<Delivery>,
    pub validation: Option<Validation>,
}

pub struct TunnelsOutcome {
    pub change: TunnelChange,
    /// The session's tunnels through this profile, after the change.
    pub open: Vec<TunnelStatus>,
}

pub enum TunnelChange {
    Opened { local_port: u16 },
    Closed { count: usize },
    None,
}

pub(super) fn failed_delivery(path: &str, reason: impl ToString) -> Delivery {
    Delivery { path: path.to_owned(), reason: Some(reason.to_string()), ..Delivery::default() }
}

pub(super) fn add_note(delivery: &mut Delivery, note: impl ToString) {
    let note = note.to_string();
    delivery.reason = Some(match delivery.reason.take() {
        Some(earlier) => format!("{earlier}; {note}"),
        None => note,
    });
}
