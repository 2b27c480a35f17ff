//! The lockout guard, and a reboot. These tests break the whole lab host's logins for a moment, so they are a
//! program of their own, and run one at a time.

// A test's helpers fail by panicking, like the test itself.
#![allow(clippy::unwrap_used)]

mod accounts;
mod firewall;
mod scene;
mod sshd;

use ssh_mcp_tests::*;

use self::scene::{DROP_IN, Scene};

fn allow_only_root() -> String {
    format!("echo 'AllowUsers root' >{DROP_IN} && systemctl reload ssh")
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
    scene.write_drop_in("LoginGraceTime 99\n").await.ok();
    scene.client.sudo("systemctl reload ssh").await.ok();
    scene.client.sudo("systemctl reboot # CONFIRMED-DESTRUCTIVE").await;
    let reply = scene.client.call("ssh_wait", json!({"reboot": true, "timeout": 180_000})).await;
    reply.ok().says("Met");
    scene.client.call("ssh_wait", json!({"unit": "lab-ready"})).await.ok().says("Met");
    assert!(!lab::exists("/run/before-reboot").await);
}
