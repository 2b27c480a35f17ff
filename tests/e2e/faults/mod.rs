//! What holds when links, hosts and our own processes fail. `docs/security.md` states the promises.

mod crashes;
mod cuts;
mod hostile;
mod installation;
mod links;
mod load;
mod soak;

use std::fs;

use ssh_mcp_tests::*;

fn unattended(profile: Value) -> Rig {
    Rig::with(merged(profile, json!({"approval": "never"})))
}

/// The live processes on this machine whose `/proc` file holds `text`.
fn processes_with(file: &str, text: &str) -> Vec<u32> {
    let pids = fs::read_dir("/proc").unwrap().flatten();
    pids.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .filter(|pid| {
            let content = fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default();
            String::from_utf8_lossy(&content).contains(text) && is_alive(*pid)
        })
        .collect()
}

fn masters(rig: &Rig) -> Vec<u32> {
    processes_with("cmdline", &format!("{}/m", rig.paths().sockets.display()))
}

async fn until_logged_out(account: &Account) {
    // The user's own systemd is logind's business.
    let ours = format!("ps -o stat=,comm= -u {} | grep -vE '^Z|systemd|sd-pam'", account.name);
    until("nothing of ours is left on the host", async || !lab::attempt(&ours).await.0).await;
}

/// Starts a change that notes its start in the file `name`, and runs until it can read `go`.
async fn begin_change(client: &Client, account: &Account, name: &str) -> Pending {
    let command = format!("echo ran >>{name}; until test -e go; do sleep 0.2; done");
    let call = client.begin("ssh_exec", json!({"command": command, "timeout": 600_000})).await;
    until("the change has begun", async || account.has(name).await).await;
    call
}
