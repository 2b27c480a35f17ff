//! A host's port and key, for a profile that says nothing about them.

use ssh_mcp_tests::*;

const QUESTION: &str = "Trust the new host key";
const UNCONFIRMED: &str = "must first confirm the new host key";

fn first_contact(profile: Value) -> Rig {
    let rig = Rig::plain(profile);
    rig.forget_host_keys();
    rig
}

async fn fingerprint() -> String {
    lab::root("ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub | cut -d' ' -f2").await
}

fn known_hosts(rig: &Rig) -> String {
    std::fs::read_to_string(rig.path("home/.ssh/known_hosts")).unwrap_or_default()
}

fn logged_keys(rig: &Rig) -> Vec<String> {
    let lines = rig.audit().into_iter().filter(|line| line["tool"] == "host_key");
    lines.map(|line| line["summary"].as_str().unwrap().to_owned()).collect()
}

async fn begin_id(client: &Client) -> Pending {
    client.begin("ssh_exec", json!({"command": "id -un"})).await
}

/// Starts a call as root, and approves the call itself.
async fn begin_sudo(client: &Client, window: &Window) -> Pending {
    let call = client.begin("ssh_exec", json!({"command": "id -un", "sudo": true})).await;
    window.decide("y").await;
    call
}

#[tokio::test]
async fn the_configs_port_applies_unless_the_profile_has_one() {
    let account = Account::new().await;
    let rig = Rig::plain(account.profile(json!({"port": null})));
    let client = rig.client().await;
    let port = async || client.exec("echo $SSH_CONNECTION | cut -d' ' -f4 | sed 's/.*/<&>/'").await;
    port().await.says("<22>");
    rig.set_ssh_config("Host 127.0.0.1\n Port 2202");
    port().await.says("<2202>");
    assert_has(&client.resource("ssh://profiles/current").await, "\"port\": null");
    rig.set_profiles(json!({"profiles": {"h": account.profile(json!({}))}}));
    port().await.says("<22>");
    // Undo finds a change by this text, which must be as earlier releases wrote it.
    for line in rig.audit() {
        assert_eq!(line["host"], format!("{}@127.0.0.1", account.name));
    }
}

#[tokio::test]
async fn add_keeps_a_given_port_and_leaves_any_other_to_the_config() {
    let (account, rig) = (Account::new().await, first_contact(json!({"mode": "local"})));
    rig.set_ssh_config(&format!("Port 2202\nIdentityFile {}", lab::key().display()));
    for (name, port, met) in [("free", "", "[127.0.0.1]:2202,"), ("given", ":22", " 127.0.0.1,")] {
        let login = format!("{}@127.0.0.1{port}", account.name);
        let (code, text) = rig.run("sshmcpd", &["add", name, &login]).await;
        assert!(code == 0 && text.contains(met) && text.contains(&fingerprint().await), "{text}");
    }
    let saved: Value = serde_json::from_str(&rig.read("ssh-mcp/profiles.json")).unwrap();
    assert_eq!(saved["profiles"]["free"]["port"], Value::Null);
    assert_eq!(saved["profiles"]["given"]["port"], 22);
}

#[tokio::test]
async fn the_configs_yes_refuses_a_new_key_unless_the_profile_says_otherwise() {
    let account = Account::new().await;
    let profile = account.password_profile(&account.password);
    let rig = first_contact(profile.clone());
    rig.set_ssh_config("StrictHostKeyChecking yes");
    let client = rig.client().await;
    client.exec("id -un").await.fails("accepts no new one");
    assert_eq!((known_hosts(&rig), account.journal_count("Accepted").await), (String::new(), 0));

    let explicit = merged(profile, json!({"strictHostKeyChecking": "accept-new"}));
    rig.set_profiles(json!({"profiles": {"h": explicit}}));
    client.exec("id -un").await.ok().says(&account.name);
}

#[tokio::test]
async fn a_new_key_is_named_once_and_a_changed_one_is_refused() {
    let rig = first_contact(Account::new().await.profile(json!({})));
    rig.set_ssh_config("StrictHostKeyChecking no");
    let (client, fingerprint) = (rig.client().await, fingerprint().await);
    client.exec("true").await.ok().says(&fingerprint);
    client.call("ssh_monitor", json!({"action": "close"})).await.ok();
    assert!(!client.exec("true").await.ok().text.contains("host key"));
    assert_eq!(
        logged_keys(&rig),
        [format!("Accepted the new host key of 127.0.0.1, {fingerprint}")]
    );

    client.call("ssh_monitor", json!({"action": "close"})).await.ok();
    let other = std::fs::read_to_string(lab::key().with_extension("pub")).unwrap();
    rig.write("home/.ssh/known_hosts", format!("127.0.0.1 {other}"));
    client.exec("true").await.fails("has changed");
}

#[tokio::test]
async fn a_login_password_waits_for_the_fingerprint() {
    for method in ["password", "keyboard-interactive"] {
        let account = Account::new().await;
        let rig = first_contact(account.password_profile(&account.password));
        let other = if method == "password" { "KbdInteractive" } else { "Password" };
        rig.set_ssh_config(&format!("{other}Authentication no"));
        let (client, fingerprint) = (rig.client().await, fingerprint().await);
        client.exec("id -un").await.fails(UNCONFIRMED).says(&fingerprint);
        // By now the key is in known_hosts, which must not make it trusted.
        client.exec("id -un").await.fails(UNCONFIRMED);
        assert_eq!(account.journal_count("Accepted|Failed password").await, 0);

        let window = rig.window().await;
        let call = begin_id(&client).await;
        window.shows(&fingerprint).await;
        window.approve(call).await.ok().says(&account.name);
        assert_eq!(account.journal_count(&format!("Accepted {method}")).await, 1);

        drop(window);
        rig.run("sshmcpd", &["stop"]).await;
        rig.client().await.exec("id -un").await.ok().says(&account.name);
    }
}

#[tokio::test]
async fn sudos_password_waits_for_the_fingerprint_even_after_a_restart() {
    let account = Account::with_sudo().await;
    let rig = first_contact(account.sudo_profile(json!({})));
    rig.set_ssh_config("HashKnownHosts yes");
    rig.client().await.exec("true").await.ok();
    rig.run("sshmcpd", &["stop"]).await;
    // ssh takes the key that it has for port 22 on any other port.
    let moved = account.sudo_profile(json!({"port": lab::TWO_SESSIONS}));
    rig.set_profiles(json!({"profiles": {"h": moved}}));

    let (client, window) = (rig.client().await, rig.window().await);
    let call = begin_sudo(&client, &window).await;
    window.shows(QUESTION).await;
    window.shows(&fingerprint().await).await;
    assert_eq!(account.journal_count("COMMAND=.*sh -c").await, 0);
    window.approve(call).await.ok().says("root");
    assert_eq!(account.journal_count("COMMAND=.*sh -c").await, 1);
    assert_has(&logged_keys(&rig)[1], "The person confirmed");
}

#[tokio::test]
async fn a_sudo_that_needs_no_password_needs_no_fingerprint() {
    let rig = first_contact(Account::with_free_sudo().await.sudo_profile(json!({})));
    let (client, window) = (rig.client().await, rig.window().await);
    begin_sudo(&client, &window).await.reply().await.ok().says("root");
}

#[tokio::test]
async fn a_no_removes_the_key_and_holds_even_key_logins() {
    let account = Account::with_sudo().await;
    let rig = first_contact(account.sudo_profile(json!({})));
    let other = std::fs::read_to_string(lab::key().with_extension("pub")).unwrap();
    let others = format!("# Mine.\nelsewhere {other}");
    let real = rig.write("dotfiles/known_hosts", &others);
    std::os::unix::fs::symlink(real, rig.path("home/.ssh/known_hosts")).unwrap();
    let (client, window) = (rig.client().await, rig.window().await);
    let call = begin_sudo(&client, &window).await;
    window.shows(QUESTION).await;
    window.deny(call).await.fails("the person declined");
    assert_eq!(rig.read("dotfiles/known_hosts"), others);
    assert_eq!(account.journal_count("COMMAND=.*sh -c").await, 0);

    let call = begin_id(&client).await;
    window.shows(QUESTION).await;
    window.deny(call).await.fails("the person declined");
    assert_eq!((known_hosts(&rig), account.journal_count("Accepted").await), (others, 1));

    window.approve(begin_id(&client).await).await.ok().says(&account.name);
    assert_has(&known_hosts(&rig), "127.0.0.1");
}

#[tokio::test]
async fn logins_to_one_new_host_share_one_question() {
    let accounts = [Account::new().await, Account::new().await];
    let [a, b] = accounts.each_ref().map(|account| account.password_profile(&account.password));
    let rig = first_contact(json!({}));
    rig.set_profiles(json!({"profiles": {"a": a, "b": b}}));
    let (client, window) = (rig.client().await, rig.window().await);
    let fleet =
        json!({"profiles": ["a", "b"], "tool": "ssh_exec", "arguments": {"command": "id -un"}});
    let call = client.send("ssh_fleet", fleet).await;
    window.shows(QUESTION).await;
    let reply = window.approve(call).await.ok().says(&accounts[0].name).says(&accounts[1].name);
    assert_eq!(reply.text.matches(&fingerprint().await).count(), 1, "{}", reply.text);
}

#[tokio::test]
async fn a_host_behind_a_jump_host_is_known_by_its_key_alias() {
    let (jump, account) = (Account::new().await, Account::new().await);
    let profile = merged(account.password_profile(&account.password), json!({"host": "inner"}));
    let rig = Rig::plain(profile);
    // The rig's own ssh would override the config's file of known hosts.
    rig.install("ssh", "#!/bin/sh\nexec /usr/bin/ssh -F \"$HOME/.ssh/config\" \"$@\"\n");
    let file = rig.write("home/My Keys/hosts", "");
    rig.set_ssh_config(&format!(
        "Host inner\n HostName 127.0.0.1\n Port 2202\n HostKeyAlias vm.7\n ProxyJump gate\n \
         UserKnownHostsFile {file:?}\n VisualHostKey yes\n FingerprintHash md5\n\
         Host gate\n HostName 127.0.0.1\n User {}\n IdentityFile {}",
        jump.name,
        lab::key().display()
    ));
    let client = rig.client().await;
    client.exec("id -un").await.fails(UNCONFIRMED).says(&format!("vm.7, {}", fingerprint().await));
    assert_has(&rig.read("home/My Keys/hosts"), "vm.7");

    let window = rig.window().await;
    window.deny(begin_id(&client).await).await.fails("the person declined");
    assert_eq!(rig.read("home/My Keys/hosts"), "");
    window.approve(begin_id(&client).await).await.ok().says(&account.name);
}

#[tokio::test]
async fn a_changed_key_asks_even_if_known_hosts_keeps_nothing() {
    let account = Account::new().await;
    let rig = first_contact(account.profile(json!({})));
    rig.install("ssh", "#!/bin/sh\nexec /usr/bin/ssh -F \"$HOME/.ssh/config\" \"$@\"\n");
    rig.set_ssh_config("HostKeyAlias cloud\nUserKnownHostsFile /dev/null");
    rig.client().await.exec("true").await.ok().says("Accepted the new host key");
    rig.run("sshmcpd", &["stop"]).await;
    rig.set_profiles(json!({"profiles": {"h": lab::key_profile("box", lab::BUSYBOX)}}));

    let client = rig.client().await;
    client.exec("true").await.fails("confirm the changed host key");
    let window = rig.window().await;
    let call = begin_id(&client).await;
    window.shows("Trust the changed host key").await;
    window.deny(call).await.fails("the person declined");
    window.approve(begin_id(&client).await).await.ok().says("box");
}

#[tokio::test]
async fn a_declined_key_is_not_called_accepted() {
    let account = Account::new().await;
    let rig = first_contact(account.password_profile(&account.password));
    let (client, window) = (rig.client().await, rig.window().await);
    let reply = window.deny(begin_id(&client).await).await.fails("the person declined");
    assert!(!reply.text.contains("Accepted"), "{}", reply.text);
}
