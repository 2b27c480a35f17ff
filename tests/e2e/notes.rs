//! hosts.json, the instructions and the resources.

use ssh_mcp_tests::*;

fn stored(rig: &Rig) -> Value {
    let text = std::fs::read_to_string(rig.paths().notes()).unwrap_or_default();
    serde_json::from_str(&text).unwrap_or_default()
}

#[tokio::test]
async fn notes_and_contacts_reach_later_sessions() {
    let rig = Rig::with(Account::new().await.profile(json!({})));
    let client = rig.client().await;
    assert!(!client.instructions().contains("Known hosts"));
    client
        .tool("update_host", json!({"host": "h", "description": "the shop", "os": "old"}))
        .await
        .ok();
    client.tool("update_host", json!({"host": "h", "os": "Debian 12"})).await.ok();
    client
        .tool("update_host", json!({"host": "h", "os": "x".repeat(81)}))
        .await
        .fails("at most 80");
    client.tool("update_host", json!({"host": "noted"})).await.ok().says("- noted");
    client.call("ssh_exec", json!({"profile": "noted", "command": "id"})).await.fails("no profile");
    client.exec("true").await.ok();
    until("the contact is noted", async || {
        stored(&rig)["hosts"]["h"]["last_connected"].is_string()
    })
    .await;

    rig.run("sshmcpd", &["stop"]).await;
    let later = rig.client().await;
    assert_has(&later.instructions(), "- h: the shop [Debian 12] (last connected 20");
    later.tool("status", json!({"host": "h"})).await.ok().says("the shop");
    let hosts = later.resource("ssh-mcp://hosts").await;
    assert_has(&hosts, "the shop");
    assert_eq!(later.resource("sudo-proxy://hosts").await, hosts);
    assert_eq!(rig.status().await["running"], false);
}

#[tokio::test]
async fn sudo_proxys_hosts_are_imported_once_and_a_corrupt_file_is_set_aside() {
    let rig = Rig::new(json!({"profiles": {}}));
    let theirs = json!({"hosts": {"ci": {"description": "builds", "uid": "1000"}}, "policy": {"unattended_eligible": true}});
    rig.write("home/.config/sudo-proxy/hosts.json", theirs.to_string());
    let client = rig.client().await;
    assert_has(&client.instructions(), "- ci: builds");
    client
        .tool("update_host", json!({"host": "ci", "os": "BSD"}))
        .await
        .ok()
        .says("ci: builds [BSD]");
    assert_eq!(rig.read("home/.config/sudo-proxy/hosts.json"), theirs.to_string());

    rig.write("ssh-mcp/hosts.json", "{\"hosts\": {\"precious");
    assert_has(&rig.client().await.instructions(), "cannot be read");
    let reply = client.tool("update_host", json!({"host": "new"})).await.ok().says("was corrupt");
    let aside = reply.text.split("kept as ").nth(1).unwrap().lines().next().unwrap();
    assert_eq!(std::fs::read_to_string(aside).unwrap(), "{\"hosts\": {\"precious");
    assert_eq!(stored(&rig), json!({"version": 1, "hosts": {"new": {}}}));
}

#[tokio::test]
async fn the_profile_resources_hold_no_secret() {
    let secret = unique();
    let rig = Rig::new(json!({"profiles": {
        "p": {"host": "a", "username": "u", "password": secret, "sudoPassword": secret},
        "bad": {"host": "a", "username": "u", "password": [secret]},
    }}));
    let client = rig.client().await;
    assert_eq!(client.service.list_all_resources().await.unwrap().len(), 3);
    let text = client.resource("ssh://profiles/current").await;
    assert!(!text.contains(&secret));
    let current: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(
        current["profiles"],
        json!([{"name": "p", "host": "a", "port": 22, "username": "u", "auth": "password", "tags": []}])
    );
    assert_eq!(current["broken"][0]["name"], "bad");

    let example = client.resource("ssh://profiles/example").await;
    rig.write("ssh-mcp/secrets.json", "{}");
    rig.write("home/.ssh/id_ed25519", "");
    rig.write(
        "ssh-mcp/profiles.json",
        example.split("```").nth(1).unwrap().trim_start_matches("json"),
    );
    let list = client.tool("ssh_monitor", json!({"action": "list"})).await.ok();
    assert_eq!(list.fields["profiles"], json!(["web", "db"]));
}

#[tokio::test]
async fn a_shim_without_its_daemon_lists_tools_and_says_how_to_install() {
    let rig = Rig::new(json!({}));
    let alone = rig.path("work/ssh-mcp");
    assert!(
        std::process::Command::new("cp")
            .arg(program("ssh-mcp"))
            .arg(&alone)
            .status()
            .unwrap()
            .success()
    );
    let mut command = std::process::Command::new(alone);
    command.env_clear().envs(rig.environment.iter().cloned()).env("PATH", rig.path("bin"));
    let client = Client::start(command, false).await;
    assert_has(&client.instructions(), "cargo install");
    client.exec("true").await.fails("cargo install");
}
