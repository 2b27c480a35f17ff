//! Reading a long audit log.

use std::time::Instant;

use ssh_mcp_tests::{Window, json};

use crate::mcp;
use crate::race::{SLOW, race};
use crate::stage::Stage;
use crate::table::Row;

const LINES: usize = 100_000;

/// Every line is of a change, which is the most that there is to read. One of the oldest has a rare word.
pub async fn measure() -> Vec<Row> {
    let stage = Stage::on_loopback().await;
    let client = stage.warm_client().await;
    mcp::on_host(&client, "ssh_exec", json!({"command": "touch usual", "description": "Mark it"}))
        .await;
    let own = stage.rig.read("ssh-mcp/audit.jsonl");
    let id = stage.rig.audit().pop().expect("a line")["call"].as_str().expect("an id").to_owned();
    let call: String = own.split_inclusive('\n').filter(|line| line.contains(&id)).collect();
    let copy = |number: usize| {
        let name = if number == 7 { "seldom" } else { "usual" };
        call.replace(&id, &format!("c{number:010}")).replace("usual", name)
    };
    let calls: Vec<String> = (0..LINES / call.lines().count()).map(copy).collect();
    for (age, part) in (1..=4).rev().zip(calls.chunks(calls.len() / 4)) {
        stage.rig.write(&format!("ssh-mcp/audit.{age}.jsonl"), part.concat());
    }
    let history = async |query: &str, expected: &str| {
        let (time, reply) = mcp::on_host(&client, "ssh_history", json!({"query": query})).await;
        assert!(reply.text.contains(expected), "{}", reply.text);
        time
    };
    let in_window = async |keys: &str, expected: &str| {
        let mut started = Instant::now();
        let window = Window::open(&stage.rig);
        window.shows("done").await;
        if !keys.is_empty() {
            window.press("2");
            window.shows("the latest 200 changes").await;
            window.press("/");
            window.shows("Filter:").await;
            started = Instant::now();
            window.press(keys);
            window.shows(expected).await;
        }
        let time = started.elapsed();
        drop(window);
        let has_closed = async || stage.rig.status().await["window"] == false;
        ssh_mcp_tests::until("the window has closed", has_closed).await;
        time
    };
    let times = [
        (
            "`ssh_history` with 100,000 audit lines",
            race(SLOW, &async || history("", "older").await, &[]).await,
            100.0,
        ),
        (
            "The same, for a rare word",
            race(SLOW, &async || history("seldom", "touch seldom").await, &[]).await,
            100.0,
        ),
        (
            "Opening the window on that log",
            race(SLOW, &async || in_window("", "").await, &[]).await,
            200.0,
        ),
        (
            "Filtering it for a rare word",
            race(SLOW, &async || in_window("seldom", "touch seldom").await, &[]).await,
            200.0,
        ),
    ];
    let row = |(work, times, most): (&str, crate::race::Medians, f64)| {
        Row::of_amount(work, times.ours.as_secs_f64() * 1e3, "ms", most, String::new())
    };
    times.map(row).into()
}
