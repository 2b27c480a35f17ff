//! What passes between the daemon and the window. The text in these messages comes from the agent
//! or a host, so the window escapes it when it draws.

use serde::{Deserialize, Serialize};
use ssh_mcp_classify::Class;
use ssh_mcp_protocol::status::Status;
use ssh_mcp_protocol::tools::jobs::JobState;

pub use crate::call::Unsaved;
use crate::support::secret::Secret;

/// Seconds since the epoch.
pub type Time = i64;

pub fn now() -> Time {
    jiff::Timestamp::now().as_second()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub id: u64,
    pub session: u64,
    pub asked_at: Time,
    pub client: String,
    pub directory: String,
    pub hosts: Vec<String>,
    /// One line, for lists and notifications.
    pub summary: String,
    pub kind: Kind,
    pub blocks: Vec<Block>,
    pub preview: Preview,
    pub protections: Protections,
    pub attendance: Attendance,
}

/// Whether anybody waits for the answer to a question.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Attendance {
    #[default]
    Awaited,
    /// Its agent was told to stop repeating it. A yes lets the agent repeat it once more.
    Parked,
    /// It is parked and its session has ended, so a yes would run nothing.
    Orphaned,
}

/// How a request could be taken back. Each is `None` where it has no bearing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Protections {
    pub undo: Option<Protection>,
    pub guard: Option<Protection>,
    pub stakes: Stakes,
    /// The paths that the person has added with `s`. `None` if there is no command to save them for.
    pub also_saved: Option<Vec<String>>,
}

/// What of a request can be put back, and what cannot. Each phrase continues "Saved: " or "Not saved: ".
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stakes {
    pub saved: Vec<String>,
    /// What lies beyond its places, the worst first.
    pub beyond: Vec<String>,
    pub unsaved: Vec<Unsaved>,
}

impl Stakes {
    pub fn not_saved(&self) -> Vec<String> {
        self.unsaved.iter().map(Unsaved::to_string).chain(self.beyond.iter().cloned()).collect()
    }

    /// What holds for the hosts of both.
    pub fn joined(mut self, other: Self) -> Self {
        fn add<Item: PartialEq>(list: &mut Vec<Item>, more: Vec<Item>) {
            for item in more {
                if !list.contains(&item) {
                    list.push(item);
                }
            }
        }
        add(&mut self.saved, other.saved);
        add(&mut self.beyond, other.beyond);
        add(&mut self.unsaved, other.unsaved);
        self
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Protection {
    pub is_on: bool,
    pub can_be_switched: bool,
    /// The person has chosen `is_on`.
    pub is_switched: bool,
    /// Why it would not cover all of the request, even if it is on.
    pub obstacle: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ProtectionKind {
    Undo,
    Guard,
}

impl Protection {
    pub fn is_in_force(&self) -> bool {
        self.is_on && self.obstacle.is_none()
    }
}

impl Protections {
    pub fn can_save_more(&self) -> bool {
        self.also_saved.is_some() && self.undo.as_ref().is_some_and(Protection::is_in_force)
    }

    /// `None` unless the person may switch it.
    pub fn switchable(&self, kind: ProtectionKind) -> Option<&Protection> {
        let protection = match kind {
            ProtectionKind::Undo => &self.undo,
            ProtectionKind::Guard => &self.guard,
        };
        protection.as_ref().filter(|protection| protection.can_be_switched)
    }

    pub fn switch(&mut self, kind: ProtectionKind) {
        let protection = match kind {
            ProtectionKind::Undo => &mut self.undo,
            ProtectionKind::Guard => &mut self.guard,
        };
        if let Some(protection) = protection.as_mut().filter(|one| one.can_be_switched) {
            protection.is_on = !protection.is_on;
            protection.is_switched = true;
        }
    }
}

impl Question {
    /// Whether it offered this reply. The daemon checks, and does not rely on the window.
    pub fn accepts(&self, reply: &Reply) -> bool {
        match (reply, self.attendance) {
            (Reply::No { .. }, _) => true,
            (Reply::RunNow, attendance) => attendance != Attendance::Awaited,
            (_, Attendance::Orphaned) => false,
            _ => self.kind.accepts(reply),
        }
    }

    /// Whether a plain yes can approve it, which is all that a phone can give.
    pub fn suits_phone(&self) -> bool {
        let Kind::Approval(approval) = &self.kind else { return false };
        approval.name_to_type.is_none() && approval.class != Class::Final
    }

    /// Names it in a link. Ids start anew with each daemon.
    pub fn key(&self) -> String {
        format!("{}-{}", self.asked_at, self.id)
    }

    /// Its own blocks and its preview's, in the order in which they are read.
    pub fn blocks_to_show(&self) -> impl Iterator<Item = &Block> {
        let is_previewed = |block: &Block| {
            block.role != Role::Main
                && self.preview.blocks.iter().any(|other| other.role == block.role)
        };
        let own = self.blocks.iter().filter(move |block| !is_previewed(block));
        let (details, main): (Vec<&Block>, Vec<&Block>) =
            own.partition(|block| block.role == Role::Detail);
        main.into_iter().chain(&self.preview.blocks).chain(details)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    Approval(Approval),
    /// A yes or no about something other than a call.
    Confirm,
    /// Whether agents may use a new host, and whether its risky changes are to wait.
    FirstUse,
    /// Something to type, masked.
    Secret,
    /// Something to do away from the keyboard, such as touching a security key.
    Notice,
}

impl Kind {
    fn accepts(&self, reply: &Reply) -> bool {
        match (self, reply) {
            (Self::Approval(approval), Reply::Yes) => approval.name_to_type.is_none(),
            (Self::Approval(approval), Reply::YesAnd(extra)) => {
                approval.name_to_type.is_none()
                    && approval.offers.iter().any(|(offered, _)| offered == extra)
            }
            (Self::Approval(approval), Reply::YesByName(typed)) => {
                approval.name_to_type.as_ref() == Some(typed)
            }
            (Self::Confirm | Self::FirstUse, Reply::Yes) => true,
            (Self::FirstUse, Reply::YesWithFewerQuestions) => true,
            (Self::Secret, Reply::Text(_)) => true,
            _ => false,
        }
    }

    /// Whether a program is kept waiting by it.
    pub fn is_prompt(&self) -> bool {
        matches!(self, Self::Secret | Self::Notice)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Approval {
    pub class: Class,
    pub privileged: bool,
    /// The account that `user` names, if all that is privileged runs as that one.
    pub other_user: Option<String>,
    pub container: Option<String>,
    pub reasons: Vec<String>,
    /// The agent's own account of the call.
    pub agent_note: Option<String>,
    pub last_ran: Option<Time>,
    /// It may need a sudo password that is not known. This is looked into only while a phone can answer.
    pub lacks_password: bool,
    /// What must be typed in place of `y`.
    pub name_to_type: Option<String>,
    /// What else the person may give along with a yes, spelled out.
    pub offers: Vec<(Extra, String)>,
}

/// A yes that also covers later calls.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Extra {
    Remember,
    Grant,
    WideGrant,
    /// These two cover only reads, or else one exact call.
    GrantForAnHour,
    GrantForEightHours,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Block {
    pub title: String,
    pub text: String,
    pub style: BlockStyle,
    pub role: Role,
    /// Values that are known to be secrets, and that the agent did not choose. A phone is not shown them.
    #[serde(skip)]
    pub secrets: Vec<Secret>,
}

/// Decides where a block stands in its request.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    Main,
    /// What happens to this file. A preview's block with the same role replaces the request's own.
    ChangeTo(String),
    /// The script at this path, which a preview replaces in the same way to put the worst first.
    Script(String),
    /// It comes last, after the preview.
    Detail,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BlockStyle {
    Plain,
    Code,
    Diff,
}

impl Block {
    pub fn plain(title: impl Into<String>, text: impl Into<String>) -> Self {
        let (title, text) = (title.into(), text.into());
        Self { title, text, style: BlockStyle::Plain, role: Role::Main, secrets: Vec::new() }
    }

    pub fn code(title: impl Into<String>, text: impl Into<String>) -> Self {
        Self { style: BlockStyle::Code, ..Self::plain(title, text) }
    }

    pub fn diff(title: impl Into<String>, text: impl Into<String>) -> Self {
        Self { style: BlockStyle::Diff, ..Self::plain(title, text) }
    }

    /// The same block for the step of a plan that has this index.
    pub fn of_step(self, index: usize) -> Self {
        let role = match self.role {
            Role::ChangeTo(path) => Role::ChangeTo(format!("{index} {path}")),
            Role::Script(path) => Role::Script(format!("{index} {path}")),
            role => role,
        };
        Self { title: format!("Step {}: {}", index + 1, self.title), role, ..self }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Preview {
    pub loading: bool,
    pub blocks: Vec<Block>,
    /// Part of it is closed to the login; `p` fetches it with sudo.
    pub needs_root: bool,
    /// What the host has said about saving, if it was asked.
    pub stakes: Option<Stakes>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(Debug))]
pub enum Reply {
    Yes,
    YesAnd(Extra),
    /// A yes to a new host, on which risky changes are then not to wait.
    YesWithFewerQuestions,
    No {
        message: Option<String>,
    },
    /// The answer to a prompt for a secret.
    Text(String),
    /// A yes to a request that has a name to type, with what the person typed.
    YesByName(String),
    /// Plans a parked request afresh. It then comes back as a new question, and runs after a yes to that.
    RunNow,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(Debug))]
pub enum FromWindow {
    Reply {
        question: u64,
        reply: Reply,
    },
    /// Brings a waiting question to the front. `None` puts the chosen one back.
    Choose {
        question: Option<u64>,
    },
    PreviewAsRoot {
        question: u64,
    },
    Switch {
        question: u64,
        kind: ProtectionKind,
    },
    Save {
        question: u64,
        path: String,
    },
    Revoke {
        grant: u64,
    },
    Forget {
        answer: u64,
    },
    SetPaused(bool),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ToWindow {
    /// Another window is attached; this one must go.
    Occupied,
    /// The question to answer next.
    Front(Option<Box<Question>>),
    Overview(Box<Overview>),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    pub status: Status,
    /// Every question that waits, in the order of the queue.
    pub questions: Vec<QuestionView>,
    /// Newest first.
    pub activity: Vec<Activity>,
    pub jobs: Vec<JobView>,
    pub grants: Vec<GrantView>,
    pub answers: Vec<AnswerView>,
    pub is_paused: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct QuestionView {
    pub id: u64,
    pub asked_at: Time,
    pub hosts: Vec<String>,
    pub summary: String,
    pub agent_note: Option<String>,
    pub attendance: Attendance,
}

/// A remembered answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AnswerView {
    pub id: u64,
    pub host: String,
    pub covers: String,
    pub uses: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobView {
    pub host: String,
    pub container: Option<String>,
    pub id: String,
    pub command: String,
    pub started_at: Time,
    pub seen_at: Time,
    pub state: JobState,
    pub exit_code: Option<i32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    pub id: u64,
    /// The id that its lines in the audit log share.
    pub call: String,
    pub started_at: Time,
    pub client: String,
    pub tool: String,
    pub host: String,
    pub summary: String,
    pub class: Option<Class>,
    pub count: Option<(u64, u64)>,
    /// What is known of it besides its summary, as labels and texts.
    pub details: Vec<(String, String)>,
    /// It is set if the call can be undone.
    pub change_id: Option<String>,
    /// `None` while the call is under way.
    pub ending: Option<Ending>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    pub outcome: String,
    pub good: bool,
    pub milliseconds: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GrantView {
    pub id: u64,
    pub client: String,
    pub host: String,
    pub covers: String,
    pub until: Time,
}
