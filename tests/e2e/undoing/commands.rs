//! Shell commands come back exactly.

use ssh_mcp_tests::*;

use super::*;

const TREE: &str = r#"mkdir -p tree/sub/empty r1 r2 into; echo one >tree/a; ln tree/a tree/sub/twin
    ln -s ../a tree/sub/link; ln -s nowhere tree/dangling; chmod 640 tree/a; chmod 2750 tree/sub
    echo odd >"tree/$odd"; echo odd >"$odd=.log"; echo conf >conf; chmod 600 conf; ln conf conf.twin
    echo 1 >r1/f; echo 2 >r2/g; ln -s r1 current; ln -s tree/sub deep; ln -s conf alias; echo old >into/conf"#;

#[tokio::test]
async fn each_kind_of_change_comes_back_exactly() {
    for place in places().await {
        place.prepare(TREE).await;
        let before = place.as_root(LISTING).await;
        for command in [
            "rm -rf tree",
            "rm conf ./*.log",
            "sed -i s/conf/edited/ conf",
            "sed -i s/conf/edited/ alias",
            ": >conf",
            "echo more >>alias",
            "echo new | tee conf >/dev/null",
            "mv tree elsewhere",
            "mv conf into",
            "cp conf into/",
            "cp -r r2/. r1",
            "ln -sfn r2 current",
            "rm -r r1 && cp -r r2 r1",
            "mkdir -p new/deep && echo x >new/deep/file",
            "rm current/f",
            "cp -lf r1/f conf",
            "cd deep && cd .. && rm conf",
            "rm r1/f; rmdir r1; ln -sn r2 r1",
            "rmdir tree/sub/empty",
        ] {
            let change = run_in(&place, command).await.says("for ssh_undo");
            assert_eq!(change.first()["exit_code"], 0, "{command}: {}", change.text);
            assert_ne!(place.as_root(LISTING).await, before, "{command}");
            undo(&place.client, &change).await.ok();
            assert_eq!(place.as_root(LISTING).await, before, "{command}");
        }
    }
}

#[tokio::test]
async fn roots_changes_come_back_from_another_session_after_a_restart() {
    let place = Place::of(&Account::with_sudo().await, saving()).await;
    place
        .as_root("echo a >conf; chown nobody:adm conf; chmod 640 conf; mkdir d; echo b >d/f")
        .await;
    let before = place.as_root(LISTING).await;
    for (command, sudo) in [("sed -i s/a/b/ conf", true), ("sudo rm -r d", false)] {
        let arguments = json!({"command": command, "cwd": place.directory, "sudo": sudo});
        let change = place.rig.client().await.call("ssh_exec", arguments).await.says("with sudo");
        place.rig.kill_daemon().await;
        let other = place.rig.client().await;
        undo(&other, &change).await.fails("repeat with sudo");
        let again = json!({"id": id_of(&change), "sudo": true});
        other.call("ssh_undo", again.clone()).await.ok();
        assert_eq!(place.as_root(LISTING).await, before);
        other.call("ssh_undo", again).await.fails("already been undone");
    }
    assert_eq!(lab::root("stat -c '%a %U' /root/.ssh-mcp/changes").await, "700 root");
}

#[tokio::test]
async fn an_undo_can_be_undone_and_is_listed() {
    let [place, _] = places().await;
    place.prepare("echo old >f").await;
    let change = run_in(&place, "echo new >f").await;
    let undone = undo(&place.client, &change).await.ok();
    undo(&place.client, &undone).await.ok();
    assert_eq!(place.as_root("cat f").await, "new");
    let list = place.client.call("ssh_undo", json!({})).await.ok().says("echo new >f");
    assert_eq!(list.each("changes", "undone"), json!([false, true, true]));
}

#[tokio::test]
async fn a_command_that_changed_nothing_has_no_id_and_a_partial_one_says_so() {
    let [place, _] = places().await;
    place.prepare("echo a >f").await;
    for command in ["rm -f missing", "cp missing f", "cat f"] {
        assert_eq!(run_in(&place, command).await.fields["change_id"], Value::Null, "{command}");
    }
    run_in(&place, "rm f; kill $(sleep 9 >/dev/null 2>&1 & echo $!)").await.says("only a part");
}

#[tokio::test]
async fn saving_leaves_the_commands_input_output_and_status_alone() {
    let [place, _] = places().await;
    for extra in [json!({}), json!({"tty": true}), json!({"shell": "s"})] {
        let command = "cat >f; printf 'out'; (exit 7)";
        let arguments = json!({"command": command, "cwd": place.directory, "stdin": "in"});
        let reply = place.client.call("ssh_exec", merged(arguments, extra)).await;
        assert_eq!(
            (&reply.first()["stdout"], &reply.first()["exit_code"]),
            (&json!("out"), &json!(7))
        );
        assert_eq!(place.as_root("cat f").await, "in");
        undo(&place.client, &reply).await.ok();
        assert_eq!(place.as_root("ls").await, "");
    }
}

#[tokio::test]
async fn saving_is_on_for_each_audience_unless_the_call_switches_it_off() {
    let account = Account::new().await;
    let profile = account.profile(json!({"approval": "never"}));
    let (program, model) = (Rig::with(profile.clone()), Rig::plain(profile));
    let (program, model) = (program.client().await, model.client().await);
    for (client, extra, is_saved) in [
        (&program, json!({}), true),
        (&program, json!({"undo": false}), false),
        (&model, json!({}), true),
        (&model, json!({"undo": false}), false),
    ] {
        let reply = client.call("ssh_exec", merged(json!({"command": "date +%N >f"}), extra)).await;
        assert_eq!(reply.text.contains("change_id"), is_saved);
    }
}
