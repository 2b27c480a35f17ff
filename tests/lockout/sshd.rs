//! sshd's settings and units, and reboots.

use ssh_mcp_tests::*;

use crate::allow_only_root;
use crate::scene::{CONFIRMED, DROP_IN, Scene, state_of};

const UNITS: &str = "/etc/systemd/system /etc/rc?.d";

/// As on Ubuntu: only the socket is enabled, and a generator gives it the ports of sshd's settings.
const SOCKET_ACTIVATION: &str = r#"
mkdir -p /etc/systemd/system-generators
cat >/etc/systemd/system-generators/sshd-socket-generator <<'END'
#!/bin/sh
mkdir -p "$1/ssh.socket.d"
{ printf '[Socket]\nListenStream=\n'; sed -n 's/^Port /ListenStream=/p' /etc/ssh/sshd_config.d/*.conf; } >"$1/ssh.socket.d/addresses.conf"
END
chmod +x /etc/systemd/system-generators/sshd-socket-generator
cp /etc/ssh/sshd_config.d/lab.conf /var/tmp/lab.conf
systemctl -q disable --now ssh.service; systemctl -q enable --now ssh.socket"#;
const NO_SOCKET_ACTIVATION: &str = "
rm -r /etc/systemd/system-generators; mv /var/tmp/lab.conf /etc/ssh/sshd_config.d/lab.conf
systemctl -q disable --now ssh.socket; systemctl stop ssh.service; systemctl -q enable ssh.service";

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
async fn a_port_counts_as_tested_only_once_the_socket_has_it() {
    let mut scene = Scene::new("model", 60).await;
    scene.set_up(SOCKET_ACTIVATION, NO_SOCKET_ACTIVATION).await;
    let before = state_of(&format!("/etc/ssh {UNITS}")).await;
    let test =
        "systemctl daemon-reload && systemctl stop ssh.service && systemctl restart ssh.socket";
    scene.keeps("sed -i 's/^Port 22$/Port 2298/' /etc/ssh/sshd_config.d/lab.conf").await;
    scene.keeps("systemctl restart ssh").await.says(test);
    scene.reverts(test).await.says("What went back: /etc/ssh/sshd_config.d/lab.conf");
    scene.reverts("systemctl disable --now ssh.socket").await.says("next boot");
    assert_eq!(state_of(&format!("/etc/ssh {UNITS}")).await, before);
    lab::root("systemctl is-active ssh.socket").await;

    let good = format!("echo 'Port 2298' >{DROP_IN} && {test}");
    assert!(!scene.keeps(&good).await.text.contains("untested"));
}

#[tokio::test]
async fn masked_disabled_and_overridden_units_come_back() {
    let mut scene = Scene::new("model", 60).await;
    let unit = "/etc/systemd/system/ssh.service";
    scene.set_up("true", &format!("rm -f {unit}; systemctl -q enable ssh.service")).await;
    let before = state_of(UNITS).await;
    let reply = scene.reverts("systemctl mask --now ssh").await;
    reply.says(&format!("Removed: {unit}")).says("Started again: ssh.service");
    scene.reverts("systemctl disable ssh").await.says("next boot");
    let other_port = format!(
        "sed 's/-D /-D -p 2298 /' /lib/systemd/system/ssh.service >{unit} && systemctl daemon-reload"
    );
    scene.keeps(&other_port).await;
    scene.keeps("systemctl reload ssh").await.says("untested");
    scene.reverts("systemctl restart ssh").await;
    assert_eq!(state_of(UNITS).await, before);
}

#[tokio::test]
async fn only_the_failed_change_goes_back() {
    let mut scene = Scene::new("model", 60).await;
    let (client, theirs) = ("/etc/ssh/ssh_config.d/a.conf", "/etc/ssh/sshd_config.d/a.conf");
    scene.set_up("true", &format!("rm -f {client} {theirs}")).await;
    assert!(!scene.write(client, "Compression yes\n").await.ok().text.contains("guard"));
    scene.write_drop_in("LoginGraceTime 99\n").await.ok();
    lab::root(&format!("echo 'X11Forwarding no' >{theirs}; systemctl reload ssh")).await;

    // The person edits the very file, and another one while the reload's command runs.
    scene.write_drop_in("LoginGraceTime 99\nAllowUsers root\n").await.ok();
    lab::root(&format!("echo 'MaxAuthTries 9' >>{DROP_IN}")).await;
    let meanwhile = format!("echo 'PrintMotd no' >>{theirs}");
    let reply = scene.reverts_beside("systemctl reload ssh", &meanwhile).await;
    reply.says(&format!("apart from the changes of others: {DROP_IN}. "));
    assert_eq!(
        lab::root(&format!("cat {client} {theirs} {DROP_IN}")).await,
        "Compression yes\nX11Forwarding no\nPrintMotd no\nLoginGraceTime 99\nMaxAuthTries 9"
    );
}

#[tokio::test]
async fn a_reboot_waits_until_the_change_is_tested() {
    let scene = Scene::new("model", 60).await;
    // The `false` keeps a fault in the guard from taking the lab down.
    let reboot = format!("false && systemctl reboot {CONFIRMED}");
    let both = format!("echo 'AllowUsers root' >{DROP_IN}; {reboot}");
    scene.client.sudo(&both).await.fails("in a call of its own");
    assert!(!lab::exists(DROP_IN).await);

    scene.write_drop_in("AllowUsers root\n").await.ok();
    let reply = scene.client.sudo(&reboot).await.fails("nothing ran");
    reply.says(DROP_IN).says("`systemctl restart ssh.service`");
    let window = scene.rig.window().await;
    let unguarded = json!({"command": reboot, "sudo": true, "guard": false});
    let call = scene.client.begin("ssh_exec", unguarded).await;
    window.shows("NOT guarded: it reboots").await;
    window.deny(call).await;

    scene.reverts("systemctl restart ssh.service").await;
    let is_let_through = async || !scene.client.sudo(&reboot).await.text.contains("nothing ran");
    assert!(is_let_through().await);
    // A change that was taken out again needs no test.
    scene.write_drop_in("AllowUsers root\n").await.ok();
    scene.keeps(&format!("rm {DROP_IN}")).await;
    assert!(is_let_through().await);
}

#[tokio::test]
async fn a_revert_that_falls_short_is_not_called_one() {
    let mut scene = Scene::new("model", 60).await;
    let pinned = "/etc/ssh/pinned";
    scene.set_up(&format!("echo old >{pinned}"), &format!("umount {pinned}; rm {pinned}")).await;
    let command =
        format!("echo new >{pinned}; mount --bind -o ro {pinned} {pinned}; {}", allow_only_root());
    let reply = scene.client.sudo(&command).await.fails("guard: revert failed");
    reply.says(&format!("NOT as it was: {pinned}")).says("Logins work again");
}
