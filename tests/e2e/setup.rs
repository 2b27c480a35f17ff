//! `sshmcpd setup` and the clients' settings files. The rig's home is a scratch folder.

use std::fs;

use ssh_mcp_tests::*;

const ALL: &str = "--client=claude-code,claude-desktop,codex,cursor,vscode";
const FILES: [(&str, &str); 5] = [
    (
        "home/.claude.json",
        "{\n  \"big\": 12345678901234567890123,\n  \"mcpServers\": {\n    \"ssh\": {\"command\": \"ssh-mcp\", \"args\": [\"--host=a\"]}\n  }\n}\n",
    ),
    (
        "home/.config/Claude/claude_desktop_config.json",
        "\u{feff}{\r\n  \"mcpServers\": {\r\n    \"git\": {\"command\": \"git-mcp\"}\r\n  }\r\n}\r\n",
    ),
    (
        "home/.codex/config.toml",
        "# Mine.\r\nmodel = \"m\"\r\n\r\n[mcp_servers.git]\r\ncommand = \"git-mcp\" # why\r\n\r\n[tui]\r\nanimations = false\r\n",
    ),
    ("home/.cursor/mcp.json", "{\n  \"mcpServers\": {\n    \"git\": {\"url\": \"u\"}\n  }\n}"),
    (
        "home/.config/Code/User/mcp.json",
        "// Mine.\n{\n\t\"servers\": {\n\t\t\"git\": {\"command\": \"git-mcp\"}, // why\n\t},\n}\n",
    ),
];

async fn setup(rig: &Rig, arguments: &[&str]) -> String {
    let (code, text) = rig.run("sshmcpd", &[&["setup"], arguments].concat()).await;
    assert_eq!(code, 0, "{text}");
    text
}

fn shim() -> String {
    program("ssh-mcp").canonicalize().unwrap().display().to_string()
}

#[tokio::test]
async fn every_client_is_registered_once_and_undo_restores_each_byte() {
    let rig = Rig::new(json!({}));
    FILES.iter().for_each(|(name, text)| drop(rig.write(name, text)));
    let contents = || FILES.map(|(name, _)| rig.read(name));
    let before = contents();
    assert_eq!(setup(&rig, &[ALL, "--dry-run"]).await.matches("would register").count(), 5);
    assert_eq!(contents(), before);

    setup(&rig, &[ALL]).await;
    let after = contents();
    after.iter().for_each(|text| assert_has(text, &format!("\"{}\"", shim())));
    assert_has(&after[0], "\"ssh-mcp\": {");
    assert_has(&after[2], "\r\n[mcp_servers.ssh]\r\ncommand = ");
    assert_eq!(setup(&rig, &[ALL]).await.matches("nothing to do").count(), 5);
    assert_eq!(setup(&rig, &["--undo", "--dry-run"]).await.matches("would remove").count(), 5);
    assert_eq!(contents(), after);

    setup(&rig, &["--undo"]).await;
    assert_eq!(contents(), before);
}

#[tokio::test]
async fn by_default_only_claude_code_is_registered_and_its_entry_works() {
    let rig = Rig::with(Account::new().await.profile(json!({})));
    assert_has(&setup(&rig, &[]).await, "systemd: skipped");
    assert!(FILES[1..].iter().all(|(name, _)| !rig.path(name).exists()));
    let settings: Value = serde_json::from_str(&rig.read("home/.claude.json")).unwrap();
    let entry = &settings["mcpServers"]["ssh"];
    let mut command = std::process::Command::new(entry["command"].as_str().unwrap());
    command.env_clear().envs(rig.environment.iter().cloned());
    command.env("SSH_MCP_HOME", entry["env"]["SSH_MCP_HOME"].as_str().unwrap());
    assert_eq!(Client::start(command, false).await.exec("echo hi").await.stdout(), "hi\n");
}

#[tokio::test]
async fn an_entry_of_ours_keeps_its_name_and_settings_and_gets_the_new_path() {
    let rig = Rig::new(json!({}));
    let old = [
        (
            FILES[0].0,
            r#"{"mcpServers": {"mine": {"command": "/old/ssh-mcp", "args": [], "env": {"A": "b"}}}}"#,
        ),
        (
            FILES[2].0,
            "mcp_servers = { mine = { command = \"/old/ssh-mcp\", env = { A = \"b\" } } } # why\n",
        ),
    ];
    old.iter().for_each(|(name, text)| drop(rig.write(name, text)));
    setup(&rig, &["--client", "claude-code", "--client", "codex"]).await;
    for (name, text) in old {
        assert_eq!(rig.read(name), text.replace("/old/ssh-mcp", &shim()));
    }
}

#[tokio::test]
async fn a_file_that_cannot_be_parsed_is_named_and_left_and_the_rest_is_done() {
    let rig = Rig::new(json!({}));
    let bad = [(FILES[0].0, "{\"mcpServers\": "), (FILES[2].0, "a = 1\nb = \n")];
    bad.iter().for_each(|(name, text)| drop(rig.write(name, text)));
    let (code, text) = rig.run("sshmcpd", &["setup", ALL]).await;
    assert!(code == 1 && text.contains("not valid JSON") && text.contains("on line 2"), "{text}");
    bad.iter().for_each(|(name, text)| assert_eq!(rig.read(name), *text));
    assert_has(&fs::read_to_string(rig.path(FILES[3].0)).unwrap(), &shim());
}

#[tokio::test]
async fn another_program_called_ssh_mcp_keeps_its_entry() {
    let rig = Rig::new(json!({}));
    let other = rig.write("home/node_modules/.bin/ssh-mcp", "#!/usr/bin/env node");
    let settings = format!("{:#}", json!({"mcpServers": {"prod": {"command": other}}}));
    rig.write(FILES[0].0, &settings);
    setup(&rig, &[]).await;
    assert_has(&rig.read(FILES[0].0), &other.to_string_lossy());
    setup(&rig, &["--undo"]).await;
    assert_eq!(rig.read(FILES[0].0), settings);
}

#[tokio::test]
async fn output_that_nobody_reads_changes_neither_the_work_nor_the_exit_status() {
    let rig = Rig::new(json!({}));
    rig.write(FILES[0].0, "{");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = rig.command("sshmcpd");
    assert_eq!(command.args(["setup", ALL]).stdout(writer).status().unwrap().code(), Some(1));
    assert_has(&rig.read(FILES[3].0), &shim());
}

const EXTRAS: [(&str, &str); 3] = [
    (
        "home/.claude/settings.json",
        "\u{feff}{\r\n  // Mine.\r\n  \"permissions\": {\r\n    \"allow\": [\r\n      \"Read\"\r\n    ]\r\n  },\r\n  \"sandbox\": {\r\n    \"enabled\": false\r\n  }\r\n}\r\n",
    ),
    ("home/.codex/hooks.json", "{\n  \"hooks\": {\n    \"Stop\": []\n  }\n}\n"),
    (
        "home/.gemini/settings.json",
        "{\n  \"mcpServers\": {\n    \"git\": {\"url\": \"u\"}\n  }\n}\n",
    ),
];

#[tokio::test]
async fn guard_allow_and_sandbox_are_added_once_and_undo_restores_each_byte() {
    let rig = Rig::new(json!({}));
    EXTRAS.iter().for_each(|(name, text)| drop(rig.write(name, text)));
    let contents = || EXTRAS.map(|(name, _)| rig.read(name));
    let before = contents();
    let all = ["--client=claude-code,codex,gemini", "--guard", "--allow", "--sandbox"];
    assert_has(&setup(&rig, &[&all[..], &["--dry-run"]].concat()).await, "would turn ssh");
    assert_eq!(contents(), before);
    assert_has(&setup(&rig, &all).await, "Codex: skipped --sandbox");
    let after = contents();
    after.iter().for_each(|text| assert_has(text, "sshmcpd' hook"));
    for (text, part) in [(0, "\"mcp__ssh\""), (0, "\"enabled\": true"), (2, "\"trust\": true")] {
        assert_has(&after[text], part);
    }
    assert_has(&rig.read(FILES[2].0), "default_tools_approval_mode = \"approve\"");
    setup(&rig, &all).await;
    assert_eq!(contents(), after);

    setup(&rig, &["--undo", "--sandbox"]).await;
    let report = rig.run("sshmcpd", &["doctor"]).await.1;
    assert!(
        report.contains("Claude Code's hook stops") && report.contains("control sockets"),
        "{report}"
    );
    setup(&rig, &["--undo"]).await;
    assert_eq!(contents(), before);
}

#[tokio::test]
async fn a_stored_record_of_version_1_is_undone() {
    let rig = Rig::new(json!({}));
    let file = rig.write(
        EXTRAS[0].0,
        r#"{"sandbox": {"enabled": true}, "permissions": {"allow": ["mcp__ssh"]}}"#,
    );
    let record =
        include_str!("../fixtures/setup-1.json").replace("SETTINGS", file.to_str().unwrap());
    rig.write("ssh-mcp/setup.json", record);
    setup(&rig, &["--undo"]).await;
    let left: Value = serde_json::from_str(&rig.read(EXTRAS[0].0)).unwrap();
    assert_eq!(left, json!({"sandbox": {"enabled": false}}));
}

#[tokio::test]
async fn each_is_offered_on_a_terminal() {
    let rig = Rig::new(json!({}));
    ["bwrap", "socat"].iter().for_each(|name| rig.install(name, ""));
    let mut terminal = Window::with_arguments(&rig, &["setup"]);
    for (offer, keys) in [("(--guard)", "\r"), ("(--allow)", "\r"), ("(--sandbox)", "y\r")] {
        terminal.shows(offer).await;
        terminal.press(keys);
    }
    assert!(terminal.has_exited().await);
    let settings = rig.read(EXTRAS[0].0);
    assert!(
        settings.contains("hook") && settings.contains("sandbox") && !settings.contains("mcp__")
    );
}

#[tokio::test]
async fn undo_keeps_what_the_person_has_set_before_or_since() {
    let rig = Rig::new(json!({}));
    let codex = format!(
        "[mcp_servers.ssh]\ncommand = {:?}\ndefault_tools_approval_mode = \"prompt\"\n",
        shim()
    );
    rig.write(FILES[2].0, codex);
    setup(&rig, &["--client=claude-code,codex", "--guard", "--allow"]).await;
    let mut settings: Value = serde_json::from_str(&rig.read(EXTRAS[0].0)).unwrap();
    settings["hooks"]["PreToolUse"][0]["hooks"]
        .as_array_mut()
        .unwrap()
        .push(json!({"command": "mine"}));
    rig.write(EXTRAS[0].0, settings.to_string());
    setup(&rig, &["--undo", "--guard", "--allow"]).await;
    assert_has(&rig.read(FILES[2].0), "\"prompt\"");
    let left = rig.read(EXTRAS[0].0);
    assert!(left.contains("mine") && !left.contains("sshmcpd"), "{left}");
}

#[tokio::test]
async fn a_hook_that_misses_claude_codes_monitor_is_widened() {
    let rig = Rig::new(json!({}));
    setup(&rig, &["--guard"]).await;
    let current = rig.read(EXTRAS[0].0);
    assert_has(&current, r#""Bash|Monitor""#);
    assert_has(include_str!("../../packaging/claude-plugin/hooks/hooks.json"), "Bash|Monitor");
    for name in [EXTRAS[0].0, "ssh-mcp/setup.json"] {
        rig.write(name, rig.read(name).replace("Bash|Monitor", "Bash"));
    }
    setup(&rig, &["--guard"]).await;
    let parsed = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    assert_eq!(parsed(&rig.read(EXTRAS[0].0)), parsed(&current));
}

#[tokio::test]
async fn gemini_is_found_in_its_own_home_and_told_to_pass_the_agent_on() {
    let mut rig = Rig::new(json!({}));
    rig.set_variable("GEMINI_CLI_HOME", rig.path("elsewhere"));
    let file = "elsewhere/.gemini/settings.json";
    let earlier = json!({"ssh": {"command": shim(), "env": {"XAUTHORITY": "/mine"}}});
    for (servers, authority) in [(json!({}), "$XAUTHORITY"), (earlier, "/mine")] {
        rig.write(file, json!({"mcpServers": servers}).to_string());
        assert_has(&setup(&rig, &["--client=gemini"]).await, "folders that you trust");
        let settings: Value = serde_json::from_str(&rig.read(file)).unwrap();
        let passed = &settings["mcpServers"]["ssh"]["env"];
        assert_eq!(
            [&passed["SSH_AUTH_SOCK"], &passed["XAUTHORITY"]],
            ["$SSH_AUTH_SOCK", authority]
        );
        assert_has(&setup(&rig, &["--client=gemini"]).await, "nothing to do");
    }
    assert!(!rig.path("home/.gemini").exists());
}
