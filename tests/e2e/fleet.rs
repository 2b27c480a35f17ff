//! One call on many hosts.

use ssh_mcp_tests::*;

/// Every address of 127/8 is the lab host, and each gets a login of its own.
fn at(profile: &Value, number: usize, extra: Value) -> Value {
    merged(
        merged(profile.clone(), json!({"host": format!("127.0.1.{number}"), "tags": ["all"]})),
        extra,
    )
}

fn rig_of(profiles: impl IntoIterator<Item = Value>) -> Rig {
    let named = profiles
        .into_iter()
        .enumerate()
        .map(|(index, profile)| (format!("h{}", index + 1), profile));
    Rig::new(json!({"profiles": Value::from_iter(named)}))
}

async fn exec(client: &Client, command: &str, extra: Value) -> Pending {
    let call = json!({"profiles": "@all", "tool": "ssh_exec", "arguments": {"command": command}});
    client.send("ssh_fleet", merged(call, extra)).await
}

/// Shell text for the last part of the address that was dialled.
const NUMBER: &str = "$(echo $SSH_CONNECTION | cut -d' ' -f3 | cut -d. -f4)";

#[tokio::test]
async fn a_hundred_hosts_with_a_dead_one_a_hung_one_and_mixed_policies() {
    let (account, silent) =
        (Account::new().await, tokio::net::TcpListener::bind("0.0.0.0:0").await.unwrap());
    let rig = rig_of((1..=100).map(|number| {
        let extra = match number {
            1 => json!({"port": silent.local_addr().unwrap().port()}),
            2 => json!({"port": 1}),
            3 => json!({"readOnly": true}),
            4 | 5 => json!({"approval": "changes"}),
            _ => json!({}),
        };
        at(&account.profile(json!({})), number, extra)
    }));
    let (client, window) = (rig.client().await, rig.window().await);

    let command = format!("[ {NUMBER} = 77 ] && echo odd || echo alike");
    let reply =
        exec(&client, &command, json!({})).await.reply().await.ok().says("98 succeeded, 2 failed");
    assert_eq!(reply.each("results", "ok"), json!([false, false, true, true]));
    assert_eq!(reply.fields["results"][3]["profiles"], json!(["h77"]));
    assert_eq!(reply.text.matches("alike").count(), 1);
    let last_progress = || client.progress().pop().unwrap().message.unwrap();
    until("all are counted", async || last_progress() == "100 of 100 hosts").await;
    drop(silent);

    let call = exec(&client, &format!("mkdir -p made/{NUMBER}"), json!({})).await;
    window.shows("h5 (").await;
    assert!(window.screen().contains("h4 (") && !window.screen().contains("h6 ("));
    assert_eq!(rig.status().await["waiting"].as_array().unwrap().len(), 1);
    assert!(!account.has("made").await);
    window.approve(call).await.ok().says("97 succeeded, 3 failed").says("may only read");
    assert_eq!(account.run("ls made | wc -l").await, "97");

    let approved = |entry: &&Value| entry["decision"] == "approved" && entry["outcome"] == "done";
    assert_eq!(rig.audit().iter().filter(approved).count(), 2);
    window.press("2");
    window.shows("100 hosts").await;
}

#[tokio::test]
async fn a_rolling_change_stops_at_the_first_failure_and_names_the_rest() {
    let account = Account::new().await;
    let rig = rig_of((1..=5).map(|number| at(&account.profile(json!({})), number, json!({}))));
    let client = rig.client().await;
    let command = format!("echo {NUMBER} >> order; [ {NUMBER} != 3 ]");
    let rolling = json!({"profiles": ["h2", "@all"], "concurrency": 1, "stopOnFailure": true});
    let reply = exec(&client, &command, rolling).await.reply().await.fails("not reached: h4, h5");
    assert_eq!(
        json!([reply.fields["succeeded"], reply.fields["failed"], reply.fields["not_reached"]]),
        json!([2, 1, ["h4", "h5"]])
    );
    assert_eq!(account.run("cat order").await, "2\n1\n3");
}

#[tokio::test]
async fn until_the_person_says_yes_no_host_runs_and_then_each_runs_once() {
    let account = Account::new().await;
    let policies = [json!({}), json!({"approval": "always"})];
    let rig = rig_of(
        (1..).zip(policies).map(|(number, policy)| at(&account.profile(json!({})), number, policy)),
    );
    let client = rig.client().await;
    let call = async || exec(&client, "echo ran >> count", json!({})).await;
    call().await.reply().await.fails("Approval pending");
    let window = rig.window().await;
    window.deny(call().await).await.fails("denied this call");
    assert!(!account.has("count").await);
    // The denied call itself would be refused for a minute.
    let another = exec(&client, "echo ran >>count", json!({})).await;
    window.approve(another).await.ok().says("2 succeeded");
    assert_eq!(account.run("cat count").await, "ran\nran");
}

#[tokio::test]
async fn a_wrong_shared_password_costs_exactly_one_failed_login() {
    let account = Account::new().await;
    let rig =
        rig_of((1..=12).map(|number| at(&account.password_profile("wrong"), number, json!({}))));
    let (client, _window) = (rig.client().await, rig.window().await);
    for _ in 0..2 {
        exec(&client, "true", json!({})).await.reply().await.fails("0 succeeded, 12 failed");
    }
    assert_eq!(account.journal_count("authentication failure;").await, 1);
}

#[tokio::test]
async fn downloads_go_to_one_folder_a_host() {
    let accounts = [Account::new().await, Account::new().await];
    for account in &accounts {
        account.run("id -un > who").await;
    }
    let rig = rig_of(accounts.iter().map(|account| account.profile(json!({}))));
    let arguments = json!({"remote_path": "~/who", "local_path": "got"});
    let call = json!({"profiles": ["h1", "h2"], "tool": "ssh_download", "arguments": arguments.to_string()});
    rig.client().await.tool("ssh_fleet", call).await.ok().says("2 succeeded");
    assert_eq!(rig.read("work/got/h1/who").trim(), accounts[0].name);
    assert_eq!(rig.read("work/got/h2/who").trim(), accounts[1].name);
}

#[tokio::test]
async fn a_bad_order_is_refused_before_any_login() {
    let profile = lab::key_profile("nobody", 22);
    let rig =
        rig_of([at(&profile, 1, json!({})), at(&profile, 2, json!({"tags": ["half"], "port": 0}))]);
    let client = rig.client().await;
    for (extra, words) in [
        (json!({"profiles": ["h1", "typo"]}), "no profile \"typo\""),
        (json!({"profiles": "@none"}), "Tags: [\"all\"]"),
        (json!({"profiles": "@half"}), "\"h2\" in"),
        (json!({"profiles": vec!["h1"; 1001]}), "at most 1000"),
        (json!({"tool": "ssh_fleet"}), "must be one of ssh_exec"),
        (json!({"concurrency": 0}), "1 or more"),
        (json!({"arguments": {"profile": "h1"}}), "leave out `profile`"),
    ] {
        exec(&client, "true", extra).await.reply().await.fails(words);
    }
    assert_eq!(rig.ssh_runs(), 0);
}

#[tokio::test]
async fn an_idle_connection_closes_after_the_set_time_and_a_busy_one_does_not() {
    let account = Account::new().await;
    let mut rig = Rig::with(account.profile(json!({})));
    rig.set_variable("SSH_MCP_CONTROL_PERSIST", "1");
    let client = rig.client().await;
    assert_eq!(client.exec("sleep 2; echo whole").await.stdout(), "whole\n");
    until("it has closed", async || rig.status().await["hosts"] == json!([])).await;
    until("its shells are gone", async || {
        !lab::attempt(&format!("pgrep -u {} bash", account.name)).await.0
    })
    .await;
    assert_eq!((client.exec("echo back").await.stdout(), rig.ssh_runs()), ("back\n", 2));
}

#[tokio::test]
async fn a_host_that_is_not_as_planned_is_planned_and_gated_again() {
    let accounts = [Account::new().await, Account::new().await];
    // A file this large cannot be saved, which makes overwriting it destructive.
    accounts[1].run("truncate -s 11M conf").await;
    let profile = |index: usize| at(&accounts[index].profile(json!({})), index + 1, json!({}));
    let rig = rig_of([profile(0), profile(1)]);
    let window = rig.window().await;
    let client = rig.client().await;
    let files = json!({"files": {"path": "conf", "content": "new"}});
    let write = json!({"profiles": "@all", "tool": "ssh_file_write", "arguments": files});
    let call = client.send("ssh_fleet", write).await;
    window.shows("which is large").await;
    assert_eq!(accounts[1].run("wc -c <conf").await, (11 << 20).to_string());
    window.approve(call).await.ok().says("2 succeeded");
    for account in &accounts {
        assert_eq!(account.run("cat conf").await, "new");
    }
}
