//! Work that goes on when nobody is at the desk, and what the morning says about it.

mod parked;
mod plans;
mod tasks;

use ssh_mcp_tests::*;

/// A call waits one second for the person.
fn impatient(profile: Value) -> Rig {
    Rig::new(json!({"approvalWait": 1, "profiles": {"h": profile}}))
}

fn step(command: &str) -> Value {
    json!({"tool": "ssh_exec", "arguments": {"command": command}})
}

/// It runs until the test makes the file `go`.
const SLOW: &str = "touch begun; until [ -e go ]; do sleep 0.05; done";

/// Gives the request's id.
async fn park(client: &Client, tool: &str, arguments: Value) -> String {
    client.call(tool, arguments.clone()).await.fails("Approval pending");
    let parked = client.call(tool, arguments).await.fails("parked for 24 hours");
    parked.text.split('"').nth(3).unwrap().to_owned()
}

async fn end_session(rig: &Rig, client: Client) {
    drop(client);
    until("no session is left", async || rig.status().await["sessions"] == json!([])).await;
}

/// Leaves the request on the screen, planned afresh.
async fn choose_to_run(window: &Window) {
    window.shows("parked").await;
    window.press("\r");
    window.shows("run it now").await;
    window.press("r");
}

/// What a new session, the command line and the window say, newest first. All must agree.
async fn account_of(rig: &Rig, window: &Window) -> Vec<String> {
    let history = rig.client().await.call("ssh_history", json!({"since": "1h"})).await.ok();
    let outcomes: Vec<String> = serde_json::from_value(history.each("entries", "outcome")).unwrap();
    let (_, log) = rig.run("sshmcpd", &["log", "--changes"]).await;
    let headings: Vec<&str> = log.lines().filter(|line| !line.starts_with(' ')).collect();
    assert_eq!(headings.len(), outcomes.len(), "{log}");
    window.resize(45, 200);
    window.press("2");
    for (outcome, line) in outcomes.iter().zip(headings.iter().rev()) {
        assert_has(line, &format!(" {outcome}:"));
    }
    for standing in history.each("entries", "standing").as_array().unwrap() {
        window.shows(&standing.as_str().unwrap().replace('_', " ")).await;
    }
    outcomes
}

#[tokio::test]
async fn a_night_goes_on_unattended_and_the_morning_tells_the_truth() {
    let account = Account::new().await;
    account.run("mkdir old; echo 1 >release").await;
    let rig = impatient(account.profile(json!({})));
    let (client, window) = (rig.client().await, rig.window().await);
    let mut steps = vec![step("echo 2 >release"), step(SLOW)];
    steps.extend((3..=12).map(|number| step(&format!("echo {number} >>done"))));
    let deploy = json!({"steps": steps, "description": "Deploy release 2"});
    client.call("ssh_plan", deploy.clone()).await.fails("Approval pending");
    window.decide("y").await;
    let started = client.call("ssh_plan", deploy).await.ok().says("STILL RUNNING");
    let failing =
        json!({"steps": [step("touch new"), step("false"), step("touch never")], "rollback": true});
    client.call("ssh_plan", failing).await.fails("stopped at step 2");
    park(&client, "ssh_exec", json!({"command": "rm -r old && echo once >>runs"})).await;
    park(&client, "ssh_exec", json!({"command": "acmectl sync"})).await;
    end_session(&rig, client).await;
    drop(window);

    account.run("touch go").await;
    let morning = rig.client().await;
    let job = json!({"id": started.fields["job_id"], "wait": 60_000});
    morning.call("ssh_job_status", job.clone()).await.says("finished with exit 0");
    morning.call("ssh_job_output", job).await.says("== 12. ssh_exec").says("Done: 12 of 12 steps");
    assert_eq!(account.run("wc -l <done; cat release").await, "10\n2");

    let window = rig.window().await;
    window.shows("rolled back").await;
    assert!(!window.screen().contains("Nothing is waiting"), "{}", window.screen());
    choose_to_run(&window).await;
    window.shows("Since it was first asked").await;
    window.shows("a plan of 12 steps").await;
    assert!(account.has("old").await);
    window.decide("y").await;
    let has_run =
        async || rig.ended_calls().last().is_some_and(|line| line["exit_codes"] == json!([0]));
    until("the parked request has run", async || account.has("runs").await && has_run().await)
        .await;
    let mut expected =
        ["done", "done", "waiting for the person", "failed at step 2 of 3, and rolled back"];
    assert_eq!(account_of(&rig, &window).await, expected);

    rig.kill_daemon().await;
    drop(window);
    expected[2] = "never ran, as its request has lapsed";
    assert_eq!(account_of(&rig, &rig.window().await).await, expected);
    assert_eq!(account.run("cat runs").await, "once");
}
