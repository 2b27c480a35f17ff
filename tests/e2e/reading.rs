//! `ssh_file_read`, `ssh_file_list`, and the path rules of every tool.

use ssh_mcp_tests::*;

#[tokio::test]
async fn files_come_back_whole_or_as_named_failures() {
    for place in Place::each().await {
        place.prepare(r#"printf 'a\r\n\033[1mb' >./"$odd"; seq 9 >nine; printf '\377\0' >binary; mkfifo pipe; seq 2000000 >large"#).await;
        place.as_root("mkdir -m 700 closed; touch closed/x").await;
        let read = async |name: &str, extra: Value| {
            place.client.call("ssh_file_read", merged(json!({"path": place.at(name)}), extra)).await
        };
        assert_eq!(read(AWKWARD, json!({})).await.ok().text, "a\r\n\x1b[1mb");
        assert_eq!(read("nine", json!({"offset": 3, "limit": "2"})).await.text, "3\n4\n");
        assert_eq!(read("large", json!({"offset": 2_000_000})).await.text, "2000000\n");
        assert_eq!(read("binary", json!({"binary": true})).await.text, "/wA=");
        read("nine", json!({"offset": 10})).await.ok().says("no line 10");
        for (name, reason) in [
            ("binary", "binary: true"),
            ("large", "it has 15M"),
            ("pipe", "pipe"),
            ("closed/x", "sudo: true"),
            ("none", "no such"),
            (".", "directory"),
        ] {
            read(name, json!({})).await.fails(reason);
        }
        read("large", json!({"offset": 2})).await.fails("10 MiB");
        let relative = format!("~/{}/nine", place.directory.rsplit('/').next().unwrap());
        let batch =
            place.client.call("ssh_file_read", json!({"path": [place.at("none"), relative]})).await;
        batch
            .ok()
            .says("Read 1/2 files")
            .says(&format!("✗ {}", place.at("none")))
            .says("nine (18 bytes)\n1\n2");
    }
}

#[tokio::test]
async fn a_listing_gives_exact_fields_and_names_what_it_could_not_enter() {
    for place in Place::each().await {
        place.prepare(r#"printf abc >./"$odd"; chmod 640 ./"$odd"; touch -d @1000 ./"$odd"; mkdir d; touch d/x.log; ln -s -- "$odd" link"#).await;
        place.as_root("mkdir -m 700 closed").await;
        let list = async |extra: Value| {
            place
                .client
                .call("ssh_file_list", merged(json!({"path": place.directory}), extra))
                .await
        };
        let reply = list(json!({})).await.ok();
        assert_eq!(reply.each("entries", "type"), json!(["file", "dir", "dir", "symlink"]));
        assert_eq!(
            reply.fields["entries"][0],
            json!({"name": AWKWARD, "type": "file", "size": 3, "mode": "640", "owner": place.user, "group": place.user, "mtime": 1000, "target": null})
        );
        assert_eq!(reply.fields["entries"][3]["target"], AWKWARD);
        let reply = list(json!({"recursive": true, "pattern": "*.log"})).await.says("sudo: true");
        assert_eq!(reply.each("entries", "name"), json!(["d/x.log"]));
        assert_eq!(
            reply.fields["unreadable"],
            json!([format!("{}: Permission denied", place.at("closed"))])
        );
        assert_eq!(list(json!({"pattern": "$(none)"})).await.ok().fields["entries"], json!([]));
        list(json!({"path": place.at("none")})).await.fails("no such");
        place.prepare("mkdir wide; cd wide; seq 12000 | xargs touch; cd ..").await;
        assert_eq!(
            list(json!({"path": place.at("wide")})).await.says("cut short").fields["truncated"],
            true
        );
    }
}

#[tokio::test]
async fn root_reads_wait_for_the_person_and_use_the_password() {
    let place = Place::of(&Account::with_sudo().await, json!({})).await;
    place.as_root("mkdir -m 700 closed; echo secret >closed/a.log").await;
    let (window, file) = (place.rig.window().await, place.at("closed/a.log"));
    let call = place
        .client
        .begin("ssh_file_read", json!({"path": file, "sudo": true, "binary": true}))
        .await;
    window.shows("every read, also as root").await;
    window.decide("g").await;
    assert_eq!(call.reply().await.text, "c2VjcmV0Cg==");
    for (tool, arguments, expected) in [
        ("ssh_file_list", json!({"path": place.at("closed")}), "a.log"),
        ("ssh_log_tail", json!({"path": file}), "secret"),
        ("ssh_log_search", json!({"path": place.at("closed/*.log"), "query": "sec"}), "1:secret"),
    ] {
        place.client.call(tool, merged(arguments, json!({"sudo": true}))).await.ok().says(expected);
    }
}

#[tokio::test]
async fn path_rules_hold_by_name_and_behind_links_in_every_tool() {
    let account = Account::new().await;
    let (open, denied) = (format!("{}/open", account.home), format!("{}/open/keys", account.home));
    account.run("mkdir -p open/keys out; echo hush | tee open/keys/k.log >out/o.log; echo fine >open/a.log; ln -s ../out open/door; ln -s keys/k.log open/l.log").await;
    let rules = json!({"allowedPaths": [open], "deniedPaths": [denied], "allowTraversal": false});
    let place = Place::of(&account, json!({"approval": "never", "pathSecurity": rules})).await;
    let (client, local) = (&place.client, place.rig.write("work/f", "x"));
    for path in ["out/o.log", "open/keys/k.log", "open/door/o.log", "open/keys/../a.log"] {
        for (tool, arguments) in [
            ("ssh_file_read", json!({"path": ["open/a.log", path]})),
            ("ssh_file_list", json!({"path": path.rsplit_once('/').unwrap().0})),
            (
                "ssh_file_write",
                json!({"files": [{"path": "open/new", "content": "x"}, {"path": path, "content": "x"}]}),
            ),
            ("ssh_file_edit", json!({"path": path, "edits": [{"old": "hush", "new": "x"}]})),
            ("ssh_file_restore", json!({"path": path})),
            ("ssh_log_tail", json!({"path": path})),
            ("ssh_log_search", json!({"path": path, "query": "h"})),
            ("ssh_upload", json!({"local_path": local, "remote_path": path})),
            ("ssh_download", json!({"remote_path": path, "local_path": "got"})),
        ] {
            let reply = client.call(tool, arguments).await.fails("ask the person");
            assert!(
                !reply.text.contains("hush") && !reply.text.contains("ssh_exec"),
                "{tool}: {}",
                reply.text
            );
        }
    }
    assert_eq!(
        account.run("cat open/keys/k.log out/o.log; ls open").await,
        "hush\nhush\na.log\ndoor\nkeys\nl.log"
    );
    assert!(!place.rig.path("work/got").exists());
    let found = client
        .call("ssh_log_search", json!({"path": open, "recursive": true, "query": "."}))
        .await
        .says("off limits");
    assert_eq!(found.each("lines", "text"), json!(["fine"]));
    let listed = client.call("ssh_file_list", json!({"path": open, "recursive": true})).await;
    assert_eq!(listed.each("entries", "name"), json!(["a.log", "door", "l.log"]));
    client
        .call("ssh_download", json!({"remote_path": open, "local_path": "got"}))
        .await
        .fails("part of");
    assert_eq!(client.exec("cat out/o.log").await.stdout(), "hush\n");
}

#[tokio::test]
async fn path_rules_hide_names_from_a_search_and_refuse_a_link_that_cannot_be_followed() {
    let place = Place::small(lab::BARE_BUSYBOX, json!({})).await;
    let rules = json!({"pathSecurity": {"deniedPaths": [place.at("keys")]}});
    let rig = Rig::with(merged(lab::key_profile("box", lab::BARE_BUSYBOX), rules));
    place.prepare("mkdir keys; echo secret >keys/prod; ln -s keys/prod link").await;
    let client = rig.client().await;
    client
        .call("ssh_file_read", json!({"path": place.at("link")}))
        .await
        .fails("cannot tell where");
    let search = json!({"path": place.directory, "recursive": true, "query": "s.cret"});
    let reply = client.call("ssh_log_search", search).await.says("off limits");
    assert!(!reply.text.contains("prod") && !reply.text.contains("secret"), "{}", reply.text);
}
