//! A rollback has nobody to ask, so it must destroy nothing and say where it stops.

use super::*;

fn step(place: &Place, command: &str) -> Value {
    json!({"tool": "ssh_exec", "arguments": {"command": command, "cwd": place.directory}})
}

fn failing_plan(place: &Place, commands: &[&str]) -> Value {
    let steps = commands.iter().chain(&["false"]).map(|command| step(place, command));
    json!({"steps": Vec::from_iter(steps), "rollback": true})
}

async fn small_budget() -> Place {
    let settings = json!({"approval": "never", "undo": {"maxBytes": 500_000}});
    Place::of(&Account::new().await, settings).await
}

/// Runs a plan in whose middle another program runs `meanwhile`.
async fn roll_back_beside(place: &Place, first: &str, meanwhile: &str) -> Reply {
    let gate = format!("/tmp/{}", unique());
    let waiting = format!("until test -e {gate}; do sleep 0.0512; done");
    let call = place.client.begin("ssh_plan", failing_plan(place, &[first, &waiting])).await;
    let is_waiting = format!("pgrep -u {} -xf 'sleep 0.0512'", place.user);
    until("the plan waits", async || lab::attempt(&is_waiting).await.0).await;
    place.prepare(&format!("{meanwhile}; touch {gate}")).await;
    call.reply().await
}

#[tokio::test]
async fn what_was_moved_into_a_new_directory_comes_back() {
    for place in places().await {
        place.prepare("mkdir -p logs/old; for n in a b old/c; do echo $n >logs/$n.log; done").await;
        let before = place.as_root(LISTING).await;
        for moving in [
            r"find logs -name '*.log' -exec mv {} archive/ \;",
            "find logs -name '*.log' | xargs -I{} mv {} archive/",
            r#"for f in logs/*.log; do mv "$f" archive/; done"#,
            "mv logs archive/",
        ] {
            let plan = failing_plan(&place, &["mkdir archive", moving]);
            let reply = place.client.call("ssh_plan", plan).await.fails("Rollback: ");
            let now = place.as_root(LISTING).await;
            assert_eq!(now, before, "{moving}: {}", reply.text);
        }
    }
}

#[tokio::test]
async fn a_move_of_more_than_the_budget_is_undone_by_a_rename() {
    let place = small_budget().await;
    place.prepare("mkdir d; head -c 1M /dev/urandom | tee big >d/big").await;
    let state = format!("{LISTING}; stat -c %i big d/big");
    let before = place.as_root(&state).await;
    for moves in [&["mv big archive/"][..], &["mv d archive/e"], &["mv big b", "mv b archive/c"]] {
        let plan = failing_plan(&place, &[&["mkdir archive"], moves].concat());
        place.client.call("ssh_plan", plan).await.fails("Rollback: Undone");
        assert_eq!(place.as_root(&state).await, before, "{moves:?}");
    }
    // Here nothing can be saved, so the directory is all that holds the file.
    let plan = failing_plan(&place, &["mkdir archive", r"find d -type f -exec mv {} archive/ \;"]);
    place.client.call("ssh_plan", plan).await.fails("not saved");
    assert_eq!(place.as_root("find . -name big | wc -l").await, "2");
}

#[tokio::test]
async fn what_another_program_wrote_meanwhile_stays_and_is_named() {
    let place = Place::of(&Account::new().await, saving()).await;
    for (first, theirs) in [
        ("mkdir new", "new/theirs"),
        ("cp -r v1 new", "new/sub/theirs"),
        ("echo ours >theirs", "theirs"),
    ] {
        place.prepare("rm -rf ./*; mkdir -p v1/sub; echo 1 >v1/sub/f").await;
        let reply = roll_back_beside(&place, first, &format!("echo precious >{theirs}")).await;
        assert_has(reply.fields["rollback"].as_str().unwrap(), "theirs");
        let left = place.as_root("grep -r . --exclude-dir=v1").await;
        assert_eq!(left, format!("{theirs}:precious"), "{first}");
    }
}

#[tokio::test]
async fn a_link_of_roots_leads_to_the_old_release_again() {
    let place = Place::of(&Account::new().await, saving()).await;
    place.prepare("mkdir -p releases/1; echo 1 >releases/1/app").await;
    place.rig.write("work/2/app", "2");
    let upload = json!({"local_path": "2", "remote_path": place.at("releases/2")});
    for switch in ["ln -sfn releases/2 current", "ln -s releases/2 next && mv -T next current"] {
        place.as_root("rm -f current; ln -s releases/1 current").await;
        let steps = json!([{"tool": "ssh_upload", "arguments": upload}, step(&place, switch), step(&place, "false")]);
        let reply = place.client.call("ssh_plan", json!({"steps": steps, "rollback": true})).await;
        assert!(!reply.text.contains("Nothing was saved"), "{}", reply.text);
        assert_eq!(place.as_root("cat current/app; ls releases").await, "1\n1", "{}", reply.text);
    }
}

#[tokio::test]
async fn no_link_is_left_dangling() {
    let place = Place::of(&Account::new().await, saving()).await;
    let prepare =
        "rm -rf ./*; mkdir -p releases/1; echo 1 >releases/1/app; ln -s releases/1 current";
    for release in ["cp -r releases/1 releases/2", "mv releases/1 releases/2"] {
        place.prepare(prepare).await;
        let reply = roll_back_beside(&place, release, "ln -sfn releases/2 current").await;
        reply.fails("a link leads to it");
        assert_eq!(place.as_root("cat current/app").await, "1", "{release}");
    }
    // Nothing can tell where this step works.
    place.prepare(prepare).await;
    let unseen = "perl -e 'unlink q(current); symlink q(releases/2), q(current)'";
    let plan = failing_plan(&place, &["cp -r releases/1 releases/2", unseen]);
    let reply = place.client.call("ssh_plan", plan).await;
    assert_eq!(place.as_root("cat current/app 2>&1 || true").await, "1", "{}", reply.text);
}

#[tokio::test]
async fn it_stops_at_the_first_step_that_it_cannot_put_back() {
    let place = small_budget().await;
    place.prepare("echo old | tee first last; head -c 1M /dev/zero >big").await;
    let plan = failing_plan(&place, &["echo new >first", "rm big", "echo new >last"]);
    let reply = place.client.call("ssh_plan", plan).await.fails("it stopped at");
    assert!(!reply.text.contains("Rollback: Undone"), "{}", reply.text);
    assert_eq!(place.as_root("cat first last").await, "new\nold");
    // For all that anyone knows, the first step made a copy of what the second destroyed.
    let window = place.rig.window().await;
    let call = place.client.begin("ssh_undo", json!({"id": id_of(&reply)})).await;
    window.approve(call).await.ok();
    assert_eq!(place.as_root("cat first last").await, "old\nold");
}

#[tokio::test]
async fn in_a_wide_place_it_brings_back_what_is_missing_and_leaves_the_rest() {
    let place = Place::of(&Account::new().await, saving()).await;
    place.prepare("echo old | tee gone edited").await;
    let script =
        "perl -e 'unlink q(gone); for (qw(edited made)) { open F, q(>), $_; print F qq(new\n) }'";
    let plan = merged(failing_plan(&place, &[script]), json!({"save": [place.directory]}));
    let reply = place.client.call("ssh_plan", plan).await.fails("ssh_undo");
    assert_eq!(place.as_root("grep . *").await, "edited:new\ngone:old\nmade:new");
    let window = place.rig.window().await;
    window.approve(place.client.begin("ssh_undo", json!({"id": id_of(&reply)})).await).await.ok();
    assert_eq!(place.as_root("grep . *").await, "edited:old\ngone:old");
}
