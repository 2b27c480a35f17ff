//! `ssh_wait`. Between two looks it holds no shell.

use std::time::Duration;

use anyhow::{Context, bail, ensure};
use async_trait::async_trait;
use itertools::Itertools;
use ssh_mcp_classify::Class;
use ssh_mcp_host::reading;
use ssh_mcp_protocol::tools::wait::{Wait, WaitResult};
use tokio::time::timeout;

use super::Tool;
use crate::call::{Patience, Waited, Waiting};
use crate::inspect::Reader;
use crate::inspect::files::{visiting, visits};
use crate::plan::{ExecOptions, ExecStep, Opened, RunAs, Step};
use crate::report::Report;
use crate::run::outcome::{ExecOutcome, Outcome};
use crate::support::wording::headline;

const DEFAULT_MS: u64 = 45_000;
const LONGEST_MS: u64 = 600_000;
/// A connection to a host that has gone down may not say so.
const LOOK_TIME: Duration = Duration::from_secs(20);

/// The scripts get its name.
#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Kind {
    Port,
    Url,
    Unit,
    Path,
    Command,
    Reboot,
}

#[derive(strum::AsRefStr)]
#[strum(serialize_all = "lowercase")]
enum Mark {
    Found,
    Met,
    Instance,
    Unable,
}

#[async_trait]
impl Tool for Wait {
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step> {
        let (kind, subject) = condition(self)?;
        let run_as = RunAs::from_sudo(self.sudo);
        let what = format!("whether the {kind} {subject} is ready, until it is");
        Ok(match kind {
            Kind::Command => {
                ensure!(
                    host.facts_if_posix().await?.is_some(),
                    "this host has no POSIX shell, so no command is known to be safe to repeat; use ssh_exec"
                );
                let options = ExecOptions { run_as, ..ExecOptions::default() };
                let commands = host.classify(&[subject], &options, Vec::new()).await?;
                let is_read = commands.iter().all(|command| command.verdict.class() == Class::Read);
                ensure!(
                    is_read,
                    "bad argument `command`: it is repeated, so it must be known to only read"
                );
                let repeats_for = Some(limit(self));
                Step::Exec(ExecStep {
                    repeats_for,
                    stable_for: stable_for(self),
                    ..ExecStep::new(commands, options)
                })
            }
            Kind::Path => {
                let opened = Opened {
                    path: host.path(&subject).await?,
                    is_glob: false,
                    follows_links_inside: false,
                };
                Step::read_files(what, run_as, vec![opened])
            }
            Kind::Reboot => {
                // The gate needs the host's facts, and the host may be down already.
                let mut patience = Patience::since(host.call().arrived, limit(self));
                while let Err(error) = host.facts().await {
                    if !patience.pause(host.call(), "Waiting for the host").await {
                        return Err(error).context("the host has not come back");
                    }
                }
                Step::read("when the host started, until it has rebooted".to_owned(), RunAs::Login)
            }
            Kind::Port | Kind::Url | Kind::Unit => Step::read(what, run_as),
        })
    }

    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report> {
        let (waited, detail) = match outcome {
            Outcome::Exec(outcome) => of_command(&outcome)?,
            other => watch(self, &other.into_reader()?).await?,
        };
        let opening = match waited {
            Waited::Met if stable_for(self).is_zero() => "Met.".to_owned(),
            Waited::Met => format!("Met, and held for {:.1?}.", stable_for(self)),
            Waited::NotMet => "NOT met in time.".to_owned(),
            Waited::Lapsed(held) => {
                format!("NOT stable: it was met, and no longer held after {held:.1?}.")
            }
        };
        let result = WaitResult { met: waited == Waited::Met, detail };
        Ok(Report::new(format!("{opening} {}", result.detail).trim_end())
            .failed_if(!result.met)
            .with_fields(&result))
    }
}

pub fn limit(call: &Wait) -> Duration {
    Duration::from_millis(call.timeout.unwrap_or(DEFAULT_MS).min(LONGEST_MS))
}

fn stable_for(call: &Wait) -> Duration {
    Duration::from_millis(call.stable.unwrap_or_default())
}

fn condition(call: &Wait) -> anyhow::Result<(Kind, String)> {
    let text = |text: &Option<String>| text.clone().filter(|text| !text.is_empty());
    let all = [
        (Kind::Port, call.port.filter(|port| *port > 0).map(|port| port.to_string())),
        (Kind::Url, text(&call.url)),
        (Kind::Unit, text(&call.unit)),
        (Kind::Path, text(&call.path)),
        (Kind::Command, text(&call.command)),
        (Kind::Reboot, call.reboot.then(String::new)),
    ];
    let mut given = all.into_iter().filter_map(|(kind, subject)| Some((kind, subject?)));
    let (Some((kind, subject)), None) = (given.next(), given.next()) else {
        bail!(
            "give exactly one of `port`, `url`, `unit`, `path`, `command`, `reboot` and `request`"
        );
    };
    ensure!(kind == Kind::Path || text(&call.query).is_none(), "`query` goes with `path` only");
    ensure!(call.stable <= Some(LONGEST_MS), "bad argument `stable`: it is at most {LONGEST_MS}");
    let is_web = subject.starts_with("http://") || subject.starts_with("https://");
    ensure!(
        kind != Kind::Url || is_web,
        "bad argument `url`: it must start with http:// or https://"
    );
    Ok((kind, subject))
}

async fn watch(call: &Wait, host: &Reader) -> anyhow::Result<(Waited, String)> {
    let (kind, mut subject) = condition(call)?;
    if kind == Kind::Path {
        subject = host.path(&subject).await?;
    }
    let asked_to_reboot = host.memory(|memory| memory.last_change).unwrap_or(host.call().arrived);
    let mut waiting = Waiting::new(limit(call), stable_for(call));
    let mut last_instance = String::new();
    loop {
        if kind == Kind::Reboot {
            subject = asked_to_reboot.elapsed().as_millis().to_string();
        }
        let script = visiting(reading::WAIT, host)
            .set("kind", kind)
            .set("subject", &subject)
            .set_optional("query", call.query.as_ref());
        let mut result = WaitResult { met: false, detail: "the host does not answer".to_owned() };
        match timeout(LOOK_TIME, host.query(&script)).await {
            Ok(Ok(output)) => {
                visits(&output).try_for_each(|visit| visit.check(host))?;
                if let Some(reason) = output.find(Mark::Unable) {
                    bail!("cannot wait for that: {}", reason.text().trim());
                }
                result.met = output.find(Mark::Met).is_some();
                let found = output.find(Mark::Found).map(|found| found.text()).unwrap_or_default();
                result.detail = headline(found.trim(), 300);
                let instance = output.find(Mark::Instance).map(|one| one.text().into_owned());
                let old = std::mem::replace(&mut last_instance, instance.unwrap_or_default());
                let is_same =
                    old.is_empty() || old.lines().any(|line| last_instance.lines().contains(&line));
                if result.met && waiting.was_met() && !is_same {
                    result = WaitResult { met: false, detail: "it has restarted".to_owned() };
                }
            }
            Ok(Err(error)) => result.detail = format!("{error:#}"),
            Err(_) => host.forget_connection(),
        }
        if let Some(waited) = waiting.after_look(result.met, host.call(), &result.detail).await {
            return Ok((waited, result.detail));
        }
    }
}

fn of_command(outcome: &ExecOutcome) -> anyhow::Result<(Waited, String)> {
    let Some(ran) = outcome.runs.first().and_then(|run| run.ran.as_ref()) else {
        return Err(outcome.error.clone().context("the command did not start")?.into());
    };
    let end = ran.end.map_or_else(|halt| halt.to_string(), |code| format!("exit {code}"));
    let [stdout, stderr] =
        [&ran.stdout, &ran.stderr].map(|stream| stream.shown(&outcome.mask, None, 2000).0);
    let detail = format!("{end}\n{stdout}{stderr}");
    Ok((outcome.waited.unwrap_or(Waited::NotMet), detail))
}
