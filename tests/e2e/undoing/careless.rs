//! Ordinary commands that reach further than their words.

use super::*;

const GIT: &str = "git -c user.name=a -c user.email=a@b";

/// Runs the command in the home, after `scene` has been set there.
async fn after(scene: &str, command: &str, settings: Value) -> (Account, Rig, Client, Reply) {
    let account = Account::new().await;
    account.run(scene).await;
    let rig = Rig::with(account.profile(merged(saving(), settings)));
    let client = rig.client().await;
    let reply = client.exec(command).await.ok();
    (account, rig, client, reply)
}

async fn undo_with_a_yes(rig: &Rig, client: &Client, change: &Reply) -> Reply {
    let window = rig.window().await;
    window.approve(client.begin("ssh_undo", json!({"id": id_of(change), "ask": true})).await).await
}

#[tokio::test]
async fn each_comes_back_whole() {
    let ignored = format!(
        "git init -q w; cd w; {GIT} commit -q --allow-empty -m one; git tag v1; echo a >.gitignore
         git add .; {GIT} commit -qm two; echo uploads >>.gitignore; mkdir uploads; echo kept >uploads/f"
    );
    let release =
        "mkdir -p w/shared w/r1 n/storage; echo kept >w/shared/f; ln -s ../shared w/r1/storage
        echo new >n/storage/f; tar cf n.tar -C n storage/f";
    for (scene, command, look) in [
        ("mkdir w; echo kept >w/a.log", "find ~ -name '*.log' -delete", "cat w/a.log"),
        ("mkdir w; echo kept >w/f", "grep -rl kept ~ | xargs sed -i s/kept/lost/", "cat w/f"),
        ("mkdir w; echo kept >w/a.log", "find ~ -type f -name '*.log' -exec gzip {} +", "cat w/*"),
        (&ignored, "cd w && git reset -q --hard && git clean -fdq", "cat w/uploads/f"),
        (&ignored, "cd w && git checkout -q -- . && git gc -q", "cd w; git tag | sed s/v1/kept/"),
        (release, "tar xf n.tar -C w/r1", "cat w/shared/f"),
        ("mkdir d; echo kept >d/f", "mv d e && chmod 700 e", "find d -perm 755 -exec cat d/f \\;"),
    ] {
        let (account, rig, client, change) = after(scene, command, json!({})).await;
        undo_with_a_yes(&rig, &client, &change).await.ok();
        assert_eq!(account.run(look).await, "kept", "{command}");
        assert!(!lab::exists(&format!("/var/tmp/.ssh-mcp-shelter-{}", account.name)).await);
    }
}

#[tokio::test]
async fn what_was_moved_through_a_link_and_then_deleted_is_not_called_undone() {
    let scene = "mkdir -p up r/1; touch up/f; ln -s r/1 current";
    let (_account, rig, client, change) =
        after(scene, "mv up current/ && rm -rf r/1", json!({})).await;
    undo_with_a_yes(&rig, &client, &change).await.fails("up: no copy of it was saved");
}

#[tokio::test]
async fn the_store_stays_closed() {
    let (account, ..) = after("touch f; chmod 600 f", "chmod -R a+rX ~", json!({})).await;
    assert_eq!(account.run("stat -c %a .ssh-mcp .ssh-mcp/changes").await, "700\n700");
}

#[tokio::test]
async fn what_may_be_the_only_copy_is_not_removed_unasked() {
    let small = json!({"undo": {"maxBytes": 1_000_000}});
    let scene = "head -c 2M /dev/zero >big; echo data >list; echo a >data";
    let (account, _rig, client, change) = after(scene, "gzip big", small).await;
    undo(&client, &change).await.fails("Approval pending");
    let run = |command: &str| json!({"tool": "ssh_exec", "arguments": {"command": command}});
    let steps = [run("cp data data.bak"), run("rm $(cat list)"), run("false")];
    client.call("ssh_plan", json!({"steps": steps, "rollback": true})).await.fails("only copy");
    assert_eq!(account.run("ls").await, "big.gz\ndata.bak\nlist");
}

#[tokio::test]
async fn what_is_not_back_is_not_called_undone() {
    for (command, meanwhile) in
        [("mv d/f d/g", "rm d/g; echo other >d/f"), ("chmod 600 d/f", "mv d e")]
    {
        let (account, _rig, client, change) =
            after("mkdir d; echo first >d/f", command, json!({})).await;
        account.run(meanwhile).await;
        undo(&client, &change).await.fails("nothing was undone");
    }
}

#[tokio::test]
async fn saving_a_database_leaves_its_journal_alone() {
    let scene = "sqlite3 app.db 'pragma journal_mode=wal' '.dbconfig no_ckpt_on_close on' 'create table t(a)'";
    let (account, _rig, client, change) =
        after(scene, "rm app.db app.db-wal app.db-shm", json!({})).await;
    assert_eq!(change.first()["exit_code"], 0, "{}", change.text);
    undo(&client, &change).await.ok();
    assert_eq!(account.run("sqlite3 app.db .tables").await, "t");
}

#[tokio::test]
async fn an_undo_does_not_fill_the_disk_of_the_store() {
    let account = Account::new().await;
    let store = format!("{}/.ssh-mcp", account.home);
    account.run("mkdir .ssh-mcp; head -c 6M /dev/zero >big").await;
    lab::root(&format!("mount -t tmpfs -o size=4m,uid=$(id -u {}) none {store}", account.name))
        .await;
    let rig = Rig::with(account.profile(saving()));
    let client = rig.client().await;
    let refused = undo(&client, &client.exec("cp big big2").await).await;
    let used: u32 =
        lab::root(&format!("du -sk {store} | cut -f1; umount -l {store}")).await.parse().unwrap();
    refused.fails("no room");
    assert!(used < 100 && account.has("big2").await, "{used}");
}
