//! Requests that nobody answers.

use super::*;

const COUNT: &str = "echo run >>runs; rm -r old";

async fn scene() -> (Account, Rig, Client) {
    let account = Account::new().await;
    account.run("mkdir old; touch old/a").await;
    let rig = impatient(account.profile(json!({})));
    let client = rig.client().await;
    (account, rig, client)
}

#[tokio::test]
async fn an_agent_learns_of_the_decision_and_its_repeat_does_not_run_it_twice() {
    let (account, rig, client) = scene().await;
    let call = json!({"command": "acmectl sync 2>/dev/null; echo run >>runs; echo its\\ output"});
    let request = park(&client, "ssh_exec", call.clone()).await;
    client.call("ssh_wait", json!({"request": request, "timeout": 200})).await.says("NOT decided");
    let waiting = client.begin("ssh_wait", json!({"request": request})).await;
    let window = rig.window().await;
    choose_to_run(&window).await;
    window.shows("planned afresh").await;
    window.approve(waiting).await.says("Decided.").says("done: ssh_exec").says("its output");
    client.call("ssh_exec", call).await.fails("already run this call");
    assert_eq!(account.run("cat runs").await, "run");
}

#[tokio::test]
async fn a_yes_lets_a_living_session_repeat_and_a_denial_reaches_the_history() {
    let (account, rig, client) = scene().await;
    let window = rig.window().await;
    for (command, key, decision) in
        [("rm old/a", "n", "denied by the person"), (COUNT, "y", "Repeat the call")]
    {
        let request = park(&client, "ssh_exec", json!({"command": command})).await;
        window.shows("parked").await;
        window.press("\r");
        window.decide(key).await;
        client.call("ssh_wait", json!({"request": request})).await.says(decision);
    }
    assert!(account.has("old/a").await);
    client.exec(COUNT).await.ok();
    assert_eq!(account.run("cat runs").await, "run");
}

#[tokio::test]
async fn an_equal_call_takes_the_place_of_a_parked_one() {
    let (_account, rig, client) = scene().await;
    let request = park(&client, "ssh_exec", json!({"command": COUNT})).await;
    end_session(&rig, client).await;
    let later = rig.client().await;
    later.call("ssh_exec", json!({"command": COUNT, "description": "Again"})).await.fails(&request);
    rig.until_waiting(1).await;
    assert_eq!(
        later.call("ssh_history", json!({})).await.each("entries", "standing"),
        json!(["waiting"])
    );
}

#[tokio::test]
async fn what_runs_late_is_what_is_shown_then_and_needs_its_local_files() {
    let (account, rig, client) = scene().await;
    account.run("echo 'rm old/a' >clean.sh").await;
    let local = rig.write("work/site/index.html", "new");
    park(&client, "ssh_upload", json!({"local_path": "site", "remote_path": "~/old"})).await;
    park(&client, "ssh_exec", json!({"command": "sh clean.sh"})).await;
    end_session(&rig, client).await;
    std::fs::remove_dir_all(local.parent().unwrap()).unwrap();
    account.run("echo 'rm -r old # as edited' >clean.sh").await;
    let window = rig.window().await;
    choose_to_run(&window).await;
    let history = async || rig.client().await.call("ssh_history", json!({})).await.text;
    until("it is refused", async || history().await.contains("remark")).await;
    rig.until_waiting(2).await;
    choose_to_run(&window).await;
    window.shows("planned afresh").await;
    window.armed().await;
    window.shows("as edited").await;
    assert!(account.has("old/a").await);
}

#[tokio::test]
async fn parked_requests_are_limited_in_number_and_size() {
    let (_account, _rig, client) = scene().await;
    let large =
        json!({"files": [{"path": "~/.profile", "content": "#".repeat(1 << 20)}], "ask": true});
    client.call_with_own("ssh_file_write", large.clone()).await.fails("Approval pending");
    client.call_with_own("ssh_file_write", large).await.fails("over 1 MiB");
    for number in 0..32 {
        park(&client, "ssh_exec", json!({"command": format!("acmectl sync {number}")})).await;
    }
    client.exec(COUNT).await.fails("Approval pending");
    client.exec(COUNT).await.fails("32 requests are parked already");
}

#[tokio::test]
async fn a_grant_for_hours_covers_one_exact_call() {
    let account = Account::with_free_sudo().await;
    let rig = Rig::with(account.profile(json!({})));
    let (client, window) = (rig.client().await, rig.window().await);
    let touch = |name| json!({"command": format!("touch {}/{name}", account.home), "sudo": true});
    let call = client.begin("ssh_exec", touch("a")).await;
    window.decide("H").await;
    call.reply().await.ok();
    client.call("ssh_exec", touch("a")).await.ok();
    window.deny(client.begin("ssh_exec", touch("b")).await).await.fails("denied");
}

#[tokio::test]
async fn a_call_that_is_no_longer_held_takes_the_place_of_its_parked_request() {
    let (account, rig, client) = scene().await;
    account.run("echo 'rm -r old' >s.sh").await;
    park(&client, "ssh_exec", json!({"command": "sh s.sh"})).await;
    account.run("echo 'echo run >>runs' >s.sh").await;
    client.call("ssh_exec", json!({"command": "sh s.sh", "description": "Again"})).await.ok();
    rig.until_waiting(0).await;
    assert_eq!(
        client.call("ssh_history", json!({})).await.each("entries", "standing"),
        json!(["done"])
    );
}

#[tokio::test]
async fn a_yes_that_the_agent_never_uses_leaves_the_request_parked() {
    let (account, rig, client) = scene().await;
    let window = rig.window().await;
    park(&client, "ssh_exec", json!({"command": COUNT})).await;
    window.shows("parked").await;
    window.press("\r");
    window.decide("y").await;
    end_session(&rig, client).await;
    choose_to_run(&window).await;
    window.shows("planned afresh").await;
    window.decide("y").await;
    until("it has run", async || account.has("runs").await).await;
}

#[tokio::test]
async fn the_history_tells_of_a_denial_a_partial_write_and_a_step_left_as_a_job() {
    let (_account, rig, client) = scene().await;
    let window = rig.window().await;
    client.exec(COUNT).await.fails("Approval pending");
    window.decide("n").await;
    let history = async || client.call("ssh_history", json!({})).await;
    until("the denial is logged", async || history().await.text.contains("denied by the person"))
        .await;
    let files =
        json!([{"path": "~/a", "content": "a"}, {"path": "/srv/closed-to-all", "content": "b"}]);
    client.call("ssh_file_write", json!({"files": files})).await.says("1/2");
    let job = json!({"tool": "ssh_exec", "arguments": {"command": "touch b", "detach": true}});
    client.call("ssh_plan", json!({"steps": [job]})).await.ok();
    assert_eq!(
        history().await.each("entries", "standing"),
        json!(["left_as_job", "failed", "never_ran"])
    );
}
