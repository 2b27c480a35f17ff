//! Checkpoints of large places, and a large store.

use std::fs;
use std::path::Path;
use std::time::Duration;

use ssh_mcp_tests::{Client, Reply, Value, json, merged};

use crate::files::make_tree;
use crate::mcp;
use crate::race::{PACED, SLOW, race};
use crate::stage::{ROUND_TRIP, Stage};
use crate::table::{Row, megabytes, rival};

pub async fn measure() -> Vec<Row> {
    let mut rows = vec![small_files().await, beside_cp().await];
    rows.extend(at_the_limit().await);
    rows.push(many_changes().await);
    rows
}

async fn unasked(stage: &Stage) -> Client {
    let mut profile =
        serde_json::from_str::<Value>(&stage.rig.read("ssh-mcp/profiles.json")).expect("profiles");
    profile["profiles"]["h"]["approval"] = json!("never");
    stage.rig.set_profiles(profile);
    stage.warm_client().await
}

async fn exec(client: &Client, command: &str, extra: Value) -> (Duration, Reply) {
    mcp::on_host(client, "ssh_exec", merged(json!({"command": command}), extra)).await
}

fn seconds(time: Duration) -> String {
    format!("{:.2} s", time.as_secs_f64())
}

async fn small_files() -> Row {
    let stage = Stage::at_a_distance().await;
    let client = unasked(&stage).await;
    stage.account.run("mkdir conf; seq 100 | tee conf/a conf/b conf/c").await;
    let once = async |undo: bool| {
        let (time, reply) = exec(&client, "sed -i s/^/x/ conf/*", json!({"undo": undo})).await;
        assert_eq!(reply.fields["change_id"].is_string(), undo, "{}", reply.text);
        time
    };
    let times =
        race(PACED, &async || once(true).await, &[("unsaved", &async || once(false).await)]).await;
    let unsaved = times.rivals[0].1.expect("a time");
    let added = times.ours.saturating_sub(unsaved).div_duration_f64(ROUND_TRIP);
    let others = rival("unsaved", Some(format!("{:.0} ms in all", unsaved.as_secs_f64() * 1e3)));
    Row::of_amount(
        "What saving adds to editing three files at 40 ms",
        added,
        "round trips",
        0.9,
        others,
    )
}

/// The whole call is timed: both listings and the copy. The copies of what did not change go afterwards.
async fn beside_cp() -> Row {
    let stage = Stage::on_loopback().await;
    let client = unasked(&stage).await;
    make_tree(&stage.backstage("source"), 20_000);
    stage.account.run("cp -r source tree; sync").await;
    let checkpoint = async || {
        let (time, reply) =
            exec(&client, "date +%N | dd of=tree/d0/f0 2>&1", json!({"save": ["tree"]})).await;
        assert!(reply.text.contains("/tree: 1 changed"), "{}", reply.text);
        let has_settled =
            async || stage.account.run("find .ssh-mcp -type f | wc -l").await.len() < 4;
        ssh_mcp_tests::until("the unneeded copies have gone", has_settled).await;
        time
    };
    let copy = async || {
        let (time, _) = exec(&client, "cp -a tree copy", json!({"undo": false})).await;
        stage.account.run("rm -r copy").await;
        time
    };
    let times = race(SLOW, &checkpoint, &[("`cp -a`", &copy)]).await;
    Row::against_rival("A checkpoint of 20,000 files", &times, 1.5)
}

fn make_small_files(root: &Path, files: usize) {
    for index in 0..files {
        let directory = root.join(format!("directory-{}", index / 100));
        if index % 100 == 0 {
            fs::create_dir_all(&directory).expect("a directory");
        }
        fs::write(directory.join(format!("file-{index}.txt")), index.to_string()).expect("a file");
    }
}

async fn at_the_limit() -> Vec<Row> {
    let stage = Stage::on_loopback().await;
    let client = unasked(&stage).await;
    make_small_files(&stage.backstage("all/most"), 200_000);
    make_small_files(&stage.backstage("all/more"), 100_000);
    ssh_mcp_tests::lab::root(&format!(
        "chown -R {0}: {1}/all",
        stage.account.name, stage.account.home
    ))
    .await;
    let (refusing, refused) = exec(&client, "rm -r all", json!({"dry_run": true})).await;
    assert!(refused.text.contains("/all (too large"), "{}", refused.text);
    let (saving, change) = exec(&client, "rm -r all/most", json!({"timeout": 600_000})).await;
    assert!(change.text.contains("200000 deleted"), "{}", change.text);
    let peak_of_saving = megabytes(stage.daemon_peak_kib().await);
    let (undoing, _) =
        mcp::on_host(&client, "ssh_undo", json!({"id": change.fields["change_id"]})).await;
    assert_eq!(stage.account.run("find all/most -type f | wc -l").await, "200000");
    let peak_of_undoing = megabytes(stage.daemon_peak_kib().await);
    let took = |time| rival("it took", Some(seconds(time)));
    vec![
        Row::of_amount(
            "The daemon, saving and deleting 200,000 files",
            peak_of_saving,
            "MB",
            100.0,
            took(saving),
        ),
        Row::of_amount("The daemon, undoing that", peak_of_undoing, "MB", 100.0, took(undoing)),
        Row::of_amount(
            "Finding that 300,000 files are too many",
            refusing.as_secs_f64(),
            "s",
            5.0,
            String::new(),
        ),
    ]
}

async fn many_changes() -> Row {
    let stage = Stage::on_loopback().await;
    let client = unasked(&stage).await;
    exec(&client, "echo one >note", json!({})).await;
    let copies = "cd .ssh-mcp/changes; first=$(ls); for n in $(seq 4999); do cp -r $first c$n.${first#*.}; done";
    stage.account.run(copies).await;
    let list = async || {
        let (time, reply) = mcp::on_host(&client, "ssh_undo", json!({})).await;
        assert!(reply.text.contains("of 5000 changes"), "{}", reply.text);
        time
    };
    let time = race(SLOW, &list, &[]).await.ours;
    Row::of_amount(
        "Listing 5,000 saved changes",
        time.as_secs_f64() * 1e3,
        "ms",
        1000.0,
        String::new(),
    )
}
