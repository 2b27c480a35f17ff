//! The health and audit tools. Each runs one script of probes, and reports only what they measured.

mod baseline;
mod disk;
mod service;
mod snapshot;
mod text;
mod tls;

use std::time::Duration;

use ssh_mcp_health::probe::Readings;

use crate::inspect::{Elevator, HostError, ReadScript, Reader};
use crate::plan::{ReadStep, ReadSubject, RunAs, Step};

/// Beyond the probes' own deadlines, for killing those that hang.
const GRACE_SECONDS: u64 = 10;

/// `reason` says what the probes read, for the person who approves.
async fn plan_probes(
    host: &Reader,
    summary: String,
    reason: &'static str,
    sudo: bool,
) -> anyhow::Result<Step> {
    // On a host with no POSIX shell nothing will run, so nobody is asked about root.
    let is_posix = host.facts_if_posix().await?.is_some();
    let subject = ReadSubject::Probes { summary, reason };
    Ok(Step::Read(ReadStep {
        subject,
        run_as: RunAs::from_sudo(sudo && is_posix),
        opens: Vec::new(),
    }))
}

/// `seconds` is the longest that the probes may take. `sudo_argument` is the tool's name for `sudo`.
async fn run_probes(
    host: &Reader,
    script: ReadScript,
    seconds: u64,
    sudo_argument: &'static str,
) -> anyhow::Result<Readings> {
    let Some(facts) = host.facts_if_posix().await? else {
        return Ok(Readings::none(HostError::Limited));
    };
    let output = host.query(&script.within(Duration::from_secs(seconds + GRACE_SECONDS))).await?;
    let is_root = host.run_as().is_root() || facts.elevator == Elevator::AlreadyRoot;
    let printed = output.sections.first().map(|section| section.text()).unwrap_or_default();
    Ok(Readings::of(&printed, &output.stderr, (!is_root).then_some(sudo_argument)))
}
