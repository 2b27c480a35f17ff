//! Upgrades, bare environments and a state directory that cannot be written.

use std::fs;
use std::path::{Path, PathBuf};

use ssh_mcp_protocol::VERSION;
use ssh_mcp_tests::*;
use tokio::process::Command;

use super::{begin_change, unattended};

fn built(rig: &Rig, name: &str) -> PathBuf {
    rig.command(name).get_program().into()
}

#[tokio::test]
async fn a_newer_shim_replaces_an_older_daemon_once_that_cuts_nothing_short() {
    let account = Account::new().await;
    let rig = unattended(account.profile(json!({})));
    // The same programs, with another version in their bytes.
    let older = VERSION.replace(|letter: char| letter.is_ascii_digit(), "0");
    let rewrite = format!(
        "for p; do sed 's/{}/{older}/g' \"$p\" >\"${{p##*/}}\"; done; chmod +x ssh*",
        VERSION.replace('.', r"\.")
    );
    let mut copy = Command::new("sh");
    copy.args(["-c", &rewrite, "sh"]).args(["ssh-mcp", "sshmcpd"].map(|name| built(&rig, name)));
    assert!(
        copy.current_dir(rig.path("work")).env("LC_ALL", "C").status().await.unwrap().success()
    );
    let mut old_shim = std::process::Command::new(rig.path("work/ssh-mcp"));
    old_shim.env_clear().envs(rig.environment.iter().cloned());
    let old = Client::start(old_shim, false).await;
    let change = begin_change(&old, &account, "count").await;
    assert_eq!(rig.status().await["version"], older);

    assert_eq!(rig.client().await.exec("cat count").await.stdout(), "ran\n");
    assert_eq!(rig.status().await["version"], older);
    account.run("touch go").await;
    change.reply().await.ok();
    until("it is idle", async || rig.status().await["hosts"][0]["busy_shells"] == 0).await;
    assert_eq!(rig.client().await.exec("cat count").await.stdout(), "ran\n");
    assert_eq!(old.exec("echo served").await.stdout(), "served\n");
    assert_eq!(rig.status().await["version"], VERSION);
}

/// The product inside the lab host, for an account whose real home and `/tmp` may be used.
#[tokio::test]
async fn a_bare_environment_finds_the_daemon_which_outlives_a_full_or_read_only_disk() {
    let (account, rig) = (Account::new().await, Rig::new(json!({})));
    let (name, home) = (&account.name, &account.home);
    let inside = lab::directory().join("root").join(Path::new(home).strip_prefix("/").unwrap());
    for program in ["ssh-mcp", "sshmcpd"] {
        fs::copy(built(&rig, program), inside.join(program)).unwrap();
    }
    let profile = merged(account.password_profile(&account.password), json!({"approval": "never"}));
    let profiles = json!({"profiles": {"h": profile}});
    let state = format!("{home}/.local/state/ssh-mcp");
    account
        .run(&format!(
            "umask 077; mkdir -p .config/ssh-mcp {state}; echo '{profiles}' >.config/ssh-mcp/profiles.json"
        ))
        .await;
    // A password goes only to a host whose key is known.
    account.run(&format!("echo '{}' >>.ssh/known_hosts", lab::known_hosts())).await;
    let call = r#"./ssh-mcp call ssh_exec '{"profile": "h", "command": "echo ok"}'"#;
    let rich = format!("env -i HOME={home} PATH=/usr/bin XDG_RUNTIME_DIR={home} TMPDIR={home}");

    lab::root(&format!("mount -t tmpfs -o size=16k,uid=$(id -u {name}) none {state}")).await;
    for fault in
        [format!("cat /dev/zero >{state}/fill || true"), format!("mount -o remount,ro {state}")]
    {
        lab::root(&fault).await;
        assert_eq!(account.run(&format!("{rich} {call}")).await, "ok");
        let status = async |environment: &str| {
            let status = account.run(&format!("{environment} ./ssh-mcp status --json")).await;
            serde_json::from_str::<Value>(&status).unwrap()["pid"].as_u64().unwrap()
        };
        let pid = status(&rich).await;
        assert_eq!(
            (account.run(&format!("env -i {call}")).await, status("env -i").await),
            ("ok".into(), pid)
        );
        assert_has(&account.run(&format!("! cat /proc/{pid}/environ")).await, "Permission denied");
        assert_eq!(account.run("env -i ./sshmcpd stop").await, "sshmcpd has stopped");
    }
    lab::root(&format!("umount -l {state}; rm {home}/ssh-mcp {home}/sshmcpd")).await;
}
