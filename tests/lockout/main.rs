//! The lockout guard, and a reboot. These tests break the whole lab host's logins for a moment, so they are a
//! program of their own, and run one at a time.

// A test's helpers fail by panicking, like the test itself.
#![allow(clippy::unwrap_used)]

use ssh_mcp_tests::*;
use tokio::sync::{Mutex, MutexGuard};

const DROP_IN: &str = "/etc/ssh/sshd_config.d/guarded.conf";
const DROP_ALL: &str = "printf 'table inet guarded {\\n chain input { type filter hook input priority 0; policy drop; }\\n}\\n' | nft -f -";

struct Scene {
    client: Client,
    rig: Rig,
    account: Account,
    _turn: MutexGuard<'static, ()>,
}

impl Scene {
    async fn new(audience: &str, timer_seconds: u32) -> Self {
        static TURN: Mutex<()> = Mutex::const_new(());
        let turn = TURN.lock().await;
        lab::root(&format!("rm -rf {DROP_IN} /run/ssh-mcp-guard/before-reload; systemctl reset-failed; systemctl restart ssh")).await;
        let account = Account::with_sudo().await;
        let unattended = json!({"approval": "never"});
        let other_port = merged(account.sudo_profile(unattended.clone()), json!({"port": 2299}));
        let mut rig = Rig::new(
            json!({"profiles": {"h": account.sudo_profile(unattended), "moved": other_port}}),
        );
        rig.set_variable("SSH_MCP_AUDIENCE", audience);
        rig.set_variable("SSH_MCP_GUARD_SECONDS", timer_seconds.to_string());
        Self { client: rig.client().await, rig, account, _turn: turn }
    }

    /// With the system's ssh, and none of the product.
    async fn can_log_in(&self) -> bool {
        let mut ssh = tokio::process::Command::new("ssh");
        ssh.args(["-n", "-F", "/dev/null", "-o", "BatchMode=yes", "-o", "ConnectTimeout=2"]);
        ssh.args(["-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null", "-i"]);
        ssh.arg(lab::key()).args([&format!("{}@127.0.0.1", self.account.name), "true"]);
        ssh.output().await.unwrap().status.success()
    }

    /// A model's answer has no fields, so this is from the audit log.
    fn last_guard(&self) -> Value {
        self.rig.ended_calls().pop().unwrap()["guard"].take()
    }

    async fn was_reverted(&self, reply: Reply) {
        reply.fails("went back");
        assert_eq!(self.last_guard(), "reverted");
        assert!(self.can_log_in().await);
    }

    async fn write_drop_in(&self, content: &str) -> Reply {
        let file = json!({"path": DROP_IN, "content": content});
        self.client.call("ssh_file_write", json!({"files": file, "sudo": true})).await
    }
}

fn allow_only_root() -> String {
    format!("echo 'AllowUsers root' >{DROP_IN} && systemctl reload ssh")
}

#[tokio::test]
async fn a_bad_allow_users_is_reverted() {
    let scene = Scene::new("model", 60).await;
    scene.was_reverted(scene.client.sudo(&allow_only_root()).await).await;
    assert!(!lab::exists(DROP_IN).await);
    // The failed trial holds back no later login.
    scene.client.call("ssh_monitor", json!({"action": "close"})).await.ok();
    scene.client.exec("true").await.ok();
    assert!(scene.rig.audit().iter().any(|line| line["guard"] == "reverted"));
}

#[tokio::test]
async fn a_bad_write_is_reverted_at_its_later_reload() {
    let scene = Scene::new("model", 60).await;
    for content in ["AllowUsers root\n", "AllowUsers root nobody\n"] {
        scene.write_drop_in(content).await.ok().says("after a reload");
        assert_eq!(scene.last_guard(), "kept");
    }
    for reloads_nothing in ["systemctl start ssh", "false && systemctl reload ssh"] {
        scene.client.sudo(reloads_nothing).await;
        assert_eq!(scene.last_guard(), "kept");
    }
    scene.was_reverted(scene.client.sudo("systemctl reload ssh").await).await;
    assert!(!lab::exists(DROP_IN).await);
}

#[tokio::test]
async fn emptied_keys_and_broken_sudoers_are_reverted() {
    let scene = Scene::new("model", 60).await;
    scene.was_reverted(scene.client.exec(": >~/.ssh/authorized_keys").await).await;
    scene.was_reverted(scene.client.exec("chmod 777 ~ # CONFIRMED-DESTRUCTIVE").await).await;
    let path = format!("/etc/sudoers.d/{}", scene.account.name);
    let broken = json!({"files": {"path": path, "content": "no such syntax\n"}, "sudo": true});
    scene
        .was_reverted(scene.client.call("ssh_file_write", broken).await.says("sudo does not"))
        .await;
    assert_eq!(scene.client.sudo("id -u").await.ok().text, "0\n");
}

#[tokio::test]
async fn a_firewall_that_cuts_the_open_connection_is_reverted_by_the_timer() {
    let scene = Scene::new("model", 4).await;
    scene.was_reverted(scene.client.sudo(DROP_ALL).await).await;
    assert!(!lab::root("nft list tables").await.contains("guarded"));
}

#[tokio::test]
async fn ufw_with_no_rule_for_ssh_is_reverted() {
    let scene = Scene::new("model", 60).await;
    // The lab is reached over loopback, which ufw would let in. Nor may it load modules or set sysctls.
    lab::root(
        "sed -i '/-i lo -j ACCEPT/d' /etc/ufw/before.rules
         sed -i 's/^IPT_SYSCTL=.*/IPT_SYSCTL=/; s/^IPT_MODULES=.*/IPT_MODULES=/; s/^IPV6=.*/IPV6=no/' /etc/default/ufw
         sed -i 's/^LOGLEVEL=.*/LOGLEVEL=off/' /etc/ufw/ufw.conf",
    )
    .await;
    scene.was_reverted(scene.client.sudo("ufw --force enable").await).await;
    assert_eq!(lab::root("ufw status").await, "Status: inactive");
}

#[tokio::test]
async fn the_timer_reverts_when_the_daemon_is_killed() {
    let scene = Scene::new("model", 4).await;
    let sleep = lab::long_sleep();
    let command = format!("{}; {sleep}", allow_only_root());
    let _call = scene.client.begin("ssh_exec", json!({"command": command, "sudo": true})).await;
    until("the change is made", async || lab::is_running(&sleep).await).await;
    scene.rig.kill_daemon().await;
    until("the file is gone", async || !lab::exists(DROP_IN).await).await;
    until("the login works", async || scene.can_log_in().await).await;
}

#[tokio::test]
async fn a_good_change_is_kept_even_if_it_outlasts_the_timer() {
    let scene = Scene::new("model", 4).await;
    let slow = format!("echo 'LoginGraceTime 99' >{DROP_IN} && sleep 6 && systemctl reload ssh");
    scene.client.sudo(&slow).await.ok();
    assert_eq!(scene.last_guard(), "kept");
    let has_timer = async || lab::attempt("pgrep -f 'ssh-mcp-guard.*timer[.]sh'").await.0;
    until("no timer is left", async || !has_timer().await).await;
    // A later revert goes back to this state, and no further.
    scene.was_reverted(scene.client.sudo(&allow_only_root()).await).await;
    assert_eq!(lab::root(&format!("cat {DROP_IN}")).await, "LoginGraceTime 99");
}

#[tokio::test]
async fn another_profile_can_prove_the_login() {
    let scene = Scene::new("model", 60).await;
    for (port, result) in [(2298, "reverted"), (2299, "kept")] {
        let command = format!("echo 'Port {port}' >{DROP_IN} && systemctl restart ssh");
        let call = json!({"command": command, "sudo": true, "guardProfile": "moved"});
        scene.client.call("ssh_exec", call).await;
        assert_eq!(scene.last_guard(), result);
    }
}

#[tokio::test]
async fn a_program_without_the_guard_is_warned_and_a_test_logs_in_afresh() {
    let scene = Scene::new("program", 60).await;
    let unguarded = json!({"command": allow_only_root(), "sudo": true, "guard": false});
    let reply = scene.client.call("ssh_exec", unguarded).await.ok().says("A NEW LOGIN NOW FAILS");
    assert_eq!(reply.fields["guard"], "unguarded");
    let test = async || scene.client.call("ssh_monitor", json!({"action": "test"})).await;
    assert_eq!(test().await.fails("still works").fields["state"], "rejected");
    let repair = format!("rm {DROP_IN}; systemctl reload ssh");
    scene
        .client
        .call("ssh_exec", json!({"command": repair, "sudo": true, "guard": false}))
        .await
        .ok();
    until("the login works", async || !test().await.is_error).await;
}

#[tokio::test]
async fn a_model_cannot_drop_the_guard_unasked_and_the_person_can_switch_it() {
    let scene = Scene::new("model", 60).await;
    let window = scene.rig.window().await;
    let call = json!({"command": allow_only_root(), "sudo": true, "guard": false});
    let call = scene.client.begin("ssh_exec", call).await;
    window.shows("NOT guarded").await;
    window.armed().await;
    window.press("l");
    window.shows("Guarded: reverted unless").await;
    scene.was_reverted(window.approve(call).await).await;
}

#[tokio::test]
async fn a_wait_rides_out_a_reboot() {
    let scene = Scene::new("model", 60).await;
    lab::root("touch /run/before-reboot").await;
    scene.client.sudo("systemctl reboot # CONFIRMED-DESTRUCTIVE").await;
    let reply = scene.client.call("ssh_wait", json!({"reboot": true, "timeout": 180_000})).await;
    reply.ok().says("Met");
    scene.client.call("ssh_wait", json!({"unit": "lab-ready"})).await.ok().says("Met");
    assert!(!lab::exists("/run/before-reboot").await);
}
