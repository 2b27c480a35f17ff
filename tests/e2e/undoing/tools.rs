//! The file tools, plans and fleets.

use super::*;

#[tokio::test]
async fn writes_edits_and_uploads_come_back() {
    for place in places().await {
        place
            .prepare(
                "echo old >f; chmod 640 f; mkdir site; echo page >site/index; ln -s index site/l",
            )
            .await;
        place.rig.write("work/site/new", "new");
        let before = place.as_root(LISTING).await;
        let files = json!([{"path": place.at("f"), "content": "new", "mode": "600"},
            {"path": place.at("x/y/a"), "content": "a"}, {"path": place.at("x/y/b"), "content": "b"}]);
        for (tool, arguments) in [
            ("ssh_file_write", json!({"files": files})),
            (
                "ssh_file_edit",
                json!({"path": place.at("f"), "edits": {"old": "old", "new": "new"}}),
            ),
            ("ssh_upload", json!({"local_path": "site", "remote_path": place.at("site")})),
            ("ssh_upload", json!({"local_path": "site", "remote_path": place.at("other")})),
        ] {
            let change = place.client.call(tool, arguments).await.ok();
            undo(&place.client, &change).await.ok();
            assert_eq!(place.as_root(LISTING).await, before, "{tool}");
        }
        let rejected =
            json!({"files": {"path": place.at("f"), "content": "bad"}, "validate": "false"});
        let reply =
            place.client.call("ssh_file_write", rejected).await.fails("old content is back");
        assert_eq!(reply.fields["change_id"], Value::Null);
    }
}

#[tokio::test]
async fn a_plan_has_one_id_and_can_roll_itself_back() {
    let place = Place::of(&Account::with_free_sudo().await, saving()).await;
    place.prepare("echo old >f; mkdir d e; echo x >d/x").await;
    let before = place.as_root(LISTING).await;
    let run = |command: &str| json!({"tool": "ssh_exec", "arguments": {"command": command, "cwd": place.directory}});
    let write = json!({"tool": "ssh_file_write", "arguments": {"files": {"path": place.at("f"), "content": "new"}}});
    let mut steps = vec![
        write,
        run("sed -i s/new/newer/ f"),
        run("echo n >e/new"),
        run("mv e moved"),
        run("sudo rm -r d"),
    ];

    let plan = place.client.call("ssh_plan", json!({"steps": steps})).await.ok();
    place.client.call("ssh_undo", json!({"id": id_of(&plan), "sudo": true})).await.ok();
    assert_eq!(place.as_root(LISTING).await, before);

    steps.extend([run("kill $(sleep 9 >/dev/null 2>&1 & echo $!)"), run("false")]);
    let reply = place.client.call("ssh_plan", json!({"steps": steps, "rollback": true})).await;
    let reply = reply.fails("Rollback: Undone at 6 paths").says("NOT undone: the processes");
    assert_eq!(reply.fields["change_id"], Value::Null);
    assert_eq!(place.as_root(LISTING).await, before);
}

#[tokio::test]
async fn undoing_a_half_finished_rollout_leaves_the_other_hosts_alone() {
    let (a, b, c) = (Account::new().await, Account::new().await, Account::new().await);
    let profiles =
        json!({"a": a.profile(saving()), "b": b.profile(saving()), "c": c.profile(saving())});
    let rig = Rig::new(json!({"profiles": profiles}));
    let client = rig.client().await;
    let fleet = async |tool: &str, arguments: Value| {
        let call = json!({"profiles": ["a", "b", "c"], "tool": tool, "arguments": arguments,
            "concurrency": 1, "stopOnFailure": true});
        client.tool("ssh_fleet", call).await
    };
    fleet("ssh_exec", json!({"command": "echo good >conf"})).await.ok();
    b.run("touch broken").await;
    let rollout = fleet("ssh_exec", json!({"command": "echo bad >conf; test ! -e broken"})).await;
    fleet("ssh_undo", json!({"id": id_of(&rollout)})).await.ok().says("nothing was done");
    for account in [a, b, c] {
        assert_eq!(account.run("cat conf").await, "good");
    }
}

#[tokio::test]
async fn a_file_that_has_changed_since_is_asked_about_with_its_diff() {
    let [place, _] = places().await;
    place.prepare("echo first >f").await;
    let change = run_in(&place, "echo second >f").await;
    place.as_root("echo by-hand >f").await;
    let window = place.rig.window().await;
    let call = place.client.begin("ssh_undo", json!({"id": id_of(&change)})).await;
    for text in ["has changed since", "-by-hand", "+first"] {
        window.shows(text).await;
    }
    window.approve(call).await.ok();
    assert_eq!(place.as_root("cat f").await, "first");
}

#[tokio::test]
async fn a_new_directory_into_which_something_was_moved_stays() {
    let [place, _] = places().await;
    place.prepare("touch -d yesterday precious").await;
    let change = run_in(&place, "mkdir d").await;
    place.as_root("mv precious d/").await;
    undo(&place.client, &change).await.fails("it still holds precious");
    assert_eq!(place.as_root("ls d").await, "precious");
}

#[tokio::test]
async fn a_plan_stops_and_rolls_back_when_only_some_files_of_a_step_are_written() {
    let place = Place::of(&Account::new().await, saving()).await;
    place.prepare("echo old >f").await;
    let files = [place.at("f"), "/etc/closed.conf".into()]
        .map(|path| json!({"path": path, "content": "new"}));
    let steps = json!([
        {"tool": "ssh_file_write", "arguments": {"files": files}},
        {"tool": "ssh_exec", "arguments": {"command": "touch later", "cwd": place.directory}},
    ]);
    let reply = place.client.call("ssh_plan", json!({"steps": steps, "rollback": true})).await;
    reply.fails("stopped at step 1");
    assert_eq!(place.as_root("ls; cat f").await, "f\nold");
}

#[tokio::test]
async fn an_answer_that_is_cut_keeps_its_id() {
    let account = Account::new().await;
    account.run("echo old >f").await;
    let rig = Rig::plain(account.profile(saving()));
    let mut commands = vec!["rm f; kill $(sleep 9 >/dev/null 2>&1 & echo $!)"];
    commands.extend(["seq -f '%g out' 100; seq -f '%g err' 100 >&2; false"; 35]);
    let reply = rig.client().await.call("ssh_exec", json!({"command": commands})).await;
    assert!(reply.text.len() <= 24_000, "{}", reply.text.len());
    reply.says("ssh_output").says("[change_id ");
}
