//! The timer on the host, which reverts a guarded change unless it is told to keep it.

use std::convert::Infallible;
use std::time::Duration;

use anyhow::{Context, bail};
use itertools::Itertools;
use ssh_mcp_classify::{LoginArea, LoginWork};
use ssh_mcp_host::changing;
use tokio::time::{sleep, timeout};

use super::account::Account;
use crate::config::settings::guard_time;
use crate::inspect::HostAccess;
use crate::plan::{LoginGuard, RunAs};
use crate::run::ChangeScript;
use crate::ssh::{Event, Process};

/// A connection that the change has cut gives no sign of that, so each is given only this long.
const ANSWER_TIME: Duration = Duration::from_secs(15);
/// A revert may have to restart several services.
const REVERT_TIME: Duration = Duration::from_secs(180);
const MAX_ACCOUNT_BYTES: usize = 1 << 20;

pub struct Timer {
    /// Its directory on the host.
    pub directory: String,
}

/// A process on the host that passes words on to the timer. Once it runs, it needs neither a login,
/// nor a new shell, nor sudo.
pub struct Line(Process);

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Word {
    /// Go on waiting.
    Alive,
    /// The change is over, so what happens from here on is the work of others.
    Ended,
    Keep,
    /// The change stays, but the call has failed, so it may not have reloaded what it meant to.
    Hold,
    Revert,
}

/// The marks of `guard_arm.sh` and `guard_tell.sh`.
#[derive(strum::AsRefStr)]
#[strum(serialize_all = "lowercase")]
enum Mark {
    Armed,
    Refused,
    Ready,
    Settled,
    Heard,
    Outcome,
    Words,
}

impl Timer {
    /// Returns once the timer has saved the state.
    pub async fn arm(
        access: &HostAccess,
        guard: &LoginGuard,
        login_works: bool,
    ) -> anyhow::Result<Self> {
        let login_uid = access.facts().await?.uid.clone();
        let timer = timer_script(&guard.work).set("login_uid", &login_uid);
        let script = ChangeScript::new(changing::GUARD_ARM)
            .set("token", format!("{:016x}", getrandom::u64()?))
            .set("login_uid", &login_uid)
            .set("timer", timer.set("login_works", login_works).into_text());
        // A timer that nobody knows of would put back whatever is changed in its time.
        let output = access.uncancellable().run(&script.within(None), guard.run_as).await?;
        if let Some(refusal) = output.find(Mark::Refused) {
            bail!("{}", refusal.text().trim());
        }
        let armed = output.find(Mark::Armed).ok_or_else(|| output.failure())?;
        Ok(Self { directory: armed.text().into_owned() })
    }

    /// It fails if that login does not see this timer, as on another host.
    pub async fn line_over(&self, access: &HostAccess) -> anyhow::Result<Line> {
        // A new login in its place would be one more failure for fail2ban to count.
        anyhow::ensure!(access.host.is_connected(), "the connection is gone");
        let script = ChangeScript::new(changing::GUARD_TELL).set("box", &self.directory);
        let script = script.taking_input().within(None);
        let process = timeout(ANSWER_TIME, access.start(&script, RunAs::Login)).await??;
        let mut line = Line(process);
        line.wait_for(Mark::Ready).await.context("its timer cannot be reached")?;
        Ok(line)
    }
}

impl Line {
    async fn say(&mut self, word: Word) {
        // A line that has broken shows when the verdict is given.
        let _ = timeout(ANSWER_TIME, self.0.write(format!("{word}\n").as_bytes())).await;
    }

    /// Keeps a long change from being reverted halfway, for as long as the host can be reached.
    pub async fn keep_waiting(&mut self) -> Infallible {
        loop {
            self.say(Word::Alive).await;
            sleep(guard_time() / 4).await;
        }
    }

    /// Says that the change is over, and waits until the services that it started are up.
    pub async fn let_settle(&mut self) {
        self.say(Word::Ended).await;
        self.wait_for(Mark::Settled).await;
    }

    /// `None` if no answer came.
    pub async fn give_verdict(mut self, verdict: Word) -> Option<Account> {
        self.say(verdict).await;
        self.wait_for(Mark::Heard).await?;
        let output = timeout(REVERT_TIME, self.0.output(MAX_ACCOUNT_BYTES)).await.ok()?.ok()?;
        let outcome = output.find(Mark::Outcome)?;
        let words = output.find(Mark::Words).map(|words| words.text()).unwrap_or_default();
        Some(Account::parse(outcome.word(0)?, &outcome.text(), &words))
    }

    /// Any other output shows that the line is not cut.
    async fn wait_for(&mut self, mark: Mark) -> Option<()> {
        loop {
            match timeout(ANSWER_TIME, self.0.next()).await.ok()?.ok()? {
                Event::Mark(label) if label == mark.as_ref() => return Some(()),
                Event::Exit(_) => return None,
                _ => {}
            }
        }
    }
}

fn timer_script(work: &LoginWork) -> ChangeScript {
    let name = |area: LoginArea| format!("{area:?}").to_lowercase();
    let areas_that = |holds: fn(&LoginWork, LoginArea) -> bool| {
        work.areas().into_iter().filter(|area| holds(work, *area)).map(name).join(" ")
    };
    let patterns = work.areas().into_iter().flat_map(|area| {
        work.files_of(area).into_iter().map(move |file| format!("{} {file}", name(area)))
    });
    let mut names = work.names.iter().map(String::as_str).chain(work.is_wide.then_some("*"));
    ChangeScript::new(changing::GUARD_TIMER)
        .set("seconds", guard_time().as_secs())
        .set("patterns", patterns.filter(|line| !line.contains('\n')).join("\n"))
        .set("own_paths", work.paths.iter().join("\n"))
        .set("names", names.join(" "))
        .set("is_wide", work.is_wide)
        .set("deferred", areas_that(LoginWork::defers))
        .set("reloaded", areas_that(LoginWork::may_load))
        .set("settled", areas_that(LoginWork::settles))
}
