//! Hosts that come from the ssh config.

use ssh_mcp_tests::*;

fn alias(name: &str, account: &Account, port: u16) -> String {
    format!(
        "Host {name}\n HostName 127.0.0.1\n Port {port}\n User {}\n IdentityFile {}\n StrictHostKeyChecking accept-new\n",
        account.name,
        lab::key().display()
    )
}

#[tokio::test]
async fn with_only_an_ssh_config_the_first_command_costs_one_keypress() {
    let (account, rig) = (Account::new().await, Rig::new(json!({})));
    std::fs::remove_file(rig.paths().profiles()).unwrap();
    let included = rig.write("home/.ssh/work.conf", alias("h", &account, 22));
    rig.set_ssh_config(&format!("Include {}", included.display()));
    let client = rig.client().await;
    assert_eq!(
        client.tool("ssh_monitor", json!({"action": "list"})).await.ok().fields["profiles"],
        json!(["h"])
    );
    client.exec("id -un").await.fails("Approval pending");
    assert_eq!(account.journal_count("Accepted").await, 0);

    let window = rig.window().await;
    window.shows(&format!("h → {}@127.0.0.1", account.name)).await;
    window.decide("y").await;
    assert_eq!(client.exec("id -un").await.stdout().trim(), account.name);
    client.exec("rm -r /").await.fails("BLOCKED");

    rig.run("sshmcpd", &["stop"]).await;
    assert_eq!(rig.client().await.exec("echo remembered").await.stdout(), "remembered\n");
}

#[tokio::test]
async fn an_alias_that_leads_elsewhere_now_is_asked_about_again() {
    let (first, second) = (Account::new().await, Account::new().await);
    let rig = Rig::new(json!({"profiles": {}}));
    rig.set_ssh_config(&alias("h", &first, 22));
    let (client, window) = (rig.client().await, rig.window().await);
    let who = async || client.begin("ssh_exec", json!({"command": "id -un"})).await;
    assert_eq!(window.approve(who().await).await.stdout().trim(), first.name);

    rig.set_ssh_config(&alias("h", &second, 22));
    let call = who().await;
    window.shows(&second.name).await;
    assert_eq!(window.approve(call).await.stdout().trim(), second.name);
    assert_eq!(rig.audit().len(), 2);
}

#[tokio::test]
async fn a_profile_can_be_an_alias_plus_a_policy() {
    let account = Account::new().await;
    let rig = Rig::with(json!({"sshHost": "box", "readOnly": true}));
    rig.set_ssh_config(&alias("box twin", &account, lab::TWO_SESSIONS));
    let client = rig.client().await;
    client
        .call("ssh_exec", json!({"profile": "twin", "command": "touch x"}))
        .await
        .fails("same login");
    assert_has(client.exec("echo $SSH_CONNECTION").await.stdout(), " 2202\n");
    client.exec("touch x").await.fails("may only read");
    client
        .call("ssh_exec", json!({"profile": "box", "command": "touch x"}))
        .await
        .fails("no profile");
    client
        .tool("execute", json!({"host": "box", "argv": ["touch", "x"]}))
        .await
        .fails("may only read");
}

#[tokio::test]
async fn an_address_finds_the_profile_that_is_written_by_name() {
    let named = json!({"host": "localhost", "port": lab::TWO_SESSIONS, "readOnly": true});
    let rig = Rig::with(Account::new().await.profile(named));
    let client = rig.client().await;
    for host in ["127.0.0.1:2202", "localhost.:2202"] {
        client
            .tool("execute", json!({"host": host, "argv": ["touch", "x"]}))
            .await
            .fails("may only read");
    }
}
