//! What is saved and put back when the call or the person chooses, and what asks if nothing can be.

use super::*;

const UNSEEN_DELETE: &str = "perl -e 'unlink q(data/a)'";
const RELEASES: &str = "mkdir new app; echo old >new/conf; echo only-copy >app/conf; touch -d yesterday new/conf; tar czf old.tgz -C new .";
const UNPACKING: [&str; 3] =
    ["rsync -a new/ app/", "tar xzf old.tgz -C app", "cd app && tar xzf ../old.tgz"];

#[tokio::test]
async fn paths_puts_back_only_those_and_the_rest_can_follow() {
    let place = Place::of(&Account::new().await, saving()).await;
    place.prepare("mkdir -p d/e d/f; echo 1 | tee d/a d/e/b d/e/c d/f/g m; chmod 750 d/e").await;
    let before = place.as_root(LISTING).await;
    let change = run_in(&place, "rm -r d; mv m n").await;
    let some = async |name: &str| {
        place
            .client
            .call("ssh_undo", json!({"id": id_of(&change), "paths": [place.at(name)]}))
            .await
    };
    for (name, files) in [("d/e/b", "d/e/b n"), ("d/f/", "d/e/b d/f/g n"), ("n", "d/e/b d/f/g m")] {
        some(name).await.ok();
        assert_eq!(place.as_root("find * -type f | sort | xargs").await, files);
    }
    some("elsewhere").await.fails("nothing left to put back");
    undo(&place.client, &change).await.ok();
    assert_eq!(place.as_root(LISTING).await, before);
}

#[tokio::test]
async fn the_person_adds_a_path_with_s() {
    let place = Place::of(&Account::new().await, json!({"approval": "changes"})).await;
    place.prepare("mkdir data; echo 1 | tee data/a data/b").await;
    let window = place.rig.window().await;
    let command = format!("cd {}; {UNSEEN_DELETE}", place.directory);
    let call = place.client.begin("ssh_exec", json!({"command": command})).await;
    window.armed().await;
    window.press("s");
    window.shows("Path to save").await;
    window.press(&format!("{}\r", place.at("data")));
    window.shows("2 files under").await;
    let change = window.approve(call).await.says("1 deleted");
    window.approve(place.client.begin("ssh_undo", json!({"id": id_of(&change)})).await).await.ok();
    assert_eq!(place.as_root("cat data/a").await, "1");
}

#[tokio::test]
async fn save_copies_nothing_that_the_path_rules_close() {
    let account = Account::new().await;
    account.run("mkdir -p open/keys open/data out; echo hush | tee open/keys/k >out/o; echo 1 >open/data/a; ln -s ../out open/door").await;
    let at = |name: &str| format!("{}/{name}", account.home);
    let rules = json!({"allowedPaths": [at("open")], "deniedPaths": [at("open/keys")]});
    let rig = Rig::with(account.profile(merged(saving(), json!({"pathSecurity": rules}))));
    let client = rig.client().await;
    let saving = async |name: &str| {
        let command = "perl -e 'unlink qw(open/data/a open/keys/k out/o)'";
        client.call("ssh_exec", json!({"command": command, "save": [at(name)]})).await
    };
    for name in
        ["out", "open/keys", "open/keys/k", "open/door", "open", "open/*", "open/k*/k", "open/d*/o"]
    {
        let reply = saving(name).await;
        assert!(reply.is_error && account.has("open/data/a").await, "{name}: {}", reply.text);
    }
    saving("open/data").await.says("1 deleted");
    assert_eq!(account.run("grep -rl hush .ssh-mcp || true").await, "");
}

#[tokio::test]
async fn what_an_unasked_unpacking_overwrites_is_saved() {
    let place = Place::of(&Account::new().await, json!({})).await;
    place.prepare(RELEASES).await;
    let (before, window) = (place.as_root(LISTING).await, place.rig.window().await);
    for command in UNPACKING {
        let change = run_in(&place, command).await;
        assert_eq!(place.as_root("cat app/conf").await, "old");
        window
            .approve(place.client.begin("ssh_undo", json!({"id": id_of(&change)})).await)
            .await
            .ok();
        assert_eq!(place.as_root(LISTING).await, before, "{command}");
    }
}

#[tokio::test]
async fn unpacking_onto_what_cannot_be_saved_asks() {
    let place = Place::of(&Account::new().await, json!({"undo": {"maxBytes": 500_000}})).await;
    place.prepare(&format!("{RELEASES}; head -c 1M /dev/zero >>app/conf")).await;
    let window = place.rig.window().await;
    window.resize(50, 200);
    for command in UNPACKING {
        let alone = json!({"command": command, "cwd": place.directory});
        let first = json!({"command": "date +%N >>started", "cwd": place.directory});
        let steps = [first, alone.clone()].map(|one| json!({"tool": "ssh_exec", "arguments": one}));
        for (tool, arguments) in [("ssh_exec", alone), ("ssh_plan", json!({"steps": steps}))] {
            let client = place.rig.client().await;
            let call = client.begin(tool, arguments).await;
            window.shows("too large").await;
            window.deny(call).await.fails("denied");
        }
    }
    assert_eq!(place.as_root("head -n 1 app/conf; ls").await, "only-copy\napp\nnew\nold.tgz");
    let call = place
        .client
        .begin("ssh_exec", json!({"command": UNPACKING[0], "cwd": place.directory}))
        .await;
    window.approve(call).await.ok().says("Nothing was saved");
    assert_eq!(place.as_root("cat app/conf").await, "old");
}

#[tokio::test]
async fn it_does_not_ask_where_the_person_has_chosen_so() {
    let (account, budget) = (Account::new().await, json!({"undo": {"maxBytes": 500_000}}));
    account.run(RELEASES).await;
    for settings in [
        json!({"approval": "never"}),
        json!({"rules": {"allow": &UNPACKING[..2]}}),
        json!({"undo": false}),
    ] {
        let rig = Rig::with(account.profile(merged(budget.clone(), settings.clone())));
        let client = rig.client().await;
        for command in &UNPACKING[..2] {
            let alone = json!({"command": command});
            let plan = json!({"steps": [{"tool": "ssh_exec", "arguments": alone}]});
            for (tool, arguments) in [("ssh_exec", alone), ("ssh_plan", plan)] {
                account.run("head -c 1M /dev/zero >app/conf").await;
                client.call(tool, arguments).await.ok();
                assert_eq!(
                    account.run("head -c 9 app/conf").await,
                    "old",
                    "{settings} {tool} {command}"
                );
            }
        }
    }
}

#[tokio::test]
async fn under_sudo_the_same_home_is_shown_saved_and_deleted() {
    let account = Account::with_free_sudo().await;
    let name = unique();
    let both = format!("/root/{name} {}/{name}", account.home);
    lab::root(&format!("for d in {both}; do mkdir $d; echo $d >$d/f; done")).await;
    let rig = Rig::with(account.profile(json!({})));
    let (client, window) = (rig.client().await, rig.window().await);
    window.resize(40, 200);
    for (command, sudo, home) in [
        (format!("rm -f ~/{name}/f"), true, "/root"),
        (format!("sudo rm -rf ~/{name}"), false, &account.home),
    ] {
        let call = client.begin("ssh_exec", json!({"command": command, "sudo": sudo})).await;
        window.shows("Saved: ").await;
        let screen = window.screen();
        assert_has(
            screen.lines().find(|line| line.contains("Saved: ")).unwrap(),
            &format!("{home}/{name}"),
        );
        let change = window.approve(call).await.says(&format!("{home}/{name}"));
        window
            .approve(client.begin("ssh_undo", json!({"id": id_of(&change), "sudo": true})).await)
            .await
            .ok();
    }
    assert_eq!(
        lab::root(&format!("find {both} -type f -exec cat {{}} + | xargs; rm -r {both}")).await,
        both
    );
}

#[tokio::test]
async fn a_loop_of_renames_is_undone_exactly() {
    let place = Place::of(&Account::new().await, saving()).await;
    place.prepare(r#"mkdir logs; for n in a b "$odd"; do echo "$n" >"logs/$n.log"; done; echo older >logs/a.log.old"#).await;
    let (before, window) = (place.as_root(LISTING).await, place.rig.window().await);
    for command in [
        r#"for f in logs/*.log; do mv "$f" "$f.old"; done"#,
        r#"cd logs; for f in ./*.log; do mv "$f" "${f%.log}.txt"; done"#,
        r#"for f in logs/*.log; do gzip "$f"; done"#,
    ] {
        let change = run_in(&place, command).await;
        let call = place.client.begin("ssh_undo", json!({"id": id_of(&change), "ask": true})).await;
        window.approve(call).await.ok();
        assert_eq!(place.as_root(LISTING).await, before, "{command}");
    }
}
