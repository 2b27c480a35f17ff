//! Undoing where a rename will not do.

use super::*;

#[tokio::test]
async fn mounts_of_a_tree_show_what_comes_back_and_then_what_is_redone() {
    let place = Place::of(&Account::new().await, saving()).await;
    place.prepare("mkdir -p app/pub view; echo old | tee app/pub/page app/conf; touch conf").await;
    place.as_root("mount --bind app/pub view; mount --bind app/conf conf").await;
    place.rig.write("work/app/pub/page", "new\n");
    place.rig.write("work/app/conf", "new\n");
    let upload = json!({"local_path": "app", "remote_path": place.at("app")});
    let mut change = place.client.call("ssh_upload", upload).await.ok();
    let mut seen = Vec::new();
    for _ in 0..2 {
        change = undo(&place.client, &change).await;
        seen.push(place.as_root("cat view/page conf app/pub/page app/conf | uniq; ls -A").await);
    }
    place.as_root("umount view conf").await;
    change.ok();
    assert_eq!(seen, ["old\napp\nconf\nview", "new\napp\nconf\nview"]);
}

#[tokio::test]
async fn a_program_gets_back_the_capabilities_that_it_had_and_no_others() {
    let place = Place::of(&Account::with_free_sudo().await, saving()).await;
    place.as_root("for name in plain able new; do echo $name >$name; done; chmod 755 *").await;
    place.as_root("setcap cap_net_raw=ep able").await;
    let command = "cp new able && cp new plain && setcap cap_net_admin=ep plain";
    let call = json!({"command": command, "cwd": place.directory, "sudo": true});
    let change = place.client.call("ssh_exec", call).await.ok();
    // Root's change includes /etc, where other tests make their accounts.
    let undo = json!({"id": id_of(&change), "sudo": true, "paths": [place.directory]});
    place.client.call("ssh_undo", undo).await.ok();
    let state = place.as_root("cat plain able; getcap plain able").await;
    assert_eq!(state, "plain\nable\nable cap_net_raw=ep");
}

#[tokio::test]
async fn an_undo_that_a_full_disk_breaks_off_leaves_the_file_whole_and_can_be_repeated() {
    let place = Place::of(&Account::new().await, saving()).await;
    place.as_root("mkdir small; mount -t tmpfs -o size=64k,mode=777 none small").await;
    place.prepare("seq 3000 >small/file; ln small/file small/link").await;
    let change = run_in(&place, "echo tiny >small/file").await;
    place.prepare("cat /dev/zero >small/fill || true").await;
    let broken_off = undo(&place.client, &change).await;
    place.prepare("rm small/fill").await;
    let left = place.as_root("cat small/link").await;
    let repeated = undo(&place.client, &change).await;
    let last_line = place.as_root("tail -n 1 small/link; umount small").await;
    broken_off.fails("No space left");
    assert_eq!(left, "tiny");
    repeated.ok();
    assert_eq!(last_line, "3000");
}
