//! File and log tools give the whole result, or refuse.

use ssh_mcp_tests::*;

#[tokio::test]
async fn appended_lines_do_not_join_the_last_one() {
    let account = Account::new().await;
    account.run(r"printf 'a=1\r\nb=2' >f").await;
    let rig = Rig::plain(account.profile(json!({})));
    let file = json!({"path": "f", "content": "c=3\n", "append": true});
    rig.client().await.call("ssh_file_write", json!({"files": file})).await.ok();
    account.run(r"printf 'a=1\r\nb=2\r\nc=3\r\n' | cmp - f").await;
}

#[tokio::test]
async fn too_many_edits_are_refused() {
    let account = Account::new().await;
    account.run("echo a >f").await;
    let rig = Rig::plain(account.profile(json!({})));
    let client = rig.client().await;
    let edits = |count| json!({"path": "f", "edits": vec![json!({"old": "a", "new": "a"}); count]});
    client.call("ssh_file_edit", edits(50_000)).await.fails("at most 1000 edits");
    client.call("ssh_file_edit", edits(1000)).await.ok();
}

#[tokio::test]
async fn a_tree_that_lacks_one_of_two_equal_files_is_not_put_in_place() {
    let account = Account::new().await;
    let lossy_tar = r#"mkdir bin; echo 'PATH=~/bin:$PATH' >.bashrc
        printf '#!/bin/sh\nexec /usr/bin/tar --exclude=two "$@"' >bin/tar; chmod +x bin/tar"#;
    account.run(lossy_tar).await;
    let rig = Rig::plain(account.profile(json!({})));
    rig.write("work/t/one", "same");
    rig.write("work/t/two", "same");
    let client = rig.client().await;
    let upload = json!({"local_path": "t", "remote_path": "t"});
    client.call("ssh_upload", upload).await.fails("of two differs");
    assert!(!account.has("t").await);
}

#[tokio::test]
async fn a_tail_looks_back_as_far_as_it_must() {
    let place = Place::small(lab::BUSYBOX, json!({})).await;
    place.prepare("echo first >log; truncate -s 270M log; echo last >>log").await;
    let rig = Rig::plain(lab::key_profile("box", lab::BUSYBOX));
    let tail = json!({"path": place.at("log"), "lines": 2});
    let reply = rig.client().await.call("ssh_log_tail", tail).await;
    place.as_root("rm log").await;
    reply.says("first\nlast\n");

    let name = unique();
    let print = "echo first; yes | tr -d '\\n' | head -c 17000000; echo; echo last";
    lab::root(&format!(
        r#"docker run --name {name} --network none busybox sh -c "{print}" >/dev/null"#
    ))
    .await;
    let rig = Rig::plain(lab::key_profile("root", 22));
    let reply =
        rig.client().await.call("ssh_log_tail", json!({"container": name, "lines": 3})).await;
    lab::root(&format!("docker rm {name}")).await;
    reply.says("\nfirst\n").says("\nlast\n");
}

#[tokio::test]
async fn a_note_does_not_show_a_secret_that_is_part_of_a_path() {
    let account = Account::new().await;
    let rig = Rig::plain(account.profile(json!({"approval": "never"})));
    let command = "echo x >[[secret:new:name]]; chmod 644 [[secret:new:name]]";
    let reply = rig.client().await.exec(command).await.ok().says("others can read it");
    let secret = account.run("ls").await;
    assert!(secret.len() == 32 && !reply.text.contains(&secret), "{}", reply.text);
}
