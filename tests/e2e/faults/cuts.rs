//! The link is cut after the first step of a call, then after the second, and so on to its last.

use std::time::Duration;

use ssh_mcp_tests::*;

use super::{unattended, until_logged_out};

/// `arguments` get the number of the step. Gives each step's reply, once the host is at rest.
async fn cut_at_each_step(
    account: &Account,
    prepare: impl AsyncFnOnce(&Rig),
    tool: &str,
    arguments: impl Fn(usize) -> Value,
) -> (Rig, Vec<Reply>) {
    let relay = Relay::to(22, Duration::ZERO).await;
    let rig = unattended(account.sudo_profile(json!({"port": relay.port})));
    prepare(&rig).await;
    let (client, mut replies) = (rig.client().await, Vec::new());
    for step in 0..MAX_STEPS {
        client.exec("true").await.ok();
        until("a spare is ready", async || {
            rig.status().await["hosts"][0]["idle_shells"].as_u64() >= Some(1)
        })
        .await;
        relay.cut_after_chunks(step);
        replies.push(client.call(tool, arguments(step)).await);
        if relay.spare() {
            break;
        }
    }
    assert!(replies.len() < MAX_STEPS && replies.len() > 1);
    replies.last().unwrap().clone().ok();
    rig.run("sshmcpd", &["stop"]).await;
    until_logged_out(account).await;
    (rig, replies)
}

const MAX_STEPS: usize = 150;

/// Each answer is true of what is found: done, not done, or said to be unknown.
fn assert_truthful(replies: &[Reply], found: &str, before: &str, after: &str) {
    let found: Vec<&str> = found.lines().collect();
    assert_eq!(found.len(), MAX_STEPS);
    for (step, (reply, found)) in replies.iter().zip(found).enumerate() {
        let allowed = match reply.is_error {
            false => vec![after],
            true if reply.text.contains("outcome is unknown") => vec![before, after],
            true => vec![before],
        };
        assert!(allowed.contains(&found), "step {step} left {found:?} and said: {}", reply.text);
    }
}

/// Runs `script` for every step, with its number in `$n`.
async fn for_each_step(account: &Account, script: &str) -> String {
    account.run(&format!("for n in $(seq 0 {}); do {script}; done", MAX_STEPS - 1)).await
}

#[tokio::test]
async fn a_write_leaves_the_old_file_or_the_new() {
    for size in [100, 20_000] {
        let (account, content) = (Account::new().await, "x".repeat(size));
        for_each_step(&account, "printf old >$n").await;
        let file = |step| json!({"files": [{"path": format!("~/{step}"), "content": content}]});
        let (_, replies) = cut_at_each_step(&account, async |_| {}, "ssh_file_write", file).await;
        let found = for_each_step(&account, "text=$(<$n); echo ${#text}").await;
        assert_truthful(&replies, &found, "3", &size.to_string());
        assert_eq!(account.run("find . -name '.upload-*' -o -name '*~'").await, "");
    }
}

#[tokio::test]
async fn an_upload_leaves_the_old_tree_or_the_new() {
    let account = Account::new().await;
    account.run(&format!("seq 0 {} | xargs mkdir", MAX_STEPS - 1)).await;
    for_each_step(&account, "echo old >$n/a").await;
    let prepare = async |rig: &Rig| {
        rig.write("work/tree/a", "new");
        rig.write("work/tree/b", "whole");
    };
    let paths = |step| json!({"local_path": "tree", "remote_path": format!("~/{step}")});
    let (_, replies) = cut_at_each_step(&account, prepare, "ssh_upload", paths).await;
    let found =
        for_each_step(&account, "for f in $n/*; do read -r w <$f || :; printf $w; done; echo")
            .await;
    assert_truthful(&replies, &found, "old", "newwhole");
    assert_eq!(account.run("find . -name '.upload-*' -o -name '.bak-*'").await, "");
}

#[tokio::test]
async fn a_download_leaves_the_old_file_or_the_new() {
    let account = Account::new().await;
    account.run("head -c 70000 /dev/urandom >source").await;
    let prepare = async |rig: &Rig| {
        (0..MAX_STEPS).for_each(|step| drop(rig.write(&format!("work/{step}"), "old")))
    };
    let paths = |step: usize| json!({"local_path": step.to_string(), "remote_path": "~/source"});
    let (rig, replies) = cut_at_each_step(&account, prepare, "ssh_download", paths).await;
    for (step, reply) in replies.iter().enumerate() {
        let size = rig.path(&format!("work/{step}")).metadata().unwrap().len();
        assert_eq!(size, if reply.is_error { 3 } else { 70_000 }, "{}", reply.text);
    }
    assert_eq!(std::fs::read_dir(rig.path("work")).unwrap().count(), MAX_STEPS + 1);
}

#[tokio::test]
async fn a_command_a_root_command_and_a_job_run_at_most_once() {
    for options in [json!({}), json!({"sudo": true}), json!({"detach": true})] {
        let account = Account::with_sudo().await;
        for_each_step(&account, "printf = >$n").await;
        let command = |step| {
            let command = format!("printf + | cat >>{}/{step}", account.home);
            merged(json!({"command": command}), options.clone())
        };
        // Until a host has accepted a password, cuts count against it.
        let prove = async |rig: &Rig| drop(rig.client().await.sudo("true").await.ok());
        let (_, replies) = cut_at_each_step(&account, prove, "ssh_exec", command).await;
        assert_truthful(&replies, &for_each_step(&account, "echo $(<$n)").await, "=", "=+");
    }
}
