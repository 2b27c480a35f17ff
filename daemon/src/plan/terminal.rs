//! Driving a program on a terminal.

use std::hash::{Hash, Hasher};

use ssh_mcp_classify::Class;

use super::{ClassifiedCommand, Description, ExecOptions, Risk, RunAs};
use crate::inbox::messages::Block;
use crate::support::wording::count;

/// These only ask questions, and no answer starts another program.
const DIALOGUES: [&str; 8] = [
    "passwd",
    "gpasswd",
    "smbpasswd",
    "htpasswd",
    "adduser",
    "chfn",
    "chsh",
    "mysql_secure_installation",
];

#[derive(Clone, Hash)]
pub enum TerminalStep {
    Open {
        command: Box<ClassifiedCommand>,
        options: ExecOptions,
    },
    Send {
        id: String,
        program: String,
        keys: String,
        run_as: RunAs,
        screen: ShownScreen,
    },
    /// Keys for a dialogue, which the consent to its start covers.
    Answer {
        id: String,
        keys: String,
    },
    Read {
        id: String,
    },
    Close {
        id: String,
    },
}

/// A screen may change every second, so it is no part of what is approved.
#[derive(Clone)]
pub struct ShownScreen(pub String);

impl Hash for ShownScreen {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl ClassifiedCommand {
    pub fn is_dialogue(&self) -> bool {
        let program = self.verdict.simple.iter().flatten().next().map_or("", String::as_str);
        let name = program.strip_prefix("/usr/bin/").or(program.strip_prefix("/usr/sbin/"));
        DIALOGUES.contains(&name.unwrap_or(program))
    }
}

impl TerminalStep {
    /// Keys may be a password, so they are in no summary and no log.
    pub(super) fn describe(&self) -> Description {
        let (summary, risk) = match self {
            Self::Open { command, options } if command.is_dialogue() => {
                let reason = "lets the agent answer all that the program asks";
                let risk = Risk::new(Class::Change, options.run_as, reason);
                (String::new(), Some(Risk { is_risky: true, ..risk }))
            }
            Self::Answer { id, .. } => (format!("an answer in terminal {id}"), None),
            Self::Open { options, .. } => (
                String::new(),
                Some(Risk::new(Class::Change, options.run_as, "stays open on a terminal")),
            ),
            Self::Send { id, program, keys, run_as, .. } => (
                format!(
                    "{} to {program} in terminal {id}",
                    count(keys.chars().count() as u64, "key")
                ),
                Some(Risk::new(
                    Class::Opaque,
                    *run_as,
                    format!("types into {program}, which nobody can judge"),
                )),
            ),
            Self::Read { id } => (format!("the screen of terminal {id}"), None),
            Self::Close { id } => (format!("close terminal {id}"), None),
        };
        Description { summary, risks: Vec::from_iter(risk), must_ask: None }
    }

    pub(super) fn blocks(&self) -> Vec<Block> {
        let Self::Send { keys, screen, .. } = self else { return Vec::new() };
        vec![Block::code("Screen", &screen.0), Block::code("Keys", keys.replace('\r', "⏎\n"))]
    }
}
