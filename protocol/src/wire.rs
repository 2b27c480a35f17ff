//! Messages on the tool socket. None of them approves anything.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::paths;

/// Raised whenever a message after [`Hello`] changes shape on either socket, or a tool gains an
/// argument that an older daemon must not ignore.
pub const WIRE: u32 = 3;

/// The first frame each way. Its shape never changes, so any version can stop any other.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hello {
    pub wire: u32,
    pub version: String,
    /// Asks the daemon to finish its running calls and exit.
    pub stop: bool,
}

impl Hello {
    pub fn ours() -> Self {
        Self { wire: WIRE, version: crate::VERSION.to_owned(), stop: false }
    }
}

pub const DESKTOP_VARIABLES: [&str; 6] =
    ["DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "TMUX", "TMUX_PANE"];

/// The variable that says who reads a session's answers.
pub const AUDIENCE_VARIABLE: &str = "SSH_MCP_AUDIENCE";

/// Who reads a session's answers. It decides their form, and whether secrets are masked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum Audience {
    Program,
    #[default]
    Model,
}

impl Audience {
    /// The one that this process's environment names, if it names any.
    pub fn from_environment() -> io::Result<Option<Self>> {
        let value = std::env::var_os(AUDIENCE_VARIABLE).unwrap_or_default();
        match value.to_string_lossy().trim() {
            "" => Ok(None),
            name => name.parse().map(Some).map_err(|_| {
                io::Error::other(format!(
                    "{AUDIENCE_VARIABLE} is {name:?}; it must be `model` or `program`, or left out"
                ))
            }),
        }
    }
}

/// What a shim brings along from its client.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SessionInfo {
    pub client: String,
    pub audience: Audience,
    pub directory: PathBuf,
    pub agent_socket: Option<PathBuf>,
    pub profiles_file: Option<PathBuf>,
    /// The client's `PATH`, for proxy commands.
    pub search_path: String,
    /// The variables that locate the person's display or tmux.
    pub desktop: Vec<(String, String)>,
    /// The caller has no deadline, so a call waits for as long as its request lives.
    pub patient: bool,
    /// The names of the `new` markers that this client sent to an earlier daemon, which took their
    /// values with it.
    pub lost_secrets: BTreeSet<String>,
}

impl SessionInfo {
    /// For a client that gives up on a call after some time.
    pub fn of_this_process(client: String, audience: Audience) -> Self {
        Self {
            client,
            audience,
            directory: std::env::current_dir().unwrap_or_default(),
            agent_socket: paths::from_environment("SSH_AUTH_SOCK"),
            profiles_file: paths::from_environment("SSH_PROFILES_FILE"),
            search_path: std::env::var("PATH").unwrap_or_default(),
            desktop: desktop_of_this_process(),
            patient: false,
            lost_secrets: BTreeSet::new(),
        }
    }
}

pub fn desktop_of_this_process() -> Vec<(String, String)> {
    let with_value = |name: &str| Some((name.to_owned(), std::env::var(name).ok()?));
    // A client that is told to pass on a variable which it lacks passes it empty.
    DESKTOP_VARIABLES
        .into_iter()
        .filter_map(with_value)
        .filter(|(_, value)| !value.is_empty())
        .collect()
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum ToDaemon {
    /// Precedes the first tool call.
    Open(SessionInfo),
    Call {
        id: u64,
        request: Request,
    },
    Cancel {
        id: u64,
    },
    /// The client has stopped asking about this task, so a yes must no longer start it.
    Leave {
        id: u64,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// `arguments` is JSON.
    Tool {
        name: String,
        arguments: String,
    },
    /// Like [`Hello`], it and its answer never change, so any version can ask any other if it is idle.
    Status,
    /// What the gate makes of a command on a host. Runs nothing of it.
    Check {
        profile: String,
        command: String,
    },
    /// The session's profiles as JSON, with no secret.
    Profiles,
    /// Removes the remembered answers with these ids, and lists the rest as JSON.
    Answers {
        forget: Vec<u64>,
    },
    /// Like `Tool`, for a client that can wait for the result as an MCP task.
    Task {
        name: String,
        arguments: String,
    },
    Phone(PhoneRequest),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum PhoneRequest {
    /// It is answered twice: with a link that works for so long, and with what came of that.
    Pair {
        seconds: u64,
    },
    List,
    Remove {
        name: String,
    },
}

impl Request {
    /// The name of each `[[secret:new:NAME]]` in a tool's arguments.
    pub fn new_secrets(&self) -> Vec<String> {
        const LONGEST_NAME: usize = 80;
        let Self::Tool { arguments, .. } = self else { return Vec::new() };
        let rests = arguments.split("[[secret:new:").skip(1);
        let names = rests.filter_map(|rest| Some(rest.split_once("]]")?.0));
        names.filter(|name| name.len() <= LONGEST_NAME).map(str::to_owned).collect()
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ToShim {
    Progress { id: u64, progress: Progress },
    Answer { id: u64, answer: Answer },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub message: String,
    /// Work done and work in all, where it can be counted.
    pub count: Option<(u64, u64)>,
    /// It may take longer than a client waits for a call.
    pub is_lasting: bool,
}

/// A result. Clients show either the text or the fields, so each is complete alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub text: String,
    /// JSON.
    pub fields: Option<String>,
    pub is_error: bool,
}

impl Answer {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), fields: None, is_error: false }
    }

    pub fn error(reason: impl std::fmt::Display) -> Self {
        Self { is_error: true, ..Self::new(format!("Error: {reason}")) }
    }

    pub fn with_fields(self, fields: &impl Serialize) -> Self {
        Self { fields: serde_json::to_string(fields).ok(), ..self }
    }

    pub fn bytes(&self) -> usize {
        self.text.len() + self.fields.as_ref().map_or(0, String::len)
    }
}
