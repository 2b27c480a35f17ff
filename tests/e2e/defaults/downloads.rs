//! What a download may bring and replace unasked.

use ssh_mcp_tests::*;

async fn download(client: &Client, from: &str, to: &str) -> Pending {
    client.begin("ssh_download", json!({"remote_path": from, "local_path": to})).await
}

#[tokio::test]
async fn one_that_holds_a_secret_asks_once() {
    let account = Account::new().await;
    account
        .run(
            "mkdir app; echo PORT=80 >app/plain; echo DB_PASSWORD=Zq8w-Lm2x9Rt >app/settings
              tar cf app.tar app; { seq 300000; cat app/settings; } >long; cp app/settings .env",
        )
        .await;
    let rig = Rig::plain(account.profile(json!({})));
    let (client, window) = (rig.client().await, rig.window().await);
    download(&client, "app/plain", "plain").await.reply().await.ok();
    for (number, from) in ["app/settings", "app", "app.tar", "long"].into_iter().enumerate() {
        let call = download(&client, from, &format!("copy{number}")).await;
        window.shows("holds a password").await;
        window.deny(call).await.fails("denied");
    }
    let names = std::fs::read_dir(rig.path("work")).unwrap().count();
    assert_eq!(names, [".keep", "plain"].len());

    for (from, to) in [("app/settings", "notes"), (".env", ".env")] {
        let call = download(&client, from, to).await;
        window.shows("unmasked").await;
        window.approve(call).await.ok();
        assert_has(&rig.read(&format!("work/{to}")), "Zq8w-Lm2x9Rt");
    }
}

#[tokio::test]
async fn only_the_sessions_own_unchanged_download_is_overwritten_unasked() {
    let account = Account::new().await;
    account.run("echo theirs >report").await;
    let rig = Rig::plain(account.profile(json!({})));
    let (client, window) = (rig.client().await, rig.window().await);
    let is_asked = async |client: &Client, name: &str| {
        let call = download(client, "report", rig.path(name).to_str().unwrap()).await;
        window.shows("overwrites").await;
        window.deny(call).await.fails("denied");
    };
    // The rig's folder is in the temporary directory.
    rig.write("thesis", "mine");
    is_asked(&client, "thesis").await;

    let copy = rig.path("copy");
    for _ in 0..2 {
        download(&client, "report", copy.to_str().unwrap()).await.reply().await.ok();
    }
    is_asked(&rig.client().await, "copy").await;
    std::fs::write(&copy, "edited").unwrap();
    is_asked(&client, "copy").await;
    assert_eq!((rig.read("thesis"), rig.read("copy")), ("mine".into(), "edited".into()));
}

#[tokio::test]
async fn a_directory_with_a_mount_inside_is_not_replaced() {
    let account = Account::new().await;
    account.run("mkdir data; touch data/file").await;
    let rig = Rig::plain(account.profile(json!({})));
    rig.write("work/data/disk/.keep", "");
    // The mount ends with the namespace, and so with the daemon that the call starts in it.
    let script = r#"mount -t tmpfs -o size=64k none data/disk && exec "$0" call ssh_download "$1""#;
    let arguments = json!({"profile": "h", "remote_path": "data", "local_path": "data"});
    let mut call = tokio::process::Command::new("unshare");
    call.args(["--mount", "sh", "-c", script]).arg(program("ssh-mcp")).arg(arguments.to_string());
    call.env_clear().envs(rig.environment.clone()).current_dir(rig.path("work"));
    let said = String::from_utf8(call.output().await.unwrap().stdout).unwrap();
    assert_has(&said, "a filesystem is mounted at");
}

#[tokio::test]
async fn a_secret_is_found_in_other_forms_and_a_compressed_file_is_named() {
    let account = Account::new().await;
    account
        .run(
            r#"printf 'PATH=/bin\0DB_PASSWORD=Xk29fjQ7aaZ\0' >environ
              mkdir app; printf 'export DB_PASSWORD=Xk29fjQ7aaZ' >app/.env; tar cf app.tar app
              iconv -t UTF-16 app/.env >wide; tar czf app.tgz app; echo ok | gzip >ok.gz
              head -c 40 app.tgz >cut.tgz"#,
        )
        .await;
    let rig = Rig::plain(account.profile(json!({})));
    let (client, window) = (rig.client().await, rig.window().await);
    for from in ["environ", "app.tar", "wide", "app.tgz"] {
        let call = download(&client, from, from).await;
        window.shows("holds a password").await;
        window.deny(call).await.fails("denied");
    }
    download(&client, "cut.tgz", "cut.tgz").await.reply().await.ok().says("not searched");
    assert!(
        !download(&client, "ok.gz", "ok.gz").await.reply().await.ok().text.contains("searched")
    );
    for program in ["/usr/bin/ls", "/usr/bin/tar"] {
        download(&client, program, &unique()).await.reply().await.ok();
    }

    rig.write("work/existing", "mine");
    window.approve(download(&client, "environ", "existing").await).await.ok();
    assert_has(&rig.read("work/existing"), "Xk29fjQ7aaZ");
}

#[tokio::test]
async fn what_comes_back_is_not_said_to_vanish() {
    let account = Account::new().await;
    account.run("mkdir -p app/lib; touch app/a app/lib/b").await;
    let rig = Rig::plain(account.profile(json!({})));
    let (client, window) = (rig.client().await, rig.window().await);
    download(&client, "app", "app").await.reply().await.ok();
    rig.write("work/app/notes", "mine");
    let call = download(&client, "app", "app").await;
    window.shows("1 file, 4").await;
    window.deny(call).await.fails("denied");
}
