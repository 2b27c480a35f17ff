//! Logins that need a person.

use ssh_mcp_tests::*;

async fn begin(client: &Client, profile: &str) -> Pending {
    client.begin("ssh_exec", json!({"profile": profile, "command": "echo in"})).await
}

#[tokio::test]
async fn an_unknown_host_key_is_shown_with_its_fingerprint_to_the_person_alone() {
    let rig = Rig::with(Account::new().await.profile(json!({"strictHostKeyChecking": "ask"})));
    rig.forget_host_keys();
    let (client, window) = (rig.client().await, rig.window().await);
    let fingerprint =
        lab::root("ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub | cut -c12-30").await;
    let call = begin(&client, "h").await;
    window.shows(&fingerprint).await;
    let refused = window.deny(call).await.fails("the person declined");
    assert!(!format!("{refused:?} {:?}", client.progress()).contains(&fingerprint));
    assert!(!rig.path("home/.ssh/known_hosts").exists());

    assert_eq!(window.approve(begin(&client, "h").await).await.stdout(), "in\n");
    assert_has(&rig.read("home/.ssh/known_hosts"), "ssh-ed25519");
}

#[tokio::test]
async fn one_typed_passphrase_serves_every_login_and_a_wrong_one_is_forgotten() {
    let (account, rig) = (Account::new().await, Rig::new(json!({})));
    let locked = rig.write("locked-key", std::fs::read(lab::key()).unwrap());
    let mut lock = std::process::Command::new("ssh-keygen");
    assert!(
        lock.args(["-qpN", "open sesame", "-f"]).arg(&locked).output().unwrap().status.success()
    );
    let at = |port: u16| account.profile(json!({"privateKeyPath": locked, "port": port}));
    rig.set_profiles(
        json!({"profiles": {"a": at(22), "b": at(lab::ONE_SESSION), "c": at(lab::TWO_SESSIONS)}}),
    );
    rig.set_ssh_config("PreferredAuthentications publickey");
    let (client, window) = (rig.client().await, rig.window().await);

    let call = begin(&client, "a").await;
    window.answer_prompt("key passphrase", "wrong").await;
    call.reply().await.fails("refused the login");
    let calls = [begin(&client, "b").await, begin(&client, "c").await];
    window.answer_prompt("key passphrase", "open sesame").await;
    for call in calls {
        assert_eq!(call.reply().await.stdout(), "in\n");
    }
    assert!(!window.bytes().contains("sesame"));
}

#[tokio::test]
async fn a_servers_own_questions_go_to_the_person_and_never_get_the_stored_password() {
    let account = Account::new().await;
    lab::root(&format!("flock /run/accounts passwd -e {}", account.name)).await;
    let rig = Rig::with(
        account.profile(json!({"port": lab::KEY_AND_PASSWORD, "password": account.password})),
    );
    let client = rig.client().await;
    let unattended = begin(&client, "h").await.reply().await.fails("only the person can answer");
    assert!(!unattended.text.contains("Current password"));

    let window = rig.window().await;
    let call = begin(&client, "h").await;
    window.answer_prompt("Current password", &account.password).await;
    window.shows("New password").await;
    window.shows("enter  send").await;
    window.press("\x1b");
    call.reply().await.fails("the person declined");
}

#[tokio::test]
async fn a_request_to_touch_a_key_shows_for_as_long_as_ssh_waits() {
    let rig = Rig::with(Account::new().await.profile(json!({})));
    // The lab has no security key, so ssh is made to give the notice as it does for one.
    rig.install(
        "await-touch",
        "#!/bin/sh\nSSH_ASKPASS_PROMPT=none \"$SSH_ASKPASS\" 'Confirm user presence for key' &\n\
         until [ -e \"$HOME/touched\" ]; do sleep 0.05; done\nkill $!\n",
    );
    rig.set_ssh_config("Match exec await-touch");
    let (client, window) = (rig.client().await, rig.window().await);
    let call = begin(&client, "h").await;
    window.shows("Touch your security key").await;
    rig.write("home/touched", "");
    assert_eq!(call.reply().await.stdout(), "in\n");
    window.shows("Nothing is waiting").await;
}
