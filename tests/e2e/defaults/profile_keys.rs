//! Profiles and secrets files as people write them.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};

use ssh_mcp_tests::*;

const PROFILES: &str = "ssh-mcp/profiles.json";

async fn begin_id(client: &Client) -> Pending {
    client.begin("ssh_exec", json!({"command": "id -un"})).await
}

async fn listing(client: &Client) -> Reply {
    client.tool("ssh_monitor", json!({"action": "list"})).await
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[tokio::test]
async fn keys_match_in_any_spelling_at_every_level() {
    let (account, rig) = (Account::new().await, Rig::plain(json!({})));
    let profile = json!({
        "Host": "127.0.0.1", "user_name": account.name, "Port": lab::TWO_SESSIONS, "read-only": true,
        "path_security": {"Denied_Paths": ["/etc"], "comment": "why"}, "x-rack": 4, "description": "",
    });
    let file =
        json!({"$schema": "", "default": "h", "secrets_file": "s", "Profiles": {"h": profile}});
    rig.write(PROFILES, utf16(&file.to_string()));
    let secrets = json!({"comment": "mine", "h": {"Password": account.password}});
    rig.write("ssh-mcp/s", utf16(&secrets.to_string()));
    let client = rig.client().await;
    client.exec("echo $SSH_CONNECTION").await.ok().says(" 2202\n");
    client.exec("touch x").await.fails("may only read");
    client.call("ssh_file_read", json!({"path": "/etc/hostname"})).await.fails("off limits");

    assert_eq!(rig.run("sshmcpd", &["add", "more", "me@there", "--no-test"]).await.0, 0);
    listing(&client).await.ok().says("more (me@there)").says("h (");
}

#[tokio::test]
async fn an_unknown_key_holds_the_call_until_the_person_has_agreed_once() {
    let account = Account::new().await;
    let profile = account.profile(json!({"mode": "readonly", "allowedPaths": ["/srv"]}));
    let rig = Rig::plain(profile.clone());
    let client = rig.client().await;
    client.exec("touch x").await.fails("Approval pending").says("`profiles.h.mode=readonly`");
    assert_eq!(account.journal_count("Accepted").await, 0);
    let report = rig.run("sshmcpd", &["doctor"]).await.1;
    assert_has(&report, "the nearest is `readOnly`");
    assert_has(&report, "belongs inside a profile's `pathSecurity`");

    let window = rig.window().await;
    window.shows("Ignore 2 unknown keys?").await;
    window.deny(begin_id(&client).await).await.fails("denied");
    window.approve(begin_id(&client).await).await.ok().says(&account.name);
    drop(window);
    rig.run("sshmcpd", &["stop"]).await;
    let client = rig.client().await;
    client.exec("id -un").await.ok();

    rig.set_profiles(json!({"profiles": {"h": merged(profile, json!({"rules": {"denied": []}}))}}));
    let held = client.exec("id -un").await.fails("rules.denied");
    assert!(!held.text.contains("allowedPaths") && !account.has("x").await);
}

#[tokio::test]
async fn an_unknown_key_at_the_top_or_among_the_secrets_holds_too() {
    let account = Account::new().await;
    let rig = Rig::plain(json!({}));
    rig.set_ssh_config("Host alias\n HostName 127.0.0.1");
    rig.write("ssh-mcp/s", json!({"h": {"sudoPasword": "hunter2"}}).to_string());
    let profiles = json!({"h": account.profile(json!({"secretsFile": "s"}))});
    rig.set_profiles(json!({"aproval": "always", "profiles": profiles}));
    let client = rig.client().await;
    let held = client.exec("true").await.fails("`approval`").says("`sudoPassword`");
    assert!(!held.text.contains("hunter2"));
    client
        .call("ssh_exec", json!({"profile": "alias", "command": "true"}))
        .await
        .fails("`aproval`");
    client.call("ssh_monitor", json!({"action": "test"})).await.fails("`aproval`");
    assert_eq!(rig.ssh_runs(), 0);
}

#[tokio::test]
async fn a_key_that_is_added_while_a_call_waits_holds_that_call() {
    let account = Account::new().await;
    account.run("mkdir data; touch data/a").await;
    let rig = Rig::plain(account.profile(json!({})));
    let (client, window) = (rig.client().await, rig.window().await);
    let call = client.begin("ssh_exec", json!({"command": "rm -r data"})).await;
    window.armed().await;
    rig.set_profiles(json!({"profiles": {"h": account.profile(json!({"mode": "readonly"}))}}));
    window.decide("y").await;
    window.shows("Ignore 1 unknown key?").await;
    window.deny(call).await.fails("denied");
    assert!(account.has("data/a").await);
}

#[tokio::test]
async fn an_entry_that_cannot_work_is_listed_with_its_reason() {
    let (account, rig) = (Account::new().await, Rig::plain(json!({})));
    rig.set_profiles(json!({"profiles": {
        "h": account.profile(json!({"privateKeyPath": "late_key"})),
        "short": {"host": "127.0.0.1", "user": "me"},
        "torn": account.profile(json!({"Port": 2022})),
        "empty": {},
    }}));
    let client = rig.client().await;
    let listed = listing(&client).await;
    for reason in [
        "late_key cannot be read",
        "short is broken: it has no `username`; `profiles.short.user` is not a setting",
        "disagree; keep one",
        "empty is broken: it has neither",
    ] {
        assert_has(&listed.text, reason);
    }
    client.exec("true").await.fails("late_key cannot be read");
    rig.write("ssh-mcp/late_key", fs::read(lab::key()).unwrap());
    client.exec("id -un").await.ok().says(&account.name);
}

#[tokio::test]
async fn a_file_that_cannot_be_read_says_why() {
    let rig = Rig::plain(json!({}));
    let client = rig.client().await;
    for (content, cause) in [
        ("{\"profiles\": {“h”: {}}}".as_bytes(), "curly quotes"),
        (b"{\"caf\xe9\": 1}", "not UTF-8"),
        (b"{\0}\0", "not UTF-8"),
    ] {
        rig.write(PROFILES, content);
        listing(&client).await.fails(cause);
    }
}

#[tokio::test]
async fn a_file_that_another_user_owns_or_can_write_is_refused() {
    const NOBODY: u32 = 65534;
    let account = Account::new().await;
    let rig = Rig::plain(account.profile(json!({"secretsFile": "s"})));
    let (profiles, secrets) = (rig.path(PROFILES), rig.write("ssh-mcp/s", "{}"));
    let chmod = |name: &str, mode| {
        fs::set_permissions(rig.path(name), Permissions::from_mode(mode)).unwrap();
    };
    let client = rig.client().await;
    // A user's own group may write, as a umask of 002 has it.
    chmod(PROFILES, 0o664);
    client.exec("true").await.ok();
    chown(&profiles, None, Some(NOBODY)).unwrap();
    client.exec("true").await.fails("other users can change it; run chmod go-w");
    assert_ne!(rig.run("sshmcpd", &["add", "more", "me@there", "--no-test"]).await.0, 0);
    chmod(PROFILES, 0o644);
    for file in [&profiles, &secrets] {
        chown(file, Some(NOBODY), None).unwrap();
        client.exec("true").await.fails("belongs to another user");
        chown(file, Some(0), None).unwrap();
    }

    let confirmed = rig.read("ssh-mcp/policies.json");
    for (mode, is_refused) in [(0o666, true), (0o600, false)] {
        rig.run("sshmcpd", &["stop"]).await;
        chmod("ssh-mcp/policies.json", mode);
        let reply = rig.client().await.exec("true").await;
        assert_eq!(reply.is_error, is_refused, "{}", reply.text);
        assert_eq!(reply.text.contains("policies.json is refused"), is_refused);
        assert_eq!(rig.read("ssh-mcp/policies.json"), confirmed);
    }
}

#[tokio::test]
async fn a_profiles_file_that_holds_a_password_is_made_private() {
    let account = Account::new().await;
    let rig = Rig::plain(account.password_profile(&account.password));
    fs::set_permissions(rig.path(PROFILES), Permissions::from_mode(0o644)).unwrap();
    rig.client().await.exec("true").await.ok();
    assert_eq!(fs::metadata(rig.path(PROFILES)).unwrap().permissions().mode() & 0o777, 0o600);
}
