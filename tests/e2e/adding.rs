//! `sshmcpd add`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use ssh_mcp_tests::*;

async fn add(rig: &Rig, arguments: &[&str]) -> (i32, String) {
    rig.run("sshmcpd", &[&["add"], arguments].concat()).await
}

fn drafts(rig: &Rig) -> usize {
    let names = fs::read_dir(rig.path("ssh-mcp")).unwrap().map(|entry| entry.unwrap().file_name());
    names.filter(|name| name.to_string_lossy().starts_with('.')).count()
}

#[tokio::test]
async fn a_first_host_is_tested_saved_and_usable_at_once() {
    let (account, rig) = (Account::new().await, Rig::new(json!({})));
    fs::remove_dir_all(rig.path("ssh-mcp")).unwrap();
    let destination = format!("{}@127.0.0.1:{}", account.name, lab::TWO_SESSIONS);
    let key = lab::key().display().to_string();
    let (code, text) = add(&rig, &["h", &destination, "-i", &key, "--read-only"]).await;
    assert!(code == 0 && text.contains("ready") && text.contains("Added h"), "{text}");
    let profile =
        merged(lab::key_profile(&account.name, lab::TWO_SESSIONS), json!({"readOnly": true}));
    let saved: Value = serde_json::from_str(&rig.read("ssh-mcp/profiles.json")).unwrap();
    assert_eq!(saved, json!({"profiles": {"h": profile}}));
    assert_eq!(rig.client().await.exec("id -un").await.stdout().trim(), account.name);
    assert_eq!(drafts(&rig), 0);
    assert!(!rig.status().await.to_string().contains(".sshmcpd-"));
}

#[tokio::test]
async fn the_file_keeps_its_comments_endings_mode_and_link() {
    let (account, rig) = (Account::new().await, Rig::new(json!({})));
    let kept = "\u{feff}{\r\n\t// Mine.\r\n\t\"secretsFile\": \"secrets.json\",\r\n\t\"profiles\": {\r\n\t\t\"old\": {\"host\": \"a\", \"username\": \"b\"}, /* why */\r\n";
    let real = rig.write("dotfiles/profiles.json", format!("{kept}\t}},\r\n}}\r\n"));
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    fs::remove_file(rig.paths().profiles()).unwrap();
    symlink(&real, rig.paths().profiles()).unwrap();
    rig.write("ssh-mcp/secrets.json", json!({"h": {"password": account.password}}).to_string());
    rig.set_ssh_config(&format!("Host shop\n  HostName 127.0.0.1\n  User {}", account.name));

    let (code, text) = add(&rig, &["h", "shop"]).await;
    assert_eq!(code, 0, "{text}");
    let saved = rig.read("dotfiles/profiles.json");
    assert!(saved.starts_with(kept) && !saved.replace("\r\n", "").contains('\n'), "{saved:?}");
    assert_eq!(fs::metadata(real).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(rig.client().await.exec("id -un").await.stdout().trim(), account.name);
}

#[tokio::test]
async fn a_password_is_typed_in_the_window_and_not_saved() {
    let (account, rig) = (Account::new().await, Rig::new(json!({})));
    let (window, destination) = (rig.window().await, format!("{}@127.0.0.1", account.name));
    let arguments = ["h", &destination];
    let ((code, text), ()) =
        tokio::join!(add(&rig, &arguments), window.answer_prompt("password", &account.password));
    assert_eq!(code, 0, "{text}");
    assert!(!rig.read("ssh-mcp/profiles.json").contains(&account.password));
}

#[tokio::test]
async fn what_fails_changes_nothing_and_says_why() {
    let rig = Rig::with(lab::key_profile("nobody", 22));
    let before = rig.read("ssh-mcp/profiles.json");
    for (arguments, reason) in [
        (&["new", "me@127.0.0.1:9"][..], "no-route"),
        (&["new", "nobody@127.0.0.1"], "rejected"),
        (&["h", "me@127.0.0.1"], "already has a profile \"h\""),
        (&["new", "me@127.0.0.1:x"], "not of the form"),
        (&["@new", "me@127.0.0.1"], "marks a tag"),
        (&["new", "me@127.0.0.1", "--key", "absent"], "no key file"),
    ] {
        let (code, text) = add(&rig, arguments).await;
        assert!(code != 0 && text.contains(reason), "{arguments:?}: {text}");
        assert_eq!((rig.read("ssh-mcp/profiles.json"), drafts(&rig)), (before.clone(), 0));
    }
    for (content, reason) in [
        (&b"{\"profiles\": {"[..], "not valid JSON"),
        (b"{\"profiles\": []}", "must be an object"),
        (b"{\"caf\xe9\": 1}", "not UTF-8"),
    ] {
        let file = rig.write("ssh-mcp/profiles.json", content);
        assert_has(&add(&rig, &["new", "me@127.0.0.1", "--no-test"]).await.1, reason);
        assert_eq!(fs::read(file).unwrap(), content);
    }
}

#[tokio::test]
async fn hosts_added_at_the_same_time_are_all_kept() {
    let rig = Rig::new(json!({}));
    let adding = |number| {
        let name = format!("h\"{number}");
        rig.command("sshmcpd").args(["add", &name, "me@127.0.0.1", "--no-test"]).spawn().unwrap()
    };
    for mut process in (0..8).map(adding).collect::<Vec<_>>() {
        assert!(process.wait().unwrap().success());
    }
    let saved: Value = serde_json::from_str(&rig.read("ssh-mcp/profiles.json")).unwrap();
    assert_eq!(saved["profiles"].as_object().unwrap().len(), 8);
}
