//! Commands with no network delay, where the time is all the programs' own.

use std::time::Duration;

use ssh_mcp_tests::{json, unique};

use crate::mcp;
use crate::openssh::{self, OpenSsh};
use crate::peer::{self, Peer};
use crate::race::{BACK_TO_BACK, PACED, race};
use crate::stage::Stage;
use crate::table::Row;

pub async fn measure() -> Vec<Row> {
    let stage = Stage::on_loopback().await;
    let (client, peer) = (stage.warm_client().await, Peer::start(peer::command(&stage)).await);
    let ssh = OpenSsh::log_in(&stage).await;

    let shell = ssh.bare_shell();

    let echo = async |rhythm| {
        let ours = async || mcp::exec(&client, "echo ok", "ok").await;
        let theirs = async || peer.exec("echo ok", "ok").await;
        let plain = async || ssh.exec("echo ok", "ok").await;
        let floor = async || shell.exec("echo ok", "ok").await;
        race(
            rhythm,
            &ours,
            &[(peer::NAME, &theirs), (openssh::NAME, &plain), (openssh::FLOOR, &floor)],
        )
        .await
    };
    let change = async |rhythm| {
        let exec = async |text: &str| {
            let arguments = json!({"command": text, "undo": false});
            let (time, reply) = mcp::on_host(&client, "ssh_exec", arguments).await;
            assert_eq!((reply.stdout(), reply.fields["change_id"].is_string()), ("ok\n", false));
            Some(time)
        };
        let ours = async || touch(&stage, exec).await;
        let theirs = async || touch(&stage, async |text| peer.exec(text, "ok").await).await;
        let plain = async || touch(&stage, async |text| Some(ssh.exec(text, "ok").await)).await;
        let medians = race(rhythm, &ours, &[(peer::NAME, &theirs), (openssh::NAME, &plain)]).await;
        assert_eq!(stage.rig.audit().last().expect("an audit log")["class"], "change");
        medians
    };
    vec![
        Row::against_rival("`echo ok` on loopback", &echo(PACED).await, 0.4),
        Row::against_rival("The same, back to back", &echo(BACK_TO_BACK).await, 0.5),
        Row::against_rival("A `change` command on loopback, unsaved", &change(PACED).await, 1.0),
        Row::against_rival("The same, back to back", &change(BACK_TO_BACK).await, 1.0),
    ]
}

/// Has `exec` make a new file.
pub async fn touch(
    stage: &Stage,
    exec: impl AsyncFn(&str) -> Option<Duration>,
) -> Option<Duration> {
    let name = unique();
    let time = exec(&format!("touch {name} && echo ok")).await?;
    assert!(stage.backstage(&name).is_file(), "{name} was not made");
    Some(time)
}
