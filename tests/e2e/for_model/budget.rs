//! Text alone, within a budget.

use super::*;

#[tokio::test]
async fn a_model_gets_text_alone_and_a_program_gets_what_it_always_did() {
    let scene = Scene::new().await;
    let tools = scene.client.service.list_all_tools().await.unwrap();
    assert!(tools.iter().all(|tool| tool.output_schema.is_none()));
    assert_eq!(scene.client.exec("echo ok").await.text, "ok\n");

    let mut shim = scene.rig.command("ssh-mcp");
    shim.env("SSH_MCP_AUDIENCE", "program");
    let program = Client::start(shim, false).await;
    assert_eq!(program.service.list_all_tools().await.unwrap().len(), tools.len() - 1);
    let reply = program.exec("cat .env; echo '[[secret:0123456789ab]]'; seq 20000").await;
    assert!(reply.stdout().contains(PASSWORD) && reply.text.len() > 100_000);
    reply.says("[[secret:0123456789ab]]");
}

#[tokio::test]
async fn every_status_survives_a_cut_and_the_middle_can_be_read_without_a_second_run() {
    let scene = Scene::new().await;
    let commands = ["echo x >>runs; seq 150000", "echo oops >&2; exit 9", "yes again | head -5000"];
    let reply = scene.client.call("ssh_exec", json!({"command": commands})).await;
    assert!(
        reply.text.len() <= 24_000 && reply.text.starts_with("[1: exit 0; 2: exit 9; 3: exit 0]")
    );
    let text = reply.says("\n150000\n").says("oops").says("repeated 4999 more times").text;
    let id = between(&text, r#""id": ""#, "\"");
    let output = async |arguments| {
        scene.client.tool("ssh_output", merged(json!({"id": id}), arguments)).await
    };
    let page = output(json!({"offset": between(&text, r#""offset": "#, "}")})).await.ok().text;
    let last_shown: u32 =
        text.split("\n[… ").next().unwrap().lines().last().unwrap().parse().unwrap();
    assert!(page.len() <= 24_000 && page.starts_with(&format!("{}\n", last_shown + 1)), "{page}");
    output(json!({"query": "^7500.$"})).await.ok().says("10 matching lines").says(": 75009");
    assert!(output(json!({"query": "1"})).await.says("did not fit").text.len() <= 24_000);
    output(json!({"id": "o0"})).await.fails("no output");
    assert_eq!(scene.account.run("cat runs").await, "x");
}

#[tokio::test]
async fn a_large_file_is_cut_and_cannot_be_written_back_so() {
    let scene = Scene::new().await;
    scene.account.run("seq 700000 >big").await;
    let text = scene.read("big").await;
    assert!(text.len() <= 24_000);
    scene.write("big", &text).await.fails("note of a cut");
    assert_eq!(scene.account.run("wc -l <big").await, "700000");
    let folded = scene.client.exec("yes same | head -30").await.text;
    scene.write("big", &folded).await.fails("note of a cut");
    let paths: Vec<&str> =
        (0..80).map(|index| if index == 55 { "gone" } else { "small" }).collect();
    scene.account.run("seq 300 >small").await;
    scene.client.call("ssh_file_read", json!({"path": paths})).await.says("/gone\n");
    let slow = json!({"command": format!("seq 99999; {}", lab::long_sleep()), "timeout": 2000});
    assert!(scene.client.call("ssh_exec", slow).await.fails("timed out").text.len() < 10_000);
}

#[tokio::test]
async fn recursive_listings_and_searches_skip_git_and_node_modules_and_say_so() {
    let scene = Scene::new().await;
    scene
        .account
        .run(
            "mkdir -p p/.git p/a/node_modules; echo hit | tee p/.git/x1 p/a/node_modules/x2 p/a/x3",
        )
        .await;
    for (tool, extra) in [("ssh_file_list", json!({})), ("ssh_log_search", json!({"query": "hit"}))]
    {
        let call = |path| merged(json!({"path": path, "recursive": true}), extra.clone());
        let text = scene.client.call(tool, call("p")).await.ok().says("x3").says("left out").text;
        assert!(!text.contains("x1") && !text.contains("x2"), "{text}");
        scene.client.call(tool, call("p/.git")).await.ok().says("x1");
    }
}
