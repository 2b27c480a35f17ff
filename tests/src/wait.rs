//! Waiting on a condition.

use std::time::Duration;

use tokio::time::{Instant, sleep};

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub async fn holds_in_time(mut condition: impl AsyncFnMut() -> bool) -> bool {
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        if condition().await {
            return true;
        }
        sleep(Duration::from_millis(25)).await;
    }
    false
}

pub async fn until(what: &str, condition: impl AsyncFnMut() -> bool) {
    assert!(holds_in_time(condition).await, "gave up waiting until {what}");
}
