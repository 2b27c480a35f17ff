//! Finding and ending the ssh process behind a control socket, so that none outlives the daemon.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use openssh_mux_client as mux;
use rustix::process::{Pid, Signal, kill_process};
use tokio::process::{Child, Command};
use tokio::time::timeout;

/// A master that takes longer than this to answer on its socket counts as stuck.
pub const ANSWER_TIME: Duration = Duration::from_secs(5);
/// A control socket is named `m` and this many random bytes in hex. The name is short because a
/// socket's whole path is limited to about 100 bytes.
const NAME_BYTES: usize = 5;

pub fn new_socket_path(directory: &Path) -> io::Result<PathBuf> {
    let mut bytes = [0; NAME_BYTES];
    getrandom::fill(&mut bytes).map_err(io::Error::other)?;
    Ok(directory.join(format!("m{}", hex::encode(bytes))))
}

fn is_socket_name(name: &OsStr) -> bool {
    let Some(digits) = name.as_encoded_bytes().strip_prefix(b"m") else { return false };
    hex::decode(digits).is_ok_and(|bytes| bytes.len() == NAME_BYTES)
}

/// Asks the master for its pid. The `openssh` crate sends the same request, but discards the pid.
pub async fn pid_of(socket: &Path) -> Option<Pid> {
    let request = async { mux::Connection::connect(socket).await?.send_alive_check().await };
    match timeout(ANSWER_TIME, request).await {
        Ok(Ok(pid)) => Pid::from_raw(pid.get() as i32),
        _ => None,
    }
}

pub fn terminate(master: Pid) {
    let _ = kill_process(master, Signal::TERM);
    // A stopped process acts on TERM only once it runs again.
    let _ = kill_process(master, Signal::CONT);
}

/// Starts a shell that ends the master if the daemon dies, which it notices by its input closing.
/// Otherwise the master would stay for as long as one of its commands runs.
pub fn spawn_watchdog(master: Pid) -> io::Result<Child> {
    watchdog_for(&master.as_raw_nonzero().to_string())
}

/// The same for the process group of a login that is under way. Dropping it ends the watch.
pub fn spawn_group_watchdog(group: u32) -> io::Result<Child> {
    watchdog_for(&format!("-{group}"))
}

fn watchdog_for(target: &str) -> io::Result<Child> {
    Command::new("/bin/sh")
        .args(["-c", r#"read -r _; kill -TERM "$1""#, "ssh-mcp-guard", target])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .process_group(0)
        .spawn()
}

/// Ends the masters that an earlier daemon left in `directory` when it was killed.
pub async fn end_leftovers(directory: &Path) {
    let Ok(entries) = std::fs::read_dir(directory) else { return };
    for entry in entries.flatten() {
        if !is_socket_name(&entry.file_name()) {
            continue;
        }
        let socket = entry.path();
        if let Some(master) = pid_of(&socket).await {
            terminate(master);
        }
        let _ = std::fs::remove_file(&socket);
    }
}
