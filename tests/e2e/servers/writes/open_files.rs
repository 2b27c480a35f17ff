//! Writes to a file that a program has open.

use ssh_mcp_tests::*;

use super::{assert_method, edit, unattended, write};

fn append(path: &str, text: &str) -> Value {
    json!({"files": {"path": path, "content": text, "append": true}})
}

#[tokio::test]
async fn appending_to_a_busy_log_loses_no_line() {
    for place in Place::each().await {
        place.prepare("touch log").await;
        let writer =
            "n=0; until [ -e stop ] || [ $n = 9000 ]; do echo $((n += 1)); sleep 0.005; done
            echo $n >count";
        place.as_root(&format!("({writer}) >>log 2>&1 </dev/null &")).await;
        for text in ["one\n", "two\n", &"long\n".repeat(3000)] {
            let reply = place.client.call("ssh_file_write", append(&place.at("log"), text)).await;
            assert_method(reply, "in_place").says("sha256 verified");
        }
        place.as_root("touch stop; until [ -s count ]; do sleep 0.02; done").await;
        place.as_root("grep '^[0-9]' log | diff - <(seq $(cat count))").await;
        let ours = place.as_root("echo $(grep -v '^[0-9]' log | uniq -c)").await;
        assert_eq!(ours, "1 one 1 two 3000 long");
    }
}

#[tokio::test]
async fn a_writer_goes_on_in_a_file_that_is_edited_or_emptied() {
    let place = unattended().await;
    let (client, path) = (&place.client, place.at("app[1].log"));
    place.prepare("echo old >'app[1].log'; mkfifo lines").await;
    let writer = format!("cat <>lines >>'{path}' 2>&1 & echo $!");
    let pid = client.exec(&format!("cd {}; {writer}", place.directory)).await.stdout().to_owned();
    let then_holds = async |expected: &str| {
        place.as_root("echo more >lines").await;
        until("the line is there", async || place.as_root("cat app*").await == expected).await;
    };
    then_holds("old\nmore").await;
    let edited = client.call("ssh_file_edit", edit(&path, "old", "new")).await;
    assert_method(edited, "in_place").says("open for writing");
    then_holds("new\nmore\nmore").await;
    let as_root = merged(write(&path, ""), json!({"sudo": true}));
    assert_method(client.call("ssh_file_write", as_root).await, "in_place");
    then_holds("more").await;
    lab::root(&format!("kill {pid}")).await;
}

#[tokio::test]
async fn an_append_that_fails_or_does_not_validate_is_taken_back() {
    let place = unattended().await;
    let (client, path) = (&place.client, place.at("small/f"));
    place.prepare("mkdir small; mount -t tmpfs -o size=4k none small; printf old >small/f").await;
    let too_much = client.call("ssh_file_write", append(&path, &"x".repeat(5000))).await;
    let checked = merged(append(&path, "new\n"), json!({"validate": "false", "sudo": true}));
    let invalid = client.call("ssh_file_write", checked).await;
    assert_eq!(place.as_root("cat small/f; ls -A small; umount small").await, "oldf");
    too_much.fails("unchanged");
    invalid.fails("the old content is back");
}
