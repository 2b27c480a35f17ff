//! Plans that outlast their call.

use super::*;

async fn detached(client: &Client, account: &Account) -> Value {
    let steps = [step("touch first"), step(SLOW), step("touch last")];
    let plan = json!({"steps": steps, "rollback": true, "detach": true});
    let id = client.call("ssh_plan", plan).await.ok().fields["job_id"].take();
    until("it is at its slow step", async || account.has("begun").await).await;
    json!({"id": id})
}

#[tokio::test]
async fn a_killed_plan_is_rolled_back_and_only_its_own_session_need_not_ask() {
    let account = Account::new().await;
    let rig = impatient(account.profile(json!({})));
    let client = rig.client().await;
    let job = detached(&client, &account).await;
    let stranger = rig.client().await;
    stranger.call("ssh_job_list", json!({})).await.says("running (step 2 of 3)");
    stranger.call("ssh_job_kill", job.clone()).await.fails("Approval pending");
    client.call("ssh_job_kill", job).await.ok().says("stopped at step 2");
    assert!(!account.has("first").await && !account.has("last").await);
    stranger.call("ssh_history", json!({})).await.says("cut off at step 2 of 3, and");
}

#[tokio::test]
async fn a_plan_ends_with_its_daemon_and_is_told_as_cut_off() {
    let account = Account::new().await;
    let rig = impatient(account.profile(json!({})));
    let job = detached(&rig.client().await, &account).await;
    rig.client().await.call("ssh_history", json!({})).await.says("running at step 2 of 3");
    rig.kill_daemon().await;
    let client = rig.client().await;
    client.call("ssh_job_status", job).await.says("lost").says("cut off at step 2 of 3");
    let history = client.call("ssh_history", json!({})).await.says("step 3, not run: touch last");
    account.run("touch go").await;
    let id = &history.fields["entries"][0]["change_id"];
    client.call("ssh_undo", json!({"id": id, "paths": ["~/first"]})).await.ok();
    assert!(!account.has("first").await);
}

#[tokio::test]
async fn a_cancel_stops_a_plan_that_has_no_job_id_yet() {
    let account = Account::new().await;
    let rig = Rig::with(account.profile(json!({})));
    let client = rig.client().await;
    let call = client.begin("ssh_plan", json!({"steps": [step(SLOW), step("touch last")]})).await;
    until("it has begun", async || account.has("begun").await).await;
    call.cancel().await;
    let history = async || client.call("ssh_history", json!({})).await.text;
    until("it is cut off", async || history().await.contains("cut off at step 1 of 2")).await;
}
