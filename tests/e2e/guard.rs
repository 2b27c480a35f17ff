//! What the gate learns from the host: where paths lead, what would be hit, and that reads only read.

use ssh_mcp_tests::*;

const CASES: &str = include_str!("../../daemon/classify/tests/cases.tsv");

async fn verdict(rig: &Rig, command: &str) -> String {
    let finding: Value = serde_json::from_str(
        &rig.run("sshmcpd", &["check", "--json", "--profile", "h", command]).await.1,
    )
    .unwrap();
    format!("{} {}", finding["class"].as_str().unwrap(), finding["decision"].as_str().unwrap())
}

#[tokio::test]
async fn deletes_and_overwrites_are_judged_by_where_they_land() {
    for profile in [Account::new().await.profile(json!({})), lab::key_profile("box", lab::BUSYBOX)]
    {
        let rig = Rig::with(merged(profile, json!({"approval": "destructive"})));
        let (client, own, tmp) = (rig.client().await, unique(), format!("/tmp/{}", unique()));
        let setup = format!(
            "mkdir -p {own}/data {tmp}/real {tmp}/closed/in; echo x >{own}/full; chmod 0 {tmp}/closed
             ln -s / {tmp}/root; ln -s ~/{own} {tmp}/out; ln -s ~ {tmp}/home; ln -s loop {tmp}/loop"
        );
        client.exec(&setup).await.ok();
        for (command, expected) in [
            (format!("rm -rf {tmp}/real"), "change run"),
            (format!("rm -rf {tmp}/absent/deeper"), "change run"),
            (format!("rm -rf {tmp}/root"), "change run"),
            (format!("rm -rf {tmp}/root/"), "final refuse"),
            (format!("rm -rf {tmp}/root/etc"), "final refuse"),
            (format!("rm -rf {tmp}/home/"), "final refuse"),
            (format!("rm -rf {tmp}/out/.."), "final refuse"),
            (format!("rm -rf {tmp}/out/data"), "destructive ask"),
            (format!("cd {tmp}/out && rm -rf data"), "destructive ask"),
            (format!("rm -rf {tmp}/closed/in"), "final refuse"),
            (format!("rm -rf {tmp}/loop/x"), "final refuse"),
            (format!("rm -rf {tmp}/root/ # CONFIRMED-DESTRUCTIVE"), "final ask"),
            (format!("echo x > {own}/new"), "change run"),
            (format!("echo x >> {own}/full"), "change run"),
            (format!("echo x > {own}/full"), "destructive ask"),
            (format!("echo x > {tmp}/out/full"), "destructive ask"),
        ] {
            assert_eq!(verdict(&rig, &command).await, expected, "{command}");
        }
    }
    let rig = Rig::with(lab::key_profile("box", lab::BARE_BUSYBOX));
    rig.client().await.exec("mkdir -p /tmp/tree").await.ok();
    assert_eq!(verdict(&rig, "rm -rf /tmp/tree/").await, "final refuse");
}

#[tokio::test]
async fn a_refusal_stops_the_whole_batch_and_the_marker_only_leads_to_the_person() {
    let account = Account::new().await;
    let rig = Rig::with(account.profile(json!({})));
    let (client, window) = (rig.client().await, rig.window().await);
    let reply = client
        .call("ssh_exec", json!({"command": ["touch early", "rm -rf ~", "true"]}))
        .await
        .fails("⛔ BLOCKED")
        .says("# CONFIRMED-DESTRUCTIVE");
    assert_eq!(
        (reply.each("commands", "blocked"), reply.each("commands", "not_run")),
        (json!([false, true, false]), json!([true, false, true]))
    );
    client
        .call("ssh_exec", json!({"command": ["rm -r data", "cp -r data copy"]}))
        .await
        .fails("⛔ BLOCKED");
    assert!(!account.has("early").await);

    let call = client
        .begin("ssh_exec", json!({"command": "rm -rf ~ # CONFIRMED-DESTRUCTIVE", "guard": false}))
        .await;
    window.shows("Would delete").await;
    window.shows("To approve, type h and Enter").await;
    assert!(account.has(".ssh").await);
    window.press("h\r");
    call.reply().await.ok();
    assert!(!account.has(".ssh").await);
}

#[tokio::test]
async fn a_script_that_this_session_wrote_is_judged_by_its_content() {
    let rig = Rig::with(Account::new().await.profile(json!({})));
    let client = rig.client().await;
    client.exec("cat > clean.sh <<'END'\nrm -rf /srv/app\nEND").await.ok();
    client.exec("sh clean.sh").await.fails("Approval pending");
}

#[tokio::test]
async fn previews_show_what_would_be_hit_and_evaluate_nothing() {
    let account = Account::with_free_sudo().await;
    let (name, sleep) = (&account.name, lab::long_sleep());
    account.run(&format!("mkdir -p real/sub; head -c 2097152 /dev/zero >real/a; touch real/sub/b real/c.log; ln -s real link; {sleep} &>/dev/null &")).await;
    lab::root(&format!("mkdir -m 700 /srv/{name}; touch /srv/{name}/x; docker run -d --network none --name {name} busybox sleep 300")).await;
    let rig = Rig::with(account.profile(json!({})));
    let (client, window) = (rig.client().await, rig.window().await);
    window.resize(50, 140);
    for (command, shown) in [
        ("rm -r link/".to_owned(), format!("→ {}/real  (3 files, 2.1M)", account.home)),
        ("rm real/*.log".into(), "real/c.log  (1 file, 0 B)".into()),
        (format!("pkill -f '{}[0-9]'", &sleep[..sleep.len() - 1]), sleep.clone()),
        (format!("kill $(pgrep -u {name} sleep)"), sleep.clone()),
        ("kill $(touch evaluated; echo 1)".into(), "cannot be known beforehand".into()),
        ("sudo systemctl stop nginx".into(), "Active: active (running)".into()),
    ] {
        let call = client.begin("ssh_exec", json!({"command": command})).await;
        window.shows(&shown).await;
        window.deny(call).await.fails("denied");
    }
    assert!(!account.has("evaluated").await);
    for (command, as_root) in [
        (format!("rm -r /srv/{name}"), "(1 file, ".to_owned()),
        (format!("docker rm -f {name}"), format!("/{name}  busybox  running")),
    ] {
        let call = client.begin("ssh_exec", json!({"command": command, "sudo": true})).await;
        window.shows("closed to the login").await;
        window.armed().await;
        window.press("p");
        window.shows(&as_root).await;
        window.approve(call).await.ok();
    }
}

#[tokio::test]
async fn no_read_case_changes_a_file() {
    let account = Account::new().await;
    // `top` makes its empty settings folder, and `sqlite3` an empty file for a missing one.
    account.run("mkdir -p .config/procps; git init -q .; touch app.db; echo text | tee file in.txt app.conf >notes.txt").await;
    let rig = Rig::with(account.profile(json!({"readOnly": true})));
    let client = rig.client().await;
    // With no other way to write, all that the account could change is a file of its own.
    let own_files = format!(
        "find /home /tmp /var/tmp /dev/shm /var/spool -xdev -user {} -printf '%p %s %m %C@\\n' 2>/dev/null | sort",
        account.name
    );
    let before = lab::attempt(&own_files).await.1;
    let reads: Vec<String> = CASES
        .lines()
        .filter_map(|line| line.strip_prefix("read\t"))
        .map(|command| command.replace('⏎', "\n"))
        .collect();
    assert!(reads.len() > 100 && before.contains("notes.txt"));
    for command in reads {
        let reply = client.call("ssh_exec", json!({"command": command, "timeout": 3000})).await;
        assert!(reply.first()["stdout"].is_string(), "{command} did not run: {}", reply.text);
    }
    assert_eq!(lab::attempt(&own_files).await.1, before);
}

#[tokio::test]
async fn check_judges_text_alone_with_no_daemon() {
    let rig = Rig::new(json!({}));
    let finding: Value =
        serde_json::from_str(&rig.run("sshmcpd", &["check", "--json", "sudo rm /srv/x"]).await.1)
            .unwrap();
    assert_eq!(
        json!([finding["class"], finding["privileged"], finding["reasons"][0].is_string()]),
        json!(["destructive", true, true])
    );
    assert_eq!(rig.run("sshmcpd", &["check", "ls", "-la"]).await, (0, "read\n".into()));
    assert_eq!(rig.status().await["running"], false);
}
