//! One test's login, and the means to leave the host as that test found it.

use std::process::Command;

use ssh_mcp_tests::*;
use tokio::sync::{Mutex, MutexGuard};

pub const DROP_IN: &str = "/etc/ssh/sshd_config.d/guarded.conf";
pub const CONFIRMED: &str = "# CONFIRMED-DESTRUCTIVE";
/// A relay to sshd from another network namespace, since firewalld and ufw let loopback in.
pub const OUTSIDE: &str = "10.77.0.2";

pub struct Scene {
    pub client: Client,
    pub rig: Rig,
    pub account: Account,
    clean_up: String,
    _turn: MutexGuard<'static, ()>,
}

impl Scene {
    pub async fn new(audience: &str, timer_seconds: u32) -> Self {
        static TURN: Mutex<()> = Mutex::const_new(());
        let turn = TURN.lock().await;
        lab::root("rm -rf /run/ssh-mcp-guard/untested; systemctl reset-failed").await;
        let account = Account::with_sudo().await;
        let own = account.sudo_profile(json!({"approval": "never"}));
        let with = |settings| merged(own.clone(), settings);
        let mut rig = Rig::new(json!({"default": "h", "profiles": {
            "h": own,
            "moved": with(json!({"port": 2299})),
            "outside": with(json!({"host": OUTSIDE})),
            "renewed": with(json!({"sudoPassword": "a-new-password"})),
        }}));
        rig.set_variable("SSH_MCP_AUDIENCE", audience);
        rig.set_variable("SSH_MCP_GUARD_SECONDS", timer_seconds.to_string());
        Self { client: rig.client().await, rig, account, clean_up: String::new(), _turn: turn }
    }

    /// Runs `script` as root now, and `clean_up` when the test ends, even in failure.
    pub async fn set_up(&mut self, script: &str, clean_up: &str) {
        self.clean_up = format!("{clean_up}\n{}", self.clean_up);
        lab::root(script).await;
    }

    /// With the system's ssh, and none of the product.
    pub async fn can_log_in(&self) -> bool {
        let mut ssh = tokio::process::Command::new("ssh");
        ssh.args(["-n", "-F", "/dev/null", "-o", "BatchMode=yes", "-o", "ConnectTimeout=2"]);
        ssh.args(["-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null", "-i"]);
        ssh.arg(lab::key()).args([&format!("{}@127.0.0.1", self.account.name), "echo in"]);
        ssh.output().await.unwrap().stdout == b"in\n"
    }

    /// A model's answer has no fields, so this is from the audit log.
    pub fn last_guard(&self) -> Value {
        self.rig.ended_calls().pop().unwrap()["guard"].take()
    }

    pub async fn was_reverted(&self, reply: Reply) -> Reply {
        let reply = reply.fails("guard: reverted");
        assert_eq!(self.last_guard(), "reverted");
        assert!(self.can_log_in().await);
        reply
    }

    /// Runs a command as root that the guard must revert.
    pub async fn reverts(&self, command: &str) -> Reply {
        self.was_reverted(self.client.sudo(&format!("{command} {CONFIRMED}")).await).await
    }

    pub async fn keeps(&self, command: &str) -> Reply {
        self.client.sudo(command).await.ok().says("guard: kept")
    }

    /// The same as `reverts`, while a person runs `theirs` before the command has ended.
    pub async fn reverts_beside(&self, command: &str, theirs: &str) -> Reply {
        let pipe = format!("/tmp/{}", unique());
        lab::root(&format!("mkfifo {pipe}")).await;
        let command = format!("{command}; cat {pipe}");
        let person = format!("exec 3>{pipe}; rm {pipe}\n{theirs}");
        tokio::join!(self.reverts(&command), lab::root(&person)).0
    }

    pub async fn write(&self, path: &str, content: &str) -> Reply {
        let file = json!({"path": path, "content": content});
        self.client.call("ssh_file_write", json!({"files": file, "sudo": true})).await
    }

    pub async fn write_drop_in(&self, content: &str) -> Reply {
        self.write(DROP_IN, content).await
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        let script = format!(
            "{}
             if [ -e {DROP_IN} ] || ! systemctl -q is-active ssh.service; then
               rm -f {DROP_IN}; systemctl reset-failed; systemctl restart ssh.service
             fi
             rm -rf /run/ssh-mcp-guard/untested; systemctl start lab-ready",
            self.clean_up
        );
        let mut ssh = Command::new("ssh");
        ssh.args(["-n", "-F"]).arg(lab::directory().join("ssh_config")).args(["lab", &script]);
        let output = ssh.output().unwrap();
        assert!(output.status.success() || std::thread::panicking(), "{output:?}");
    }
}

/// The kind, mode, owner and content of all under these paths.
pub async fn state_of(paths: &str) -> String {
    lab::root(&format!(
        "find {paths} -printf '%p %y %m %u:%g %l\\n' -type f -exec cksum {{}} + | sort"
    ))
    .await
}
