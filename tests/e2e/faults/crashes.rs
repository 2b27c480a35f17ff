//! `kill -9` of the daemon, a shim or the window.

use std::time::Duration;

use futures_util::future::join_all;
use ssh_mcp_tests::*;

use super::{begin_change, masters, processes_with, unattended, until_logged_out};

#[tokio::test]
async fn a_killed_daemon_leaves_nothing_behind_and_the_shim_recovers() {
    let account = Account::new().await;
    let rig = unattended(account.profile(json!({})));
    let client = rig.client().await;
    client.exec("true").await.ok();
    assert_eq!(masters(&rig).len(), 1);
    rig.kill_daemon().await;
    until("the idle master has gone", async || masters(&rig).is_empty()).await;
    until_logged_out(&account).await;

    let change = begin_change(&client, &account, "count").await;
    rig.kill_daemon().await;
    change.reply().await.fails("outcome is unknown");
    until("the busy master has gone", async || masters(&rig).is_empty()).await;
    account.run("touch go").await;
    until_logged_out(&account).await;
    assert_eq!(client.exec("cat count").await.stdout(), "ran\n");
}

#[tokio::test]
async fn a_daemon_killed_at_any_point_runs_nothing_twice_and_tears_no_file() {
    let account = Account::new().await;
    let rig = unattended(account.profile(json!({})));
    let (client, mut done) = (rig.client().await, Vec::new());
    account.run("touch ledger").await;
    let write = |letter: char| json!({"files": [{"path": "~/f", "content": letter.to_string().repeat(200_000)}]});
    client.call("ssh_file_write", write('_')).await.ok();
    for (round, letter) in ('a'..='l').enumerate() {
        // Every other daemon dies while it logs in.
        let action = if round % 2 == 0 { "test" } else { "close" };
        client.call("ssh_monitor", json!({"action": action})).await.ok();
        let daemon = rig.daemon_pid().await;
        let append = json!({"command": format!("echo {letter} >>ledger")});
        let calls = [
            client.begin("ssh_file_write", write(letter)).await,
            client.begin("ssh_exec", append).await,
        ];
        // Not a wait: it picks the moment.
        tokio::time::sleep(Duration::from_millis(3 * (round * round) as u64)).await;
        signal(daemon, Signal::KILL);
        let replies = join_all(calls.map(Pending::reply)).await;
        for reply in replies.iter().filter(|reply| reply.is_error) {
            assert_has(&reply.text, "outcome is unknown");
        }
        done.extend((!replies[1].is_error).then_some(letter));
        until("the daemon is dead", async || !is_alive(daemon)).await;
        let shape = client.exec("wc -c <f; tr -s a-z_ <f | wc -c").await;
        assert_eq!(shape.stdout(), "200000\n1\n");
    }
    rig.kill_daemon().await;
    until("no master is left", async || masters(&rig).is_empty()).await;
    until_logged_out(&account).await;
    assert_eq!(account.run("sort ledger | uniq -d; find . -name '.upload-*'").await, "");
    let ledger = account.run("cat ledger").await;
    assert!(done.iter().all(|letter| ledger.contains(*letter)), "{done:?} and {ledger}");
    assert_has(&rig.run("sshmcpd", &["log", "--verify"]).await.1, "Intact");
}

#[tokio::test]
async fn a_killed_shim_takes_its_commands_with_it() {
    let account = Account::new().await;
    let rig = unattended(account.profile(json!({})));
    let (mut client, sleep, mut calls) = (rig.client().await, lab::long_sleep(), Vec::new());
    for _ in 0..20 {
        calls.push(client.begin("ssh_exec", json!({"command": sleep})).await);
    }
    until("all that fit are running", async || {
        lab::attempt(&format!("test $(pgrep -cxf '{sleep}') -ge 7")).await.0
    })
    .await;
    client.shim.kill().await.unwrap();
    until("they are gone", async || !lab::is_running(&sleep).await).await;
    assert_eq!(rig.client().await.exec("echo alive").await.stdout(), "alive\n");
    assert!(!lab::is_running(&sleep).await);
}

#[tokio::test]
async fn no_death_turns_a_waiting_request_into_a_yes() {
    let account = Account::new().await;
    account.run("touch precious").await;
    let rig = Rig::with(account.profile(json!({})));
    let delete = json!({"command": "rm precious"});
    let (mut client, window) = (rig.client().await, rig.window().await);

    let _abandoned = client.begin("ssh_exec", delete.clone()).await;
    window.armed().await;
    client.shim.kill().await.unwrap();
    rig.until_waiting(0).await;
    window.press("y");
    drop(window);
    until("the daemon knows", async || rig.status().await["window"] == false).await;

    let (client, window) = (rig.client().await, rig.window().await);
    let call = client.begin("ssh_exec", delete.clone()).await;
    window.armed().await;
    signal(window.pid(), Signal::KILL);
    call.reply().await.fails("othing ran");

    let window = rig.window().await;
    let call = client.begin("ssh_exec", delete.clone()).await;
    window.armed().await;
    rig.kill_daemon().await;
    window.press("y");
    call.reply().await.fails("went away");
    drop(window);

    client.exec("true").await.ok();
    until("no window is attached", async || rig.status().await["window"] == false).await;
    let window = rig.window().await;
    window.deny(client.begin("ssh_exec", delete).await).await.fails("denied");
    assert!(account.has("precious").await);
    assert!(rig.audit().iter().all(|entry| entry["decision"] != "approved"));
}

#[tokio::test]
async fn twenty_shims_starting_at_once_get_one_daemon() {
    let rig = Rig::with(Account::new().await.profile(json!({})));
    let clients = join_all((0..20).map(|_| rig.client())).await;
    for reply in join_all(clients.iter().map(|client| client.exec("echo ok"))).await {
        assert_eq!(reply.stdout(), "ok\n");
    }
    assert_eq!((rig.status().await["sessions"].as_array().unwrap().len(), rig.ssh_runs()), (20, 1));
    let home = format!("SSH_MCP_HOME={}\0", rig.path("ssh-mcp").display());
    // The daemon's own environment is closed even to root in some containers.
    let is_rival = |pid: &u32| processes_with("environ", &home).contains(pid);
    let daemon = rig.daemon_pid().await;
    until("the rivals have given up", async || {
        processes_with("cmdline", "sshmcpd\0serve")
            .into_iter()
            .filter(is_rival)
            .all(|pid| pid == daemon)
    })
    .await;
}

#[tokio::test]
async fn a_call_that_a_dying_daemon_has_not_read_goes_to_the_next_one() {
    let account = Account::new().await;
    let rig = Rig::with(account.profile(json!({})));
    let client = rig.client().await;
    client.exec("true").await.ok();
    let daemon = rig.daemon_pid().await;
    signal(daemon, Signal::STOP);
    let call = client.begin("ssh_exec", json!({"command": "echo once >>count"})).await;
    until("the call lies in the socket", async || {
        let sockets = std::process::Command::new("ss").arg("-xpH").output().unwrap().stdout;
        String::from_utf8_lossy(&sockets).lines().any(|line| {
            line.contains(&format!("pid={daemon},")) && line.split_whitespace().nth(2) != Some("0")
        })
    })
    .await;
    signal(daemon, Signal::KILL);
    call.reply().await.ok();
    assert_eq!(account.run("cat count").await, "once");
}

#[tokio::test]
async fn a_shim_says_why_it_ends() {
    let rig = Rig::new(json!({}));
    let greeting = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params":
        {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}});
    for (input, code, reason) in [
        (rig.write("work/nothing", ""), 0, "has closed the input"),
        (rig.write("work/greeting", format!("{greeting}\n")), 0, "has closed the input"),
        (rig.path("work"), 1, "cannot read its input: Is a directory"),
    ] {
        let ended =
            rig.command("ssh-mcp").stdin(std::fs::File::open(input).unwrap()).output().unwrap();
        assert_has(&String::from_utf8_lossy(&ended.stderr), reason);
        assert_eq!(ended.status.code(), Some(code));
    }
}

#[tokio::test]
#[should_panic(expected = "the shim was killed by signal 9")]
async fn a_test_says_how_its_shim_has_ended() {
    let rig = Rig::new(json!({}));
    let client = rig.client().await;
    signal(client.shim.id().unwrap(), Signal::KILL);
    client.exec("true").await;
}
