//! No argument is ignored.

use ssh_mcp_tests::*;

#[tokio::test]
async fn a_failing_rollout_stops_whatever_the_spelling() {
    let (one, other) = (Account::new().await, Account::new().await);
    let rig = Rig::plain(json!({}));
    rig.set_profiles(
        json!({"profiles": {"h": one.profile(json!({})), "i": other.profile(json!({}))}}),
    );
    let commands =
        json!({"Command": ["touch reached", "false", "touch later"], "stop-on-failure": true});
    let rollout = json!({
        "profiles": ["h", "i"], "tool": "ssh_exec", "arguments": commands,
        "stop_on_failure": true, "toolCallId": "1", "description": "Roll out",
    });
    rig.client().await.tool("ssh_fleet", rollout).await.fails("not reached: i");
    assert_eq!((one.run("ls").await, other.run("ls").await), ("reached".into(), "".into()));
}

#[tokio::test]
async fn a_call_with_an_unknown_argument_does_not_run() {
    let account = Account::new().await;
    account.run("echo kept >file").await;
    let rig = Rig::plain(account.profile(json!({})));
    rig.write("work/tree/secret", "x");
    let client = rig.client().await;
    let command = |more: Value| merged(json!({"command": "touch new"}), more);
    let file = json!({"path": "file", "content": "x"});
    let steps = [command(json!({})), command(json!({"timeout_ms": 5}))]
        .map(|arguments| json!({"tool": "ssh_exec", "arguments": arguments}));
    for (tool, arguments, words) in [
        ("ssh_exec", command(json!({"preview": true})), "nearest is `dry_run`"),
        ("ssh_exec", command(json!({"pod": "db"})), "no argument `pod`"),
        ("ssh_exec", command(json!({"run_as": "nobody"})), "nearest is `user`"),
        ("ssh_exec", command(json!({"workdir": "/tmp"})), "nearest is `cwd`"),
        ("ssh_exec", command(json!({"dryRun": true, "dry_run": false})), "disagree"),
        ("ssh_file_write", json!({"files": [file], "append": true}), "nearest is `files[].append`"),
        (
            "ssh_file_write",
            json!({"files": merged(file, json!({"overwrite": false}))}),
            "`files.overwrite`",
        ),
        ("ssh_snapshot", json!({"container": "db"}), "no argument `container`"),
        (
            "ssh_upload",
            json!({"local_path": "tree", "remote_path": "tree", "excludes": "secret"}),
            "nearest is `exclude`",
        ),
        ("ssh_plan", json!({"steps": steps}), "nearest is `steps[1].arguments.timeout`"),
    ] {
        client.call(tool, arguments).await.fails(words).says("Nothing ran");
    }
    let fleet = json!({"profiles": "h", "tool": "ssh_exec", "arguments": command(json!({})), "dry_run": true});
    client.tool("ssh_fleet", fleet).await.fails("no argument `dry_run`");
    client.call("ssh_exec", command(json!({"Dry-Run": true}))).await.ok().says("Dry run");
    assert_eq!(account.run("ls; cat file").await, "file\nkept");
}
