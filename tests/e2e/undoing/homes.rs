//! `~` is the home of whoever runs the command.

use super::*;

#[tokio::test]
async fn what_root_deletes_in_its_own_home_is_saved() {
    let place = Place::of(&Account::with_sudo().await, saving()).await;
    let name = unique();
    lab::root(&format!("echo kept >/root/{name}")).await;
    let change = place.client.sudo(&format!("rm ~/{name}")).await.says("for ssh_undo");
    assert!(!lab::attempt(&format!("test -e /root/{name}")).await.0);
    place.client.call("ssh_undo", json!({"id": id_of(&change), "sudo": true})).await.ok();
    assert_eq!(lab::root(&format!("cat /root/{name} && rm /root/{name}")).await, "kept");
}

#[tokio::test]
async fn what_another_user_deletes_in_a_home_outside_home_is_saved() {
    let place = Place::of(&Account::with_sudo().await, saving()).await;
    let user = format!("h{}", unique());
    let home = format!("/srv/{user}");
    lab::root(&format!("useradd -m -d {home} {user} && echo kept >{home}/f")).await;
    for command in ["rm ~/f", "rm \"$HOME/f\"", "cd && rm f"] {
        let call = json!({"command": command, "user": user});
        let change = place.client.call("ssh_exec", call).await.says("for ssh_undo");
        assert!(!lab::attempt(&format!("test -e {home}/f")).await.0, "{command}");
        place.client.call("ssh_undo", json!({"id": id_of(&change), "sudo": true})).await.ok();
        assert_eq!(lab::root(&format!("cat {home}/f")).await, "kept", "{command}");
    }
}
