//! Why a call did not pass the gate, in words for the agent. None names a setting that would lift it.

use crate::audit::{CallRecord, DecidedBy, Decision};
use crate::report::Report;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("⛔ BLOCKED: {reason} Nothing ran.")]
    Blocked {
        /// Which of the plan's commands is at fault.
        command: Option<usize>,
        reason: String,
    },
    #[error("⛔ BLOCKED: the person denied this call, and nothing ran. {}", advice(.0.as_deref()))]
    Denied(Option<String>),
    #[error(
        "Approval pending: nothing ran; repeat this call unchanged. It stays in the person's window for 10 minutes."
    )]
    Pending,
    #[error(
        "Approval pending: nothing ran, and no approval window is open. Have the person run `sshmcpd` in a terminal, then repeat this call."
    )]
    NoWindow,
    #[error(
        "Approval pending: nothing ran. The person has approved, but so late that the client might cut the command short. Repeat this call unchanged to start it."
    )]
    ApprovedLate,
    #[error(
        "Approval pending: nothing ran, and nobody is there to answer. The request is now parked for 24 hours, and the person can run it when they return. Stop repeating it: do other work, or stop and say what is waiting. ssh_wait with \"request\": \"{0}\" waits for their decision."
    )]
    Parked(String),
    #[error(
        "Error: nothing ran, and nobody is there to answer. The request cannot be parked, since {0}. Stop repeating it, and tell the person what is left to do."
    )]
    NotParked(&'static str),
    #[error(
        "Error: the person has already run this call while it was parked, so it was not run again. ssh_history, or ssh_wait with its `request`, says how that went. Repeat it only if it must run a second time."
    )]
    RanWhileParked,
    #[error(
        "Error: nobody answered in time, which is not a denial. Nothing ran; repeat this call to ask again."
    )]
    Expired,
    #[error("Error: the request was withdrawn, and nothing ran.")]
    Withdrawn,
    #[error(
        "Error: this request is too large to show, so the person was not asked and nothing ran. Split it."
    )]
    TooLarge,
    #[error("⛔ BLOCKED: the person denied this same call a moment ago, so they were not asked again and nothing ran. {}", advice(.0.as_deref()))]
    DeniedBefore(Option<String>),
    #[error(
        "Error: the person has paused all sessions, and nothing ran. Tell them that you are waiting, and repeat this call once they have resumed."
    )]
    Paused,
    #[error("Error: {0}. The call would fail, so the person was not asked and nothing ran.")]
    Doomed(String),
    #[error(
        "Error: this call could not be written to the audit log ({0}), so it did not run. Have the person make room; `ssh-mcp status` names the folder."
    )]
    NotLogged(String),
    #[error("Error: {0}. Nothing ran.")]
    Failed(String),
}

fn advice(message: Option<&str>) -> String {
    match message {
        Some(message) => format!("They say: {message}"),
        None => "Ask them how to go on; do not try another way.".to_owned(),
    }
}

impl Refusal {
    pub fn report(&self) -> Report {
        Report::new(self.to_string()).error_if(true)
    }

    /// Whether the request stays in the window.
    pub(super) fn leaves_it_open(&self) -> bool {
        matches!(self, Self::Pending | Self::NoWindow | Self::Parked(_) | Self::NotParked(_))
    }

    /// Records the decision, and who made it.
    pub fn put_on(&self, record: &CallRecord) {
        let (decision, by) = self.decision();
        record.set_decision(decision, by);
    }

    pub(super) fn decision(&self) -> (Decision, DecidedBy) {
        match self {
            Self::Blocked { .. } => (Decision::Refused, DecidedBy::Policy),
            Self::Denied(_) => (Decision::Denied, DecidedBy::Person),
            Self::Pending | Self::NoWindow => (Decision::Pending, DecidedBy::Nobody),
            Self::Parked(_) => (Decision::Parked, DecidedBy::Nobody),
            Self::NotParked(_) => (Decision::Pending, DecidedBy::Nobody),
            Self::ApprovedLate => (Decision::Pending, DecidedBy::Daemon),
            Self::Expired => (Decision::Expired, DecidedBy::Nobody),
            Self::Withdrawn => (Decision::Withdrawn, DecidedBy::Caller),
            Self::Paused => (Decision::Refused, DecidedBy::Person),
            Self::TooLarge
            | Self::NotLogged(_)
            | Self::Failed(_)
            | Self::DeniedBefore(_)
            | Self::RanWhileParked
            | Self::Doomed(_) => (Decision::Refused, DecidedBy::Daemon),
        }
    }
}

/// The report of a call that has ended with this error, which may be a refusal.
pub fn failure(error: &anyhow::Error) -> Report {
    match error.downcast_ref::<Refusal>() {
        Some(refusal) => refusal.report(),
        None => Report::error(format_args!("{error:#}")),
    }
}
