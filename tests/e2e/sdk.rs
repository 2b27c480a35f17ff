//! A client that shares no code with us: the official Python MCP SDK, which run.sh installs.

use ssh_mcp_protocol::catalogue;
use ssh_mcp_tests::*;

#[tokio::test]
async fn the_python_sdk_lists_the_tools_and_makes_calls_in_both_lifecycles() {
    let account = Account::new().await;
    let rig = Rig::with(account.profile(json!({})));
    let window = rig.window().await;
    for lifecycle in ["legacy", "auto"] {
        let mut python = tokio::process::Command::new(lab::cache().join("sdk/bin/python"));
        python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/sdk/client.py"));
        python.arg(program("ssh-mcp")).arg(lifecycle).env_clear().envs(rig.environment.clone());
        let (output, ()) = tokio::join!(python.output(), window.decide("y"));
        let output = output.expect("tests/run.sh has installed the SDK");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let seen: Value = serde_json::from_slice(&output.stdout).unwrap();
        let tools: Vec<_> = catalogue::TOOLS.iter().map(|tool| tool.name).collect();
        assert_eq!(seen["tools"], json!(tools));
        assert_eq!(seen["user"], account.name.as_str());
        assert_eq!(seen["protocol"] == "2026-07-28", lifecycle == "auto", "{seen}");
        assert!(!account.has("from-sdk.txt").await);
    }
}
