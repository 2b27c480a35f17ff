//! Commands and undos that are cut off, or that run twice at once.

use super::*;

const MANY: &str = "mkdir t; for d in $(seq 10); do mkdir t/$d; for f in $(seq 200); do echo $d.$f >t/$d/$f; done; done";

#[tokio::test]
async fn a_large_undo_that_is_cut_off_can_be_repeated() {
    let place = Place::of(&Account::new().await, saving()).await;
    place.prepare(MANY).await;
    let before = place.as_root(LISTING).await;
    for (command, kills_daemon) in [("rm -r t", false), ("rm t/*/*", true)] {
        let client = place.rig.client().await;
        let change =
            client.call("ssh_exec", json!({"command": command, "cwd": place.directory})).await;
        let (id, daemon) = (id_of(&change), place.rig.daemon_pid().await);
        let call = client.begin("ssh_undo", json!({"id": id})).await;
        let has_begun = format!("ls /home/{}/.ssh-mcp/changes/{id}.*/undoing", place.user);
        lab::root(&format!("timeout 60 sh -c 'until {has_begun}; do sleep 0.01; done'")).await;
        if kills_daemon {
            signal(daemon, Signal::KILL);
            until("the daemon is dead", async || !is_alive(daemon)).await;
        } else {
            call.cancel().await;
        }
        let repeat = undo(&place.rig.client().await, &change).await;
        assert!(!repeat.is_error || repeat.text.contains("been undone"), "{}", repeat.text);
        assert!(place.as_root(LISTING).await == before, "{command}: {}", repeat.text);
    }
}

#[tokio::test]
async fn of_two_undos_at_once_neither_spoils_the_other() {
    let account = Account::new().await;
    let place = Place::of(&account, saving()).await;
    place.prepare(MANY).await;
    let before = place.as_root(LISTING).await;
    let other_daemon = Rig::with(account.profile(saving()));
    for other in [place.rig.client().await, other_daemon.client().await] {
        other.exec("true").await.ok();
        let change = run_in(&place, "rm -r t").await;
        let (one, two) = tokio::join!(undo(&place.client, &change), undo(&other, &change));
        assert!(!one.is_error || !two.is_error, "{}\n{}", one.text, two.text);
        for reply in [one, two] {
            assert!(!reply.is_error || reply.text.contains("been undone"), "{}", reply.text);
        }
        assert!(place.as_root(LISTING).await == before);
    }
}

#[tokio::test]
async fn a_change_whose_end_nobody_saw_is_undone_only_with_a_yes() {
    let place = Place::of(&Account::new().await, saving()).await;
    place.prepare("echo old | tee gone edited").await;
    let (before, sleep) = (place.as_root(LISTING).await, lab::long_sleep());
    let command = format!("rm gone; echo new >edited; {sleep}");
    let _call =
        place.client.begin("ssh_exec", json!({"command": command, "cwd": place.directory})).await;
    until("the command runs", async || lab::is_running(&sleep).await).await;
    place.rig.kill_daemon().await;
    // Its shell would otherwise list the places again once the command has ended.
    lab::attempt(&format!("kill -KILL $(pgrep -u {})", place.user)).await;

    let (client, window) = (place.rig.client().await, place.rig.window().await);
    let list = client.call("ssh_undo", json!({})).await.ok();
    let call = client.begin("ssh_undo", json!({"id": list.fields["changes"][0]["id"]})).await;
    window.shows("other programs may have made").await;
    assert_eq!(place.as_root("grep . -H *").await, "edited:new");
    window.approve(call).await.ok();
    assert_eq!(place.as_root(LISTING).await, before);
}

#[tokio::test]
async fn an_undo_while_the_command_runs_keeps_the_copies_for_what_it_does_later() {
    let place = Place::of(&Account::new().await, saving()).await;
    place.prepare("echo precious >f").await;
    let sleep = lab::long_sleep();
    let command = json!({"command": format!("{sleep}; rm f"), "cwd": place.directory});
    let call = place.client.begin("ssh_exec", command).await;
    until("the command runs", async || lab::is_running(&sleep).await).await;
    let list = place.client.call("ssh_undo", json!({})).await.ok();
    place.client.call("ssh_undo", json!({"id": list.fields["changes"][0]["id"]})).await.ok();
    lab::root(&format!("kill $(pgrep -u {} -xf '{sleep}')", place.user)).await;
    undo(&place.client, &call.reply().await).await.ok();
    assert_eq!(place.as_root("cat f").await, "precious");
}

#[tokio::test]
async fn a_rollback_looks_for_a_step_of_which_nothing_was_heard() {
    let account = Account::new().await;
    account.run("echo precious >f").await;
    let relay = Relay::to(22, std::time::Duration::from_millis(400)).await;
    let rig = Rig::with(account.profile(merged(saving(), json!({"port": relay.port}))));
    let steps = ["rm f", "false"]
        .map(|command| json!({"tool": "ssh_exec", "arguments": {"command": command}}));
    let client = rig.client().await;
    let call = client.begin("ssh_plan", json!({"steps": steps, "rollback": true})).await;
    let cutting = async {
        account.run("timeout 60 sh -c 'while test -e f; do sleep 0.01; done'").await;
        relay.cut();
    };
    let (reply, ()) = tokio::join!(call.reply(), cutting);
    assert_eq!(account.run("cat f || true").await, "precious", "{}", reply.text);
}

#[tokio::test]
async fn a_listing_that_is_killed_is_not_taken_for_missing_files() {
    let account = Account::new().await;
    // Each of these dies once, as when memory runs out, at the run that the file "dies" counts down to.
    account.run(r#"mkdir bin; echo 'PATH=~/bin:$PATH' >.bashrc; cp .bashrc .profile; cat >bin/stat <<'END'
#!/bin/sh
if read -r left 2>/dev/null <~/dies; then
  if [ "$left" = 0 ]; then rm ~/dies; kill -KILL $$; fi
  echo $((left - 1)) >~/dies
fi
exec "/usr/bin/${0##*/}" "$@"
END
chmod +x bin/stat; ln -s stat bin/find"#).await;
    let place = Place::of(&account, saving()).await;
    place.client.exec("true").await.ok();
    place.prepare("mkdir d; echo old >d/a; echo old >b").await;
    let before = place.as_root(LISTING).await;
    for runs in (0..).step_by(4) {
        let command = format!("rm -r d; echo new{runs} >b; echo new{runs} >c");
        let change = run_in(&place, &command).await;
        account.run(&format!("echo {runs} >dies")).await;
        let first = undo(&place.client, &change).await;
        if first.is_error {
            undo(&place.client, &change).await.ok();
        }
        let kept = format!("grep -rlx new{runs} ../.ssh-mcp/changes | wc -l");
        let seen =
            place.as_root(&format!("{LISTING}; {kept}; rm ../dies 2>/dev/null || echo died")).await;
        assert!(seen.starts_with(&format!("{before}\n2")), "{runs}: {seen}\n{}", first.text);
        if !seen.ends_with("died") {
            assert!(runs > 3);
            break;
        }
    }
    for runs in 0..2 {
        place.prepare("rm -rf ./*; mkdir d; echo old >d/a").await;
        account.run(&format!("echo {runs} >dies")).await;
        run_in(&place, "rm -r d").await.says("Nothing was saved");
    }
}
