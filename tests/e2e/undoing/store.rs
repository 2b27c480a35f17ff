//! What the store holds, and for how long.

use super::*;

fn store_of(place: &Place) -> String {
    format!("/home/{}/.ssh-mcp", place.user)
}

async fn files_with(place: &Place, text: &str) -> String {
    lab::root(&format!("grep -rl {text} {} 2>/dev/null || true", store_of(place))).await
}

async fn age(place: &Place, change: &Reply) {
    let saved = format!("{}/changes/{}", store_of(place), id_of(change));
    lab::root(&format!("n=1000; for one in {saved}.*; do mv $one {saved}.$((n += 1)).4; done"))
        .await;
}

#[tokio::test]
async fn nothing_stays_of_what_a_command_did_not_change() {
    let place = Place::of(&Account::new().await, saving()).await;
    place.prepare("mkdir full; echo untouched | tee full/a full/b; echo x >x").await;
    for command in
        ["rmdir full", "rm full", "false && rm -r full", "cp -n x full/a", "sed -i s/no/ne/ full/*"]
    {
        assert_eq!(run_in(&place, command).await.fields["change_id"], Value::Null, "{command}");
        assert_eq!(files_with(&place, "untouched").await, "", "{command}");
    }
    run_in(&place, "rm x; rmdir full").await.says("for ssh_undo");
    assert_eq!(files_with(&place, "untouched").await, "");
}

#[tokio::test]
async fn three_saves_at_once_do_not_fill_a_small_disk() {
    let account = Account::new().await;
    let Account { name, home, .. } = &account;
    account.run("mkdir .ssh-mcp; for n in 1 2 3; do head -c 8M /dev/zero >$n; done").await;
    lab::root(&format!(
        "mount -t tmpfs -o size=20m,uid=$(id -u {name}),mode=700 none {home}/.ssh-mcp"
    ))
    .await;
    let rigs = [(); 3].map(|()| Rig::with(account.profile(saving())));
    let mut clients = Vec::new();
    for rig in &rigs {
        clients.push(rig.client().await);
        clients[clients.len() - 1].exec("true").await.ok();
    }
    let (a, b, c) =
        tokio::join!(clients[0].exec("rm 1"), clients[1].exec("rm 2"), clients[2].exec("rm 3"));
    let (saved, unsaved): (Vec<_>, Vec<_>) =
        [a, b, c].into_iter().partition(|reply| reply.fields["change_id"].is_string());
    for change in &saved {
        undo(&clients[0], change).await.ok();
    }
    lab::root(&format!("umount -l {home}/.ssh-mcp")).await;
    assert_eq!(saved.len(), 2, "{unsaved:?}");
    assert_has(&unsaved[0].text, "under 10% free");
    assert_eq!(account.run("cat ? | wc -c").await, (16 << 20).to_string());
}

#[tokio::test]
async fn no_copy_of_a_leaked_secret_outlasts_a_purge_or_is_made_with_undo_off() {
    let account = Account::new().await;
    let place = Place::of(&account, saving()).await;
    let write = json!({"files": {"path": place.at(".env"), "content": "KEY=new"}});
    let calls = [
        ("ssh_file_write", write.clone()),
        ("ssh_file_write", merged(write, json!({"validate": "true"}))),
        (
            "ssh_file_edit",
            json!({"path": place.at(".env"), "edits": {"old": "KEY=", "new": "NEW="}}),
        ),
        ("ssh_exec", json!({"command": "echo KEY=new >.env", "cwd": place.directory})),
    ];
    let switched_off = Rig::with(account.profile(json!({"approval": "never", "undo": false})));
    let without_undo = switched_off.client().await;
    for (client, extra, is_saved) in [
        (&without_undo, json!({}), false),
        (&place.client, json!({"undo": false}), false),
        (&place.client, json!({}), true),
    ] {
        for (tool, arguments) in &calls {
            place.prepare("echo KEY=leaked >.env").await;
            client.call(tool, merged(arguments.clone(), extra.clone())).await.ok();
            assert_eq!(!files_with(&place, "leaked").await.is_empty(), is_saved, "{tool} {extra}");
        }
    }
    // What an undo has replaced is saved too, and so is what an earlier release kept.
    undo(&place.client, &run_in(&place, "echo KEY=leaked >.env").await).await.ok();
    account.run("mkdir .ssh-mcp/versions; echo KEY=leaked >.ssh-mcp/versions/a.1.600.1:1").await;
    let window = place.rig.window().await;
    window.approve(place.client.begin("ssh_undo", json!({"purge": true})).await).await.ok();
    assert_eq!(files_with(&place, "leaked").await, "");
}

#[tokio::test]
async fn an_expired_change_goes_at_login_unless_that_login_is_for_its_undo() {
    let place = Place::of(&Account::new().await, saving()).await;
    for is_new_login in [false, true] {
        place.prepare("echo precious | tee a b").await;
        let steps = ["rm a", "echo new >b"].map(|command| json!({"tool": "ssh_exec", "arguments": {"command": command, "cwd": place.directory}}));
        let change = place.rig.client().await.call("ssh_plan", json!({"steps": steps})).await.ok();
        age(&place, &change).await;
        if is_new_login {
            place.rig.kill_daemon().await;
        }
        undo(&place.rig.client().await, &change).await.ok();
        assert_eq!(place.as_root("cat a b").await, "precious\nprecious");
    }
    let change = place.rig.client().await.exec(&format!("rm {}", place.at("a"))).await;
    age(&place, &change).await;
    place.rig.kill_daemon().await;
    place.rig.client().await.exec("uptime").await.ok();
    until("it has expired", async || files_with(&place, "precious").await.is_empty()).await;
}
