//! What it costs to have around: memory, idle processor time, and the model's context.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use ssh_mcp_tests::{Client, json, memory_kib};
use tokio::process::Command;
use tokio::time::sleep;

use crate::machine::run;
use crate::mcp;
use crate::peer::{self, Peer};
use crate::stage::Stage;
use crate::table::{Row, megabytes, rival};

const CALLS: usize = 200;
const IDLE_TIME: Duration = Duration::from_secs(10);
/// The least that `ps` and `top` can show.
const CLOCK_TICK_MS: f64 = 10.0;

pub async fn measure() -> Vec<Row> {
    let stage = Stage::on_loopback().await;
    let (client, peer) = (stage.warm_client().await, Peer::start(peer::command(&stage)).await);
    let window = stage.rig.window().await;
    for _ in 0..CALLS {
        mcp::exec(&client, "echo ok", "ok").await;
        peer.exec("echo ok", "ok").await;
    }
    let daemon = stage.rig.daemon_pid().await;
    let idle_ms = processor_ms_while_idle(&[daemon, window.pid()]).await;

    let peak = |pid: u32| megabytes(memory_kib(pid, "VmHWM"));
    let server_peak = |client: &Client| peak(client.shim.id().expect("a live server"));
    let their_peak = peer.0.as_ref().map(|peer| format!("{:.1} MB", server_peak(peer)));
    let master = format!("its `ssh` master {:.1} MB", peak(master_pid(&stage).await));
    let their_definitions = match &peer.0 {
        Some(peer) => Some(format!("{:.1} KB", definitions_kb(peer).await)),
        None => None,
    };
    vec![
        Row::of_amount(
            "Peak memory of a session's shim",
            server_peak(&client),
            "MB",
            8.0,
            rival(peer::NAME, their_peak),
        ),
        Row::of_amount("Peak memory of the daemon, one host", peak(daemon), "MB", 30.0, master),
        Row::of_amount(
            "Processor time of daemon and window in 10 idle seconds",
            idle_ms,
            "ms",
            CLOCK_TICK_MS,
            String::new(),
        ),
        Row::of_amount(
            "Names, descriptions and input schemas of all tools",
            definitions_kb(&client).await,
            "KB",
            23.0,
            rival(peer::NAME, their_definitions),
        ),
    ]
}

async fn master_pid(stage: &Stage) -> u32 {
    let control_socket = format!("{}/m[0-9a-f]", stage.rig.paths().sockets.display());
    run(Command::new("pgrep").args(["-f", &control_socket])).await.parse().expect("one master")
}

async fn processor_ms_while_idle(pids: &[u32]) -> f64 {
    let before = nanoseconds_by_thread(pids);
    sleep(IDLE_TIME).await;
    let spent = |(thread, now): (PathBuf, u64)| now - before.get(&thread).unwrap_or(&0);
    nanoseconds_by_thread(pids).into_iter().map(spent).sum::<u64>() as f64 / 1e6
}

fn nanoseconds_by_thread(pids: &[u32]) -> HashMap<PathBuf, u64> {
    let threads_of = |pid| fs::read_dir(format!("/proc/{pid}/task")).expect("a live process");
    let figure = |thread: fs::DirEntry| {
        let figures = fs::read_to_string(thread.path().join("schedstat")).expect("a live thread");
        let on_processor = figures.split(' ').next().and_then(|figure| figure.parse().ok());
        (thread.path(), on_processor.expect("a number"))
    };
    pids.iter().flat_map(threads_of).flatten().map(figure).collect()
}

async fn definitions_kb(client: &Client) -> f64 {
    let tools = client.service.list_all_tools().await.expect("tools");
    let definitions =
        tools.iter().map(|tool| json!([tool.name, tool.description, tool.input_schema]));
    definitions.map(|definition| definition.to_string().len()).sum::<usize>() as f64 / 1e3
}
