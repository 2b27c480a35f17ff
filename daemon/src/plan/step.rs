//! The kinds of work that a tool call can do on a host.

use std::path::PathBuf;
use std::time::Duration;
use std::{fmt, slice};

use ssh_mcp_protocol::tools::undo::DryRun;

use super::{
    ClassifiedCommand, Exclude, ExecOptions, Plan, RunAs, TerminalStep, UndoStep, WriteStep,
};

pub const DEFAULT_EXEC_TIMEOUT: Duration = Duration::from_secs(30);
/// A plan waits for its slow steps. A read that takes long is more likely one that never ends.
pub const PLANNED_READ_TIMEOUT: Duration = Duration::from_secs(600);
pub const PLANNED_CHANGE_TIMEOUT: Duration = Duration::from_secs(12 * 3600);

/// What one tool call does on one host.
///
/// It never holds a job id, temporary name or clock reading that was made for this run, because a
/// repeated call must hash the same to find its approval.
#[derive(Clone, Hash)]
pub enum Step {
    Read(ReadStep),
    Exec(ExecStep),
    StartJob(StartJobStep),
    SignalJob(SignalJobStep),
    /// A write, an edit, a restore or an upload.
    Write(WriteStep),
    Download(DownloadStep),
    Tunnel(TunnelStep),
    Undo(UndoStep),
    Terminal(TerminalStep),
    DryRun(Box<DryRunStep>),
}

/// Looks at what a plan would hit, as the user that it would run as. Nothing of it runs.
#[derive(Clone, Hash)]
pub struct DryRunStep {
    pub plan: Plan,
    pub run_as: RunAs,
    pub finding: DryRun,
}

/// Reads files, logs, jobs or health. The tool is trusted to read only what it names here.
#[derive(Clone, Hash)]
pub struct ReadStep {
    pub subject: ReadSubject,
    pub run_as: RunAs,
    /// The files whose content it shows. Names, states and journals need no entry.
    pub opens: Vec<Opened>,
}

/// A file whose content a read shows, or a glob or directory of them.
#[derive(Clone, Hash)]
pub struct Opened {
    pub path: String,
    pub is_glob: bool,
    /// The links in a directory there are followed too.
    pub follows_links_inside: bool,
}

#[derive(Clone, Hash)]
pub enum ReadSubject {
    /// Words that continue "reads …", such as a list of paths.
    Named(String),
    /// A health check, and a phrase that says what its probes read.
    Probes { summary: String, reason: &'static str },
}

#[derive(Clone, Hash)]
pub struct ExecStep {
    pub commands: Vec<ClassifiedCommand>,
    pub options: ExecOptions,
    /// For each command.
    pub timeout: Duration,
    /// A command that outlives the timeout is not killed.
    pub goes_on_as_job: bool,
    pub stops_on_failure: bool,
    /// Its one command is a read, and is run again and again for this long, until it succeeds.
    pub repeats_for: Option<Duration>,
    /// It must then go on succeeding for this long.
    pub stable_for: Duration,
    /// The commands get the session's SSH agent, through a login of their own.
    pub lends_agent: bool,
    /// Why the person is asked whatever the policy.
    pub must_ask: Option<String>,
}

#[derive(Clone, Hash)]
pub struct StartJobStep {
    pub command: ClassifiedCommand,
    pub options: ExecOptions,
    /// Why the person is asked whatever the policy.
    pub must_ask: Option<String>,
}

#[derive(Clone, Hash)]
pub struct SignalJobStep {
    pub id: String,
    pub signal: Signal,
    pub run_as: RunAs,
    /// The job's state, process and command, as they were when the step was planned.
    pub job: String,
    /// This session started it, with no privilege.
    pub is_own: bool,
}

#[derive(Clone, Copy, Hash, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Signal {
    Term,
    Kill,
}

#[derive(Clone, Hash)]
pub struct DownloadStep {
    pub from: String,
    pub to: PathBuf,
    pub replaces: Existing,
    pub allows_directory: bool,
    pub exclude: Exclude,
    pub run_as: RunAs,
    pub verify: bool,
    pub timeout: Option<Duration>,
    /// Why the person is asked whatever the policy. With their yes, it may bring secrets and any name.
    pub must_ask: Option<String>,
}

/// What was at the local path when the download was planned.
#[derive(Clone, Copy, PartialEq, Hash)]
pub enum Existing {
    Nothing,
    /// A file that this session downloaded, and that nobody has changed since.
    OwnFile,
    File,
    Directory,
}

/// What a download brings.
#[derive(Clone, Copy, PartialEq)]
pub enum Incoming {
    File,
    Directory,
}

#[derive(Clone, Hash)]
pub enum TunnelStep {
    /// With no `local_port`, a free one is picked.
    Open {
        remote: Endpoint,
        local_port: Option<u16>,
        users: TunnelUsers,
    },
    /// Closes the session's tunnels through this profile that match all that is given.
    Close {
        remote: Option<Endpoint>,
        local_port: Option<u16>,
    },
    List,
}

/// Who on this machine may connect to a tunnel.
#[derive(Clone, Copy, PartialEq, Hash, strum::Display)]
pub enum TunnelUsers {
    #[strum(to_string = "Only the user who runs sshmcpd")]
    Own,
    #[strum(to_string = "Every local user")]
    All,
}

/// The far end of a tunnel, as the host sees it.
#[derive(Clone, Hash)]
pub struct Endpoint {
    pub host: String,
    pub port: u16,
}

impl Step {
    /// `what` continues "reads …".
    pub fn read(what: String, run_as: RunAs) -> Self {
        Self::read_files(what, run_as, Vec::new())
    }

    pub fn read_files(what: String, run_as: RunAs, opens: Vec<Opened>) -> Self {
        Self::Read(ReadStep { subject: ReadSubject::Named(what), run_as, opens })
    }

    /// All the shell text of the caller's that it runs.
    pub fn commands(&self) -> &[ClassifiedCommand] {
        match self {
            Self::Exec(step) => &step.commands,
            Self::StartJob(step) => slice::from_ref(&step.command),
            Self::Terminal(TerminalStep::Open { command, .. }) => slice::from_ref(command),
            Self::Write(WriteStep { validate: Some(validate), .. }) => {
                slice::from_ref(&validate.command)
            }
            _ => &[],
        }
    }

    /// How [`Self::commands`] run.
    pub fn exec_options(&self) -> Option<&ExecOptions> {
        match self {
            Self::Exec(step) => Some(&step.options),
            Self::StartJob(step) => Some(&step.options),
            Self::Terminal(TerminalStep::Open { options, .. }) => Some(options),
            Self::Write(WriteStep { validate: Some(validate), .. }) => Some(&validate.options),
            _ => None,
        }
    }

    pub fn runs_commands_as_root(&self) -> bool {
        self.exec_options().is_some_and(|options| options.run_as.is_root())
    }

    /// Whether any of its changes is made with more than the login's rights.
    pub fn changes_as_root(&self) -> bool {
        match self {
            Self::Write(write) if write.files.iter().any(|file| file.options.run_as.is_root()) => {
                true
            }
            Self::Undo(undo) => undo.changes.iter().any(|change| change.run_as.is_root()),
            _ => self.commands().iter().any(|command| command.verdict.privileged()),
        }
    }

    /// Roughly how many bytes must be gone through to describe or hash it.
    pub fn size(&self) -> usize {
        let of_commands: usize = self.commands().iter().map(ClassifiedCommand::size).sum();
        match self {
            Self::Write(step) => of_commands + step.size(),
            _ => of_commands,
        }
    }
}

impl ExecStep {
    /// With the default timeout, and nothing that forces a question.
    pub fn new(commands: Vec<ClassifiedCommand>, options: ExecOptions) -> Self {
        Self {
            commands,
            options,
            timeout: DEFAULT_EXEC_TIMEOUT,
            goes_on_as_job: false,
            stops_on_failure: false,
            repeats_for: None,
            stable_for: Duration::ZERO,
            lends_agent: false,
            must_ask: None,
        }
    }

    /// One command, classified by its text alone.
    pub fn of_text(text: &str, run_as: RunAs) -> Self {
        Self::new(
            vec![ClassifiedCommand::by_text(text, run_as)],
            ExecOptions { run_as, ..ExecOptions::default() },
        )
    }
}

impl DownloadStep {
    pub fn check_kind(&self, incoming: Incoming) -> anyhow::Result<()> {
        let to = self.to.display();
        match (self.replaces, incoming) {
            (_, Incoming::Directory) if !self.allows_directory => {
                anyhow::bail!("it is a directory, and recursive is false")
            }
            (Existing::Directory, Incoming::File) => {
                anyhow::bail!("{to} is a directory; give the full path of the file")
            }
            (Existing::File | Existing::OwnFile, Incoming::Directory) => {
                anyhow::bail!("{to} is a file, which a directory does not replace")
            }
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') {
            write!(out, "[{host}]:{port}")
        } else {
            write!(out, "{host}:{port}")
        }
    }
}
