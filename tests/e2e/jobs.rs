//! Detached commands, and the tools that follow them.

use ssh_mcp_tests::*;

async fn start(client: &Client, arguments: Value) -> String {
    let reply = client.call("ssh_exec", merged(json!({"detach": true}), arguments)).await.ok();
    assert_eq!(reply.first()["exit_code"], Value::Null);
    reply.fields["job_id"].as_str().unwrap().to_owned()
}

async fn status(client: &Client, id: &str, wait: u64) -> Value {
    client.call("ssh_job_status", json!({"id": id, "wait": wait})).await.ok().fields["jobs"][0]
        .clone()
}

/// The next offset and the data.
async fn output(client: &Client, arguments: Value) -> (u64, String) {
    let text = client.call("ssh_job_output", arguments).await.ok().text;
    let (next, data) = text.split_once("Next offset: ").unwrap().1.split_once("\n\n").unwrap();
    (next.parse().unwrap(), data.to_owned())
}

#[tokio::test]
async fn a_job_runs_finishes_and_keeps_its_output() {
    for place in Place::each().await {
        let client = &place.client;
        place.prepare(r#"mkdir ./"$odd"; mkfifo go"#).await;
        let command = "pwd; echo \"$A${LC_ALL-}\"; cat; cat ../go; echo oops >&2; exit 7";
        let id = start(client, json!({"command": command, "cwd": place.at(AWKWARD), "env": {"A": "b"}, "stdin": "in\n"})).await;
        assert_eq!(status(client, &id, 50).await["state"], "running");
        place.as_root("echo on >go").await;
        let job = status(client, &id, 30_000).await;
        assert_eq!((&job["state"], &job["exit_code"]), (&json!("finished"), &json!(7)));
        assert_eq!(job["output_tail"].as_array().unwrap()[1..], ["b", "in", "on", "oops"]);
        assert_eq!(
            output(client, json!({"id": id, "offset": -3})).await.1,
            format!("{}\nb\nin\non\noops\n", place.at(AWKWARD))
        );
        assert!(
            client
                .call("ssh_job_list", json!({}))
                .await
                .each("jobs", "id")
                .as_array()
                .unwrap()
                .contains(&json!(id))
        );
        assert_eq!(client.call("ssh_job_kill", json!({"id": id})).await.fields["outcome"], "gone");

        assert_eq!(status(client, "nope", 0).await["state"], "missing");
        assert_eq!(
            client.call("ssh_job_kill", json!({"id": "nope"})).await.ok().fields["outcome"],
            "missing"
        );
        client.call("ssh_job_output", json!({"id": "../../.ssh"})).await.fails("`id`");
        client
            .call("ssh_exec", json!({"command": ["a", "b"], "detach": true}))
            .await
            .fails("one command");
    }
}

#[tokio::test]
async fn reads_never_skip_a_byte_or_split_a_character() {
    for place in Place::each().await {
        let client = &place.client;
        place.prepare("mkfifo go").await;
        let command = r"printf 'a\342\202'; cat go; printf '\254'; yes €€ | head -n 30000";
        let id = start(client, json!({"command": command, "cwd": place.directory})).await;
        assert_eq!(output(client, json!({"id": id, "wait": 30_000})).await, (1, "a".into()));
        place.as_root(": >go").await;
        status(client, &id, 30_000).await;
        let mut all = String::new();
        while let (_, data) = output(client, json!({"id": id})).await
            && !data.is_empty()
        {
            all += &data;
        }
        assert_eq!(all, format!("€{}", "€€\n".repeat(30_000)));
        let other_session = place.rig.client().await;
        assert!(output(&other_session, json!({"id": id})).await.1.starts_with("a€€€\n"));
    }
}

#[tokio::test]
async fn a_kill_reaches_every_process_and_the_job_reads_lost() {
    for place in Place::each().await {
        let (client, [plain, grouped, stubborn]) =
            (&place.client, [(); 3].map(|()| lab::long_sleep()));
        let id = start(client, json!({"command": format!("{plain} & timeout 9999 {grouped} & (trap '' TERM; exec {stubborn}) & wait")})).await;
        until("all run", async || {
            lab::is_running(&stubborn).await && lab::is_running(&grouped).await
        })
        .await;
        let reply = client.call("ssh_job_kill", json!({"id": id})).await.says("still running");
        assert_eq!(reply.fields["outcome"], "signalled");
        assert!(!lab::is_running(&plain).await && !lab::is_running(&grouped).await);
        assert_eq!(status(client, &id, 0).await["state"], "running");
        client.call("ssh_job_kill", json!({"id": id, "signal": "KILL"})).await.ok();
        let job = status(client, &id, 30_000).await;
        assert_eq!(
            (&job["state"], &job["exit_code"], &job["killed_by"]),
            (&json!("lost"), &Value::Null, &json!("KILL"))
        );
        assert!(!lab::is_running(&stubborn).await);
    }
}

#[tokio::test]
async fn a_reused_pid_is_lost_and_is_spared_and_old_jobs_expire_when_one_starts() {
    let account = Account::new().await;
    let place = Place::of(&account, json!({"approval": "never"})).await;
    let (client, sleep) = (&place.client, lab::long_sleep());
    let (living, dead) = (
        start(client, json!({"command": sleep})).await,
        start(client, json!({"command": "true"})).await,
    );
    status(client, &dead, 30_000).await;
    account
        .run(&format!(
            "cd .ssh-mcp/jobs; cp -r {living} reused; echo 'another-boot 1' >reused/identity
             cp -r reused init; echo 1 >init/pid; echo 5 >{living}/started; echo 5 >{dead}/started"
        ))
        .await;
    assert_eq!(status(client, "reused", 0).await["state"], "lost");
    assert_eq!(
        client.call("ssh_job_kill", json!({"id": "reused"})).await.fields["outcome"],
        "gone"
    );
    assert_eq!(client.call("ssh_job_kill", json!({"id": "init"})).await.fields["outcome"], "nopid");
    assert!(lab::is_running(&sleep).await);

    // The seven days count from a job's end, and only the start of another job removes it.
    let dead_folder = format!(".ssh-mcp/jobs/{dead}");
    let recent = start(client, json!({"command": "true"})).await;
    assert!(account.has(&dead_folder).await);
    account.run(&format!("cd .ssh-mcp/jobs; touch -d '8 days ago' {dead}/* {living}/*")).await;
    client.call("ssh_job_list", json!({})).await.ok().says(&dead);
    assert!(account.has(&dead_folder).await);
    start(client, json!({"command": "true"})).await;
    assert!(!account.has(&dead_folder).await);
    client.call("ssh_job_list", json!({})).await.ok().says(&living).says(&recent);
    client.call("ssh_job_kill", json!({"id": living})).await.ok();
}

#[tokio::test]
async fn a_job_survives_the_daemon_and_is_read_from_another_session() {
    for place in Place::each().await {
        place.prepare("mkfifo go").await;
        let id = start(&place.client, json!({"command": "cat go", "cwd": place.directory})).await;
        place.rig.kill_daemon().await;
        let client = place.rig.client().await;
        assert_eq!(status(&client, &id, 0).await["state"], "running");
        place.as_root("echo alive >go").await;
        assert_eq!(output(&client, json!({"id": id, "wait": 30_000})).await.1, "alive\n");
    }
}

#[tokio::test]
async fn a_root_job_asks_to_start_and_to_stop_but_not_to_be_read() {
    let account = Account::with_sudo().await;
    let place = Place::of(&account, json!({})).await;
    let (client, window, sleep) = (&place.client, place.rig.window().await, lab::long_sleep());
    let call = client
        .begin(
            "ssh_exec",
            json!({"command": format!("id -u; {sleep}"), "sudo": true, "detach": true}),
        )
        .await;
    let id = window.approve(call).await.ok().fields["job_id"].as_str().unwrap().to_owned();
    assert!(id.starts_with("root-"));
    assert_eq!(output(client, json!({"id": id, "wait": 30_000})).await.1, "0\n");
    assert_eq!(
        client.call("ssh_job_list", json!({})).await.each("jobs", "state"),
        json!(["running"])
    );
    assert_eq!(
        account.run(&format!("stat -c %U .ssh-mcp/jobs .ssh-mcp/jobs/{id}")).await,
        format!("{}\nroot", account.name)
    );
    window.press("5");
    window.shows("id -u; sleep").await;
    window.press("r");
    window.shows(&format!("Refresh of {id}: ")).await;

    let call = client.begin("ssh_job_kill", json!({"id": id})).await;
    window.shows("Would stop").await;
    assert_eq!(window.approve(call).await.fields["outcome"], "signalled");
    assert_eq!(status(client, &id, 30_000).await["state"], "lost");
    assert!(!lab::is_running(&sleep).await);
    client
        .call("ssh_exec", json!({"command": "sudo id", "detach": true}))
        .await
        .fails("sudo: true");
}

#[tokio::test]
async fn a_job_is_gated_and_confined_like_any_command() {
    let account = Account::with_free_sudo().await;
    let client = &Place::of(&account, json!({"approval": "destructive"})).await;
    account.run("echo 'sudo -n touch hidden' >script").await;
    let id = start(&client.client, json!({"command": "sh script"})).await;
    assert_eq!(status(&client.client, &id, 30_000).await["exit_code"], 1);
    assert!(!account.has("hidden").await);
    client
        .client
        .call("ssh_exec", json!({"command": "rm -rf ~", "detach": true}))
        .await
        .fails("BLOCKED");
    let read_only = Place::of(&account, json!({"readOnly": true})).await;
    read_only
        .client
        .call("ssh_exec", json!({"command": "ls", "detach": true}))
        .await
        .fails("only read");
}
