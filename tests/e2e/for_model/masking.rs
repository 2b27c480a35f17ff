//! Secrets do not reach the model.

use super::*;

#[tokio::test]
async fn no_tool_shows_a_secret() {
    let scene = Scene::new().await;
    let job = scene.client.call("ssh_exec", json!({"command": "cat .env", "detach": true})).await;
    let id = between(&job.text, "Job ", " ");
    let failing = json!({"files": {"path": "a", "content": "a"}, "validate": "cat .env; false"});
    for (tool, arguments) in [
        ("ssh_job_status", json!({"id": id, "wait": 20_000})),
        ("ssh_job_output", json!({"id": id})),
        ("ssh_job_output", json!({"id": id, "offset": 24})),
        ("ssh_file_read", json!({"path": ".env"})),
        ("ssh_exec", json!({"command": "grep -rn PASS .env >&2"})),
        ("ssh_exec", json!({"command": "cut -d= -f2 .env"})),
        ("ssh_exec", json!({"command": "head -c 26 .env; sleep 0.1; tail -c +27 .env"})),
        ("ssh_log_tail", json!({"path": ".env"})),
        ("ssh_log_search", json!({"path": ".env", "query": "pass"})),
        ("ssh_wait", json!({"command": "cat .env"})),
        ("ssh_terminal", json!({"action": "open", "command": "cat .env", "until": "PASS"})),
        ("ssh_file_write", failing),
        (
            "ssh_file_edit",
            json!({"path": ".env", "edits": {"old": "80", "new": "81"}, "dry_run": true}),
        ),
        (
            "ssh_file_edit",
            json!({"path": ".env", "edits": {"old": "DB_PASSWORD=Zq8w!", "new": "x"}}),
        ),
        (
            "ssh_plan",
            json!({"steps": [{"tool": "ssh_exec", "arguments": {"command": "cat .env"}}]}),
        ),
        (
            "ssh_fleet",
            json!({"profiles": "h", "tool": "ssh_file_read", "arguments": {"path": ".env"}}),
        ),
    ] {
        let text = scene.client.call(tool, arguments).await.says("[[secret:").text;
        assert!(!text.contains(&PASSWORD[6..]), "{tool}: {text}");
    }
    scene
        .client
        .call("ssh_file_read", json!({"path": ".env", "binary": true}))
        .await
        .fails("holds a secret");
    scene.account.run(&format!("echo 'say {}' >note", scene.account.password)).await;
    assert!(scene.read("note").await.starts_with("say [[secret:"));
}

#[tokio::test]
async fn a_key_stays_masked_in_a_range_of_lines_and_across_a_cut() {
    let scene = Scene::new().await;
    let keys =
        scene.account.run("for k in a b c; do openssl genrsa -out $k 2048; done; cat a b c").await;
    // The end that is kept of a long output starts inside the key.
    let cut = "seq 800000; cat b; head -c 2162000 /dev/zero | tr '\\0' '\\n'";
    let long = scene.client.exec(cut).await.text;
    let id = between(&long, r#""id": ""#, "\"");
    let mut seen = scene
        .client
        .tool("ssh_output", json!({"id": id, "query": "[a-z]"}))
        .await
        .says("END PRIVATE")
        .text;
    assert!(!seen.contains("BEGIN PRIVATE"));
    seen += &scene
        .client
        .call("ssh_file_read", json!({"path": "a", "offset": 5, "limit": 3}))
        .await
        .says("[[secret:")
        .text;
    seen += &scene
        .client
        .call("ssh_log_tail", json!({"path": "c", "lines": 6}))
        .await
        .says("[[secret:")
        .text;
    for line in keys.lines().filter(|line| !line.starts_with('-') && line.len() >= 16) {
        assert!(!seen.contains(&line[line.len() - 16..]), "{seen}");
    }
}

#[tokio::test]
async fn only_the_person_can_reveal_or_switch_masking_off() {
    let scene = Scene::new().await;
    let window = scene.rig.window().await;
    let reveal = scene.client.begin("ssh_file_read", json!({"path": ".env", "reveal": true})).await;
    window.shows("unmasked").await;
    window.approve(reveal).await.says(PASSWORD);
    let reveal =
        scene.client.begin("ssh_exec", json!({"command": "cat .env", "reveal": true})).await;
    assert!(!window.deny(reveal).await.text.contains(PASSWORD));

    let profile = scene.account.sudo_profile(json!({"approval": "never", "maskSecrets": false}));
    scene.rig.set_profiles(json!({"profiles": {"h": profile}}));
    assert!(!scene.read(".env").await.contains(PASSWORD));
    window.shows("maskSecrets: true → false").await;
    window.decide("y").await;
    until("masking is off", async || scene.read(".env").await.contains(PASSWORD)).await;
}

#[tokio::test]
async fn few_lines_of_a_real_etc_are_touched() {
    // Other tests add files, so this is the image as it was installed.
    let cache = std::fs::read_dir(lab::cache()).unwrap();
    let image =
        cache.map(|entry| entry.unwrap().path()).find(|path| path.join("etc/nginx").is_dir());
    let mut grep = std::process::Command::new("grep");
    let found = grep.args(["-rIh", "."]).arg(image.unwrap().join("etc")).output().unwrap();
    let text = String::from_utf8_lossy(&found.stdout);
    let (lines, touched) = (text.lines().count(), ssh_mcp_secrets::find(&text).len());
    assert!(lines > 5000 && touched * 1000 < lines, "{touched} of {lines}");
}

#[tokio::test]
async fn a_secret_that_only_its_file_or_its_neighbours_show_is_masked() {
    let scene = Scene::new().await;
    let files = "mkdir secrets; echo hidden-a >secrets/a; echo hidden-b >secrets/b; echo hidden-c >secrets/c
        printf -- '- name: DB_PASSWORD\\n  value: hidden-d\\n' >pod.yml";
    scene.account.run(files).await;
    for (tool, arguments) in [
        ("ssh_exec", json!({"command": "cat secrets/a"})),
        ("ssh_log_tail", json!({"path": "secrets/b"})),
        (
            "ssh_file_write",
            json!({"files": {"path": "secrets/c", "content": "x"}, "dry_run": true}),
        ),
        ("ssh_log_search", json!({"path": "pod.yml", "query": "PASSWORD", "context": 1})),
    ] {
        let text = scene.client.call(tool, arguments).await.says("[[secret:").text;
        assert!(!text.contains("hidden"), "{text}");
    }
}
