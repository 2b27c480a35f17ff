//! Processes on this machine that a test started.

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};

pub fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid as i32).expect("a pid"), signal).expect("a live process");
}

/// How a child has ended, for a failing test to print. It is left for its owner to collect.
pub async fn fate(child: u32) -> String {
    let id = Pid::from_raw(child as i32).expect("a pid");
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    // Its pipes close a moment before it has ended.
    for _ in 0..100 {
        match waitid(WaitId::Pid(id), options) {
            Ok(Some(end)) => {
                return match end.exit_status() {
                    Some(code) => format!("exited with {code}"),
                    None => {
                        format!("was killed by signal {}", end.terminating_signal().unwrap_or(0))
                    }
                };
            }
            Ok(None) => tokio::time::sleep(std::time::Duration::from_millis(20)).await,
            Err(error) => return format!("is gone ({error})"),
        }
    }
    "still runs".into()
}

fn status_field(pid: u32, field: &str) -> Option<String> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'))?;
    line.split_whitespace().next().map(str::to_owned)
}

/// A killed process holds its sockets until its last thread has ended, which can be after the first.
pub fn is_alive(pid: u32) -> bool {
    status_field(pid, "State").is_some_and(|state| state != "Z")
        || status_field(pid, "Threads").is_some_and(|threads| threads != "1")
}

/// `field` is `VmRSS` for now, or `VmHWM` for the peak.
pub fn memory_kib(pid: u32, field: &str) -> u64 {
    status_field(pid, field).and_then(|figure| figure.parse().ok()).expect("a live process")
}
