//! sudo and doas as administrators really set them up.

use ssh_mcp_tests::*;

const FAILURES: &str = "password is required|authentication failure|could not identify|NOT in \
    sudoers|not allowed|not permitted|failed auth|incorrect password";
const REQUIRETTY: &str = "Defaults:USER requiretty\nUSER ALL=(ALL) ALL";

fn unattended(account: &Account) -> Rig {
    Rig::with(account.sudo_profile(json!({"approval": "never"})))
}

pub async fn under_faillock(account: Account) -> Account {
    lab::root(&format!("flock /run/accounts usermod -aG faillock {}", account.name)).await;
    account
}

pub async fn strikes(account: &Account) -> usize {
    let records = lab::root(&format!("faillock --user {}", account.name)).await;
    records.lines().filter(|line| line.trim_end().ends_with(" V")).count()
}

async fn with_doas(rule: &str) -> Account {
    let account = Account::new().await;
    lab::root(&format!("echo '{}' >>/etc/doas.conf", rule.replace("USER", &account.name))).await;
    account
}

async fn set_sudoers(account: &Account, rules: &str) {
    let (name, rules) = (&account.name, rules.replace("USER", &account.name));
    lab::root(&format!("f=/etc/sudoers.d/{name}; echo '{rules}' >$f.new; mv $f.new $f")).await;
}

async fn is_confined(client: &Client) -> bool {
    client.exec("sh -c 'touch x; ./show'").await.stdout().contains('1')
}

#[tokio::test]
async fn a_change_is_confined_where_root_may_be_free_and_finding_out_logs_no_failure() {
    let sudoers = Account::with_sudoers;
    for (account, expected) in [
        (Account::new().await, false),
        (Account::with_sudo().await, false),
        (with_doas("permit USER").await, false),
        (Account::with_free_sudo().await, true),
        (sudoers("USER ALL=(ALL) ALL\nUSER ALL=(daemon) NOPASSWD: ALL").await, true),
        (sudoers("Defaults:USER !authenticate\nUSER ALL=(ALL) ALL").await, true),
        (sudoers("Defaults:USER requiretty\nUSER ALL=(ALL) NOPASSWD: ALL").await, true),
        (with_doas("permit nopass USER").await, true),
        (with_doas("permit nopass USER cmd id").await, true),
    ] {
        let account = under_faillock(account).await;
        account.run("echo 'grep NoNewPrivs /proc/self/status' >show; chmod +x show").await;
        let rig = Rig::with(account.profile(json!({})));
        assert_eq!(is_confined(&rig.client().await).await, expected, "{}", account.name);
        assert_eq!((account.journal_count(FAILURES).await, strikes(&account).await), (0, 0));
    }
}

#[tokio::test]
async fn logging_in_runs_no_sudo_and_one_that_cannot_be_asked_safely_means_confinement() {
    let account = Account::with_sudo().await;
    account
        .run(
            "mkdir bin; printf '#!/bin/sh\\ntouch ~/asked; /usr/bin/sudo \"$@\"' >bin/sudo
             echo 'grep NoNewPrivs /proc/self/status' >show; chmod +x show bin/sudo",
        )
        .await;
    let rig = Rig::with(account.profile(json!({"extraPath": ["~/bin"]})));
    let client = rig.client().await;
    client.exec("id").await.ok();
    assert!(is_confined(&client).await && !account.has("asked").await);
}

#[tokio::test]
async fn a_wrong_password_costs_one_strike() {
    for (account, port, call) in [
        (Account::with_sudo().await, 22, json!({"command": "id", "sudo": true})),
        (Account::with_sudo().await, lab::ONE_SESSION, json!({"command": "sudo id"})),
        (Account::with_sudoers(REQUIRETTY).await, 22, json!({"command": "id", "sudo": true})),
        (with_doas("permit USER").await, 22, json!({"command": "id", "sudo": true})),
    ] {
        let account = under_faillock(account).await;
        let settings = json!({"sudoPassword": "wrong", "approval": "never", "port": port});
        let rig = Rig::with(account.profile(settings));
        let client = rig.client().await;
        client.call("ssh_exec", call.clone()).await.fails("did not accept the password");
        client.call("ssh_exec", call).await.fails("not tried again");
        let waiting = format!("pgrep -U {} 'sudo|doas'", account.name);
        until("no prompt waits", async || !lab::attempt(&waiting).await.0).await;
        assert_eq!(strikes(&account).await, 1);
    }
}

#[tokio::test]
async fn the_person_is_warned_before_a_retype() {
    let account = Account::with_sudo().await;
    let rig = Rig::with(account.profile(json!({"sudoPassword": "wrong", "approval": "never"})));
    let (client, window) = (rig.client().await, rig.window().await);
    client.sudo("id -u").await.fails("did not accept");
    let call = client.begin("ssh_exec", json!({"command": "id -u", "sudo": true})).await;
    window.answer_prompt("1 rejected password lately", &account.password).await;
    assert_eq!(call.reply().await.stdout(), "0\n");
}

#[tokio::test]
async fn a_locked_or_expired_account_is_named_and_its_password_is_kept() {
    let account = under_faillock(Account::with_sudo().await).await;
    let (rig, name) = (unattended(&account), &account.name);
    let client = rig.client().await;
    account.run("printf 'a\\nb\\nc\\n' | sudo -S true || true").await;
    client.sudo("id -u").await.fails("locked");
    lab::root(&format!("faillock --user {name} --reset; flock /run/accounts chage -d 0 {name}"))
        .await;
    client.sudo("id -u").await.fails("has expired");
    lab::root(&format!("flock /run/accounts chage -d $(date +%F) {name}")).await;
    assert_eq!(client.sudo("id -u").await.stdout(), "0\n");
}

#[tokio::test]
async fn a_second_factor_is_put_to_the_person_and_the_password_is_kept() {
    let rules = "Defaults:USER pam_service=sudo-two-factors\nUSER ALL=(ALL) ALL";
    let account = under_faillock(Account::with_sudoers(rules).await).await;
    let rig = unattended(&account);
    let client = rig.client().await;
    for _ in 0..3 {
        client.sudo("id -u").await.fails("second factor");
    }
    assert_eq!(strikes(&account).await, 0);
    let window = rig.window().await;
    let call = client.begin("ssh_exec", json!({"command": "id -u", "sudo": true})).await;
    window.answer_prompt("one-time code", "123456").await;
    assert_eq!(call.reply().await.stdout(), "0\n");
}

#[tokio::test]
async fn sudo_without_a_cache_serves_a_lone_command_and_is_named_for_the_rest() {
    let rules = "Defaults:USER timestamp_timeout=0\nUSER ALL=(ALL) ALL, !/usr/bin/whoami";
    let account = under_faillock(Account::with_sudoers(rules).await).await;
    let rig = unattended(&account);
    let client = rig.client().await;
    assert_eq!(client.exec("sudo id -u").await.stdout(), "0\n");
    assert_eq!(client.exec("sudo -u daemon id -un").await.stdout(), "daemon\n");
    assert_eq!(client.exec("sudo whoami").await.says("does not allow").first()["stdout"], "");
    client.exec("touch early; sudo id").await.fails("timestamp_timeout=0").says("sudo: true");
    assert!(!account.has("early").await);
    assert_eq!(client.sudo("true; id -u").await.stdout(), "0\n");
    assert_eq!((account.journal_count(FAILURES).await, strikes(&account).await), (0, 0));
}

#[tokio::test]
async fn a_rule_for_another_user_is_not_taken_for_root() {
    let rules = "USER ALL=(ALL) ALL\nUSER ALL=(daemon) NOPASSWD: ALL";
    let account = Account::with_sudoers(rules).await;
    let (rig, sleep) = (unattended(&account), lab::long_sleep());
    let client = rig.client().await;
    for command in ["sudo id -u", "sudo -n id -u", "sudo id -u | cat"] {
        assert_eq!(client.exec(command).await.stdout(), "0\n");
    }
    let call = json!({"command": sleep, "sudo": true, "timeout": 500});
    client.call("ssh_exec", call).await.fails("were killed");
    assert!(!lab::is_running(&sleep).await);

    rig.set_profiles(json!({"profiles": {"h": account.profile(json!({"approval": "never"}))}}));
    assert_eq!(client.exec("sudo -u daemon id -un | cat").await.stdout(), "daemon\n");
    client.exec("sudo id").await.fails("none is in the secrets file");
    assert_eq!(account.journal_count(FAILURES).await, 0);
}

#[tokio::test]
async fn a_change_of_sudoers_holds_from_the_next_call() {
    let account = Account::with_sudo().await;
    let rig = Rig::with(account.profile(json!({"approval": "never"})));
    let client = rig.client().await;
    client.sudo("id -u").await.fails("none is in the secrets file");
    assert_eq!(account.journal_count(FAILURES).await, 0);
    for rules in ["", "Defaults:USER requiretty\n"] {
        set_sudoers(&account, &format!("{rules}USER ALL=(ALL) NOPASSWD: ALL")).await;
        assert_eq!(client.sudo("id -u").await.stdout(), "0\n");
        assert_eq!(client.exec("sudo id -u").await.stdout(), "0\n");
    }
}

#[tokio::test]
async fn every_tool_works_where_root_is_reached_only_on_a_terminal() {
    let without_pty = "Defaults:USER requiretty, !use_pty\nUSER ALL=(ALL) NOPASSWD: ALL";
    for (account, program) in [
        (Account::with_sudoers(REQUIRETTY).await, "sudo"),
        (Account::with_sudoers(without_pty).await, "sudo"),
        (with_doas("permit USER").await, "doas"),
    ] {
        let (rig, folder) = (unattended(&account), format!("/root/{}", account.name));
        let client = rig.client().await;
        let as_root = async |tool: &str, arguments: Value| {
            client.call(tool, merged(arguments, json!({"sudo": true}))).await
        };
        let reply = client.sudo(&format!("mkdir {folder}; id -u; echo no >&2; test -t 1")).await;
        let result = reply.first();
        assert_eq!(
            json!([result["stdout"], result["stderr"], result["exit_code"]]),
            json!(["0\n", "no\n", 1])
        );
        assert_eq!(client.exec(&format!("{program} id -u")).await.stdout(), "0\n");

        let path = format!("{folder}/text");
        as_root("ssh_file_write", json!({"files": [{"path": path, "content": "a\r\nb\n"}]}))
            .await
            .ok();
        as_root("ssh_file_read", json!({"path": path})).await.ok().says("a\r\nb");
        as_root("ssh_file_list", json!({"path": folder})).await.ok().says("text");
        as_root("ssh_service_status", json!({"unit": "ssh"})).await.ok().says("running");

        // Every byte that a terminal or ssh could take for a key.
        let mut bytes = b"\n~.\r~.\x03\x04\x13\x1a".to_vec();
        bytes.extend((0..2_000_000).map(|_| fastrand::u8(..)));
        rig.write("work/up/data", &bytes);
        let remote = format!("{folder}/tree");
        as_root("ssh_upload", json!({"local_path": "up", "remote_path": remote})).await.ok();
        as_root("ssh_download", json!({"local_path": "down", "remote_path": remote})).await.ok();
        assert!(std::fs::read(rig.path("work/down/data")).unwrap() == bytes);

        let sleep = lab::long_sleep();
        let job = as_root("ssh_exec", json!({"command": sleep, "detach": true})).await.ok();
        until("the job runs", async || lab::is_running(&sleep).await).await;
        let killed = client.call("ssh_job_kill", json!({"id": job.fields["job_id"]})).await;
        assert_eq!(killed.fields["outcome"], "signalled");
        as_root("ssh_exec", json!({"command": sleep, "timeout": 300})).await.fails("were killed");
        assert!(!lab::is_running(&sleep).await);
    }
}

#[tokio::test]
async fn a_command_that_no_rule_covers_costs_no_strike() {
    let account = Account::with_sudoers("USER ALL=(daemon) NOPASSWD: ALL").await;
    let account = under_faillock(account).await;
    let rig = unattended(&account);
    let client = rig.client().await;
    for command in ["sudo id", "true; sudo id | cat"] {
        client.exec(command).await.says("sudo -l");
    }
    assert_eq!(client.exec("sudo -u daemon id -un").await.stdout(), "daemon\n");
    assert_eq!(strikes(&account).await, 0);
}

#[tokio::test]
async fn requiretty_is_found_out_once_for_all_connections() {
    let account = Account::with_sudoers(REQUIRETTY).await;
    let rig = Rig::with(account.sudo_profile(json!({})));
    let client = rig.client().await;
    for _ in 0..2 {
        client.exec("touch x").await.ok();
        client.call("ssh_monitor", json!({"action": "close"})).await.ok();
    }
    assert_eq!(account.journal_count("no tty").await, 1);
}
