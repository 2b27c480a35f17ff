//! `ssh_wait`. Between two looks it holds no shell.

use std::time::Duration;

use anyhow::{Context, bail, ensure};
use async_trait::async_trait;
use ssh_mcp_classify::Class;
use ssh_mcp_host::reading;
use ssh_mcp_protocol::tools::wait::{Wait, WaitResult};
use tokio::time::{Instant, timeout};

use super::Tool;
use crate::call::Patience;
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
    Unable,
}

#[async_trait]
impl Tool for Wait {
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step> {
        let (kind, subject) = condition(self)?;
        let what = format!("whether the {kind} {subject} is ready, until it is");
        Ok(match kind {
            Kind::Command => {
                ensure!(
                    host.facts_if_posix().await?.is_some(),
                    "this host has no POSIX shell, so no command is known to be safe to repeat; use ssh_exec"
                );
                let options = ExecOptions::default();
                let commands = host.classify(&[subject], &options, Vec::new()).await?;
                let is_read = commands.iter().all(|command| command.verdict.class() == Class::Read);
                ensure!(
                    is_read,
                    "bad argument `command`: it is repeated, so it must be known to only read"
                );
                let repeats_for = Some(limit(self));
                Step::Exec(ExecStep { repeats_for, ..ExecStep::new(commands, options) })
            }
            Kind::Path => {
                let opened = Opened {
                    path: host.path(&subject).await?,
                    is_glob: false,
                    follows_links_inside: false,
                };
                Step::read_files(what, RunAs::Login, vec![opened])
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
            Kind::Port | Kind::Url | Kind::Unit => Step::read(what, RunAs::Login),
        })
    }

    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report> {
        let result = match outcome {
            Outcome::Exec(outcome) => of_command(&outcome)?,
            other => watch(self, &other.into_reader()?).await?,
        };
        let opening = if result.met { "Met." } else { "NOT met in time." };
        Ok(Report::new(format!("{opening} {}", result.detail).trim_end())
            .failed_if(!result.met)
            .with_fields(&result))
    }
}

fn limit(call: &Wait) -> Duration {
    Duration::from_millis(call.timeout.unwrap_or(DEFAULT_MS).min(LONGEST_MS))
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
        bail!("give exactly one of `port`, `url`, `unit`, `path`, `command` and `reboot`");
    };
    ensure!(kind == Kind::Path || text(&call.query).is_none(), "`query` goes with `path` only");
    let is_web = subject.starts_with("http://") || subject.starts_with("https://");
    ensure!(
        kind != Kind::Url || is_web,
        "bad argument `url`: it must start with http:// or https://"
    );
    Ok((kind, subject))
}

async fn watch(call: &Wait, host: &Reader) -> anyhow::Result<WaitResult> {
    let (kind, mut subject) = condition(call)?;
    if kind == Kind::Path {
        subject = host.path(&subject).await?;
    }
    let asked_to_reboot = host.memory(|memory| memory.last_change).unwrap_or(host.call().arrived);
    let mut patience = Patience::since(Instant::now(), limit(call));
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
            }
            Ok(Err(error)) => result.detail = format!("{error:#}"),
            Err(_) => host.forget_connection(),
        }
        if result.met || !patience.pause(host.call(), &format!("Waiting: {}", result.detail)).await
        {
            return Ok(result);
        }
    }
}

fn of_command(outcome: &ExecOutcome) -> anyhow::Result<WaitResult> {
    let Some(ran) = outcome.runs.first().and_then(|run| run.ran.as_ref()) else {
        return Err(outcome.error.clone().context("the command did not start")?.into());
    };
    let end = ran.end.map_or_else(|halt| halt.to_string(), |code| format!("exit {code}"));
    let [stdout, stderr] =
        [&ran.stdout, &ran.stderr].map(|stream| stream.shown(&outcome.mask, None, 2000).0);
    let detail = format!("{end}\n{stdout}{stderr}");
    Ok(WaitResult { met: ran.end == Ok(0), detail })
}
