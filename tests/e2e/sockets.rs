//! A socket directory that is deleted under the daemon.

use std::fs;

use ssh_mcp_tests::*;

#[tokio::test]
async fn the_daemon_makes_it_again_and_keeps_its_sessions_and_window() {
    let account = Account::new().await;
    let rig = Rig::with(account.profile(json!({})));
    let (client, window) = (rig.client().await, rig.window().await);
    account.run("touch before").await;
    client.exec("touch first").await.ok();
    let pid = rig.daemon_pid().await;
    let slow = json!({"command": "touch begun; until test -e go; do sleep 0.1; done; echo whole"});
    let running = client.begin("ssh_exec", slow).await;
    until("it has begun", async || account.has("begun").await).await;
    fs::rename(rig.paths().sockets, rig.path("trash")).unwrap();
    until("it can be reached again", async || rig.status().await["pid"] == pid).await;
    for _ in 0..4 {
        client.exec("echo more >>after").await.ok();
    }
    account.run("touch go").await;
    assert_eq!(running.reply().await.stdout(), "whole\n");
    window.approve(client.begin("ssh_exec", json!({"command": "rm before"})).await).await.ok();
    assert_eq!(account.run("wc -l <after").await, "4");
    assert_has(&rig.run("sshmcpd", &["serve"]).await.1, "already running");
}

#[tokio::test]
async fn a_daemon_whose_place_was_taken_meanwhile_leaves_it_to_the_new_one() {
    let rig = Rig::with(Account::new().await.profile(json!({})));
    let client = rig.client().await;
    client.exec("true").await.ok();
    let old = rig.daemon_pid().await;
    signal(old, Signal::STOP);
    fs::remove_dir_all(rig.paths().sockets).unwrap();
    rig.client().await.exec("true").await.ok();
    let new = rig.daemon_pid().await;
    signal(old, Signal::CONT);
    until("the old daemon has left", async || !is_alive(old)).await;
    assert_eq!(rig.daemon_pid().await, new);
    client.exec("true").await.ok();
}

#[tokio::test]
async fn a_daemon_whose_whole_home_was_deleted_stops() {
    let rig = Rig::new(json!({}));
    let _window = rig.window().await;
    let pid = rig.daemon_pid().await;
    fs::rename(rig.path("ssh-mcp"), rig.path("trash")).unwrap();
    until("it has stopped", async || !is_alive(pid)).await;
    assert!(!rig.path("ssh-mcp").exists());
}
