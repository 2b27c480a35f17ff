//! What the window promises, and where saving stops.

use super::*;

#[tokio::test]
async fn the_window_says_whether_it_can_be_undone_and_k_switches_saving_off() {
    let account = Account::new().await;
    account.run("echo a | tee a b c; head -c 3M /dev/zero >big").await;
    let rig = Rig::plain(account.profile(json!({"undo": {"maxBytes": 1_000_000}})));
    let (client, window) = (rig.client().await, rig.window().await);
    for (command, words, is_saved) in [
        ("rm a", "Saved: /home/", true),
        ("shred -u b", "Saved: /home/", true),
        ("rm big", "/big (too large", false),
        ("rm -f $(cat /dev/null)", "Not saved: ", false),
    ] {
        let call = client.begin("ssh_exec", json!({"command": command})).await;
        window.shows(words).await;
        let reply = window.approve(call).await.ok();
        assert_eq!(reply.text.contains("change_id"), is_saved, "{command}");
    }
    let call = client.begin("ssh_exec", json!({"command": "rm c"})).await;
    window.armed().await;
    window.press("k");
    window.shows("Not saved: its files, since saving is off").await;
    assert!(!window.approve(call).await.ok().text.contains("change_id"));
    assert_eq!(account.run("ls").await, "");
}

#[tokio::test]
async fn what_was_promised_and_cannot_be_saved_does_not_run() {
    let account = Account::new().await;
    account.run("echo a >a; mkdir -p .ssh-mcp/changes").await;
    let rig = Rig::plain(account.profile(json!({"approval": "changes"})));
    let window = rig.window().await;
    let write = json!({"files": {"path": "a", "content": "new"}});
    for (tool, arguments) in
        [("ssh_exec", json!({"command": ["rm a", "touch b"]})), ("ssh_file_write", write)]
    {
        account.run("chmod 700 .ssh-mcp/changes").await;
        let client = rig.client().await;
        let (call, repeated) = (client.begin(tool, arguments.clone()).await, arguments);
        window.shows("Saved: ").await;
        account.run("chmod 500 .ssh-mcp/changes").await;
        window.approve(call).await.fails("so it did not run");
        let repeat = client.begin(tool, repeated).await;
        window.shows("Not saved: ").await;
        window.deny(repeat).await.fails("denied");
        assert_eq!(account.run("ls; cat a").await, "a\na");
    }
}

#[tokio::test]
async fn a_delete_frees_a_full_disk_and_a_purge_frees_what_was_saved() {
    let account = Account::new().await;
    let (name, home) = (&account.name, &account.home);
    lab::root(&format!(
        "mv {home} {home}.old; mkdir {home}; mount -t tmpfs -o size=20m,uid=$(id -u {name}),mode=755 none {home}
         cp -a {home}.old/.ssh {home}/"
    ))
    .await;
    let used = async || {
        account.run("df --output=used -m . | tail -1").await.trim().parse::<u32>().unwrap()
    };
    let rig = Rig::with(account.profile(saving()));
    let (client, window) = (rig.client().await, rig.window().await);

    account.run("head -c 19M /dev/zero >big").await;
    client.exec("rm big").await.ok().says("under 10% free");
    assert!(used().await <= 1);

    account.run("head -c 5M /dev/zero >some").await;
    let change = client.exec("rm some").await.says("of the disk until they expire");
    assert!(used().await >= 5);
    window.approve(client.begin("ssh_undo", json!({"purge": true})).await).await.ok();
    assert!(used().await <= 1);
    undo(&client, &change).await.fails("expired or was purged");
    lab::root(&format!("umount -l {home}")).await;
}

#[tokio::test]
async fn a_change_that_is_unknown_damaged_or_redirected_touches_nothing() {
    let [place, _] = places().await;
    let store = format!("/home/{}/.ssh-mcp/changes", place.user);
    place.client.call("ssh_undo", json!({"id": "c0000000000"})).await.fails("unknown");
    place.client.call("ssh_undo", json!({"id": "../*"})).await.fails("bad argument");
    for (damage, fault) in [
        ("find $saved -name b -delete", "damaged"),
        ("truncate -s 1 $(find $saved -name b)", "damaged"),
        ("sed -i '$d' $saved/1.diff", "damaged"),
        ("sed -i 's/^before 8/before x/' $saved/0.diff", "damaged"),
        ("rm $saved/1.state", "damaged"),
        (": >$saved/about", "damaged"),
        ("sed -i 1s/2/3/ $saved/about", "later version"),
        ("rmdir d; mkdir -m 777 other; ln -s other d", "now a link"),
    ] {
        place.prepare("rm -rf ./*; mkdir d; echo a >a; echo b >d/b").await;
        let change = run_in(&place, "rm a d/b").await;
        place.as_root(&format!("saved=$(echo {store}/{}.*); {damage}", id_of(&change))).await;
        let before = place.as_root(LISTING).await;
        undo(&place.client, &change).await.fails(fault);
        assert_eq!(place.as_root(LISTING).await, before);
    }
    assert_eq!(lab::root(&format!("stat -c %a {store} {store}/* | sort -u")).await, "700");
}

#[tokio::test]
async fn old_changes_expire_at_the_next_save() {
    let [place, _] = places().await;
    let change = run_in(&place, "echo a >a").await;
    let saved = format!("/home/{}/.ssh-mcp/changes/{}", place.user, id_of(&change));
    lab::root(&format!("mv {saved}.* {saved}.1000.4")).await;
    run_in(&place, "echo b >b").await;
    undo(&place.client, &change).await.fails("expired");
}

#[tokio::test]
async fn a_command_that_sudo_allows_by_name_still_runs_and_is_not_called_saved() {
    let account = Account::with_sudoers("USER ALL=(ALL) NOPASSWD: /usr/bin/rm").await;
    account.run("touch a b").await;
    let rig = Rig::with(account.profile(saving()));
    let client = rig.client().await;
    let home = &account.home;
    client.sudo(&format!("rm {home}/a")).await.ok().says("Nothing was saved");
    client.exec(&format!("sudo rm {home}/b")).await.ok().says("Nothing was saved");
    assert_eq!(account.run("ls").await, "");
}

#[tokio::test]
async fn the_first_format_of_the_store_is_undone() {
    let account = Account::new().await;
    let fixture =
        concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/changes-1/c0123456789.1798000000000.4");
    let mut script = "mkdir -p /tmp/changes-1 .ssh-mcp/changes/c0123456789.1798000000000.4; cd .ssh-mcp/changes/c*\n".to_owned();
    for name in ["about", "paths", "1"] {
        let content = std::fs::read_to_string(format!("{fixture}/{name}")).unwrap();
        script += &format!("printf %s '{content}' >{name}\n");
    }
    lab::root("rm -rf /tmp/changes-1").await;
    account.run(&script).await;
    let rig = Rig::with(account.profile(saving()));
    rig.client().await.call("ssh_undo", json!({"id": "c0123456789"})).await.ok();
    assert_eq!(lab::root("cat /tmp/changes-1/a=b").await, "saved");
}

#[tokio::test]
async fn the_second_format_of_the_store_is_undone() {
    let account = Account::new().await;
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/changes-2.tar.gz");
    let inside = lab::directory().join(format!("root{}/saved.tar.gz", account.home));
    std::fs::copy(fixture, inside).unwrap();
    lab::root("rm -rf /tmp/changes-2").await;
    let unpack = "mkdir -m 700 .ssh-mcp; tar -xpf saved.tar.gz -C .ssh-mcp changes
        tar -xpf saved.tar.gz -C /tmp changes-2
        cd .ssh-mcp/changes; mv c* cf497d2bfcf.$(date +%s%3N).88";
    account.run(unpack).await;
    let rig = Rig::with(account.profile(saving()));
    let (client, window) = (rig.client().await, rig.window().await);
    // To an undo, the unpacked files have changed since.
    let undo = json!({"id": "cf497d2bfcf", "paths": ["/tmp/changes-2"]});
    window.approve(client.begin("ssh_undo", undo).await).await.ok();
    let seen =
        account.run("cd /tmp/changes-2; echo *; cat tree/link edited from; stat -c %a closed");
    assert_eq!(seen.await, "closed edited from tree\ndeleted\nold\nmoved\n600");
}

#[tokio::test]
async fn a_save_expires_old_changes_but_not_one_that_is_being_undone() {
    let account = Account::new().await;
    account
        .run("mkdir -p .ssh-mcp/changes/c{1,2}.1000.4; touch .ssh-mcp/changes/c2.1000.4/undoing")
        .await;
    let rig = Rig::with(account.profile(saving()));
    let id = id_of(&rig.client().await.exec("touch new").await);
    let left = account.run(&format!("ls .ssh-mcp/changes | grep -v {id}")).await;
    assert_eq!(left, "c2.1000.4");
}
