//! Timing a tool call, in the same way for every server.

use std::time::Duration;

use rmcp::model::CallToolRequestParams;
use ssh_mcp_tests::{Client, Reply, Value, json, merged};

use crate::race::timed;

/// A call that must succeed. Unlike [`Client::call`], it keeps all checking off the clock.
pub async fn call(client: &Client, tool: &str, arguments: Value) -> (Duration, Reply) {
    let request = CallToolRequestParams::new(tool.to_owned())
        .with_arguments(arguments.as_object().expect("an object").clone());
    let (time, result) = timed(client.service.call_tool(request)).await;
    let result = json!(result.unwrap_or_else(|error| panic!("{tool} failed: {error}")));
    let reply = Reply {
        effects: String::new(),
        text: result["content"][0]["text"].as_str().expect("text").to_owned(),
        fields: result["structuredContent"].clone(),
        is_error: result["isError"] == true,
    };
    (time, reply.ok())
}

/// A call of ours on the profile `h`.
pub async fn on_host(client: &Client, tool: &str, arguments: Value) -> (Duration, Reply) {
    call(client, tool, merged(json!({"profile": "h"}), arguments)).await
}

/// A call of ours whose text must hold `words`.
pub async fn says(client: &Client, tool: &str, arguments: Value, words: &str) -> Duration {
    let (time, reply) = on_host(client, tool, arguments).await;
    reply.says(words);
    time
}

/// A command of ours that must print exactly the line `expected`.
pub async fn exec(client: &Client, command: &str, expected: &str) -> Duration {
    let (time, reply) = on_host(client, "ssh_exec", json!({"command": command})).await;
    assert_eq!(reply.stdout(), format!("{expected}\n"));
    time
}

/// A write or transfer of ours that must arrive verified.
pub async fn deliver(client: &Client, tool: &str, arguments: Value) -> Duration {
    let (time, reply) = on_host(client, tool, arguments).await;
    let delivery = &reply.fields["files"][0];
    assert!(delivery["written"] == true && delivery["verified"] == "verified", "{}", reply.text);
    time
}
