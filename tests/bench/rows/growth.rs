//! Ten times the work on loopback. Each size gets a fresh daemon, so that the peak is its own.

use futures_util::future::join_all;
use ssh_mcp_tests::json;

use super::transfers::{ORIGINAL, Way};
use crate::files::make_tree;
use crate::mcp;
use crate::race::{Rhythm, SLOW, Trial, VERY_SLOW, race, timed};
use crate::stage::Stage;
use crate::table::{Cost, Row};

pub async fn measure() -> Vec<Row> {
    vec![
        Row::of_growth("100 MB of output", &output(10_000_000).await, &output(100_000_000).await),
        Row::of_growth("20,000 files up", &files(2_000).await, &files(20_000).await),
        Row::of_growth(
            "100 sessions start and call at once",
            &sessions(10).await,
            &sessions(100).await,
        ),
    ]
}

async fn cost(stage: &Stage, rhythm: Rhythm, work: &dyn Trial) -> Cost {
    let before = stage.daemon_peak_kib().await;
    let time = race(rhythm, work, &[]).await.ours;
    Cost { time, rise_kib: stage.daemon_peak_kib().await.saturating_sub(before) }
}

async fn output(bytes: usize) -> Cost {
    const LINE: &str = "0123456789abcde";
    let stage = Stage::on_loopback().await;
    let client = stage.warm_client().await;
    let work = async || {
        let command = format!("yes {LINE} | head -c {bytes}");
        let (time, reply) = mcp::on_host(&client, "ssh_exec", json!({"command": command})).await;
        let clipped = reply.first()["clipped_bytes"].as_u64().expect("a count") as usize;
        let kept = reply.stdout().replace(&format!("\n[… {clipped} bytes clipped …]\n"), "");
        assert!(kept.len() + clipped == bytes && kept.lines().all(|line| line == LINE));
        time
    };
    cost(&stage, SLOW, &work).await
}

async fn files(count: usize) -> Cost {
    let stage = Stage::on_loopback().await;
    make_tree(&stage.local(ORIGINAL), count);
    let client = stage.warm_client().await;
    cost(&stage, VERY_SLOW, &async || Way::Up.ours(&stage, &client).await).await
}

async fn sessions(count: usize) -> Cost {
    let stage = Stage::on_loopback().await;
    let _earlier_session = stage.warm_client().await;
    let work = async || timed(join_all((0..count).map(|_| stage.warm_client()))).await.0;
    cost(&stage, SLOW, &work).await
}
