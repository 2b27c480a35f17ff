//! Profiles' policies on a real host: defaults, confinement and loosening.

use ssh_mcp_tests::*;

#[tokio::test]
async fn a_hidden_sudo_fails_under_nopasswd_until_the_person_approves() {
    let account = Account::with_free_sudo().await;
    account.run("printf 'all:\\n\\ttouch early\\n\\tsudo touch as-root\\n' >Makefile").await;
    let rig = Rig::new(json!({"profiles": {
        "h": account.profile(json!({})),
        "careful": account.profile(json!({"approval": "changes"})),
        "free": account.profile(json!({"confine": false})),
    }}));
    let (client, window) = (rig.client().await, rig.window().await);
    client.exec("make").await.ok().says("confined").says("earlier steps did run").says("ask: true");
    assert!(account.has("early").await && !account.has("as-root").await);

    let call = client.begin("ssh_exec", json!({"profile": "careful", "command": "mkdir x"})).await;
    window.decide("g").await;
    call.reply().await.ok();
    client
        .call("ssh_exec", json!({"profile": "careful", "command": "make"}))
        .await
        .says("confined");
    assert!(!account.has("as-root").await);

    window
        .approve(client.begin("ssh_exec", json!({"command": "make", "ask": true})).await)
        .await
        .stdout();
    account.run("rm -f --interactive=never as-root").await;
    client.call("ssh_exec", json!({"profile": "free", "command": "make"})).await.stdout();
    assert!(account.has("as-root").await);
}

#[tokio::test]
async fn a_root_login_asks_about_changes_and_rules_bend_the_class() {
    let rules =
        json!({"allow": ["sudo systemctl is-active"], "ask": ["uptime"], "deny": ["hostname"]});
    let rig = Rig::new(
        json!({"profiles": {"h": lab::key_profile("root", 22), "ruled": Account::with_free_sudo().await.profile(json!({"rules": rules}))}}),
    );
    let client = rig.client().await;
    client.exec("id").await.ok();
    client.exec("touch /tmp/x").await.fails("Approval pending");
    let ruled = async |command: &str, sudo: bool| {
        client.call("ssh_exec", json!({"profile": "ruled", "command": command, "sudo": sudo})).await
    };
    assert_eq!(ruled("systemctl is-active ssh", true).await.stdout(), "active\n");
    ruled("uptime", false).await.fails("Approval pending");
    ruled("true && hostname", false).await.fails("⛔ BLOCKED");
}

#[tokio::test]
async fn a_looser_policy_waits_for_the_person_even_across_a_restart() {
    let account = Account::new().await;
    let rig = Rig::with(account.profile(json!({})));
    let set = |policy: Value| rig.set_profiles(json!({"profiles": {"h": account.profile(policy)}}));
    let client = rig.client().await;
    client.exec("touch a").await.ok();
    set(json!({"readOnly": true}));
    assert!(!client.exec("touch b").await.fails("may only read").text.contains("readOnly"));

    set(json!({"approval": "never"}));
    rig.run("sshmcpd", &["stop"]).await;
    let window = rig.window().await;
    client.exec("touch b").await.fails("may only read");
    window.shows("readOnly: true → false").await;
    window.decide("n").await;
    client.exec("touch b").await.fails("may only read");
    rig.until_waiting(0).await;

    set(json!({}));
    client.exec("touch b").await.fails("may only read");
    window.decide("y").await;
    client.exec("touch b").await.ok();
}
