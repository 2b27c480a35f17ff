//! Secrets do not reach the model.

use std::time::Duration;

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

#[tokio::test]
async fn a_secret_that_a_command_picks_out_of_a_file_is_masked() {
    for account in [Account::with_sudo().await, Account::with_free_sudo().await] {
        picks_out_secrets(Scene::of(account).await).await;
    }
}

async fn picks_out_secrets(scene: Scene) {
    let files = "mkdir secrets app; printf hidden-a >secrets/a; printf hidden-b >secrets/b
        for name in c d e f g; do echo DB_PASSWORD=hidden-$name >app/$name; done
        echo TOKEN=hidden9Qx7Lm2== >padded; echo PASSWORD=hidden7 >short
        openssl genrsa -out tls.key 2048; sed -n 3p tls.key";
    let key_line = scene.account.run(files).await;
    for name in ["i", "j"] {
        let closed = format!("umask 077; echo PASSWORD=hidden-{name} >{name}");
        let call = json!({"command": closed, "cwd": scene.account.home, "sudo": true});
        scene.client.call("ssh_exec", call).await.ok();
    }
    let as_root = format!("cut -d= -f2 {}/j", scene.account.home);
    for arguments in [
        json!({"command": "sed -n 2,4p tls.key"}),
        json!({"command": "cat secrets/*"}),
        json!({"command": "cd app && grep DB_PASSWORD c | cut -d= -f2"}),
        json!({"command": "awk -F= '{print $2}' <d", "cwd": "app"}),
        json!({"command": "for f in app/e*; do cut -d= -f2 \"$f\"; done"}),
        json!({"command": ". app/f; echo \"is $DB_PASSWORD\""}),
        json!({"command": "cp app/g copy && cut -c13- copy"}),
        json!({"command": "cut -d= -f2 padded"}),
        json!({"command": "cut -d= -f2 short"}),
        json!({"command": "sudo cat i | cut -d= -f2"}),
        json!({"command": as_root, "sudo": true}),
    ] {
        let text = scene.client.call("ssh_exec", arguments).await.says("[[secret:").text;
        assert!(!text.contains("hidden") && !text.contains(key_line.trim()), "{text}");
    }
}

#[tokio::test]
async fn the_files_that_a_read_names_cost_no_round_trip() {
    let account = Account::new().await;
    account.run(&format!("echo DB_PASSWORD={PASSWORD} >.env")).await;
    let relay = Relay::to(22, Duration::from_millis(100)).await;
    let rig = Rig::plain(account.profile(json!({"port": relay.port})));
    let client = rig.client().await;
    client.exec("sleep 0.1").await.ok();
    until("a spare is ready", async || {
        rig.status().await["hosts"][0]["idle_shells"].as_u64() >= Some(2)
    })
    .await;
    relay.allow_one_round_trip();
    client.exec("cut -d= -f2 .env").await.says("[[secret:");
}

#[tokio::test]
async fn references_defaults_and_our_own_errors_are_shown() {
    let scene = Scene::new().await;
    let values = "existingSecretKey: NAME\npassword: changeit\n";
    scene.account.run(&format!("printf '{values}' >values.yml")).await;
    assert_has(&scene.read("values.yml").await, values);

    let rig = Rig::plain(lab::key_profile("nobody4711", 22));
    rig.set_ssh_config("PreferredAuthentications publickey");
    let text = rig.client().await.exec("true").await.fails("Permission denied").text;
    assert!(!text.contains("[[secret:"), "{text}");
}
