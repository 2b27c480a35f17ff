//! Why work on a host did not start, or did not finish.

/// Why work did not start. None of the caller's commands ran.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum HostError {
    /// The host could not be reached.
    #[error("{0}")]
    NoRoute(String),
    /// The host refused the login, or its host key was not accepted.
    #[error("{0}")]
    Rejected(String),
    #[error(
        "this host has no POSIX shell, so only plain ssh_exec works on it, with its own commands, and this tool does not apply. If it is neither a device nor Windows, a forced command is in the way"
    )]
    Limited,
    #[error("the connection was lost before anything started")]
    LinkLost,
    #[error(
        "no shell on this host came free in time, and nothing ran while this call waited. Repeat it, and start long work with detach: true"
    )]
    Busy,
    #[error("cancelled before anything started")]
    Cancelled,
    #[error("{0}")]
    Sudo(String),
    #[error("{0}")]
    Other(String),
}

impl From<std::io::Error> for HostError {
    fn from(error: std::io::Error) -> Self {
        Self::Other(error.to_string())
    }
}

/// Why work that may have started ended without an exit status.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Halt {
    #[error("is still running")]
    StillRunning,
    #[error("timed out; {}", kill_outcome(*killed))]
    TimedOut { killed: bool },
    #[error("cancelled; {}", kill_outcome(*killed))]
    Cancelled { killed: bool },
    #[error("the shell on the host ended before it reported back, so the outcome is unknown")]
    ShellEnded,
    #[error(
        "the connection was lost, so the outcome is unknown; check the host before repeating this"
    )]
    LinkLost,
}

fn kill_outcome(killed: bool) -> &'static str {
    if killed {
        "its processes were killed"
    } else {
        "it could not be confirmed dead and may still be running"
    }
}
