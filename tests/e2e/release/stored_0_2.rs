//! The files of release 0.2.0, on this machine and on the host.

use ssh_mcp_tests::*;

use super::{Upgraded, fixture, fixture_path, json_fixture, relocated};

const LISTING: &str = r"cd work; find . -mindepth 1 -printf '%P %m %u %l\n' | LC_ALL=C sort";

async fn upgraded() -> Upgraded {
    let old = Upgraded::after("0.2.0").await;
    let inside = lab::directory().join("root/home/fixture/files.tar.gz");
    std::fs::copy(fixture_path("0.2.0/host/files.tar.gz"), inside).unwrap();
    lab::root("tar -xpf /home/fixture/files.tar.gz -C / home").await;
    old
}

async fn exec(client: &Client, profile: &str, command: &str) -> Reply {
    client.call("ssh_exec", json!({"profile": profile, "command": command})).await
}

#[tokio::test]
async fn settings_answers_and_agreed_aliases_hold_as_they_were() {
    let old = upgraded().await;
    let client = old.rig.client().await;
    for command in ["acmectl sync north", "sudo touch /home/fixture/stamp", "sudo ss -ltn"] {
        exec(&client, "web", command).await.stdout();
    }
    assert_has(
        exec(&client, "open", "sudo cat work/of-root /etc/shadow || true").await.stdout(),
        "root:",
    );
    exec(&client, "open", "rm -rf /home/fixture/cache").await.ok();
    assert!(exec(&client, "unsaved", "rm work/edited").await.ok().fields["change_id"].is_null());
    exec(&client, "relaxed", "acme-unknown").await.ok();
    exec(&client, "careful", "id").await.ok();
    assert_eq!(old.rig.status().await["waiting"], json!([]));
    exec(&client, "careful", "acme-unknown").await.fails("Approval pending");
    exec(&client, "web", "acmectl sync south").await.fails("Approval pending");
}

/// The changes grow older every day, so this also undoes some that are past their time.
#[tokio::test]
async fn each_kind_of_saved_change_is_undone() {
    let old = upgraded().await;
    // Root's store is shared with other tests, whose saves would expire a change of this age.
    lab::root(
        "cd /home/fixture; tar -xpf files.tar.gz root; mkdir -p -m 700 /root/.ssh-mcp{,/changes}
         change=$(ls root/.ssh-mcp/changes); rm -rf /root/.ssh-mcp/changes/${change%%.*}.*
         mv root/.ssh-mcp/changes/$change /root/.ssh-mcp/changes/${change%%.*}.$(date +%s%3N).4",
    )
    .await;
    let profile = old.account.sudo_profile(json!({"approval": "never"}));
    old.rig.set_profiles(json!({"profiles": {"h": profile}}));
    let client = old.rig.client().await;
    let ids = json_fixture("0.2.0/host/changes.json");
    let undo =
        async |kind: &str| client.call("ssh_undo", json!({"id": ids[kind], "sudo": true})).await;
    undo("undone").await.fails("already been undone");
    for kind in
        ["as root", "uploaded", "edited", "created", "appended", "written", "moved", "deleted"]
    {
        undo(kind).await.ok().says("Undone");
    }
    let expected = [
        "acmectl 755 fixture",
        "appended 644 fixture",
        "edited 644 fixture",
        "moved 644 fixture",
        "of-root 600 root",
        "release 755 fixture",
        "release/assets 750 fixture",
        "release/assets/a b=c.png 644 fixture",
        "release/index.html 644 fixture",
        "release/latest 777 fixture index.html",
        "site 755 fixture",
        "site/index.html 644 fixture",
        "site/notes 644 fixture",
        "undone 644 fixture",
        "written 640 fixture",
    ];
    assert_eq!(Vec::from_iter(old.account.run(LISTING).await.lines().map(str::trim_end)), expected);
    let contents =
        lab::root("cd /home/fixture/work; cat appended edited moved of-root written site/*").await;
    assert_eq!(
        contents,
        "old appended\nold edited\nold moved\nold root\nold written\nold page\nonly on the host"
    );
}

#[tokio::test]
async fn the_audit_log_verifies_and_names_the_changes() {
    let rig = &Upgraded::after("0.2.0").await.rig;
    let entries = rig.audit().len();
    exec(&rig.client().await, "web", "id").await.ok();
    assert_has(
        &rig.run("sshmcpd", &["log", "--verify"]).await.1,
        &format!("Intact: {} entries", entries + 1),
    );
    let (_, changes) = rig.run("sshmcpd", &["log", "--changes"]).await;
    assert_has(&changes, "why Remove the old release");
    for id in json_fixture("0.2.0/host/changes.json").as_object().unwrap().values() {
        assert_has(&changes, id.as_str().unwrap());
    }
}

#[tokio::test]
async fn setup_takes_back_what_the_release_added() {
    let rig = &Upgraded::after("0.2.0").await.rig;
    for (name, path) in
        [("claude.json", ".claude.json"), ("settings.json", ".claude/settings.json")]
    {
        rig.write(
            &format!("home/{path}"),
            relocated(&fixture(&format!("0.2.0/client/{name}")), rig),
        );
    }
    let (code, said) = rig.run("sshmcpd", &["setup", "--undo"]).await;
    assert_eq!(code, 0, "{said}");
    let read = |path: &str| serde_json::from_str::<Value>(&rig.read(path)).unwrap();
    assert_eq!(
        read("home/.claude/settings.json"),
        json_fixture("0.2.0/client/settings-before.json")
    );
    assert_eq!(read("home/.claude.json"), json!({"mcpServers": {}}));
}

#[tokio::test]
async fn a_damaged_change_touches_nothing_and_an_old_version_is_restored_or_purged() {
    let old = upgraded().await;
    old.rig.set_profiles(
        json!({"profiles": {"h": old.account.profile(json!({"approval": "never"}))}}),
    );
    let (client, window) = (old.rig.client().await, old.rig.window().await);
    let ids = json_fixture("0.2.0/host/changes.json");
    let before = old.account.run(LISTING).await;
    for (kind, damage) in [
        ("moved", "rm 2"),
        ("deleted", ": >paths"),
        ("written", "echo x >paths"),
        ("appended", ": >about"),
    ] {
        let id = ids[kind].as_str().unwrap();
        old.account.run(&format!("cd .ssh-mcp/changes/{id}.*; {damage}")).await;
        client.call("ssh_undo", json!({"id": id})).await.fails("damaged");
        assert_eq!(old.account.run(LISTING).await, before, "{kind}");
    }

    client.call("ssh_undo", json!({})).await.says("1 old version of files");
    old.account.run("cp -a .ssh-mcp/versions spare").await;
    client.call("ssh_file_restore", json!({"path": "work/edited"})).await.ok();
    assert_eq!(
        old.account.run("cat work/edited; cp -a spare/. .ssh-mcp/versions").await,
        "old edited"
    );
    window.approve(client.begin("ssh_undo", json!({"purge": true})).await).await.ok();
    assert_eq!(old.account.run("find .ssh-mcp -type f").await, "");
}
