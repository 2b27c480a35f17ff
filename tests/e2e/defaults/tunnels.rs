//! Who can use a tunnel.

use ssh_mcp_tests::*;

/// The lab host shares this loopback, so its accounts are other local users.
#[tokio::test]
async fn another_local_user_gets_through_only_if_it_is_shared() {
    let account = Account::new().await;
    let rig = Rig::plain(account.profile(json!({})));
    let (client, window) = (rig.client().await, rig.window().await);
    for (extra, shown, is_shared) in [
        (json!({}), "Only the user who runs", false),
        (json!({"shared": true}), "Every local user", true),
    ] {
        let call = client
            .begin("ssh_tunnel", merged(json!({"action": "open", "remote": "22"}), extra))
            .await;
        window.shows(shown).await;
        let said = window.approve(call).await.ok().text;
        let port = said.split([':', '.']).nth(4).unwrap();
        let greet =
            |host| format!("exec 3<>/dev/tcp/{host}/{port}; head -c 7 <&3 2>/dev/null || true");
        for host in ["127.0.0.1", "::ffff:127.0.0.1"] {
            assert_eq!(lab::root(&greet(host)).await, "SSH-2.0");
            assert_eq!(account.run(&greet(host)).await == "SSH-2.0", is_shared);
        }
        let list = client.call("ssh_tunnel", json!({"action": "list"})).await.ok().text;
        assert_eq!(
            list.contains(&format!("{port} turned away 2 connections")),
            !is_shared,
            "{list}"
        );
    }
}
