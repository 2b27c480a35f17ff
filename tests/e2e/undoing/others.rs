//! Other people and programs work on the same files.

use super::*;

/// Starts a program as the login, in the place, and gives its process id.
pub async fn start_in(place: &Place, program: &str) -> String {
    let user = &place.user;
    let as_login = format!("setpriv --reuid {user} --regid {user} --init-groups");
    place
        .as_root(&format!("{as_login} timeout 300 {program} </dev/null >/dev/null 2>&1 & echo $!"))
        .await
}

pub async fn stop(pid: &str) {
    lab::root(&format!("kill {pid}; timeout 60 tail -s 0.02 --pid {pid} -f /dev/null")).await;
}

#[tokio::test]
async fn a_later_change_by_a_person_is_left_and_named() {
    let place = Place::of(&Account::new().await, saving()).await;
    for theirs in ["rsync -aI v2/ live/", "cp -p v2/app live/app", "sed -i s/1/2/ live/app"] {
        // Neither size nor mtime tells the two versions apart.
        place.prepare("rm -rf ./*; mkdir v1 v2; echo 1 | tee v1/app v1/rest; echo 2 >v2/app; touch -d 2020-01-01 v?/*").await;
        let change = run_in(&place, "cp -a v1 live").await;
        place.prepare(theirs).await;
        undo(&place.client, &change).await.fails("live/app: it has changed since");
        assert_eq!(place.as_root("grep -r . live").await, "live/app:2", "{theirs}");
    }
}

#[tokio::test]
async fn a_name_that_has_been_taken_since_is_not_called_gone() {
    let place = Place::of(&Account::new().await, saving()).await;
    place.prepare("echo a >a").await;
    let change = run_in(&place, "mv a b").await;
    place.prepare("mv b a; echo theirs >b").await;
    let window = place.rig.window().await;
    window.resize(40, 200);
    let call = place.client.begin("ssh_undo", json!({"id": id_of(&change)})).await;
    window.shows("/b has changed since").await;
    window.deny(call).await.fails("denied");
    assert_eq!(place.as_root("cat a b").await, "a\ntheirs");
}

#[tokio::test]
async fn a_deleted_log_is_saved_as_it_was_whatever_its_writer_does_next() {
    let place = Place::of(&Account::new().await, saving()).await;
    let store = format!("/home/{}/.ssh-mcp/changes", place.user);
    for (command, next) in
        [("rm logs/app.log", "head -c 5M /dev/zero >&3"), ("rm -r logs", ": >/proc/self/fd/3")]
    {
        place.prepare("rm -rf ./*; mkdir logs; echo first >logs/app.log").await;
        let writer = format!(
            "exec 3>>logs/app.log; touch open; while test -e logs/app.log; do sleep 0.05; done; {next}; touch written"
        );
        start_in(&place, &format!("sh -c '{writer}'")).await;
        until("the log is open", async || lab::exists(&place.at("open")).await).await;
        let change = run_in(&place, command).await;
        until("the writer has gone on", async || lab::exists(&place.at("written")).await).await;
        assert_eq!(lab::root(&format!("find {store} -size +100k")).await, "");
        undo(&place.client, &change).await.ok();
        assert_eq!(place.as_root("cat logs/app.log").await, "first");
    }
}

#[tokio::test]
async fn a_file_that_is_open_for_writing_is_left_until_the_person_agrees() {
    let place = Place::of(&Account::new().await, saving()).await;
    let change = run_in(&place, "echo a >log; echo b >other").await;
    let writer = start_in(&place, "sh -c 'exec 3>>log; touch open; exec sleep 300'").await;
    until("the log is open", async || lab::exists(&place.at("open")).await).await;
    undo(&place.client, &change).await.fails("log: a process has it open for writing");
    assert_eq!(place.as_root("ls").await, "log\nopen");
    let window = place.rig.window().await;
    let call = place.client.begin("ssh_undo", json!({"id": id_of(&change)})).await;
    window.shows("OPEN for writing").await;
    window.approve(call).await.ok();
    stop(&writer).await;
    assert_eq!(place.as_root("ls").await, "open");
}

#[tokio::test]
async fn an_undo_in_place_waits_for_a_write_of_the_same_file_and_then_leaves_it() {
    let place = Place::of(&Account::new().await, saving()).await;
    place.prepare("echo first >f; ln f twin").await;
    let change = run_in(&place, "echo second >f; echo x >other").await;
    let files = json!({"path": place.at("f"), "content": "third"});
    let validate =
        format!("cd {}; touch checking; until test -e go; do sleep 0.05; done", place.directory);
    let write =
        place.client.begin("ssh_file_write", json!({"files": files, "validate": validate})).await;
    until("the write is being checked", async || lab::exists(&place.at("checking")).await).await;
    undo(&place.rig.client().await, &change).await.fails("/f: ");
    place.prepare("touch go").await;
    write.reply().await.ok();
    assert_eq!(place.as_root("cat twin").await, "third");
}

#[tokio::test]
async fn an_undo_in_place_closes_a_file_before_its_secret_is_back() {
    let place = Place::of(&Account::new().await, saving()).await;
    place.prepare("(echo secret; head -c 20M /dev/zero) >f; chmod 600 f; ln f twin").await;
    let change = run_in(&place, "echo public >f; chmod 644 f").await;
    let spy = "import os\nf = open('f', 'rb', 0)\nopen('spying', 'w')\n\
        while os.pread(f.fileno(), 6, 0) == b'public': pass\n\
        open('seen', 'w').write('%s %o' % (os.pread(f.fileno(), 6, 0).decode(), os.stat('f').st_mode & 0o777))";
    start_in(&place, &format!("nice python3 -c \"{spy}\"")).await;
    until("it is watched", async || lab::exists(&place.at("spying")).await).await;
    undo(&place.client, &change).await.ok();
    until("it was seen", async || lab::attempt(&format!("test -s {}", place.at("seen"))).await.0)
        .await;
    assert_eq!(
        place.as_root("cat seen; echo; head -n 1 twin; rm f twin").await,
        "secret 600\nsecret"
    );
}
