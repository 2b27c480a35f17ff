//! `ssh_audit_baseline`.

use async_trait::async_trait;
use itertools::Itertools;
use ssh_mcp_health::probe::{Measured, Readings};
use ssh_mcp_health::{
    containers, filesystems, firewall, head, services, sockets, sshd, system, updates,
};
use ssh_mcp_host::reading;
use ssh_mcp_protocol::tools::health::{
    Baseline, BaselineResult, Docker, Findings, Net, Section, Services,
};
use strum::IntoEnumIterator;

use super::text::{self, Text};
use super::{plan_probes, run_probes};
use crate::inspect::{ReadScript, Reader};
use crate::plan::Step;
use crate::report::Report;
use crate::run::outcome::Outcome;
use crate::tools::Tool;

const QUICK_SECONDS: u64 = 10;
const SLOW_SECONDS: u64 = 30;

#[async_trait]
impl Tool for Baseline {
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step> {
        let summary = format!("audit {}", chosen_sections(self).iter().join(", "));
        plan_probes(host, summary, "reads how the host is set up", self.include_sudo_sections).await
    }

    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report> {
        let sections = chosen_sections(self);
        let script = ReadScript::new(reading::BASELINE)
            .set("quick", QUICK_SECONDS)
            .set("slow", SLOW_SECONDS)
            .list(&sections);
        let readings =
            run_probes(&outcome.into_reader()?, script, SLOW_SECONDS, "include_sudo_sections")
                .await?;
        Ok(answer(&measure(&readings, &sections, self.compact.unwrap_or(true))))
    }
}

/// A call that names none gets all.
fn chosen_sections(call: &Baseline) -> Vec<Section> {
    let include = call.include.as_deref().unwrap_or_default();
    Section::iter().filter(|section| include.is_empty() || include.contains(section)).collect()
}

fn measure(readings: &Readings, sections: &[Section], compact: bool) -> BaselineResult {
    let limit = |lines| if compact { lines } else { usize::MAX };
    // Each field of a section that was asked for becomes `Some`. Inside it is `None` if the field
    // could not be measured.
    let mut result = BaselineResult::default();
    let findings = &mut result.findings;
    for section in sections {
        match section {
            Section::System => {
                let system = system::system(readings);
                result.hostname = Some(findings.keep("hostname", system.hostname));
                result.uptime = Some(findings.keep("uptime", system.uptime));
                result.date_utc = Some(findings.keep("date_utc", system.date_utc));
                result.os = Some(findings.keep("os", system.os));
                result.kernel = Some(findings.keep("kernel", system.kernel));
                result.load = Some(findings.keep("load", system.load));
            }
            Section::Disk => {
                let disk = filesystems::check(readings, "disk", findings);
                if disk.as_deref().is_some_and(filesystems::have_room) {
                    findings.red_flags.ok.push("every listed filesystem has room".into());
                }
                result.disk = Some(disk);
            }
            Section::Mem => {
                let memory = system::memory(readings).map(|(memory, _)| memory);
                result.memory = Some(findings.keep("memory", memory));
            }
            Section::Net => {
                let listeners = sockets::listeners(readings);
                let interfaces = sockets::interfaces(readings);
                result.net = Some(Net {
                    listeners: keep_at_most(limit(80), "net.listeners", listeners, findings),
                    interfaces: keep_at_most(limit(10), "net.interfaces", interfaces, findings),
                });
            }
            Section::Ssh => result.ssh = Some(sshd::check(readings, findings)),
            Section::Services => result.services = Some(measure_services(readings, findings)),
            Section::Docker => result.docker = Some(measure_docker(readings, limit(8), findings)),
            Section::Firewall => {
                let firewall = firewall::check(readings, limit(12), findings);
                result.legend = firewall::legend(&firewall);
                result.firewall = Some(firewall);
            }
            Section::Updates => result.updates = Some(updates::check(readings, findings)),
        }
    }
    result
}

fn measure_services(readings: &Readings, findings: &mut Findings) -> Option<Services> {
    let units = services::check(readings, "services", findings)?;
    // The login's own units appear only in the red flags.
    services::check_login(readings, findings);
    let failed = services::names(&units, |status| status != services::RUNNING);
    Some(Services { running_count: units.len() - failed.len(), failed })
}

fn measure_docker(
    readings: &Readings,
    max_lines: usize,
    findings: &mut Findings,
) -> Option<Docker> {
    let containers = containers::check(readings, "docker", findings)?;
    let df = findings.keep("docker.df", containers::disk_usage(readings));
    Some(Docker { containers, df: df.map(|df| head(df, max_lines)) })
}

/// Like [`Findings::keep`], but cuts a longer list to `limit` items and notes that it did.
fn keep_at_most<T>(
    limit: usize,
    field: &str,
    measured: Measured<Vec<T>>,
    findings: &mut Findings,
) -> Option<Vec<T>> {
    let mut items = findings.keep(field, measured)?;
    if items.len() > limit {
        let all = items.len();
        let reason = format!("only {limit} of {all} are listed; repeat with compact: false");
        findings.lacks(field, reason);
        items.truncate(limit);
    }
    Some(items)
}

fn answer(result: &BaselineResult) -> Report {
    let mut text = Text::new("Baseline audit", &result.findings);
    for (label, value) in [
        ("Host", &result.hostname),
        ("OS", &result.os),
        ("Kernel", &result.kernel),
        ("Date", &result.date_utc),
        ("Uptime", &result.uptime),
        ("Load", &result.load),
    ] {
        if let Some(value) = value {
            text.line(label, value.as_ref());
        }
    }
    if let Some(Some(disk)) = &result.disk {
        text.filesystems(disk);
    }
    if let Some(memory) = &result.memory {
        text.line("Memory", memory.as_ref().map(text::memory));
    }
    if let Some(net) = &result.net {
        write_net(&mut text, net);
    }
    if let Some(Some(ssh)) = &result.ssh {
        let settings = format!(
            "port {}; PermitRootLogin {}; PasswordAuthentication {}; PubkeyAuthentication {}",
            ssh.port, ssh.permit_root_login, ssh.password_auth, ssh.pubkey_auth
        );
        text.line("sshd", Some(settings));
        text.line("sshd's socket unit listens on", ssh.socket_port.as_ref());
    }
    if let Some(Some(services)) = &result.services {
        text.line("Services running", Some(services.running_count));
        text.list("Services failed", &services.failed);
    }
    if let Some(Some(docker)) = &result.docker {
        write_docker(&mut text, docker);
    }
    if let Some(firewall) = &result.firewall {
        let filters = firewall::filters(firewall);
        text.list("Firewall", filters.map(|(name, filter)| firewall::summary(name, filter)));
        for (name, filter) in filters {
            if let Some(output) = &filter.text {
                text.block(name, output.lines());
            }
        }
    }
    if let Some(updates) = &result.updates {
        if let (Some(count), Some(manager)) = (updates.upgradable, &updates.manager) {
            text.line("Upgradable packages", Some(format!("{count} ({manager})")));
        }
        text.line("Reboot required", updates.reboot_required);
    }
    text.answer(result)
}

fn write_net(text: &mut Text, net: &Net) {
    if let Some(listeners) = &net.listeners {
        let entries = listeners.iter().map(|listener| {
            [&listener.proto, &listener.address].into_iter().chain(&listener.pid_program).join(" ")
        });
        text.list("Listeners", entries);
    }
    if let Some(interfaces) = &net.interfaces {
        text.list("Interfaces", interfaces);
    }
}

fn write_docker(text: &mut Text, docker: &Docker) {
    let rows = docker.containers.iter().map(|container| {
        format!("{} {} {} [{}]", container.names, container.id, container.image, container.status)
    });
    text.block("Containers", rows);
    if let Some(df) = &docker.df {
        text.block("Docker's disk use", df.lines());
    }
}
