//! The login's own files, the accounts and sudo.

use ssh_mcp_tests::*;

use crate::scene::{Scene, state_of};

const TABLES: &str = "/etc/passwd /etc/shadow /etc/group /etc/gshadow";

#[tokio::test]
async fn emptied_keys_and_broken_sudoers_are_reverted() {
    let scene = Scene::new("model", 60).await;
    scene.was_reverted(scene.client.exec(": >~/.ssh/authorized_keys").await).await;
    scene.was_reverted(scene.client.exec("chmod 777 ~ # CONFIRMED-DESTRUCTIVE").await).await;
    let path = format!("/etc/sudoers.d/{}", scene.account.name);
    let broken = json!({"files": {"path": path, "content": "no such syntax\n"}, "sudo": true});
    scene
        .was_reverted(scene.client.call("ssh_file_write", broken).await.says("sudo does not"))
        .await;
    assert_eq!(scene.client.sudo("id -u").await.ok().text, "0\n");

    // The keys' group is root, which the login cannot give to a new file.
    let reply = scene.client.exec("rm .ssh/authorized_keys").await.fails("guard: revert failed");
    reply.says("NOT as it was").says("Logins work again");
}

#[tokio::test]
async fn linked_keys_the_home_and_start_up_files_are_guarded() {
    let scene = Scene::new("model", 60).await;
    let home = &scene.account.home;
    scene
        .account
        .run("mkdir dots; mv .ssh/authorized_keys dots/k; ln -s ../dots/k .ssh/authorized_keys")
        .await;
    let guarded = format!("{home}/.ssh {home}/dots {home}/.bashrc {home}/.profile");
    lab::root(&format!("chgrp {} {home}/dots/k", scene.account.name)).await;
    let before = state_of(&guarded).await;
    let emptied = json!({"files": {"path": "~/.ssh/authorized_keys", "content": "\n"}});
    let reply = scene.was_reverted(scene.client.call("ssh_file_write", emptied).await).await;
    reply.says(&format!("What went back: {home}/dots/k. "));
    for command in ["rm dots/k", "sed -i 1iexit .bashrc", "echo exit >>.profile"] {
        scene.was_reverted(scene.client.exec(command).await).await;
    }
    scene.reverts(&format!("chown -R www-data {home}")).await;
    assert_eq!(state_of(&guarded).await, before);
    scene.client.exec("echo 'export A=b' >>.profile").await.ok().says("guard: kept");
}

#[tokio::test]
async fn a_lost_group_comes_back_at_once_and_a_new_account_stays() {
    let mut scene = Scene::new("model", 600).await;
    let (name, other) = (scene.account.name.clone(), unique());
    let by_group = format!("rm /etc/sudoers.d/{name}; usermod -aG sudo {name}");
    scene.set_up(&by_group, &format!("userdel {other}; usermod -G '' {name}")).await;
    let forgets_a = format!("usermod -G docker {name}");
    let reply = scene.reverts_beside(&forgets_a, &format!("useradd -G docker {other}")).await;
    reply.says("sudo does not").says("/etc/group");
    let groups = lab::root(&format!("id -Gn {name}; id -Gn {other}")).await;
    assert_eq!(groups, format!("{name} sudo\n{other} docker"));
    assert_eq!(scene.client.sudo("id -u").await.ok().text, "0\n");

    let before = state_of(TABLES).await;
    scene.reverts(&format!("usermod -s /usr/sbin/nologin {name}")).await;
    assert_eq!(state_of(TABLES).await, before);
}

#[tokio::test]
async fn the_answer_says_how_to_change_the_logins_own_password() {
    let scene = Scene::new("model", 60).await;
    let command = format!("echo {}:a-new-password | chpasswd", scene.account.name);
    scene.reverts(&command).await.says("name it in guardProfile");
    let call = json!({"command": command, "sudo": true, "guardProfile": "renewed"});
    scene.client.call("ssh_exec", call).await.ok().says("guard: kept");
}

#[tokio::test]
async fn a_guarded_command_outlives_its_timeout_and_is_then_judged() {
    let scene = Scene::new("model", 60).await;
    let command = "sleep 1; echo finished; : >~/.ssh/authorized_keys";
    let call = json!({"command": command, "timeout": 200, "onTimeout": "job"});
    scene.was_reverted(scene.client.call("ssh_exec", call).await).await.says("finished");
}
