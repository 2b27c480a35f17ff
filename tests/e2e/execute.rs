//! The tools that name a `host`: execute, start_server, stop_server and status.

use ssh_mcp_tests::*;

#[tokio::test]
async fn execute_always_asks_and_expands_nothing() {
    let account = Account::with_sudo().await;
    let rig =
        Rig::with(account.sudo_profile(json!({"approval": "never", "rules": {"allow": ["id"]}})));
    let (client, window) = (rig.client().await, rig.window().await);
    let run = async |arguments: Value| {
        client.send("execute", merged(json!({"host": "h"}), arguments)).await
    };

    let call = run(json!({"argv": ["id", "-un"], "description": "who am I"})).await;
    window.shows("who am I").await;
    window.shows("ROOT").await;
    assert_eq!(window.approve(call).await.stdout(), "root\n");

    let words = json!(["printf", "%s|", "$HOME", "*", "a b", "`id`", "", ";", "\n"]);
    let call =
        run(json!({"argv": ["false"], "pipeline": [words, ["tr", "a", "A"]], "privileged": false}))
            .await;
    assert_eq!(window.approve(call).await.stdout(), "$HOME|*|A b|`id`||;|\n|");

    let call =
        run(json!({"argv": ["printenv", "TZ", "LC_TIME"], "env": {"TZ": "UTC", "LC_TIME": "C"}}))
            .await;
    assert_eq!(window.approve(call).await.stdout(), "UTC\nC\n");

    let call = run(json!({"argv": ["sleep", "100"], "timeout": 200})).await;
    assert_eq!(window.approve(call).await.fails("timed out").first()["timed_out"], true);

    window.deny(run(json!({"argv": ["touch", "denied"]})).await).await.fails("denied this call");
    assert!(!account.has("denied").await);
}

#[tokio::test]
async fn execute_refuses_before_asking_what_no_yes_could_allow() {
    let account = Account::new().await;
    let rig = Rig::new(json!({"profiles": {
        "ruled": account.profile(json!({"rules": {"deny": ["git push"]}})),
        "reader": account.profile(json!({"readOnly": true, "port": lab::TWO_SESSIONS})),
        "bad": account.profile(json!({"readOnly": "perhaps"})),
    }}));
    let client = rig.client().await;
    let at = |port: u16| format!("{}@127.0.0.1:{port}", account.name);
    for (arguments, words) in [
        (json!({"host": "ruled"}), "give `argv` or `pipeline`"),
        (json!({"host": "ruled", "argv": []}), "a program's name"),
        (json!({"host": "ruled", "argv": ["id"], "env": {"LD_PRELOAD": "x"}}), "is not allowed"),
        (json!({"host": "ruled", "argv": ["id"], "forward_agent": true}), "not lent to root"),
        (json!({"host": "ruled", "argv": ["git", "push"]}), "ruled this command out"),
        (json!({"host": "reader", "argv": ["touch", "x"]}), "may only read"),
        (json!({"host": at(lab::TWO_SESSIONS), "argv": ["touch", "x"]}), "may only read"),
        (json!({"host": format!("{}@localhost", account.name), "argv": ["id"]}), "ruled, reader"),
        (json!({"host": "bad", "argv": ["id"]}), "is broken"),
        (json!({"host": "-oProxyCommand=id", "argv": ["id"]}), "not a valid host"),
    ] {
        client.tool("execute", arguments).await.fails(words);
    }
    assert_eq!(rig.status().await["waiting"], json!([]));
}

#[tokio::test]
async fn a_strange_destination_is_agreed_to_before_any_login() {
    let (account, rig) = (Account::new().await, Rig::new(json!({"profiles": {}})));
    rig.set_ssh_config(&format!(
        "IdentityFile {}\nStrictHostKeyChecking accept-new",
        lab::key().display()
    ));
    let (client, window) = (rig.client().await, rig.window().await);
    let host = format!("{}@127.0.0.1:{}", account.name, lab::TWO_SESSIONS);
    let arguments = json!({"host": host, "argv": ["id", "-un"], "privileged": false});

    let call = client.send("execute", arguments.clone()).await;
    window.shows("The agent chose this address").await;
    window.deny(call).await.fails("denied");
    assert_eq!(account.journal_count("Accepted|Connection closed").await, 0);

    let call = client.send("execute", arguments.clone()).await;
    window.decide("y").await;
    window.shows("execute always asks").await;
    assert_eq!(window.approve(call).await.stdout().trim(), account.name);
    let call = client.send("execute", arguments).await;
    window.shows("execute always asks").await;
    window.approve(call).await.ok();
}

#[tokio::test]
async fn the_agent_is_lent_to_one_command_and_no_other() {
    let mut rig = Rig::with(Account::new().await.profile(json!({})));
    let _agent = rig.start_agent().await;
    let (client, window) = (rig.client().await, rig.window().await);
    let arguments =
        json!({"host": "h", "argv": ["ssh-add", "-l"], "privileged": false, "forward_agent": true});
    let call = client.send("execute", arguments).await;
    window.shows("can use your keys").await;
    assert_has(window.approve(call).await.stdout(), "ED25519");
    assert_eq!(client.exec("echo \"[$SSH_AUTH_SOCK]\"").await.stdout(), "[]\n");
    assert_eq!(rig.status().await["hosts"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn on_its_own_machine_only_root_commands_run_with_the_password_typed_each_time() {
    let resident = Resident::of(Account::with_sudo().await).await;
    let Account { name, password, .. } = &resident.account;
    let profiles = json!({"profiles": {"self": {"host": "127.0.0.1", "port": lab::TWO_SESSIONS, "username": name}}});
    resident
        .run(&format!("mkdir -p .config/ssh-mcp; echo '{profiles}' >.config/ssh-mcp/profiles.json"))
        .await;
    let (client, window) = (resident.client().await, resident.terminal("exec sshmcpd"));
    window.shows("Approvals").await;

    let hosts = [
        "",
        "localhost",
        "LocalHost.",
        "127.0.0.1",
        "127.9.9.9",
        "127.1",
        "2130706433",
        "0.0.0.0",
        "::1",
        "[::1]:22",
        "::ffff:127.0.0.1",
        "lab",
        "root@lab",
        "x.localhost",
        "self",
    ];
    for host in hosts {
        let arguments = json!({"host": host, "argv": ["touch", "unasked"], "privileged": false});
        let reply = client.tool("execute", arguments).await;
        assert!(reply.is_error && reply.text.contains("your own shell tool"), "{host}: {reply:?}");
    }
    assert!(!resident.account.has("unasked").await);

    for _ in 0..2 {
        let call = client.send("execute", json!({"argv": ["id", "-un"]})).await;
        window.shows("this machine").await;
        window.decide("y").await;
        window.answer_prompt("sudo password", password).await;
        assert_eq!(call.reply().await.stdout(), "root\n");
    }
}

#[tokio::test]
async fn the_daemon_is_started_shown_and_stopped_through_tools() {
    let rig = Rig::with(Account::new().await.profile(json!({})));
    let client = rig.client().await;
    for tool in ["status", "stop_server"] {
        client.tool(tool, json!({})).await.ok().says("not running");
    }
    assert_eq!(rig.status().await["running"], false);
    client.tool("start_server", json!({})).await.fails("run `sshmcpd`");

    let mut window = rig.window().await;
    client.tool("start_server", json!({"host": "h"})).await.ok().says("Connected to h");
    client.tool("start_server", json!({"host": "h"})).await.ok();
    assert_eq!(rig.ssh_runs(), 1);
    client.tool("status", json!({"host": "h"})).await.ok().says("Window: attached").says(": ready");
    client.tool("status", json!({"host": "other"})).await.ok().says("Hosts: none");
    client.tool("stop_server", json!({"host": "h"})).await.ok().says("Closed");
    client.tool("stop_server", json!({"host": "h"})).await.ok().says("No connection was open");

    let other = rig.client().await;
    other.tool("status", json!({})).await.ok();
    client.tool("stop_server", json!({})).await.fails("other sessions use it: rmcp in /");
    drop(other);
    until("it has left", async || rig.status().await["sessions"].as_array().unwrap().len() == 1)
        .await;
    client.tool("stop_server", json!({})).await.ok();
    assert!(window.has_exited().await);
}

#[tokio::test]
async fn a_call_that_is_cancelled_during_its_login_takes_the_agent_back() {
    let account = Account::new().await;
    let mut rig = Rig::with(account.profile(json!({})));
    let _agent = rig.start_agent().await;
    let (client, window) = (rig.client().await, rig.window().await);
    let hold = r#"[ -z "$SSH_AUTH_SOCK" ] || { echo $SSH_AUTH_SOCK >lent; until [ -e go ]; do sleep 0.1; done; }"#;
    account.run(&format!("echo '{hold}' >.bashrc")).await;
    let arguments =
        json!({"host": "h", "argv": ["true"], "privileged": false, "forward_agent": true});
    let call = client.send("execute", arguments).await;
    window.armed().await;
    window.press("y");
    until("the agent is lent", async || account.has("lent").await).await;
    call.cancel().await;
    until("the call has ended", async || rig.audit().len() == 2).await;
    let socket = account.run("touch go; cat lent").await;
    until("it is taken back", async || !lab::exists(&socket).await).await;
}
