//! Docker's containers and its use of the disk.

use itertools::Itertools;
use ssh_mcp_protocol::tools::health::{Container, Findings};
use ssh_mcp_protocol::wording::some_of;

use crate::probe::{Cause, Gap, Measured, Readings};
use crate::restarts::{self, Restarts};

/// Lists all containers, and flags those that have exited, are unhealthy or were restarted.
pub fn check(readings: &Readings, field: &str, findings: &mut Findings) -> Option<Vec<Container>> {
    let containers = findings.keep(field, containers(readings))?;
    let exited = with_status(&containers, &["Exited", "Dead"]);
    if !exited.is_empty() {
        findings.red_flags.warning.push(format!("exited containers: {}", some_of(&exited)));
    }
    let unhealthy = with_status(&containers, &["Restarting", "(unhealthy)"]);
    if !unhealthy.is_empty() {
        findings.red_flags.warning.push(format!("unhealthy containers: {}", some_of(&unhealthy)));
    }
    let found = findings.keep(&format!("{field}.restarts"), recent_restarts(readings));
    let (looping, restarted): (Vec<_>, Vec<_>) =
        found.unwrap_or_default().into_iter().partition(|(_, restarts)| restarts.is_loop());
    for (flag, found) in [("keep restarting", looping), ("ended and were restarted", restarted)] {
        let entries =
            found.iter().map(|(name, restarts)| format!("{name} ({restarts})")).collect_vec();
        if !entries.is_empty() {
            findings
                .red_flags
                .warning
                .push(format!("containers that {flag}: {}", some_of(&entries)));
        }
    }
    Some(containers)
}

fn recent_restarts(readings: &Readings) -> Measured<Vec<(&str, Restarts)>> {
    let reading = readings.finished("docker-restarts")?;
    // docker fails if a container was removed after it was listed, but still prints the others.
    let only_lacks_removed = !reading.stderr.is_empty()
        && reading.stderr.lines().all(|line| line.to_lowercase().contains("no such"));
    if reading.status != Some(0) && !only_lacks_removed {
        return Err(readings.complaint("docker inspect", reading));
    }
    let now = restarts::host_time(&reading.stdout).ok_or_else(|| Gap::unclear("docker inspect"))?;
    let mut found = Vec::new();
    for line in reading.stdout.lines().skip(1).filter(|line| !line.is_empty()) {
        let unclear = || Gap::unclear("docker inspect");
        let [name, count, started] = line.split(' ').collect_array().ok_or_else(unclear)?;
        let (Ok(count), Ok(started)) = (count.parse(), started.parse()) else {
            return Err(unclear());
        };
        if let Some(restarts) = Restarts::since(count, started, now) {
            found.push((name.trim_start_matches('/'), restarts));
        }
    }
    Ok(found)
}

/// The name and status of each container whose status contains one of `words`.
fn with_status(containers: &[Container], words: &[&str]) -> Vec<String> {
    containers
        .iter()
        .filter(|container| words.iter().any(|word| container.status.contains(word)))
        .map(|container| format!("{} [{}]", container.names, container.status))
        .collect()
}

pub fn is_running(container: &Container) -> bool {
    container.status.starts_with("Up")
}

fn containers(readings: &Readings) -> Measured<Vec<Container>> {
    let mut containers = Vec::new();
    for line in docker_output(readings, "docker")?.lines() {
        let Some([id, image, status, names]) = line.split('\t').map(str::to_owned).collect_array()
        else {
            return Err(Gap::unclear("docker ps"));
        };
        containers.push(Container { id, image, status, names });
    }
    Ok(containers)
}

/// The table of `docker system df`.
pub fn disk_usage(readings: &Readings) -> Measured<&str> {
    docker_output(readings, "docker-df")
}

fn docker_output<'a>(readings: &'a Readings, probe: &str) -> Measured<&'a str> {
    readings.stdout(probe).map_err(|gap| match gap.cause {
        Cause::Forbidden => readings.forbidden("this login may not use docker's socket"),
        _ => gap.advise(Cause::Failed, "see ssh_service_status for docker"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn containers_that_are_down_or_unwell_are_flagged() {
        let text = "1\tnginx\tUp 2 hours (healthy)\tweb\n2\tapp\tExited (137) 1 hour ago\tjob\n\
                    3\tpg\tUp 1 hour (unhealthy)\tdb\n4\tapp\tCreated\tnew\n";
        let mut findings = Findings::default();
        let all = check(&Readings::sample(&[("docker", 0, text, "")]), "docker", &mut findings);
        assert_eq!(
            all.unwrap().iter().map(is_running).collect::<Vec<_>>(),
            [true, false, true, false]
        );
        assert_eq!(
            findings.red_flags.warning,
            [
                "exited containers: job [Exited (137) 1 hour ago]",
                "unhealthy containers: db [Up 1 hour (unhealthy)]"
            ]
        );
    }

    #[test]
    fn restarts_are_read_even_if_a_container_was_removed_meanwhile() {
        let text = "Now=64\n/web 5 1970-01-01T00:01:00.123456789Z\n/db 0 1970-01-01T00:01:00Z\n";
        for (stderr, count) in [("Error: No such container: 1f", Some(1)), ("daemon is down", None)]
        {
            let readings = Readings::sample(&[("docker-restarts", 1, text, stderr)]);
            assert_eq!(recent_restarts(&readings).ok().map(|found| found.len()), count);
        }
    }

    #[test]
    fn a_daemon_that_is_down_is_not_zero_containers() {
        let readings =
            Readings::sample(&[("docker", 1, "", "Cannot connect to the Docker daemon")]);
        assert!(containers(&readings).unwrap_err().to_string().contains("ssh_service_status"));
    }
}
