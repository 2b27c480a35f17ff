//! One host over time: it logs in when a call needs it, and disconnects when idle.

use std::collections::BTreeSet;
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use parking_lot::Mutex;
use ssh_mcp_protocol::status::{HostState, HostStatus};
use tokio::sync::{MutexGuard, OwnedMutexGuard, OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, sleep, timeout};

use super::backoff::{Backoff, CredentialsVersion};
use super::facts::Facts;
use super::link::Link;
use super::pool::Pool;
use super::write_locks::WriteLocks;
use super::{CallConnection, Connection};
use crate::call::Call;
use crate::config::profiles::{Login, Profile};
use crate::inbox::Inbox;
use crate::ssh::error::HostError;
use crate::ssh::login::launch::{Launcher, Retry};
use crate::ssh::login::new_keys::Trust;

/// A call waits this long for a login. The login itself continues after the call gives up.
const LOGIN_WAIT: Duration = Duration::from_secs(45);
/// A connection that has been idle for this long keeps only one spare shell.
const SHRINK_TIME: Duration = Duration::from_secs(30);
/// No connection is closed as idle sooner than this, whatever the setting.
const SHORTEST_IDLE_TIME: Duration = Duration::from_millis(250);
/// For this long, a trial login does not send a password again that has just been refused.
const PASSWORD_PAUSE: Duration = Duration::from_secs(60);
/// For all sessions together. Each takes one of the ten sessions that sshd allows by default.
const MAX_TERMINALS: usize = 3;

/// A login that any number of calls can wait for. Once finished, it holds the outcome.
type SharedLogin = Shared<BoxFuture<'static, Result<Arc<Connection>, HostError>>>;

pub struct Host {
    address: String,
    launcher: Arc<Launcher>,
    inbox: Arc<Inbox>,
    idle_time: Duration,
    state: Mutex<State>,
    terminal_places: Arc<Semaphore>,
    /// Shared with the other logins to the same address.
    pub(super) write_locks: Arc<WriteLocks>,
}

#[derive(Default)]
struct State {
    /// The names of the profiles through which calls have reached this host.
    profiles: BTreeSet<String>,
    /// The latest login, which owns the current connection if it succeeded.
    login: Option<SharedLogin>,
    /// Connections that take no new calls, and end with the last call or tunnel that uses them.
    closing: Vec<Weak<Connection>>,
    backoff: Option<Backoff>,
    /// When a trial login with a password was last refused, and with what words.
    password_refusal: Option<(Instant, HostError)>,
}

impl State {
    /// The connection that the latest login made, unless it has ended since.
    fn connection(&self) -> Option<&Arc<Connection>> {
        match self.login.as_ref()?.peek()? {
            Ok(connection) if !connection.pool.link.is_gone() => Some(connection),
            _ => None,
        }
    }

    /// The connection for a new call. One that is of no more use is released instead.
    fn connection_for_call(&mut self) -> Option<Arc<Connection>> {
        let connection = self.connection()?.clone();
        if connection.pool.link.has_lost_socket()
            || connection.pool.has_lost_container()
            || connection.may_run_nothing()
            || connection.key_trust() == Trust::Declined
        {
            self.release();
            return None;
        }
        Some(connection)
    }

    fn pending_login(&self) -> Option<&SharedLogin> {
        self.login.as_ref().filter(|login| login.peek().is_none())
    }

    fn is_connected_or_connecting(&self) -> bool {
        self.connection().is_some() || self.pending_login().is_some()
    }

    /// Forgets the latest login, so that the next call makes a new one.
    fn release(&mut self) {
        if let Some(connection) = self.connection() {
            self.closing.push(Arc::downgrade(connection));
        }
        self.login = None;
        self.closing.retain(|connection| connection.strong_count() > 0);
    }
}

impl Host {
    pub(super) fn new(
        login: &Login,
        launcher: Arc<Launcher>,
        inbox: Arc<Inbox>,
        idle_time: Duration,
        write_locks: Arc<WriteLocks>,
    ) -> Arc<Self> {
        Arc::new(Self {
            address: login.to_string(),
            launcher,
            inbox,
            idle_time,
            state: Mutex::default(),
            terminal_places: Arc::new(Semaphore::new(MAX_TERMINALS)),
            write_locks,
        })
    }

    /// A host for one trial login, whose failure holds back no other login.
    pub fn for_trial(&self, login: &Login, inbox: Arc<Inbox>) -> Arc<Self> {
        let launcher = Arc::new(self.launcher.without_history(inbox.clone()));
        Self::new(login, launcher, inbox, self.idle_time, Arc::default())
    }

    pub fn take_terminal_place(&self) -> Option<OwnedSemaphorePermit> {
        self.terminal_places.clone().try_acquire_owned().ok()
    }

    pub fn note_password_refusal(&self, refusal: HostError) {
        self.state.lock().password_refusal = Some((Instant::now(), refusal));
    }

    pub fn recent_password_refusal(&self) -> Option<HostError> {
        let (refused_at, refusal) = self.state.lock().password_refusal.clone()?;
        (refused_at.elapsed() < PASSWORD_PAUSE).then_some(refusal)
    }

    /// Whether the open connection's login took something that only the person could give.
    pub fn needed_person(&self) -> bool {
        let state = self.state.lock();
        let link = state.connection().map(|connection| &connection.pool.link);
        matches!(link, Some(Link::Ssh(master)) if master.needed_person)
    }

    /// The facts of the open connection, if there is one.
    pub fn known_facts(&self) -> Option<Arc<Facts>> {
        self.state.lock().connection()?.facts.clone()
    }

    pub(super) fn note_profile(&self, name: &str) {
        self.state.lock().profiles.insert(name.to_owned());
    }

    /// The connection for this call to use. It logs in first if there is none.
    pub async fn connection(
        self: &Arc<Self>,
        profile: &Profile,
        call: &Call,
    ) -> Result<CallConnection, HostError> {
        let existing = self.state.lock().connection_for_call();
        if let Some(connection) = existing {
            return Ok(CallConnection::new(connection, profile, call));
        }
        let login = timeout(LOGIN_WAIT, self.join_or_start_login(profile, call).boxed());
        match call.cancel.run_until_cancelled(login).await {
            Some(Ok(connection)) => Ok(CallConnection::new(connection?, profile, call)),
            Some(Err(_elapsed)) => Err(HostError::Other(format!(
                "the login to {} is not finished and may be waiting for the person in the \
                 sshmcpd window; nothing ran, repeat this call",
                self.address
            ))),
            None => Err(HostError::Cancelled),
        }
    }

    /// Parallel calls share one login.
    async fn join_or_start_login(
        self: &Arc<Self>,
        profile: &Profile,
        call: &Call,
    ) -> Result<Arc<Connection>, HostError> {
        let credentials = CredentialsVersion::of(profile).await;
        let login = {
            let mut state = self.state.lock();
            // Another call may have logged in while this one looked at the key file.
            if let Some(connection) = state.connection_for_call() {
                return Ok(connection);
            }
            match state.pending_login() {
                Some(login) => login.clone(),
                None => self.start_login(&mut state, profile, call, credentials)?,
            }
        };
        login.await
    }

    fn start_login(
        self: &Arc<Self>,
        state: &mut State,
        profile: &Profile,
        call: &Call,
        credentials: CredentialsVersion,
    ) -> Result<SharedLogin, HostError> {
        match &state.backoff {
            Some(backoff) if backoff.applies_to(credentials) => backoff.check()?,
            _ => state.backoff = None,
        }
        let task = tokio::spawn(self.clone().log_in(
            profile.login.clone(),
            call.uncancellable(),
            credentials,
        ));
        let outcome = async move {
            match task.await {
                Ok(outcome) => outcome,
                Err(panic) => Err(HostError::Other(panic.to_string())),
            }
        };
        let login = outcome.boxed().shared();
        // A shared future stores its outcome only when polled, and every caller may have left.
        tokio::spawn(login.clone().map(drop));
        state.login = Some(login.clone());
        Ok(login)
    }

    async fn log_in(
        self: Arc<Self>,
        login: Login,
        call: Call,
        credentials: CredentialsVersion,
    ) -> Result<Arc<Connection>, HostError> {
        let opened = Connection::open(self.launcher.clone(), login, &call).await;
        self.inbox.touch();
        let mut state = self.state.lock();
        let previous_backoff = state.backoff.take();
        match opened {
            Ok(connection) => {
                tracing::info!(host = ?self.address, "connected");
                let connection = Arc::new(connection);
                let pool = connection.pool.clone();
                tokio::spawn(self.clone().supervise(pool, Arc::downgrade(&connection)));
                Ok(connection)
            }
            Err(failure) => {
                let reason = failure.error.to_string();
                tracing::warn!(host = ?self.address, ?reason, "login failed");
                if failure.retry == Retry::AfterHostBackoff {
                    let error = failure.error.clone();
                    state.backoff = Some(Backoff::new(error, credentials, previous_backoff));
                }
                Err(failure.error)
            }
        }
    }

    /// Closes a connection that has gone unused, and forgets it once its link has ended.
    async fn supervise(self: Arc<Self>, pool: Arc<Pool>, connection: Weak<Connection>) {
        let mut unused_for = Duration::ZERO;
        loop {
            let until_idle = self.idle_time.saturating_sub(unused_for);
            tokio::select! {
                () = pool.link.wait_until_gone() => break,
                () = sleep(until_idle.clamp(SHORTEST_IDLE_TIME, SHRINK_TIME)) => {}
            }
            unused_for = pool.load().unused_for;
            if unused_for >= SHRINK_TIME {
                pool.shrink_to(1);
            }
            // One reference is this host's own. Any other belongs to a call or a tunnel.
            let is_in_use = connection.strong_count() > 1;
            if unused_for >= self.idle_time.max(SHORTEST_IDLE_TIME) && !is_in_use {
                pool.link.close();
            }
        }
        tracing::info!(host = ?self.address, "disconnected");
        let mut state = self.state.lock();
        // A newer login may have taken this one's place, and must be kept.
        if !state.is_connected_or_connecting() {
            state.login = None;
        }
        drop(state);
        self.inbox.touch();
    }

    /// Keeps other calls from writing these files until the guards are dropped.
    pub async fn lock_paths(&self, paths: Vec<String>) -> Vec<OwnedMutexGuard<()>> {
        self.write_locks.lock(&paths).await
    }

    /// Keeps other calls from making a guarded change until this is dropped.
    pub async fn lock_guarded_change(&self) -> MutexGuard<'_, ()> {
        self.write_locks.guarded_change.lock().await
    }

    /// Keeps other calls from undoing anything until this is dropped.
    pub async fn lock_undo(&self) -> MutexGuard<'_, ()> {
        self.write_locks.undo.lock().await
    }

    /// Releases the connection, which ends with the last call or tunnel that uses it.
    /// Returns false if none was open or being opened.
    pub fn close(&self) -> bool {
        let mut state = self.state.lock();
        let was_open = state.is_connected_or_connecting();
        state.release();
        drop(state);
        self.inbox.touch();
        was_open
    }

    /// Like [`Self::close`], but without waiting for calls and tunnels.
    pub(super) fn close_now(&self) {
        self.close();
        for connection in self.state.lock().closing.iter().filter_map(Weak::upgrade) {
            connection.pool.link.close();
        }
    }

    /// Whether calls or tunnels still use a connection that was released.
    pub fn is_closing(&self) -> bool {
        self.state.lock().closing.iter().any(|connection| connection.strong_count() > 0)
    }

    pub(super) fn was_refused_recently(&self) -> bool {
        self.state.lock().backoff.as_ref().is_some_and(Backoff::is_recent)
    }

    pub fn is_connected(&self) -> bool {
        self.state.lock().connection().is_some()
    }

    /// Whether it is connected, to a POSIX shell.
    pub fn has_shell(&self) -> bool {
        self.state.lock().connection().is_some_and(|connection| connection.facts.is_some())
    }

    /// `None` while there is neither a connection nor a login under way.
    pub fn status(&self) -> Option<HostStatus> {
        let state = self.state.lock();
        let connection = state.connection();
        let label = match connection {
            Some(connection) if connection.facts.is_some() => HostState::Ready,
            Some(_) => HostState::Limited,
            None if state.pending_login().is_some() => HostState::Connecting,
            None => return None,
        };
        let load = connection.map(|connection| connection.pool.load()).unwrap_or_default();
        Some(HostStatus {
            profiles: state.profiles.iter().cloned().collect(),
            address: self.address.clone(),
            state: label,
            busy_shells: load.busy,
            idle_shells: load.idle,
            session_limit: load.session_limit,
        })
    }
}
