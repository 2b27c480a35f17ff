//! `sshmcpd doctor`, run by an ordinary user of the lab host.

use ssh_mcp_tests::*;

#[tokio::test]
async fn a_fresh_installation_gets_advice_and_no_daemon() {
    let user = Resident::new().await;
    let report = user.run("sshmcpd doctor").await;
    for part in
        ["OpenSSH_", "Fix: sshmcpd setup", "Fix: sshmcpd add", "warn  agent", "warn  terminal"]
    {
        assert_has(&report, part);
    }
    assert_eq!(user.status().await["running"], false);
    let report = user.run("ssh-agent bash -c 'sshmcpd doctor; ssh-add -q; sshmcpd doctor'").await;
    assert!(report.contains("holds no keys") && report.contains("keys: 1"), "{report}");
}

#[tokio::test]
async fn planted_faults_are_found_and_the_fixes_cure_them_as_printed() {
    let user = Resident::new().await;
    let (code, report) = user
        .attempt(
            r#"cp .ssh/id_ed25519 "it's a key"; sshmcpd add h me@127.0.0.1 -i "it's a key" --no-test
            chmod 644 "it's a key"; mkdir -p .local/state/ssh-mcp
            install -m 666 /dev/null .local/state/ssh-mcp/policies.json
            mkdir -m 755 /tmp/ssh-mcp-$UID
            echo '{"mcpServers": {"ssh": {"command": "/gone/ssh-mcp"}}}' >.claude.json
            sshmcpd doctor"#,
        )
        .await;
    assert_eq!(code, 1);
    for part in ["FAIL  sockets", "FAIL  file modes", "others can change", "FAIL  clients"] {
        assert_has(&report, part);
    }
    let fixes = report.lines().filter_map(|line| line.trim().strip_prefix("Fix: "));
    let mut commands: Vec<_> =
        fixes.filter(|fix| fix.starts_with("chmod") || fix.contains("--client")).collect();
    commands.sort();
    user.run(&commands.join("\n")).await;
    assert_has(&user.run("sshmcpd doctor").await, "ok    file modes");
}

#[tokio::test]
async fn broken_profiles_and_programs_are_named() {
    let rig = Rig::new(json!({"profiles": {
        "typo": {"host": "127.0.0.1", "username": "me", "raedOnly": true},
        "keyless": {"host": "127.0.0.1", "username": "me", "privateKeyPath": "absent"},
    }}));
    rig.install("ssh", "#!/bin/sh\necho OpenSSH_7.4p1 >&2\n");
    let (code, report) = rig.run("sshmcpd", &["doctor"]).await;
    assert_eq!(code, 1);
    for part in ["the nearest is `readOnly`", "absent cannot be read", "OpenSSH_7.4p1 is too old"] {
        assert_has(&report, part);
    }
    let findings =
        report.lines().filter(|line| line.starts_with("FAIL") || line.starts_with("warn"));
    assert_eq!(findings.count(), report.matches("Fix: ").count());
}

#[tokio::test]
async fn a_full_state_directory_fails() {
    let rig = Rig::new(json!({"profiles": {}}));
    // The mount ends with the namespace.
    let script = r#"mount -t tmpfs -o size=64k none "$1" || exit
        head -c 64k /dev/zero >"$1/filler"; exec "$0" doctor"#;
    let mut doctor = tokio::process::Command::new("unshare");
    doctor.args(["--mount", "sh", "-c", script]).arg(program("sshmcpd")).arg(rig.path("ssh-mcp"));
    let output = doctor.env_clear().envs(rig.environment.clone()).output().await.unwrap();
    assert_has(&String::from_utf8(output.stdout).unwrap(), "FAIL  state");
    assert_eq!(output.status.code(), Some(1));
}
