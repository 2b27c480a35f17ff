//! MCP tasks, on the wire. Claude Code has a test of its own.

use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

use super::*;

struct TaskClient {
    shim: Child,
    answers: Lines<BufReader<ChildStdout>>,
}

impl TaskClient {
    fn start(rig: &Rig) -> Self {
        let mut command = Command::from(rig.command("ssh-mcp"));
        let mut shim = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        Self { answers: BufReader::new(shim.stdout.take().unwrap()).lines(), shim }
    }

    async fn ask(&mut self, method: &str, parameters: Value) -> Value {
        let meta = json!({"_meta": {
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientInfo": {"name": "tasks", "version": "1"},
            "io.modelcontextprotocol/clientCapabilities": {"extensions": {"io.modelcontextprotocol/tasks": {}}},
        }});
        let request = json!({"jsonrpc": "2.0", "id": unique(), "method": method, "params": merged(parameters, meta)});
        self.shim
            .stdin
            .as_mut()
            .unwrap()
            .write_all(format!("{request}\n").as_bytes())
            .await
            .unwrap();
        let line = self.answers.next_line().await.unwrap().unwrap();
        let mut answer: Value = serde_json::from_str(&line).unwrap();
        assert!(answer["error"].is_null(), "{answer}");
        answer["result"].take()
    }

    async fn exec(&mut self, command: &str) -> Value {
        self.ask(
            "tools/call",
            json!({"name": "ssh_exec", "arguments": {"profile": "h", "command": command}}),
        )
        .await
    }
}

#[tokio::test]
async fn a_call_that_waits_becomes_a_task_which_a_late_yes_runs() {
    let account = Account::new().await;
    account.run("touch a b c").await;
    let rig = impatient(account.profile(json!({})));
    let (mut client, window) = (TaskClient::start(&rig), rig.window().await);
    client.ask("server/discover", json!({})).await;
    assert_eq!(client.exec("ls a").await["resultType"], "complete");

    let task = json!({"taskId": client.exec("rm -v a").await["taskId"]});
    window.decide("y").await;
    let mut state = Value::Null;
    until("the task has ended", async || {
        state = client.ask("tasks/get", task.clone()).await;
        state["status"] != "working"
    })
    .await;
    assert_has(&state["result"].to_string(), "removed 'a'");

    let task = json!({"taskId": client.exec("rm b").await["taskId"]});
    client.ask("tasks/cancel", task).await;
    rig.until_waiting(0).await;

    client.exec("rm c").await;
    let has_waited_twice = async || rig.status().await["waiting"][0]["seconds"].as_u64() >= Some(4);
    until("it has waited twice as long as a call", has_waited_twice).await;
    drop(client);
    window.shows("parked").await;
    assert_eq!(account.run("ls").await, "b\nc");
}
