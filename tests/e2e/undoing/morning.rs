//! The person reads what happened, and undoes it.

use super::*;

#[tokio::test]
async fn the_log_says_where_and_why_and_shows_each_change_once() {
    let [place, _] = places().await;
    let batch = json!({"command": ["echo a >a", "cat >b"], "cwd": place.directory,
        "description": "Make both", "stdin": "private words"});
    let change = place.client.call("ssh_exec", batch).await.ok();
    place.client.call("ssh_exec", json!({"command": "sh", "stdin": "touch ~/by-input"})).await.ok();
    place.client.exec("uptime").await;
    let outcomes: Vec<Value> =
        place.rig.audit().iter().map(|line| line["outcome"].clone()).collect();
    assert_eq!(outcomes, ["starting", "done", "starting", "done", "done"]);
    let (_, log) = place.rig.run("sshmcpd", &["log", "--changes"]).await;
    for text in [
        &place.directory,
        "why Make both",
        "$ cat >b",
        "input 13 bytes",
        "by-input",
        &id_of(&change),
    ] {
        assert_eq!(log.matches(text).count(), 1, "{text} in {log}");
    }
    assert!(!log.contains("uptime") && !place.rig.read("ssh-mcp/audit.jsonl").contains("private"));
}

#[tokio::test]
async fn the_person_undoes_from_the_command_line_and_from_the_window() {
    let [place, _] = places().await;
    place.prepare("echo old >f").await;
    let window = place.rig.window().await;

    let id = id_of(&run_in(&place, "echo new >f").await);
    assert!(place.rig.run("sshmcpd", &["undo"]).await.1.starts_with(&id));
    let arguments = ["undo", id.as_str()];
    let approve = async {
        window.shows("+old").await;
        window.decide("y").await;
    };
    let ((code, text), ()) = tokio::join!(place.rig.run("sshmcpd", &arguments), approve);
    assert_eq!((code, place.as_root("cat f").await.as_str()), (0, "old"), "{text}");

    let id = id_of(&run_in(&place, "rm f").await);
    window.press("\t");
    window.shows("rm f").await;
    window.press("\r");
    window.shows(&format!("change {id}")).await;
    window.press("u");
    window.shows("brings back").await;
    window.decide("y").await;
    until("the file is back", async || lab::exists(&place.at("f")).await).await;
}
