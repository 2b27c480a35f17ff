//! A database goes back whole, and never while it may be open.

use super::others::{start_in, stop};
use super::*;

/// Commits rows for as long as it lives, and notes after each how many there are.
const WRITER: &str = "import os, sqlite3, sys, time
db = sqlite3.connect('data/app.db', isolation_level=None, timeout=60)
db.execute('pragma journal_mode=' + sys.argv[1]); db.execute('pragma synchronous=off')
for count in range(1, 10000):
    try: db.execute('insert into rows values(1)')
    except sqlite3.OperationalError: time.sleep(0.02); continue
    open('../committed', 'a').write('x'); time.sleep(0.02)";

async fn start_writer(place: &Place, mode: &str) -> String {
    let tables = "create table rows(x); create table users(x); insert into users values('ann')";
    place
        .prepare(&format!("rm -rf ./* ../committed; mkdir data; sqlite3 data/app.db \"{tables}\""))
        .await;
    let writer = start_in(place, &format!("python3 -c \"{WRITER}\" {mode}")).await;
    until("rows are committed", async || committed(place).await > 3).await;
    writer
}

async fn committed(place: &Place) -> usize {
    place.as_root("cat ../committed 2>/dev/null || true").await.len()
}

async fn query(place: &Place, sql: &str) -> String {
    let user = &place.user;
    place.as_root(&format!("setpriv --reuid {user} --regid {user} --init-groups sqlite3 -init /dev/null -cmd '.timeout 60000' data/app.db '{sql}'")).await
}

#[tokio::test]
async fn a_move_under_a_live_writer_is_undone_with_every_row() {
    let place = Place::of(&Account::new().await, saving()).await;
    for mode in ["wal", "delete"] {
        let writer = start_writer(&place, mode).await;
        let change = run_in(&place, "mv data data.old").await;
        undo(&place.client, &change).await.ok();
        let so_far = committed(&place).await;
        until("more rows are committed", async || committed(&place).await > so_far + 3).await;
        stop(&writer).await;
        let rows: usize = query(&place, "select count(*) from rows").await.parse().unwrap();
        assert!(rows >= committed(&place).await, "{mode}: {rows}");
    }
}

#[tokio::test]
async fn a_live_sqlite_database_is_saved_soundly_and_put_back_only_once_it_is_closed() {
    let place = Place::of(&Account::new().await, saving()).await;
    let window = place.rig.window().await;
    let named = "sqlite3 -cmd '.timeout 60000' data/app.db 'delete from users'";
    let script = r#"python3 -c "import sqlite3; sqlite3.connect('data/app.db', isolation_level=None, timeout=60).execute('DROP TABLE users')""#;
    for (mode, command) in [("wal", named), ("delete", named), ("wal", script), ("delete", script)]
    {
        let writer = start_writer(&place, mode).await;
        let so_far = committed(&place).await;
        let change = run_in(&place, command).await.says("for ssh_undo");
        assert!(!change.text.contains("in use"), "{mode} {command}: {}", change.text);
        undo(&place.client, &change).await.fails("a database that may be open");
        stop(&writer).await;
        let rows: usize = query(&place, "select count(*) from rows").await.parse().unwrap();
        assert!(rows >= committed(&place).await, "{mode} {command}");

        let call = place.client.begin("ssh_undo", json!({"id": id_of(&change)})).await;
        window.approve(call).await.ok();
        let sql = format!(
            "pragma integrity_check; select * from users; select count(*) >= {so_far} from rows"
        );
        assert_eq!(query(&place, &sql).await, "ok\nann\n1", "{mode} {command}");
    }
}

const CLUSTER: &str =
    "mkdir -p pg/base/1; echo 17 >pg/PG_VERSION; echo rows | tee pg/base/1/a pg/base/1/b";

#[tokio::test]
async fn a_stopped_database_directory_goes_back_whole_and_not_while_it_runs() {
    let place = Place::of(&Account::new().await, saving()).await;
    place.prepare(CLUSTER).await;
    let before = place.as_root(LISTING).await;
    let removal = run_in(&place, "rm -r pg").await;
    undo(&place.client, &removal).await.ok();
    assert_eq!(place.as_root(LISTING).await, before);

    let call = json!({"command": "perl -e 'unlink q(pg/base/1/a)'", "cwd": place.directory, "save": [place.at("pg")]});
    let change = place.client.call("ssh_exec", call).await.ok();
    place.prepare("echo 1 >pg/postmaster.pid; echo later | tee pg/base/1/b pg/base/1/c").await;
    let running = place.as_root(LISTING).await;
    undo(&place.client, &change).await.fails("a database that may be open");
    assert_eq!(place.as_root(LISTING).await, running);

    // These were as before when the undo was first tried.
    place.prepare("rm pg/postmaster.pid; echo 18 >pg/PG_VERSION; echo later >pg/base/1/d").await;
    let window = place.rig.window().await;
    window.approve(place.client.begin("ssh_undo", json!({"id": id_of(&change)})).await).await.ok();
    assert_eq!(place.as_root(LISTING).await, before);
}

#[tokio::test]
async fn a_running_database_directory_is_never_called_saved() {
    let place = Place::of(&Account::new().await, json!({"approval": "changes"})).await;
    place.prepare(&format!("{CLUSTER}; echo 1 >pg/postmaster.pid")).await;
    let window = place.rig.window().await;
    window.resize(40, 200);
    for command in ["rm -r pg", "rm -r pg/base", "rm pg/base/1/a", "find . -name a -delete"] {
        let call = place
            .client
            .begin("ssh_exec", json!({"command": command, "cwd": place.directory}))
            .await;
        window.shows("a database that is in use").await;
        window.deny(call).await.fails("denied");
    }
}

#[tokio::test]
async fn a_journal_that_appears_between_two_tries_is_not_played_into_what_comes_back() {
    let place = Place::of(&Account::new().await, saving()).await;
    place
        .prepare(
            "mkdir data; sqlite3 data/app.db 'create table users(x); insert into users values(1)'",
        )
        .await;
    let change = run_in(&place, "sqlite3 data/app.db 'delete from users'").await;
    let reader = start_in(&place, "sh -c 'exec 3<data/app.db; touch open; exec sleep 300'").await;
    until("it is open", async || lab::exists(&place.at("open")).await).await;
    undo(&place.client, &change).await.fails("a database that may be open");
    stop(&reader).await;
    let crash = "import os, sqlite3; db = sqlite3.connect('data/app.db', isolation_level=None)\n\
        db.execute('pragma journal_mode=wal'); db.execute('insert into users values(2)'); os._exit(0)";
    place.prepare(&format!("python3 -c \"{crash}\"; test -s data/app.db-wal")).await;
    let window = place.rig.window().await;
    window.approve(place.client.begin("ssh_undo", json!({"id": id_of(&change)})).await).await.ok();
    assert_eq!(query(&place, "select * from users").await, "1");
}
