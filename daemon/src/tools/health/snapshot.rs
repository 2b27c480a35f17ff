//! `ssh_snapshot`.

use async_trait::async_trait;
use ssh_mcp_health::probe::Readings;
use ssh_mcp_health::{containers, filesystems, journal, services, sockets, system};
use ssh_mcp_host::reading;
use ssh_mcp_protocol::tools::health::{Findings, Named, Snapshot, SnapshotResult};

use super::text::{self, Text};
use super::{plan_probes, run_probes};
use crate::inspect::{ReadScript, Reader};
use crate::plan::Step;
use crate::report::Report;
use crate::run::outcome::Outcome;
use crate::support::wording::count;
use crate::tools::Tool;

const PROBE_SECONDS: u64 = 5;

#[async_trait]
impl Tool for Snapshot {
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step> {
        let reason = "reads load, disks, ports, services, containers and logged errors";
        plan_probes(host, "take a health snapshot".into(), reason, self.sudo).await
    }

    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report> {
        let script = ReadScript::new(reading::SNAPSHOT)
            .set("deadline", PROBE_SECONDS)
            .set("journal_errors", journal::JOURNAL_ERRORS)
            .set("syslog_lines", journal::SYSLOG_LINES);
        // The CPU is sampled after the rest, which doubles the time.
        let readings =
            run_probes(&outcome.into_reader()?, script, 2 * PROBE_SECONDS, "sudo").await?;
        Ok(answer(&measure(&readings)))
    }
}

fn measure(readings: &Readings) -> SnapshotResult {
    let mut findings = Findings::default();
    let system = system::system(readings);
    let (cpus, cpu_pct) = findings.keep("cpu_pct", system::cpu(readings)).unzip();
    let (memory, mem_pct) = findings.keep("mem_pct", system::memory(readings)).unzip();
    let filesystems = filesystems::check(readings, "disk_pct", &mut findings);
    let disk_pct = filesystems.as_deref().and_then(filesystems::fullest_pct);
    if filesystems.is_some() && disk_pct.is_none() {
        findings.lacks("disk_pct", "df lists no writable disk");
    }
    let listening =
        findings.keep("ports", sockets::listeners(readings)).map(|all| sockets::ports(&all));
    let services = services::check(readings, "services_running", &mut findings);
    let user_services = services::check_login(readings, &mut findings);
    let running = running_containers(readings, &mut findings);
    let errors = findings.keep("recent_errors", journal::recent_errors(readings));
    SnapshotResult {
        hostname: findings.keep("hostname", system.hostname),
        uptime: findings.keep("uptime", system.uptime),
        load: findings.keep("load", system.load),
        connections: findings.keep("connections", system.connections),
        cpus,
        cpu_pct,
        mem_pct,
        memory,
        disk_pct,
        filesystems,
        ports: listening.as_ref().map(Vec::len),
        listening,
        services_running: services.as_deref().map(|units| running_services(units).len()),
        services,
        user_services,
        containers: running.as_ref().map(Vec::len),
        containers_running: running,
        recent_errors: errors.as_ref().map(|errors| errors.count),
        errors_window: errors.as_ref().map(|errors| errors.window.clone()),
        error_lines: errors.map(|errors| errors.lines),
        findings,
    }
}

fn running_containers(readings: &Readings, findings: &mut Findings) -> Option<Vec<Named>> {
    let mut running = Vec::new();
    for container in containers::check(readings, "containers", findings)? {
        if containers::is_running(&container) {
            running.push(Named { name: container.names, status: container.status });
        }
    }
    Some(running)
}

fn running_services(units: &[Named]) -> Vec<String> {
    services::names(units, |status| status == services::RUNNING)
}

fn answer(result: &SnapshotResult) -> Report {
    let title = format!("Snapshot of {}", result.hostname.as_deref().unwrap_or("the host"));
    let mut text = Text::new(title, &result.findings);
    text.line("Uptime", result.uptime.as_ref());
    text.line("Load", result.load.as_ref());
    if let (Some(pct), Some(cpus)) = (result.cpu_pct, result.cpus) {
        text.line("CPU", Some(format!("{pct:.1}% of {}", count(cpus as u64, "CPU"))));
    }
    if let (Some(pct), Some(memory)) = (result.mem_pct, &result.memory) {
        text.line("Memory", Some(format!("{pct}%, {}", text::memory(memory))));
    }
    if let Some(filesystems) = &result.filesystems {
        text.filesystems(filesystems);
    }
    if let Some(ports) = &result.listening {
        text.list("TCP ports", ports.iter().map(|port| format!("{} {}", port.port, port.service)));
    }
    text.line("TCP connections", result.connections);
    if let Some(units) = &result.services {
        text.list("Services running", running_services(units));
    }
    if let Some(units) = &result.user_services {
        text.list("User services running", running_services(units));
    }
    if let Some(running) = &result.containers_running {
        let entries =
            running.iter().map(|container| format!("{} [{}]", container.name, container.status));
        text.list("Containers running", entries);
    }
    if let (Some(total), Some(window), Some(lines)) =
        (result.recent_errors, &result.errors_window, &result.error_lines)
    {
        let label = format!("Latest errors ({total} in {window})");
        text.block(&label, lines.iter().map(|line| &line.message));
    }
    text.answer(result)
}
