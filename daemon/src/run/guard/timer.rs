//! The timer on the host, which reverts a guarded change unless it is told to keep it.

use std::convert::Infallible;
use std::time::Duration;

use anyhow::bail;
use itertools::Itertools;
use ssh_mcp_classify::LoginArea;
use ssh_mcp_host::changing;
use tokio::time::{sleep, timeout};

use crate::config::settings::guard_time;
use crate::inspect::HostAccess;
use crate::plan::{LoginGuard, RunAs};
use crate::run::ChangeScript;
use crate::ssh::Output;

/// A connection that the change has cut gives no sign of that, so each is given only this long.
const ANSWER_TIME: Duration = Duration::from_secs(15);

pub struct Timer {
    /// Its directory on the host.
    directory: String,
}

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum TimerOrder {
    Keep,
    /// The change stays, but its reload may have failed, so the earlier state stays saved too.
    Hold,
    Revert,
}

#[derive(strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum TimerOutcome {
    Kept,
    Reverted,
    /// The host's last words about it.
    Failed(String),
}

/// The marks of `guard_arm.sh` and `guard_tell.sh`.
#[derive(strum::AsRefStr)]
#[strum(serialize_all = "lowercase")]
enum Mark {
    Armed,
    Busy,
    Found,
    Outcome,
}

impl Timer {
    /// Returns once the timer runs.
    pub async fn arm(access: &HostAccess, guard: &LoginGuard) -> anyhow::Result<Self> {
        let facts = access.facts().await?;
        let deferred = guard.changes.iter().filter(|change| change.awaits_reload);
        let script = ChangeScript::new(changing::GUARD_ARM)
            .list(guard.areas().map(name_in_scripts))
            .set("deferred", deferred.map(|change| name_in_scripts(change.area)).join(" "))
            .set("token", format!("{:016x}", getrandom::u64()?))
            .set("seconds", guard_time().as_secs())
            .set("login_uid", &facts.uid)
            .set("login_home", &facts.home)
            .set("timer", changing::GUARD_TIMER.text);
        // A timer that nobody knows of would put back whatever is changed in its time.
        let output = access.uncancellable().run(&script.within(None), guard.run_as).await?;
        match output.find(Mark::Armed) {
            Some(armed) => Ok(Self { directory: armed.text().into_owned() }),
            None if output.find(Mark::Busy).is_some() => {
                bail!("another guarded change is pending on this host")
            }
            None => Err(output.failure()),
        }
    }

    pub fn seconds(&self) -> u64 {
        guard_time().as_secs()
    }

    pub fn rejected_files(&self) -> String {
        format!("{}/rejected", self.directory)
    }

    /// Keeps a long change from being reverted halfway, for as long as the host can be reached.
    pub async fn keep_waiting(&self, access: &HostAccess) -> Infallible {
        loop {
            sleep(guard_time() / 4).await;
            self.send("alive", access).await;
        }
    }

    pub async fn is_seen_by(&self, access: &HostAccess) -> bool {
        self.send("none", access).await.is_some_and(|output| output.find(Mark::Found).is_some())
    }

    /// Tries each connection in turn. `None` if none of them brought an answer.
    pub async fn tell(&self, order: TimerOrder, ways: &[&HostAccess]) -> Option<TimerOutcome> {
        for access in ways {
            let Some(output) = self.send(&order.to_string(), access).await else { continue };
            let Some(outcome) = output.find(Mark::Outcome) else { continue };
            return Some(match outcome.word(0) {
                Some(TimerOutcome::Failed(_)) | None => {
                    TimerOutcome::Failed(outcome.text().trim().to_owned())
                }
                Some(settled) => settled,
            });
        }
        None
    }

    async fn send(&self, word: &str, access: &HostAccess) -> Option<Output> {
        // A new login in its place would be one more failure for fail2ban to count.
        if !access.host.is_connected() {
            return None;
        }
        let script = ChangeScript::new(changing::GUARD_TELL)
            .set("box", &self.directory)
            .set("verdict", word);
        timeout(ANSWER_TIME, access.run(&script, RunAs::Login)).await.ok()?.ok()
    }
}

fn name_in_scripts(area: LoginArea) -> String {
    format!("{area:?}").to_lowercase()
}
