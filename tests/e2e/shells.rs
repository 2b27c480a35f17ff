//! Whatever the login shell is, the caller's text means the same.

use ssh_mcp_tests::*;

const SCRIPT: &str = r#"printf '%s\n' 'it'\''s' "a \"b\" \\ c" 'bang!x !!' \
  'tab	é $HOME `id`'
cat <<'END'
\n \\ '
END"#;
const EXPECTED: &str = "it's\na \"b\" \\ c\nbang!x !!\ntab\té $HOME `id`\n\\n \\\\ '\n";

#[tokio::test]
async fn a_script_gives_the_same_bytes_under_every_login_shell() {
    let mut profiles = vec![lab::key_profile("box", lab::BUSYBOX)];
    for shell in ["/bin/bash", "/usr/bin/fish", "/usr/bin/tcsh", "/usr/bin/zsh", "/bin/dash"] {
        let account = Account::with_shell(shell).await;
        account.run("mkdir -p .config/fish; echo 'printf hi; sh -c \"echo ho >&2\"' | tee .bashrc .cshrc .zshenv .config/fish/config.fish").await;
        profiles.push(account.profile(json!({})));
    }
    for profile in profiles {
        let rig = Rig::with(profile.clone());
        let client = rig.client().await;
        for script in
            [SCRIPT.to_owned(), format!("touch /tmp/{}; {SCRIPT}", unique()), SCRIPT.to_owned()]
        {
            let reply = client.exec(&script).await;
            assert_eq!(
                (reply.stdout(), &reply.first()["stderr"]),
                (EXPECTED, &json!("")),
                "{profile}"
            );
        }
    }
}

#[tokio::test]
async fn random_text_reaches_real_shells_unchanged() {
    let mut random = fastrand::Rng::with_seed(6);
    let alphabet: Vec<char> = "'\"\\$`!\n\r\t *;#&|(){}%é\u{1}\u{7f}-a".chars().collect();
    let words: Vec<String> = (0..100)
        .map(|_| {
            (0..random.usize(..20)).map(|_| alphabet[random.usize(..alphabet.len())]).collect()
        })
        .collect();
    let commands: Vec<String> = words
        .iter()
        .map(|word| format!("printf %s '{}'", word.replace('\'', r#"'"'"'"#)))
        .collect();
    for profile in [Account::new().await.profile(json!({})), lab::key_profile("box", lab::BUSYBOX)]
    {
        let rig = Rig::with(merged(profile, json!({"approval": "never"})));
        assert_eq!(
            rig.client()
                .await
                .call("ssh_exec", json!({"command": commands}))
                .await
                .each("commands", "stdout"),
            json!(words)
        );
    }
}

#[tokio::test]
async fn a_missing_command_points_to_extra_path_which_finds_it() {
    let account = Account::new().await;
    account
        .run("mkdir tools; printf '#!/bin/sh\\necho found' >tools/mytool; chmod +x tools/mytool")
        .await;
    let rig = Rig::with(account.profile(json!({"approval": "never"})));
    let client = rig.client().await;
    assert_eq!(client.exec("mytool").await.ok().says("extraPath").first()["exit_code"], 127);
    rig.set_profiles(
        json!({"profiles": {"h": account.profile(json!({"extraPath": ["~/tools"], "approval": "never"}))}}),
    );
    assert_eq!(client.exec("mytool").await.stdout(), "found\n");
}

#[tokio::test]
async fn a_device_with_its_own_command_line_gets_commands_as_written() {
    let rig = Rig::with(Account::with_shell("/usr/local/bin/vendor-cli").await.profile(json!({})));
    let (client, window) = (rig.client().await, rig.window().await);
    let test = client.call("ssh_monitor", json!({"action": "test"})).await.ok().says("⚠️ limited");
    assert_eq!(json!([test.fields["state"], test.fields["exit_code"]]), json!(["limited", 127]));
    let reply = window
        .approve(client.begin("ssh_exec", json!({"command": ["show version", "nonsense"]})).await)
        .await
        .ok();
    assert_eq!(
        (reply.stdout(), reply.each("commands", "exit_code")),
        ("LabOS 4.2\n", json!([0, 127]))
    );
    client.sudo("id").await.fails("no POSIX shell");
}

#[tokio::test]
async fn raw_forces_the_login_shell() {
    let rig = Rig::with(
        Account::with_shell("/usr/bin/fish")
            .await
            .profile(json!({"shell": "raw", "approval": "never"})),
    );
    assert_eq!(rig.client().await.exec("math 2 + 3").await.stdout(), "5\n");
}

#[tokio::test]
async fn a_long_text_beyond_ascii_arrives_whole_and_leaves_the_locale_as_it_was() {
    let text = "é€😀".repeat(200);
    for (locale, letters) in [("C.UTF-8", 1), ("not_INSTALLED.UTF-8", 2)] {
        let account = Account::new().await;
        account.run(&format!("echo 'export LC_ALL={locale}' >.bashrc")).await;
        let rig = Rig::with(account.profile(json!({"approval": "never"})));
        let client = rig.client().await;
        for _ in 0..3 {
            let reply = client.exec(&format!("a=é; echo {text} ${{#a}} $LC_ALL")).await;
            assert_eq!(reply.text, format!("{text} {letters} {locale}\n"));
        }
    }
}

#[tokio::test]
async fn a_named_shell_that_traces_its_commands_keeps_its_state_and_shows_no_mark() {
    for place in Place::each().await {
        let call = |command| json!({"command": command, "shell": "traced"});
        let reply = place.client.call("ssh_exec", call("set -x; cd /tmp; export A='a b'")).await;
        let traced = reply.first()["stderr"].to_string();
        assert!(traced.contains("cd /tmp") && !traced.contains("ssh_mcp"), "{traced}");
        let reply = place.client.call("ssh_exec", call("echo $PWD $A")).await;
        assert_eq!(reply.stdout(), "/tmp a b\n");
    }
}
