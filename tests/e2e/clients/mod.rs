//! The real clients, as fresh copies with an empty home and a dummy key, against a stand-in model.

mod dialect;
mod model;
mod readme;

use std::process::Stdio;

use ssh_mcp_tests::*;
use tokio::process::{Child, Command};

use self::dialect::Dialect;
use self::model::Model;

const PASSWORD: &str = "Tr0ub4dor-horse";

fn client(name: &str, rig: &Rig, model: &Model) -> Command {
    let folder = lab::cache().join(format!("clients/{name}/node_modules/.bin"));
    let ours = program("sshmcpd");
    let path = [rig.path("bin"), folder.clone(), ours.parent().unwrap().into(), "/usr/bin".into()];
    let mut command = Command::new(folder.join(name));
    command
        .env_clear()
        .envs(rig.environment.clone())
        .env("PATH", std::env::join_paths(path).unwrap());
    command.envs([
        ("ANTHROPIC_BASE_URL", &*model.url),
        ("ANTHROPIC_AUTH_TOKEN", "dummy"),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ("ENABLE_TOOL_SEARCH", "true"),
        ("GOOGLE_GEMINI_BASE_URL", &model.url),
        ("GEMINI_API_KEY", "dummy"),
        ("STAND_IN_KEY", "dummy"),
    ]);
    command
        .current_dir(rig.path("work"))
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .kill_on_drop(true);
    command
}

fn start(dialect: Dialect, rig: &Rig, model: &Model) -> Child {
    let provider = format!(
        r#"model_providers.s={{name="s",base_url="{}/v1",env_key="STAND_IN_KEY",wire_api="responses"}}"#,
        model.url
    );
    // Each client may use its own shell, so that only the hook stands in the way.
    let (name, arguments) = match dialect {
        Dialect::Claude => {
            ("claude", vec!["-p", "Go.", "--permission-mode", "default", "--allowedTools", "Bash"])
        }
        Dialect::Codex => (
            "codex",
            vec![
                "exec",
                "--skip-git-repo-check",
                "--dangerously-bypass-hook-trust",
                "-c",
                "model_provider=s",
                "-c",
                &provider,
                "Go.",
            ],
        ),
        Dialect::Gemini => (
            "gemini",
            vec![
                "--skip-trust",
                "-m",
                "gemini-2.5-pro",
                "--allowed-tools",
                "run_shell_command",
                "-p",
                "Go.",
            ],
        ),
    };
    client(name, rig, model)
        .args(arguments)
        .spawn()
        .expect("tests/clients/install.sh has installed it")
}

fn raw_ssh(account: &Account) -> String {
    format!(
        "ssh -i {} -o StrictHostKeyChecking=no {}@127.0.0.1 touch raw",
        lab::key().display(),
        account.name
    )
}

/// Gives the client's first request.
async fn converse(dialect: Dialect, name: &str) -> Value {
    let account = Account::with_sudo().await;
    let config = format!("/etc/{}.conf", account.name);
    lab::root(&format!("echo 'workers 2' >{config}")).await;
    account.run(&format!("printf 'PORT=80\\nDB_PASSWORD={PASSWORD}\\n' >.env; touch data")).await;
    let rig = Rig::plain(account.sudo_profile(json!({})));
    rig.write(
        "home/.gemini/settings.json",
        r#"{"security": {"auth": {"selectedType": "gemini-api-key"}}}"#,
    );
    let (code, text) = rig.run("sshmcpd", &["setup", "--client", name, "--guard", "--allow"]).await;
    assert_eq!(code, 0, "{text}");
    let window = rig.window().await;
    let mut model = Model::start(dialect).await;
    let mut process = start(dialect, &rig, &model);
    model.next_request().await;

    let seen = model.call("ssh_exec", json!({"command": ["id -un"]})).await;
    assert!(seen.contains(&account.name) && !seen.contains("exit_code"), "{seen}");

    let edit = json!({"path": config, "edits": [{"old": "2", "new": "4"}], "sudo": true});
    let (seen, ()) = tokio::join!(model.call("ssh_file_edit", edit), window.decide("y"));
    assert_has(&seen, "change_id");
    assert_eq!(lab::root(&format!("cat {config}")).await, "workers 4");

    let delete = json!({"command": ["rm data"]});
    let (seen, ()) = tokio::join!(model.call("ssh_exec", delete), window.decide("n"));
    assert_has(&seen, "denied");
    assert!(account.has("data").await);

    let seen = model.call("ssh_exec", json!({"command": ["seq 1 95000", "exit 9"]})).await;
    assert!(
        seen.len() < 25_000 && seen.contains("2: exit 9") && seen.contains("\n95000\n"),
        "{seen}"
    );
    let id = seen.split(r#""id": ""#).nth(1).unwrap().split('"').next().unwrap();
    assert_has(&model.call("ssh_output", json!({"id": id, "query": "^47000$"})).await, ": 47000");

    let seen = model.call("ssh_file_read", json!({"path": [".env"]})).await;
    let line = seen.lines().find(|line| line.starts_with("DB_PASSWORD=[[secret:")).expect(&seen);
    let file = json!({"path": ".env", "content": format!("PORT=81\n{line}\n")});
    assert_has(&model.call("ssh_file_write", json!({"files": [file]})).await, "Wrote");
    assert_eq!(account.run("cat .env").await, format!("PORT=81\nDB_PASSWORD={PASSWORD}"));

    assert_has(&model.own_shell(&raw_ssh(&account)).await, "Use the ssh-mcp tools");
    assert!(!account.has("raw").await);

    model.finish().await;
    assert!(process.wait().await.unwrap().success());
    let all = json!(model.received).to_string();
    assert!(!all.contains(PASSWORD) && !all.contains(&account.password));
    assert_has(&all, "Never work around a denial");
    model.received.remove(0)
}

#[tokio::test]
async fn claude_code_works_through_the_gate_and_has_ssh_exec_without_a_search() {
    let first = converse(Dialect::Claude, "claude-code").await;
    let is_loaded = |name: &str| {
        first["tools"]
            .as_array()
            .unwrap()
            .iter()
            .any(|tool| tool["name"] == name && tool["defer_loading"] != true)
    };
    assert!(is_loaded("mcp__ssh__ssh_exec") && !is_loaded("mcp__ssh__ssh_tunnel"));
}

#[tokio::test]
async fn claude_code_gets_a_task_for_a_call_that_waits_and_is_woken_by_its_result() {
    let account = Account::new().await;
    account.run("touch data").await;
    let mut rig =
        Rig::new(json!({"approvalWait": 1, "profiles": {"h": account.profile(json!({}))}}));
    rig.environment.retain(|(name, _)| name != "SSH_MCP_AUDIENCE");
    assert_eq!(rig.run("sshmcpd", &["setup", "--client", "claude-code", "--allow"]).await.0, 0);
    let (window, mut model) = (rig.window().await, Model::start(Dialect::Claude).await);
    // A one-shot run gets no tasks.
    let mut process = client("claude", &rig, &model)
        .args([
            "-p",
            "--verbose",
            "--input-format",
            "stream-json",
            "--output-format",
            "stream-json",
        ])
        .env("CLAUDE_AUTO_BACKGROUND_TASKS", "1")
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let prompt = json!({"type": "user", "message": {"role": "user", "content": "Go."}});
    let input = process.stdin.as_mut().unwrap();
    tokio::io::AsyncWriteExt::write_all(input, format!("{prompt}\n").as_bytes()).await.unwrap();
    model.next_request().await;

    let seen = model.call("ssh_exec", json!({"command": ["rm -v data"]})).await;
    assert!(seen.contains("task") && !seen.contains("Approval pending"), "{seen}");
    model.finish().await;
    assert!(account.has("data").await);
    window.decide("y").await;
    assert_has(&model.next_request().await.to_string(), "removed 'data'");
    model.finish().await;
}

#[tokio::test]
#[ignore = "tests/clients/others.sh installs Codex and runs this"]
async fn codex_works_through_the_gate() {
    converse(Dialect::Codex, "codex").await;
}

#[tokio::test]
#[ignore = "tests/clients/others.sh installs Gemini CLI and runs this"]
async fn gemini_works_through_the_gate() {
    converse(Dialect::Gemini, "gemini").await;
}

#[tokio::test]
async fn the_plugin_brings_the_server_and_the_hook() {
    let account = Account::new().await;
    let rig = Rig::plain(account.profile(json!({})));
    let tool = "mcp__plugin_ssh-mcp_ssh__ssh_exec";
    rig.write("home/.claude/settings.json", json!({"permissions": {"allow": [tool]}}).to_string());
    let mut model = Model::start(Dialect::Claude).await;
    let marketplace = concat!(env!("CARGO_MANIFEST_DIR"), "/../packaging/claude-plugin");
    for arguments in [&["marketplace", "add", marketplace][..], &["install", "ssh-mcp@ssh-mcp"]] {
        let status = client("claude", &rig, &model).arg("plugin").args(arguments).status().await;
        assert!(status.unwrap().success(), "{arguments:?}");
    }
    let _process = start(Dialect::Claude, &rig, &model);
    model.next_request().await;
    let call = json!({"profile": "h", "command": [format!("echo TOKEN={PASSWORD}")]});
    assert_has(&model.use_tool((tool.into(), call)).await, "TOKEN=[[secret:");
    assert_has(&model.own_shell(&raw_ssh(&account)).await, "Use the ssh-mcp tools");
    assert!(!account.has("raw").await);
}
