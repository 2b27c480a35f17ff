//! This machine: its programs, and a line that says what the figures were measured on.

use std::fs;
use std::process::Stdio;

use tokio::process::Command;

use crate::peer;

/// What a command that must succeed printed.
pub async fn run(command: &mut Command) -> String {
    let output = command.stdin(Stdio::null()).output().await.expect("it starts");
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command:?} failed:\n{printed}");
    printed.trim_end().to_owned()
}

pub async fn describe() -> String {
    let read = |file: &str| fs::read_to_string(file).unwrap_or_default();
    let (processors, load) = (read("/proc/cpuinfo"), read("/proc/loadavg"));
    let model = processors.lines().find_map(|line| line.strip_prefix("model name\t: "));
    let ssh = run(Command::new("ssh").arg("-V")).await;
    let peer = match peer::program() {
        Some(program) => run(Command::new(program).arg("--version")).await,
        None => format!("{} is not on PATH", peer::NAME),
    };
    format!(
        "{} cores of {}, Linux {}, load {} at the start; {}; {peer}.",
        std::thread::available_parallelism().expect("a count of cores"),
        model.unwrap_or("an unnamed processor"),
        read("/proc/sys/kernel/osrelease").trim(),
        load.split(' ').next().unwrap_or_default(),
        ssh.split([' ', ',']).next().unwrap_or_default(),
    )
}

/// Processor time so far: all of it, and what a hypervisor gave to other machines.
pub fn ticks() -> (f64, f64) {
    let stat = fs::read_to_string("/proc/stat").expect("/proc/stat");
    let columns: Vec<f64> = stat.split_whitespace().skip(1).take(8).flat_map(str::parse).collect();
    (columns.iter().sum(), columns[7])
}
