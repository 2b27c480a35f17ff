//! Opening shells and channels, and trying again where the host refuses one.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::sync::OwnedRwLockWriteGuard;
use tokio::time::sleep;

use super::{Lease, MAX_OPENING, Pool, State, StateGuard};
use crate::call::Call;
use crate::plan::RunAs;
use crate::ssh::connection::channel::{Channel, ChannelMode, OpenError, Program};
use crate::ssh::error::HostError;
use crate::ssh::shell::Shell;

/// A spare shell starts after this delay, so that it does not slow the call that took the last one.
const SPARE_DELAY: Duration = Duration::from_millis(10);
/// The wait after a failed attempt to open. It is multiplied by the number of failures.
const RETRY_DELAY: Duration = Duration::from_millis(20);
const LONGEST_RETRY_DELAY: Duration = Duration::from_millis(500);
/// After this many failures in a row, a waiting caller is given the error.
const MAX_FAILURES: u32 = 8;

impl Pool {
    /// Opens a shell of a kind that is never kept warm: one on a terminal, or one of a container's root.
    pub async fn take_fresh(
        self: &Arc<Self>,
        call: &Call,
        mode: ChannelMode,
        user: RunAs,
    ) -> Result<Lease, HostError> {
        let share = self.wait_for_share(call).await?;
        Ok(Lease { _share: Some(share), ..self.open_fresh(mode, user).await? })
    }

    /// The same, ahead of all who wait.
    pub async fn open_fresh(
        self: &Arc<Self>,
        mode: ChannelMode,
        user: RunAs,
    ) -> Result<Lease, HostError> {
        let busy = self.mark_busy(&mut self.state.lock());
        let shell = match mode {
            ChannelMode::Terminal => {
                let channel = self.open_channel_as(Program::TerminalShell, user).await?;
                Shell::set_up_terminal(channel, &self.prelude())
                    .await
                    .ok_or("the host gives this login no terminal")
            }
            ChannelMode::Pipes => {
                let channel = self.open_channel_as(Program::Shell, user).await?;
                let set_up = Shell::set_up(channel, &self.prelude(), "").await;
                set_up.map(|(shell, _)| shell).ok_or("root's shell in the container did not start")
            }
        };
        let shell = shell.map_err(|reason| HostError::Other(reason.into()))?;
        Ok(Lease { shell: Shell { user, ..shell }, busy, _share: None })
    }

    /// Opens a channel outside the queue, and retries until the host has a session free.
    pub async fn open_channel(
        self: &Arc<Self>,
        program: Program<'_>,
    ) -> Result<Channel, HostError> {
        self.open_channel_as(program, RunAs::Login).await
    }

    async fn open_channel_as(
        self: &Arc<Self>,
        program: Program<'_>,
        user: RunAs,
    ) -> Result<Channel, HostError> {
        let mut refusals = 0;
        loop {
            let _permit = self.open_permits.acquire().await;
            let slot = self.new_slot(&mut self.state.lock());
            match self.open_once(program, user, slot).await {
                Ok(channel) => return Ok(channel),
                Err(OpenError::Failed(error)) => return Err(error),
                Err(OpenError::SessionLimit) => {}
            }
            if self.state.lock().slots == 0 && refusals >= MAX_FAILURES {
                return Err(no_sessions_error());
            }
            // Idle shells may be what fills the host's sessions.
            self.shrink_to(0);
            refusals += 1;
            sleep(LONGEST_RETRY_DELAY.min(RETRY_DELAY * refusals)).await;
        }
    }

    /// It is boxed, because its large future would otherwise be a part of every call's.
    fn open_once<'a>(
        &'a self,
        program: Program<'a>,
        user: RunAs,
        slot: Slot,
    ) -> BoxFuture<'a, Result<Channel, OpenError>> {
        Box::pin(async move {
            let _opening = self.opening_lock.read().await;
            let Some(container) = self.container() else {
                return self.link.open(program, slot).await;
            };
            let line = container.entering(program.command_line(), program.mode(), user);
            self.link.open(Program::Entering(&line, program.mode()), slot).await
        })
    }

    /// Waits for the channels that are opening, then lets none open until the guard is dropped.
    pub async fn pause_opening(&self) -> OwnedRwLockWriteGuard<()> {
        self.opening_lock.clone().write_owned().await
    }

    pub(super) fn new_slot(self: &Arc<Self>, state: &mut State) -> Slot {
        state.slots += 1;
        Slot { pool: self.clone(), was_opened: false }
    }

    pub(super) fn prepare_spare(self: &Arc<Self>) {
        let pool = self.clone();
        tokio::spawn(async move {
            sleep(SPARE_DELAY).await;
            pool.open_up_to(1, &mut pool.state.lock());
        });
    }

    /// Starts to open shells until `wanted` are idle or opening, as far as the limits allow.
    pub(super) fn open_up_to(self: &Arc<Self>, wanted: usize, state: &mut State) {
        while state.idle.len() + state.opening < wanted
            && state.opening < MAX_OPENING
            && state.slots < state.limit.most()
        {
            state.opening += 1;
            let slot = self.new_slot(state);
            tokio::spawn(self.clone().open_in_background(slot));
        }
    }

    pub(super) async fn open_shell(&self, slot: Slot) -> Result<Shell, OpenError> {
        let channel = self.open_once(Program::Shell, RunAs::Login, slot).await?;
        match Shell::set_up(channel, &self.prelude(), "").await {
            Some((shell, _output)) => Ok(shell),
            None => {
                // The container has probably gone, and only a new login finds the one that has its name now.
                if self.container().is_some() && self.load().busy == 0 {
                    self.link.close();
                }
                Err(OpenError::Failed(HostError::Other("the host's shell did not start".into())))
            }
        }
    }

    async fn open_in_background(self: Arc<Self>, slot: Slot) {
        let _opening = StateGuard { pool: self.clone(), undo: |state| state.opening -= 1 };
        match self.open_shell(slot).await {
            Ok(shell) => {
                self.state.lock().note_new_shell();
                self.add(shell);
            }
            Err(error) => {
                // This still counts as opening while it sleeps, which is what delays the next try.
                let delay = self.state.lock().record_failure(error);
                sleep(delay).await;
            }
        }
    }
}

impl State {
    /// Notes that a shell could not be opened, and returns how long to wait before the next try.
    fn record_failure(&mut self, error: OpenError) -> Duration {
        let failure = match error {
            OpenError::SessionLimit => {
                self.limit.note_refusal(self.slots);
                // A refusal is normal while other sessions are open, since one of them will end.
                let has_others = self.slots > 0 || self.limit.may_count_closed_sessions();
                if has_others { None } else { Some(no_sessions_error()) }
            }
            OpenError::Failed(error) => Some(error),
        };
        if failure.is_some() {
            self.failures_in_a_row += 1;
        }
        if self.failures_in_a_row >= MAX_FAILURES && self.waiting > 0 {
            self.failure = failure;
        }
        RETRY_DELAY * self.failures_in_a_row.clamp(1, MAX_FAILURES)
    }

    fn note_new_shell(&mut self) {
        self.limit.note_open(self.idle.len() + self.busy + 1);
        self.failures_in_a_row = 0;
        self.failure = None;
    }
}

fn no_sessions_error() -> HostError {
    HostError::Other("the host accepts the login but refuses to open a session".into())
}

/// Counts as one of the host's sessions, from the request to open it until this is dropped.
pub struct Slot {
    pool: Arc<Pool>,
    was_opened: bool,
}

impl Slot {
    pub fn mark_opened(&mut self) {
        self.was_opened = true;
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let mut state = self.pool.state.lock();
        state.slots -= 1;
        if self.was_opened {
            state.limit.note_closed();
        }
        drop(state);
        self.pool.state_changed.notify_waiters();
    }
}
