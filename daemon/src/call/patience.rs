//! Pacing a call that looks at a host again and again.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::Call;

/// A service that crashes may be back soon, so the looks stay frequent.
const STABLE_PAUSE: Duration = Duration::from_millis(150);

pub struct Patience {
    started: Instant,
    limit: Duration,
}

impl Patience {
    pub fn since(started: Instant, limit: Duration) -> Self {
        Self { started, limit }
    }

    /// Waits the longer, the longer it has taken so far. False if the time is up or the call is cancelled.
    pub async fn pause(&mut self, call: &Call, progress: &str) -> bool {
        let left = self.limit.saturating_sub(self.started.elapsed());
        let pause =
            (self.started.elapsed() / 8).clamp(Duration::from_millis(100), Duration::from_secs(2));
        if pause >= Duration::from_millis(500) {
            call.say(progress);
        }
        !left.is_zero() && call.cancel.run_until_cancelled(sleep(pause.min(left))).await.is_some()
    }
}

/// Waiting for a condition, which may then have to go on holding.
pub struct Waiting {
    patience: Patience,
    stable_for: Duration,
    met_since: Option<Instant>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Waited {
    Met,
    NotMet,
    /// It was met for this long.
    Lapsed(Duration),
}

impl Waiting {
    pub fn new(limit: Duration, stable_for: Duration) -> Self {
        Self { patience: Patience::since(Instant::now(), limit), stable_for, met_since: None }
    }

    pub fn was_met(&self) -> bool {
        self.met_since.is_some()
    }

    /// Pauses until the next look is due, or says how the wait has ended.
    pub async fn after_look(&mut self, is_met: bool, call: &Call, found: &str) -> Option<Waited> {
        if !is_met {
            if let Some(since) = self.met_since {
                return Some(Waited::Lapsed(since.elapsed()));
            }
            let goes_on = self.patience.pause(call, &format!("Waiting: {found}")).await;
            return (!goes_on).then_some(Waited::NotMet);
        }
        let held = self.met_since.get_or_insert_with(Instant::now).elapsed();
        if held >= self.stable_for {
            return Some(Waited::Met);
        }
        if held.subsec_millis() < STABLE_PAUSE.subsec_millis() {
            call.say(format!("Met for {} s", held.as_secs()));
        }
        let pause = sleep(STABLE_PAUSE.min(self.stable_for - held));
        call.cancel.run_until_cancelled(pause).await.is_none().then_some(Waited::NotMet)
    }
}
