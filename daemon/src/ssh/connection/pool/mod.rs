//! The warm shells of one connection, kept within the host's session limit.
//!
//! Work never takes the last session, because cancelling a command needs a shell too.

mod opening;
mod session_limit;
mod shares;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::AsyncWriteExt;
use tokio::sync::{Mutex as AsyncMutex, Notify, RwLock, Semaphore};
use tokio::time::{Instant, sleep};

pub use self::opening::Slot;
use self::session_limit::SessionLimit;
use self::shares::{Shares, most_left_free};
use super::container::Container;
use super::link::Link;
use crate::call::Call;
use crate::ssh::error::HostError;
use crate::ssh::shell::{Shell, path_prelude};

/// The most channels that open at once, because dropbear drops those that arrive in a burst.
const MAX_OPENING: usize = 4;
const CHECK_INTERVAL: Duration = Duration::from_secs(4);

pub struct Pool {
    pub link: Link,
    extra_path: Vec<String>,
    container: OnceLock<Arc<Container>>,
    state: Mutex<State>,
    state_changed: Notify,
    /// Held by the caller who is served next. The lock is fair, so callers are served in order.
    queue: AsyncMutex<()>,
    /// Applies [`MAX_OPENING`] to [`Self::open_channel`], which does not use the queue.
    open_permits: Semaphore,
    /// Locked for reading while a channel opens, and for writing while a shell is ended.
    /// dropbear 2022.82 to 2024.85 crashes if the two overlap.
    opening_lock: Arc<RwLock<()>>,
}

#[derive(Default)]
struct State {
    idle: Vec<Shell>,
    /// The sessions that the host counts: opening, idle, busy and closing.
    slots: usize,
    /// The shells that are being opened in the background.
    opening: usize,
    busy: usize,
    /// The callers in the queue.
    waiting: usize,
    /// The callers that wait for their share, before they join the queue.
    waiting_for_share: usize,
    limit: SessionLimit,
    shares: Shares,
    failures_in_a_row: u32,
    /// The error that the next waiting caller receives instead of a shell.
    failure: Option<HostError>,
    last_used: Option<Instant>,
}

impl State {
    /// Takes an idle shell. Any that has ended or printed something meanwhile is discarded.
    fn pop_idle(&mut self) -> Option<Shell> {
        while let Some(mut shell) = self.idle.pop() {
            if shell.channel.is_quiet() {
                return Some(shell);
            }
        }
        None
    }

    fn has_room_for_work(&self) -> bool {
        self.busy < room_for_work(self.limit.most())
    }
}

#[derive(Default)]
pub struct Load {
    pub busy: usize,
    pub idle: usize,
    pub session_limit: Option<usize>,
    /// Zero while any work is running or waiting.
    pub unused_for: Duration,
}

/// Undoes a change to the pool's state when dropped, then wakes the callers who are waiting.
struct StateGuard {
    pool: Arc<Pool>,
    undo: fn(&mut State),
}

impl Drop for StateGuard {
    fn drop(&mut self) {
        (self.undo)(&mut self.pool.state.lock());
        self.pool.state_changed.notify_waiters();
    }
}

/// One call's part of its session's share.
struct Share {
    pool: Arc<Pool>,
    session: u64,
}

impl Drop for Share {
    fn drop(&mut self) {
        self.pool.state.lock().shares.remove(self.session);
        self.pool.state_changed.notify_waiters();
    }
}

/// A shell taken for work. Dropping the lease closes the shell.
pub struct Lease {
    pub shell: Shell,
    busy: StateGuard,
    /// A shell that is taken to cancel work counts towards no share.
    _share: Option<Share>,
}

impl Lease {
    /// Returns the shell to the pool. This is only for a shell of the login's whose work has
    /// ended, and has left no process behind.
    pub fn give_back(self) {
        self.busy.pool.add(self.shell);
    }

    /// Ends the shell at a moment when no channel is being opened, as dropbear needs.
    pub fn close_between_openings(self) {
        let pool = self.busy.pool.clone();
        let mut channel = self.shell.channel;
        tokio::spawn(async move {
            let _paused = pool.pause_opening().await;
            let _ = channel.stdin.shutdown().await;
            channel.wait_briefly_for_exit().await;
        });
    }
}

impl Pool {
    pub fn new(link: Link, extra_path: Vec<String>) -> Arc<Self> {
        let pool = Arc::new(Self {
            link,
            extra_path,
            container: OnceLock::new(),
            state: Mutex::new(State { last_used: Some(Instant::now()), ..State::default() }),
            state_changed: Notify::new(),
            queue: AsyncMutex::new(()),
            open_permits: Semaphore::new(MAX_OPENING),
            opening_lock: Arc::default(),
        });
        tokio::spawn(pool.clone().watch_link());
        pool
    }

    /// Has every shell from now on start in the container.
    pub fn enter(&self, container: Arc<Container>) {
        self.container.get_or_init(|| container);
    }

    pub fn container(&self) -> Option<&Arc<Container>> {
        self.container.get()
    }

    /// Whether its container may have been stopped or replaced, which ends the idle shells.
    pub fn has_lost_container(&self) -> bool {
        self.container().is_some()
            && self.state.lock().idle.iter_mut().any(|shell| !shell.channel.is_quiet())
    }

    /// The text that each new shell runs first.
    pub fn prelude(&self) -> String {
        match self.container() {
            Some(_) => ssh_mcp_host::shell::ENTER_CONTAINER.text.to_owned(),
            None => path_prelude(&self.extra_path),
        }
    }

    pub fn add(&self, shell: Shell) {
        if !self.link.is_gone() {
            self.state.lock().idle.push(shell);
        }
        self.state_changed.notify_waiters();
    }

    pub fn load(&self) -> Load {
        let state = self.state.lock();
        let unused_for = match state.last_used {
            Some(last_used) if state.busy == 0 && state.waiting == 0 => last_used.elapsed(),
            _ => Duration::ZERO,
        };
        Load {
            busy: state.busy,
            idle: state.idle.len(),
            session_limit: state.limit.known(),
            unused_for,
        }
    }

    /// Whether any caller is waiting for a shell.
    pub fn is_wanted(&self) -> bool {
        let state = self.state.lock();
        state.waiting + state.waiting_for_share > 0
    }

    /// Closes all idle shells but `spares`.
    pub fn shrink_to(&self, spares: usize) {
        self.state.lock().idle.truncate(spares);
    }

    /// Until the link ends, checks now and then that work waits neither on a frozen master nor on a
    /// session limit that was too low.
    async fn watch_link(self: Arc<Self>) {
        let checking = async {
            loop {
                sleep(CHECK_INTERVAL).await;
                self.state.lock().limit.forget_old_doubt();
                self.state_changed.notify_waiters();
                if let Link::Ssh(master) = &self.link
                    && self.load().unused_for.is_zero()
                {
                    master.close_if_frozen().await;
                }
            }
        };
        tokio::select! {
            () = checking => {}
            () = self.link.wait_until_gone() => {}
        }
        // The pool holds its idle shells, and their slots hold the pool. This breaks the cycle.
        self.shrink_to(0);
    }

    /// Counts as one busy shell until it is dropped.
    pub fn busy_guard(self: &Arc<Self>) -> impl Send + Sync + use<> {
        self.mark_busy(&mut self.state.lock())
    }

    fn mark_busy(self: &Arc<Self>, state: &mut State) -> StateGuard {
        state.busy += 1;
        StateGuard {
            pool: self.clone(),
            undo: |state| {
                state.busy -= 1;
                state.last_used = Some(Instant::now());
            },
        }
    }

    /// Takes a shell for work, once there is room and every earlier caller has been served.
    pub async fn take(self: &Arc<Self>, call: &Call) -> Result<Lease, HostError> {
        let share = self.wait_for_share(call).await?;
        self.state.lock().waiting += 1;
        let _waiting = StateGuard { pool: self.clone(), undo: |state| state.waiting -= 1 };
        let _first_in_queue = self.queue.lock().await;
        loop {
            // Subscribe before looking at the state, so that no change in between is missed.
            let state_changed = self.state_changed.notified();
            if let Some(lease) = self.take_or_open_more()? {
                return Ok(Lease { _share: Some(share), ..lease });
            }
            tokio::select! {
                () = state_changed => {}
                () = self.link.wait_until_gone() => {}
            }
        }
    }

    async fn wait_for_share(self: &Arc<Self>, call: &Call) -> Result<Share, HostError> {
        let session = call.session.id;
        self.state.lock().waiting_for_share += 1;
        let _waiting =
            StateGuard { pool: self.clone(), undo: |state| state.waiting_for_share -= 1 };
        loop {
            // Work that must finish, such as an undo, does not depend on the client.
            if !call.is_patient {
                call.session.wait_until_answers_are_read().await;
            }
            let state_changed = self.state_changed.notified();
            if self.add_share_or_try_for_more_room(session) {
                return Ok(Share { pool: self.clone(), session });
            }
            tokio::select! {
                () = state_changed => {}
                () = self.link.wait_until_gone() => return Err(HostError::LinkLost),
            }
        }
    }

    fn add_share_or_try_for_more_room(self: &Arc<Self>, session: u64) -> bool {
        let mut state = self.state.lock();
        let room = room_for_work(state.limit.expected());
        if state.shares.try_add(session, room) {
            return true;
        }
        // Idle shells show whether the host allows more, without taking what others would need.
        if state.limit.known().is_none() {
            self.open_up_to(state.waiting + most_left_free(room) + MAX_OPENING, &mut state);
        }
        false
    }

    /// Takes an idle shell if it may. Otherwise it starts to open shells for those who wait.
    fn take_or_open_more(self: &Arc<Self>) -> Result<Option<Lease>, HostError> {
        if self.link.is_gone() {
            return Err(HostError::LinkLost);
        }
        let mut state = self.state.lock();
        let idle = if state.has_room_for_work() { state.pop_idle() } else { None };
        if let Some(shell) = idle {
            if state.idle.is_empty() {
                self.prepare_spare();
            }
            return Ok(Some(Lease { shell, busy: self.mark_busy(&mut state), _share: None }));
        }
        if let Some(failure) = state.failure.take() {
            return Err(failure);
        }
        self.open_up_to(state.waiting, &mut state);
        Ok(None)
    }

    /// Takes a shell to cancel with, ahead of the queue. `None` if the host has no session to
    /// spare.
    pub async fn take_reserve(self: &Arc<Self>) -> Option<Lease> {
        let idle = self.state.lock().pop_idle();
        let shell = match idle {
            Some(shell) => shell,
            None => {
                let slot = self.new_slot(&mut self.state.lock());
                self.open_shell(slot).await.ok()?
            }
        };
        Some(Lease { shell, busy: self.mark_busy(&mut self.state.lock()), _share: None })
    }
}

/// One session is kept free to cancel the others with, unless the host allows only one.
fn room_for_work(sessions: usize) -> usize {
    sessions.saturating_sub(1).max(1)
}
