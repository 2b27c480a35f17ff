//! Logs that are compressed, undated, oddly encoded or damaged.

use ssh_mcp_tests::*;

async fn search(place: &Place, name: &str, query: &str, extra: Value) -> Reply {
    let arguments = merged(json!({"path": place.at(name), "query": query}), extra);
    place.client.call_with_own("ssh_log_search", arguments).await.ok()
}

async fn tail(place: &Place, name: &str, lines: u64) -> Reply {
    place.client.call("ssh_log_tail", json!({"path": place.at(name), "lines": lines})).await
}

/// A login whose `~/bin` comes first in its PATH.
async fn place_with_programs(script: &str) -> Place {
    let account = Account::new().await;
    account.run(&format!("mkdir bin; cd bin\n{script}\nchmod +x *")).await;
    Place::of(&account, json!({"approval": "never", "extraPath": ["~/bin"]})).await
}

#[track_caller]
fn assert_incomplete(reply: &Reply, field: &str, name: &str) {
    assert!(!reply.text.contains("No match"), "{}", reply.text);
    assert_eq!(reply.fields["complete"], false, "{}", reply.text);
    assert_has(&reply.fields[field].to_string(), name);
    assert_has(&reply.text, name);
}

#[tokio::test]
async fn packed_rotations_are_read_or_named() {
    let [debian, busybox] = Place::each().await;
    for place in [&debian, &busybox] {
        place.prepare("echo quiet >app.log; echo hit 1 | gzip >app.log.1.gz; echo hit 2 | xz >app.log.2.xz
            echo hit 3 | bzip2 >app.log.3.bz2; echo hit 4 | gzip >app.log.4; echo hit 5 | xz >app.log.5.gz; echo hit 6 | zstd >app.log.6.zst
            echo hit | gzip | gzip >twice.gz; echo hit >member; bsdtar -acf all.zip member
            seq 100000 | gzip | head -c 50000 >cut.gz").await;
        assert_eq!(tail(place, "app.log.2.xz", 1).await.text, "hit 2\n");
        assert_eq!(tail(place, "app.log.5.gz", 1).await.text, "hit 5\n");
        assert_eq!(tail(place, "app.log.4", 1).await.text, "hit 4\n");
        tail(place, "cut.gz", 1).await.says("may not be the last lines");
        for (name, field) in [
            ("twice.gz", "files_not_utf8"),
            ("all.zip", "files_unreadable"),
            ("cut.gz", "files_unreadable"),
        ] {
            assert_incomplete(&search(place, name, "absent", json!({})).await, field, name);
        }
    }
    let all = search(&debian, "app.log*", "hit", json!({})).await;
    assert_eq!(
        all.each("lines", "text"),
        json!(["hit 1", "hit 2", "hit 3", "hit 4", "hit 5", "hit 6"])
    );
    let none = search(&debian, "app.log*", "absent", json!({})).await.says("No match in 7 logs.");
    assert_eq!(none.fields["complete"], true);
    assert_eq!(search(&busybox, "app.log*", "hit", json!({})).await.fields["matches"], 5);
    let unread = search(&busybox, "app.log*", "hit 6", json!({})).await.says("no zstd");
    assert_incomplete(&unread, "files_unreadable", "app.log.6.zst");
}

#[tokio::test]
async fn other_encodings_match_or_are_named() {
    for place in Place::each().await {
        place.prepare(r"text() { seq 100; printf 'ERROR 错误 Ошибка\nlast\n'; }; text >utf8
            for code in UTF-16 UTF-16LE UTF-16BE GBK; do text | iconv -f UTF-8 -t $code >$code; done; gzip -k GBK").await;
        for name in ["UTF-16", "UTF-16LE", "UTF-16BE", "GBK", "GBK.gz"] {
            let found = search(&place, name, "^error", json!({})).await;
            assert_eq!(found.each("lines", "line"), json!([101]), "{name}");
            assert_incomplete(
                &search(&place, name, "错误", json!({})).await,
                "files_not_utf8",
                name,
            );
            let last = tail(&place, name, 2).await.says("encoding").says("\nERROR ");
            assert!(last.text.ends_with("\nlast\n") && !last.text.contains('\0'), "{}", last.text);
        }
        assert_eq!(search(&place, "utf8", "错误 ошибка", json!({})).await.fields["matches"], 1);
        search(&place, "utf8", "警告", json!({})).await.says("No match in 1 log.");
    }
}

#[tokio::test]
async fn a_file_that_stops_being_text_is_never_said_to_have_no_match() {
    for place in Place::each().await {
        place
            .prepare(
                r"{ seq 100000; seq -f 'hit %g' 1000 | gzip; } >mixed; gzip -k mixed
            printf 'a\303b\251\n' >split; : >empty
            truncate -s 1M text; printf 'é 日本 💥\r\n\033[1mend' >>text",
            )
            .await;
        for name in ["mixed", "mixed.gz", "split"] {
            assert_incomplete(
                &search(&place, name, "hit 999", json!({})).await,
                "files_not_utf8",
                name,
            );
        }
        let counted = search(&place, "mixed", "^7", json!({"count": true})).await.says("At least");
        assert_incomplete(&counted, "files_not_utf8", "mixed");
        for name in ["text", "empty"] {
            search(&place, name, "hit", json!({})).await.says("No match in 1 log.");
        }
    }
}

#[tokio::test]
async fn since_filters_each_line_by_its_own_stamp() {
    let formats = [
        "%FT%TZ",
        "%F %T,123",
        "[%F %T]",
        "%Y/%m/%d %T",
        "%b %e %T",
        "<13>%b %e %T",
        "%d-%b-%Y %T.123",
        "[%d-%b-%Y %T UTC]",
        "[%a %b %d %T.123456 %Y]",
        "%a, %d %b %Y %T GMT",
        "%F %I:%M:%S %p",
        "%s",
        "%s123",
        "[%s.5]",
        "10.0.0.1 - - [%d/%b/%Y:%T %z]",
        "site:443 ::1 - bob [%d/%b/%Y:%T %z]",
        r#"{"level":"warn","ts":%s.25,"#,
        r#"{"@timestamp": "%FT%T%:z","#,
        r#"time="%FT%TZ""#,
        "type=AVC msg=audit(%s.123:4):",
        "\x1b[32m%F %T\x1b[0m",
        "812:M %d %b %Y %T.123 #",
        r#"{"t":{"$date":"%FT%T.123%:z"},"#,
        "E, [%FT%T.123456 #12]",
        "E%m%d %T.123456",
        "%y%m%d %k:%M:%S",
        "%F %k:%M:%S 0 [Note]",
        "%Y.%m.%d %T.123456",
        "%b %d, %Y %l:%M:%S %p",
        "# Time: %FT%T.123456Z",
        "[ERROR] %F %T",
        "WARN  [main] %F %T,123",
        "10.0.0.1:4312 [%d/%b/%Y:%T.123]",
    ];
    let mut script = String::from(
        "both() { date -d '10 minutes ago' \"+$1 hit old $(date +%FT%T)\"; date \"+$1 hit new 2001-01-01 10:00:00\"; }\n",
    );
    for (number, format) in formats.iter().enumerate() {
        script += &format!("both '{format}' >{number}.log\n");
    }
    script += "TZ=XXX+8 both '%FT%T%:z' >west.log; TZ=XXX-5:30 both '::1 - - [%d/%b/%Y:%T %z]' >east.log; both '%F %T' | xz >packed.log\n";
    // The formats above pad an hour only at some times of the day.
    script += "{ echo 'Jan 02, 2020  5:43:30 AM hit old'; date '+%FT%TZ hit new'; } >padded.log";
    for place in Place::each().await {
        place.prepare(&script).await;
        let reply = search(&place, "*.log", "hit", json!({"since": "5m"})).await;
        let logs = formats.len() + 4;
        assert_eq!(reply.each("lines", "line"), json!(vec![2; logs]), "{}", reply.text);
        assert_eq!(
            (&reply.fields["files_undated"], &reply.fields["matches_too_old"]),
            (&json!([]), &json!(logs))
        );
    }
}

#[tokio::test]
async fn a_line_of_unknown_age_is_kept_and_its_file_is_named() {
    for place in Place::each().await {
        place.prepare(r#"printf '%s\n' '2001-01-01 10:00:00 started' '26.12. hit, expired 2001-01-01' ' hit below it' >foreign
            echo '{"order":{"time":"2001-01-01T10:00:00Z"},"hit":1}' >nested; echo '1234567890 hit' >id
            TZ=XXX+8 date '+%F %T hit' >elsewhere
            TZ=EST+5 date '+%F %T %Z hit' | gzip >named; TZ=XXX-5 date -d '3 hours ago' '+%F %T hit' >ahead
            { for n in $(seq 50); do printf '2001-01-01 hit\nbetween\n'; done; date '+before%n%FT%TZ hit%nafter'; } >crowded"#).await;
        for (name, lines) in [
            ("foreign", json!([2, 3])),
            ("nested", json!([1])),
            ("id", json!([1])),
            ("named", json!([1])),
            ("ahead", json!([1])),
        ] {
            let reply = search(&place, name, "hit", json!({"since": "1h"}))
                .await
                .says("not filtered by time");
            assert_eq!(
                (reply.each("lines", "line"), &reply.fields["files_undated"]),
                (lines, &json!([place.at(name)]))
            );
        }
        let elsewhere = search(&place, "elsewhere", "hit", json!({"since": "1h"}))
            .await
            .says(&format!("{} has stamps with no zone", place.at("elsewhere")))
            .says("left out 1 matching line");
        assert!(!elsewhere.text.contains("No match"), "{}", elsewhere.text);
        assert_eq!(elsewhere.fields["matches_too_old"], 1);
        let first = json!({"since": "1h", "from": "start", "maxMatches": 1, "context": 1});
        assert_eq!(
            search(&place, "crowded", "hit", first).await.each("lines", "line"),
            json!([101, 102, 103])
        );
    }
}

#[tokio::test]
async fn holes_and_huge_lines_do_not_hide_the_newest_lines() {
    for place in Place::each().await {
        place.prepare(r"truncate -s 20M hole; printf 'hit 1\nhit 2\n' | tee padded >>hole; truncate -s 20M padded
            { echo hit 1; printf 'hit start'; head -c 40M /dev/zero | tr '\0' x; printf 'end\nhit 3\n'; } >huge").await;
        for name in ["hole", "padded"] {
            let last = tail(&place, name, 2).await.ok().says("NUL bytes were left out");
            assert!(last.text.ends_with("]\nhit 1\nhit 2\n") && last.text.len() < 200, "{name}");
            assert_eq!(
                search(&place, name, "^hit", json!({})).await.each("lines", "text"),
                json!(["hit 1", "hit 2"])
            );
        }
        let last = tail(&place, "huge", 100)
            .await
            .says("lost their middle")
            .says("hit 1\nhit startx")
            .says("xend\nhit 3\n");
        assert!(last.text.len() < 17_000);
        let found =
            search(&place, "huge", "hit", json!({"since": "1h"})).await.says("xend\n3:hit 3");
        assert_eq!(
            (found.each("lines", "line"), &found.fields["files_cut"]),
            (json!([1, 2, 3]), &json!([place.at("huge")]))
        );
    }
}

#[tokio::test]
async fn limits_drop_the_oldest_first() {
    for place in Place::each().await {
        place.prepare(r#"mkdir many; for n in $(seq 10 69); do echo "hit $n" >many/$n; touch -d "$((70 - n)) hours ago" many/$n; done
            seq -f 'hit %01900g' 3000 >big.2; cp big.2 big.1; touch -d yesterday big.1; echo hit >small"#).await;
        let found = search(&place, "many/*", "hit", json!({})).await;
        assert_eq!(
            found.each("lines", "text"),
            json!((20..70).map(|n| format!("hit {n}")).collect::<Vec<_>>())
        );
        assert_incomplete(
            &search(&place, "many/*", "hit 19", json!({})).await,
            "files_over_limit",
            "many/19",
        );
        tail(&place, "many/*", 1).await.says("hit 69").says("10 more were not").says("many/10");

        let paths = json!([place.at("big.*"), place.at("small")]);
        let arguments =
            json!({"path": paths, "query": "hit", "maxMatches": 100_000, "lines": 100_000});
        let found = place.client.call_with_own("ssh_log_search", arguments.clone()).await;
        let numbers: Vec<u64> = serde_json::from_value(found.each("lines", "line")).unwrap();
        assert!(numbers[0] > 1 && numbers.ends_with(&[2_999, 3_000, 1]));
        assert_eq!(
            [
                &found.fields["truncated"],
                &found.fields["files_cut"],
                &found.fields["files_over_limit"]
            ],
            [&json!(true), &json!([place.at("big.2")]), &json!([place.at("big.1")])]
        );
        let last = place.client.call_with_own("ssh_log_tail", arguments).await.text;
        for part in ["older ones were left out.]\nhit 0", "03000\n", "small (1 line)", "big.1"] {
            assert!(last.contains(part), "{part}");
        }
    }
}

#[tokio::test]
async fn a_walk_reads_hidden_files_and_names_what_it_passes_by() {
    for place in Place::each().await {
        place.prepare(r#"mkdir -p t/sub away; echo hit | tee t/.hidden t/sub/"$odd" >away/a; echo quiet >t/plain
            ln -s ../away t/door; ln -s nowhere t/dangling; mkfifo t/pipe"#).await;
        let tree = search(&place, "t", "hit", json!({"recursive": true, "namesOnly": true})).await;
        assert_eq!(
            tree.fields["files"],
            json!([place.at("t/.hidden"), place.at(&format!("t/sub/{AWKWARD}"))])
        );
        for name in ["t/door", "t/dangling", "t/pipe"] {
            assert_incomplete(&tree, "files_unreadable", name);
        }
        assert_incomplete(
            &search(&place, "t/*", "hit", json!({})).await,
            "files_unreadable",
            "t/sub",
        );
    }
}

#[tokio::test]
async fn a_search_that_times_out_still_reads_the_newest_lines() {
    // This grep never gets through a log that starts with the line "1".
    let place = place_with_programs(
        r#"cat >grep <<'END'
#!/bin/sh
case " $* " in *' -n '*) read -r first; [ "$first" != 1 ] || exec sleep 600 ;; esac
exec /bin/grep "$@"
END"#,
    )
    .await;
    place.prepare("{ seq 30000; echo hit; } >slow").await;
    let reply = search(&place, "slow", "hit", json!({"timeout": 2000}))
        .await
        .says("timed out")
        .says("given as 0");
    assert_eq!(
        (reply.each("lines", "text"), reply.each("lines", "line")),
        (json!(["hit"]), json!([0]))
    );
    assert_incomplete(&reply, "files_unreadable", "slow");
}

#[tokio::test]
async fn long_and_binary_lines_of_containers_and_units_are_read() {
    let (account, name) = (Account::with_sudo().await, unique());
    let place = Place::of(&account, json!({"approval": "never"})).await;
    lab::root(&format!(
        r#"for driver in json-file local; do
             docker run --name {name}-$driver --network none --log-driver $driver busybox sh -c \
               'printf "first \264\355\n%016381dneedle%0100000d\nlast\n" 0 0' >/dev/null
           done
           systemd-run --quiet --wait --unit {name} printf 'needle \264\355\n'; journalctl --sync"#
    ))
    .await;
    for driver in ["json-file", "local"] {
        let arguments = |query: &str| json!({"container": format!("{name}-{driver}"), "sudo": true, "query": query, "lines": 3});
        place
            .client
            .call_with_own("ssh_log_tail", arguments(""))
            .await
            .says("\nfirst ")
            .says("last\n");
        let found = place.client.call_with_own("ssh_log_search", arguments("needle")).await;
        assert_eq!(found.each("lines", "line"), json!([2]), "{driver}");
        assert_incomplete(
            &place.client.call_with_own("ssh_log_search", arguments("错")).await,
            "files_not_utf8",
            "",
        );
    }
    let found = place
        .client
        .call("ssh_log_search", json!({"unit": name, "sudo": true, "query": ": needle"}))
        .await;
    assert_eq!(found.fields["matches"], 1);
    assert_incomplete(&found, "files_not_utf8", &name);
}

#[tokio::test]
async fn the_log_of_a_user_unit_is_found() {
    let (account, name) = (Account::with_sudo().await, unique());
    let place = Place::of(&account, json!({"approval": "never"})).await;
    place
        .client
        .exec(&format!(
            "systemd-run --user --quiet --unit {name} sh -c 'echo from-the-user; exec sleep 600'"
        ))
        .await
        .ok();
    for sudo in [true, false] {
        until("the unit's line is read", async || {
            let reply =
                place.client.call("ssh_log_tail", json!({"unit": name, "sudo": sudo})).await;
            reply.text.contains("user unit") && reply.text.contains(": from-the-user")
        })
        .await;
    }
    place.client.exec(&format!("systemctl --user stop {name}")).await;
}

#[tokio::test]
async fn a_careful_tail_keeps_empty_and_unfinished_lines() {
    for place in Place::each().await {
        place
            .prepare(r"printf '\na\n\n\nb' | gzip >a.gz; printf '%010000d\n\nb\n\n' 0 | gzip >b.gz")
            .await;
        assert_eq!(tail(&place, "a.gz", 9).await.text, "\na\n\n\nb\n");
        assert!(tail(&place, "b.gz", 9).await.text.ends_with("0\n\nb\n\n"));
    }
}
