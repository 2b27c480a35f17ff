//! Answering from a phone, in a real browser behind a real proxy.

mod refusals;
mod scene;
mod setting;

use ssh_mcp_tests::*;

use self::scene::Scene;

#[tokio::test]
async fn with_no_window_a_phone_approves_denies_and_pauses() {
    let mut scene = Scene::paired().await;
    scene
        .account
        .run("mkdir old; echo 1 >old/log; printf 'PORT=80\\nAPI_TOKEN=Xy7abc9Qz41\\n' >app.env")
        .await;
    let client = scene.rig.client().await;
    let edits = json!([{"old": "PORT=80", "new": "PORT=8080"}]);
    let steps = json!([
        {"tool": "ssh_file_edit", "arguments": {"path": "app.env", "edits": edits}},
        {"tool": "ssh_exec", "arguments": {"command": "rm -r old"}},
        {"tool": "ssh_exec", "arguments": {"command": "pkill -x no-such-worker || true"}},
    ]);
    let plan =
        client.begin("ssh_plan", json!({"steps": steps, "description": "Move to port 8080"})).await;
    scene.open_request("plan").await;
    for text in ["DESTRUCTIVE", "-PORT=80\n+PORT=8080", "API_TOKEN=[[secret]]", "Approve"] {
        scene.phone.shows(text).await;
    }
    let lowest_fact = "return document.querySelector('dl').getBoundingClientRect().bottom";
    assert!(scene.phone.run(lowest_fact).await.as_f64().unwrap() < 844.0);
    assert_eq!(scene.phone.run("return document.documentElement.scrollWidth").await, 390);
    scene.phone.screenshots("plan").await;
    scene.phone.tap("Approve").await;
    plan.reply().await.ok().says("3 of 3 steps");
    assert_eq!(scene.account.run("head -1 app.env; ls").await, "PORT=8080\napp.env");

    let call = client.begin("ssh_exec", json!({"command": "sudo rm /etc/motd"})).await;
    scene.open_request("motd").await;
    scene.phone.shows("Its sudo password is not on file").await;
    scene.phone.fill("message", "Not tonight").await;
    scene.phone.screenshots("sudo").await;
    scene.phone.tap("Deny").await;
    call.reply().await.fails("They say: Not tonight");
    let decided: Vec<Value> =
        scene.rig.audit().into_iter().filter(|line| line["decided_by"] == "person").collect();
    assert!(
        decided.len() > 3 && decided.iter().all(|line| line["phone"] == "Pixel"),
        "{decided:?}"
    );

    scene.phone.shows("1 never ran").await;
    scene.phone.tap("Pause all").await;
    scene.phone.shows("PAUSED").await;
    let held = client.begin("ssh_exec", json!({"command": "touch later"})).await;
    until("the call is held", async || !client.progress().is_empty()).await;
    scene.phone.screenshots("summary").await;
    assert_has(&scene.rig.status().await["warnings"].to_string(), "PAUSED");
    assert!(!scene.account.has("later").await);
    scene.phone.tap("Resume").await;
    held.reply().await.ok();

    let bytes = "return performance.getEntries().filter(one => one.encodedBodySize && !one.name.endsWith('/api'))
                   .reduce((sum, one) => sum + one.encodedBodySize, 0)";
    assert!((5_000..50_000).contains(&scene.phone.run(bytes).await.as_u64().unwrap()));
}

#[tokio::test]
async fn a_parked_request_is_run_from_a_phone_and_hostile_text_stays_text() {
    let mut scene = Scene::paired().await;
    let file = json!({"approvalWait": 1, "phone": {"url": scene.url, "port": scene.port},
        "profiles": {"h": scene.account.profile(json!({"approval": "changes"}))}});
    scene.rig.set_profiles(file);
    let hostile = "<img src=x onerror=alert(1)><b>\u{202e}\u{1b}[2J";
    let steps = json!([
        {"tool": "ssh_exec", "arguments": {"command": format!("echo '{hostile}' >>ran")}},
        {"tool": "ssh_file_write", "arguments": {"files": [{"path": "<i>\u{202e}.txt", "content": hostile}]}},
    ]);
    let (client, plan) =
        (scene.rig.client().await, json!({"steps": steps, "description": hostile}));
    client.call("ssh_plan", plan.clone()).await.fails("repeat this call unchanged");
    client.call("ssh_plan", plan).await.fails("parked");
    drop(client);

    scene.phone.tap("parked").await;
    scene.phone.shows("Its session has ended").await;
    scene.phone.shows(r"<i>\u{202e}.txt").await;
    let text = scene.phone.text().await;
    assert!(
        text.matches(r"<img src=x onerror=alert(1)><b>\u{202e}\u{1b}[2J").count() >= 3,
        "{text}"
    );
    assert!(!text.contains(['\u{202e}', '\u{1b}']) && !text.contains("Approve"), "{text}");
    assert_eq!(scene.phone.run("return document.querySelectorAll('img, i, b').length").await, 0);
    scene.phone.screenshots("hostile").await;
    scene.phone.tap("Run it now").await;
    scene.phone.tap("waiting since").await;
    scene.phone.shows("Since it was first asked").await;
    assert!(!scene.account.has("ran").await);
    scene.phone.tap("Approve").await;
    scene.phone.shows("1 done").await;
    assert_eq!(scene.account.run("wc -l <ran").await, "1");
}
