//! The host's identity, load, CPU and memory, from `/proc`.

use itertools::Itertools;
use ssh_mcp_protocol::tools::health::Memory;
use ssh_mcp_protocol::wording::span;

use crate::probe::{Gap, Measured, Readings};
use crate::size_of_kib;
use crate::value;

pub struct System {
    pub hostname: Measured<String>,
    pub kernel: Measured<String>,
    pub date_utc: Measured<String>,
    pub os: Measured<String>,
    pub uptime: Measured<String>,
    pub load: Measured<String>,
    pub connections: Measured<u64>,
}

pub fn system(readings: &Readings) -> System {
    let os = field(readings, "PRETTY_NAME", "/etc/os-release");
    let load = field(readings, "load", "/proc/loadavg");
    System {
        hostname: field(readings, "hostname", "uname"),
        kernel: field(readings, "kernel", "uname"),
        date_utc: field(readings, "date_utc", "date"),
        os: os.map(|name| name.trim_matches(['"', '\'']).to_owned()),
        uptime: uptime(readings),
        load: load.map(|line| line.split(' ').take(3).join(" ")),
        connections: connections(readings),
    }
}

/// One `key=value` line of the system probe. `source` is blamed if the line is missing.
fn field(readings: &Readings, key: &str, source: &str) -> Measured<String> {
    match value(readings.stdout("system")?, key, '=') {
        Some(value) => Ok(value.to_owned()),
        None => Err(Gap::unclear(source)),
    }
}

fn uptime(readings: &Readings) -> Measured<String> {
    let line = field(readings, "uptime", "/proc/uptime")?;
    let whole_seconds = line.split('.').next().unwrap_or_default();
    let seconds = whole_seconds.parse().map_err(|_| Gap::unclear("/proc/uptime"))?;
    Ok(span(seconds))
}

/// How many TCP connections are established, over IPv4 and IPv6.
fn connections(readings: &Readings) -> Measured<u64> {
    parse_connections(readings.stdout("system")?).ok_or_else(|| Gap::unclear("/proc/net/snmp"))
}

/// `/proc/net/snmp` has a row of names and then a row of figures.
fn parse_connections(text: &str) -> Option<u64> {
    let mut rows = text.lines().filter(|line| line.starts_with("Tcp:"));
    let names = rows.next()?;
    let figures = rows.next()?;
    let column = names.split_whitespace().position(|name| name == "CurrEstab")?;
    figures.split_whitespace().nth(column)?.parse().ok()
}

/// The number of CPUs, and the percentage of their time that was busy between two samples.
pub fn cpu(readings: &Readings) -> Measured<(usize, f64)> {
    let text = readings.stdout("cpu")?;
    let samples: Vec<CpuTicks> = text.lines().filter_map(parse_cpu_ticks).collect();
    match &samples[..] {
        [before, after] if after.total > before.total => {
            let idle = (after.idle - before.idle) / (after.total - before.total);
            let busy = (1.0 - idle).clamp(0.0, 1.0);
            // Besides the two samples, the probe prints one line for each CPU.
            let cpus = text.lines().count() - samples.len();
            Ok((cpus, (busy * 1000.0).round() / 10.0))
        }
        _ => Err(Gap::unclear("/proc/stat")),
    }
}

/// The time that all CPUs together have spent since boot.
struct CpuTicks {
    total: f64,
    /// Includes waiting for I/O.
    idle: f64,
}

fn parse_cpu_ticks(line: &str) -> Option<CpuTicks> {
    let mut ticks = Vec::new();
    // Guest time, after the eighth column, is already counted as user time.
    for column in line.strip_prefix("cpu ")?.split_whitespace().take(8) {
        ticks.push(column.parse::<u64>().ok()? as f64);
    }
    let [_user, _nice, _system, idle, io_wait, ..] = ticks[..] else { return None };
    Some(CpuTicks { total: ticks.iter().sum(), idle: idle + io_wait })
}

/// The memory figures, and the percentage in use. Caches are available, so they are not in use.
pub fn memory(readings: &Readings) -> Measured<(Memory, u32)> {
    parse_memory(readings.stdout("memory")?).ok_or_else(|| Gap::unclear("/proc/meminfo"))
}

fn parse_memory(text: &str) -> Option<(Memory, u32)> {
    let kib = |key| value(text, key, ':')?.trim_end_matches(" kB").parse::<u64>().ok();
    let total = kib("MemTotal")?;
    let free = kib("MemFree")?;
    if total == 0 {
        return None;
    }
    let available = match kib("MemAvailable") {
        Some(available) => available,
        // Kernels before 3.14 make no estimate of their own.
        None => free.saturating_add(kib("Buffers")?).saturating_add(kib("Cached")?),
    };
    let used = total.saturating_sub(available);
    let swap = kib("SwapTotal").zip(kib("SwapFree"));
    let memory = Memory {
        total: size_of_kib(total),
        used: size_of_kib(used),
        free: size_of_kib(free),
        available: size_of_kib(available),
        has_swap: swap.is_some_and(|(total, _)| total > 0),
        swap_total: swap.map(|(total, _)| size_of_kib(total)),
        swap_used: swap.map(|(total, free)| size_of_kib(total.saturating_sub(free))),
    };
    Some((memory, (used as f64 * 100.0 / total as f64).round() as u32))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_without_proc_keeps_its_name_and_loses_its_figures() {
        let text = "hostname=bsd\nkernel=FreeBSD 14.1\nPRETTY_NAME=\"FreeBSD 14.1\"\n";
        let bsd = system(&Readings::sample(&[("system", 0, text, "")]));
        assert_eq!((bsd.hostname.unwrap(), bsd.os.unwrap()), ("bsd".into(), "FreeBSD 14.1".into()));
        assert!(bsd.load.is_err() && bsd.uptime.is_err() && bsd.connections.is_err());

        let text =
            "uptime=7300.51 9.1\nload=0.10 0.20 0.30 1/99 7\nTcp: MaxConn CurrEstab\nTcp: -1 12\n";
        let linux = system(&Readings::sample(&[("system", 0, text, "")]));
        assert_eq!(
            (linux.uptime, linux.load, linux.connections),
            (Ok("2 h".into()), Ok("0.10 0.20 0.30".into()), Ok(12))
        );
    }

    #[test]
    fn cpu_use_is_the_difference_of_two_samples() {
        let first = "cpu  100 0 100 700 100 0 0 0 50 0\ncpu0 1 1 1 1 1\ncpu1 1 1 1 1 1\n";
        for (second, expected) in [
            ("cpu  108 0 102 715 105 0 0 0 58 0", Some((2, 33.3))),
            ("cpu  100 0 100 740 100 0 0 0 50 0", Some((2, 0.0))),
            // Some sandboxes show counters that never move.
            ("cpu  100 0 100 700 100 0 0 0 50 0", None),
            ("", None),
        ] {
            let readings = Readings::sample(&[("cpu", 0, &format!("{first}{second}"), "")]);
            assert_eq!(cpu(&readings).ok(), expected, "{second}");
        }
    }

    #[test]
    fn memory_in_use_leaves_out_caches() {
        for (text, expected) in [
            ("MemTotal: 4096 kB\nMemFree: 100 kB\nMemAvailable: 3072 kB\n", Some(("1.0M", 25))),
            (
                "MemTotal: 4096 kB\nMemFree: 1024 kB\nBuffers: 24 kB\nCached: 1000 kB",
                Some(("2.0M", 50)),
            ),
            ("MemTotal: 0 kB\nMemFree: 0 kB\nMemAvailable: 0 kB\n", None),
            ("% Unknown command", None),
        ] {
            let memory = parse_memory(text);
            assert_eq!(memory.as_ref().map(|(memory, pct)| (memory.used.as_str(), *pct)), expected);
        }
    }
}
