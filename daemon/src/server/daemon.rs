//! What all sessions share.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use ssh_mcp_protocol::VERSION;
use ssh_mcp_protocol::paths::{MAX_SOCKET_DIRECTORY_BYTES, Paths};
use ssh_mcp_protocol::status::{FileInUse, Status};
use ssh_mcp_protocol::wire::SessionInfo;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::audit::CallRecord;
use crate::audit::log::{self, Log};
use crate::call::Session;
use crate::config::host_notes::HostNotes;
use crate::config::profiles::{ProfileSet, Profiles};
use crate::config::settings::Settings;
use crate::gate::Gate;
use crate::inbox::Inbox;
use crate::masking::Vault;
use crate::phone::Phones;
use crate::report::Report;
use crate::ssh::{Hosts, LogKey, NewKeys};
use crate::support::threads::off_thread;

pub struct Daemon {
    pub paths: Paths,
    pub inbox: Arc<Inbox>,
    pub gate: Gate,
    pub log: Arc<Log>,
    pub phones: Arc<Phones>,
    pub host_notes: Arc<HostNotes>,
    pub calls: TaskTracker,
    /// Cancelled to stop taking work.
    pub stopping: CancellationToken,
    /// Cancelled to end the work that is left.
    pub ending: CancellationToken,
    pub profile_files: Arc<Profiles>,
    /// The set whose policies the gate saw last.
    noticed: Mutex<Weak<ProfileSet>>,
    sessions: Mutex<BTreeMap<u64, Arc<Session>>>,
    last_session_id: AtomicU64,
}

impl Daemon {
    pub async fn new(paths: Paths, settings: Settings) -> std::io::Result<Self> {
        let inbox = Arc::<Inbox>::default();
        let log = Arc::new(Log::open(&paths));
        let new_keys = NewKeys::load(paths.state.join("host_keys.json"), key_logger(&log, &inbox));
        let hosts = Hosts::new(
            inbox.clone(),
            new_keys,
            control_directory(&paths, &settings),
            settings.idle_time,
        )
        .await?;
        let gate = Gate::new(inbox.clone(), hosts, Vault::new()?, &paths.state);
        let daemon = Self {
            phones: Phones::load(&paths.state, inbox.clone(), gate.vault.clone()),
            gate,
            host_notes: HostNotes::new(paths.notes()),
            log,
            profile_files: Arc::new(Profiles::new(
                paths.profiles(),
                settings.profiles_ttl,
                settings.demo_profile,
            )),
            calls: TaskTracker::new(),
            stopping: CancellationToken::new(),
            ending: CancellationToken::new(),
            noticed: Mutex::default(),
            sessions: Mutex::default(),
            last_session_id: AtomicU64::new(0),
            paths,
            inbox,
        };
        let nobody = SessionInfo::default();
        daemon.noticing(daemon.profile_files.seen_by(&nobody), &nobody).await;
        Ok(daemon)
    }

    /// The session's profiles, read again if their files have changed.
    pub async fn profiles(&self, session: &Arc<Session>) -> Arc<ProfileSet> {
        // Every call comes here, and waking another thread would be a large part of a short one.
        if let Some(set) = self.profile_files.if_current(&session.info) {
            return self.noticing(set, &session.info).await;
        }
        let files = self.profile_files.clone();
        let reader = session.clone();
        self.noticing(off_thread(move || files.seen_by(&reader.info)).await, &session.info).await
    }

    pub async fn reload_profiles(&self, session: &Arc<Session>) -> Arc<ProfileSet> {
        let files = self.profile_files.clone();
        let reader = session.clone();
        self.noticing(off_thread(move || files.reload(&reader.info)).await, &session.info).await
    }

    /// Shows the gate a set that it has not just seen, so that it remembers any new policies.
    async fn noticing(&self, set: Arc<ProfileSet>, session: &SessionInfo) -> Arc<ProfileSet> {
        let current = Arc::downgrade(&set);
        let previous = std::mem::replace(&mut *self.noticed.lock(), current.clone());
        if !previous.ptr_eq(&current) {
            self.gate.notice(&set).await;
            // A project's own file, which an agent may have written, has no say in it.
            if set.path == self.paths.profiles() {
                self.phones.notice(&set, session).await;
            }
        }
        set
    }

    /// The main profiles file, whichever one the sessions use.
    pub async fn main_profiles(&self) -> Arc<ProfileSet> {
        let files = self.profile_files.clone();
        off_thread(move || files.seen_by(&SessionInfo::default())).await
    }

    /// Follows the `phone` setting without waiting for a call.
    pub async fn recheck_phone(self: Arc<Self>) {
        self.phones.notice(&*self.main_profiles().await, &SessionInfo::default()).await;
    }

    pub fn open_session(&self, info: SessionInfo) -> Arc<Session> {
        let id = self.last_session_id.fetch_add(1, Ordering::Relaxed) + 1;
        let session = Arc::new(Session::new(id, info, self.ending.child_token()));
        self.sessions.lock().insert(id, session.clone());
        self.inbox.touch();
        session
    }

    pub fn session(&self, id: u64) -> Option<Arc<Session>> {
        self.sessions.lock().get(&id).cloned()
    }

    /// Cancels its calls, withdraws its requests, and ends its grants and tunnels.
    pub fn close_session(&self, session: &Session) {
        session.ended.cancel();
        session.tunnels.lock().clear();
        self.sessions.lock().remove(&session.id);
        self.inbox.end_session(session.id);
    }

    pub fn status(&self) -> Status {
        let profiles = self.profile_files.files().into_iter().map(|file| ("profiles", file));
        let sessions: Vec<Arc<Session>> = self.sessions.lock().values().cloned().collect();
        let others = [
            ("host notes", self.paths.notes()),
            ("audit log", log::current_file(&self.paths.state)),
            ("sockets", self.paths.sockets.clone()),
        ];
        let pause = self
            .inbox
            .is_paused()
            .then(|| "All sessions are PAUSED; P in the window resumes them".to_owned());
        Status {
            running: true,
            version: VERSION.to_owned(),
            pid: std::process::id(),
            window: self.inbox.is_attended(),
            sessions: sessions.iter().map(|session| session.status()).collect(),
            hosts: self.gate.hosts.statuses(),
            tunnels: sessions.iter().flat_map(|session| session.open_tunnels()).collect(),
            waiting: self.inbox.waiting(),
            open: self.inbox.open_ids(),
            warnings: [pause, self.log.warning(), self.gate.answers.fault()]
                .into_iter()
                .flatten()
                .chain(self.phones.warnings())
                .collect(),
            files: profiles
                .chain(others)
                .map(|(role, path)| FileInUse {
                    role: role.into(),
                    path: path.display().to_string(),
                })
                .collect(),
        }
    }
}

/// A host key gets a line of its own, because a login can outlast the call that began it.
fn key_logger(log: &Arc<Log>, inbox: &Arc<Inbox>) -> LogKey {
    let (log, inbox) = (log.clone(), inbox.clone());
    Box::new(move |call, text| {
        let record = CallRecord::begin(&log, &inbox, call, "host_key");
        record.set_summary(&text);
        Box::pin(async move { record.finish(&Report::new(text)).await })
    })
}

fn control_directory(paths: &Paths, settings: &Settings) -> PathBuf {
    match &settings.control_directory {
        Some(directory) if directory.as_os_str().len() <= MAX_SOCKET_DIRECTORY_BYTES => {
            return directory.clone();
        }
        Some(_) => {
            tracing::warn!("SSH_MCP_CONTROL_DIR is too long for a socket's path, and is not used")
        }
        None => {}
    }
    paths.sockets.clone()
}
