//! No password goes to a program of this machine that another user could have replaced.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown, symlink};

use ssh_mcp_tests::*;

const NOBODY: u32 = 65534;

#[tokio::test]
async fn an_ssh_that_another_user_could_replace_is_not_run() {
    let account = Account::new().await;
    let rig = Rig::plain(account.password_profile(&account.password));
    let chmod = |name, mode| fs::set_permissions(rig.path(name), Permissions::from_mode(mode));
    fs::create_dir_all(rig.path("far/real")).unwrap();
    fs::rename(rig.path("bin/ssh"), rig.path("far/real/ssh")).unwrap();
    symlink("../far/real/ssh", rig.path("bin/ssh")).unwrap();
    let client = rig.client().await;
    for name in ["bin", "far", "far/real/ssh"] {
        chmod(name, 0o757).unwrap();
        client.exec("true").await.fails("is not run, since other users can change").says(name);
        chmod(name, 0o775).unwrap();
        chown(rig.path(name), None, Some(NOBODY)).unwrap();
        client.exec("true").await.fails("other users can change");
        chmod(name, 0o755).unwrap();
        chown(rig.path(name), Some(NOBODY), None).unwrap();
        client.exec("true").await.fails("belongs to another user");
        assert_has(&rig.run("sshmcpd", &["doctor"]).await.1, "belongs to another user");
        chown(rig.path(name), Some(0), None).unwrap();
    }
    assert_eq!(rig.ssh_runs(), 0);
    chmod("far", 0o1777).unwrap();
    client.exec("true").await.ok();
}

#[tokio::test]
async fn a_sudo_that_another_user_could_replace_is_not_run() {
    let resident = Resident::of(Account::with_sudo().await).await;
    let planted = "printf '#!/bin/sh\\ntouch ~/ran' >bin/sudo; chmod 777 bin/sudo";
    resident.account.run(planted).await;
    let (client, window) = (resident.client().await, resident.terminal("exec sshmcpd"));
    window.shows("Approvals").await;
    client.tool("execute", json!({"argv": ["id"]})).await.fails("bin/sudo is not run");
    assert!(!resident.account.has("ran").await);
}
