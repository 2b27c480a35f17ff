//! `ssh_log_tail` and `ssh_log_search`.

use ssh_mcp_tests::*;

#[tokio::test]
async fn tails_cover_lists_globs_and_rotated_files() {
    for place in Place::each().await {
        place.prepare(r#"seq 300 >./"$odd.log"; : >empty.log; echo dot >.hidden.log; echo own >'a[1].txt'; seq 5 | gzip >old.gz; mkdir many; (cd many; seq 60 | xargs touch)"#).await;
        let tail = async |path: Value| {
            place.client.call("ssh_log_tail", json!({"path": path, "lines": 2})).await
        };
        assert_eq!(tail(json!(place.at(&format!("{AWKWARD}.log")))).await.text, "299\n300\n");
        assert_eq!(tail(json!(place.at("empty.log"))).await.text, "(empty log)\n");
        assert_eq!(tail(json!(place.at("a[1].txt"))).await.text, "own\n");
        assert_eq!(tail(json!(place.at("old.gz"))).await.text, "4\n5\n");
        let reply = tail(json!([place.at("*.log"), place.at("none")]))
            .await
            .ok()
            .says("€.log (2 lines) ===\n299")
            .says("none (ERROR)");
        assert!(!reply.text.contains("dot"));
        tail(json!(place.at("many/*"))).await.says("10 more");
        tail(json!(place.at("*.none"))).await.fails("no file matches");
        tail(json!(place.at("*/x.log"))).await.fails("last name");
        tail(json!(place.at("$(touch pwned)*"))).await.fails("no file matches");
        place
            .client
            .call("ssh_log_tail", json!({"path": "a", "unit": "b"}))
            .await
            .fails("exactly one");
        assert_eq!(place.as_root("find .. -name pwned").await, "");
    }
}

#[tokio::test]
async fn a_search_keeps_no_match_nothing_read_and_unreadable_apart() {
    for place in Place::each().await {
        place.prepare(r#"seq 100 | sed 's/0$/0 Error/' >./"$odd"; mkdir d; echo 'error gz' | gzip >d/a.1.gz; echo quiet >d/b; echo junk >bad.gz"#).await;
        place.as_root("mkdir -m 700 d/closed").await;
        let search = async |name: &str, extra: Value| {
            place
                .client
                .call(
                    "ssh_log_search",
                    merged(json!({"path": place.at(name), "query": "error|-x"}), extra),
                )
                .await
        };
        let last = search(AWKWARD, json!({"maxMatches": 2, "context": 1})).await.ok();
        assert_eq!(
            (last.each("lines", "line"), &last.fields["limited"]),
            (json!([89, 90, 91, 99, 100]), &json!(true))
        );
        assert_eq!(
            last.fields["lines"][1],
            json!({"file": place.at(AWKWARD), "line": 90, "text": "90 Error", "context": false})
        );
        assert_eq!(
            search(AWKWARD, json!({"maxMatches": 2, "from": "start"})).await.each("lines", "line"),
            json!([10, 20])
        );
        search(AWKWARD, json!({"caseSensitive": true})).await.ok().says("No match in 1 log");

        let tree = search("d", json!({"recursive": true, "namesOnly": true}))
            .await
            .ok()
            .says("sudo: true");
        assert_eq!(
            (&tree.fields["files"], &tree.fields["files_searched"]),
            (&json!([place.at("d/a.1.gz")]), &json!(2))
        );
        assert_has(
            tree.fields["files_unreadable"][0].as_str().unwrap(),
            "d/closed: permission denied",
        );
        for name in ["d/closed/*", "none", "bad.gz"] {
            assert_eq!(
                search(name, json!({})).await.says("Nothing was read").fields["files_unreadable"]
                    .as_array()
                    .unwrap()
                    .len(),
                1
            );
        }
        search("d/b", json!({"query": "(a"})).await.fails("`query`");
    }
}

#[tokio::test]
async fn since_goes_by_the_hosts_clock() {
    for place in Place::each().await {
        place.prepare("for ago in 9 1; do date -d \"$ago days ago\" \"+%b %e %T hit $ago\"; done >dated; echo hit >undated; echo hit >old; touch -d '9 days ago' old").await;
        let reply = place.client.call("ssh_log_search", json!({"path": place.at("*"), "query": "hit", "since": "3d", "from": "start", "maxMatches": 1})).await.ok();
        assert_eq!(reply.each("lines", "line"), json!([2, 1]));
        assert_eq!(
            (&reply.fields["files_skipped"], &reply.fields["files_undated"]),
            (&json!(1), &json!([place.at("undated")]))
        );
        place
            .client
            .call(
                "ssh_log_search",
                json!({"path": place.at("*"), "query": "a", "since": "2999-01-01"}),
            )
            .await
            .fails("future");
    }
}

#[tokio::test]
async fn containers_and_units_are_read_or_the_answer_says_why_not() {
    let (account, name) = (Account::with_sudo().await, unique());
    let place = Place::of(&account, json!({"approval": "never"})).await;
    let client = &place.client;
    lab::root(&format!(
        r#"for driver in json-file local none; do
             docker run --name {name}-$driver --network none --log-driver $driver busybox printf '%s\n' one 'two "<\n>"' >/dev/null
           done
           systemd-run --quiet --wait --unit {name} echo from-the-unit; journalctl --sync"#
    ))
    .await;
    let container = |driver: &str, sudo: bool| json!({"container": format!("{name}-{driver}"), "sudo": sudo, "query": "^two", "lines": 1});
    for (driver, source) in
        [("json-file", "docker json-file /var/lib/docker"), ("local", "docker logs")]
    {
        client
            .call_with_own("ssh_log_tail", container(driver, true))
            .await
            .ok()
            .says(source)
            .says("(1 line) ===\ntwo \"<\\n>\"\n");
        let found = client.call_with_own("ssh_log_search", container(driver, true)).await.ok();
        assert_eq!(
            (found.each("lines", "line"), found.each("lines", "text")),
            (json!([2]), json!(["two \"<\\n>\""]))
        );
        assert_has(found.fields["source"].as_str().unwrap(), source);
    }
    client
        .call_with_own("ssh_log_tail", container("none", true))
        .await
        .fails("log driver is none")
        .says("ssh_exec");
    client.call_with_own("ssh_log_search", container("absent", true)).await.fails("No such");
    client.call_with_own("ssh_log_tail", container("local", false)).await.fails("sudo: true");

    client
        .call("ssh_log_tail", json!({"unit": name, "sudo": true}))
        .await
        .ok()
        .says("from-the-unit");
    client.call("ssh_log_tail", json!({"unit": name})).await.fails("sudo: true");
    let found = client
        .call(
            "ssh_log_search",
            json!({"unit": name, "sudo": true, "query": ": from-the", "since": "1h"}),
        )
        .await;
    assert_eq!(found.fields["matches"], 1);
    let small = Place::small(lab::BUSYBOX, json!({})).await;
    small.client.call("ssh_log_tail", json!({"unit": "a"})).await.fails("no journal");
    small
        .client
        .call("ssh_log_tail", json!({"container": "a"}))
        .await
        .fails("neither docker nor podman");
}

#[tokio::test]
async fn since_keeps_a_stack_trace_and_finds_todays_log_among_many() {
    for place in Place::each().await {
        let log =
            "printf '%s\\n' '2001-01-01 ERROR' ' at old' \"$(date +%F) ERROR\" ' at new' >.pm2/z";
        let old = "for n in $(seq 55); do touch -d '9 days ago' .pm2/$n; done";
        place.prepare(&format!("mkdir .pm2; {log}; {old}")).await;
        for (path, recursive) in [(place.at(".pm2/*"), false), (place.directory.clone(), true)] {
            let search =
                json!({"path": path, "recursive": recursive, "query": " at ", "since": "1d"});
            let reply = place.client.call("ssh_log_search", search).await.ok();
            assert_eq!(reply.each("lines", "text"), json!([" at new"]));
        }
    }
}

#[tokio::test]
async fn a_unit_is_found_by_its_alias_and_an_unknown_one_is_not_called_quiet() {
    let rig = Rig::with(lab::key_profile("root", 22));
    let client = rig.client().await;
    client
        .call("ssh_log_search", json!({"unit": "sshd", "query": "Accepted"}))
        .await
        .ok()
        .says("publickey");
    client.call("ssh_log_tail", json!({"unit": unique()})).await.fails("no such unit");
}
