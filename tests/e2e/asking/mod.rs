//! Asking seldom, and about the right things.

mod needless;
mod plans;
mod remembering;
mod risky;
mod root_reads;
mod stakes;
mod whole_jobs;

use ssh_mcp_tests::*;

/// With no window open, a call that needs the person says so at once.
async fn asks(client: &Client, tool: &str, arguments: Value) -> bool {
    client.call(tool, arguments).await.text.contains("Approval pending")
}

/// Like [`asks`], in a session of its own, so that no request stays behind.
async fn would_ask(rig: &Rig, tool: &str, arguments: Value) -> bool {
    let arguments = merged(arguments, json!({"profile": "h"})).to_string();
    rig.run("ssh-mcp", &["call", tool, &arguments]).await.1.contains("Approval pending")
}

async fn command_asks(rig: &Rig, command: &str) -> bool {
    would_ask(rig, "ssh_exec", json!({"command": command})).await
}

fn step(tool: &str, arguments: Value) -> Value {
    json!({"tool": tool, "arguments": arguments})
}

fn run(command: &str) -> Value {
    step("ssh_exec", json!({"command": command}))
}

fn write(path: &str, content: &str) -> Value {
    json!({"files": {"path": path, "content": content}})
}
