//! What a session has done and learned through one profile.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::{Terminal, TerminalState};

const MAX_SCRIPT_BYTES: usize = 4 << 20;
const MAX_TEXTS: usize = 16;
const MAX_TEXT_BYTES: usize = 128 << 10;
const MAX_CREATED_FILES: usize = 5000;

#[derive(Default)]
pub struct Memory {
    pub commands: u64,
    pub transfers: u64,
    /// Files that it wrote, by path, so that running one is judged by its content.
    pub scripts: Arc<BTreeMap<String, String>>,
    /// The text files that it read or wrote last, newest first, by path. An edit starts from these.
    texts: VecDeque<(String, Arc<[u8]>)>,
    /// The next byte of each job's output, by job id.
    pub cursors: HashMap<String, u64>,
    /// What a write found at a path, where that was worse than its plan had assumed.
    pub path_states: HashMap<String, PathState>,
    /// The places at which a call was held back because they could not be saved.
    pub unsaved: Vec<Unsaved>,
    /// Why a download to a local path turned out to need the person.
    pub download_concerns: HashMap<PathBuf, String>,
    /// The SHA-256 of each file that it created as an unprivileged login, by real path.
    pub created: BTreeMap<String, String>,
    /// Those of them that may hold a copy or a dump of something else.
    pub copies: HashSet<String>,
    /// The ids of the unprivileged jobs that it started.
    pub own_jobs: HashSet<String>,
    /// For each job that a timeout made: the token that kills it, and the one that tells of its end.
    pub adopted_jobs: HashMap<String, (CancellationToken, CancellationToken)>,
    pub shells: HashMap<String, ShellState>,
    pub terminals: HashMap<String, Arc<Terminal>>,
    /// When it last started a command that was no read.
    pub last_change: Option<Instant>,
}

/// The directory and variables that a named shell carries from call to call.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ShellState {
    pub cwd: Option<String>,
    pub env: BTreeMap<String, String>,
}

/// What is at the path that a write lands on, as far as the gate cares.
#[derive(Clone, Debug, PartialEq, Hash)]
pub struct PathState {
    /// The path with its links resolved.
    pub real: String,
    /// Something is there that cannot be saved before it is replaced.
    pub is_lossy: bool,
}

/// A place that cannot be saved, or not all of it.
#[derive(Clone, Debug, PartialEq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Unsaved {
    pub place: String,
    pub is_partly_saved: bool,
    /// What is left out may well be files that the command destroys.
    pub is_a_loss: bool,
    /// A clause.
    pub reason: String,
}

impl std::fmt::Display for Unsaved {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let part = if self.is_partly_saved { "part of " } else { "" };
        write!(out, "{part}{} ({})", self.place, self.reason)
    }
}

impl Memory {
    pub fn terminal(&self, id: &str) -> anyhow::Result<Arc<Terminal>> {
        self.terminals
            .get(id)
            .cloned()
            .with_context(|| format!("this session has no terminal {id:?} on this host"))
    }

    /// The last screens of those that have ended are dropped now.
    pub fn add_terminal(&mut self, terminal: Arc<Terminal>) {
        self.terminals.retain(|_, other| *other.state.borrow() == TerminalState::Running);
        self.terminals.insert(terminal.id.clone(), terminal);
    }

    /// Past the limit, a file counts as anyone else's.
    pub fn remember_created(&mut self, real_path: String, sum: String) {
        if self.created.len() < MAX_CREATED_FILES {
            self.created.insert(real_path, sum);
        }
    }

    /// For when something that they may back up has changed, so that they may be all that is left.
    pub fn forget_copies(&mut self, except: &[String]) {
        for path in self.copies.extract_if(|path| !except.contains(path)) {
            self.created.remove(&path);
        }
    }

    pub fn remember_text(&mut self, path: &str, content: &[u8]) {
        self.take_text(path);
        if content.len() <= MAX_TEXT_BYTES && !content.contains(&0) {
            self.texts.push_front((path.to_owned(), content.into()));
            self.texts.truncate(MAX_TEXTS);
        }
    }

    /// It may be out of date, so it serves for one try only.
    pub fn take_text(&mut self, path: &str) -> Option<Arc<[u8]>> {
        let index = self.texts.iter().position(|(known, _)| known == path)?;
        Some(self.texts.remove(index)?.1)
    }

    pub fn script_bytes(&self) -> usize {
        self.scripts.values().map(String::len).sum()
    }

    pub fn remember_script(&mut self, path: String, content: String) {
        while self.script_bytes() > MAX_SCRIPT_BYTES {
            Arc::make_mut(&mut self.scripts).pop_first();
        }
        Arc::make_mut(&mut self.scripts).insert(path, content);
    }

    /// Forgets the script at `root`, or all those below it.
    pub fn forget_scripts(&mut self, root: &str) {
        Arc::make_mut(&mut self.scripts).retain(|path, _| !Path::new(path).starts_with(root));
    }
}
