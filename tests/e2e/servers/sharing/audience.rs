//! What differs when a model reads the answers.

use rmcp::model::CallToolRequestParams;
use ssh_mcp_tests::*;

async fn client_for(rig: &Rig, audience: &str) -> Client {
    let mut shim = rig.command("ssh-mcp");
    shim.env("SSH_MCP_AUDIENCE", audience);
    Client::start(shim, false).await
}

#[tokio::test]
async fn a_model_is_offered_one_type_for_each_argument_and_may_still_send_a_single_value() {
    let rig = Rig::with(Account::new().await.profile(json!({})));
    for (audience, has_type_lists) in [("program", true), ("model", false)] {
        let client = client_for(&rig, audience).await;
        let tools = client.service.list_all_tools().await.unwrap();
        let schemas = json!(Vec::from_iter(tools.iter().map(|tool| &tool.input_schema)));
        assert_eq!(schemas.to_string().contains(r#""type":["#), has_type_lists);
        client.exec("echo ok").await.ok().says("ok");
    }
}

#[tokio::test]
async fn an_unknown_tool_is_a_protocol_error_only_for_a_model() {
    let rig = Rig::new(json!({}));
    client_for(&rig, "program").await.tool("ssh_nothing", json!({})).await.fails("no tool");
    let model = client_for(&rig, "model").await;
    let called = model.service.call_tool(CallToolRequestParams::new("ssh_nothing")).await;
    let Err(rmcp::ServiceError::McpError(error)) = called else { panic!("{called:?}") };
    assert_eq!(error.code.0, -32602);
    assert_has(&error.message, "ssh_exec");
}

#[tokio::test]
async fn doctor_points_out_only_an_entry_whose_audience_is_no_model() {
    let rig = Rig::new(json!({}));
    let shim = program("ssh-mcp").canonicalize().unwrap();
    rig.write("home/.claude.json", json!({"mcpServers": {"ssh": {"command": shim}}}).to_string());
    let chosen = json!({"command": shim, "env": {"SSH_MCP_AUDIENCE": "program"}});
    rig.write("home/.cursor/mcp.json", json!({"mcpServers": {"ssh": chosen}}).to_string());
    let (_, report) = rig.run("sshmcpd", &["doctor"]).await;
    assert_has(&report, "Cursor has SSH_MCP_AUDIENCE=program");
    assert_eq!(report.matches("SSH_MCP_AUDIENCE").count(), 1, "{report}");
}
