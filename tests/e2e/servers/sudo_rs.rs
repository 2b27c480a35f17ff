//! sudo-rs, which current Ubuntu has in place of sudo.

use ssh_mcp_tests::*;

use super::sudo::{strikes, under_faillock};

/// The other sudo has no rule for the account, so whatever works here is the work of sudo-rs.
async fn account_with(rules: &str) -> Account {
    let account = under_faillock(Account::new().await).await;
    let (name, rules) = (&account.name, rules.replace("USER", &account.name));
    lab::root(&format!("f=/etc/sudoers-rs.d/{name}; echo '{rules}' >$f.new; mv $f.new $f")).await;
    account
}

fn rig_of(account: &Account, password: &str) -> Rig {
    let settings = json!({"extraPath": ["/opt/sudo-rs"], "approval": "never"});
    Rig::with(account.profile(merged(settings, json!({"sudoPassword": password}))))
}

#[tokio::test]
async fn ordinary_use_works_with_and_without_a_password() {
    for (tag, needs_password) in [("", true), ("NOPASSWD:", false)] {
        let account = account_with(&format!("USER ALL=(ALL) {tag} ALL")).await;
        let rig = rig_of(&account, if needs_password { &account.password } else { "unused" });
        let client = rig.client().await;
        assert_eq!(client.sudo("id -u").await.stdout(), "0\n");
        assert_eq!(client.exec("true; sudo id -u | cat").await.stdout(), "0\n");
        let as_daemon = json!({"command": "id -un", "user": "daemon"});
        assert_eq!(client.call("ssh_exec", as_daemon).await.stdout(), "daemon\n");
        let on_terminal = json!({"command": "id -u", "sudo": true, "tty": true});
        assert_eq!(client.call("ssh_exec", on_terminal).await.stdout().trim(), "0");

        let path = format!("/root/{}", account.name);
        let write = json!({"files": {"path": path, "content": "new"}, "sudo": true});
        client.call("ssh_file_write", write).await.ok();
        assert_eq!(lab::root(&format!("cat {path}")).await, "new");

        let sleep = lab::long_sleep();
        let call = json!({"command": sleep, "sudo": true, "timeout": 300});
        client.call("ssh_exec", call).await.fails("were killed");
        assert!(!lab::is_running(&sleep).await);
        assert_eq!(strikes(&account).await, 0);
    }
}

#[tokio::test]
async fn a_wrong_password_is_sent_once() {
    for (command, is_counted) in [("id", true), ("sudo id", true), ("id", false)] {
        let account = account_with("USER ALL=(ALL) ALL").await;
        if !is_counted {
            lab::root(&format!("flock /run/accounts gpasswd -d {} faillock", account.name)).await;
        }
        let rig = rig_of(&account, "wrong");
        let client = rig.client().await;
        let call = json!({"command": command, "sudo": command == "id"});
        let reply =
            client.call("ssh_exec", call.clone()).await.fails("did not accept the password");
        assert!(!reply.text.contains("[sudo:") && !reply.text.contains("] Pass"), "{}", reply.text);
        client.call("ssh_exec", call).await.fails("not tried again");
        assert_eq!(strikes(&account).await, usize::from(is_counted));
    }
}

#[tokio::test]
async fn a_locked_or_expired_account_is_named_and_its_password_is_kept() {
    let account = account_with("USER ALL=(ALL) ALL").await;
    let (rig, name) = (rig_of(&account, &account.password), &account.name);
    // With a window open, the person could be asked for a code at PAM's prompts for a new password.
    let (client, _window) = (rig.client().await, rig.window().await);
    client.exec("true").await.ok();
    let chage = async |options: &str| {
        lab::root(&format!(
            "faillock --user {name} --reset; flock /run/accounts chage {options} {name}"
        ))
        .await
    };
    account.run("for guess in a b c; do echo $guess | /opt/sudo-rs/sudo -S true || :; done").await;
    client.sudo("id -u").await.fails("seems to be locked");
    chage("-d 0").await;
    client.sudo("id -u").await.fails("password has expired; have the person renew it");
    chage("-d $(date +%F) -E 1").await;
    client.sudo("id -u").await.fails("has expired or is disabled");
    chage("-E -1").await;
    assert_eq!(client.sudo("id -u").await.stdout(), "0\n");
}
