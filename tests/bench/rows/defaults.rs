//! What a user has who sets nothing: a model's answers, masks, and saving for undo.

use std::fs;

use ssh_mcp_tests::{Account, json, lab, unique};

use super::loopback::touch;
use crate::mcp;
use crate::peer::{self, Peer};
use crate::race::{Medians, PACED, race};
use crate::stage::{ROUND_TRIP, Stage};
use crate::table::Row;

pub async fn measure() -> Vec<Row> {
    let (near, far) =
        (Stage::on_loopback().await.for_model(), Stage::at_a_distance().await.for_model());
    let root = Stage::unattended(Account::with_sudo().await).await.for_model();
    let snapshot_ms = snapshot(&near).await.ours.as_secs_f64() * 1e3;
    vec![
        Row::against_rival("A read that starts a program, on loopback", &read(&near).await, 0.7),
        Row::against_rival(
            "A command that makes a file, saved, on loopback",
            &change(&near).await,
            1.5,
        ),
        Row::against_rival("The same at 40 ms", &change(&far).await, 1.15),
        Row::in_round_trips(
            "A file edit at 40 ms, after a read",
            &edit(&far, false, true).await,
            2.3,
        ),
        Row::in_round_trips(
            "The same, of a file not yet seen",
            &edit(&far, false, false).await,
            2.3,
        ),
        Row::in_round_trips(
            "A root edit with `validate` and a password, after a read",
            &edit(&root, true, true).await,
            7.0,
        ),
        Row::of_amount("A snapshot on loopback", snapshot_ms, "ms", 150.0, String::new()),
        in_container(&far).await,
    ]
}

async fn read(stage: &Stage) -> Medians {
    let (client, peer) = (stage.warm_client().await, Peer::start(peer::command(stage)).await);
    let ours = async || {
        mcp::says(&client, "ssh_exec", json!({"command": "cat /etc/hostname"}), "lab").await
    };
    race(PACED, &ours, &[(peer::NAME, &async || peer.exec("cat /etc/hostname", "lab").await)]).await
}

async fn change(stage: &Stage) -> Medians {
    let (client, peer) = (stage.warm_client().await, Peer::start(peer::command(stage)).await);
    let saved = async |text: &str| {
        Some(mcp::says(&client, "ssh_exec", json!({"command": text}), "change_id").await)
    };
    let theirs = async || touch(stage, async |text| peer.exec(text, "ok").await).await;
    race(PACED, &async || touch(stage, saved).await, &[(peer::NAME, &theirs)]).await
}

async fn edit(stage: &Stage, sudo: bool, is_read_first: bool) -> Medians {
    let client = stage.warm_client().await;
    let once = async || {
        let name = unique();
        let (path, owner) = (stage.remote(&name), if sudo { "root" } else { &stage.account.name });
        lab::root(&format!("seq -f 'setting%g = old' 40 >{path}; chown {owner}: {path}")).await;
        if is_read_first {
            mcp::says(&client, "ssh_file_read", json!({"path": path}), "setting7").await;
        }
        let mut arguments =
            json!({"path": path, "edits": {"old": "g7 = old", "new": "g7 = new"}, "sudo": sudo});
        if sudo {
            arguments["validate"] = json!(format!("grep -q new {path}"));
        }
        let time = mcp::says(&client, "ssh_file_edit", arguments, "change_id").await;
        assert!(fs::read_to_string(stage.backstage(&name)).expect("a file").contains("g7 = new"));
        time
    };
    race(PACED, &once, &[]).await
}

async fn snapshot(stage: &Stage) -> Medians {
    let client = stage.warm_client().await;
    race(PACED, &async || mcp::says(&client, "ssh_snapshot", json!({}), "CPU: ").await, &[]).await
}

async fn in_container(stage: &Stage) -> Row {
    let name = &stage.account.name;
    lab::root(&format!("usermod -aG docker {name}; docker run -d --rm --network none --name {name} busybox sleep 60")).await;
    let client = stage.warm_client().await;
    let look = async |container: &str| {
        mcp::says(&client, "ssh_exec", json!({"command": "ls /", "container": container}), "bin")
            .await
    };
    let medians =
        race(PACED, &async || look(name).await, &[("on the host", &async || look("").await)]).await;
    let on_host = medians.rivals[0].1.expect("a time").div_duration_f64(ROUND_TRIP);
    let row = Row::in_round_trips("A read in a container at 40 ms", &medians, on_host + 1.0);
    Row { target: "≤ 1 round trip more".to_owned(), ..row }
}
