//! A request, a preview and an answer claim no more than the call does.

use ssh_mcp_tests::*;

#[tokio::test]
async fn only_a_write_that_loses_something_is_called_destructive() {
    let account = Account::new().await;
    account
        .run("mkdir new old; echo A=1 >old/.env; echo data >old/app.db; ln -s old/.env link")
        .await;
    let rig = Rig::with(account.profile(json!({})));
    for (command, class) in [
        ("echo >/dev/tcp/127.0.0.1/22", "change"),
        (": >/dev/udp/127.0.0.1/53", "change"),
        ("echo A=1 >new/.env", "change"),
        ("cp old/.env new/.env", "change"),
        (": >new/app.log", "change"),
        ("ln -sf old/app.db link", "change"),
        ("echo A=2 >old/.env", "destructive"),
        ("echo A=2 >link", "destructive"),
        (": >old/app.db", "destructive"),
        ("ln -sf link old/app.db", "destructive"),
        ("echo A=2 >/root/.env", "destructive"),
        ("mv old/app.db new/app.db; echo x >new/app.db", "destructive"),
    ] {
        let (_, text) = rig.run("sshmcpd", &["check", "--profile", "h", command]).await;
        assert!(text.starts_with(class), "{command}: {text}");
    }
}

#[tokio::test]
async fn the_preview_of_a_repointed_link_names_only_the_link() {
    let account = Account::new().await;
    account.run("mkdir -p releases/{0,1}; seq 9 >releases/0/app; ln -s releases/0 current; ln -s releases/1 next").await;
    let rig = Rig::with(account.profile(json!({"approval": "changes"})));
    let window = rig.window().await;
    window.resize(30, 160);
    let client = rig.client().await;
    for command in ["ln -sfn releases/1 current", "mv -T next current"] {
        let call = client.begin("ssh_exec", json!({"command": command})).await;
        window.shows(command).await;
        window.shows("the link alone").await;
        assert!(!window.screen().contains("1 file"), "{}", window.screen());
        window.deny(call).await;
    }
}

#[tokio::test]
async fn status_and_the_window_warn_of_an_audit_log_that_cannot_be_written() {
    let rig = Rig::with(Account::new().await.profile(json!({})));
    let window = rig.window().await;
    window.resize(24, 160);
    let client = rig.client().await;
    let log = rig.path("ssh-mcp/audit.jsonl");
    std::os::unix::fs::symlink("/dev/full", &log).unwrap();
    client.exec("true").await.ok();
    window.shows("the audit log cannot be written, and lacks 1 line: No space left").await;
    assert_has(
        &rig.run("ssh-mcp", &["status"]).await.1,
        "Warning: the audit log cannot be written",
    );

    std::fs::remove_file(log).unwrap();
    client.exec("true").await.ok();
    assert_has(
        rig.status().await["warnings"][0].as_str().unwrap(),
        "works again, but lacks 1 line",
    );
}
