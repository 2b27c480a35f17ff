//! `approval: "risky"`, the narrow grant, and exact rules.

use ssh_mcp_tests::*;

use super::{command_asks, write};

#[tokio::test]
async fn risky_changes_wait_only_where_the_profile_says_so() {
    let account = Account::new().await;
    for (approval, expected) in [("risky", true), ("destructive", false)] {
        let rig = Rig::with(account.profile(json!({"approval": approval})));
        for command in ["systemctl --user restart shop", "acmectl sync", "chmod -R go-w .ssh"] {
            assert_eq!(command_asks(&rig, command).await, expected, "{command}");
        }
        for command in ["mkdir -p a && touch a/b", "make --version", "git init -q a"] {
            assert!(!command_asks(&rig, command).await, "{command}");
        }
    }
}

#[tokio::test]
async fn a_script_is_judged_by_what_it_holds_now_under_risky_alone() {
    let account = Account::new().await;
    account.run("echo 'echo mild' >deploy.sh; echo 'sh inner' >outer; chmod +x *").await;
    let rig = Rig::with(account.profile(json!({"approval": "risky"})));
    assert_eq!(rig.client().await.exec("./deploy.sh").await.stdout(), "mild\n");
    account.run("touch precious; echo 'rm precious' >inner").await;
    assert!(command_asks(&rig, "./outer").await && account.has("precious").await);
    assert!(command_asks(&rig, "cp inner deploy.sh.new; sh deploy.sh.new").await);

    let (client, window) = (rig.client().await, rig.window().await);
    let call = client.begin("ssh_exec", json!({"command": "./outer"})).await;
    window.resize(50, 100);
    window.shows("inner, as it is on the host now").await;
    window.deny(call).await.fails("denied");

    let looser = Rig::with(account.profile(json!({"approval": "destructive"})));
    assert!(!command_asks(&looser, "./outer").await && !account.has("precious").await);
}

#[tokio::test]
async fn a_script_in_another_language_is_judged_by_what_it_holds() {
    let account = Account::new().await;
    let files = r#"sqlite3 shop.db 'CREATE TABLE orders (id, note)'
        printf '#!/usr/bin/env python3\nimport sqlite3\n' >fix_orders.py; chmod +x fix_orders.py
        echo 'sqlite3.connect("shop.db").execute("ALTER TABLE orders DROP COLUMN note")' >>fix_orders.py
        printf '# Never delete or kill anything.\nprint("update the system")\n' >report.py
        echo 'unlink "shop.db";' >tidy.pl
        echo 'SELECT count(*) FROM orders;' >count.sql; echo 'DROP TABLE orders;' >002.sql"#;
    account.run(files).await;
    let rig = Rig::with(account.profile(json!({})));
    for (command, expected) in [
        ("python3 report.py", false),
        ("sqlite3 shop.db <count.sql", false),
        ("python3 fix_orders.py", true),
        ("./fix_orders.py", true),
        ("python3 <fix_orders.py", true),
        ("perl tidy.pl", true),
        ("sqlite3 shop.db <002.sql", true),
        ("sqlite3 shop.db <count.sql; tac 002.sql >>count.sql; sqlite3 shop.db <count.sql", true),
    ] {
        assert_eq!(command_asks(&rig, command).await, expected, "{command}");
    }

    let (client, window) = (rig.client().await, rig.window().await);
    assert_eq!(
        client.exec("sqlite3 shop.db 'SELECT count(note) FROM orders'").await.stdout(),
        "0\n"
    );
    let call = client.begin("ssh_exec", json!({"command": "python3 fix_orders.py"})).await;
    window.resize(50, 100);
    window.shows("fix_orders.py, as it is on the host now").await;
    window.shows("drops a column").await;
    window.deny(call).await.fails("denied");
}

#[tokio::test]
async fn check_says_what_is_risky_and_takes_lines() {
    let rig = Rig::new(json!({"profiles": {}}));
    let text = "ls\r\nsystemctl restart shop\r\nmake\r\n";
    let (_, printed) = rig.run("sshmcpd", &["check", "--json", "--lines", text]).await;
    let findings: Vec<Value> =
        printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(
        findings.iter().map(|finding| &finding["risky"]).collect::<Vec<_>>(),
        [false, true, false]
    );
    let (_, printed) = rig.run("sshmcpd", &["check", "--lines", text]).await;
    assert_eq!(
        printed.lines().nth(1),
        Some("change, risky: restarts shop\tsystemctl restart shop")
    );
}

#[tokio::test]
async fn g_on_a_root_change_grants_that_call_and_capital_g_the_rest() {
    let account = Account::with_free_sudo().await;
    let rig = Rig::with(account.profile(json!({})));
    let (client, window) = (rig.client().await, rig.window().await);
    let touch = json!({"command": "touch a", "sudo": true});
    let call = client.begin("ssh_exec", touch.clone()).await;
    window.shows("grants this exact call").await;
    window.decide("g").await;
    call.reply().await.ok();
    client.call("ssh_exec", touch).await.ok();

    let call = client.begin("ssh_file_write", merged(write("b", "x"), json!({"sudo": true}))).await;
    window.shows("grants every read and change, also as root").await;
    window.decide("G").await;
    call.reply().await.ok();
    client.sudo("touch c").await.ok();
}

#[tokio::test]
async fn an_exact_rule_admits_no_second_path_and_doctor_points_out_a_prefix() {
    let account = Account::new().await;
    let rules = json!({"allow": [{"exact": "rm -rf ./cache"}, "rm -rf ./spool"]});
    let rig = Rig::with(account.profile(json!({"rules": rules, "approval": "destructive"})));
    assert!(!command_asks(&rig, "rm -rf ./cache").await);
    assert!(command_asks(&rig, "rm -rf ./cache ./data").await);
    let (_, report) = rig.run("sshmcpd", &["doctor"]).await;
    assert_has(&report, "`rm -rf ./spool` also allows further paths");
    assert_has(&report, r#""approval": "risky""#);

    for (settings, fault) in [
        (json!({"rules": {"allow": [{"exact": "cd a && rm -r b"}]}}), "one plain command"),
        (json!({"rootRead": "all"}), "the nearest is `rootReads`"),
    ] {
        Rig::with(account.profile(settings)).client().await.exec("id").await.fails(fault);
    }
}

#[tokio::test]
async fn a_new_alias_is_risky_unless_the_person_chooses_otherwise() {
    let account = Account::new().await;
    for (key, expected) in [("y", true), ("d", false)] {
        let rig = Rig::new(json!({"profiles": {}}));
        let (user, identity) = (&account.name, lab::key());
        rig.set_ssh_config(&format!(
            "Host h\nHostName 127.0.0.1\nUser {user}\nIdentityFile {}\nStrictHostKeyChecking no",
            identity.display()
        ));
        let (client, window) = (rig.client().await, rig.window().await);
        let call = client.begin("ssh_exec", json!({"command": "id"})).await;
        window.decide(key).await;
        call.reply().await.ok();
        rig.run("sshmcpd", &["stop"]).await;
        assert_eq!(command_asks(&rig, "acmectl sync").await, expected);
    }
}

#[tokio::test]
async fn installed_and_pulled_scripts_and_widening_writes_are_held() {
    let account = Account::new().await;
    let installed = format!("/usr/local/bin/{}.sh", unique());
    lab::root(&format!("echo 'rm -r /srv/data' >{installed}; chmod 755 {installed}")).await;
    account.run("echo true >deploy.sh; chmod +x deploy.sh").await;
    let rig = Rig::with(account.profile(json!({"approval": "risky"})));
    assert!(!command_asks(&rig, "./deploy.sh").await);
    for command in [&installed, "nightly.sh", "git pull && ./deploy.sh"] {
        assert!(command_asks(&rig, command).await, "{command}");
    }
    for (mode, is_held) in [("644", false), ("777", true)] {
        let write = json!({"files": {"path": "f", "content": "", "mode": mode}});
        assert_eq!(super::would_ask(&rig, "ssh_file_write", write).await, is_held);
    }
}
