//! Links that die, and hosts that restart.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use ssh_mcp_tests::*;
use tokio::net::TcpStream;

use super::{begin_change, masters, unattended, until_logged_out};

const NOTICE_TIME: Duration = Duration::from_secs(15);

/// Breaks the link under a change and a read, and checks what each is told and how soon.
async fn outlive(rig: &Rig, account: &Account, fault: impl FnOnce(u32)) {
    let client = rig.client().await;
    let change = begin_change(&client, account, "count").await;
    let [master] = masters(rig)[..] else { panic!("there is not one master") };
    let broken = Instant::now();
    fault(master);
    let read = client.begin("ssh_exec", json!({"command": "cat count"})).await;
    change.reply().await.fails("outcome is unknown");
    assert!(broken.elapsed() < NOTICE_TIME, "noticed after {:?}", broken.elapsed());
    assert_eq!(read.reply().await.stdout(), "ran\n");
    assert!(rig.audit().iter().any(|entry| entry["outcome"] == "unknown"));
    until("the old master is gone", async || !is_alive(master)).await;
    assert_eq!(client.exec("touch go; cat count").await.stdout(), "ran\n");
}

#[tokio::test]
async fn a_silent_link_and_a_frozen_or_killed_master_are_replaced() {
    let relay = Relay::to(22, Duration::ZERO).await;
    let silent = async {
        let account = Account::new().await;
        let rig = unattended(account.profile(json!({"port": relay.port})));
        outlive(&rig, &account, |_| relay.silence()).await;
    };
    let signalled = async |with: Signal| {
        let account = Account::new().await;
        let rig = unattended(account.profile(json!({})));
        outlive(&rig, &account, |master| signal(master, with)).await;
        rig.run("sshmcpd", &["stop"]).await;
        until_logged_out(&account).await;
    };
    tokio::join!(silent, signalled(Signal::STOP), signalled(Signal::KILL));
}

/// An sshd in a process namespace of its own inside the lab, so that it can lose all its processes.
struct OwnHost {
    unit: String,
    port: u16,
}

impl OwnHost {
    async fn boot(&self) {
        let Self { unit, port } = self;
        lab::root(&format!(
            "systemd-run -q --collect -u {unit} -p KillSignal=KILL -p RuntimeMaxSec=600 \
             unshare --mount --pid --fork --mount-proc sh -c \
             'mount -t tmpfs none /etc/systemd; echo KillUserProcesses=yes >/etc/systemd/logind.conf
             while :; do /usr/sbin/sshd -D -p {port} -o UsePAM=no -o PidFile=/run/{unit}; done'"
        ))
        .await;
        self.until_listening().await;
    }

    async fn until_listening(&self) {
        until("it listens", async || TcpStream::connect(("127.0.0.1", self.port)).await.is_ok())
            .await;
    }

    async fn kill_every_sshd(&self) {
        let group = format!("/sys/fs/cgroup/system.slice/{}.service/cgroup.procs", self.unit);
        lab::root(&format!("kill -KILL $(pgrep -x sshd | grep -Fxf {group}) || true")).await;
        self.until_listening().await;
    }

    async fn halt(&self) {
        lab::root(&format!("systemctl stop {}", self.unit)).await;
    }
}

#[tokio::test]
async fn sshd_restarts_and_the_host_reboots() {
    let (account, host) =
        (Account::new().await, OwnHost { unit: unique(), port: fastrand::u16(20_000..30_000) });
    host.boot().await;
    let rig = unattended(account.profile(json!({"port": host.port})));
    let (client, sleep) = (rig.client().await, lab::long_sleep());
    let job = client.call("ssh_exec", json!({"command": sleep, "detach": true})).await.ok();
    assert!(!job.text.contains("KillUserProcesses"), "this sshd has no logind to kill it");
    let job = json!({"id": job.fields["job_id"]});
    let state =
        async || client.call("ssh_job_status", job.clone()).await.ok().each("jobs", "state");

    let change = begin_change(&client, &account, "restart").await;
    host.kill_every_sshd().await;
    change.reply().await.fails("outcome is unknown");
    assert_eq!(state().await, json!(["running"]));

    let change = begin_change(&client, &account, "reboot").await;
    host.halt().await;
    change.reply().await.fails("outcome is unknown");
    client.exec("touch while-down").await.fails("was not reached");
    host.boot().await;
    assert_eq!(state().await, json!(["lost"]));
    assert_eq!(client.exec("ls; cat re*").await.stdout(), "reboot\nrestart\nran\nran\n");
    host.halt().await;
}

#[tokio::test]
async fn a_connection_that_has_ended_holds_no_descriptor() {
    let rig = unattended(Account::new().await.profile(json!({})));
    let client = rig.client().await;
    client.call("ssh_monitor", json!({"action": "list"})).await.ok();
    let descriptors = format!("/proc/{}/fd", rig.daemon_pid().await);
    let count = || std::fs::read_dir(&descriptors).unwrap().count();
    let before = count();
    for _ in 0..3 {
        client.exec("true").await.ok();
        client.call("ssh_monitor", json!({"action": "close"})).await.ok();
    }
    until("they are all closed", async || count() <= before).await;
}

/// dropbear 2022.83 drops the connection if one channel's process ends while another is being opened.
#[tokio::test]
async fn overlapping_changes_keep_their_login_to_a_distant_dropbear() {
    let relay = Relay::to(lab::BUSYBOX, Duration::from_millis(40)).await;
    let rig = unattended(lab::key_profile("box", relay.port));
    let [own, relayed] = [lab::BUSYBOX, relay.port].map(|port| format!("]:{port} "));
    rig.write("home/.ssh/known_hosts", lab::known_hosts().replace(&own, &relayed));
    let client = rig.client().await;
    let change =
        async |round: usize| client.exec(&format!("mkdir -p .; sleep 0.0{}", round % 10)).await;
    for reply in join_all((0..60).map(change)).await {
        reply.ok();
    }
    assert_eq!(rig.ssh_runs(), 1);
}
