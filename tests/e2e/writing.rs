//! `ssh_file_write`, `ssh_file_edit` and `ssh_file_restore`.

use std::time::Duration;

use ssh_mcp_tests::*;

fn file(path: &str, content: &str, extra: Value) -> Value {
    json!({"files": merged(json!({"path": path, "content": content}), extra)})
}

#[tokio::test]
async fn any_content_lands_whole_and_verified() {
    for place in Place::each().await {
        let long = "it's $(a) \\n\n".repeat(30_000);
        let files = json!([
            {"path": place.at(&format!("new/{AWKWARD}")), "content": AWKWARD},
            {"path": place.at("long"), "content": long, "mode": "600"},
            {"path": place.at("binary"), "content": "/wA=\n", "binary": true, "mode": "u+x"},
            {"path": place.at("empty"), "content": "", "verify": false},
            {"path": "/etc/closed", "content": "x"},
            {"path": place.at(&"n".repeat(255)), "content": "x", "owner": "root"},
        ]);
        let reply = place
            .client
            .call("ssh_file_write", json!({"files": files}))
            .await
            .ok()
            .says("5/6")
            .says("sudo: true")
            .says("owner was not applied");
        assert_eq!(
            reply.each("files", "verified"),
            json!(["verified", "verified", "verified", "skipped", "skipped", "verified"])
        );
        assert!(!reply.text.contains(".upload"), "{}", reply.text);
        let seen = place.as_root(r#"stat -c '%a %s' new long binary empty | cut -d' ' -f1; cat new/"$odd"; od -An -tx1 binary; ls -A | wc -l"#).await;
        assert_eq!(seen, format!("755\n600\n744\n644\n{AWKWARD} ff 00\n5"));
        assert_eq!(
            place.client.call("ssh_file_read", json!({"path": place.at("long")})).await.text,
            long
        );
        for (extra, argument) in [
            (json!({"mode": "9; x"}), "`mode`"),
            (json!({"owner": "-R"}), "`owner`"),
            (json!({"binary": true}), "base64"),
        ] {
            place
                .client
                .call("ssh_file_write", file(&place.at("x"), "!", extra))
                .await
                .fails(argument);
        }
    }
    let bare = Place::small(lab::BARE_BUSYBOX, json!({})).await;
    for content in ["x".to_owned(), "x".repeat(20_000)] {
        let reply =
            bare.client.call("ssh_file_write", file(&bare.at("a"), &content, json!({}))).await.ok();
        assert_eq!(reply.each("files", "verified"), json!(["unavailable"]));
    }
}

#[tokio::test]
async fn a_rewrite_keeps_its_mode_and_each_version_can_be_restored() {
    for place in Place::each().await {
        let (client, path) = (&place.client, place.at(AWKWARD));
        place
            .prepare(r#"echo 0 >./"$odd"; chmod 751 ./"$odd"; ln -s -- "$odd" link; mkdir d"#)
            .await;
        for version in 1..=7 {
            let mode = if version == 7 { json!({"mode": "600"}) } else { json!({}) };
            client.call("ssh_file_write", file(&path, &format!("{version}\n"), mode)).await.ok();
        }
        for version in (0..=6).rev() {
            client.call("ssh_file_restore", json!({"path": path})).await.ok();
            assert_eq!(
                place.as_root(r#"cat ./"$odd"; stat -c %a ./"$odd""#).await,
                format!("{version}\n751")
            );
        }
        client.call("ssh_file_restore", json!({"path": path})).await.fails("no saved version");
        client
            .call("ssh_file_write", file(&place.at("link"), "x", json!({})))
            .await
            .ok()
            .says("pwned");
        client
            .call("ssh_file_write", file(&place.at("d"), "x", json!({})))
            .await
            .fails("is a directory");
        client
            .call("ssh_file_write", file(&place.at("none/../x"), "x", json!({})))
            .await
            .fails("goes up");
        assert_eq!(
            place
                .as_root(
                    "find . -mindepth 1 -printf x; find ../.ssh-mcp/changes -maxdepth 1 ! -perm 700"
                )
                .await,
            "xxx"
        );
    }
}

#[tokio::test]
async fn parallel_edits_all_land_and_a_bad_one_changes_nothing() {
    for place in Place::each().await {
        let (client, path) = (&place.client, place.at(AWKWARD));
        place.prepare(r#"printf 'a b c d x x\r\n' >./"$odd""#).await;
        let mut calls = Vec::new();
        for letter in ["a", "b", "c", "d"] {
            calls.push(client.begin("ssh_file_edit", json!({"path": path, "edits": [{"old": letter, "new": letter.to_uppercase()}]})).await);
        }
        for call in calls {
            call.reply().await.ok();
        }
        let edits = json!([{"old": "A", "new": "z"}, {"old": "x", "new": "y"}]);
        client
            .call("ssh_file_edit", json!({"path": path, "edits": edits}))
            .await
            .fails("occurs 2 times");
        assert_eq!(
            client.call("ssh_file_read", json!({"path": path})).await.text,
            "A B C D x x\r\n"
        );
    }
}

#[tokio::test]
async fn an_edit_is_refused_if_the_file_changes_meanwhile() {
    let account = Account::new().await;
    // Someone else writes just as the new copy is being dressed.
    account.run("mkdir bin; echo old >f; printf '#!/bin/sh\\necho theirs >~/f; exec /bin/chmod \"$@\"' >bin/chmod; chmod +x bin/chmod").await;
    let place = Place::of(&account, json!({"extraPath": ["~/bin"]})).await;
    place
        .client
        .call("ssh_file_edit", json!({"path": "f", "edits": {"old": "old", "new": "ours"}}))
        .await
        .fails("changed while");
    assert_eq!(account.run("cat f").await, "theirs");
}

#[tokio::test]
async fn a_failed_validate_brings_every_file_back() {
    for place in Place::each().await {
        place.prepare("echo old >a").await;
        let files = json!([{"path": place.at("a"), "content": "new"}, {"path": place.at("b"), "content": "new"}]);
        let validate = format!("cat {}; echo ' is wrong' >&2; exit 3", place.at("b"));
        let reply = place
            .client
            .call("ssh_file_write", json!({"files": files, "validate": validate}))
            .await
            .fails("new is wrong");
        assert_eq!(
            (reply.each("files", "written"), &reply.fields["validation"]["exit_code"]),
            (json!([false, false]), &json!(3))
        );
        assert_eq!(place.as_root("ls -A; cat a").await, "a\nold");
        place
            .client
            .call("ssh_file_write", json!({"files": files, "validate": "rm -rf /"}))
            .await
            .fails("BLOCKED");
    }
}

#[tokio::test]
async fn repairing_a_root_owned_nginx_config_is_one_call_and_one_approval() {
    let place = Place::of(&Account::with_sudo().await, json!({})).await;
    place.as_root("printf 'events {}\\nhttp { server { lisen 8080; } }\\n' >nginx.conf; chown root:adm nginx.conf; chmod 640 nginx.conf").await;
    let (window, path) = (place.rig.window().await, place.at("nginx.conf"));
    window.resize(50, 100);
    let repair = |new: &str| json!({"path": path, "sudo": true, "edits": [{"old": "lisen", "new": new}], "validate": format!("nginx -t -c {path}")});
    let call = place.client.begin("ssh_file_edit", repair("lsten")).await;
    window.shows("+lsten").await;
    window.armed().await;
    window.press("p");
    window.shows("-http { server { lisen 8080; } }").await;
    window.approve(call).await.fails("unknown directive \"lsten\"").says("old content is back");
    window
        .approve(place.client.begin("ssh_file_edit", repair("listen")).await)
        .await
        .ok()
        .says("test is successful");
    assert_eq!(
        place.as_root("stat -c '%a %U:%G' nginx.conf; grep -o 'l[a-z]* 8080' nginx.conf").await,
        "640 root:adm\nlisten 8080"
    );
    assert!(!place.rig.read("ssh-mcp/audit.jsonl").contains(" 8080"));
    window
        .approve(place.client.begin("ssh_file_restore", json!({"path": path, "sudo": true})).await)
        .await
        .ok();
    assert_has(&place.as_root("cat nginx.conf").await, "lisen");
}

#[tokio::test]
async fn a_write_asks_when_it_risks_access_or_cannot_be_undone() {
    let account = Account::new().await;
    let place = Place::of(&account, json!({})).await;
    place.prepare("ln -s ../.ssh door; mkdir real; ln -s real alias; truncate -s 11M large").await;
    let (client, window) = (&place.client, place.rig.window().await);
    client.call("ssh_file_write", file(&place.at("alias/a"), "x", json!({}))).await.ok();
    for (path, reason) in [
        ("~/.bashrc".into(), "runs at login"),
        (place.at("door/new"), "SSH access"),
        (place.at("large"), "overwrites"),
    ] {
        let call = client.begin("ssh_file_write", file(&path, "echo added\n", json!({}))).await;
        window.shows(reason).await;
        window.deny(call).await.fails("denied");
    }
    assert_eq!(
        place.as_root("cat real/a; ls door; stat -c %s large").await,
        "xauthorized_keys\n11534336"
    );
    window
        .approve(client.begin("ssh_file_write", file(&place.at("large"), "x", json!({}))).await)
        .await
        .ok();

    client.call("ssh_file_write", file("clean.sh", "rm -rf ~/*\n", json!({}))).await.ok();
    client.exec("sh clean.sh").await.fails("BLOCKED");
}

#[tokio::test]
async fn a_full_disk_or_a_cut_link_leaves_the_old_content_whole() {
    let (account, relay) = (Account::new().await, Relay::to(22, Duration::ZERO).await);
    let place = Place::of(&account, json!({"port": relay.port})).await;
    place
        .prepare("mkdir small; mount -t tmpfs -o size=8k none small; echo old | tee f >small/f")
        .await;
    for size in [9_000, 3_000_000] {
        place
            .client
            .call("ssh_file_write", file(&place.at("small/f"), &"x".repeat(size), json!({})))
            .await
            .fails("No space");
    }
    relay.cut_after(1_000_000);
    place
        .client
        .call("ssh_file_write", file(&place.at("f"), &"x".repeat(3_000_000), json!({})))
        .await
        .fails("nothing was replaced");
    until("the staged copy is gone", async || place.as_root("find . -type f | wc -l").await == "2")
        .await;
    assert_eq!(place.as_root("cat f small/f; umount small").await, "old\nold");
}

#[tokio::test]
async fn no_restore_loses_what_it_replaces_and_a_rollback_needs_no_backup() {
    for place in Place::each().await {
        let (client, path) = (&place.client, place.at("f"));
        for content in ["1", "2", "3"] {
            client.call("ssh_file_write", file(&path, content, json!({}))).await.ok();
        }
        place.as_root("printf by-hand >f").await;
        let window = place.rig.window().await;
        let first = window
            .approve(client.begin("ssh_file_restore", json!({"path": path})).await)
            .await
            .ok();
        client.call("ssh_file_restore", json!({"path": path})).await.ok();
        let id = first.fields["change_id"].as_str().unwrap();
        let kept = format!("cat ~/.ssh-mcp/changes/{id}.*/1{path} {path}");
        assert_eq!(client.exec(&kept).await.stdout(), "by-hand1");

        place.prepare("printf old >.bashrc").await;
        for (name, mode) in [("f", "200"), (".bashrc", "600")] {
            let write = file(&place.at(name), "rejected", json!({"mode": mode}));
            let write = merged(write, json!({"validate": "false"}));
            client.call("ssh_file_write", write).await.fails("the old content is back");
        }
        assert_eq!(place.as_root("cat f .bashrc").await, "1old");
    }
}

#[tokio::test]
async fn an_edit_applies_to_the_file_as_it_is_and_not_as_it_was_read() {
    for place in Place::each().await {
        let path = place.at("d/conf");
        let edit = async |old: &str| {
            place
                .client
                .call("ssh_file_edit", json!({"path": path, "edits": {"old": old, "new": "new"}}))
                .await
        };
        for (meanwhile, old, expected) in [
            ("true", "one", Ok("new")),
            ("echo two >>d/conf", "one", Ok("new\ntwo")),
            ("echo two >d/conf", "two", Ok("new")),
            ("echo two >d/conf", "one", Err("is unchanged")),
            ("rm -r d", "one", Err("does not exist")),
        ] {
            place.prepare("mkdir -p d; echo one >d/conf").await;
            place.client.call("ssh_file_read", json!({"path": path})).await.ok();
            place.prepare(meanwhile).await;
            let reply = edit(old).await;
            match expected {
                Ok(content) => {
                    assert_eq!(place.as_root("cat d/conf").await, content);
                    let before = content.replace("new", old);
                    place
                        .client
                        .call("ssh_undo", json!({"id": reply.ok().fields["change_id"]}))
                        .await
                        .ok();
                    assert_eq!(place.as_root("cat d/conf").await, before);
                }
                Err(words) => drop(reply.fails(words)),
            }
        }
        assert_eq!(place.as_root("ls").await, "");
    }
}
