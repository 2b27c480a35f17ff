//! What a new session waits for.

use ssh_mcp_protocol::catalogue;
use ssh_mcp_tests::Client;

use crate::mcp;
use crate::peer::{self, Peer};
use crate::race::{Medians, PACED, SLOW, race, timed};
use crate::stage::Stage;
use crate::table::Row;

pub async fn measure() -> Vec<Row> {
    let stage = Stage::at_a_distance().await;
    let _earlier_session = stage.warm_client().await;
    vec![
        Row::against_rival("Start to `tools/list`", &listing(&stage).await, 0.25),
        Row::against_rival(
            "A new session's start and first call at 40 ms, daemon warm",
            &first_call(&stage).await,
            0.2,
        ),
    ]
}

async fn listing(stage: &Stage) -> Medians {
    let tools = async |client: &Client| client.service.list_all_tools().await.expect("tools").len();
    let ours = async || {
        let (time, client) = timed(Client::start(stage.rig.command("ssh-mcp"), false)).await;
        assert_eq!(tools(&client).await, catalogue::TOOLS.len());
        time
    };
    let theirs = async || {
        let (time, peer) = timed(Peer::start(peer::command(stage))).await;
        assert_ne!(tools(&peer.0?).await, 0);
        Some(time)
    };
    race(PACED, &ours, &[(peer::NAME, &theirs)]).await
}

async fn first_call(stage: &Stage) -> Medians {
    let ours = async || {
        let (start, client) = timed(Client::start(stage.rig.command("ssh-mcp"), false)).await;
        start + mcp::exec(&client, "echo ok", "ok").await
    };
    let theirs = async || {
        let (start, peer) = timed(Peer::start(peer::command(stage))).await;
        Some(start + peer.exec("echo ok", "ok").await?)
    };
    race(SLOW, &ours, &[(peer::NAME, &theirs)]).await
}
