//! What a rename would lose, and what only `>` can write.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use ssh_mcp_tests::*;

use super::{assert_method, container, edit, unattended, upload, write};

/// Changes the file `name`, which holds `old`, in every way. `probe` must print the same throughout,
/// and `read` the content.
async fn change_in_every_way(place: &Place, name: &str, method: &str, probe: &str, read: &str) {
    let (client, path) = (&place.client, place.at(name));
    let before = place.as_root(probe).await;
    let long = "long".repeat(5_000);
    place.rig.write("work/up", "uploaded");
    // The answer would name a kept mode whose execute bits are not the local file's.
    let is_program = place.as_root(&format!("find -L '{name}' -perm /111")).await == name;
    let local_mode = Permissions::from_mode(if is_program { 0o711 } else { 0o644 });
    fs::set_permissions(place.rig.path("work/up"), local_mode).unwrap();
    for (tool, arguments, content) in [
        ("ssh_file_edit", edit(&path, "old", "edited"), "edited"),
        ("ssh_file_write", write(&path, &long), &long),
        ("ssh_file_restore", json!({"path": path}), "edited"),
        ("ssh_upload", upload("up", &path), "uploaded"),
        ("ssh_file_write", merged(write(&path, "ok"), json!({"validate": "true"})), "ok"),
    ] {
        let reply = assert_method(client.call(tool, arguments).await, method);
        assert!(!reply.text.contains("mode"), "{}", reply.text);
        assert_eq!(place.as_root(probe).await, before, "{tool} of {name}");
        assert_eq!(place.as_root(read).await, content, "{tool} of {name}");
    }
    let rejected = merged(write(&path, "rejected"), json!({"validate": "false"}));
    client.call("ssh_file_write", rejected).await.fails("the old content is back");
    assert_eq!(place.as_root(probe).await, before, "the undo of {name}");
    assert_eq!(place.as_root(read).await, "ok");
    assert_eq!(place.as_root("find . -name '.upload-*'").await, "");
}

#[tokio::test]
async fn acls_attributes_hard_links_and_setuid_bits_survive() {
    let place = unattended().await;
    place.prepare("mkdir d; printf old | tee plain acl attr linked setuid d/f").await;
    place
        .as_root(
            "chmod 600 acl; setfacl -m u:www-data:rw acl; setfattr -n user.a -v 1 attr
             ln linked twin; chmod 6755 setuid; setfacl -d -m u:www-data:rw d",
        )
        .await;
    for (name, method, read) in [
        ("plain", "atomic", "cat plain"),
        ("acl", "in_place", "cat acl"),
        ("attr", "atomic", "cat attr"),
        ("linked", "in_place", "cat twin"),
        ("setuid", "atomic", "cat setuid"),
        ("d/f", "in_place", "cat d/f"),
    ] {
        let probe = format!("stat -c '%a %u:%g %h' {name}; getfattr -d -m - {name}");
        change_in_every_way(&place, name, method, &probe, read).await;
    }
}

#[tokio::test]
async fn chattr_flags_and_capabilities_survive() {
    let place = unattended().await;
    place
        .prepare("mkdir t; printf old | tee flagged program linked t/program; ln linked twin")
        .await;
    let capable = "program linked t/program";
    let give = "setcap cap_net_bind_service=ep $f; chmod 755 $f";
    place.as_root(&format!("chattr +d flagged; for f in {capable}; do {give}; done")).await;
    change_in_every_way(&place, "flagged", "in_place", "lsattr flagged", "cat flagged").await;

    let before = place.as_root(&format!("getcap {capable}")).await;
    place.rig.write("work/t/program", "new");
    for (local, remote) in [("t/program", "program"), ("t/program", "linked"), ("t", "t")] {
        let call = upload(local, &place.at(remote));
        place.client.call("ssh_upload", call.clone()).await.fails("would lose file capabilities");
        place.client.call("ssh_upload", merged(call, json!({"sudo": true}))).await.ok();
    }
    let after = place.as_root(&format!("getcap {capable}; cat {capable}")).await;
    assert_eq!(after, format!("{before}\nnewnewnew"));
}

#[tokio::test]
async fn an_acl_survives_on_a_host_that_cannot_show_it() {
    let place = Place::small(lab::BUSYBOX, json!({"approval": "never"})).await;
    place.prepare("printf old >f; chmod 600 f; setfacl -m u:33:rw f").await;
    change_in_every_way(&place, "f", "in_place", "getfacl -n f", "cat f").await;
}

#[tokio::test]
async fn whatever_a_redirection_can_write_the_tools_can() {
    let place = unattended().await;
    place.prepare("printf old | tee source point").await;
    place
        .as_root(
            "mkdir closed; mkdir -m 1777 sticky; printf old | tee closed/f sticky/f theirs
             chmod 666 closed/f sticky/f theirs; mount --bind source point",
        )
        .await;
    for (name, read) in [
        ("closed/f", "closed/f"),
        ("sticky/f", "sticky/f"),
        ("theirs", "theirs"),
        ("point", "source"),
    ] {
        let probe = format!("stat -c '%a %u:%g %i' {name}");
        change_in_every_way(&place, name, "in_place", &probe, &format!("cat {read}")).await;
    }
    place.as_root("umount point; chmod 644 theirs").await;
    let refused = place.client.call("ssh_file_write", write(&place.at("theirs"), "x")).await;
    refused.fails("Permission denied").says("sudo: true");
    assert_eq!(place.as_root("cat theirs").await, "ok");
}

#[tokio::test]
async fn a_file_in_proc_is_written() {
    let place = unattended().await;
    let start = format!("{} >/dev/null 2>&1 & echo $!", lab::long_sleep());
    let pid = lab::root(&start).await;
    let path = format!("/proc/{pid}/oom_score_adj");
    let as_root = merged(write(&path, "700\n"), json!({"sudo": true}));
    let reply = place.client.call("ssh_file_write", as_root).await;
    assert_eq!(lab::root(&format!("cat {path}; kill {pid}")).await, "700");
    assert_method(reply, "in_place").says("sha256 verified");
}

#[tokio::test]
async fn a_file_on_a_full_disk_is_rewritten_if_it_fits() {
    let place = unattended().await;
    place.prepare("mkdir small; mount -t tmpfs -o size=4k none small; printf old >small/f").await;
    let reply = place.client.call("ssh_file_edit", edit(&place.at("small/f"), "old", "new")).await;
    assert_eq!(place.as_root("cat small/f; ls -A small; umount small").await, "newf");
    assert_method(reply, "in_place");
}

#[tokio::test]
async fn a_container_sees_the_file_that_it_mounts() {
    let place = unattended().await;
    place.prepare("printf old | tee 'a conf' other").await;
    let name = container(&place, "-v \"$PWD/a conf:/conf:ro\"").await;
    let read = format!("docker exec {name} cat /conf");
    change_in_every_way(&place, "a conf", "in_place", "stat -c %i 'a conf'", &read).await;
    let checked = json!({"sudo": true, "validate": read});
    let checked = merged(edit(&place.at("a conf"), "ok", "by root"), checked);
    place.client.call("ssh_file_edit", checked).await.ok().says("validate passed\nby root");
    let other = place.client.call("ssh_file_write", write(&place.at("other"), "x")).await;
    assert_method(other, "atomic");
    lab::root(&format!("docker kill {name}")).await;
}

#[tokio::test]
async fn a_link_stays_and_its_target_is_written() {
    let bare = Place::small(lab::BARE_BUSYBOX, json!({"approval": "never"})).await;
    for (place, method) in [(unattended().await, "atomic"), (bare, "in_place")] {
        place
            .prepare(
                "mkdir on all; printf old >all/site; ln -s ../all/site on/site; ln -s on/site first
                 ln -s all/new dangling; ln -s loop loop",
            )
            .await;
        let probe = "readlink first on/site";
        change_in_every_way(&place, "first", method, probe, "cat all/site").await;
        let reply = place.client.call("ssh_file_write", write(&place.at("dangling"), "x")).await;
        assert_eq!(reply.each("writes", "target"), json!([place.at("all/new")]));
        assert_eq!(place.as_root("readlink dangling; cat all/new").await, "all/new\nx");
        place.client.call("ssh_file_write", write(&place.at("loop"), "x")).await.fails("link");
        let both = ["first", "all/site"].map(|name| json!({"path": place.at(name), "content": ""}));
        place.client.call("ssh_file_write", json!({"files": both})).await.fails("named twice");
    }
}

#[tokio::test]
async fn a_link_is_judged_shown_and_path_checked_at_its_target() {
    let account = Account::new().await;
    let denied = format!("{}/keys", account.home);
    let place = Place::of(&account, json!({"pathSecurity": {"deniedPaths": [denied]}})).await;
    account.run("mkdir keys; echo hush >keys/k; echo old >.bashrc").await;
    place.prepare("ln -s ../.bashrc notes; ln -s ../keys/k key; ln -s ../keys/new new").await;
    for (tool, arguments) in [
        ("ssh_file_edit", edit(&place.at("key"), "absent", "x")),
        ("ssh_file_write", write(&place.at("key"), "x")),
        ("ssh_file_write", write(&place.at("new"), "x")),
    ] {
        place.client.call(tool, arguments).await.fails("off limits");
    }
    assert_eq!(account.run("cat keys/*").await, "hush");

    let window = place.rig.window().await;
    window.resize(40, 200);
    let call = place.client.begin("ssh_file_edit", edit(&place.at("notes"), "old", "# new")).await;
    window.shows("runs at login").await;
    window.shows(&format!("Changes to {}/.bashrc", account.home)).await;
    window.approve(call).await.ok();
    assert_eq!(place.as_root("readlink notes; cat ../.bashrc").await, "../.bashrc\n# new");
}

#[tokio::test]
async fn an_edit_keeps_line_endings_and_bytes_that_are_not_utf8() {
    for place in Place::each().await {
        place.prepare(r"printf 'caf\351\r\na=1\r\n' >f").await;
        place.client.call("ssh_file_edit", edit(&place.at("f"), "a=1", "a=2\nb=3")).await.ok();
        place.as_root(r"printf 'caf\351\r\na=2\r\nb=3\r\n' | cmp - f").await;
    }
}

#[tokio::test]
async fn a_save_that_was_cut_or_cannot_be_made_does_not_block_the_path() {
    let place = unattended().await;
    let (client, path) = (&place.client, place.at("f"));
    for content in ["1", "2"] {
        client.call("ssh_file_write", write(&path, content)).await.ok();
    }
    let cut = r#"cd ../.ssh-mcp/changes; cut=c1.$(date +%s%3N).16; mkdir -p $cut/0
        echo 2 >$cut/about; chown -R --reference=. ."#;
    place.as_root(cut).await;
    client.call("ssh_file_write", write(&path, "3")).await.ok();
    client.call("ssh_file_restore", json!({"path": path})).await.ok();
    assert_eq!(place.as_root("cat f").await, "2");

    let store = "../.ssh-mcp/changes";
    place
        .as_root(&format!(
            "mount -t tmpfs -o size=4k,uid=$(stat -c %u .) none {store}; echo >{store}/x"
        ))
        .await;
    let unsaved = client.call("ssh_file_write", write(&path, "4")).await;
    assert_eq!(place.as_root(&format!("umount {store}; cat f")).await, "4");
    unsaved.ok().says("Nothing was saved");
}

#[tokio::test]
async fn root_follows_a_users_link_only_to_that_users_file() {
    let place = unattended().await;
    place.prepare("printf old >own; ln -s own to-own; ln -s roots to-roots").await;
    place.as_root("printf old >roots; ln -s roots by-root").await;
    let as_root = |name: &str| merged(write(&place.at(name), name), json!({"sudo": true}));
    place.client.call("ssh_file_write", as_root("to-own")).await.ok();
    place.client.call("ssh_file_write", as_root("by-root")).await.ok();
    place.client.call("ssh_file_write", as_root("to-roots")).await.fails("name its target");
    assert_eq!(place.as_root("cat own roots").await, "to-ownby-root");
}

#[tokio::test]
async fn a_new_file_gets_what_a_default_acl_gives() {
    let place = unattended().await;
    place.prepare("mkdir d; setfacl -d -m u:www-data:rw,o::- d; echo >d/by-shell").await;
    place.client.call("ssh_file_write", write(&place.at("d/by-tool"), "x")).await.ok();
    let access = async |name: &str| place.as_root(&format!("getfacl -c d/{name}")).await;
    assert_eq!(access("by-tool").await, access("by-shell").await);
}

#[tokio::test]
async fn a_file_that_validate_rewrites_is_named() {
    let place = unattended().await;
    let path = place.at("f");
    let call = merged(write(&path, "x"), json!({"validate": format!("echo y >'{path}'")}));
    place.client.call("ssh_file_write", call).await.says("HAS CHANGED SINCE");
}
