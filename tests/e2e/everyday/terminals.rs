//! `ssh_terminal`.

use super::*;

async fn open(client: &Client, command: &str, until: &str) -> Reply {
    let reply = client
        .call("ssh_terminal", json!({"action": "open", "command": command, "until": until}))
        .await
        .ok();
    assert_eq!(reply.fields["matched"], true, "{}", reply.text);
    reply
}

fn keys(terminal: &Reply, text: &str, until: &str) -> Value {
    json!({"action": "send", "id": terminal.fields["id"], "text": text, "until": until})
}

async fn send(client: &Client, terminal: &Reply, text: &str, until: &str) -> Reply {
    let reply = client.call("ssh_terminal", keys(terminal, text, until)).await.ok();
    assert_eq!(reply.fields["matched"], true, "{}", reply.text);
    reply
}

async fn exit_code(client: &Client, terminal: &Reply, text: &str) -> Value {
    client.call("ssh_terminal", keys(terminal, text, "never shown")).await.ok().fields["exit_code"]
        .clone()
}

#[tokio::test]
async fn an_installer_a_pager_top_and_a_database_shell_can_be_driven() {
    let account = Account::new().await;
    account.run(r#"seq 500 >lines; echo 'c=$$; printf "Type $c: "; read -r typed; [ "$typed" = $c ] && exit 7' >install.sh"#).await;
    let rig = Rig::with(account.profile(unattended()));
    let client = rig.client().await;

    let stuck = json!({"command": "sh install.sh", "tty": true, "timeout": 2000});
    client.call("ssh_exec", stuck).await.fails("ssh_terminal");
    let installer = open(&client, "sh install.sh", r"Type \d+:").await;
    let code: String =
        installer.fields["screen"].as_str().unwrap().matches(char::is_numeric).collect();
    assert_eq!(exit_code(&client, &installer, &format!("{code}\n")).await, 7);

    let pager = open(&client, "less lines", "^29$").await;
    send(&client, &pager, "G", "^500$").await;
    assert_eq!(exit_code(&client, &pager, "q").await, 0);

    let top = open(&client, "top", "PID +USER").await;
    assert_eq!(exit_code(&client, &top, "q").await, 0);

    let database = open(&client, "sqlite3", "sqlite>").await;
    send(&client, &database, "\u{3}", "sqlite>").await;
    send(&client, &database, "select 6*7;\n", "^42$").await;
}

#[tokio::test]
async fn a_menu_shows_its_frame_and_its_selection() {
    let rig = Rig::with(Account::new().await.profile(unattended()));
    let client = rig.client().await;
    let menu = open(&client, "whiptail --menu Pick 12 40 2 a apple b banana", "Cancel").await;
    let menu = menu.says("┌──").says("«a apple»");
    send(&client, &menu, "\u{1b}[B", "«b banana»").await;
    send(&client, &menu, "\t", "«<Ok>»").await;
    assert_eq!(exit_code(&client, &menu, "\n").await, 0);
}

#[tokio::test]
async fn a_password_that_a_pager_wraps_is_masked() {
    let account = Account::new().await;
    account
        .run("printf '%81sDB_PASSWORD=Xk29fjQ7Zr4mTq81vbLw05\\n' >settings; seq 100 >>settings")
        .await;
    let rig = Rig::plain(account.profile(unattended()));
    let opening = json!({"action": "open", "command": "more settings", "until": "More"});
    let reply = rig.client().await.call("ssh_terminal", opening).await.says("[[secret:");
    assert!(!reply.text.contains("Xk29") && !reply.text.contains("Lw05"), "{}", reply.text);
}

#[tokio::test]
async fn keys_need_a_yes_or_that_terminals_grant_and_are_not_logged() {
    let (account, other) = (Account::with_sudo().await, Account::new().await);
    let rig = Rig::with(account.sudo_profile(json!({})));
    let (client, window) = (rig.client().await, rig.window().await);
    let opening = json!({"action": "open", "command": format!("passwd {}", other.name), "sudo": true, "until": "New password"});
    let passwd = window.approve(client.begin("ssh_terminal", opening).await).await.ok();

    // One yes covers a dialogue with a program that can start no shell.
    send(&client, &passwd, "s3cret-Words\n", "Retype").await;
    send(&client, &passwd, "s3cret-Words\n", "updated successfully").await;

    let opening = json!({"action": "open", "command": "sqlite3", "sudo": true, "until": "sqlite>"});
    let shell = window.approve(client.begin("ssh_terminal", opening).await).await.ok();
    let call = client.begin("ssh_terminal", keys(&shell, "select 's3cret';\n", "^s3cret")).await;
    window.shows("┃ sqlite>").await;
    window.shows("can run anything as root").await;
    window.decide("g").await;
    call.reply().await.ok();
    assert_eq!(exit_code(&client, &shell, ".quit\n").await, 0);
    assert!(!rig.read("ssh-mcp/audit.jsonl").contains("s3cret"));

    let top = open(&client, "top", "PID").await;
    window.deny(client.begin("ssh_terminal", keys(&top, "q", "")).await).await.fails("denied");
}

#[tokio::test]
async fn terminals_are_few_leave_room_and_end_with_their_session() {
    let account = Account::new().await;
    let rig = Rig::with(account.profile(unattended()));
    let client = rig.client().await;
    let sleeps = [lab::long_sleep(), lab::long_sleep(), lab::long_sleep()];
    let opening = |command: &str| json!({"action": "open", "command": command});
    let mut ids = Vec::new();
    for sleep in &sleeps {
        ids.push(client.call("ssh_terminal", opening(sleep)).await.ok().fields["id"].clone());
    }
    client.call("ssh_terminal", opening("top")).await.fails("as many terminals");
    client.call("ssh_terminal", opening("top | cat")).await.fails("one program");
    client.exec("id").await.ok();
    let closing = json!({"action": "close", "id": ids[0]});
    rig.client().await.call("ssh_terminal", closing.clone()).await.fails("no terminal");
    client.call("ssh_terminal", closing).await.ok().says("was ended");
    assert!(!lab::is_running(&sleeps[0]).await && lab::is_running(&sleeps[1]).await);
    drop(client);
    until("the rest have ended", async || !lab::is_running(&sleeps[2]).await).await;
}

#[tokio::test]
async fn keys_always_wait_on_a_profile_with_rules() {
    let settings = merged(unattended(), json!({"rules": {"deny": ["reboot"]}}));
    let rig = Rig::with(Account::new().await.profile(settings));
    let client = rig.client().await;
    let pager = open(&client, "less /etc/passwd", "root").await;
    client.call("ssh_terminal", keys(&pager, "q", "")).await.fails("Approval pending");
}
