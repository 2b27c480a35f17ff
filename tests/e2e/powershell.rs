//! A login whose shell is the real PowerShell, on Linux.

use std::process::Command;
use std::sync::LazyLock;

use ssh_mcp_tests::*;

/// Copies it to the lab host.
static PWSH: LazyLock<&str> = LazyLock::new(|| {
    let opt = lab::directory().join("root/opt");
    let copied = Command::new("cp").arg("-au").arg(lab::cache().join("pwsh")).arg(&opt).status();
    assert!(copied.unwrap().success(), "tests/tools/install.sh has not installed PowerShell");
    let script = "#!/bin/sh\nLD_LIBRARY_PATH=/opt/pwsh/lib exec /opt/pwsh/powershell/pwsh \"$@\"\n";
    let path = lab::directory().join("root/usr/local/bin/pwsh");
    std::fs::write(&path, script).unwrap();
    assert!(Command::new("chmod").arg("755").arg(path).status().unwrap().success());
    "/usr/local/bin/pwsh"
});

#[tokio::test]
async fn text_codes_and_errors_come_through_and_a_timeout_kills() {
    let account = Account::with_shell(&PWSH).await;
    let rig = Rig::with(account.profile(json!({"shell": "PowerShell", "approval": "never"})));
    let client = rig.client().await;
    for (command, stdout, stderr, code) in [
        (r#"'it''s'; "a `"b`" $(1+1)"; ‘é 日本’ # &|"#, "it's\na \"b\" 2\né 日本\n", "", 0),
        ("[pscustomobject]@{Size=1}\nexit 7", "Size\n----\n   1\n", "", 7),
        ("sh -c 'echo é; echo warned >&2'", "é\n", "warned", 0),
        ("sh -c 'exit 3'", "", "", 3),
        ("Get-Item /nö; Write-Host after", "after\n", "Cannot find path '/nö'", 1),
        ("throw 'broken'; 'never'", "", "broken", 1),
        ("if (", "", "Missing", 1),
    ] {
        let reply = client.exec(command).await;
        let ran = reply.first();
        assert_eq!(ran["stdout"].as_str().unwrap().trim(), stdout.trim(), "{command}: {ran}");
        assert_eq!(ran["exit_code"], code, "{command}: {ran}");
        let errors = ran["stderr"].as_str().unwrap_or_default();
        assert!(
            errors.contains(stderr) && errors.is_empty() == stderr.is_empty(),
            "{command}: {ran}"
        );
        assert!(!errors.contains("CLIXML") && !errors.contains('\u{1b}'), "{ran}");
    }
    client.exec(&format!("'{}'", "a".repeat(20_000))).await.fails("too long");
    client.call("ssh_file_read", json!({"path": "a"})).await.fails("this tool does not apply");

    let sleep = lab::long_sleep();
    let call = client.begin("ssh_exec", json!({"command": format!("/bin/{sleep}")})).await;
    until("it runs", async || lab::is_running(&format!("/bin/{sleep}")).await).await;
    call.cancel().await;
    until("it is killed", async || !lab::is_running(&format!("/bin/{sleep}")).await).await;
    let slow = json!({"command": "'begun'; Start-Sleep 600", "timeout": 15_000});
    client.call("ssh_exec", slow).await.says("begun").says("killed");
}

#[tokio::test]
async fn with_no_settings_a_plain_read_runs_masked_and_all_else_asks() {
    let account = Account::with_shell(&PWSH).await;
    account.run("echo API_TOKEN=Xy7abc9Qz41 >app.env").await;
    let rig = Rig::plain(account.profile(json!({"shell": "powershell"})));
    let client = rig.client().await;
    client
        .exec("Get-Content app.env | Select-Object -First 1")
        .await
        .ok()
        .says("API_TOKEN=[[secret:");
    client.exec("Get-Item app.env | Remove-Item").await.fails("Approval pending");
    assert!(account.has("app.env").await);

    // Where the login's shell is another one, PowerShell is started from that.
    let rig = Rig::plain(Account::new().await.profile(json!({"shell": "powershell"})));
    rig.client().await.exec("Test-Path /etc").await.ok().says("True");
}
