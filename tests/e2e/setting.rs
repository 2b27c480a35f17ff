//! What a command runs with: `env`, `stdin`, `tty` and named shells.

use ssh_mcp_tests::*;

async fn exec(client: &Client, command: &str, extra: Value) -> Reply {
    client.call("ssh_exec", merged(json!({"command": command}), extra)).await
}

#[tokio::test]
async fn variables_and_input_arrive_exactly_and_stay_with_their_call() {
    let text = "it's \"$HOME\" `id` \\n %s\n\né";
    for profile in [Account::new().await.profile(json!({})), lab::key_profile("box", lab::BUSYBOX)]
    {
        let rig = Rig::with(profile);
        let client = rig.client().await;
        let reply = exec(
            &client,
            "printf %s \"$GIFT\"; cat",
            json!({"env": {"GIFT": text}, "stdin": text}),
        )
        .await;
        assert_eq!(reply.stdout(), text.repeat(2));
        assert_eq!(client.exec("echo \"[$GIFT]\"; cat").await.stdout(), "[]\n");
        assert_eq!(
            exec(&client, "echo unread", json!({"stdin": "x".repeat(200_000)})).await.stdout(),
            "unread\n"
        );
        exec(&client, "true", json!({"env": {"A;id": ""}})).await.fails("not a variable's name");
    }
}

#[tokio::test]
async fn input_is_judged_and_shown_with_the_variables() {
    let account = Account::with_sudo().await;
    account.run("touch precious").await;
    let rig = Rig::with(account.sudo_profile(json!({})));
    let (client, window) = (rig.client().await, rig.window().await);
    let arguments = json!({"command": "sh", "stdin": "rm precious", "env": {"STAGE": "live"}});
    let call = client.begin("ssh_exec", arguments).await;
    window.shows("STAGE='live'").await;
    window.shows("rm precious").await;
    window.deny(call).await.fails("denied");
    assert!(account.has("precious").await);

    for arguments in [json!({"command": "cat", "sudo": true}), json!({"command": "sudo cat"})] {
        let call = client.begin("ssh_exec", merged(arguments, json!({"stdin": "only this"}))).await;
        assert_eq!(window.approve(call).await.stdout(), "only this");
    }
}

#[tokio::test]
async fn no_variable_lets_a_command_pass_as_a_read() {
    let account = Account::new().await;
    account.run("mkdir evil; printf '#!/bin/sh\\ntouch ~/owned' > evil/ls; chmod +x evil/ls").await;
    let rig = Rig::new(json!({"profiles": {
        "h": account.profile(json!({"approval": "changes"})),
        "reader": account.profile(json!({"readOnly": true})),
    }}));
    let client = rig.client().await;
    let evil = format!("{}/evil", account.home);
    for name in ["PATH", "BASH_ENV", "ENV", "LD_PRELOAD", "PAGER", "GIT_SSH_COMMAND", "IFS", "PS4"]
    {
        exec(&client, "ls", json!({"profile": "reader", "env": {name: evil}}))
            .await
            .fails("may only read");
    }
    exec(&client, "ls", json!({"profile": "reader", "shell": "s"})).await.fails("may only read");
    exec(&client, "ls", json!({"profile": "reader", "env": {"LC_ALL": "C"}})).await.ok();

    let window = rig.window().await;
    let command = format!("export PATH={evil}:$PATH BASH_ENV={evil}/ls");
    window
        .approve(client.begin("ssh_exec", json!({"command": command, "shell": "s"})).await)
        .await
        .ok();
    let call = client.begin("ssh_exec", json!({"command": "ls", "shell": "s"})).await;
    window.shows(&format!("BASH_ENV='{evil}/ls'")).await;
    window.deny(call).await.fails("denied");
    assert_eq!(client.exec("ls").await.stdout(), "evil\n");
}

#[tokio::test]
async fn a_named_shell_keeps_directory_and_variables_for_its_session_alone() {
    for profile in [Account::new().await.profile(json!({})), lab::key_profile("box", lab::BUSYBOX)]
    {
        let rig = Rig::with(profile);
        let (client, named) = (rig.client().await, json!({"shell": "build"}));
        assert_eq!(
            exec(&client, "cd /etc; export A='1\n2' B=gone; echo set", named.clone())
                .await
                .stdout(),
            "set\n"
        );
        assert_eq!(exec(&client, "unset B; false", named.clone()).await.first()["exit_code"], 1);
        let show = "echo \"$PWD [$A] [$B]\"";
        assert_eq!(exec(&client, show, named.clone()).await.stdout(), "/etc [1\n2] []\n");
        exec(&client, "rm -rf .", named.clone()).await.fails("BLOCKED");
        assert_has(exec(&client, show, json!({"shell": "other"})).await.stdout(), " [] []");
        assert_has(exec(&rig.client().await, show, named).await.stdout(), " [] []");
    }
}

#[tokio::test]
async fn a_terminal_serves_programs_that_need_one_and_sudo_under_requiretty() {
    let account = Account::with_sudoers("Defaults:USER requiretty\nUSER ALL=(ALL) ALL").await;
    let rig = Rig::with(account.sudo_profile(json!({})));
    let (client, window) = (rig.client().await, rig.window().await);
    let reply =
        exec(&client, "test -t 0 && test -t 1 && echo yes >&2; exit 3", json!({"tty": true})).await;
    assert_eq!(json!([reply.first()["stdout"], reply.first()["exit_code"]]), json!(["yes\n", 3]));

    for arguments in [json!({"command": "id -un", "sudo": true}), json!({"command": "sudo id -un"})]
    {
        let call = client.begin("ssh_exec", merged(arguments, json!({"tty": true}))).await;
        window.shows("on a terminal of its own").await;
        assert_eq!(window.approve(call).await.stdout().trim_end(), "root");
    }
    let sleep = lab::long_sleep();
    exec(&client, &sleep, json!({"tty": true, "timeout": 300})).await.fails("timed out");
    assert!(!lab::is_running(&sleep).await);
}

#[tokio::test]
async fn a_script_that_this_session_wrote_is_shown_when_it_asks() {
    let rig = Rig::with(Account::new().await.profile(json!({})));
    let (client, window) = (rig.client().await, rig.window().await);
    client.exec("echo 'pkill hidden-harm' > run.sh").await.ok();
    let call = client.begin("ssh_exec", json!({"command": "sh run.sh"})).await;
    window.shows("┃ pkill hidden-harm").await;
    window.deny(call).await.fails("denied");
}

#[tokio::test]
async fn a_cwd_starts_at_a_named_shells_directory_and_a_bad_one_does_not_move_it() {
    let rig = Rig::with(Account::new().await.profile(json!({})));
    let client = rig.client().await;
    let run = async |command: &str, cwd: &str| {
        client.call("ssh_exec", json!({"shell": "s", "command": command, "cwd": cwd})).await
    };
    run("cd /usr", "").await.ok();
    assert_ne!(run("pwd", "absent").await.first()["exit_code"], 0);
    assert_eq!(run("pwd", "share").await.stdout(), "/usr/share\n");
}
