//! Results that come from how the login was made.

use ssh_mcp_tests::*;

use super::unattended;

#[tokio::test]
async fn the_call_after_a_change_of_groups_has_the_new_ones() {
    let (account, other) = (Account::with_free_sudo().await, Account::new().await);
    let rig = unattended(account.profile(json!({})));
    let client = rig.client().await;
    let change =
        async |text: String| client.sudo(&format!("flock /run/accounts {text}")).await.ok();

    let unrelated = change(format!("usermod -aG users {}", other.name)).await;
    assert!(!unrelated.text.contains("afresh"));
    assert!(!client.exec("id").await.stdout().contains("users"));
    // The lockout guard tries a login before and after a change to an account.
    assert_eq!(rig.ssh_runs(), 3);

    change(format!("usermod -aG users {}", account.name)).await.says("logs in afresh");
    assert_has(client.exec("id").await.stdout(), "(users)");
    change(format!("gpasswd -d {} users", account.name)).await.says("logs in afresh");
    assert!(!client.exec("id").await.stdout().contains("users"));
}

#[tokio::test]
async fn groups_that_someone_else_changed_are_noticed_where_they_matter() {
    let account = Account::new().await;
    let rig = unattended(account.profile(json!({})));
    let client = rig.client().await;
    let join = async |group: &str| {
        lab::root(&format!("flock /run/accounts usermod -aG {group} {}", account.name)).await
    };
    lab::root(&format!("cd {}; echo open >f; chown root:users f; chmod 640 f", account.home)).await;
    assert!(!client.exec("cat f").await.says("Permission denied").text.contains("afresh"));
    join("users").await;
    client.exec("cat f").await.says("Permission denied").says("logs in afresh");
    assert_eq!(client.exec("cat f").await.stdout(), "open\n");
    join("games").await;
    client.exec("id -nG").await.says("logs in afresh");
    assert_has(client.exec("groups").await.stdout(), "games");
}

#[tokio::test]
async fn a_failure_for_lack_of_an_agent_says_how_to_get_one() {
    let account = Account::new().await;
    let mut rig = Rig::with(account.profile(json!({})));
    rig.set_ssh_config("ForwardAgent yes");
    let _agent = rig.start_agent().await;
    let (client, window) = (rig.client().await, rig.window().await);
    client.exec("ssh-add -l").await.says("forward_agent: true");
    assert!(!client.exec("false").await.text.contains("forward_agent"));

    let onwards = "ssh -o BatchMode=yes -o StrictHostKeyChecking=no 127.0.0.1 true";
    let argv: Vec<&str> = onwards.split(' ').collect();
    let execute = async |lends: bool| {
        let call = json!({"host": "h", "argv": argv, "privileged": false, "forward_agent": lends});
        window.approve(client.send("execute", call).await).await
    };
    execute(false).await.says("Permission denied (publickey").says("forward_agent: true");
    assert_eq!(execute(true).await.stdout(), "");
}
