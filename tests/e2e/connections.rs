//! Logins, their failures, and what a call costs.

use std::time::Duration;

use ssh_mcp_tests::*;
use tokio::process::Command;

async fn test_of(client: &Client, profile: &str) -> Reply {
    client.call("ssh_monitor", json!({"action": "test", "profile": profile})).await
}

#[tokio::test]
async fn password_passphrase_and_agent_logins_work() {
    let account = Account::new().await;
    let mut rig = Rig::new(json!({}));
    let locked = rig.write("locked-key", std::fs::read(lab::key()).unwrap());
    assert!(
        Command::new("ssh-keygen")
            .args(["-q", "-p", "-N", "open sesame", "-f"])
            .arg(&locked)
            .output()
            .await
            .unwrap()
            .status
            .success()
    );
    let bare = json!({"host": "127.0.0.1", "username": account.name});
    rig.write("ssh-mcp/secrets.json", json!({"password": {"password": account.password}, "locked": {"passphrase": "open sesame"}}).to_string());
    let profiles = json!({"password": bare, "locked": account.profile(json!({"privateKeyPath": locked})), "agent": bare});
    rig.set_profiles(json!({"secretsFile": "secrets.json", "profiles": profiles}));

    let client = rig.client().await;
    for profile in ["password", "locked"] {
        assert_eq!(test_of(&client, profile).await.ok().says("✅ ready").fields["state"], "ready");
    }
    // The same user and host are logged in twice by now, and this profile borrows neither login.
    test_of(&client, "agent").await.fails("❌ rejected").says("No SSH agent was found");

    let _agent = rig.start_agent().await;
    test_of(&rig.client().await, "agent").await.ok();
}

#[tokio::test]
async fn a_jump_host_is_used_and_never_gets_the_targets_password() {
    let (jump, target) = (Account::new().await, Account::new().await);
    let behind =
        |host: &str| merged(target.password_profile(&target.password), json!({"host": host}));
    let rig =
        Rig::new(json!({"profiles": {"by-key": behind("inner"), "by-password": behind("other")}}));
    let gateway =
        format!("HostName 127.0.0.1\n User {}\n StrictHostKeyChecking accept-new", jump.name);
    rig.set_ssh_config(&format!(
        "Host inner\n HostName 127.0.0.1\n ProxyJump keyed\nHost other\n HostName 127.0.0.1\n ProxyJump asking\n\
         Host keyed\n {gateway}\n IdentityFile {}\nHost asking\n {gateway}",
        lab::key().display()
    ));
    let client = rig.client().await;
    test_of(&client, "by-key").await.ok();
    assert_eq!(jump.journal_count("Accepted publickey").await, 1);
    test_of(&client, "by-password").await.fails("a jump host");
    assert_eq!(jump.journal_count("Failed|authentication failure").await, 0);

    let window = rig.window().await;
    let call =
        client.begin("ssh_exec", json!({"profile": "by-password", "command": "id -un"})).await;
    window.answer_prompt("a jump host", &jump.password).await;
    assert_eq!(call.reply().await.stdout().trim(), target.name);
}

#[tokio::test]
async fn a_second_factor_is_typed_in_the_window_once_for_all_sessions() {
    let account = Account::new().await;
    let rig = Rig::with(lab::key_profile(&account.name, lab::KEY_AND_PASSWORD));
    let client = rig.client().await;
    client.exec("true").await.fails("run `sshmcpd`");
    let window = rig.window().await;
    let call = client.begin("ssh_exec", json!({"command": "echo in"})).await;
    window.answer_prompt("login password", &account.password).await;
    assert_eq!(call.reply().await.stdout(), "in\n");
    assert_eq!(rig.client().await.exec("echo again").await.stdout(), "again\n");
    assert!(!window.bytes().contains(&account.password[3..]));
}

#[tokio::test]
async fn a_wrong_password_costs_one_failed_login_until_its_file_changes() {
    let account = Account::new().await;
    let wrong = account.password_profile("wrong");
    let rig = Rig::new(
        json!({"profiles": {"h": wrong, "twin": merged(wrong.clone(), json!({"port": lab::TWO_SESSIONS}))}}),
    );
    let client = rig.client().await;
    let mut calls = Vec::new();
    for profile in ["h", "twin", "h", "twin", "h"] {
        calls.push(client.begin("ssh_exec", json!({"profile": profile, "command": "true"})).await);
    }
    for call in calls {
        call.reply().await.fails("password");
    }
    client.call("ssh_monitor", json!({"action": "reload"})).await.ok();
    assert_eq!(test_of(&client, "h").await.fails("not tried again").fields["state"], "rejected");
    client.tool("stop_server", json!({})).await.fails("might lock the account");
    assert_eq!(account.journal_count("authentication failure;").await, 1);

    rig.set_profiles(json!({"profiles": {"h": account.password_profile(&account.password)}}));
    test_of(&client, "h").await.ok();
}

#[tokio::test]
async fn a_refused_key_is_not_offered_again_at_once() {
    let rig = Rig::with(lab::key_profile(&unique(), 22));
    let client = rig.client().await;
    rig.set_ssh_config("PreferredAuthentications publickey");
    test_of(&client, "h").await.fails("❌ rejected");
    test_of(&client, "h").await.fails("not tried again");
    assert_eq!(rig.ssh_runs(), 1);
}

#[tokio::test]
async fn unreachable_hosts_strange_names_and_host_keys_are_told_apart() {
    let at = |extra: Value| merged(lab::key_profile("root", 22), extra);
    let rig = Rig::new(json!({"profiles": {
        "closed": at(json!({"port": 1})),
        "injected": at(json!({"host": "x;touch owned"})),
        "option": at(json!({"host": "-oProxyCommand=true"})),
        "unknown": at(json!({"strictHostKeyChecking": "yes", "port": lab::TWO_SESSIONS})),
        "changed": at(json!({"host": "localhost"})),
    }}));
    rig.write(
        "home/.ssh/known_hosts",
        format!("localhost {}", std::fs::read_to_string(lab::key().with_extension("pub")).unwrap()),
    );
    let client = rig.client().await;
    test_of(&client, "injected").await.fails("not a valid host");
    test_of(&client, "option").await.fails("not a valid host");
    assert_eq!(rig.ssh_runs(), 0);
    assert_eq!(test_of(&client, "closed").await.fails("❌ no-route").fields["state"], "no-route");
    test_of(&client, "unknown").await.fails("❌ rejected").says("not known");
    test_of(&client, "changed").await.fails("has changed").says("ssh-keygen");
}

#[tokio::test]
async fn warm_calls_spawn_no_ssh_and_take_one_round_trip() {
    let relay = Relay::to(22, Duration::from_millis(100)).await;
    let rig = Rig::with(Account::new().await.profile(json!({"port": relay.port})));
    let client = rig.client().await;
    let calls = [
        ("ssh_exec", json!({"command": "echo ok"})),
        ("ssh_exec", json!({"command": vec!["uptime"; 10]})),
        ("ssh_exec", json!({"command": "touch x"})),
        ("ssh_file_write", json!({"files": {"path": "x", "content": "small"}})),
        ("ssh_file_read", json!({"path": "x"})),
        ("ssh_file_list", json!({"path": "."})),
        ("ssh_log_tail", json!({"path": "x"})),
        ("ssh_job_list", json!({})),
    ];
    for (tool, arguments) in &calls {
        // A spare that is still opening would use up the round trip, as would the look at sudo's
        // rules that comes before a connection's first change.
        client.exec("touch first").await.ok();
        client.exec("sleep 0.1").await.ok();
        until("a spare is ready", async || {
            rig.status().await["hosts"][0]["idle_shells"].as_u64() >= Some(2)
        })
        .await;
        let logins = rig.ssh_runs();
        relay.allow_one_round_trip();
        client.call(tool, arguments.clone()).await.ok();
        assert_eq!(rig.ssh_runs(), logins, "{tool}");
        client.call("ssh_monitor", json!({"action": "close"})).await.ok();
    }
    assert_eq!(rig.ssh_runs(), calls.len());
}

#[tokio::test]
async fn parallel_calls_share_one_login_at_any_session_limit() {
    let account = Account::new().await;
    let ports = [22, lab::TWO_SESSIONS, lab::ONE_SESSION];
    for profile in ports
        .map(|port| lab::key_profile(&account.name, port))
        .into_iter()
        .chain([lab::key_profile("box", lab::BUSYBOX)])
    {
        let rig = Rig::with(profile);
        let (clients, mut calls) = ([rig.client().await, rig.client().await], Vec::new());
        for number in 0..30 {
            let verb = if number % 3 == 0 { "mkdir -p ." } else { "sleep 0.05" };
            calls.push(
                clients[number % 2]
                    .begin("ssh_exec", json!({"command": format!("{verb}; echo {number}")}))
                    .await,
            );
        }
        for (number, call) in calls.into_iter().enumerate() {
            assert_eq!(call.reply().await.stdout(), format!("{number}\n"));
        }
        assert_eq!(rig.ssh_runs(), 1);
    }
}

#[tokio::test]
async fn after_a_dead_link_a_read_is_retried_and_a_change_is_called_unknown() {
    let (account, relay) = (Account::new().await, Relay::to(22, Duration::ZERO).await);
    let rig = Rig::with(account.profile(json!({"port": relay.port})));
    let client = rig.client().await;
    client.exec("true").await.ok();
    relay.silence();
    assert_eq!(client.exec("echo again").await.stdout(), "again\n");

    account.run("mkfifo slow").await;
    let slow = format!("cat {}/slow", account.home);
    let read = client.begin("ssh_exec", json!({"command": slow})).await;
    until("the read has begun", async || lab::is_running(&slow).await).await;
    account.run("rm slow; echo retried >slow").await;
    relay.cut();
    assert_eq!(read.reply().await.stdout(), "retried\n");

    let call = client.begin("ssh_exec", json!({"command": "echo once >> count; sleep 20"})).await;
    until("it has begun", async || account.has("count").await).await;
    relay.cut();
    call.reply().await.fails("outcome is unknown");
    assert_eq!(client.exec("cat count").await.stdout(), "once\n");
}

#[tokio::test]
async fn monitor_lists_counts_and_closes() {
    let account = Account::new().await;
    let mut rig = Rig::new(
        json!({"profiles": {"h": account.sudo_profile(json!({})), "bad": account.profile(json!({"readOnly": "perhaps"}))}}),
    );
    rig.set_variable("SSH_MCP_CONTROL_DIR", rig.path(&"long".repeat(30)));
    let client = rig.client().await;
    let list = client
        .send("ssh_monitor", json!({"action": "list"}))
        .await
        .reply()
        .await
        .ok()
        .says("must be true or false");
    assert_eq!(
        (&list.fields["profiles"], list.each("broken", "name")),
        (&json!(["h"]), json!(["bad"]))
    );
    assert!(!format!("{list:?}").contains(&account.password));
    client.send("ssh_exec", json!({"command": "true"})).await.reply().await.fails("Profiles: h");
    client.send("ssh_monitor", json!({"action": "stats"})).await.reply().await.fails("Profiles: h");
    test_of(&client, "typo").await.fails("Profiles: h");

    let stats = async || {
        client.call("ssh_monitor", json!({"action": "stats"})).await.ok().fields["stats"].clone()
    };
    client.call("ssh_exec", json!({"command": ["true", "true"]})).await.ok();
    assert_eq!(json!([stats().await["commands"], stats().await["master_alive"]]), json!([2, true]));
    client.call("ssh_monitor", json!({"action": "close"})).await.ok().says("Closed");
    assert_eq!(stats().await["master_alive"], false);
    until("the host has no shell of ours", async || {
        !lab::attempt(&format!("pgrep -u {} bash", account.name)).await.0
    })
    .await;
}

#[tokio::test]
async fn closing_a_connection_cuts_no_running_call() {
    let account = Account::new().await;
    let rig = Rig::with(account.profile(json!({})));
    let (worker, closer) = (rig.client().await, rig.client().await);
    let command = "touch begun; until test -e go; do sleep 0.05; done; echo finished";
    let call = worker.begin("ssh_exec", json!({"command": command})).await;
    until("it has begun", async || account.has("begun").await).await;
    closer.call("ssh_monitor", json!({"action": "close"})).await.ok().says("closes once");
    closer.exec("touch go").await.ok();
    assert_eq!((call.reply().await.stdout(), rig.ssh_runs()), ("finished\n", 2));
    closer.call("ssh_monitor", json!({"action": "close"})).await.ok().says("Closed");
    until("both logins have ended", async || {
        !lab::attempt(&format!("pgrep -u {} sshd", account.name)).await.0
    })
    .await;
}
