//! `ssh_plan`.

use ssh_mcp_tests::*;

use super::{asks, run, step, write};

#[tokio::test]
async fn steps_run_in_order_and_stop_at_the_first_failure() {
    let place = Place::each().await;
    for place in place {
        let path = place.at("f");
        let steps = [
            step("ssh_file_write", write(&path, "one")),
            step("ssh_file_edit", json!({"path": path, "edits": {"old": "one", "new": "two"}})),
            step("ssh_file_read", json!({"path": path})),
            run("exit 3"),
            run(&format!("rm {path}")),
        ];
        let reply = place.client.call("ssh_plan", json!({"steps": steps})).await;
        assert_eq!(
            reply.each("steps", "state"),
            json!(["done", "done", "done", "failed", "not run"])
        );
        assert_eq!(reply.fields["steps"][2]["text"], "two");
        reply.fails("stopped at step 4 of 5");
        assert_eq!(place.as_root("cat f").await, "two");
        let logged: Vec<Value> =
            place.rig.ended_calls().iter().map(|line| line["tool"].clone()).collect();
        assert_eq!(
            logged,
            ["ssh_file_write", "ssh_file_edit", "ssh_file_read", "ssh_exec", "ssh_plan"]
        );
    }
}

#[tokio::test]
async fn later_steps_are_judged_with_what_earlier_ones_do() {
    let account = Account::new().await;
    account.run("mkdir data; touch data/a; echo true >old.sh").await;
    let rig = Rig::with(account.profile(json!({})));
    let client = rig.client().await;
    let edit = json!({"path": "old.sh", "edits": {"old": "true", "new": "rm -r data"}});
    let moved = format!("/tmp/{}", unique());
    for steps in [
        [step("ssh_file_write", write("task.sh", "rm -r data")), run("sh task.sh")],
        [step("ssh_file_edit", edit), run("sh old.sh")],
        [run(&format!("mv data {moved}")), run(&format!("rm -r {moved}"))],
    ] {
        assert!(asks(&client, "ssh_plan", json!({"steps": steps})).await, "{steps:?}");
    }
    assert!(account.has("data/a").await && !account.has("task.sh").await);
    let mild = [step("ssh_file_write", write("task.sh", "echo fine")), run("sh task.sh")];
    client.call("ssh_plan", json!({"steps": mild})).await.ok().says("fine");
}

#[tokio::test]
async fn a_bad_step_is_named_and_nothing_runs() {
    let account = Account::new().await;
    let rig = Rig::with(account.profile(json!({"rules": {"deny": ["reboot"]}})));
    let client = rig.client().await;
    for (bad, fault) in [
        (step("ssh_plan", json!({"steps": []})), "cannot hold a plan"),
        (step("status", json!({})), "must be one of"),
        (step("ssh_exec", json!({})), "step 2"),
        (step("ssh_exec", json!({"command": "id", "profile": "db"})), "leave out `profile`"),
        (step("ssh_exec", json!({"command": "id", "shell": "s"})), "names a shell"),
        (run("reboot"), "ruled this command out"),
    ] {
        client.call("ssh_plan", json!({"steps": [run("touch ran"), bad]})).await.fails(fault);
    }
    client.call("ssh_plan", json!({"steps": vec![run("touch ran"); 51]})).await.fails("1 to 50");
    assert!(!account.has("ran").await);
}

#[tokio::test]
async fn ten_steps_fit_the_first_screen_and_the_riskiest_is_pointed_to() {
    let rig = Rig::with(Account::with_free_sudo().await.profile(json!({})));
    let (client, window) = (rig.client().await, rig.window().await);
    let mut steps: Vec<Value> = (1..=10).map(|number| run(&format!("touch f{number}"))).collect();
    steps[6] = step("ssh_exec", json!({"command": "rm f3", "sudo": true}));
    let call = client.begin("ssh_plan", json!({"steps": steps, "description": "Tidy"})).await;
    // The preview stands among the steps, so they must fit once it has come.
    window.shows("Saved: ").await;
    for text in ["step 7: deletes", " 1      touch f1", "▶ 7 root rm f3", "10      touch f10"] {
        window.shows(text).await;
    }
    assert_eq!(window.approve(call).await.ok().each("steps", "state"), json!(vec!["done"; 10]));
}

#[tokio::test]
async fn diffs_come_before_checksums_and_each_appears_once() {
    let account = Account::new().await;
    account.run("for name in a b c d e; do echo old-$name >$name; done").await;
    let rig = Rig::with(account.profile(json!({"approval": "changes"})));
    let (client, window) = (rig.client().await, rig.window().await);
    let files = ["a", "b", "c", "d", "e"]
        .map(|name| json!({"path": name, "content": format!("new-{name}\n")}));
    let call = client.begin("ssh_file_write", json!({"files": files})).await;
    window.shows("+new-a").await;
    assert!(!window.screen().contains("sha256"), "{}", window.screen());
    window.approve(call).await.ok();

    let edit = json!({"path": "a", "edits": {"old": "new-a", "new": "edited"}});
    let call = client.begin("ssh_file_edit", edit).await;
    // A screen is drawn from the top, so the keys come last.
    window.shows("Changes to").await;
    window.shows("deny").await;
    assert_eq!(window.screen().matches("+edited").count(), 1, "{}", window.screen());
    window.approve(call).await.ok();
}

#[tokio::test]
async fn a_fleet_runs_a_plan_with_one_question() {
    let account = Account::with_free_sudo().await;
    let profiles = json!({"a": account.profile(json!({})), "b": account.profile(json!({"host": "127.0.0.2"}))});
    let rig = Rig::new(json!({"profiles": profiles}));
    let (client, window) = (rig.client().await, rig.window().await);
    let steps = [run("sudo id -u"), run("echo ran >>count")];
    let call = json!({"profiles": ["a", "b"], "tool": "ssh_plan", "arguments": {"steps": steps}});
    window.approve(client.send("ssh_fleet", call).await).await.ok().says("2 succeeded");
    assert_eq!(account.run("cat count").await, "ran\nran");
}
